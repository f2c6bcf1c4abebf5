import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { stringify as stringifyLosslessJson } from 'lossless-json';
import { stringify as stringifyYaml } from 'yaml';
import { computeCacheKey } from '../../common/hash.ts';
import type { LoadedPlugin } from '../../router/plugins/plugin.ts';
import { computePrivateData, getPrivateDataPath, isUserDataset } from '../kit/private-data.ts';
import { createFormatHeader, formatJson } from '../measure/format.ts';
import type { DatasetEntry } from '../measure/manifest.ts';
import { createPluginInfo, getStoredPluginDirectory } from '../measure/plugin-info.ts';
import {
  createRunRecord,
  type DatasetInfo,
  RUN_FILES,
  type RunInfo,
  type RunRecord,
} from '../measure/record.ts';
import type { QueryMeasurement } from '../measure/samples.ts';
import { createAddressScrubber, scrubPaths, scrubReasons } from '../measure/scrub.ts';
import { resolveManifest } from './manifest/load-manifest.ts';
import { omitLocalSettings } from './manifest/local-settings.ts';
import { createPortableManifest } from './manifest/portable.ts';
import type { PreparedDataset, RunState } from './steps/step.ts';

/** The run so far, as `readRun` would give it, but with the servers' addresses, which studies connect to. */
export function createRecordFromState(state: RunState, directory: string): RunRecord {
  const samples = state.manifest.datasets.map((entry) => getStoredSamples(state, entry));
  const collected = Object.fromEntries([...state.collected].map(([study, { data }]) => [study, data]));
  const info = createRunInfo(state);
  const manifest = { ...info.manifest, engines: state.manifest.engines };
  const record = createRunRecord({ folder: directory, info: { ...info, manifest }, collected }, samples);
  return { ...record, registry: state.registry };
}

function getStoredSamples(
  { manifest, measured }: RunState,
  entry: DatasetEntry,
): readonly QueryMeasurement[] {
  return scrubReasons(measured.get(entry)?.samples ?? [], createAddressScrubber(manifest.engines.settings));
}

export function isMeasured({ manifest, prepared, measured, measuresRouter }: RunState): boolean {
  return manifest.datasets.every((entry) => (measuresRouter ? measured : prepared).has(entry));
}

/** Changes whenever the observations do. */
export function computeObservationsKey({ manifest, measured }: RunState): string {
  const { datasets, engines, protocol, seed } = manifest;
  const samples = datasets.map((entry) => [
    entry.name,
    entry.family,
    computeCacheKey(measured.get(entry)?.samples ?? []),
  ]);
  return computeCacheKey([samples, engines, protocol, seed]);
}

/** Writes the files needed to rebuild the report and to repeat the run. */
export async function writeRunContent(state: RunState, directory: string): Promise<void> {
  const { located, inputs } = createPortableManifest(state);
  const files = new Map([
    [RUN_FILES.info, formatJson(createRunInfo(state))],
    [RUN_FILES.manifest, stringifyYaml(located, { aliasDuplicateObjects: false })],
  ] as [string, string][]);
  const storedManifest = resolveManifest(located, state.registry);
  for (const [index, entry] of state.manifest.datasets.entries()) {
    const { dataset, queries } = state.prepared.get(entry) as PreparedDataset;
    if (isUserDataset(storedManifest.datasets[index])) {
      const locateInput = (path: string): string => inputs.get(path) as string;
      const privateData = await computePrivateData(
        storedManifest,
        storedManifest.datasets[index],
        dataset,
        locateInput,
      );
      files.set(getPrivateDataPath(entry.name), formatJson(privateData));
    }
    const samples = getStoredSamples(state, entry);
    const lines = queries.map(({ content }) => stringifyLosslessJson(content));
    files.set(RUN_FILES.queries(entry.name), `[\n${lines.join(',\n')}\n]\n`);
    files.set(RUN_FILES.samples(entry.name), samples.map((sample) => `${JSON.stringify(sample)}\n`).join(''));
  }
  for (const [study, { data }] of state.collected)
    files.set(RUN_FILES.study(study), `${JSON.stringify(data)}\n`);
  const scrubAddresses = createAddressScrubber(state.manifest.engines.settings);
  for (const [name, log] of state.logs) files.set(`logs/${name}`, scrubAddresses(log));
  for (const path of [...files.keys(), ...inputs.keys()])
    await mkdir(dirname(join(directory, path)), { recursive: true });
  for (const [path, text] of files) await writeFile(join(directory, path), text);
  for (const [path, source] of inputs) await copyFile(source, join(directory, path));
  for (const [index, plugin] of state.registry.plugins.entries())
    if (!plugin.packageName) await writePluginFiles(plugin, join(directory, getStoredPluginDirectory(index)));
}

async function writePluginFiles({ contents }: LoadedPlugin, directory: string): Promise<void> {
  for (const [path, content] of contents) {
    await mkdir(dirname(join(directory, path)), { recursive: true });
    await writeFile(join(directory, path), content);
  }
}

function createRunInfo(state: RunState): RunInfo {
  const { environment, measured, collected } = state;
  const datasets = state.manifest.datasets.map((entry) =>
    omitDownloadAddress(createDatasetInfo(state, entry)),
  );
  const { located, omitted } = createPortableManifest(state);
  const engines = datasets.flatMap(({ loads }) => loads.map(({ engine, version }) => [engine, version]));
  const times = (measured.size > 0 ? [...measured.values()] : [...collected.values()]).map(
    ({ at: timestamp }) => timestamp,
  );
  return {
    ...createFormatHeader('hifun-run'),
    measuredAt: new Date(Math.max(0, ...times)).toISOString(),
    profile: state.profile,
    manifest: resolveManifest(located, state.registry),
    ...(omitted.length > 0 && { omittedSettings: omitted }),
    versions: { ...environment.versions, ...Object.fromEntries(engines) },
    ...(state.registry.plugins.length > 0 && { plugins: state.registry.plugins.map(createPluginInfo) }),
    images: Object.fromEntries(state.images),
    hardware: environment.hardware,
    datasets,
    studyMs: Object.fromEntries([...collected].map(([study, { wallMs }]) => [study, wallMs])),
  };
}

/** A downloaded archive is recorded by its file name and checksum. */
export function omitDownloadAddress(dataset: DatasetInfo): DatasetInfo {
  const url = dataset.generator?.parameters.url;
  if (!url) return dataset;
  const provenance = dataset.provenance.replace(url, () => basename(new URL(url).pathname));
  return { ...dataset, provenance, generator: omitLocalSettings(dataset.generator).settings };
}

function createDatasetInfo(state: RunState, entry: DatasetEntry): DatasetInfo {
  const { dataset, skipped } = state.prepared.get(entry) as PreparedDataset;
  const edges = [...dataset.graphs].map(([name, { labelStatistics }]) => [
    name,
    labelStatistics.reduce((total, { edgeCount }) => total + edgeCount, 0),
  ]);
  return {
    name: entry.name,
    family: entry.family,
    scale: entry.parameters.scale,
    provenance: scrubPaths(dataset.provenance, { source: entry.source }),
    fingerprint: dataset.fingerprint,
    generator: dataset.origin.generator,
    notes: dataset.origin.notes.map((note) => scrubPaths(note, { source: dirname(entry.source) })),
    tableRows: Object.fromEntries(
      [...dataset.tables]
        .filter(([, { isInternal }]) => !isInternal)
        .map(([name, { rowCount }]) => [name, rowCount]),
    ),
    graphEdges: Object.fromEntries(edges),
    skipped,
    loads: state.measured.get(entry)?.loads ?? [],
  };
}
