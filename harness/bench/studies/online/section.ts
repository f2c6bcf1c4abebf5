import { mean, sum } from 'simple-statistics';
import type { TopLevelSpec } from 'vega-lite';
import { formatCountWithNoun } from '../../../common/format-count.ts';
import type { OnlineRouter, OnlineSettings } from '../../../router/strategies/adaptive/online-router.ts';
import type { RunRecord } from '../../measure/record.ts';
import { DESCRIPTION_ENCODING } from '../../report/charts.ts';
import { formatNumber } from '../../report/format.ts';
import type { Figure, Row, Section, Table } from '../../report/section.ts';
import { computeBootstrapEstimate, type Estimate } from '../statistics/bootstrap.ts';
import {
  addIntervalColumns,
  createEstimateCells,
  createHeadline,
  formatEstimate,
} from '../statistics/estimate-format.ts';

/** The replay of one random query sequence. Each array has one time per query. */
export interface ReplayTrial {
  readonly adaptiveMs: readonly number[];
  readonly frozenMs: readonly number[];
  readonly oracleMs: readonly number[];
  /** Spent in adaptive's decisions and training. */
  readonly routingMs: number;
  /** The number of queries for which adaptive chose a stopped or failed plan. */
  readonly lowerBounds: number;
  readonly frozenLowerBounds: number;
  readonly counts: OnlineRouter['counts'];
}

export interface Replay {
  /** The dataset that is served after the shift. */
  readonly shift: string;
  readonly distinctQueries: number;
  readonly online: OnlineSettings;
  readonly courses: readonly ReplayTrial[];
}

interface Settings {
  readonly queries: number;
  readonly within: number;
  readonly goal: number;
}

type Series = 'adaptiveMs' | 'frozenMs';

/** The number of consecutive queries over which regret is computed to detect recovery. */
const RECOVERY_WINDOW = 100;
const PLOT_POINT_COUNT = 50;

function sumTimeMs(
  trials: readonly ReplayTrial[],
  series: Series | 'oracleMs',
  from: number,
  to: number,
): number {
  return sum(trials.map((trial) => sum(trial[series].slice(from, to))));
}

function computeRegret(trials: readonly ReplayTrial[], series: Series, from: number, to: number): number {
  return sumTimeMs(trials, series, from, to) / sumTimeMs(trials, 'oracleMs', from, to) - 1;
}

/** The first offset after the shift, a multiple of 10, from which every window's regret is below `goal`; else null. */
function findRecoveryPoint(
  trials: readonly ReplayTrial[],
  { queries, goal }: Omit<Settings, 'within'>,
): number | null {
  let recoveryPoint: number | null = null;
  for (let start = 10 * Math.floor(Math.max(queries - RECOVERY_WINDOW, 0) / 10); start >= 0; start -= 10) {
    if (!(computeRegret(trials, 'adaptiveMs', queries + start, queries + start + RECOVERY_WINDOW) < goal))
      break;
    recoveryPoint = start;
  }
  return recoveryPoint;
}

export function createOnlineSection(replays: readonly Replay[], run: RunRecord, settings: Settings): Section {
  const title = 'Online learning';
  if (replays.length === 0)
    return { title, notes: ['A shift needs two datasets, or templates of two shapes.'] };
  const { queries, goal } = settings;
  const within = Math.min(settings.within, Math.max(queries - RECOVERY_WINDOW, 0));
  const estimateSteadyStateRegret = (trials: readonly ReplayTrial[], series: Series): Estimate => {
    const totals = trials.map((trial) => [
      [series, 'oracleMs' as const].map((seriesName) =>
        sumTimeMs([trial], seriesName, queries + within, 2 * queries),
      ),
    ]);
    return computeBootstrapEstimate(
      totals,
      (sample) => sum(sample.map(([servedMs]) => servedMs)) / sum(sample.map(([, oracleMs]) => oracleMs)) - 1,
      run.info.manifest.seed,
    );
  };
  const allTrials = replays.flatMap(({ courses: trials }) => trials);
  const [adaptive, frozen] = [
    estimateSteadyStateRegret(allTrials, 'adaptiveMs'),
    estimateSteadyStateRegret(allTrials, 'frozenMs'),
  ];
  const [adaptiveDirection, frozenDirection] = (['lowerBounds', 'frozenLowerBounds'] as const).map((count) =>
    allTrials.some((trial) => trial[count] > 0) ? ('higher' as const) : undefined,
  );
  const recoveredReplays = replays.filter(
    ({ courses: trials }) => (findRecoveryPoint(trials, settings) ?? Number.NaN) <= within,
  );
  const rows = replays.map(({ shift, distinctQueries, courses: trials }): Row => {
    const computeTrialMean = (getValue: (trial: ReplayTrial) => number): number => mean(trials.map(getValue));
    const servedMs = computeTrialMean(({ adaptiveMs }) => sum([...adaptiveMs]));
    return {
      shift,
      distinct_queries: distinctQueries,
      regret_before: computeRegret(trials, 'adaptiveMs', 0, queries),
      regret_early: computeRegret(trials, 'adaptiveMs', queries, queries + within),
      ...createEstimateCells('regret_settled', estimateSteadyStateRegret(trials, 'adaptiveMs')),
      regret_frozen: estimateSteadyStateRegret(trials, 'frozenMs').value,
      recovered_after: findRecoveryPoint(trials, settings) ?? 'never',
      explored: computeTrialMean(({ counts }) => counts.explored / counts.observed),
      exploration_loss: computeTrialMean(({ counts }) => counts.lostMs) / servedMs,
      routing_share: computeTrialMean(({ routingMs }) => routingMs) / servedMs,
      models_trained: computeTrialMean(({ counts }) => counts.trained),
      models_accepted: computeTrialMean(({ counts }) => counts.replaced),
      lower_bounds: computeTrialMean(({ lowerBounds }) => lowerBounds),
    };
  });
  const { window, retrainEvery, minObservations, explorationBudget } = replays[0].online;
  return {
    title,
    findings: [
      `In a replay of measured times, from ${formatCountWithNoun(within, 'query', 'queries')} after a shift of the workload on, adaptive has a regret of ` +
        `${adaptiveDirection ? 'at least ' : ''}${formatEstimate(adaptive, 'percent')}, and the frozen model ${frozenDirection ? 'at least ' : ''}${formatEstimate(frozen, 'percent')}. ` +
        `Regret was below ${formatNumber(goal, 'percent')} by then, and stayed there, after ${recoveredReplays.length} of ${formatCountWithNoun(replays.length, 'shift')}.`,
    ],
    notes: [
      'This study runs no engine: it replays the times that the run measured, and tells adaptive only the time of the plan ' +
        `that it chose. The first ${queries} queries are ones that the starting model was trained on. The next ${queries} are of a ` +
        'dataset that it never saw, or with a single dataset, of templates that it never saw. Queries are drawn with ' +
        'replacement, so they recur, as in service; a workload in which nothing recurs would be harder.',
      `It keeps ${window} observations, trains at observation ${minObservations} and then every ${retrainEvery}, and may lose ` +
        `${formatNumber(explorationBudget, 'percent')} of the time to exploration. Regret includes that loss. It leaves out the time spent ` +
        'deciding and training, which is shown beside it. Intervals are over orders of the same queries, not over new measurements. ' +
        'The oracle is chosen on other samples than it is scored on, so noise can make regret negative.',
    ],
    figures: [createRegretFigure(replays, queries)],
    tables: [createOnlineTable(rows, within)],
    headlines: [
      { ...createHeadline('online.regret.adaptive', adaptive, 'percent'), mayBe: adaptiveDirection },
      { ...createHeadline('online.regret.frozen', frozen, 'percent'), mayBe: frozenDirection },
    ],
  };
}

function createOnlineTable(rows: readonly Row[], within: number): Table {
  const columns = [
    { name: 'shift', title: 'Shift to' },
    { name: 'distinct_queries', title: 'Distinct queries', format: 'integer' },
    { name: 'regret_before', title: 'Before', format: 'percent' },
    { name: 'regret_early', title: `First ${within}`, format: 'percent' },
    { name: 'regret_settled', title: 'Later', format: 'percent' },
    { name: 'regret_frozen', title: 'Later, frozen', format: 'percent' },
    { name: 'recovered_after', title: 'Recovered after', format: 'integer' },
    { name: 'exploration_loss', title: 'Exploring', format: 'percent' },
    { name: 'routing_share', title: 'Routing', format: 'percent' },
    { name: 'lower_bounds', title: 'Unfinished', format: 'number' },
    { name: 'explored', format: 'percent', csvOnly: true },
    { name: 'models_trained', format: 'number', csvOnly: true },
    { name: 'models_accepted', format: 'number', csvOnly: true },
  ] as const;
  return {
    name: 'online',
    caption:
      `Regret of adaptive before and after each shift, replayed. It has recovered once every ${RECOVERY_WINDOW} queries in a row ` +
      'meet the goal. Exploring and routing are shares of the time served. A chosen plan that was stopped or failed counts at its lower bound.',
    columns: addIntervalColumns(columns, ['regret_settled']),
    rows,
  };
}

function createRegretFigure(replays: readonly Replay[], queries: number): Figure {
  const queryCounts = Array.from({ length: PLOT_POINT_COUNT + 1 }, (_, step) =>
    Math.round((2 * queries * step) / PLOT_POINT_COUNT),
  );
  const values = replays.flatMap(({ shift, courses: trials }) =>
    Object.entries({ adaptive: 'adaptiveMs', frozen: 'frozenMs' } as const).flatMap(([model, series]) =>
      queryCounts.map((count) => {
        const lostMs =
          (sumTimeMs(trials, series, 0, count) - sumTimeMs(trials, 'oracleMs', 0, count)) / trials.length;
        return {
          shift,
          model,
          count,
          lostMs,
          description: `${model}; after ${count} queries; ${formatNumber(lostMs, 'ms')} ms lost`,
        };
      }),
    ),
  );
  const x = { field: 'count', type: 'quantitative', title: 'Queries served', axis: { tickCount: 4 } };
  const y = {
    field: 'lostMs',
    type: 'quantitative',
    title: 'Cumulative regret (ms)',
    axis: { tickCount: 4 },
  };
  const byModel = {
    field: 'model',
    type: 'nominal',
    title: null,
    legend: { orient: 'bottom', symbolType: 'stroke' },
  };
  const layer = [
    {
      transform: [
        {
          filter: {
            and: [
              { field: 'count', equal: queries },
              { field: 'model', equal: 'frozen' },
            ],
          },
        },
      ],
      mark: { type: 'rule', color: 'grey', aria: false },
      encoding: { x },
    },
    {
      mark: { type: 'line', aria: false },
      encoding: { x, y, color: byModel, strokeDash: { ...byModel, scale: { range: [[], [4, 3]] } } },
    },
    { mark: { type: 'circle', opacity: 0, size: 40 }, encoding: { x, y, ...DESCRIPTION_ENCODING } },
  ];
  const facet = {
    field: 'shift',
    type: 'nominal',
    title: null,
    header: { labelFontSize: 11, labelFontWeight: 'bold', labelPadding: 4 },
  };
  const spec = {
    data: { values },
    facet,
    columns: 2,
    spec: { width: 200, height: 110, layer },
    resolve: { scale: { x: 'independent', y: 'independent' } },
  };
  return {
    name: 'online',
    caption:
      'Time lost against the oracle, replayed from measured times and averaged over the orders. At the grey line the ' +
      'workload shifts to the dataset that the panel names.',
    wide: true,
    spec: spec as TopLevelSpec,
  };
}
