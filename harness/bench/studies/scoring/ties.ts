import { formatNumber } from '../../report/format.ts';
import type { Estimate } from '../statistics/bootstrap.ts';
import { formatEstimate } from '../statistics/estimate-format.ts';
import { computePairedEstimate } from './outcomes.ts';
import type { StrategyScore } from './strategy-scores.ts';

/** Whether a ratio of two times is within `tieShare` of 1 in either direction, or its interval contains 1. */
export function isTiedRatio(ratio: number | Estimate, tieShare: number): boolean {
  const value = typeof ratio === 'number' ? ratio : ratio.value;
  const isWithinNoise = typeof ratio !== 'number' && ratio.low <= 1 && ratio.high >= 1;
  return Math.max(value, 1 / value) <= 1 + tieShare || isWithinNoise;
}

/** Formats a time ratio with its interval, if any, and appends "a tie" if `isTiedRatio` is true. */
export function formatTimeRatio(ratio: number | Estimate, tieShare: number): string {
  const text = typeof ratio === 'number' ? formatNumber(ratio, 'ratio') : formatEstimate(ratio, 'ratio');
  if (!isTiedRatio(ratio, tieShare)) return text;
  return text.endsWith(')') ? `${text.slice(0, -1)}, a tie)` : `${text} (a tie)`;
}

export interface TimeComparison {
  /** The first strategy's total time over the second's. */
  readonly ratio: Estimate;
  readonly isTie: boolean;
}

/** A single template gives no interval, so the difference must then also appear in the selection samples. */
export function compareTotalTimes(
  [left, right]: readonly [StrategyScore, StrategyScore],
  seed: number,
  tieShare: number,
): TimeComparison {
  const ratio = computePairedEstimate(
    [left.templates, right.templates],
    (first, second) => first.totalMs / second.totalMs,
    seed,
  );
  const isReplicated = (): boolean => {
    const selectionRatio = getMeanSelectionMs(left) / getMeanSelectionMs(right);
    return !isTiedRatio(selectionRatio, tieShare) && selectionRatio > 1 === ratio.value > 1;
  };
  return { ratio, isTie: isTiedRatio(ratio, tieShare) || (Number.isNaN(ratio.low) && !isReplicated()) };
}

function getMeanSelectionMs({ outcomes }: StrategyScore): number {
  const totalMs = outcomes.reduce((total, { plan, decisionMs }) => total + plan.selectionMs + decisionMs, 0);
  return totalMs / outcomes.length;
}
