import { binRows } from './bins.ts';
import { type Booster, createBooster, type Objective } from './booster.ts';
import { computeWeightedMean, getSampleWeights, type Samples, sigmoid } from './samples.ts';
import { type GrowthOptions, TreeGrower } from './tree-grower.ts';

export interface BoostingOptions extends Partial<GrowthOptions> {
  readonly objective: Objective;
  readonly trees?: number;
  readonly maxBins?: number;
  readonly featureNames?: readonly string[];
  /** For squared error: marks the right-censored rows, whose target is a lower bound. Overprediction has no loss. */
  readonly lowerBounds?: readonly boolean[];
}

export const BOOSTING_DEFAULTS = {
  trees: 200,
  depth: 5,
  rate: 0.05,
  lambda: 1,
  minChildWeight: 1,
  maxBins: 64,
};

/** Keeps the log-odds finite when all targets are of one class. */
const MIN_PROBABILITY = 1e-6;

/** Second-order gradient boosting on histograms (Chen and Guestrin, 2016). It uses no random numbers. */
export function trainBooster(samples: Samples, options: BoostingOptions): Booster {
  const { objective, featureNames, lowerBounds, maxBins, trees, ...growthOptions } = {
    ...BOOSTING_DEFAULTS,
    ...options,
  };
  const { rows, targets } = samples;
  const weights = getSampleWeights(samples);
  const isLogistic = objective === 'binary:logistic';
  const mean = computeWeightedMean(targets, weights);
  const score = Math.fround(
    isLogistic ? Math.min(Math.max(mean, MIN_PROBABILITY), 1 - MIN_PROBABILITY) : mean,
  );
  const base = isLogistic ? Math.log(score / (1 - score)) : score;

  const grower = new TreeGrower(binRows(rows, maxBins), growthOptions);
  const { gradients, hessians, outputs } = grower;
  const trainedTrees = Array.from({ length: rows.length > 0 ? trees : 0 }, () => {
    for (let row = 0; row < rows.length; row++) {
      const prediction = isLogistic ? sigmoid(base + outputs[row]) : base + outputs[row];
      const error = prediction - targets[row];
      gradients[row] = error > 0 && lowerBounds?.[row] ? 0 : weights[row] * error;
      hessians[row] = isLogistic ? weights[row] * prediction * (1 - prediction) : weights[row];
    }
    return grower.grow();
  });
  return createBooster(
    trainedTrees,
    objective,
    score,
    featureNames?.length ?? rows[0]?.length ?? 0,
    featureNames,
  );
}
