import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../common/errors.ts';
import { groupBy } from '../../common/group-by.ts';
import { RUN_INFO_FILE } from '../../common/paths.ts';
import { ENGINES } from '../../engines/registry.ts';
import type { DatasetOrigin } from '../../ingest/opened-dataset.ts';
import type { Observation } from '../../router/observation.ts';
import type { Registry } from '../../router/registry.ts';
import { readVersionedJson } from './format.ts';
import type { Manifest } from './manifest.ts';
import { recoverFallbacks } from './migrate.ts';
import { computeNoiseLimitMs, getMaxCalibrationMs } from './noise.ts';
import { createObservation, hasOnlyFailedPlans, hasWrongAnswer, isUnconfirmed } from './observe.ts';
import type { PluginInfo } from './plugin-info.ts';
import { findAlteredFiles, readFileList } from './run-directory.ts';
import type { EngineLoad, QueryMeasurement } from './samples.ts';

export interface Hardware {
  readonly cpu: string;
  readonly cores: number;
  readonly memoryBytes: number;
  readonly os: string;
  readonly arch: string;
}

export interface DatasetInfo {
  readonly name: string;
  readonly family: string;
  readonly scale?: number;
  readonly provenance: string;
  /** The hash of the data, its keys and its graphs. */
  readonly fingerprint: string;
  /** For generated data: the inputs needed to regenerate it. */
  readonly generator?: DatasetOrigin['generator'];
  /** Notes on what was omitted or normalized during ingestion. */
  readonly notes: readonly string[];
  readonly tableRows: Readonly<Record<string, number>>;
  readonly graphEdges: Readonly<Record<string, number>>;
  readonly skipped: readonly { readonly template: string; readonly reason: string }[];
  /** Empty if no study needed the router's measurements. */
  readonly loads: readonly EngineLoad[];
}

/** The content of `run.json`. */
export interface RunInfo {
  readonly format: 'hifun-run';
  readonly formatVersion: number;
  /** When its last measurement was taken, in ISO 8601. */
  readonly measuredAt: string;
  readonly profile?: string;
  readonly manifest: Manifest;
  /** The dotted paths of the settings that the stored manifest leaves out, as they name a server or a program. */
  readonly omittedSettings?: readonly string[];
  /** Of `hifun-bench`, `code` (a hash of the sources), `commit` (in a clone), `node`, and each engine. */
  readonly versions: Readonly<Record<string, string>>;
  /** Absent if the run loaded none. */
  readonly plugins?: readonly PluginInfo[];
  /** Digests of the container images used, by image name. */
  readonly images: Readonly<Record<string, string>>;
  readonly hardware: Hardware;
  readonly datasets: readonly DatasetInfo[];
  /** How long each study took to collect. */
  readonly studyMs: Readonly<Record<string, number>>;
}

export interface MeasuredQuery extends QueryMeasurement {
  readonly dataset: string;
  /** The machine was noisy while it was measured. */
  readonly noisy: boolean;
  /** It was measured again because of noise. The raw samples have both attempts, and this is the less noisy one. */
  readonly remeasured: boolean;
}

/** The contents of a run directory. Everything but `info` is derived from the raw samples. */
export interface RunRecord {
  readonly folder: string;
  readonly info: RunInfo;
  /** Every query, also those with a wrong answer. */
  readonly queries: readonly MeasuredQuery[];
  /** All but those with a wrong or unconfirmed answer, and those that failed in every plan. */
  readonly observations: readonly Observation[];
  /** What each study's collect phase recorded, by study name. */
  readonly collected: Readonly<Record<string, unknown>>;
  /** The definitions that may be executed for this run. If absent, only the built-in ones. It is not stored. */
  readonly registry?: Registry;
}

export const RUN_FILES = {
  info: RUN_INFO_FILE,
  manifest: 'manifest.yaml',
  samples: (dataset: string) => `samples/${dataset}.jsonl`,
  queries: (dataset: string) => `queries/${dataset}.json`,
  study: (study: string) => `samples/studies/${study}.json`,
  model: (strategy: string) => `models/${strategy}.json`,
} as const;

/** Reads a run directory, after verifying its sample files against the hashes in `files.json`. */
export async function readRun(directory: string): Promise<RunRecord> {
  const info = await readVersionedJson<RunInfo>(join(directory, RUN_FILES.info), 'hifun-run');
  const { datasets, studies } = info.manifest;
  const sampleFiles = datasets.map(({ name }) => RUN_FILES.samples(name));
  const studyFiles = studies.map(({ name }) => RUN_FILES.study(name));
  const { data = {} } = (await readFileList(directory)).parts;
  const requiredHashes = [RUN_FILES.info, ...sampleFiles, ...studyFiles].map((path) => [
    path,
    data[path] ?? 'unlisted',
  ]);
  const [alteredFile] = await findAlteredFiles(directory, Object.fromEntries(requiredHashes));
  if (alteredFile) {
    throw new InputError('damaged_run', 'missing, truncated or modified since the run wrote it', {
      place: { file: join(directory, alteredFile) },
      suggestion: 'The command that made the run writes it again from the cache.',
    });
  }
  checkEngines(info);
  const readRunFile = (path: string): Promise<string> => readFile(join(directory, path), 'utf8');
  const samples = (await Promise.all(sampleFiles.map(readRunFile))).map((text) =>
    text
      .split('\n')
      .filter(Boolean)
      .map((line): QueryMeasurement => recoverFallbacks(JSON.parse(line), info.manifest.engines)),
  );
  const texts = await Promise.all(studyFiles.map(readRunFile));
  const collected = Object.fromEntries(studies.map(({ name }, index) => [name, JSON.parse(texts[index])]));
  return createRunRecord({ folder: directory, info, collected }, samples);
}

/** Throws if the run used an engine that is neither built in nor from its plug-ins, as a run from a modified harness may. */
function checkEngines({ manifest: { engines }, plugins = [] }: RunInfo): void {
  const knownNames = [...Object.keys(ENGINES), ...plugins.flatMap((plugin) => plugin.engines)];
  const unknownEngine = [engines.sql, ...engines.graph].find((name) => !knownNames.includes(name));
  if (unknownEngine === undefined) return;
  throw new InputError(
    'unknown_engine',
    `the run used the engine "${unknownEngine}", which this hifun-bench lacks`,
    {
      suggestion: 'Use the harness that made it: unpack its kit, and follow the README there.',
    },
  );
}

/** `samples` holds, for each dataset of the manifest, every attempt at each query. */
export function createRunRecord(
  run: Pick<RunRecord, 'folder' | 'info' | 'collected'>,
  samples: readonly (readonly QueryMeasurement[])[],
): RunRecord {
  const { manifest } = run.info;
  const queries = manifest.datasets.flatMap(({ name }, index) => {
    const byQuery = groupBy(samples[index], ({ queryId }) => queryId);
    const limitMs = computeNoiseLimitMs([...byQuery.values()], manifest.protocol);
    return [...byQuery.values()].map((attempts): MeasuredQuery => {
      const [leastNoisy] = attempts.toSorted(
        (left, right) => getMaxCalibrationMs(left) - getMaxCalibrationMs(right),
      );
      // An attempt with a wrong result takes precedence over any correct attempt.
      const query = attempts.find(hasWrongAnswer) ?? leastNoisy;
      return {
        ...query,
        dataset: name,
        noisy: getMaxCalibrationMs(query) > limitMs,
        remeasured: attempts.length > 1,
      };
    });
  });
  const observations = queries
    .filter((query) => !hasWrongAnswer(query) && !isUnconfirmed(query) && !hasOnlyFailedPlans(query))
    .map((query) => createObservation(query.dataset, query, manifest));
  return { ...run, queries, observations };
}
