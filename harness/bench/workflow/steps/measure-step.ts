import { mean, shuffle } from 'simple-statistics';
import { formatCountWithNoun } from '../../../common/format-count.ts';
import { createSeededRandom } from '../../../common/random.ts';
import type { DatasetEntry } from '../../measure/manifest.ts';
import { selectQueriesToRemeasure } from '../../measure/noise.ts';
import type { EngineLoad } from '../../measure/samples.ts';
import { listEngineNames } from '../../measure/schedules.ts';
import { Supervisor } from '../../measure/supervisor.ts';
import type { WorkloadQuery } from '../../workload/workload.ts';
import { EMBEDDED_ENGINES, selectEnginePlugins } from '../environment.ts';
import { MeasurementCache, restoreColdLoadTimes } from '../measurement-cache.ts';
import { withMeasurementLock } from './measurement-lock.ts';
import { loadServerSession, saveServerSession, withServers } from './servers.ts';
import {
  CACHED_FORECAST,
  type Forecast,
  type PreparedDataset,
  type RunState,
  type Step,
  type StepContext,
} from './step.ts';

/** The query count and time per query of a shipped workload: the forecast's defaults when nothing is cached. */
const TYPICAL_WORKLOAD = { queries: 100, msPerQuery: 300 };

export function createMeasureStep(state: RunState, entry: DatasetEntry): Step {
  const { manifest } = state;
  const hasServer = listEngineNames(manifest.engines).some((name) => !EMBEDDED_ENGINES.has(name));
  const plugins = selectEnginePlugins(state).map(({ file, sha256 }) => ({ file, sha256 }));

  const listUnmeasuredQueries = (cache: MeasurementCache, { queries }: PreparedDataset): WorkloadQuery[] =>
    shuffle([...queries], createSeededRandom(manifest.seed, 'order')).filter(
      (query) => cache.getAttempts(query).length === 0,
    );

  const listNoisyQueries = (cache: MeasurementCache, { queries }: PreparedDataset): WorkloadQuery[] => {
    const attempts = queries.map((query) => cache.getAttempts(query));
    return selectQueriesToRemeasure(attempts, manifest.protocol).map((index) => queries[index]);
  };

  /** Copies the measurements to `state.measured` and returns true, unless a query is unmeasured or noisy. */
  const loadFromCache = (cache: MeasurementCache, prepared: PreparedDataset): boolean => {
    const { queries } = prepared;
    const isComplete = cache.loads.length > 0 && listUnmeasuredQueries(cache, prepared).length === 0;
    if (!isComplete || listNoisyQueries(cache, prepared).length > 0) return false;
    const samples = queries.flatMap((query) => cache.getAttempts(query));
    const measuredAt = queries.reduce(
      (latest, query) => Math.max(latest, cache.getMeasurementTime(query)),
      0,
    );
    state.measured.set(entry, { samples, loads: cache.loads, at: measuredAt });
    return true;
  };

  const reportDamagedLines = async (cache: MeasurementCache, { warn }: StepContext): Promise<void> => {
    const damagedCount = await cache.takeUnreportedDamageCount();
    if (damagedCount > 0)
      warn(
        `${entry.name}: ignored ${formatCountWithNoun(damagedCount, 'cut or altered line')} of the sample log`,
      );
  };

  const measureQueries = async (
    prepared: PreparedDataset,
    supervisor: Supervisor,
    context: StepContext,
  ): Promise<string> => {
    const { dataset, queries } = prepared;
    context.progress('loading the engines');
    const cache = await MeasurementCache.open(
      state,
      dataset,
      getServerVersions(await supervisor.getEngineLoads()),
    );
    await reportDamagedLines(cache, context);
    const missing = listUnmeasuredQueries(cache, prepared);

    const storeLoads = async (): Promise<void> =>
      cache.addLoads(await restoreColdLoadTimes(state, dataset, await supervisor.getEngineLoads()));
    if (cache.loads.length === 0) await storeLoads();
    for (const [index, query] of missing.entries()) {
      context.progress(`${queries.length - missing.length + index} of ${queries.length} queries`);
      await cache.add(query, await supervisor.measure(query), false);
    }
    if (missing.length > 0) await storeLoads();
    const noisy = listNoisyQueries(cache, prepared);
    for (const [index, query] of noisy.entries()) {
      context.progress(`${index} of ${noisy.length} queries again, as the machine was noisy`);
      await cache.add(query, await supervisor.measure(query), true);
    }
    loadFromCache(cache, prepared);
    const counts = [
      `${formatCountWithNoun(missing.length, 'query', 'queries')} measured`,
      missing.length < queries.length && `${queries.length - missing.length} cached`,
      noisy.length > 0 && `${noisy.length} again because of noise`,
    ];
    return counts.filter(Boolean).join(', ');
  };

  return {
    title: `Measure ${entry.name}`,
    async forecast(): Promise<Forecast> {
      const prepared = state.prepared.get(entry);
      const defaultForecast = {
        cached: false,
        expectedMs: (prepared?.queries.length ?? TYPICAL_WORKLOAD.queries) * TYPICAL_WORKLOAD.msPerQuery,
      };
      if (!prepared) return { ...defaultForecast, detail: 'if it is like a shipped workload' };
      if (hasServer) return { ...defaultForecast, detail: "less what is cached for the servers' versions" };
      const cache = await MeasurementCache.open(state, prepared.dataset, []);
      if (loadFromCache(cache, prepared)) return CACHED_FORECAST;
      const wallTimesMs = prepared.queries
        .flatMap((query) => cache.getAttempts(query))
        .map(({ wallMs }) => wallMs);
      const { length } = listUnmeasuredQueries(cache, prepared);
      const expectedMs = length * (wallTimesMs.length > 0 ? mean(wallTimesMs) : TYPICAL_WORKLOAD.msPerQuery);
      return { cached: false, expectedMs, detail: `${length} of ${prepared.queries.length} queries` };
    },
    async run(context: StepContext): Promise<string> {
      const prepared = state.prepared.get(entry) as PreparedDataset;
      const serverSession = hasServer ? await loadServerSession(state, entry) : { versions: [], logs: [] };
      if (serverSession) {
        const cache = await MeasurementCache.open(state, prepared.dataset, serverSession.versions);
        await reportDamagedLines(cache, context);
        for (const [file, log] of serverSession.logs) state.logs.set(file, log);
        if (loadFromCache(cache, prepared)) return 'cached';
      }
      const summary = await withMeasurementLock(context, () =>
        withServers(state, entry, context, (setup, signal) => {
          const supervisor = new Supervisor(
            prepared.dataset,
            { ...setup, plugins },
            { signal, onError: context.warn },
          );
          return measureQueries(prepared, supervisor, context).finally(() => supervisor.close());
        }),
      );
      if (hasServer)
        await saveServerSession(state, entry, getServerVersions(state.measured.get(entry)?.loads ?? []));
      return summary;
    },
  };
}

function getServerVersions(loads: readonly EngineLoad[]): string[] {
  return loads.filter(({ engine }) => !EMBEDDED_ENGINES.has(engine)).map(({ version }) => version);
}
