import type { Dataset } from '../../catalog/dataset.ts';
import { computeCacheKey } from '../../common/hash.ts';
import { resolveCachePath } from '../../common/paths.ts';
import type { Attempts } from '../measure/noise.ts';
import { hasFailure } from '../measure/observe.ts';
import { appendToLog, readLog } from '../measure/sample-log.ts';
import type { EngineLoad, QueryMeasurement } from '../measure/samples.ts';
import { listEngineNames } from '../measure/schedules.ts';
import type { WorkloadQuery } from '../workload/workload.ts';
import { describeServers } from './steps/servers.ts';
import type { RunState } from './steps/step.ts';

interface QueryEntry {
  readonly key: string;
  readonly at: number;
  /** True for a second attempt caused by noise. A first attempt replaces all earlier entries with its `key`. */
  readonly again: boolean;
  readonly measurement: QueryMeasurement;
}

/** A measurement had a failure. It discards the earlier entries of its query, so that the next run measures again. */
interface Invalidation {
  readonly invalidated: string;
}

type LogEntry =
  QueryEntry | Invalidation | { readonly loads: readonly EngineLoad[] } | { readonly damaged: number };

/**
 * The measurements of one dataset under one setup, in a log shared by all manifests with that setup. The file
 * name hashes every input that affects timings, and each entry's `key` hashes the query.
 */
export class MeasurementCache {
  readonly #file: string;
  readonly #entries = new Map<string, readonly QueryEntry[]>();
  #loads: readonly EngineLoad[] = [];
  /** The number of truncated or corrupt log lines, and how many of them were already reported. */
  #damagedLineCounts = { found: 0, reported: 0 };

  private constructor(file: string) {
    this.#file = file;
  }

  /** `serverVersions` are those of the engines that are not embedded. */
  static async open(
    state: RunState,
    dataset: Dataset,
    serverVersions: readonly string[],
  ): Promise<MeasurementCache> {
    const { engines, resources, seed } = state.manifest;
    // These settings affect only how samples are interpreted, so the cache key excludes them.
    const {
      tieShare: _tie,
      noiseFactor: _noise,
      remeasureShare: _fraction,
      ...protocol
    } = state.manifest.protocol;
    const { code, machineKey } = state.environment;
    const engineSettings = listEngineNames(engines).map((name) => [name, engines.settings[name] ?? {}]);
    const servers = await describeServers(state);
    const setup = [engineSettings, servers, serverVersions, resources, Object.entries(protocol).sort(), seed];
    // A routed query depends on the strategies and the shipped model.
    const codeDigest = protocol.routeOver ? code.studies : code.measuring;
    const cache = new MeasurementCache(
      resolveCachePath(
        'measurements',
        `${computeCacheKey([codeDigest, machineKey, dataset.fingerprint, setup])}.log`,
      ),
    );
    const { entries, damaged } = await readLog<LogEntry>(cache.#file);
    for (const entry of entries)
      if (!('at' in entry) || entry.at >= state.freshSince) cache.#applyEntry(entry);
    cache.#damagedLineCounts.found = damaged;
    return cache;
  }

  get loads(): readonly EngineLoad[] {
    return this.#loads;
  }

  getAttempts(query: WorkloadQuery): Attempts {
    return this.#getEntries(query).map(({ measurement }) => measurement);
  }

  getMeasurementTime(query: WorkloadQuery): number {
    return this.#getEntries(query).at(-1)?.at ?? 0;
  }

  /** A measurement with a failure is kept in memory only, so the next run repeats it. */
  async add(query: WorkloadQuery, measurement: QueryMeasurement, isRemeasurement: boolean): Promise<void> {
    const entry = { key: computeCacheKey(query), at: Date.now(), again: isRemeasurement, measurement };
    const attempts = [...(isRemeasurement ? this.getAttempts(query) : []), measurement];
    if (!attempts.some(hasFailure)) return this.#append(entry);
    await appendToLog(this.#file, { invalidated: entry.key } satisfies Invalidation);
    this.#applyEntry(entry);
  }

  addLoads(loads: readonly EngineLoad[]): Promise<void> {
    return this.#append({ loads });
  }

  /** Returns the number of damaged lines that no run has reported yet, and marks them as reported. */
  async takeUnreportedDamageCount(): Promise<number> {
    const { found, reported } = this.#damagedLineCounts;
    if (found > reported) await this.#append({ damaged: found });
    return found - reported;
  }

  #getEntries(query: WorkloadQuery): readonly QueryEntry[] {
    return this.#entries.get(computeCacheKey(query)) ?? [];
  }

  async #append(entry: LogEntry): Promise<void> {
    await appendToLog(this.#file, entry);
    // Round-trips through JSON, so that this run and a later one that reads the log write identical output.
    this.#applyEntry(JSON.parse(JSON.stringify(entry)));
  }

  #applyEntry(entry: LogEntry): void {
    if ('loads' in entry) {
      this.#loads = entry.loads;
    } else if ('invalidated' in entry) {
      this.#entries.delete(entry.invalidated);
    } else if ('damaged' in entry) {
      this.#damagedLineCounts.reported = entry.damaged;
    } else {
      const firstAttempt = entry.again ? (this.#entries.get(entry.key) ?? []).slice(0, 1) : [];
      this.#entries.set(entry.key, [...firstAttempt, entry]);
    }
  }
}

/** Logs each cold load, and replaces a load from a cached store with the last cold load logged on this machine. */
export async function restoreColdLoadTimes(
  state: RunState,
  dataset: Dataset,
  loads: readonly EngineLoad[],
): Promise<EngineLoad[]> {
  const { environment, manifest } = state;
  const servers = await describeServers(state);
  const coldLoads = loads.map(async (load) => {
    const inputs = [
      environment.code.measuring,
      environment.machineKey,
      manifest.engines.settings,
      servers,
      dataset.fingerprint,
      manifest.resources,
      load.engine,
      load.version,
    ];
    const file = resolveCachePath('measurements', `load-${computeCacheKey(inputs)}.log`);
    if (!load.cached) await appendToLog(file, load);
    return (await readLog<EngineLoad>(file)).entries.at(-1) ?? load;
  });
  return Promise.all(coldLoads);
}
