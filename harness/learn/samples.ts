/** The value of each feature, in one fixed order. */
export type Row = ArrayLike<number>;

/** Training data. Rows and targets are finite; a classifier's targets are 0 and 1. */
export interface Samples {
  readonly rows: readonly Row[];
  readonly targets: ArrayLike<number>;
  /** Non-negative, and 1 for each row by default. A weight of 2 is equivalent to duplicating the row. */
  readonly weights?: ArrayLike<number>;
}

export function getSampleWeights({ rows, weights }: Samples): Float64Array {
  return weights ? Float64Array.from(weights) : new Float64Array(rows.length).fill(1);
}

export function getFeatureColumn(rows: readonly Row[], feature: number): number[] {
  return rows.map((row) => row[feature]);
}

/** Returns 0 if `weights` sum to 0. */
export function computeWeightedMean(values: ArrayLike<number>, weights: ArrayLike<number>): number {
  let sum = 0;
  let totalWeight = 0;
  for (let index = 0; index < values.length; index++) {
    sum += values[index] * weights[index];
    totalWeight += weights[index];
  }
  return totalWeight > 0 ? sum / totalWeight : 0;
}

export function sigmoid(margin: number): number {
  return 1 / (1 + Math.exp(-margin));
}
