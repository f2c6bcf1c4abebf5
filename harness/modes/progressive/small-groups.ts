import { sumSimple } from 'simple-statistics';
import { REPLICATE_COUNT } from './hash-partitioning.ts';
import { MIN_SUPPORT } from './jackknife.ts';

/** The number of groups seen in exactly `support` replicates, and their total row count. */
export interface SupportBucket {
  readonly support: number;
  readonly groups: number;
  readonly rows: number;
}

/**
 * Returns the row weight for each support below MIN_SUPPORT; `weight` is the weight in a large group. Scaling a small
 * group by `weight` overestimates it, because it is only seen if it was oversampled. Its unread units are instead
 * predicted by a linear fit to Robbins's estimator (x + 1) f(x + 1) / f(x), where f(x) is the number of groups with x
 * sampled units.
 */
export function computeSmallGroupWeights(
  supportHistogram: readonly SupportBucket[],
  weight: number,
): number[] {
  const smallBuckets = supportHistogram.filter(({ support }) => support > 0 && support < MIN_SUPPORT);
  const groupCount = sumSimple(smallBuckets.map(({ groups }) => groups));
  if (groupCount === 0) return [];
  const computeMean = (getValue: (units: number) => number): number =>
    sumSimple(smallBuckets.map(({ support, groups }) => groups * getValue(estimateUnitCount(support)))) /
    groupCount;
  const mean = computeMean((units) => units);
  const variance = computeMean((units) => (units - mean) ** 2);
  // The + 1 smooths the case of a single group seen once, which may be common or rare.
  const singletonFraction =
    (smallBuckets.find(({ support }) => support === 1)?.groups ?? 0) / (groupCount + 1);
  const slope = Math.max(0, 1 - (mean * (1 - singletonFraction)) / variance);
  return Array.from({ length: MIN_SUPPORT }, (_, support) => {
    const units = estimateUnitCount(Math.max(1, support));
    return 1 + ((weight - 1) * Math.max(0, mean - singletonFraction + slope * (units - mean))) / units;
  });
}

/** The expected number of units that occupy `support` replicates. */
function estimateUnitCount(support: number): number {
  return Math.log1p(-support / REPLICATE_COUNT) / Math.log1p(-1 / REPLICATE_COUNT);
}
