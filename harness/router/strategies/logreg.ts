import type { FromSchema } from 'json-schema-to-ts';
import { InputError } from '../../common/errors.ts';
import { computeLinearOutput, fitLogistic } from '../../learn/linear.ts';
import { computeWeightedMean, getFeatureColumn, getSampleWeights, type Row } from '../../learn/samples.ts';
import type { FeatureName } from '../profile.ts';
import {
  createClassifierStrategy,
  createLabeledSamples,
  FEATURE_LIST,
  LOG_ODDS,
  WEIGHTING,
} from './classifier.ts';
import { resolveSettings } from './settings.ts';
import type { Strategy, StrategyDefinition } from './strategy.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    l2: {
      description: 'The penalty on standardised coefficients.',
      type: 'number',
      exclusiveMinimum: 0,
      default: 1,
    },
    weighting: WEIGHTING,
  },
} as const;

const NUMBERS = { type: 'array', items: { type: 'number' } } as const;

const PARAMETERS = {
  type: 'object',
  additionalProperties: false,
  required: ['features', 'intercept', 'coefficients', 'means'],
  properties: {
    features: FEATURE_LIST,
    intercept: { type: 'number' },
    coefficients: NUMBERS,
    means: NUMBERS,
  },
} as const;

/** Features that span orders of magnitude enter as log10(x + offset), which a linear model can use. */
const LOG_OFFSETS: Partial<Record<FeatureName, number>> = {
  max_hops: 1,
  selectivity: 1e-6,
  avg_degree: 1,
  max_degree: 1,
  join_fanout: 1,
  estimated_traversal_ops: 1,
  hist_avg_runtime_ms: 1,
  hist_runtime_variance: 1,
};

type Regression = FromSchema<typeof PARAMETERS>;

export const logreg: StrategyDefinition<Regression> = {
  settings: SETTINGS,
  readsHistory: true,
  parameters: PARAMETERS,

  train(observations, options): Regression {
    const { l2, weighting } = resolveSettings<FromSchema<typeof SETTINGS>>(SETTINGS, options);
    const samples = createLabeledSamples(observations, options, weighting);
    const features = [...samples.features];
    const rows = samples.rows.map(createRescaler(features));
    const { intercept, coefficients } = fitLogistic({ ...samples, rows }, { l2, standardise: true });
    const weights = getSampleWeights(samples);
    return {
      features,
      intercept,
      coefficients: features.map((_, index) => coefficients[index] ?? 0),
      means: features.map((_, index) => computeWeightedMean(getFeatureColumn(rows, index), weights)),
    };
  },

  create(model): Strategy {
    const { features, coefficients, means } = model;
    if (coefficients.length !== features.length || means.length !== features.length) {
      throw new InputError('bad_model', 'it needs one coefficient and one mean for each feature');
    }
    const rescale = createRescaler(features);
    return createClassifierStrategy({
      features,
      unit: LOG_ODDS,
      boundary: 0,
      output: (row) => computeLinearOutput(model, rescale(row)),
      shap: (row) => ({
        baseline: computeLinearOutput(model, means),
        values: Float64Array.from(
          rescale(row),
          (value, index) => coefficients[index] * (value - means[index]),
        ),
      }),
    });
  },
};

function createRescaler(features: readonly FeatureName[]): (row: Row) => number[] {
  const offsets = features.map((name) => LOG_OFFSETS[name] ?? 0);
  return (row) => offsets.map((offset, index) => (offset > 0 ? Math.log10(row[index] + offset) : row[index]));
}
