import { readFile } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { type Document, readDocument } from '../../common/document.ts';
import { InputError } from '../../common/errors.ts';
import { computeFileSha256 } from '../../common/hash.ts';
import { resolvePackagePath } from '../../common/paths.ts';
import type { Descriptor } from '../../ingest/descriptor.ts';
import { locateDataset, openDataset } from '../../ingest/open-dataset.ts';
import type { OpenedDataset } from '../../ingest/opened-dataset.ts';
import type { DatasetEntry } from '../measure/manifest.ts';
import type { RunInfo, RunRecord } from '../measure/record.ts';
import { escapesDirectory } from '../measure/run-directory.ts';
import { DATA_DIRECTORY } from '../workflow/manifest/portable.ts';
import { isFile } from '../workflow/manifest/read-manifest.ts';
import { getSourceRecordPath } from '../workflow/steps/prepare-step.ts';
import { findOutsidePath } from './kit-descriptor.ts';
import { INPUT_FILE } from './kit-manifest.ts';
import { computePrivateData, isUserDataset, type PrivateData, readPrivateData } from './private-data.ts';

const SOURCE_CODE_FILE = /\.([cm]?[jt]s|py)$/;

export interface KitData {
  /** Maps each path in the kit to its local path. */
  readonly files: Map<string, string>;
  /** Each dataset's source in the kit. */
  readonly sources: Record<string, string>;
}

/** One entry for each dataset that the harness cannot generate by itself. */
export function listUserDatasets({ manifest }: RunInfo): DatasetEntry[] {
  const userDatasets = manifest.datasets.filter(isUserDataset);
  return userDatasets.filter(
    ({ family }, index) => userDatasets.findIndex((other) => other.family === family) === index,
  );
}

/** The path that --dataset gives for `family`. `NAME=` is optional if the manifest has only one dataset. */
function findSourceArgument(
  { manifest }: RunInfo,
  family: string,
  datasetArguments: readonly string[],
): string | undefined {
  const namedSource = datasetArguments
    .find((argument) => argument.startsWith(`${family}=`))
    ?.slice(family.length + 1);
  return (
    namedSource ??
    (manifest.datasets.every((entry) => entry.family === family) ? datasetArguments[0] : undefined)
  );
}

/** The current path of a user dataset, from --dataset or else from the cache's source record. */
export async function findSource(
  info: RunInfo,
  { name, family }: DatasetEntry,
  datasetArguments: readonly string[],
): Promise<string | undefined> {
  const sourceRecordPath = getSourceRecordPath(getFingerprint(info, name) ?? '');
  return (
    findSourceArgument(info, family, datasetArguments) ??
    readFile(sourceRecordPath, 'utf8').catch(() => undefined)
  );
}

function getFingerprint({ datasets }: RunInfo, name: string): string | undefined {
  return datasets.find((dataset) => dataset.name === name)?.fingerprint;
}

async function requireSource(
  info: RunInfo,
  entry: DatasetEntry,
  datasetArguments: readonly string[],
): Promise<string> {
  const source = await findSource(info, entry, datasetArguments);
  if (source) return locateDataset(source);
  throw new InputError('no_source', `the cache has no source path for the dataset "${entry.family}"`, {
    suggestion: suggestDatasetFlag(entry),
  });
}

function suggestDatasetFlag({ family }: DatasetEntry): string {
  return `Specify its path with --dataset ${family}=PATH.`;
}

/** Opens one of the user's datasets, and throws if its fingerprint differs from the measured one. */
async function openMeasuredDataset(
  info: RunInfo,
  entry: DatasetEntry,
  datasetArguments: readonly string[],
): Promise<OpenedDataset> {
  const { name, parameters } = entry;
  const dataset = await openDataset(await requireSource(info, entry, datasetArguments), { parameters });
  if (dataset.fingerprint === getFingerprint(info, name)) return dataset;
  const reason = 'the data has changed since the run measured it';
  throw new InputError('changed_data', reason, {
    place: { file: dataset.origin.source },
    suggestion: suggestDatasetFlag(entry),
  });
}

/** By dataset name. A run of version 0.1.0 did not store it, so it is computed from the data. */
export async function loadPrivateData(
  { folder: directory, info }: RunRecord,
  datasetArguments: readonly string[],
): Promise<Map<string, PrivateData>> {
  const privateData = new Map<string, PrivateData>();
  for (const entry of info.manifest.datasets.filter(isUserDataset)) {
    const computeFromData = async (): Promise<PrivateData> =>
      computePrivateData(
        info.manifest,
        entry,
        await openMeasuredDataset(info, entry, datasetArguments),
        (path) => {
          if (INPUT_FILE.test(path)) return join(directory, path);
          throw new InputError('unsafe_path', `"${path}" leaves the run`, { place: { file: directory } });
        },
      );
    privateData.set(entry.name, (await readPrivateData(directory, entry.name)) ?? (await computeFromData()));
  }
  return privateData;
}

/** Throws if the run's copy of a plug-in contains a file of a user dataset, because that copy is not redacted. */
export async function assertNoDataInPlugins(
  info: RunInfo,
  datasetArguments: readonly string[],
): Promise<void> {
  const assets = (info.plugins ?? [])
    .filter(({ source }) => source.startsWith('inputs/'))
    .flatMap(({ files }) => Object.entries(files))
    .filter(([path]) => !SOURCE_CODE_FILE.test(path));
  if (assets.length === 0) return;
  for (const entry of info.manifest.datasets.filter(isUserDataset)) {
    const { origin } = await openMeasuredDataset(info, entry, datasetArguments);
    for (const file of origin.files.filter(isFile)) {
      const fileHash = await computeFileSha256(file);
      const [path] = assets.find(([, hash]) => hash === fileHash) ?? [];
      if (path === undefined) continue;
      const reason = `the plug-in file "${path}" is a file of the dataset "${entry.family}", and cannot be redacted`;
      throw new InputError('private_data', reason, {
        suggestion: "Pass --data to publish the data, or remove the plug-in's reference to it and run again.",
      });
    }
  }
}

/** The files of the user's own datasets. */
export async function collectKitData(info: RunInfo, datasetArguments: readonly string[]): Promise<KitData> {
  const data: KitData = { files: new Map(), sources: {} };
  for (const entry of listUserDatasets(info)) {
    // An archive has only its descriptor to pack, and cannot be opened without the `url` that a run omits.
    const isArchive = info.datasets.some(
      ({ name, generator }) => name === entry.name && generator?.name === 'archive',
    );
    const dataset = isArchive ? undefined : await openMeasuredDataset(info, entry, datasetArguments);
    const origin = dataset?.origin ?? {
      source: await requireSource(info, entry, datasetArguments),
      files: [],
    };
    const viewFiles = (dataset?.viewScripts ?? [])
      .map(({ file }) => file)
      .filter((file) => dirname(file) !== resolvePackagePath('datasets', 'ldbc', 'views'));
    const { source } = origin;
    const files = [source, ...origin.files, ...viewFiles].filter(isFile);
    let root = isFile(source) ? dirname(source) : source;
    while (files.some((file) => escapesDirectory(relative(root, file))) && root !== join(root, '..'))
      root = join(root, '..');
    if (isFile(source)) await assertPathsInsideRoot(source, root);
    const toKitPath = (path: string): string =>
      join(DATA_DIRECTORY, entry.family, relative(root, path)).replaceAll(sep, '/');
    for (const file of files) data.files.set(toKitPath(file), file);
    data.sources[entry.family] = toKitPath(source);
  }
  return data;
}

async function assertPathsInsideRoot(descriptor: string, root: string): Promise<void> {
  const document = (await readDocument(descriptor)) as Document<Descriptor>;
  const outsidePath = findOutsidePath(document, dirname(descriptor), root);
  if (!outsidePath) return;
  throw new InputError('absolute_path', `the path ${outsidePath.pattern} would be outside the kit`, {
    place: document.getLocation(outsidePath.setting),
    suggestion: 'Make its paths relative to the descriptor, with no directory in braces.',
  });
}
