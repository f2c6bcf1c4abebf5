import type { Row } from './samples.ts';
import { type Forest, isLeaf, type Tree } from './tree.ts';

/** `baseline` plus the values, one for each feature, is the model's raw output for the row. */
export interface ShapValues {
  readonly baseline: number;
  readonly values: Float64Array;
}

/**
 * Exact Shapley values of a forest, with a missing feature following the training rows down both branches
 * (path-dependent TreeSHAP; Lundberg, Erion and Lee, 2018).
 *
 * A leaf contributes value * product over the features on its path of (oneFraction if the feature is known, else
 * zeroFraction). oneFraction is 1 if `row` follows the path, else 0; zeroFraction is the fraction of training rows
 * that do. A Shapley value of such a product is the integral over t from 0 to 1 of a polynomial, whose
 * coefficients come from expanding the factors (zeroFraction + (oneFraction - zeroFraction) * t).
 */
export function computeTreeShap({ base, featureCount, trees }: Forest, row: Row): ShapValues {
  const values = new Float64Array(featureCount);
  const zeroFractions = new Float64Array(featureCount).fill(1);
  const oneFractions = new Float64Array(featureCount).fill(1);
  const coefficients = new Float64Array(featureCount + 1);
  const path: number[] = [];
  let baseline = base;

  const addLeafContributions = (value: number): void => {
    for (const targetFeature of path) {
      let degree = 0;
      coefficients[0] = 1;
      for (const feature of path) {
        if (feature === targetFeature) continue;
        const zeroFraction = zeroFractions[feature];
        const slope = oneFractions[feature] - zeroFraction;
        coefficients[++degree] = 0;
        for (let power = degree; power > 0; power--) {
          coefficients[power] = coefficients[power] * zeroFraction + coefficients[power - 1] * slope;
        }
        coefficients[0] *= zeroFraction;
      }
      let integral = 0;
      for (let power = 0; power <= degree; power++) integral += coefficients[power] / (power + 1);
      values[targetFeature] +=
        value * (oneFractions[targetFeature] - zeroFractions[targetFeature]) * integral;
    }
  };

  const visit = (tree: Tree, node: number, nodeProbability: number): void => {
    const condition = Math.fround(tree.split_conditions[node]);
    if (isLeaf(tree, node)) {
      baseline += nodeProbability * condition;
      addLeafContributions(condition);
      return;
    }
    const feature = tree.split_indices[node];
    const value = Math.fround(row[feature]);
    const goesLeft = Number.isNaN(value) ? Boolean(tree.default_left[node]) : value < condition;
    const zeroFraction = zeroFractions[feature];
    const oneFraction = oneFractions[feature];
    const isNew = !path.includes(feature);
    if (isNew) path.push(feature);
    for (let side = 0; side < 2; side++) {
      const child = side === 0 ? tree.left_children[node] : tree.right_children[node];
      const childFraction = Math.fround(tree.sum_hessian[child]) / Math.fround(tree.sum_hessian[node]);
      zeroFractions[feature] = zeroFraction * childFraction;
      oneFractions[feature] = goesLeft === (side === 0) ? oneFraction : 0;
      visit(tree, child, nodeProbability * childFraction);
    }
    if (isNew) path.pop();
    zeroFractions[feature] = zeroFraction;
    oneFractions[feature] = oneFraction;
  };

  for (const tree of trees) visit(tree, 0, 1);
  return { baseline, values };
}
