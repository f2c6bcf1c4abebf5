import { probit, sumNthPowerDeviations, sumSimple } from 'simple-statistics';
import { REPLICATE_COUNT } from './hash-partitioning.ts';

export type Interval = readonly [low: number, high: number];
export type Margins = readonly [below: number, above: number];

/** The sampling weights of one frontier's leading table. */
export interface Sample {
  /** The number of rows that each sampled row represents. */
  readonly weight: number;
  /** The weight with each replicate left out in turn. */
  readonly leaveOneOutWeights: readonly number[];
  /** `weight` is the table's rows over the rows read, instead of the inverse of the sampling probability. */
  readonly isRatioEstimator?: boolean;
}

/** A value present in fewer replicates gets no interval. About 22 units are needed to reach this support. */
export const MIN_SUPPORT = 16;
/** Below this many rows read, the ratio estimator is noisier than the inverse sampling probability. */
const MIN_RATIO_ESTIMATOR_ROWS = 500;

/** `replicateRowCounts` are the rows read of `totalRowCount`. `fraction` is a unit's sampling probability. */
export function createSample(
  replicateRowCounts: readonly number[],
  totalRowCount: number,
  fraction: number,
  hasHotUnits = false,
): Sample {
  const readRowCount = sumSimple([...replicateRowCounts]);
  if (
    hasHotUnits ||
    totalRowCount * fraction < MIN_RATIO_ESTIMATOR_ROWS ||
    replicateRowCounts.includes(readRowCount)
  ) {
    return {
      weight: 1 / fraction,
      leaveOneOutWeights: replicateRowCounts.map(() => REPLICATE_COUNT / (REPLICATE_COUNT - 1) / fraction),
    };
  }
  return {
    weight: totalRowCount / readRowCount,
    leaveOneOutWeights: replicateRowCounts.map(
      (replicateRowCount) => totalRowCount / (readRowCount - replicateRowCount),
    ),
    isRatioEstimator: true,
  };
}

export interface JackknifeValues {
  /** The estimate with each replicate left out in turn. */
  readonly without: readonly number[];
  /** The number of replicates with a nonzero total. */
  readonly support: number;
  /** How far one unread unit can lower and raise the exact value. */
  readonly maxInfluence: Margins;
}

/** A set of more units than this is missed entirely with probability under `risk`, once `fraction` has been read. */
export function computeMaxMissedUnits(fraction: number, risk: number): number {
  return Math.log(risk) / Math.log1p(-fraction);
}

/**
 * How far the exact value may lie below and above an estimate. The variance is the delete-a-group jackknife's for
 * sampling without replacement, with Student's quantile. As in Wilson's score interval, it is taken at the end of the
 * interval, assuming that the whole difference lies in units of the maximum influence. So a tail that the sample has
 * missed is covered. `fraction` of the units has been read, and `risk` is the probability of missing the exact value.
 */
export function computeMargins(
  { without, support, maxInfluence }: JackknifeValues,
  fraction: number,
  risk: number,
): Margins {
  const sumOfSquares = sumNthPowerDeviations(without as number[], 2);
  const quantile = computeStudentQuantile(1 - risk / 2, Math.max(support, MIN_SUPPORT) - 1);
  const sampleMargin =
    quantile * Math.sqrt(((1 - fraction) * sumOfSquares * (REPLICATE_COUNT - 1)) / REPLICATE_COUNT);
  const missedUnits = computeMaxMissedUnits(fraction, risk / 2);
  const computeMargin = (influence: number): number =>
    (missedUnits * influence) / 2 + Math.hypot(sampleMargin, (missedUnits * influence) / 2);
  return [computeMargin(maxInfluence[0]), computeMargin(maxInfluence[1])];
}

/** Fisher's expansion about the normal quantile. */
function computeStudentQuantile(probability: number, degreesOfFreedom: number): number {
  const z = probit(probability);
  return (
    z +
    (z ** 3 + z) / (4 * degreesOfFreedom) +
    (5 * z ** 5 + 16 * z ** 3 + 3 * z) / (96 * degreesOfFreedom ** 2)
  );
}
