import { sampleCorrelation } from 'simple-statistics';
import { loadMatrixLibrary } from './matrix-library.ts';
import { getFeatureColumn, type Row } from './samples.ts';

/** A feature's variance inflation factor, or the reason that it has none. */
export type Inflation =
  | { readonly kind: 'finite'; readonly factor: number }
  | { readonly kind: 'constant' }
  /** It is exactly a constant plus a weighted sum of `partners`, which are feature indexes. */
  | { readonly kind: 'collinear'; readonly partners: readonly number[] };

/** An eigenvalue of the correlation matrix below this is rounding error. */
const NULL_EIGENVALUE = 1e-11;
const NULL_LOADING = 1e-9;

/** Pearson's correlation of each pair of features; NaN where one is constant. */
export function computeCorrelationMatrix(rows: readonly Row[]): number[][] {
  const columns = Array.from({ length: rows[0]?.length ?? 0 }, (_, feature) =>
    getFeatureColumn(rows, feature),
  );
  const isNonConstant = columns.map((column) => column.some((value) => value !== column[0]));
  const lowerTriangle = columns.map((column, left) =>
    columns
      .slice(0, left + 1)
      .map((other, right) =>
        isNonConstant[left] && isNonConstant[right] ? sampleCorrelation(column, other) : Number.NaN,
      ),
  );
  return lowerTriangle.map((_, left) =>
    lowerTriangle.map((_, right) => lowerTriangle[Math.max(left, right)][Math.min(left, right)]),
  );
}

/**
 * 1 / (1 - R²) of each feature's regression on the others and an intercept. That is the diagonal of the
 * inverse of their correlation matrix. The pseudo-inverse is valid for features that are not exactly collinear.
 */
export function computeVarianceInflation(correlation: readonly (readonly number[])[]): Inflation[] {
  const nonConstantFeatures = [...correlation.keys()].filter(
    (feature) => !Number.isNaN(correlation[feature][feature]),
  );
  const result = correlation.map((): Inflation => ({ kind: 'constant' }));
  if (nonConstantFeatures.length === 0) return result;
  const { EigenvalueDecomposition } = loadMatrixLibrary();
  const matrix = nonConstantFeatures.map((left) =>
    nonConstantFeatures.map((right) => correlation[left][right]),
  );
  const { realEigenvalues, eigenvectorMatrix } = new EigenvalueDecomposition(matrix, {
    assumeSymmetric: true,
  });
  const computeSpectralEntry = (
    left: number,
    right: number,
    getWeight: (eigenvalue: number) => number,
  ): number =>
    realEigenvalues.reduce(
      (sum, value, axis) =>
        sum + eigenvectorMatrix.get(left, axis) * eigenvectorMatrix.get(right, axis) * getWeight(value),
      0,
    );
  const isDependent = (left: number, right: number): boolean =>
    Math.abs(computeSpectralEntry(left, right, (value) => Number(value < NULL_EIGENVALUE))) > NULL_LOADING;
  nonConstantFeatures.forEach((feature, index) => {
    result[feature] = isDependent(index, index)
      ? {
          kind: 'collinear',
          partners: nonConstantFeatures.filter(
            (_, other) => other !== index && isDependent(other, other) && isDependent(index, other),
          ),
        }
      : {
          kind: 'finite',
          factor: computeSpectralEntry(index, index, (value) => (value < NULL_EIGENVALUE ? 0 : 1 / value)),
        };
  });
  return result;
}

/**
 * The features to drop, in order, so that no factor is above `limit`: the constants, then repeatedly the
 * feature with the highest factor. In a tie, as with exact collinearity, the last feature is dropped.
 */
export function selectCollinearFeaturesToDrop(
  correlation: readonly (readonly number[])[],
  limit: number,
): number[] {
  const getSeverity = (inflation: Inflation): number =>
    inflation.kind === 'finite'
      ? Math.fround(inflation.factor)
      : { constant: Number.POSITIVE_INFINITY, collinear: Number.MAX_VALUE }[inflation.kind];
  const remainingFeatures = [...correlation.keys()];
  const removedFeatures: number[] = [];
  for (;;) {
    const severities = computeVarianceInflation(
      remainingFeatures.map((left) => remainingFeatures.map((right) => correlation[left][right])),
    ).map(getSeverity);
    const maxSeverity = Math.max(...severities);
    if (maxSeverity <= limit) return removedFeatures;
    removedFeatures.push(...remainingFeatures.splice(severities.lastIndexOf(maxSeverity), 1));
  }
}
