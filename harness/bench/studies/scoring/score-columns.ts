import { median, quantile } from 'simple-statistics';
import type { Row, TableColumn } from '../../report/section.ts';
import { METRICS } from './outcomes.ts';
import type { StrategyScore } from './strategy-scores.ts';

export const STRATEGY_COLUMN: TableColumn = { name: 'strategy', title: 'Strategy' };
export const ACCURACY_COLUMN: TableColumn = { name: 'accuracy', title: 'Accuracy', format: 'score' };
export const F1_COLUMN: TableColumn = { name: 'f1', title: 'F1', format: 'score' };
export const REGRET_COLUMN: TableColumn = {
  name: 'regret',
  title: 'Regret',
  format: 'percent',
  atLeast: 'lower_bounds',
};
export const SPEEDUP_COLUMN: TableColumn = { name: 'speedup', title: 'Speed-up', format: 'ratio' };

export const LATENCY_COLUMNS: readonly TableColumn[] = [
  { name: 'median_ms', title: 'Median (ms)', format: 'ms' },
  { name: 'p95_ms', title: 'p95 (ms)', format: 'ms' },
  { name: 'total_ms', title: 'Total (ms)', format: 'ms', atLeast: 'lower_bounds' },
];

export const FAILURE_COLUMNS: readonly TableColumn[] = [
  { name: 'fallbacks', title: 'Fallbacks', format: 'number' },
  { name: 'lower_bounds', title: 'Lower bounds', format: 'number' },
  { name: 'failures', title: 'Failed', format: 'number' },
];

/** The cells of all the columns above. */
export function createScoreRow({ strategy, outcomes, total }: StrategyScore): Row {
  const times = outcomes.map(({ totalMs }) => totalMs);
  return {
    strategy,
    median_ms: median(times),
    p95_ms: quantile(times, 0.95),
    ...Object.fromEntries(
      Object.entries(METRICS).map(([name, computeMetric]) => [name, computeMetric(total)]),
    ),
    fallbacks: total.fallbacks,
    lower_bounds: total.lowerBounds,
    failures: total.failures,
  };
}
