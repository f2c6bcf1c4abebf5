import { rename, rm } from 'node:fs/promises';
import { verifyChecksums, writeChecksums } from './checksums.ts';
import type { LockOptions } from './lock.ts';
import { ensurePrivateCache } from './private-cache.ts';

/** Whether a build finished in `directory`, and every file still matches its recorded checksum. */
export function isCached(directory: string): Promise<boolean> {
  return verifyChecksums(directory);
}

/**
 * Ensures that `directory` contains the output of `build`, which writes to a temporary directory that is then renamed
 * under a lock. A crash, a corrupt file or a concurrent process costs at most one more build.
 */
export async function ensureCachedDirectory(
  directory: string,
  build: (temporaryDirectory: string) => Promise<void>,
  lockOptions?: LockOptions,
): Promise<string> {
  if (await isCached(directory)) return directory;
  ensurePrivateCache();
  const [{ withLock }, { withSiblingTemporaryDirectory }] = await Promise.all([
    import('./lock.ts'),
    import('./temporary-directory.ts'),
  ]);
  // A build that blocks the event loop loses its lock. Each build has its own directory, so that only repeats work.
  const buildOnce = async (): Promise<void> => {
    if (await isCached(directory)) return;
    await withSiblingTemporaryDirectory(directory, async (temporaryDirectory) => {
      await build(temporaryDirectory);
      await writeChecksums(temporaryDirectory);
      if (await isCached(directory)) return;
      await rm(directory, { recursive: true, force: true });
      await rename(temporaryDirectory, directory);
    });
  };
  await withLock(`${directory}.lock`, buildOnce, lockOptions);
  return directory;
}
