import { computeWeightedMean, getSampleWeights, type Row, type Samples } from './samples.ts';

const ITERATION_COUNT = 60;
/** The Huber threshold: natural-log errors are clipped to this, so that outliers do not dominate the fit. */
const MAX_LOG_ERROR = 0.7;
/** The weight of the prior on each coefficient, in equivalent rows. */
const PRIOR_ROWS = 2;

export function computeLinearCost(coefficients: readonly number[], quantities: Row): number {
  let total = 0;
  for (let index = 0; index < coefficients.length; index++) total += coefficients[index] * quantities[index];
  return total;
}

/**
 * Fits positive coefficients so that the logarithm of each row's linear cost is near its target. Unlike trees, they
 * extrapolate. Each iteration scales a coefficient by the mean error, weighted by its fraction of each row's cost.
 * A coefficient with little data stays near its prior: `relativeCoefficients`, scaled to fit all rows.
 */
export function fitCostCoefficients(
  samples: Samples,
  relativeCoefficients: readonly number[],
  lowerBounds: readonly boolean[] = [],
): number[] {
  const { rows, targets } = samples;
  const weights = getSampleWeights(samples);
  const logResiduals = rows.map(
    (row, index) => targets[index] - Math.log(computeLinearCost(relativeCoefficients, row)),
  );
  const scale = Math.exp(computeWeightedMean(logResiduals, weights));
  const priorCoefficients = relativeCoefficients.map((coefficient) => coefficient * scale);
  const coefficients = [...priorCoefficients];
  const errors = new Float64Array(coefficients.length);
  const weightSums = new Float64Array(coefficients.length);
  const momentum = new Float64Array(coefficients.length);
  for (let step = 0; step < ITERATION_COUNT; step++) {
    coefficients.forEach((coefficient, column) => {
      errors[column] = PRIOR_ROWS * Math.log(priorCoefficients[column] / coefficient);
      weightSums[column] = PRIOR_ROWS;
    });
    rows.forEach((row, index) => {
      const total = computeLinearCost(coefficients, row);
      const error = Math.max(-MAX_LOG_ERROR, Math.min(MAX_LOG_ERROR, targets[index] - Math.log(total)));
      for (let column = 0; column < coefficients.length; column++) {
        const costFraction = (weights[index] * coefficients[column] * row[column]) / total;
        weightSums[column] += costFraction;
        if (error > 0 || !lowerBounds[index]) errors[column] += costFraction * error;
      }
    });
    for (let column = 0; column < coefficients.length; column++) {
      momentum[column] = 0.8 * momentum[column] + errors[column] / weightSums[column];
      coefficients[column] *= Math.exp(momentum[column]);
    }
  }
  return coefficients;
}
