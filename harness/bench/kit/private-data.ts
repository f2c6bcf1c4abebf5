import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { OpenedDataset } from '../../ingest/opened-dataset.ts';
import type { DatasetEntry, Manifest } from '../measure/manifest.ts';
import { DATA_DIRECTORY } from '../workflow/manifest/portable.ts';
import { listWorkloadFiles, PARAMETER_QUERY_FILE } from '../workload/query-files.ts';
import { computeDataKey } from './data-key.ts';
import { findDataLiterals } from './data-literals.ts';

/** The inputs for redacting one user dataset. A run stores it, and a redacted kit does not. */
export interface PrivateData {
  readonly dataKey: string;
  /**
   * The cell values in each template or query file, by its path in the run. Files without any are omitted. A file of
   * parameter values is always listed, with none.
   */
  readonly literals: Readonly<Record<string, readonly string[]>>;
}

export function getPrivateDataPath(dataset: string): string {
  return `queries/private/${dataset}.json`;
}

/** Undefined for a shipped dataset, a redacted run, and a run of version 0.1.0. */
export async function readPrivateData(
  runDirectory: string,
  dataset: string,
): Promise<PrivateData | undefined> {
  const file = join(runDirectory, getPrivateDataPath(dataset));
  return existsSync(file) ? JSON.parse(await readFile(file, 'utf8')) : undefined;
}

/** Whether an entry of a stored manifest is the user's own, and not a shipped dataset. */
export function isUserDataset({ source }: DatasetEntry): boolean {
  return source.startsWith(`${DATA_DIRECTORY}/`);
}

/** `entry` belongs to the stored `manifest`. `locateInput` maps one of its `inputs/` paths to a local file. */
export async function computePrivateData(
  manifest: Manifest,
  entry: DatasetEntry,
  dataset: OpenedDataset,
  locateInput: (path: string) => string,
): Promise<PrivateData> {
  const studyFiles = manifest.studies
    .map(({ settings }) => settings.queries)
    .filter((path): path is string => typeof path === 'string' && path.startsWith('inputs/'));
  const valueFiles = Object.values(entry.parameterFiles ?? {})
    .flat()
    .filter((path) => !PARAMETER_QUERY_FILE.test(path));
  const textFiles = [...listWorkloadFiles(entry), ...studyFiles].filter((path) => !valueFiles.includes(path));
  const fileLiterals = await findDataLiterals(textFiles.map(locateInput), dataset);
  const literals = [
    ...textFiles.flatMap((path, index) =>
      fileLiterals[index].length > 0 ? [[path, fileLiterals[index]]] : [],
    ),
    ...valueFiles.map((path) => [path, []]),
  ];
  return { dataKey: computeDataKey(dataset), literals: Object.fromEntries(literals) };
}
