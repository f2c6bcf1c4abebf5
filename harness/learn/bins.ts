import type { Row } from './samples.ts';

/** Training rows with each value replaced by its bin index in one histogram that spans all features. */
export interface BinnedRows {
  readonly rowCount: number;
  /** The indexes of the non-constant features. `offsets`, `bins` and `columns` cover only these. */
  readonly features: readonly number[];
  /** The first bin index of each feature, followed by the total bin count. */
  readonly offsets: Int32Array;
  /** Bin indexes in row-major order. */
  readonly bins: Int32Array;
  readonly columns: readonly Float32Array[];
}

export function binRows(rows: readonly Row[], maxBins: number): BinnedRows {
  const nonConstantFeatures = Array.from({ length: rows[0]?.length ?? 0 }, (_, feature) => {
    const column = new Float32Array(rows.length);
    for (let row = 0; row < rows.length; row++) column[row] = rows[row][feature];
    return { feature, column, tops: computeBinUpperBounds(column.toSorted(), maxBins) };
  }).filter(({ tops: upperBounds }) => upperBounds.length > 1);

  const offsets = new Int32Array(nonConstantFeatures.length + 1);
  const bins = new Int32Array(rows.length * nonConstantFeatures.length);
  nonConstantFeatures.forEach(({ column, tops: upperBounds }, index) => {
    offsets[index + 1] = offsets[index] + upperBounds.length;
    for (let row = 0; row < rows.length; row++) {
      bins[row * nonConstantFeatures.length + index] = offsets[index] + findBin(column[row], upperBounds);
    }
  });
  const features = nonConstantFeatures.map(({ feature }) => feature);
  return {
    rowCount: rows.length,
    features,
    offsets,
    bins,
    columns: nonConstantFeatures.map(({ column }) => column),
  };
}

/** Each bin's maximum: one bin per distinct value if there are at most `maxBins`, or else equal-frequency bins. */
function computeBinUpperBounds(sortedValues: Float32Array, maxBins: number): number[] {
  const distinctValues = [...new Set(sortedValues)];
  if (distinctValues.length <= maxBins) return distinctValues;
  const upperBounds: number[] = [];
  for (let start = 0; start < sortedValues.length; ) {
    // Dividing the remaining rows by the remaining bins keeps one frequent value from consuming several bins.
    start += Math.ceil((sortedValues.length - start) / (maxBins - upperBounds.length));
    const upperBound = sortedValues[start - 1];
    upperBounds.push(upperBound);
    while (sortedValues[start] === upperBound) start++;
  }
  return upperBounds;
}

function findBin(value: number, upperBounds: readonly number[]): number {
  let low = 0;
  let high = upperBounds.length - 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (upperBounds[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
