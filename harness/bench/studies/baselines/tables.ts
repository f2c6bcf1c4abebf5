import { median } from 'simple-statistics';
import type { RunInfo, RunRecord } from '../../measure/record.ts';
import type { Headline, Row, Table, TableColumn } from '../../report/section.ts';
import {
  computePairedEstimate,
  estimateMetric,
  getUnboundedDirection,
  METRIC_FORMATS,
  METRICS,
  type Metric,
  ORACLE,
  sumTotals,
} from '../scoring/outcomes.ts';
import {
  ACCURACY_COLUMN,
  createScoreRow,
  F1_COLUMN,
  FAILURE_COLUMNS,
  LATENCY_COLUMNS,
  REGRET_COLUMN,
  SPEEDUP_COLUMN,
  STRATEGY_COLUMN,
} from '../scoring/score-columns.ts';
import type { StrategyScore } from '../scoring/strategy-scores.ts';
import { applyHolmCorrection, computeSignFlipPValue, type Estimate } from '../statistics/bootstrap.ts';
import { addIntervalColumns, createEstimateCells, createHeadline } from '../statistics/estimate-format.ts';

export const PRIMARY_BASELINE = 'threshold';

export interface RankedStrategy extends StrategyScore {
  readonly estimates: Readonly<Record<Metric, Estimate>>;
  /** The primary baseline's total time over this strategy's, and the adjusted p-value of their difference. */
  readonly against?: { readonly speedup: Estimate; readonly probability: number };
}

const METRIC_NAMES = Object.keys(METRICS) as Metric[];

/** Adds the intervals, and the paired tests against the primary baseline if it ran. */
export function computeRanking(scores: readonly StrategyScore[], seed: number): RankedStrategy[] {
  const baseline = scores.find(({ strategy }) => strategy === PRIMARY_BASELINE);
  const comparedScores = baseline
    ? scores.filter((score) => score !== baseline && score.strategy !== ORACLE)
    : [];
  const baselineTotals = baseline?.templates ?? [];
  const differences = comparedScores.map(({ templates }) =>
    templates.map((totals, templateIndex) => totals.totalMs - baselineTotals[templateIndex].totalMs),
  );
  const pValues = applyHolmCorrection(
    differences.map((templateDifferences) => computeSignFlipPValue(templateDifferences, seed)),
  );
  return scores.map((score): RankedStrategy => {
    const entries = METRIC_NAMES.map((metric) => [metric, estimateMetric(score.templates, metric, seed)]);
    const rankedStrategy = { ...score, estimates: Object.fromEntries(entries) };
    if (!comparedScores.includes(score)) return rankedStrategy;
    const speedup = computePairedEstimate(
      [baselineTotals, score.templates],
      (left, right) => left.totalMs / right.totalMs,
      seed,
    );
    return { ...rankedStrategy, against: { speedup, probability: pValues[comparedScores.indexOf(score)] } };
  });
}

export function createBaselineHeadlines(ranking: readonly RankedStrategy[]): Headline[] {
  return ranking.flatMap(({ strategy, estimates, total }) =>
    METRIC_NAMES.map((metric) => ({
      ...createHeadline(`${metric}.${strategy}`, estimates[metric], METRIC_FORMATS[metric]),
      mayBe: getUnboundedDirection(metric, total),
    })),
  );
}

export function createBaselineTables(
  ranking: readonly RankedStrategy[],
  control: { readonly name: string; readonly standings: readonly StrategyScore[] },
  { info }: RunRecord,
): Table[] {
  const tables = [
    createStrategiesTable(ranking),
    createPairedTestTable(ranking),
    createConfusionTable(ranking),
    createControlTable(control.name, control.standings, info.manifest.seed),
    createDatasetTable(ranking, info),
  ];
  return tables.filter(({ rows }) => rows.length > 0);
}

function createStrategiesTable(ranking: readonly RankedStrategy[]): Table {
  const rows = ranking.map((rankedStrategy): Row => {
    const extraCells = {
      queries: rankedStrategy.total.queries,
      decision_us: median(rankedStrategy.outcomes.map(({ decisionMs }) => decisionMs * 1000)),
      primary_baseline: rankedStrategy.strategy === PRIMARY_BASELINE,
    };
    const intervals = METRIC_NAMES.map((metric) =>
      createEstimateCells(metric, rankedStrategy.estimates[metric]),
    );
    return Object.assign(extraCells, createScoreRow(rankedStrategy), ...intervals);
  });
  const printedColumns = [
    { ...STRATEGY_COLUMN, mark: 'primary_baseline' },
    ...LATENCY_COLUMNS,
    ACCURACY_COLUMN,
    F1_COLUMN,
    REGRET_COLUMN,
    SPEEDUP_COLUMN,
    ...FAILURE_COLUMNS,
  ];
  const csvOnlyColumnNames = [
    'total_ms_low',
    'total_ms_high',
    'accuracy_low',
    'accuracy_high',
    'queries',
    'decision_us',
  ];
  return {
    name: 'strategies',
    caption:
      `Every strategy on held-out templates, with 95% intervals; * marks ${PRIMARY_BASELINE}, the primary baseline. Regret is ` +
      "total time over the oracle's, less 1. Speed-up is over the best single engine. Fallbacks are fragments that the " +
      'chosen engine declined, at planning time or at run time. Lower bounds are queries whose chosen plan was stopped or failed; ' +
      "a failed plan is charged the time of the query's slowest finished plan. Counts are means over the repeats.",
    columns: [
      ...addIntervalColumns(printedColumns, ['f1', 'regret', 'speedup']),
      ...csvOnlyColumnNames.map((name): TableColumn => ({ name, format: 'number', csvOnly: true })),
      { name: 'primary_baseline', csvOnly: true },
    ],
    rows,
  };
}

function createPairedTestTable(ranking: readonly RankedStrategy[]): Table {
  return {
    name: 'paired-tests',
    caption:
      `Each strategy against ${PRIMARY_BASELINE}, on the same queries. The p-value is from a two-sided sign-flip test of ` +
      "the templates' differences in total time, with Holm's correction.",
    columns: addIntervalColumns(
      [
        STRATEGY_COLUMN,
        { name: 'speedup', title: `Speed-up over ${PRIMARY_BASELINE}`, format: 'ratio' },
        { name: 'p_value', title: 'p', format: 'probability' },
      ],
      ['speedup'],
    ),
    rows: ranking.flatMap(({ strategy, against }) =>
      against
        ? [{ strategy, ...createEstimateCells('speedup', against.speedup), p_value: against.probability }]
        : [],
    ),
  };
}

function createConfusionTable(ranking: readonly RankedStrategy[]): Table {
  return {
    name: 'confusion',
    caption: 'Fragments by measured winner and chosen side, as means over the repeats. Ties are left out.',
    columns: [
      STRATEGY_COLUMN,
      { name: 'true_graph', title: 'GRAPH as GRAPH', format: 'number' },
      { name: 'false_sql', title: 'GRAPH as SQL', format: 'number' },
      { name: 'false_graph', title: 'SQL as GRAPH', format: 'number' },
      { name: 'true_sql', title: 'SQL as SQL', format: 'number' },
    ],
    rows: ranking.map(({ strategy, total }) => ({
      strategy,
      true_graph: total.truePositives,
      false_sql: total.falseNegatives,
      false_graph: total.falsePositives,
      true_sql: total.trueNegatives,
    })),
  };
}

function createControlTable(strategy: string, scores: readonly StrategyScore[], seed: number): Table {
  return {
    name: 'shuffled-control',
    caption:
      'The control: the same classifier and folds, trained once on the true labels and once on shuffled ones. ' +
      'With shuffled labels it should do no better than always choosing one engine; if it does, test data has leaked.',
    columns: addIntervalColumns(
      [STRATEGY_COLUMN, { name: 'labels', title: 'Labels' }, ACCURACY_COLUMN, F1_COLUMN],
      ['accuracy', 'f1'],
    ),
    rows: scores.map(({ strategy: labels, templates }) => ({
      strategy,
      labels,
      ...createEstimateCells('accuracy', estimateMetric(templates, 'accuracy', seed)),
      ...createEstimateCells('f1', estimateMetric(templates, 'f1', seed)),
    })),
  };
}

function createDatasetTable(ranking: readonly RankedStrategy[], { datasets }: RunInfo): Table {
  const rows = datasets.flatMap(({ name }) =>
    ranking.flatMap((rankedStrategy) => {
      const outcomes = rankedStrategy.outcomes.filter(({ observation }) => observation.dataset === name);
      const total = sumTotals(outcomes, rankedStrategy.outcomes.length / rankedStrategy.total.queries);
      return outcomes.length > 0
        ? [{ dataset: name, ...createScoreRow({ ...rankedStrategy, outcomes, total }) }]
        : [];
    }),
  );
  return {
    name: 'strategies-by-dataset',
    caption: 'The same held-out decisions, for each dataset.',
    columns: [
      { name: 'dataset', title: 'Dataset' },
      STRATEGY_COLUMN,
      ...LATENCY_COLUMNS,
      F1_COLUMN,
      REGRET_COLUMN,
      SPEEDUP_COLUMN,
      ...FAILURE_COLUMNS,
    ],
    rows: datasets.length > 1 ? rows : [],
  };
}
