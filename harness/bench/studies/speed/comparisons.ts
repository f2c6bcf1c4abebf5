import { mean, sum } from 'simple-statistics';
import { groupBy } from '../../../common/group-by.ts';
import type { Observation } from '../../../router/observation.ts';
import { computeTiming } from '../../measure/observe.ts';
import type { RunRecord } from '../../measure/record.ts';
import {
  computeOutcomes,
  findSingleEnginePlan,
  getQueryKey,
  getStandaloneEngines,
  type Outcome,
} from '../scoring/outcomes.ts';
import { hasTraversal, type RoutingOverhead, type ScopeData } from './data.ts';

/** One query's routed time and its time on a single-engine baseline. */
export interface Comparison {
  readonly observation: Observation;
  readonly routedMs: number;
  /** The routed plan was stopped or failed. */
  readonly lowerBound: boolean;
  readonly baseline: string;
  readonly baselineMs: number;
  /** The engines that the strategy chose. */
  readonly chosen: string;
  /** Fragments of `chosen` that the SQL engine ran instead. */
  readonly fallbacks: number;
}

export type ComparisonStatistic = (comparisons: readonly Comparison[]) => number;

export const computeGeometricSpeedup: ComparisonStatistic = (comparisons) =>
  Math.exp(mean(comparisons.map(({ baselineMs, routedMs }) => Math.log(baselineMs / routedMs))));

export const computeTotalSpeedup: ComparisonStatistic = (comparisons) =>
  sum(comparisons.map(({ baselineMs }) => baselineMs)) / sum(comparisons.map(({ routedMs }) => routedMs));

/** The outcome of each routed query that has an observation, with its measured overhead. */
function joinOutcomes(
  { routed, overheads }: ScopeData,
  run: RunRecord,
): (Outcome & RoutingOverhead & Pick<Comparison, 'chosen'>)[] {
  const overheadsByQuery = new Map(overheads.map((overhead) => [getQueryKey(overhead), overhead]));
  const choices = new Map(routed.map((decision) => [getQueryKey(decision), decision.assignment.join(', ')]));
  return computeOutcomes(run, routed).map((outcome) => {
    const key = getQueryKey(outcome.observation);
    return {
      ...(overheadsByQuery.get(key) as RoutingOverhead),
      ...outcome,
      chosen: choices.get(key) as string,
    };
  });
}

function compareWithEngine(
  { observation, totalMs, plan, featuresMs, chosen, fallbacks }: ReturnType<typeof joinOutcomes>[number],
  engine: string,
  sqlEngine: string,
): Comparison {
  const { ms, parts, fallback } = findSingleEnginePlan(observation, engine).plan;
  // Every plan is measured through the router, but an engine alone would not compute features.
  const baselineMs = Math.max(ms - featuresMs, ...parts.map((part) => part.ms));
  const baseline = fallback ? sqlEngine : engine;
  return {
    observation,
    routedMs: totalMs,
    lowerBound: plan.lowerBound,
    baseline,
    baselineMs,
    chosen,
    fallbacks,
  };
}

/** One list per baseline engine, with a comparison for every query that has a traversal. */
export function compareTraversalQueries(data: ScopeData, run: RunRecord): Comparison[][] {
  const { engines } = run.info.manifest;
  const outcomes = joinOutcomes(data, run).filter(({ observation }) => hasTraversal(observation));
  return getStandaloneEngines(engines).map((engine) =>
    outcomes.map((outcome) => compareWithEngine(outcome, engine, engines.sql)),
  );
}

/** For each query, the comparison with its fastest baseline. */
export function selectBestPerQuery(comparisonsByBaseline: readonly (readonly Comparison[])[]): Comparison[] {
  return comparisonsByBaseline[0].map((_, index) =>
    comparisonsByBaseline
      .map((comparisons) => comparisons[index])
      .reduce((best, next) => (next.baselineMs < best.baselineMs ? next : best)),
  );
}

/** For each dataset, the comparisons with the baseline that minimizes `statistic`. */
export function selectBestPerWorkload(
  comparisonsByBaseline: readonly (readonly Comparison[])[],
  statistic: ComparisonStatistic,
): Comparison[] {
  const workloads = comparisonsByBaseline.map((comparisons) =>
    groupBy(comparisons, ({ observation }) => observation.dataset),
  );
  return [...workloads[0].keys()].flatMap((dataset) =>
    workloads
      .map((comparisonsByDataset) => comparisonsByDataset.get(dataset) as Comparison[])
      .reduce((best, next) => (statistic(next) < statistic(best) ? next : best)),
  );
}

/** Compares every query without a traversal with direct execution of its SQL in DuckDB. */
export function compareRelationalQueries(data: ScopeData, run: RunRecord): Comparison[] {
  const { sql } = run.info.manifest.engines;
  const queryIndexes = new Map(data.overheads.map((overhead, index) => [getQueryKey(overhead), index]));
  return joinOutcomes(data, run)
    .filter(({ observation }) => sql === 'duckdb' && !hasTraversal(observation))
    .sort(
      (left, right) =>
        Number(queryIndexes.get(getQueryKey(left))) - Number(queryIndexes.get(getQueryKey(right))),
    )
    .map((outcome): Comparison => {
      const comparison = compareWithEngine(outcome, sql, sql);
      // A query with a failed plan was not run again.
      if (!outcome.relational) return comparison;
      const [routed, direct] = [outcome.relational.routed, outcome.relational.direct].map((timing) =>
        computeTiming(timing),
      );
      return { ...comparison, routedMs: routed.ms, lowerBound: routed.lowerBound, baselineMs: direct.ms };
    });
}
