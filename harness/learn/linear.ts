import { loadMatrixLibrary } from './matrix-library.ts';
import {
  computeWeightedMean,
  getFeatureColumn,
  getSampleWeights,
  type Row,
  type Samples,
  sigmoid,
} from './samples.ts';

export interface LinearModel {
  readonly intercept: number;
  readonly coefficients: readonly number[];
}

export interface LinearOptions {
  /** The penalty on the squared coefficients, never on the intercept: scikit-learn's 1 / `C`. */
  readonly l2: number;
  /** Penalizes each coefficient as if its feature had variance 1. The result is still in the features' units. */
  readonly standardise?: boolean;
}

const MAX_NEWTON_STEPS = 100;
const CONVERGENCE_TOLERANCE = 1e-10;

/** The log-odds. */
export function computeLinearOutput({ intercept, coefficients }: LinearModel, row: Row): number {
  let sum = intercept;
  for (let feature = 0; feature < coefficients.length; feature++) sum += coefficients[feature] * row[feature];
  return sum;
}

/** Weighted L2 logistic regression by Newton's method, halving any step that does not lower the loss. */
export function fitLogistic(samples: Samples, options: LinearOptions): LinearModel {
  const { rows, targets } = samples;
  const weights = getSampleWeights(samples);
  const penalties = computePenalties(rows, weights, options);
  const computeLoss = (model: LinearModel): number =>
    rows.reduce<number>(
      (sum, row, index) =>
        sum + weights[index] * softplus((1 - 2 * targets[index]) * computeLinearOutput(model, row)),
      model.coefficients.reduce((sum, value, feature) => sum + (penalties[feature] * value * value) / 2, 0),
    );

  let model: LinearModel = { intercept: 0, coefficients: penalties.map(() => 0) };
  let loss = computeLoss(model);
  for (let step = 0; step < MAX_NEWTON_STEPS; step++) {
    const margins = rows.map((row) => computeLinearOutput(model, row));
    const curvatures = margins.map((margin) => Math.max(sigmoid(margin) * sigmoid(-margin), 1e-12));
    const workingResponses = margins.map(
      (margin, row) => margin + (targets[row] - sigmoid(margin)) / curvatures[row],
    );
    const stepWeights = weights.map((weight, row) => weight * curvatures[row]);
    let nextModel = solveRidge(rows, workingResponses, stepWeights, penalties);
    for (let halvingCount = 0; halvingCount < 30 && computeLoss(nextModel) > loss; halvingCount++)
      nextModel = averageModels(model, nextModel);
    const lossDecrease = loss - computeLoss(nextModel);
    model = nextModel;
    loss -= lossDecrease;
    if (lossDecrease < CONVERGENCE_TOLERANCE * (1 + loss)) break;
  }
  return model;
}

function computePenalties(
  rows: readonly Row[],
  weights: Float64Array,
  { l2, standardise }: LinearOptions,
): number[] {
  return Array.from({ length: rows[0]?.length ?? 0 }, (_, feature) => {
    if (!standardise) return l2;
    const squares = centerValues(getFeatureColumn(rows, feature), weights).deviations.map(
      (value) => value * value,
    );
    return l2 * computeWeightedMean(squares, weights);
  });
}

/** Solves the normal equations of centered features, scaled to a unit diagonal so that units do not matter. */
function solveRidge(
  rows: readonly Row[],
  targets: ArrayLike<number>,
  weights: Float64Array,
  penalties: readonly number[],
): LinearModel {
  const columns = penalties.map((_, feature) => centerValues(getFeatureColumn(rows, feature), weights));
  const target = centerValues(targets, weights);
  if (columns.length === 0) return { intercept: target.mean, coefficients: [] };
  const computeWeightedDotProduct = (left: Float64Array, right: Float64Array): number => {
    let sum = 0;
    for (let row = 0; row < weights.length; row++) sum += weights[row] * left[row] * right[row];
    return sum;
  };
  const scales = columns.map(
    ({ deviations }, feature) =>
      Math.sqrt(computeWeightedDotProduct(deviations, deviations) + penalties[feature]) || 1,
  );
  const { Matrix, SingularValueDecomposition } = loadMatrixLibrary();
  const gram = Matrix.eye(columns.length);
  columns.forEach(({ deviations }, left) => {
    for (let right = 0; right < left; right++) {
      const cell =
        computeWeightedDotProduct(deviations, columns[right].deviations) / (scales[left] * scales[right]);
      gram.set(left, right, cell).set(right, left, cell);
    }
  });
  const moments = columns.map(
    ({ deviations }, feature) => computeWeightedDotProduct(deviations, target.deviations) / scales[feature],
  );
  const solution = new SingularValueDecomposition(gram).solve(Matrix.columnVector(moments));
  const coefficients = scales.map((scale, feature) => solution.get(feature, 0) / scale);
  const intercept = columns.reduce(
    (remainder, { mean }, feature) => remainder - mean * coefficients[feature],
    target.mean,
  );
  return { intercept, coefficients };
}

/** Subtracts the weighted mean. Shifting by `values[0]` first makes a constant's deviations exactly 0. */
function centerValues(
  values: ArrayLike<number>,
  weights: Float64Array,
): { mean: number; deviations: Float64Array } {
  const origin = values[0] ?? 0;
  const deviations = new Float64Array(values);
  for (let row = 0; row < deviations.length; row++) deviations[row] -= origin;
  const offset = computeWeightedMean(deviations, weights);
  for (let row = 0; row < deviations.length; row++) deviations[row] -= offset;
  return { mean: origin + offset, deviations };
}

function averageModels(from: LinearModel, to: LinearModel): LinearModel {
  const coefficients = from.coefficients.map((value, feature) => (value + to.coefficients[feature]) / 2);
  return { intercept: (from.intercept + to.intercept) / 2, coefficients };
}

function softplus(value: number): number {
  return Math.max(value, 0) + Math.log1p(Math.exp(-Math.abs(value)));
}
