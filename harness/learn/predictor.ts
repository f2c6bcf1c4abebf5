import type { Row } from './samples.ts';
import { type Forest, isLeaf } from './tree.ts';

/** Returns a forest's raw output: log-odds for the logistic objective. */
export type Predictor = (row: Row) => number;

/**
 * Flattens the trees, with each right child after its sibling and each leaf as its own child. All trees then
 * descend a level at a time without a branch, and the processor overlaps their memory reads.
 */
export function createPredictor({ base, featureCount, trees }: Forest): Predictor {
  const nodeCount = trees.reduce((total, tree) => total + tree.left_children.length, 0);
  const firstChild = new Int32Array(nodeCount);
  const slots = new Int32Array(nodeCount);
  const thresholds = new Float32Array(nodeCount).fill(Number.NaN);
  const leaves = new Float32Array(nodeCount);
  const treeCount = trees.length;
  let nextFreeIndex = treeCount;
  // For each level, 1 + the index of the last tree that splits there. Later trees, often shallow, are skipped.
  const treesAtLevel: number[] = [];
  trees.forEach((tree, root) => {
    const flattenNode = (node: number, flatIndex: number, level: number): void => {
      if (isLeaf(tree, node)) {
        firstChild[flatIndex] = flatIndex;
        leaves[flatIndex] = tree.split_conditions[node];
        return;
      }
      treesAtLevel[level] = root + 1;
      firstChild[flatIndex] = nextFreeIndex;
      nextFreeIndex += 2;
      slots[flatIndex] = 2 * tree.split_indices[node] + (tree.default_left[node] ? 0 : 1);
      thresholds[flatIndex] = tree.split_conditions[node];
      flattenNode(tree.left_children[node], firstChild[flatIndex], level + 1);
      flattenNode(tree.right_children[node], firstChild[flatIndex] + 1, level + 1);
    };
    flattenNode(0, root, 0);
  });

  // Each feature has two slots: NaN compares as low in the first, and is made high in the second.
  const values = new Float32Array(2 * featureCount + 1);
  const cursors = new Int32Array(treeCount);
  const roots = cursors.map((_, root) => root);
  return (row) => {
    for (let feature = 0; feature < featureCount; feature++) {
      const value = row[feature];
      values[2 * feature] = value;
      values[2 * feature + 1] = Number.isNaN(value) ? Number.POSITIVE_INFINITY : value;
    }
    cursors.set(roots);
    for (const activeTreeCount of treesAtLevel) {
      for (let tree = 0; tree < activeTreeCount; tree++) {
        const flatIndex = cursors[tree];
        cursors[tree] = firstChild[flatIndex] + +(values[slots[flatIndex]] >= thresholds[flatIndex]);
      }
    }
    let sum = base;
    for (let tree = 0; tree < treeCount; tree++) sum += leaves[cursors[tree]];
    return sum;
  };
}
