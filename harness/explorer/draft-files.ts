import { mkdir, readFile } from 'node:fs/promises';
import { glob } from 'tinyglobby';
import writeFileAtomic from 'write-file-atomic';
import { resolveCachePath } from '../common/paths.ts';
import { ensurePrivateCache } from '../common/private-cache.ts';
import { type Draft, parseDraft } from './draft.ts';

// The server's copy of the drafts. Browser storage is insufficient: it can be full or blocked, and is per port.

/** Skips a file that is damaged or unreadable. */
export async function readDrafts(): Promise<Draft[]> {
  const drafts: Draft[] = [];
  for (const file of await glob('*.json', { cwd: resolveCachePath('drafts'), absolute: true })) {
    const draft = parseDraft(await readFile(file, 'utf8').catch(() => null));
    if (draft) drafts.push(draft);
  }
  return drafts;
}

/** `draft.id` must be safe as a file name. The file permissions keep drafts private in a shared cache too. */
export async function writeDraft(draft: Draft): Promise<void> {
  ensurePrivateCache();
  await mkdir(resolveCachePath('drafts'), { recursive: true, mode: 0o700 });
  await writeFileAtomic(resolveCachePath('drafts', `${draft.id}.json`), JSON.stringify(draft), {
    mode: 0o600,
  });
}
