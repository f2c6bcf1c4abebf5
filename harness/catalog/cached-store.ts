import { dirname } from 'node:path';
import { ensureCachedDirectory, isCached } from '../common/cached-directory.ts';
import { HifunError } from '../common/errors.ts';
import type { LockOptions } from '../common/lock.ts';
import type { Dataset } from './dataset.ts';

/** The first of the dataset's cached Parquet files that no longer has its checksum. */
export async function findDamagedFile({
  tables,
  graphs,
}: Pick<Dataset, 'tables' | 'graphs'>): Promise<string | undefined> {
  const files = [
    ...[...tables.values()].map(({ file }) => file),
    ...[...graphs.values()].map(({ edgeFile }) => edgeFile),
  ];
  for (const file of files) if (!(await isCached(dirname(file)))) return file;
  return undefined;
}

/** Throws if a cached file was damaged after `dataset` was opened. Call it before storing data derived from them. */
export async function assertDatasetIntact(dataset: Dataset): Promise<void> {
  const file = await findDamagedFile(dataset);
  if (file === undefined) return;
  throw new HifunError('damaged_cache', 'the cache file changed while its dataset was open', {
    place: { file },
    suggestion: 'Open the dataset again, which rebuilds the file.',
  });
}

/** `ensureCachedDirectory` for data derived from `dataset`. It never stores what was built from a damaged file. */
export function ensureCachedStore(
  dataset: Dataset,
  directory: string,
  build: (temporaryDirectory: string) => Promise<void>,
  lockOptions?: LockOptions,
): Promise<string> {
  const buildAndCheck = (temporaryDirectory: string): Promise<void> =>
    build(temporaryDirectory).finally(() => assertDatasetIntact(dataset));
  return ensureCachedDirectory(directory, buildAndCheck, lockOptions);
}
