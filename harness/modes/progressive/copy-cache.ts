import { rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { sumSimple } from 'simple-statistics';
import { glob } from 'tinyglobby';
import type { Dataset } from '../../catalog/dataset.ts';

/** The capacity for a dataset's copies: `tableSizeFactor` times the size of its tables, and at least `minBytes`. */
const CAPACITY = { tableSizeFactor: 2, minBytes: 2 ** 31 };
/** Another process may still be reading a copy that it opened this recently. */
const IN_USE_MS = 3_600_000;

/** Contains a directory for each copy family, which contains one for each copy. */
export function getCopiesDirectory(dataset: Dataset): string {
  return join(dataset.folder, 'shuffled');
}

export async function touchCopy(copyDirectory: string): Promise<void> {
  // A read-only cache has no eviction, so the error can be ignored.
  await utimes(copyDirectory, new Date(), new Date()).catch(() => {});
}

/** Evicts the least recently used copies until the rest fit the capacity. */
export async function evictCopies(dataset: Dataset, minBytes = CAPACITY.minBytes): Promise<void> {
  const directories = await glob('*/*', {
    cwd: getCopiesDirectory(dataset),
    onlyDirectories: true,
    absolute: true,
    expandDirectories: false,
  });
  const copies = await Promise.all(
    directories.map(async (directory) => ({
      folder: directory,
      lastUsedMs: (await stat(directory).catch(() => undefined))?.mtimeMs ?? Date.now(),
      bytes: await sumFileSizes(await glob('**', { cwd: directory, absolute: true })),
    })),
  );
  const tableBytes = await sumFileSizes([...dataset.tables.values()].map(({ file }) => file));
  let remainingBytes = Math.max(minBytes, CAPACITY.tableSizeFactor * tableBytes);
  for (const { folder: directory, lastUsedMs, bytes } of copies.sort(
    (left, right) => right.lastUsedMs - left.lastUsedMs,
  )) {
    remainingBytes -= bytes;
    if (remainingBytes < 0 && Date.now() - lastUsedMs > IN_USE_MS)
      await rm(directory, { recursive: true, force: true });
  }
}

/** Ignores files that another process has just removed. */
async function sumFileSizes(files: readonly string[]): Promise<number> {
  const fileStats = await Promise.all(files.map((file) => stat(file).catch(() => undefined)));
  return sumSimple(fileStats.map((stats) => stats?.size ?? 0));
}
