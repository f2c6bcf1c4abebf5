import { chmodSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { getErrorMessage, InputError } from './errors.ts';
import { CACHE_SECTIONS, resolveCachePath } from './paths.ts';

const OWNER_ONLY = 0o700;

/**
 * Makes the cache, which holds copies of users' data, accessible to its owner alone. A directory that also holds
 * other files, as /tmp does, keeps its mode, and the cache's sections in it are restricted instead.
 */
export function ensurePrivateCache(): void {
  if (process.env.HIFUN_CACHE_SHARED || process.platform === 'win32') return;
  const root = resolveCachePath();
  if (!createPrivateDirectory(root)) return;
  const { mode, uid } = statSync(root);
  const isSticky = (mode & 0o1000) !== 0;
  const isCacheEntry = (name: string): boolean => CACHE_SECTIONS.some((section) => section === name);
  if (uid === process.getuid?.() && !isSticky && readdirSync(root).every(isCacheEntry)) {
    restrictToOwner(root);
    return;
  }
  for (const section of CACHE_SECTIONS)
    if (createPrivateDirectory(resolveCachePath(section))) restrictToOwner(resolveCachePath(section));
}

/** Returns whether `directory` existed already with access for other users. A later write reports a failure. */
function createPrivateDirectory(directory: string): boolean {
  try {
    mkdirSync(directory, { recursive: true, mode: OWNER_ONLY });
    return (statSync(directory).mode & 0o077) !== 0;
  } catch {
    return false;
  }
}

function restrictToOwner(directory: string): void {
  try {
    chmodSync(directory, OWNER_ONLY);
  } catch (cause) {
    throw new InputError('bad_cache', `the cache cannot be made private: ${getErrorMessage(cause)}`, {
      place: { file: directory },
      suggestion: 'Set HIFUN_CACHE to a directory of your own, or HIFUN_CACHE_SHARED=1 to leave it readable.',
      cause,
    });
  }
}
