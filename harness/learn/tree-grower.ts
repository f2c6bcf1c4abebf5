import {
  computeLeafValue,
  findBestSplit,
  type NodeSums,
  type Split,
  type SplitOptions,
} from './best-split.ts';
import type { BinnedRows } from './bins.ts';
import type { Tree } from './tree.ts';

export interface GrowthOptions extends SplitOptions {
  readonly depth: number;
  /** The learning rate, which multiplies each leaf's value. */
  readonly rate: number;
}

type GrowingTree = Record<keyof Tree, number[]>;

/** XGBoost's sentinel for the root's parent. */
const NO_PARENT = 2 ** 31 - 1;

/** Grows second-order regression trees on one set of rows, reusing its memory from tree to tree. */
export class TreeGrower {
  /** The caller sets these for each row before each tree, weights included. */
  readonly gradients: Float64Array;
  readonly hessians: Float64Array;
  /** For each row, the sum of its leaves in the trees so far. */
  readonly outputs: Float64Array;
  readonly #data: BinnedRows;
  readonly #options: GrowthOptions;
  /** Row indexes, partitioned so that each node's rows are contiguous. */
  readonly #rowOrder: Int32Array;
  readonly #histograms: Float64Array[];

  constructor(data: BinnedRows, options: GrowthOptions) {
    this.#data = data;
    this.#options = options;
    this.gradients = new Float64Array(data.rowCount);
    this.hessians = new Float64Array(data.rowCount);
    this.outputs = new Float64Array(data.rowCount);
    this.#rowOrder = new Int32Array(data.rowCount).map((_, row) => row);
    const size = 2 * data.offsets[data.features.length];
    this.#histograms = Array.from({ length: options.depth + 1 }, () => new Float64Array(size));
  }

  grow(): Tree {
    const { rowCount } = this.#data;
    let gradient = 0;
    let hessian = 0;
    for (let row = 0; row < rowCount; row++) {
      gradient += this.gradients[row];
      hessian += this.hessians[row];
    }
    const sums = { gradient, hessian, lowest: Number.NEGATIVE_INFINITY, highest: Number.POSITIVE_INFINITY };
    const tree: GrowingTree = {
      left_children: [],
      right_children: [],
      split_indices: [],
      split_conditions: [],
      default_left: [],
      sum_hessian: [],
      base_weights: [],
      loss_changes: [],
      parents: [],
    };
    this.#fillHistogram(this.#histograms[0], 0, rowCount);
    this.#expandNode(tree, this.#addLeaf(tree, NO_PARENT, sums), sums, 0, rowCount, 0, this.#histograms[0]);
    return tree;
  }

  #addLeaf(tree: GrowingTree, parent: number, sums: NodeSums): number {
    const value = Math.fround(this.#options.rate * computeLeafValue(sums, this.#options.lambda));
    tree.left_children.push(-1);
    tree.right_children.push(-1);
    tree.split_indices.push(0);
    tree.split_conditions.push(value);
    tree.default_left.push(0);
    tree.sum_hessian.push(Math.fround(sums.hessian));
    tree.base_weights.push(value);
    tree.loss_changes.push(0);
    return tree.parents.push(parent) - 1;
  }

  #expandNode(
    tree: GrowingTree,
    node: number,
    sums: NodeSums,
    start: number,
    end: number,
    level: number,
    histogram: Float64Array,
  ): void {
    const split = this.#canSplit(sums, level) && findBestSplit(histogram, sums, this.#data, this.#options);
    if (!split) {
      const value = tree.split_conditions[node];
      for (let index = start; index < end; index++) this.outputs[this.#rowOrder[index]] += value;
      return;
    }
    const { middle, threshold } = this.#partition(split, start, end);
    const left = this.#addLeaf(tree, node, split.left);
    const right = this.#addLeaf(tree, node, split.right);
    tree.left_children[node] = left;
    tree.right_children[node] = right;
    tree.split_indices[node] = this.#data.features[split.column];
    tree.split_conditions[node] = threshold;
    tree.loss_changes[node] = Math.fround(split.gain);

    // Histogram subtraction: only the smaller child is scanned, and its sibling gets the parent's remainder.
    const smallerHistogram = this.#histograms[level + 1];
    const isLeftSmaller = middle - start < end - middle;
    if (this.#canSplit(split.left, level + 1) || this.#canSplit(split.right, level + 1)) {
      this.#fillHistogram(smallerHistogram, isLeftSmaller ? start : middle, isLeftSmaller ? middle : end);
      for (let index = 0; index < smallerHistogram.length; index++)
        histogram[index] -= smallerHistogram[index];
    }
    this.#expandNode(
      tree,
      left,
      split.left,
      start,
      middle,
      level + 1,
      isLeftSmaller ? smallerHistogram : histogram,
    );
    this.#expandNode(
      tree,
      right,
      split.right,
      middle,
      end,
      level + 1,
      isLeftSmaller ? histogram : smallerHistogram,
    );
  }

  #canSplit({ hessian }: NodeSums, level: number): boolean {
    return level < this.#options.depth && hessian > 1.999 * this.#options.minChildWeight;
  }

  #fillHistogram(histogram: Float64Array, start: number, end: number): void {
    const { bins } = this.#data;
    const featureCount = this.#data.features.length;
    histogram.fill(0);
    for (let index = start; index < end; index++) {
      const row = this.#rowOrder[index];
      const gradient = this.gradients[row];
      const hessian = this.hessians[row];
      for (let cell = row * featureCount, last = cell + featureCount; cell < last; cell++) {
        const slot = bins[cell] << 1;
        histogram[slot] += gradient;
        histogram[slot + 1] += hessian;
      }
    }
  }

  /** Moves the left child's rows to the front. The threshold lies midway between the two sides' values. */
  #partition(
    { column, lastLeftBin }: Split,
    start: number,
    end: number,
  ): { middle: number; threshold: number } {
    const { bins, columns, features } = this.#data;
    const rowOrder = this.#rowOrder;
    const values = columns[column];
    let maxLeftValue = Number.NEGATIVE_INFINITY;
    let minRightValue = Number.POSITIVE_INFINITY;
    let middle = start;
    for (let index = start; index < end; index++) {
      const row = rowOrder[index];
      if (bins[row * features.length + column] <= lastLeftBin) {
        if (values[row] > maxLeftValue) maxLeftValue = values[row];
        rowOrder[index] = rowOrder[middle];
        rowOrder[middle++] = row;
      } else if (values[row] < minRightValue) minRightValue = values[row];
    }
    const midpoint = Math.fround((maxLeftValue + minRightValue) / 2);
    return { middle, threshold: midpoint > maxLeftValue ? midpoint : minRightValue };
  }
}
