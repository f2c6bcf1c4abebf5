import { parseForest } from '../../../learn/booster.ts';
import { trainBooster } from '../../../learn/boosting.ts';
import { createPredictor } from '../../../learn/predictor.ts';
import { computeSimilarity, groupLatestByShape, type PlanPoint, type Trial } from './plan-point.ts';

/** Predicts the natural logarithm of a plan's time in milliseconds. It is immutable. */
export type TimeModel = (point: PlanPoint) => number;

export const UNCORRECTED_MODEL: TimeModel = (point) => point.prior;

const BOOSTING_OPTIONS = {
  objective: 'reg:squarederror',
  trees: 20,
  depth: 3,
  rate: 0.2,
  lambda: 5,
  minChildWeight: 3,
  maxBins: 16,
} as const;

/** Weight of the oldest trial. The newest has weight 1. */
const OLDEST_WEIGHT = 0.25;
export const MAX_TRIALS_PER_SHAPE = 48;
/** Weight of the trees' prediction, relative to one trial of an identical query. */
const SHRINKAGE = 0.05;

/**
 * Fits a correction to the offline model's residuals on `trials` (oldest first). Boosted trees learn the part that
 * generalizes across queries. The remaining residuals are stored per shape and plan, and weighted by similarity.
 */
export function fitCorrection(trials: readonly Trial[]): TimeModel {
  const weights = trials.map((_, index) => OLDEST_WEIGHT ** (1 - (index + 1) / trials.length));
  const samples = {
    rows: trials.map(({ row }) => row),
    targets: trials.map(({ logMs, prior }) => logMs - prior),
    weights,
  };
  const predictResidual = createPredictor(parseForest(trainBooster(samples, BOOSTING_OPTIONS)));
  const predictWithTrees: TimeModel = (point) => point.prior + predictResidual(point.row);
  const residuals = trials.map((trial, index) => ({
    ...trial,
    weight: weights[index],
    error: trial.logMs - predictWithTrees(trial),
  }));
  const residualsByShape = groupLatestByShape(residuals, MAX_TRIALS_PER_SHAPE);
  return (point) => {
    let error = 0;
    let totalWeight = SHRINKAGE;
    for (const trial of residualsByShape.get(point.shape) ?? []) {
      if (trial.plan !== point.plan) continue;
      const weight = trial.weight * computeSimilarity(trial, point);
      error += weight * trial.error;
      totalWeight += weight;
    }
    return predictWithTrees(point) + error / totalWeight;
  };
}

export function computeSquaredError(model: TimeModel, trials: readonly Trial[]): number {
  return trials.reduce((sum, trial) => sum + (model(trial) - trial.logMs) ** 2, 0);
}
