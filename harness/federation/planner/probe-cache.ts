import { LRUCache } from 'lru-cache';
import type { Session, Source, Statistics } from '../sources/source.ts';
import { isVariable, type Triple } from '../terms.ts';

const MAX_CACHED_PROBES = 10_000;
const PROBE_TTL_MS = 5 * 60_000;

export interface ProbeResults {
  /** Rethrows the probe error of `source`, so that an enclosing SERVICE SILENT can suppress it. */
  getStatistics(source: Source, pattern: Triple): Statistics;
  /** The sources that were not probed, each with the patterns that had no match when it last was. */
  readonly cachedSources: ReadonlyMap<Source, readonly Triple[]>;
}

/**
 * What each member holds of each triple pattern. A stale count only makes a plan slower, but a stale "no match" loses
 * rows: whoever uses the cache must confirm the patterns in `cachedSources`.
 */
export class ProbeCache {
  readonly #cache = new LRUCache<string, Statistics>({ max: MAX_CACHED_PROBES, ttl: PROBE_TTL_MS });

  /** A source gets no request if `useCache` is set and all its patterns are cached. */
  async probeSources(
    requested: ReadonlyMap<Source, readonly Triple[]>,
    session: Session,
    useCache: boolean,
  ): Promise<ProbeResults> {
    const statisticsByKey = new Map<string, Statistics | undefined>();
    const failures = new Map<Source, unknown>();
    const cachedSources = new Map<Source, Triple[]>();
    const probeSource = async (source: Source, patterns: readonly Triple[]): Promise<void> => {
      const entries = [
        ...new Map(patterns.map((pattern) => [getProbeKey(source, pattern), normalizeVariables(pattern)])),
      ];
      for (const [key] of entries) statisticsByKey.set(key, useCache ? this.#cache.get(key) : undefined);
      const unmatched = entries.filter(([key]) => !statisticsByKey.get(key)?.rows);
      const unmatchedPatterns = unmatched.map(([, pattern]) => pattern);
      if (unmatched.every(([key]) => statisticsByKey.get(key))) {
        cachedSources.set(source, unmatchedPatterns);
        return;
      }
      for (const [key] of unmatched) this.#cache.delete(key);
      const answers = await source.probe(unmatchedPatterns, session);
      for (const [index, [key]] of unmatched.entries()) {
        this.#cache.set(key, answers[index]);
        statisticsByKey.set(key, answers[index]);
      }
    };
    await Promise.all(
      [...requested].map(([source, patterns]) =>
        probeSource(source, patterns).catch((error: unknown) => failures.set(source, error)),
      ),
    );
    return {
      cachedSources,
      getStatistics(source, pattern): Statistics {
        if (failures.has(source)) throw failures.get(source);
        return statisticsByKey.get(getProbeKey(source, pattern)) as Statistics;
      },
    };
  }

  clear(): void {
    this.#cache.clear();
  }
}

/** The pattern with its variables named by position, so that queries share probes. */
function normalizeVariables(pattern: Triple): Triple {
  const [subject, predicate, object] = pattern.map((term) =>
    isVariable(term) ? `?${'spo'[pattern.indexOf(term)]}` : term,
  );
  return [subject, predicate, object];
}

function getProbeKey({ name }: Source, pattern: Triple): string {
  return `${name} ${normalizeVariables(pattern).join(' ')}`;
}
