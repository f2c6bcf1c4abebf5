import type { FromSchema } from 'json-schema-to-ts';
import { InputError } from '../../common/errors.ts';
import { TREE_SCHEMA } from '../../learn/booster-schema.ts';
import { trainDecisionTree } from '../../learn/decision-tree.ts';
import { createPredictor } from '../../learn/predictor.ts';
import { isValidTree, type Tree } from '../../learn/tree.ts';
import { computeTreeShap } from '../../learn/tree-shap.ts';
import type { FeatureName } from '../profile.ts';
import { createClassifierStrategy, createLabeledSamples, FEATURE_LIST, WEIGHTING } from './classifier.ts';
import { resolveSettings } from './settings.ts';
import type { Strategy, StrategyDefinition } from './strategy.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    depth: { type: 'integer', minimum: 1, maximum: 16, default: 5 },
    minLeaf: { description: 'The fewest training rows in a leaf.', type: 'integer', minimum: 1, default: 5 },
    weighting: WEIGHTING,
  },
} as const;

export interface DecisionTreeParameters {
  readonly features: readonly FeatureName[];
  readonly tree: Tree;
}

export const learnedDt: StrategyDefinition<DecisionTreeParameters> = {
  settings: SETTINGS,
  readsHistory: true,
  parameters: {
    type: 'object',
    required: ['features', 'tree'],
    properties: { features: FEATURE_LIST, tree: TREE_SCHEMA },
  },

  train(observations, options): DecisionTreeParameters {
    const { weighting, ...treeOptions } = resolveSettings<FromSchema<typeof SETTINGS>>(SETTINGS, options);
    const samples = createLabeledSamples(observations, options, weighting);
    return { features: samples.features, tree: trainDecisionTree(samples, treeOptions) };
  },

  create({ features, tree }): Strategy {
    if (!isValidTree(tree, features.length)) throw new InputError('bad_model', 'its tree is broken');
    const forest = { base: 0, featureCount: features.length, trees: [tree] };
    return createClassifierStrategy({
      features,
      unit: 'probability of GRAPH',
      boundary: 0.5,
      output: createPredictor(forest),
      shap: (row) => computeTreeShap(forest, row),
    });
  },
};
