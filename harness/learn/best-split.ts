import type { BinnedRows } from './bins.ts';

export interface SplitOptions {
  /** The L2 penalty on a leaf's value. */
  readonly lambda: number;
  /** The minimum sum of hessians in a leaf. */
  readonly minChildWeight: number;
  /** For each feature: 1 for a non-decreasing output, -1 for a non-increasing one, or 0 for no constraint. */
  readonly monotone?: readonly number[];
}

/** A node's gradient and hessian sums, and the bounds on its value from its ancestors' monotone constraints. */
export interface NodeSums {
  readonly gradient: number;
  readonly hessian: number;
  readonly lowest: number;
  readonly highest: number;
}

export interface Split {
  /** An index into `BinnedRows.features`. */
  readonly column: number;
  readonly lastLeftBin: number;
  readonly gain: number;
  readonly left: NodeSums;
  readonly right: NodeSums;
}

/** Sums and gains below this are rounding error. */
const EPSILON = 1e-9;

export function computeLeafValue({ gradient, hessian, lowest, highest }: NodeSums, lambda: number): number {
  return hessian > 0 ? clamp(-gradient / (hessian + lambda), lowest, highest) : 0;
}

/** `histogram` interleaves the gradient sum and the hessian sum of each bin. */
export function findBestSplit(
  histogram: Float64Array,
  node: NodeSums,
  { features, offsets }: BinnedRows,
  { lambda, minChildWeight, monotone }: SplitOptions,
): Split | undefined {
  const { gradient, hessian, lowest, highest } = node;
  const minHessian = Math.max(minChildWeight - EPSILON, EPSILON);
  const isBounded = Number.isFinite(lowest) || Number.isFinite(highest);
  const parentScore = computeScore(gradient, hessian + lambda, computeLeafValue(node, lambda));
  let bestScore = parentScore + EPSILON;
  let bestColumn = -1;
  let bestBin = 0;
  let bestGradient = 0;
  let bestHessian = 0;
  for (let column = 0; column < features.length; column++) {
    const direction = monotone?.[features[column]] ?? 0;
    const isConstrained = isBounded || direction !== 0;
    let leftGradient = 0;
    let leftHessian = 0;
    for (let bin = offsets[column], last = offsets[column + 1] - 1; bin < last; bin++) {
      leftGradient += histogram[2 * bin];
      leftHessian += histogram[2 * bin + 1];
      if (leftHessian < minHessian) continue;
      if (hessian - leftHessian < minHessian) break;
      const rightGradient = gradient - leftGradient;
      const left = leftHessian + lambda;
      const right = hessian - leftHessian + lambda;
      // The score without constraints, times left * right. An upper bound that needs no division.
      const scaledScore = leftGradient * leftGradient * right + rightGradient * rightGradient * left;
      if (scaledScore <= bestScore * left * right) continue;
      let candidateScore = scaledScore / (left * right);
      if (isConstrained) {
        const leftValue = clamp(-leftGradient / left, lowest, highest);
        const rightValue = clamp(-rightGradient / right, lowest, highest);
        candidateScore =
          computeScore(leftGradient, left, leftValue) + computeScore(rightGradient, right, rightValue);
        if (direction * (rightValue - leftValue) < 0 || candidateScore <= bestScore) continue;
      }
      // Adding EPSILON breaks ties in favor of the first split, regardless of rounding error.
      bestScore = candidateScore + EPSILON;
      bestColumn = column;
      bestBin = bin;
      bestGradient = leftGradient;
      bestHessian = leftHessian;
    }
  }
  if (bestColumn < 0) return undefined;

  const left = { gradient: bestGradient, hessian: bestHessian, lowest, highest };
  const right = { gradient: gradient - bestGradient, hessian: hessian - bestHessian, lowest, highest };
  const direction = monotone?.[features[bestColumn]] ?? 0;
  if (direction !== 0) {
    const middle = (computeLeafValue(left, lambda) + computeLeafValue(right, lambda)) / 2;
    (direction > 0 ? left : right).highest = middle;
    (direction > 0 ? right : left).lowest = middle;
  }
  return { column: bestColumn, lastLeftBin: bestBin, gain: bestScore - parentScore, left, right };
}

/** Twice the decrease in the second-order loss when a leaf takes `value`. */
function computeScore(gradient: number, curvature: number, value: number): number {
  return -(2 * gradient + curvature * value) * value;
}

function clamp(value: number, lowest: number, highest: number): number {
  return Math.min(Math.max(value, lowest), highest);
}
