import type { Analysis } from './analyze.ts';
import type { Schedule } from './schedule.ts';
import type { Decision } from './strategies/strategy.ts';

export interface Route {
  readonly analysis: Analysis;
  readonly decision: Decision;
  readonly schedule: Schedule;
  /** The time to compute the features and each engine's support, which are cached with the plan. */
  readonly featuresMs: number;
  /** The time inside the strategy. */
  readonly decisionMs: number;
}
