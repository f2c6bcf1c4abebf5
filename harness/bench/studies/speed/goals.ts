import { median, sum } from 'simple-statistics';
import { groupBy } from '../../../common/group-by.ts';
import type { RunRecord } from '../../measure/record.ts';
import type { NumberFormat } from '../../report/section.ts';
import { PRIMARY_BASELINE } from '../baselines/tables.ts';
import { getTemplateKey } from '../cross-validation/splits.ts';
import { computeOutcomes, computeTemplateTotals, estimateMetric, sumTotals } from '../scoring/outcomes.ts';
import {
  computeBootstrapEstimate,
  createPercentileEstimate,
  type Estimate,
} from '../statistics/bootstrap.ts';
import {
  type Comparison,
  type ComparisonStatistic,
  compareRelationalQueries,
  compareTraversalQueries,
  computeGeometricSpeedup,
  computeTotalSpeedup,
  selectBestPerQuery,
  selectBestPerWorkload,
} from './comparisons.ts';
import type { AdjacencyBuildTiming, HoldoutScope, ScopeData, SpeedData } from './data.ts';

/** A measured value, with the project's target for it if there is one. */
export interface Goal extends Estimate {
  /** Identifies the value in macros.tex and in claims. */
  readonly name: string;
  readonly title: string;
  readonly scope?: HoldoutScope;
  readonly format: NumberFormat;
  readonly atLeast?: number;
  readonly atMost?: number;
  /** A routed plan was stopped or failed, so the true value may be worse. */
  readonly hasLowerBounds?: boolean;
}

const GEOMETRIC_TARGET = 5;
const TOTAL_TARGET = 2.5;
const REGRET_TARGET = { maximum: 0.03, negligible: 0.01, baselineFraction: 0.5 };
const DECISION_TARGET_MICROSECONDS = 50;
const TRAINING_TARGET = { rows: 1000, ms: 500 };
const BUILD_TARGET = { bytesPerEdge: 10, edgesPerSecond: 5_000_000 };

/** The maximum time allowed for a routed relational query. */
export function getAllowedMs({ baselineMs }: Comparison): number {
  return baselineMs * 1.05 + 0.2;
}

export function computeGoals(
  { scopes, training, builds }: SpeedData,
  run: RunRecord,
  strategy: string,
): Goal[] {
  const goals = scopes.flatMap((data) =>
    [
      ...computeSpeedupGoals(data, run),
      ...computeRelationalGoals(data, run),
      ...computeRoutingGoals(data, run, strategy),
    ].map((goal): Goal => ({ ...goal, scope: data.scope, name: `${data.scope}.${goal.name}` })),
  );
  if (training) {
    const atMost = training.rows >= TRAINING_TARGET.rows ? TRAINING_TARGET.ms : undefined;
    const title = `Training on ${training.rows} fragments (ms)`;
    goals.push({
      name: 'training_ms',
      title,
      ...createPointEstimate(median([...training.samplesMs])),
      format: 'ms',
      atMost,
    });
  }
  return [...goals, ...computeBuildGoals(builds)];
}

function createPointEstimate(value: number): Estimate {
  return createPercentileEstimate(value, []);
}

function estimateStatistic(
  comparisons: readonly Comparison[],
  statistic: ComparisonStatistic,
  run: RunRecord,
): Omit<Goal, 'name' | 'title' | 'format'> {
  const templates = [...groupBy(comparisons, ({ observation }) => getTemplateKey(observation)).values()];
  const hasLowerBounds = comparisons.some(({ lowerBound }) => lowerBound);
  return { ...computeBootstrapEstimate(templates, statistic, run.info.manifest.seed), hasLowerBounds };
}

function computeSpeedupGoals(data: ScopeData, run: RunRecord): Goal[] {
  const comparisonsByBaseline = compareTraversalQueries(data, run);
  if (comparisonsByBaseline[0].length === 0) return [];
  const statistics = [
    {
      name: 'geometric',
      words: 'geometric mean',
      summary: computeGeometricSpeedup,
      atLeast: GEOMETRIC_TARGET,
    },
    { name: 'total', words: 'total time', summary: computeTotalSpeedup, atLeast: TOTAL_TARGET },
  ];
  return statistics.flatMap(({ name, words, summary: statistic, atLeast }) =>
    Object.entries({
      query: selectBestPerQuery(comparisonsByBaseline),
      workload: selectBestPerWorkload(comparisonsByBaseline, statistic),
    }).map(
      ([unit, comparisons]): Goal => ({
        name: `${name}_per_${unit}`,
        title: `Traversals: speed-up in ${words}, best engine per ${unit}`,
        ...estimateStatistic(comparisons, statistic, run),
        format: 'ratio',
        atLeast,
      }),
    ),
  );
}

function computeRelationalGoals(data: ScopeData, run: RunRecord): Goal[] {
  const comparisons = compareRelationalQueries(data, run);
  if (comparisons.length === 0) return [];
  const estimateGoal = (statistic: ComparisonStatistic): Estimate =>
    estimateStatistic(comparisons, statistic, run);
  return [
    {
      name: 'relational_allowance',
      title: 'Relational: total time over that of DuckDB plus 5% and 0.2 ms a query',
      ...estimateGoal(
        (sample) => sum(sample.map(({ routedMs }) => routedMs)) / sum(sample.map(getAllowedMs)),
      ),
      format: 'ratio',
      atMost: 1,
    },
    {
      name: 'relational_within',
      title: 'Relational: queries within that allowance',
      ...estimateGoal(
        (sample) =>
          sample.filter((comparison) => comparison.routedMs <= getAllowedMs(comparison)).length /
          sample.length,
      ),
      format: 'percent',
    },
    {
      name: 'relational_added_ms',
      title: 'Relational: median time added (ms)',
      ...estimateGoal((sample) => median(sample.map(({ routedMs, baselineMs }) => routedMs - baselineMs))),
      format: 'ms',
    },
  ];
}

function computeRoutingGoals(
  { routed, baseline, overheads }: ScopeData,
  run: RunRecord,
  strategy: string,
): Goal[] {
  const [strategyRegret, baselineRegret] = [routed, baseline].map(
    (decisions): Omit<Goal, 'name' | 'title'> => {
      const templates = computeTemplateTotals(computeOutcomes(run, decisions));
      const hasLowerBounds = sumTotals(templates).lowerBounds > 0;
      return {
        ...estimateMetric(templates, 'regret', run.info.manifest.seed),
        format: 'percent',
        hasLowerBounds,
      };
    },
  );
  const atMost = Math.min(
    REGRET_TARGET.maximum,
    Math.max(REGRET_TARGET.negligible, baselineRegret.value * REGRET_TARGET.baselineFraction),
  );
  const perFragmentMs = overheads.map(
    ({ featuresMs, decisionMs, fragments }) => (featuresMs + decisionMs) / fragments,
  );
  return [
    { name: 'regret', title: `Regret of ${strategy}`, ...strategyRegret, atMost },
    { name: 'baseline_regret', title: `Regret of ${PRIMARY_BASELINE}`, ...baselineRegret },
    {
      name: 'decision_us',
      title: 'Features and decision, median a fragment (µs)',
      ...createPointEstimate(median(perFragmentMs) * 1000),
      format: 'ms',
      atMost: DECISION_TARGET_MICROSECONDS,
    },
  ];
}

export function computeBytesPerEdge({ bytes, edges, directions }: AdjacencyBuildTiming): number {
  return bytes / edges / directions;
}

export function computeEdgesPerSecond({ edges, samplesMs }: AdjacencyBuildTiming): number {
  return (edges / median([...samplesMs])) * 1000;
}

function computeBuildGoals(builds: readonly AdjacencyBuildTiming[]): Goal[] {
  if (builds.length === 0) return [];
  const rates = builds.map(computeEdgesPerSecond);
  const goals: Goal[] = [
    {
      name: 'build_bytes',
      title: 'Adjacency: most bytes an edge and direction',
      ...createPointEstimate(Math.max(...builds.map(computeBytesPerEdge))),
      format: 'number',
      atMost: BUILD_TARGET.bytesPerEdge,
    },
    {
      name: 'build_rate',
      title: 'Adjacency: fewest edges built a second',
      ...createPointEstimate(Math.min(...rates)),
      format: 'integer',
      atLeast: BUILD_TARGET.edgesPerSecond,
    },
    {
      name: 'build_growth',
      title: 'Adjacency: time an edge, largest graph over smallest (1 is linear)',
      ...createPointEstimate(rates[0] / rates[rates.length - 1]),
      format: 'ratio',
    },
  ];
  return builds.length > 1 ? goals : goals.slice(0, -1);
}
