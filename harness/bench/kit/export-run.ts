import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stringify as stringifyYaml } from 'yaml';
import { readDocument } from '../../common/document.ts';
import { mapStrings } from '../../common/map-leaves.ts';
import { withTemporaryDirectory } from '../../common/temporary-directory.ts';
import { formatJson } from '../measure/format.ts';
import { RUN_FILES, type RunInfo, type RunRecord } from '../measure/record.ts';
import { publishRun, readFileList } from '../measure/run-directory.ts';
import type { QueryMeasurement } from '../measure/samples.ts';
import { createAddressScrubber, scrubReasons } from '../measure/scrub.ts';
import { rebuildReport } from '../studies/run-report.ts';
import { computeSourceDigest } from '../workflow/environment.ts';
import { omitLocalSettings } from '../workflow/manifest/local-settings.ts';
import { omitDownloadAddress } from '../workflow/run-content.ts';
import { encryptText } from './data-key.ts';
import { type EncryptedData, getEncryptedDataPath, getInputEncoding } from './encrypted-data.ts';
import type { PrivateData } from './private-data.ts';
import { REDACTED, Redaction, redactShape } from './redaction.ts';

/** The content of a run's files by relative path, apart from the report. */
type RunFiles = Map<string, Buffer | string>;

/**
 * Returns the run directory to pack: `record.folder` if this code produced it and nothing must be removed, and
 * otherwise `outputDirectory`, with a rebuilt report. `privateData` has the datasets to redact.
 */
export async function exportRun(
  record: RunRecord,
  privateData: ReadonlyMap<string, PrivateData>,
  outputDirectory: string,
): Promise<string> {
  const original: RunFiles = new Map();
  for (const path of Object.keys((await readFileList(record.folder)).parts.data ?? {}))
    original.set(path, await readFile(join(record.folder, path)));
  const files = new Map(original);
  await removeAddresses(record, files);
  if (privateData.size > 0) redactFiles(record, files, privateData);
  const isUnchanged =
    privateData.size === 0 &&
    [...files].every(([path, content]) => String(content) === String(original.get(path)));
  if (isUnchanged && record.info.versions.code === computeSourceDigest()) return record.folder;
  await withTemporaryDirectory(async (temporaryDirectory) => {
    for (const [path, content] of files) {
      await mkdir(dirname(join(temporaryDirectory, path)), { recursive: true });
      await writeFile(join(temporaryDirectory, path), content);
    }
    await publishRun(outputDirectory, { data: temporaryDirectory });
  });
  await rebuildReport(outputDirectory);
  return outputDirectory;
}

/** A run of version 0.1.0 recorded its servers' addresses. */
async function removeAddresses({ folder: directory, info }: RunRecord, files: RunFiles): Promise<void> {
  const { settings, omitted } = omitLocalSettings(
    (await readDocument(join(directory, RUN_FILES.manifest))).content,
  );
  if (omitted.length > 0) {
    files.set(RUN_FILES.manifest, stringifyYaml(settings, { aliasDuplicateObjects: false }));
    updateJson<RunInfo>(files, RUN_FILES.info, () => ({
      ...info,
      manifest: omitLocalSettings(info.manifest).settings,
      omittedSettings: omitted,
    }));
  }
  updateJson<RunInfo>(files, RUN_FILES.info, (storedInfo) => ({
    ...storedInfo,
    datasets: storedInfo.datasets.map(omitDownloadAddress),
  }));
  const scrubAddresses = createAddressScrubber(info.manifest.engines.settings);
  for (const { name } of info.datasets)
    updateSamples(files, name, (sample) => scrubReasons(sample, scrubAddresses));
  for (const [path, content] of files)
    if (path.startsWith('logs/')) files.set(path, scrubAddresses(String(content)));
}

function redactFiles(
  { info }: RunRecord,
  files: RunFiles,
  privateData: ReadonlyMap<string, PrivateData>,
): void {
  const redaction = new Redaction(privateData, info.manifest.datasets);
  const shapes = new Map<string, string>();
  const encrypted: RunFiles = new Map();
  for (const { name } of info.datasets) {
    const dataKey = redaction.getDataKey(name);
    const doubleSums: Record<string, EncryptedData['doubleSums'][string]> = Object.create(null);
    updateSamples(files, name, (original) => {
      const sample = redaction.redactMeasurement(name, original);
      if (!dataKey) return sample;
      for (const { shape } of original.profile) shapes.set(shape, redactShape(dataKey, shape));
      if (!sample.judge) return sample;
      doubleSums[sample.queryId] = sample.judge.checksum.doubleSums;
      return {
        ...sample,
        judge: { ...sample.judge, checksum: { ...sample.judge.checksum, doubleSums: [] } },
      };
    });
    if (!dataKey) continue;
    const queries = String(files.get(RUN_FILES.queries(name)));
    files.set(
      RUN_FILES.queries(name),
      queries.replace(/\{[^\n]*\}/g, (text) => redaction.redactQueryText(name, text)),
    );
    const paths = Object.keys(privateData.get(name)?.literals ?? {});
    const inputs = Object.fromEntries(
      paths.map((path) => [path, (files.get(path) as Buffer).toString(getInputEncoding(path))]),
    );
    const content = JSON.stringify({ inputs, doubleSums } satisfies EncryptedData);
    encrypted.set(getEncryptedDataPath(name), encryptText(dataKey, content));
  }
  updateJson<RunInfo>(files, RUN_FILES.info, (storedInfo) => ({
    ...storedInfo,
    datasets: storedInfo.datasets.map((dataset) => {
      if (!redaction.getDataKey(dataset.name)) return dataset;
      const skipped = dataset.skipped.map(({ template }) => ({ template, reason: REDACTED }));
      return { ...dataset, notes: [], skipped: redaction.redactQueryNames(skipped) };
    }),
  }));

  const publicPaths = new Set([
    RUN_FILES.info,
    RUN_FILES.manifest,
    ...info.datasets.flatMap(({ name }) => [RUN_FILES.queries(name), RUN_FILES.samples(name)]),
    ...[...files.keys()].filter(
      (path) =>
        path.startsWith('inputs/') && [...privateData.values()].every(({ literals }) => !literals[path]),
    ),
  ]);
  const derivedPaths = new Set([
    ...info.manifest.studies.map(({ name }) => RUN_FILES.study(name)),
    ...info.manifest.strategies.map(({ name }) => RUN_FILES.model(name)),
  ]);
  // Longest first, as one shape may contain another.
  const replacements = [...shapes].sort(([left], [right]) => right.length - left.length);
  const replaceShapes = (text: string): string =>
    replacements.reduce((result, [shape, redacted]) => result.replaceAll(shape, () => redacted), text);
  for (const [path, content] of files) {
    if (derivedPaths.has(path)) {
      const data = redaction.redactQueryNames(JSON.parse(String(content)));
      files.set(path, `${JSON.stringify(mapStrings(data, replaceShapes))}\n`);
    } else if (!publicPaths.has(path)) files.delete(path);
  }
  for (const [path, content] of encrypted) files.set(path, content);
}

function updateJson<Content>(files: RunFiles, path: string, update: (content: Content) => Content): void {
  files.set(path, formatJson(update(JSON.parse(String(files.get(path))))));
}

function updateSamples(
  files: RunFiles,
  dataset: string,
  update: (sample: QueryMeasurement) => QueryMeasurement,
): void {
  const path = RUN_FILES.samples(dataset);
  files.set(
    path,
    String(files.get(path)).replace(/[^\n]+/g, (line) => JSON.stringify(update(JSON.parse(line)))),
  );
}
