import { mkdirSync, statSync } from 'node:fs';
import { findDamagedFile } from '../catalog/cached-store.ts';
import { InputError } from '../common/errors.ts';
import { getFileFingerprint } from '../common/file-fingerprint.ts';
import { resolveCachePath } from '../common/paths.ts';
import { ensurePrivateCache } from '../common/private-cache.ts';
import { readMemo, writeMemo } from './cache-entries.ts';
import { FileFingerprints } from './file-fingerprints.ts';
import type { OpenedDataset, OpenOptions } from './opened-dataset.ts';
import type { PreparedDataset } from './prepare-dataset.ts';

interface DatasetMemo {
  readonly fingerprints: ReadonlyMap<string, string>;
  readonly prepared: PreparedDataset;
  readonly inputs: OpenedDataset['inputs'];
}

/** The first call parses the data into the cache. Later calls only compare fingerprints and checksums, and import no parser. */
export async function loadDataset(path: string, options: OpenOptions): Promise<OpenedDataset> {
  ensurePrivateCache();
  const memoKey = createMemoKey(path, options);
  const memo = readMemo<DatasetMemo>(memoKey);
  if (memo && (await isMemoCurrent(memo))) return createOpenedDataset(memo);

  const [{ loadDatasetDefinition }, { prepareDataset }] = await Promise.all([
    import('./layouts/load-definition.ts'),
    import('./prepare-dataset.ts'),
  ]);
  const fileFingerprints = new FileFingerprints();
  const prepared = await prepareDataset(
    await loadDatasetDefinition(path, fileFingerprints, options),
    options,
  );
  const { byPath: fingerprints, patterns } = fileFingerprints;
  const files = [...fingerprints.keys()].filter((file) =>
    statSync(file, { throwIfNoEntry: false })?.isFile(),
  );
  const newMemo: DatasetMemo = { fingerprints, prepared, inputs: { files, patterns } };
  if (fileFingerprints.isReliable) await writeMemo(memoKey, newMemo);
  return createOpenedDataset(newMemo);
}

export async function hasCurrentMemo(path: string, options: OpenOptions): Promise<boolean> {
  const memo = readMemo<DatasetMemo>(createMemoKey(path, options));
  return memo !== undefined && isMemoCurrent(memo);
}

function createMemoKey(path: string, { parameters }: OpenOptions): unknown {
  const entries = Object.entries(parameters ?? {}).filter(([, value]) => value !== undefined);
  return ['dataset', resolveCachePath(), path, entries.sort(), process.env.HIFUN_IMAGES];
}

async function isMemoCurrent({ fingerprints, prepared }: DatasetMemo): Promise<boolean> {
  if ([...fingerprints].some(([path, fingerprint]) => getFileFingerprint(path) !== fingerprint)) return false;
  return (await findDamagedFile(prepared)) === undefined;
}

function createOpenedDataset({ prepared, inputs }: DatasetMemo): OpenedDataset {
  mkdirSync(prepared.folder, { recursive: true });
  const location = { file: prepared.origin.source };
  const absent = [...prepared.absent].map(
    ([name, reason]) => [name, new InputError('absent_table', reason, { place: location })] as const,
  );
  return { ...prepared, inputs, absent: new Map(absent) };
}
