import type { StoredColumn } from '../../catalog/dataset.ts';
import { isNumeric } from '../../common/values.ts';
import type { BaseColumn } from '../../optimizer/cardinality/lineage.ts';

/** If `computeTailRatio` exceeds this, the column's extreme rows are read first. */
export const LONG_TAIL_RATIO = 10;

const BODY_QUANTILE = 0.97;
const MAX_FLAG_VALUES = 100;
/** A hot key has `frequencyRatio` times the mean row count, and a `rowFraction` that sampled statistics can detect. */
const HOT_KEY_THRESHOLDS = { frequencyRatio: 50, rowFraction: 7e-4 };

/** The extremes' distance from the median, divided by that of the 3rd and 97th percentiles. */
export function computeTailRatio({ type, statistics: { quantiles, distinctCount } }: StoredColumn): number {
  if (!isNumeric(type) || quantiles.length === 0) return 0;
  const getQuantile = (fraction: number): number =>
    Number(quantiles[Math.round(fraction * (quantiles.length - 1))]);
  const getDistanceFromMedian = (fraction: number): number =>
    Math.max(getQuantile(fraction) - getQuantile(0.5), getQuantile(0.5) - getQuantile(1 - fraction));
  if (getDistanceFromMedian(1) === 0) return 0;
  const tailRatio = getDistanceFromMedian(1) / getDistanceFromMedian(BODY_QUANTILE);
  // A rarely set flag has an infinite ratio, but its values are small.
  if (
    tailRatio === Number.POSITIVE_INFINITY &&
    distinctCount < MAX_FLAG_VALUES &&
    getDistanceFromMedian(1) < MAX_FLAG_VALUES
  )
    return 0;
  return Number.isNaN(tailRatio) ? Number.POSITIVE_INFINITY : tailRatio;
}

/** Whether a sample of the column's values could miss one that holds a large part of the rows. */
export function hasHotKey({ table, column: { statistics } }: BaseColumn): boolean {
  const { frequent, nullCount, distinctCount } = statistics;
  const fraction = Math.max(nullCount / table.rowCount, ...frequent.map((value) => value.share));
  return (
    fraction > HOT_KEY_THRESHOLDS.rowFraction && fraction * distinctCount > HOT_KEY_THRESHOLDS.frequencyRatio
  );
}
