import { readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import writeFileAtomic from 'write-file-atomic';
import type { Dataset } from '../../../catalog/dataset.ts';
import { ensureCachedDirectory, isCached } from '../../../common/cached-directory.ts';
import { InputError } from '../../../common/errors.ts';
import { formatCountWithNoun } from '../../../common/format-count.ts';
import { computeCacheKey, computeFileSha256 } from '../../../common/hash.ts';
import { resolveCachePath } from '../../../common/paths.ts';
import { bindQuery, queriesOf } from '../../../frontend/query.ts';
import { isDatasetCached, openDataset } from '../../../ingest/open-dataset.ts';
import type { OpenedDataset } from '../../../ingest/opened-dataset.ts';
import { decomposePlan } from '../../../router/analyze.ts';
import type { DatasetEntry } from '../../measure/manifest.ts';
import { checkMeasurable, listEngineNames } from '../../measure/schedules.ts';
import { scrubPaths } from '../../measure/scrub.ts';
import { attachNativeBaselines } from '../../native/load-baselines.ts';
import { listWorkloadFiles } from '../../workload/query-files.ts';
import { expandWorkload } from '../../workload/workload.ts';
import {
  CACHED_FORECAST,
  type Forecast,
  type PreparedDataset,
  type RunState,
  type Step,
  type StepContext,
} from './step.ts';

const WORKLOAD_FILE = 'workload.bin';
const EXPECTED_MS = 3000;

type Workload = Omit<PreparedDataset, 'dataset'> & { readonly fragmentCounts: readonly number[] };

/** Opens a dataset and generates its workload. All prepare steps run before any measurement. */
export function createPrepareStep(state: RunState, entry: DatasetEntry): Step {
  const { resources, seed, engines } = state.manifest;
  const { source, parameters, parameterFiles, native = [] } = entry;
  const isRouted = state.manifest.protocol.routeOver !== undefined;
  const files = [...entry.templates, ...entry.queries];

  const getCacheDirectory = async ({ fingerprint }: Dataset): Promise<string> => {
    const hashes = await Promise.all(
      listWorkloadFiles(entry).map(async (file) => [basename(file), await computeFileSha256(file)]),
    );
    const inputs = [
      state.environment.code.workload,
      process.versions.v8,
      fingerprint,
      hashes,
      seed,
      entry.workload,
      Object.entries(parameterFiles ?? {}).map(([name, { length }]) => [name, length]),
    ];
    return resolveCachePath('workloads', computeCacheKey(inputs));
  };

  const generateWorkload = async (dataset: Dataset, temporaryDirectory: string): Promise<void> => {
    const { queries, skipped } = await expandWorkload(files, dataset, {
      ...entry.workload,
      seed,
      resources,
      parameterFiles,
    });
    const fragmentCounts: number[] = [];
    for (const { content } of isRouted ? [] : queries) {
      const [query] = await queriesOf(content);
      fragmentCounts.push(decomposePlan(bindQuery(query, dataset), dataset).fragments.length);
    }
    const scrubbedSkipped = skipped.map(({ template, reason }) => ({
      template,
      reason: scrubPaths(reason, { source }),
    }));
    await writeFile(
      join(temporaryDirectory, WORKLOAD_FILE),
      serialize({ queries, skipped: scrubbedSkipped, fragmentCounts }),
    );
  };

  const loadWorkload = async (
    dataset: OpenedDataset,
    directory: string,
    warn: StepContext['warn'],
  ): Promise<Workload> => {
    const workload: Workload = deserialize(await readFile(join(directory, WORKLOAD_FILE)));
    const { queries, skipped, fragmentCounts } = workload;
    for (const [index, count] of fragmentCounts.entries()) checkMeasurable(queries[index].id, count, engines);
    if (state.measuresRouter && queries.length === 0) {
      const reason = `no template fits the dataset "${entry.name}": ${skipped[0]?.reason ?? 'there are none'}`;
      throw new InputError('empty_workload', reason);
    }
    const options = {
      dataset,
      engines: listEngineNames(engines),
      registry: state.registry,
      repositories: state.located.repositories,
      warn,
    };
    state.prepared.set(entry, {
      dataset,
      queries: await attachNativeBaselines(queries, native, options),
      skipped,
    });
    return workload;
  };

  return {
    title: `Prepare ${entry.name}`,
    async forecast(): Promise<Forecast> {
      const pending = { cached: false, expectedMs: EXPECTED_MS * (parameters.scale ?? 1) };

      if (!(await isDatasetCached(source, { parameters }))) return pending;
      const dataset = await openDataset(source, { parameters, resources });
      const directory = await getCacheDirectory(dataset);
      if (!(await isCached(directory))) return { ...pending, detail: 'the data is cached' };
      await loadWorkload(dataset, directory, () => {});
      return CACHED_FORECAST;
    },
    async run({ progress, warn, signal }: StepContext): Promise<string> {
      const dataset = await openDataset(source, { parameters, resources, onProgress: progress, signal });
      for (const note of dataset.origin.notes) warn(`${entry.name}: ${note}`);
      progress('drawing queries');
      const directory = await ensureCachedDirectory(await getCacheDirectory(dataset), (temporaryDirectory) =>
        generateWorkload(dataset, temporaryDirectory),
      );
      const { queries, skipped } = await loadWorkload(dataset, directory, warn);
      await writeFileAtomic(getSourceRecordPath(dataset.fingerprint), source);
      for (const { template, reason } of skipped)
        warn(`${entry.name}: skipped the template ${template}: ${reason}`);
      const templateCount = new Set(queries.map(({ template }) => template)).size;
      return files.length > 0
        ? `${formatCountWithNoun(queries.length, 'query', 'queries')} from ${formatCountWithNoun(templateCount, 'template')}`
        : 'ready';
    },
  };
}

/** The cache file that records a dataset's source path for `hifun kit --data`. Runs store no absolute paths. */
export function getSourceRecordPath(fingerprint: string): string {
  return resolveCachePath('workloads', `${computeCacheKey(fingerprint)}.source`);
}
