import { InputError } from '../common/errors.ts';
import { type Forest, isValidTree, type Tree } from './tree.ts';

export type Objective = 'binary:logistic' | 'reg:squarederror';

/** Boosted trees in XGBoost's JSON model format. Only the parts that are read here are typed. */
export interface Booster {
  readonly learner: {
    readonly feature_names?: readonly string[];
    readonly gradient_booster: {
      readonly name: string;
      readonly model: { readonly trees: readonly (Tree & { readonly split_type?: readonly number[] })[] };
    };
    readonly learner_model_param: {
      /** A probability for the logistic objective. XGBoost 3.1 and later put it in brackets. */
      readonly base_score: string;
      readonly num_feature: string;
      readonly num_target?: string;
    };
    readonly objective: { readonly name: string };
  };
}

/** `baseScore` is in the targets' unit. */
export function createBooster(
  trees: readonly Tree[],
  objective: Objective,
  baseScore: number,
  featureCount: number,
  featureNames: readonly string[] = [],
): Booster {
  const num_feature = String(featureCount);
  const model = {
    gbtree_model_param: { num_parallel_tree: '1', num_trees: String(trees.length) },
    iteration_indptr: [...trees.keys(), trees.length],
    tree_info: trees.map(() => 0),
    trees: trees.map((tree, id) => ({
      id,
      ...tree,
      split_type: tree.parents.map(() => 0),
      categories: [],
      categories_nodes: [],
      categories_segments: [],
      categories_sizes: [],
      tree_param: {
        num_deleted: '0',
        num_feature,
        num_nodes: `${tree.parents.length}`,
        size_leaf_vector: '1',
      },
    })),
  };
  const learner = {
    attributes: {},
    feature_names: featureNames,
    feature_types: [],
    gradient_booster: { name: 'gbtree', model },
    learner_model_param: {
      base_score: String(baseScore),
      boost_from_average: '0',
      num_class: '0',
      num_feature,
      num_target: '1',
    },
    objective: { name: objective, reg_loss_param: { scale_pos_weight: '1' } },
  };
  const booster = { learner, version: [2, 1, 0] };
  return booster;
}

/** Throws `bad_model` if the model is corrupt or uses an unsupported XGBoost feature. */
export function parseForest({ learner }: Booster): Forest {
  const { gradient_booster: booster, learner_model_param: modelParameters, objective } = learner;
  if (booster.name !== 'gbtree')
    throwInvalidModel(`is of the kind "${booster.name}", and only gbtree is read`);
  const isLogistic = objective.name === 'binary:logistic';
  if (!isLogistic && objective.name !== 'reg:squarederror') {
    throwInvalidModel(
      `has the objective "${objective.name}", and only binary:logistic and reg:squarederror are read`,
    );
  }
  if (Number(modelParameters.num_target ?? 1) !== 1) throwInvalidModel('has several targets');
  const score = Math.fround(Number(modelParameters.base_score.replace(/^\[(.*)\]$/, '$1')));
  const base = isLogistic ? Math.log(score / (1 - score)) : score;
  if (!Number.isFinite(base)) throwInvalidModel(`has the base score ${modelParameters.base_score}`);
  const featureCount = Number(modelParameters.num_feature);
  const { trees } = booster.model;
  trees.forEach((tree, index) => {
    if (tree.split_type?.includes(1)) throwInvalidModel('has categorical splits');
    if (!isValidTree(tree, featureCount)) throwInvalidModel(`has a broken tree, number ${index}`);
  });
  return { base, featureCount, trees };
}

const FLOAT_ARRAYS = /(?<="(?:base_weights|loss_changes|split_conditions|sum_hessian)":\[)[-+.,\de]+/g;

/**
 * Serializes a booster, or any value that contains boosters. XGBoost rejects `1` where it expects `1.0`, which
 * JSON.stringify cannot write. Nine significant digits round-trip a 32-bit float.
 */
export function formatXgboostJson(value: unknown): string {
  const formatFloat = (text: string): string =>
    String(Number(Number(text).toPrecision(9))).replace(/^-?\d+$/, '$&.0');
  return JSON.stringify(value).replace(FLOAT_ARRAYS, (list) => list.split(',').map(formatFloat).join());
}

function throwInvalidModel(reason: string): never {
  throw new InputError('bad_model', `the booster ${reason}`);
}
