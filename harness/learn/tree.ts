/**
 * A binary tree as XGBoost stores it: an entry in each array for each node, with the root first.
 * A row goes left if its value, as a 32-bit float, is below the node's split condition.
 */
export interface Tree {
  /** -1 at a leaf. */
  readonly left_children: readonly number[];
  readonly right_children: readonly number[];
  readonly split_indices: readonly number[];
  /** The threshold, or at a leaf its value. */
  readonly split_conditions: readonly number[];
  /** 1 where NaN goes left. */
  readonly default_left: readonly number[];
  /** The weight of the training rows that reached the node. */
  readonly sum_hessian: readonly number[];
  readonly base_weights: readonly number[];
  readonly loss_changes: readonly number[];
  readonly parents: readonly number[];
}

/** Its output is `base` plus the leaf that a row reaches in each tree. */
export interface Forest {
  readonly base: number;
  readonly featureCount: number;
  readonly trees: readonly Tree[];
}

export function isLeaf(tree: Tree, node: number): boolean {
  return tree.left_children[node] < 0;
}

/** Whether every path from the root ends at a leaf, with finite values and feature indexes below `featureCount`. */
export function isValidTree(tree: Tree, featureCount: number): boolean {
  let remainingNodeCount = tree.left_children.length;
  const isValidNode = (node: number): boolean => {
    const requiredArrays = [tree.left_children, tree.split_conditions, tree.sum_hessian, tree.default_left];
    if (remainingNodeCount-- <= 0 || !requiredArrays.every((values) => Number.isFinite(values[node])))
      return false;
    if (isLeaf(tree, node)) return true;
    const feature = tree.split_indices[node];
    const isValidFeature = Number.isInteger(feature) && feature >= 0 && feature < featureCount;
    return isValidFeature && isValidNode(tree.left_children[node]) && isValidNode(tree.right_children[node]);
  };
  return isValidNode(0);
}
