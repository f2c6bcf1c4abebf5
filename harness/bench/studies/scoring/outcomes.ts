import { HifunError } from '../../../common/errors.ts';
import { groupBy } from '../../../common/group-by.ts';
import { ENGINES } from '../../../engines/registry.ts';
import {
  type ConfusionMatrix,
  computeClassificationScores,
  computeConfusionMatrix,
} from '../../../learn/metrics.ts';
import type { Observation, PlanObservation } from '../../../router/observation.ts';
import type { Assignment, EngineChoice } from '../../../router/profile.ts';
import type { PluginEngineTraits } from '../../measure/manifest.ts';
import type { RunRecord } from '../../measure/record.ts';
import type { Headline, NumberFormat } from '../../report/section.ts';
import type { QueryDecision } from '../cross-validation/decisions.ts';
import { getTemplateKey } from '../cross-validation/splits.ts';
import { createPercentileEstimate, type Estimate, resampleGroups } from '../statistics/bootstrap.ts';

export const ORACLE = 'oracle';

/** Times and confusion counts of routing decisions. Every field is additive over queries. */
export interface ScoreTotals extends ConfusionMatrix {
  readonly queries: number;
  readonly totalMs: number;
  readonly decisionMs: number;
  readonly oracleMs: number;
  /** The total time with all fragments on one engine, for each engine of `getStandaloneEngines`. */
  readonly singleMs: readonly number[];
  readonly fallbacks: number;
  /** Queries whose chosen plan was stopped or failed. */
  readonly lowerBounds: number;
  readonly failures: number;
}

/** One decision, scored. */
export interface Outcome extends ScoreTotals {
  readonly observation: Observation;
  readonly plan: PlanObservation;
}

export type Metric = keyof typeof METRICS;

export const METRICS = {
  total_ms: (totals: ScoreTotals) => totals.totalMs,
  regret: (totals: ScoreTotals) => totals.totalMs / totals.oracleMs - 1,
  speedup: (totals: ScoreTotals) => Math.min(...totals.singleMs) / totals.totalMs,
  accuracy: (totals: ScoreTotals) => computeClassificationScores(totals).accuracy,
  f1: (totals: ScoreTotals) => computeClassificationScores(totals).f1,
};

export const METRIC_FORMATS: Readonly<Record<Metric, NumberFormat>> = {
  total_ms: 'ms',
  regret: 'percent',
  speedup: 'ratio',
  accuracy: 'score',
  f1: 'score',
};

/** The direction in which the true `metric` may differ, if a chosen plan was stopped or failed. */
export function getUnboundedDirection(metric: Metric, { lowerBounds }: ScoreTotals): Headline['mayBe'] {
  if (lowerBounds === 0 || metric === 'accuracy' || metric === 'f1') return undefined;
  return metric === 'speedup' ? 'lower' : 'higher';
}

export function getQueryKey({ dataset, queryId }: Pick<Observation, 'dataset' | 'queryId'>): string {
  return JSON.stringify([dataset, queryId]);
}

/** The measured plan that executes `assignment`, with its fallback count. Throws if none was measured. */
export function findMeasuredPlan(
  observation: Observation,
  assignment: Assignment,
): { plan: PlanObservation; fallbacks: number } {
  for (const plan of observation.plans) {
    const matchingAssignment = plan.assignments.find(({ engines }) =>
      engines.every((name, fragmentIndex) => name === assignment[fragmentIndex]),
    );
    if (matchingAssignment) return { plan, fallbacks: matchingAssignment.fallbacks };
  }
  const query = `query "${observation.queryId}" of "${observation.dataset}"`;
  throw new HifunError('unmeasured_plan', `${query} was not measured on ${assignment.join(', ')}`);
}

/** The engines that can run a whole query, which excludes those that only accept partial pushdown. */
export function getStandaloneEngines({
  sql,
  graph,
  partialPushdownPlugins = [],
}: EngineChoice & PluginEngineTraits): string[] {
  const isPartial = (engine: string): boolean =>
    ENGINES[engine]?.supportsPartialPushdown ?? partialPushdownPlugins.includes(engine);
  return [sql, ...graph.filter((engine) => !isPartial(engine))];
}

/** The plan that assigns every fragment to `engine`. Unsupported fragments fall back to the SQL engine. */
export function findSingleEnginePlan(
  observation: Observation,
  engine: string,
): ReturnType<typeof findMeasuredPlan> {
  return findMeasuredPlan(
    observation,
    observation.profile.map(() => engine),
  );
}

/** The plan with the lowest `selectionMs`. Stopped plans count only if none finished; failed plans never count. */
export function findOraclePlan({ plans }: Observation): PlanObservation {
  const finishedPlans = plans.filter(({ lowerBound }) => !lowerBound);
  return (finishedPlans.length > 0 ? finishedPlans : plans.filter(({ failed }) => !failed)).reduce(
    (best, plan) => (plan.selectionMs < best.selectionMs ? plan : best),
  );
}

/** The assignment with the fewest fallbacks among those that yield the oracle's plan. */
export function getOracleDecision(observation: Observation): QueryDecision {
  const { engines } = findOraclePlan(observation).assignments.reduce((best, next) =>
    next.fallbacks < best.fallbacks ? next : best,
  );
  return { dataset: observation.dataset, queryId: observation.queryId, assignment: engines, decisionMs: 0 };
}

export function computeOutcome(
  observation: Observation,
  { assignment, decisionMs }: Pick<QueryDecision, 'assignment' | 'decisionMs'>,
  engines: EngineChoice,
): Outcome {
  const { plan, fallbacks } = findMeasuredPlan(observation, assignment);
  const labeledChoices = observation.fragments
    .map(({ label }, index) => ({ label, engine: assignment[index] }))
    .filter(({ label }) => label === 'SQL' || label === 'GRAPH');
  return {
    observation,
    plan,
    queries: 1,
    totalMs: plan.ms + decisionMs,
    decisionMs,
    oracleMs: findOraclePlan(observation).ms,
    singleMs: getStandaloneEngines(engines).map(
      (engine) => findSingleEnginePlan(observation, engine).plan.ms,
    ),
    fallbacks,
    lowerBounds: Number(plan.lowerBound),
    failures: Number(plan.failed ?? false),
    ...computeConfusionMatrix(
      labeledChoices.map(({ label }) => label === 'GRAPH'),
      labeledChoices.map(({ engine }) => engine !== engines.sql),
    ),
  };
}

/** Skips decisions on measured queries that have no observation, which stored study data may contain. */
export function computeOutcomes(run: RunRecord, decisions: readonly QueryDecision[]): Outcome[] {
  const observations = new Map(
    run.observations.map((observation) => [getQueryKey(observation), observation]),
  );
  const measuredKeys = new Set(run.queries.map(getQueryKey));
  return decisions.flatMap((decision) => {
    const observation = observations.get(getQueryKey(decision));
    if (observation) return computeOutcome(observation, decision, run.info.manifest.engines);
    if (measuredKeys.has(getQueryKey(decision))) return [];
    const query = `query "${decision.queryId}" of "${decision.dataset}"`;
    throw new HifunError('missing_samples', `a study scored ${query}, which the samples lack`);
  });
}

/** The field-wise sum, divided by the number of cross-validation `repeats`. */
export function sumTotals(totalsList: readonly ScoreTotals[], repeats = 1): ScoreTotals {
  const singleMs = (totalsList[0]?.singleMs ?? []).map(() => 0);
  let [queries, totalMs, decisionMs, oracleMs, fallbacks, lowerBounds, failures] = [0, 0, 0, 0, 0, 0, 0];
  let [truePositives, falsePositives, falseNegatives, trueNegatives] = [0, 0, 0, 0];
  // Uses scalar accumulators because the bootstrap runs this loop millions of times.
  for (const totals of totalsList) {
    queries += totals.queries;
    totalMs += totals.totalMs;
    decisionMs += totals.decisionMs;
    oracleMs += totals.oracleMs;
    fallbacks += totals.fallbacks;
    lowerBounds += totals.lowerBounds;
    failures += totals.failures;
    truePositives += totals.truePositives;
    falsePositives += totals.falsePositives;
    falseNegatives += totals.falseNegatives;
    trueNegatives += totals.trueNegatives;
    for (let engineIndex = 0; engineIndex < singleMs.length; engineIndex++)
      singleMs[engineIndex] += totals.singleMs[engineIndex];
  }
  return {
    queries: queries / repeats,
    totalMs: totalMs / repeats,
    decisionMs: decisionMs / repeats,
    oracleMs: oracleMs / repeats,
    singleMs: singleMs.map((ms) => ms / repeats),
    fallbacks: fallbacks / repeats,
    lowerBounds: lowerBounds / repeats,
    failures: failures / repeats,
    truePositives: truePositives / repeats,
    falsePositives: falsePositives / repeats,
    falseNegatives: falseNegatives / repeats,
    trueNegatives: trueNegatives / repeats,
  };
}

/** The totals and metrics of `outcomes`. An undefined metric is NaN. */
export function computeMetrics(
  outcomes: readonly ScoreTotals[],
): ScoreTotals & Record<Exclude<Metric, 'total_ms'>, number> {
  const totals = sumTotals(outcomes);
  const { regret, speedup, accuracy, f1 } = METRICS;
  return {
    ...totals,
    regret: regret(totals),
    speedup: speedup(totals),
    accuracy: accuracy(totals),
    f1: f1(totals),
  };
}

/** Outcomes by template, in an order that is the same for every strategy. */
function groupByTemplate(outcomes: readonly Outcome[]): Outcome[][] {
  const groups = groupBy(outcomes, ({ observation }) => getTemplateKey(observation));
  return [...groups.keys()].sort().map((key) => groups.get(key) as Outcome[]);
}

export function computeTemplateTotals(outcomes: readonly Outcome[], repeats = 1): ScoreTotals[] {
  return groupByTemplate(outcomes).map((group) => sumTotals(group, repeats));
}

const resampleCache = new WeakMap<readonly ScoreTotals[], { seed: number; totals: ScoreTotals[] }>();

/** All the metrics of a strategy share one resampling. */
function getResampledTotals(templates: readonly ScoreTotals[], seed: number): ScoreTotals[] {
  const cacheEntry = resampleCache.get(templates);
  if (cacheEntry?.seed === seed) return cacheEntry.totals;
  const groups = templates.map((totals) => [totals]);
  const totals = resampleGroups(groups, (sample) => sumTotals(sample), seed);
  resampleCache.set(templates, { seed, totals });
  return totals;
}

/** `metric` with its bootstrap interval. `templates` has one entry per template. */
export function estimateMetric(templates: readonly ScoreTotals[], metric: Metric, seed: number): Estimate {
  const computeMetric = METRICS[metric];
  return createPercentileEstimate(
    computeMetric(sumTotals(templates)),
    getResampledTotals(templates, seed).map(computeMetric),
  );
}

/** Paired bootstrap of `compare`: both strategies use the same resampled templates. */
export function computePairedEstimate(
  pair: readonly [readonly ScoreTotals[], readonly ScoreTotals[]],
  compare: (left: ScoreTotals, right: ScoreTotals) => number,
  seed: number,
): Estimate {
  const [left, right] = pair.map((templates) => getResampledTotals(templates, seed));
  const values = left.map((total, index) => compare(total, right[index]));
  return createPercentileEstimate(compare(sumTotals(pair[0]), sumTotals(pair[1])), values);
}
