import { groupBy } from '../../../common/group-by.ts';
import type { Observation } from '../../../router/observation.ts';
import type { DatasetInfo, RunRecord } from '../../measure/record.ts';
import { formatNumber } from '../../report/format.ts';
import type { Figure, Row, Section, Table, TableColumn } from '../../report/section.ts';
import { createTrendChart } from '../../report/trend-chart.ts';
import { getPeakMemoryMib } from '../common-sections/setup.ts';
import type { QueryDecision } from '../cross-validation/decisions.ts';
import { estimateMetric, METRICS } from '../scoring/outcomes.ts';
import {
  createScoreRow,
  FAILURE_COLUMNS,
  LATENCY_COLUMNS,
  REGRET_COLUMN,
  STRATEGY_COLUMN,
} from '../scoring/score-columns.ts';
import {
  computeStrategyScore,
  computeStrategyScores,
  type HeldOutDecisions,
  type StrategyScore,
} from '../scoring/strategy-scores.ts';
import type { Estimate } from '../statistics/bootstrap.ts';
import { addIntervalColumns, createEstimateCells } from '../statistics/estimate-format.ts';

/** The decisions on one dataset of a family. */
export interface ScalePoint {
  readonly dataset: string;
  readonly smallest: string;
  /** Of every strategy, trained at this scale. */
  readonly heldOut: readonly HeldOutDecisions[];
  readonly trainedSmall: readonly QueryDecision[];
}

interface FlipCounts {
  readonly flipped: number;
  readonly compared: number;
}

interface ScaleScore {
  readonly family: string;
  readonly scale: number;
  readonly isSmallest: boolean;
  readonly strategyScores: readonly StrategyScore[];
  readonly trainedAtSmallest: StrategyScore;
  readonly regretSmall: Estimate;
  readonly trainedAtScale?: StrategyScore;
  readonly peakMemoryMib: number | null;
  readonly winners: FlipCounts;
  readonly decisions: FlipCounts;
}

const DATASET_SCALE_COLUMNS: readonly TableColumn[] = [
  { name: 'dataset', title: 'Dataset' },
  { name: 'scale', title: 'Scale', format: 'exact' },
];

export function createScaleSection(
  points: readonly ScalePoint[],
  run: RunRecord,
  { strategy }: { strategy: string },
): Section {
  const title = 'Scale';
  if (points.length === 0)
    return { title, notes: ['No dataset was measured at two scales: give one "scales".'] };
  const scaleScores = points.map((point) => computeScaleScore(point, points, run, strategy));
  const families = [...groupBy(scaleScores, ({ family }) => family).values()];
  return {
    title,
    findings: [families.map((family) => formatScaleFinding(family, strategy)).join(' ')],
    notes: [
      'Each strategy is cross-validated by template at each scale, on that dataset alone. "Trained small" is trained at the ' +
        'smallest scale and tested at the larger one, on templates that it never saw. A flip compares a fragment with the same ' +
        "fragment of the same template and sweep point at the smallest scale, though the query's constants are drawn again.",
    ],
    figures: createScaleFigures(scaleScores),
    tables: [createSummaryTable(scaleScores, strategy), createLatencyTable(scaleScores)],
  };
}

function computeScaleScore(
  point: ScalePoint,
  points: readonly ScalePoint[],
  run: RunRecord,
  strategy: string,
): ScaleScore {
  const { family, scale } = run.info.datasets.find(
    ({ name }) => name === point.dataset,
  ) as Required<DatasetInfo>;
  const [smallestData, currentData] = [point.smallest, point.dataset].map((name) => ({
    observations: run.observations.filter(({ dataset }) => dataset === name),
    decisions: points.find(({ dataset }) => dataset === name)?.trainedSmall ?? [],
  }));
  const strategyScores = computeStrategyScores(
    { ...run, observations: currentData.observations },
    point.heldOut,
  );
  const trainedAtSmallest = computeStrategyScore(run, { strategy, repeats: [point.trainedSmall] });
  const [winners, decisions] = [getWinningLabels, getChosenEngines].map((getChoices) =>
    countFlips(getChoices(smallestData), getChoices(currentData)),
  );
  return {
    family,
    scale,
    isSmallest: point.dataset === point.smallest,
    strategyScores,
    trainedAtSmallest,
    regretSmall: estimateMetric(trainedAtSmallest.templates, 'regret', run.info.manifest.seed),
    trainedAtScale: strategyScores.find((score) => score.strategy === strategy),
    peakMemoryMib: getPeakMemoryMib(run.queries.filter(({ dataset }) => dataset === point.dataset)),
    winners,
    decisions,
  };
}

interface ScaleData {
  readonly observations: readonly Observation[];
  readonly decisions: readonly QueryDecision[];
}

/** The winning label or chosen engine of each fragment, keyed by fragment index and query id. */
type FragmentChoices = ReadonlyMap<string, string>;

function getWinningLabels({ observations }: ScaleData): FragmentChoices {
  return new Map(
    observations.flatMap(({ queryId, fragments }) =>
      fragments.flatMap(({ label }, index) =>
        label && label !== 'TIE' ? [[`${index} ${queryId}`, label] as const] : [],
      ),
    ),
  );
}

function getChosenEngines({ decisions }: ScaleData): FragmentChoices {
  return new Map(
    decisions.flatMap(({ queryId, assignment }) =>
      assignment.map((engine, index) => [`${index} ${queryId}`, engine]),
    ),
  );
}

function countFlips(before: FragmentChoices, after: FragmentChoices): FlipCounts {
  const commonEntries = [...after].filter(([key]) => before.has(key));
  return {
    flipped: commonEntries.filter(([key, choice]) => before.get(key) !== choice).length,
    compared: commonEntries.length,
  };
}

function formatScaleFinding(family: readonly ScaleScore[], strategy: string): string {
  const [first, last] = [family[0], family[family.length - 1]];
  const formatRegret = (score: StrategyScore): string =>
    `${score.total.lowerBounds > 0 ? 'at least ' : ''}${formatNumber(METRICS.regret(score.total), 'percent')}`;
  const flipsText = `From scale ${first.scale} to ${last.scale} of ${first.family}, the faster engine changes for ${last.winners.flipped} of ${last.winners.compared} fragments.`;
  if (!last.trainedAtScale || last.trainedAtSmallest.outcomes.length === 0) return flipsText;
  return `${flipsText} There ${strategy} has a regret of ${formatRegret(last.trainedAtSmallest)} when trained small, and ${formatRegret(last.trainedAtScale)} when trained at that scale.`;
}

function createScaleFigures(scaleScores: readonly ScaleScore[]): Figure[] {
  const latency = scaleScores.flatMap(({ family, scale, strategyScores }) =>
    strategyScores.map(({ strategy, total }) => ({
      panel: family,
      series: strategy,
      x: scale,
      y: total.totalMs / total.queries,
    })),
  );
  const memory = scaleScores.map(({ family, scale, peakMemoryMib }) => ({
    series: family,
    x: scale,
    y: Number(peakMemoryMib),
  }));
  return [
    {
      name: 'scale-latency',
      caption: 'Mean time of a held-out query by strategy and scale. Both axes are logarithmic.',
      spec: createTrendChart({ points: latency, xTitle: 'Scale', yTitle: 'Mean time (ms)' }),
    },
    {
      name: 'scale-memory',
      caption:
        'Peak resident memory of the process that holds the router and its engines. Both axes are logarithmic.',
      spec: createTrendChart({ points: memory, xTitle: 'Scale', yTitle: 'Peak memory (MiB)' }),
    },
  ];
}

function createSummaryTable(scaleScores: readonly ScaleScore[], strategy: string): Table {
  return {
    name: 'scale',
    caption: `Memory, flips against the smallest scale, and ${strategy} trained small and trained at each scale. Winners leave ties out; decisions are those of the model trained small.`,
    columns: addIntervalColumns(
      [
        ...DATASET_SCALE_COLUMNS,
        { name: 'peak_memory_mib', title: 'Peak memory (MiB)', format: 'integer' },
        { name: 'winners_flipped', title: 'Winners flipped', format: 'integer' },
        { name: 'winners_compared', title: 'of', format: 'integer' },
        { name: 'decisions_flipped', title: 'Decisions flipped', format: 'integer' },
        { name: 'decisions_compared', title: 'of', format: 'integer' },
        { name: 'f1_trained_small', title: 'F1, small', format: 'score' },
        { name: 'f1_trained_here', title: 'F1, here', format: 'score' },
        {
          name: 'regret_trained_small',
          title: 'Regret, small',
          format: 'percent',
          atLeast: 'lower_bounds_small',
        },
        {
          name: 'regret_trained_here',
          title: 'Regret, here',
          format: 'percent',
          atLeast: 'lower_bounds_here',
        },
        { name: 'lower_bounds_small', format: 'integer', csvOnly: true },
        { name: 'lower_bounds_here', format: 'integer', csvOnly: true },
      ],
      ['regret_trained_small'],
    ),
    rows: scaleScores.map(
      ({
        family,
        scale,
        isSmallest,
        peakMemoryMib,
        winners,
        decisions,
        trainedAtSmallest,
        regretSmall,
        trainedAtScale,
      }): Row => ({
        dataset: family,
        scale,
        peak_memory_mib: peakMemoryMib,
        ...(!isSmallest && {
          winners_flipped: winners.flipped,
          winners_compared: winners.compared,
          decisions_flipped: decisions.flipped,
          decisions_compared: decisions.compared,
        }),
        f1_trained_small: METRICS.f1(trainedAtSmallest.total),
        f1_trained_here: trainedAtScale && METRICS.f1(trainedAtScale.total),
        ...createEstimateCells('regret_trained_small', regretSmall),
        regret_trained_here: trainedAtScale && METRICS.regret(trainedAtScale.total),
        lower_bounds_small: trainedAtSmallest.total.lowerBounds,
        lower_bounds_here: trainedAtScale?.total.lowerBounds,
      }),
    ),
  };
}

function createLatencyTable(scaleScores: readonly ScaleScore[]): Table {
  return {
    name: 'scale-latency',
    caption: 'Every strategy at every scale, on held-out templates.',
    columns: [
      ...DATASET_SCALE_COLUMNS,
      STRATEGY_COLUMN,
      ...LATENCY_COLUMNS,
      REGRET_COLUMN,
      ...FAILURE_COLUMNS,
    ],
    rows: scaleScores.flatMap(({ family, scale, strategyScores }) =>
      strategyScores.map((score) => ({ dataset: family, scale, ...createScoreRow(score) })),
    ),
  };
}
