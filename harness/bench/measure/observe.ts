import { median, quantile } from 'simple-statistics';
import type { Label, Observation, PartTiming, PlanObservation, Timing } from '../../router/observation.ts';
import type { Manifest } from './manifest.ts';
import { getMeasuredTimes } from './protocol.ts';
import type { Protocol } from './protocol-settings.ts';
import type { PlanSeries, QueryMeasurement, Series } from './samples.ts';

type ObservationContext = Pick<Manifest, 'engines' | 'protocol'>;

export function listSeries({ plans, fragments, routed, native = {} }: QueryMeasurement): Series[] {
  return [
    ...plans,
    ...[...fragments, native].flatMap((byEngine) => Object.values<Series>(byEngine)),
    ...(routed ? [routed] : []),
  ];
}

export function hasWrongAnswer(query: QueryMeasurement): boolean {
  return listSeries(query).some(({ check }) => check?.verdict === 'wrong');
}

/** A query whose plans all failed cannot distinguish strategies. */
export function hasOnlyFailedPlans({ plans }: QueryMeasurement): boolean {
  return plans.every(({ status }) => status === 'failed');
}

/** A plan, a fragment or an untimed run failed, so the measurement must not be reused. */
export function hasFailure(query: QueryMeasurement): boolean {
  return [...listSeries(query), ...(query.unfinishedRuns ?? [])].some(({ status }) => status === 'failed');
}

/** Whether any plan returned a result that could not be verified. */
export function isUnconfirmed({ plans }: QueryMeasurement): boolean {
  return plans.some(({ check }) => check?.verdict === 'unconfirmed');
}

/** The plan in which `engine` ran the whole query, if there is one. */
export function findWholePlan(plans: readonly PlanSeries[], engine: string): PlanSeries | undefined {
  return plans.find(
    ({ assignments, samples }) =>
      assignments.some(
        ({ engines, fallbacks }) => fallbacks === 0 && engines.every((name) => name === engine),
      ) && samples.every(({ parts = [] }) => parts.every((part) => part.engine === engine)),
  );
}

/** The median of the measured runs, or the limit at which one was stopped. `series` must have a sample. */
export function computeTiming(series: Series): Timing {
  if (series.status === 'ok') return { ms: median(getMeasuredTimes(series)), lowerBound: false };
  return { ms: series.samples[series.samples.length - 1].ms, lowerBound: true };
}

/** Reduces a query's raw samples to the medians and labels that training and scoring use. */
export function createObservation(
  dataset: string,
  query: QueryMeasurement,
  context: ObservationContext,
): Observation {
  const { template, shape, queryId, profile } = query;
  const { engines } = context;
  const fragments = query.fragments.map((byEngine) => {
    const timedSeries = Object.entries(byEngine).filter(([, series]) => hasValidTime(series));
    const timings = timedSeries.map(([engine, series]) => [engine, computeTiming(series)]);
    const label = computeLabel(byEngine[engines.sql], byEngine[engines.graph[0]], context);
    return { timings: Object.fromEntries(timings), ...(label && { label }) };
  });
  const plans = createPlanObservations(query.plans);
  return { dataset, template, shape, queryId, profile, fragments, plans };
}

/** Whether the medians are within `tieShare` or the interquartile ranges overlap. `winner` must have status `ok`. */
function isTie(winner: Series, loser: Series, { tieShare }: Protocol): boolean {
  if (computeTiming(loser).ms <= computeTiming(winner).ms * (1 + tieShare)) return true;
  return (
    loser.status === 'ok' &&
    quantile(getMeasuredTimes(winner), 0.75) >= quantile(getMeasuredTimes(loser), 0.25)
  );
}

function hasValidTime({ samples, check }: Series): boolean {
  return samples.length > 0 && check?.verdict !== 'unconfirmed';
}

function computeLabel(sql: Series, graph: Series, { protocol }: ObservationContext): Label | undefined {
  if (!hasValidTime(sql) || !hasValidTime(graph)) return undefined;
  const [sqlMs, graphMs] = [sql, graph].map((series) => computeTiming(series).ms);
  const [winner, loser] = sqlMs <= graphMs ? [sql, graph] : [graph, sql];
  if (winner.status !== 'ok') return undefined;
  if (isTie(winner, loser, protocol)) return 'TIE';
  return winner === sql ? 'SQL' : 'GRAPH';
}

/**
 * A failed plan has no time. It is charged that of the slowest finished plan, as a lower bound, so that choosing it
 * is never better than choosing one that works. At least one of `plans` must not have failed.
 */
function createPlanObservations(plans: readonly PlanSeries[]): PlanObservation[] {
  const planObservations = plans.map((plan) =>
    plan.samples.length === 0 ? undefined : createPlanObservation(plan),
  );
  const timedPlans = planObservations.filter((plan) => plan !== undefined);
  const finishedPlans = timedPlans.filter(({ lowerBound }) => !lowerBound);
  const getSlowest = (field: 'ms' | 'selectionMs'): number =>
    Math.max(...(finishedPlans.length > 0 ? finishedPlans : timedPlans).map((plan) => plan[field]));
  return plans.map(
    ({ assignments }, index) =>
      planObservations[index] ?? {
        ms: getSlowest('ms'),
        lowerBound: true,
        assignments,
        selectionMs: getSlowest('selectionMs'),
        parts: [],
        failed: true,
      },
  );
}

/** Odd-indexed measured runs give `selectionMs`, and even-indexed ones give `ms`. A single run gives both. */
function createPlanObservation(plan: PlanSeries): PlanObservation {
  const execution = { assignments: plan.assignments, ...(plan.fallback && { fallback: plan.fallback }) };
  if (plan.status !== 'ok') {
    const timing = computeTiming(plan);
    return { ...timing, ...execution, selectionMs: timing.ms, parts: [] };
  }
  const times = getMeasuredTimes(plan);
  const scoringTimes = times.filter((_, index) => index % 2 === 0);
  const selectionTimes = times.length > 1 ? times.filter((_, index) => index % 2 === 1) : times;
  const parts = computeMedianParts(plan);
  return {
    ms: median(scoringTimes),
    lowerBound: false,
    ...execution,
    selectionMs: median(selectionTimes),
    parts,
  };
}

/** Uses only the runs with the same engines as the first, since an engine may decline only some runs. */
function computeMedianParts({ samples }: Series): PartTiming[] {
  const allRuns = samples.filter(({ phase }) => phase === 'measured').map(({ parts = [] }) => parts);
  const listEngines = (parts: readonly PartTiming[]): string => parts.map(({ engine }) => engine).join();
  const runs = allRuns.filter((parts) => listEngines(parts) === listEngines(allRuns[0]));
  return runs[0].map((part, index) => ({
    ...part,
    ms: median(runs.map((parts) => parts[index].ms)),
    handOverMs: median(runs.map((parts) => parts[index].handOverMs)),
  }));
}
