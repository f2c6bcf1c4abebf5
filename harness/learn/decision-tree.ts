import { binRows } from './bins.ts';
import { getSampleWeights, type Samples } from './samples.ts';
import { isLeaf, type Tree } from './tree.ts';
import { TreeGrower } from './tree-grower.ts';

export interface DecisionTreeOptions {
  readonly depth: number;
  /** The minimum total sample weight in a leaf. */
  readonly minLeaf: number;
}

/** One path from the root to a decision. */
export interface Rule {
  /** Such as `2.5 <= max_hops < 4.5`, one for each feature on the path. Empty if the tree predicts one class. */
  readonly conditions: readonly string[];
  /** The fraction of class 1 among the training rows that the rule covers. */
  readonly probability: number;
  readonly weight: number;
}

/**
 * CART for two classes, trying every threshold. A leaf holds the fraction of class 1. On targets of 0 and 1,
 * the Gini impurity is twice the variance, so the tree is one regression tree without a penalty.
 */
export function trainDecisionTree(samples: Samples, { depth, minLeaf }: DecisionTreeOptions): Tree {
  const growthOptions = { depth, minChildWeight: minLeaf, lambda: 0, rate: 1 };
  const grower = new TreeGrower(binRows(samples.rows, Number.POSITIVE_INFINITY), growthOptions);
  const weights = getSampleWeights(samples);
  grower.hessians.set(weights);
  grower.gradients.set(weights.map((weight, row) => -weight * samples.targets[row]));
  return grower.grow();
}

type Ranges = ReadonlyMap<number, { readonly from?: number; readonly below?: number }>;

/** The tree's rules from left to right. A subtree whose leaves all predict the same class is one rule. */
export function extractDecisionRules(tree: Tree, featureNames: readonly string[]): Rule[] {
  const visit = (node: number, ranges: Ranges): Rule[] => {
    const conditions = [...ranges].map(([feature, { from, below }]) => {
      const name = featureNames[feature];
      if (below === undefined) return `${name} >= ${roundThreshold(from as number)}`;
      return `${from === undefined ? '' : `${roundThreshold(from)} <= `}${name} < ${roundThreshold(below)}`;
    });
    const subtreeRule = [
      { conditions, probability: tree.base_weights[node], weight: tree.sum_hessian[node] },
    ];
    if (isLeaf(tree, node)) return subtreeRule;
    const feature = tree.split_indices[node];
    const threshold = tree.split_conditions[node];
    const narrowRanges = (bound: object): Ranges =>
      new Map(ranges).set(feature, { ...ranges.get(feature), ...bound });
    const rules = [
      ...visit(tree.left_children[node], narrowRanges({ below: threshold })),
      ...visit(tree.right_children[node], narrowRanges({ from: threshold })),
    ];
    return new Set(rules.map(({ probability }) => probability > 0.5)).size === 1 ? subtreeRule : rules;
  };
  return visit(0, new Map());
}

function roundThreshold(value: number): number {
  return Number(value.toPrecision(4));
}
