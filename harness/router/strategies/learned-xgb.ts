import type { FromSchema } from 'json-schema-to-ts';
import { InputError } from '../../common/errors.ts';
import { type Booster, parseForest } from '../../learn/booster.ts';
import { BOOSTER_SCHEMA } from '../../learn/booster-schema.ts';
import { BOOSTING_DEFAULTS, trainBooster } from '../../learn/boosting.ts';
import { createPredictor } from '../../learn/predictor.ts';
import { computeTreeShap } from '../../learn/tree-shap.ts';
import { createClassifierStrategy, createLabeledSamples, LOG_ODDS, WEIGHTING } from './classifier.ts';
import { resolveSettings } from './settings.ts';
import type { Strategy, StrategyDefinition } from './strategy.ts';

const { trees, depth, rate, lambda, minChildWeight, maxBins } = BOOSTING_DEFAULTS;

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    trees: { type: 'integer', minimum: 1, maximum: 2000, default: trees },
    depth: { type: 'integer', minimum: 1, maximum: 10, default: depth },
    rate: {
      description: 'The learning rate.',
      type: 'number',
      exclusiveMinimum: 0,
      maximum: 1,
      default: rate,
    },
    lambda: { description: "The L2 penalty on a leaf's value.", type: 'number', minimum: 0, default: lambda },
    minChildWeight: {
      description: 'The least sum of hessians in a leaf.',
      type: 'number',
      minimum: 0,
      default: minChildWeight,
    },
    maxBins: {
      description: 'Histogram bins for each feature.',
      type: 'integer',
      minimum: 2,
      default: maxBins,
    },
    weighting: WEIGHTING,
  },
} as const;

export const learnedXgb: StrategyDefinition<{ readonly booster: Booster }> = {
  settings: SETTINGS,
  readsHistory: true,
  parameters: { type: 'object', required: ['booster'], properties: { booster: BOOSTER_SCHEMA } },

  train(observations, options): { booster: Booster } {
    const { weighting, ...boosting } = resolveSettings<FromSchema<typeof SETTINGS>>(SETTINGS, options);
    const samples = createLabeledSamples(observations, options, weighting);
    return {
      booster: trainBooster(samples, {
        ...boosting,
        objective: 'binary:logistic',
        featureNames: samples.features,
      }),
    };
  },

  create({ booster }): Strategy {
    const forest = parseForest(booster);
    const { feature_names: features = [], objective } = booster.learner;
    if (features.length !== forest.featureCount || objective.name !== 'binary:logistic') {
      throw new InputError(
        'bad_model',
        'the booster must have the objective binary:logistic, and name each feature',
      );
    }
    return createClassifierStrategy({
      features,
      unit: LOG_ODDS,
      boundary: 0,
      output: createPredictor(forest),
      shap: (row) => computeTreeShap(forest, row),
    });
  },
};
