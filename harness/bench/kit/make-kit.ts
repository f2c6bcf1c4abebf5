import { existsSync, readFileSync } from 'node:fs';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { glob } from 'tinyglobby';
import { readDocument } from '../../common/document.ts';
import { HifunError } from '../../common/errors.ts';
import { computeFileSha256 } from '../../common/hash.ts';
import { assertNotInput, createForeignFileError } from '../../common/output-guard.ts';
import { resolvePackagePath } from '../../common/paths.ts';
import { withTemporaryDirectory } from '../../common/temporary-directory.ts';
import { assertNotDatasetInput } from '../../ingest/dataset-inputs.ts';
import { DESCRIPTOR_FILE, isDatasetCached, openDataset } from '../../ingest/open-dataset.ts';
import { createFormatHeader, formatJson } from '../measure/format.ts';
import { RUN_FILES, type RunInfo, readRun } from '../measure/record.ts';
import { FILE_LIST, getFileHashes, hashDirectory, readFileList } from '../measure/run-directory.ts';
import { evaluateClaims } from '../studies/claims/evaluate.ts';
import { type PluginPermission, requireStudyPlugins } from '../studies/run-plugins.ts';
import { computeSourceDigest } from '../workflow/environment.ts';
import { omitLocalSettings } from '../workflow/manifest/local-settings.ts';
import { getShippedDatasetName } from '../workflow/manifest/portable.ts';
import { isFile } from '../workflow/manifest/read-manifest.ts';
import { wrapWorkflowError } from '../workflow/workflow-errors.ts';
import { listArchiveFiles, packArchive } from './archive.ts';
import { checkRebuild } from './check-rebuild.ts';
import { isRedacted } from './encrypted-data.ts';
import { exportRun } from './export-run.ts';
import {
  assertNoDataInPlugins,
  collectKitData,
  findSource,
  listUserDatasets,
  loadPrivateData,
} from './kit-data.ts';
import { findReviewerSettings } from './kit-manifest.ts';
import { formatKitReadme } from './kit-readme.ts';
import { KIT_INDEX, KIT_RUN_DIRECTORY, openVerifiedRun } from './open-kit.ts';

export interface KitOptions extends PluginPermission {
  /** The archive, a .tar.gz file. The default is NAME-kit.tar.gz. */
  readonly out?: string;
  /** Replaces a file at `out` that is not an earlier kit of this run. An input is never replaced. */
  readonly force?: boolean;
  /** Adds the files of the user's own datasets. Without it, every value derived from them is redacted. */
  readonly data?: boolean;
  /** Each is `NAME=PATH`, for data that has moved since the run. */
  readonly dataset?: readonly string[];
}

export interface Kit {
  readonly file: string;
  readonly sha256: string;
  /** Whether the packed harness sources are identical to those that produced the run. */
  readonly isSameCode: boolean;
  /** A line for each table whose figures differ between the run and the kit, whose report this version renders. */
  readonly changedTables: readonly string[];
  /** The template and query files that contain cell values of the user's data, and are therefore encrypted. */
  readonly encryptedInputs: readonly string[];
}

/** Packs a run, with the harness, into one archive that reproduces it. */
export async function makeKit(runDirectory: string, options: KitOptions = {}): Promise<Kit> {
  const { runFiles } = await openVerifiedRun(runDirectory);
  const record = await requireStudyPlugins(await readRun(runDirectory), options);
  const isSameCode = record.info.versions.code === computeSourceDigest();
  const { changedTables } = await checkRebuild(record, isSameCode);
  const name = `${record.info.manifest.name}-kit`;
  const file = options.out ?? `${name}.tar.gz`;
  const datasetArguments = options.dataset ?? [];
  const packageJson = JSON.parse(await readFile(resolvePackagePath('package.json'), 'utf8'));
  const sources = await listHarnessFiles(packageJson.files);
  assertNotInput(file, [
    ...[FILE_LIST, ...runFiles].map((path) => join(runDirectory, path)),
    ...sources.map(([, source]) => source),
  ]);
  await assertNotUserData(file, record.info, datasetArguments);
  if (!options.force) await assertReplaceableKit(file, name);
  const data = options.data ? await collectKitData(record.info, datasetArguments) : undefined;
  const privateData =
    data || isRedacted(record) ? new Map() : await loadPrivateData(record, datasetArguments);
  if (privateData.size > 0) await assertNoDataInPlugins(record.info, datasetArguments);
  await withTemporaryDirectory(async (temporaryDirectory) => {
    const stagingDirectory = join(temporaryDirectory, 'kit');
    const run = await readRun(await exportRun(record, privateData, join(temporaryDirectory, 'run')));
    const runPaths = [FILE_LIST, ...Object.keys(getFileHashes(await readFileList(run.folder)))];
    const files = [
      ...sources,
      ...runPaths.map((path) => [`${KIT_RUN_DIRECTORY}/${path}`, join(run.folder, path)]),
      ...(data?.files ?? []),
    ];
    for (const [path, source] of files) {
      await mkdir(dirname(join(stagingDirectory, path)), { recursive: true });
      await symlink(resolve(source), join(stagingDirectory, path));
    }
    const readme = formatKitReadme(run, {
      nodeRange: packageJson.engines.node,
      hasData: Boolean(data),
      claims: (await evaluateClaims(run)).map(({ claim, verdict }) => `${claim}: ${verdict}.`),
      reviewerSettings: findReviewerSettings(
        (await readDocument(join(run.folder, RUN_FILES.manifest))).content,
        run.info.plugins,
      ),
      isSameCode,
    });
    await writeFile(join(stagingDirectory, 'README.md'), readme);
    // Version 2 adds redaction, so any other kit stays readable by releases that know only version 1.
    const header = { ...createFormatHeader('hifun-kit'), ...(!isRedacted(run) && { formatVersion: 1 }) };
    const index = { ...header, data: data?.sources ?? {}, files: await hashDirectory(stagingDirectory) };
    await writeFile(join(stagingDirectory, KIT_INDEX), formatJson(index));
    await mkdir(dirname(file), { recursive: true });
    await packArchive(file, stagingDirectory, name, [KIT_INDEX, ...Object.keys(index.files)]);
  }).catch((error: unknown) => {
    throw wrapWorkflowError(error);
  });
  const encryptedInputs = [
    ...new Set([...privateData.values()].flatMap(({ literals }) => Object.keys(literals))),
  ];
  return { file, sha256: await computeFileSha256(file), isSameCode, changedTables, encryptedInputs };
}

/** Checks `file` against the user's datasets, as far as they can still be found and opened. */
async function assertNotUserData(
  file: string,
  info: RunInfo,
  datasetArguments: readonly string[],
): Promise<void> {
  for (const entry of listUserDatasets(info)) {
    const source = await findSource(info, entry, datasetArguments);
    if (!source || !existsSync(source)) continue;
    const options = { parameters: omitLocalSettings(entry.parameters).settings };
    // A new `file` overwrites nothing, so skip the check if it would require parsing the data.
    if (!existsSync(file) && !(await isDatasetCached(source, options))) continue;
    const dataset = await openDataset(source, options).catch(() => undefined);
    if (dataset) assertNotDatasetInput([file], dataset);
    else assertNotInput(file, [isFile(source) ? dirname(source) : source]);
  }
}

/**
 * Lists the package's files as [kit path, local path]. Excludes build output, hidden files (which may contain
 * secrets) and files that a user added next to the shipped descriptors.
 */
async function listHarnessFiles(packageFiles: readonly string[]): Promise<[string, string][]> {
  const includedPaths = packageFiles.filter((path) => !['dist', 'datasets', 'workflows'].includes(path));
  const patterns = [
    ...includedPaths,
    'datasets/*/*.{yaml,hifun}',
    'workflows/*.yaml',
    'package.json',
    'LICENSE',
  ];
  const paths = await glob(patterns, { cwd: resolvePackagePath(), ignore: ['README.md', '**/node_modules'] });
  // npm leaves package-lock.json out of a package, so the build keeps a copy.
  const lockfile = [
    resolvePackagePath('package-lock.json'),
    resolvePackagePath('dist', 'lockfile.json'),
  ].find(existsSync);
  if (!lockfile)
    throw new HifunError('no_lockfile', 'this copy of hifun-bench has no lockfile to put in a kit');
  return [
    ...paths
      .filter((path) => !isUserFile(path))
      .map((path): [string, string] => [path, resolvePackagePath(path)]),
    ['package-lock.json', lockfile],
  ];
}

/** A user's descriptor beside the shipped ones, a file beside that descriptor, or a manifest with a server. */
function isUserFile(path: string): boolean {
  const [topDirectory, name] = path.split('/');
  if (topDirectory === 'workflows')
    return /\b(address|master)["']?\s*:/.test(readFileSync(resolvePackagePath(path), 'utf8'));
  const descriptor = resolvePackagePath('datasets', name ?? '', DESCRIPTOR_FILE);
  return topDirectory === 'datasets' && existsSync(descriptor) && !getShippedDatasetName(descriptor);
}

/** An earlier kit of a run named `kitName` is replaced without --force. */
async function assertReplaceableKit(file: string, kitName: string): Promise<void> {
  if (!existsSync(file)) return;
  const [firstEntry] = await listArchiveFiles(file).catch(() => []);
  if (firstEntry !== `${kitName}/${KIT_INDEX}`)
    throw createForeignFileError(file, 'it is not a kit of this run');
}
