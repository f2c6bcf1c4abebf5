import assert from 'node:assert/strict';
import fc from 'fast-check';
import { mean } from 'simple-statistics';
import { formatXgboostJson, parseForest } from '../../harness/learn/booster.ts';
import { type BoostingOptions, trainBooster } from '../../harness/learn/boosting.ts';
import { extractDecisionRules, trainDecisionTree } from '../../harness/learn/decision-tree.ts';
import { createPredictor } from '../../harness/learn/predictor.ts';
import { type Samples, sigmoid } from '../../harness/learn/samples.ts';
import { type Forest, isLeaf, type Tree } from '../../harness/learn/tree.ts';
import { computeTreeShap } from '../../harness/learn/tree-shap.ts';
import { assertClose } from './assert-close.ts';
import { createSyntheticData } from './synthetic.ts';

const SQUARED_ERROR_OPTIONS = { objective: 'reg:squarederror', trees: 60, rate: 0.2 } as const;
const trainPredictor = (samples: Samples, options: BoostingOptions) =>
  createPredictor(parseForest(trainBooster(samples, options)));

describe('boosting', () => {
  const { rows, numbers, classes } = createSyntheticData(1, 600);
  const heldOut = createSyntheticData(2, 200);

  it('takes the Newton step that the formula gives', () => {
    const samples = { rows: [[1], [2], [3], [4]], targets: [0, 0, 6, 6] };
    const predict = trainPredictor(samples, { ...SQUARED_ERROR_OPTIONS, trees: 1, depth: 1, rate: 0.5 });
    // Mean 3; each side has gradient 6 and hessian 2, so 0.5 * 6 / (2 + 1) = 1. The threshold is midway.
    assert.deepEqual([[0], [2.49], [2.5], [9]].map(predict), [2, 2, 4, 4]);
  });

  it('learns an interaction, in regression and in classification', () => {
    const predict = trainPredictor({ rows, targets: numbers }, SQUARED_ERROR_OPTIONS);
    assert.ok(mean(heldOut.rows.map((row, index) => (predict(row) - heldOut.numbers[index]) ** 2)) < 1);
    const classify = trainPredictor({ rows, targets: classes }, { objective: 'binary:logistic' });
    assert.ok(
      mean(heldOut.rows.map((row, index) => Number(Number(classify(row) > 0) === heldOut.classes[index]))) >
        0.75,
    );
  });

  it('counts a row of weight 2 twice, and one of weight 0 not at all', () => {
    const roundedRows = rows.slice(0, 90).map((row) => row.slice(0, 3).map((value) => Math.round(3 * value)));
    const weights = roundedRows.map((_, index) => index % 3);
    const rowIndexes = weights.flatMap((weight, index) => Array<number>(weight).fill(index));
    const repeatedSamples = {
      rows: rowIndexes.map((index) => roundedRows[index]),
      targets: rowIndexes.map((index) => numbers[index]),
    };
    const predictWeighted = trainPredictor(
      { rows: roundedRows, targets: numbers.slice(0, 90), weights },
      SQUARED_ERROR_OPTIONS,
    );
    assertClose(
      repeatedSamples.rows.map(predictWeighted),
      repeatedSamples.rows.map(trainPredictor(repeatedSamples, SQUARED_ERROR_OPTIONS)),
      1e-5,
    );
  });

  it('never violates a monotone constraint', () => {
    const predict = trainPredictor(
      { rows, targets: numbers },
      { ...SQUARED_ERROR_OPTIONS, monotone: [1, -1] },
    );
    const value = fc.double({ min: -1, max: 1, noNaN: true });
    const property = fc.property(fc.constantFrom(...heldOut.rows), value, value, (row, left, right) => {
      const [low, high] = [Math.min(left, right), Math.max(left, right)];
      assert.ok(predict(row.with(0, low)) <= predict(row.with(0, high)));
      assert.ok(predict(row.with(1, low)) >= predict(row.with(1, high)));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
    assert.ok(predict(heldOut.rows[0].with(0, -1)) < predict(heldOut.rows[0].with(0, 1)));
  });

  it('does not penalize predictions above a censored target', () => {
    const samples = { rows: [[0], [0], [0], [0]], targets: [10, 10, 2, 2] };
    const predict = trainPredictor(samples, {
      ...SQUARED_ERROR_OPTIONS,
      trees: 200,
      lowerBounds: [false, false, true, true],
    });
    assertClose([predict([0])], [10], 1e-3);
  });

  it('gives finite answers for one class, one row and no rows', () => {
    const options = { objective: 'binary:logistic', featureNames: ['x'] } as const;
    assert.ok(sigmoid(trainPredictor({ rows: [[1], [2]], targets: [1, 1] }, options)([5])) > 0.99);
    assert.ok(sigmoid(trainPredictor({ rows: [[1]], targets: [0] }, options)([5])) < 0.01);
    assert.ok(Number.isFinite(trainPredictor({ rows: [], targets: [] }, options)([5])));
  });

  it('separates adjacent 32-bit floats', () => {
    const samples = { rows: [[2 ** 24], [2 ** 24 + 2]], targets: [0, 1] };
    assertClose(samples.rows.map(trainPredictor(samples, SQUARED_ERROR_OPTIONS)), [0, 1], 0.01);
  });

  it('predicts the same after a JSON round trip, which writes floats with a decimal point', () => {
    const booster = trainBooster({ rows, targets: numbers }, SQUARED_ERROR_OPTIONS);
    const text = formatXgboostJson(booster);
    assert.match(text, /"sum_hessian":\[600\.0,/);
    const predict = createPredictor(parseForest(JSON.parse(text)));
    assert.deepEqual(rows.map(predict), rows.map(createPredictor(parseForest(booster))));
  });

  for (const [defect, from, to, message] of [
    ['a cycle', '"left_children":[1,', '"left_children":[0,', /broken tree, number 0/],
    ['a missing child', '"right_children":[2,', '"right_children":[999,', /broken tree/],
    ['an unknown feature', /"split_indices":\[\d/, '"split_indices":[8', /broken tree/],
    ['categories', '"split_type":[0', '"split_type":[1', /categorical/],
    ['another objective', 'reg:squarederror', 'count:poisson', /count:poisson/],
  ] as const) {
    it(`rejects a model with ${defect}`, () => {
      const text = formatXgboostJson(
        trainBooster({ rows, targets: numbers }, { ...SQUARED_ERROR_OPTIONS, trees: 2 }),
      );
      assert.throws(() => parseForest(JSON.parse(text.replace(from, to))), message);
    });
  }
});

describe('a decision tree', () => {
  it('converts to rules, merging ranges and same-class leaves', () => {
    const rows = [1, 2, 3, 4, 5, 6].flatMap((hops) => [0, 1, 2, 3].map((starts) => [hops, starts]));
    const targets = rows.map(([hops, starts]) => Number(hops >= 2 && hops <= 4 && starts < 3));
    const rules = extractDecisionRules(trainDecisionTree({ rows, targets }, { depth: 6, minLeaf: 1 }), [
      'hops',
      'starts',
    ]);
    assert.deepEqual(
      rules.filter(({ probability }) => probability > 0.5),
      [{ conditions: ['1.5 <= hops < 4.5', 'starts < 2.5'], probability: 1, weight: 9 }],
    );
    assert.equal(
      rules.reduce((sum, { weight }) => sum + weight, 0),
      rows.length,
    );
  });

  it('respects depth and minLeaf', () => {
    const { rows, classes } = createSyntheticData(3, 300);
    const tree = trainDecisionTree({ rows, targets: classes }, { depth: 3, minLeaf: 25 });
    assert.ok(tree.parents.length > 3 && tree.parents.length <= 15);
    assert.ok(Math.min(...tree.sum_hessian) >= 25);
  });
});

describe('TreeSHAP', () => {
  /** The mean output when only the features in the bit set `knownFeatures` are known. */
  const computeExpectation = (tree: Tree, node: number, row: number[], knownFeatures: number): number => {
    if (isLeaf(tree, node)) return tree.split_conditions[node];
    const children = [tree.left_children[node], tree.right_children[node]];
    const feature = tree.split_indices[node];
    if (knownFeatures & (1 << feature)) {
      return computeExpectation(
        tree,
        children[Number(Math.fround(row[feature]) >= tree.split_conditions[node])],
        row,
        knownFeatures,
      );
    }
    const parts = children.map(
      (child) => tree.sum_hessian[child] * computeExpectation(tree, child, row, knownFeatures),
    );
    return (parts[0] + parts[1]) / tree.sum_hessian[node];
  };
  const listPermutations = (items: number[]): number[][] =>
    items.length === 0
      ? [[]]
      : items.flatMap((item, index) =>
          listPermutations(items.toSpliced(index, 1)).map((rest) => [item, ...rest]),
        );
  const computeShapleyByDefinition = ({ trees }: Forest, row: number[]) => {
    const computeCoalitionValue = (knownFeatures: number[]) =>
      trees.reduce(
        (sum, tree) =>
          sum +
          computeExpectation(
            tree,
            0,
            row,
            knownFeatures.reduce((bits, featureIndex) => bits | (1 << featureIndex), 0),
          ),
        0,
      );
    const computeMarginalGain = (order: number[], index: number) =>
      computeCoalitionValue(order.slice(0, index + 1)) - computeCoalitionValue(order.slice(0, index));
    return row.map((_, feature) =>
      mean(
        listPermutations([...row.keys()]).map((order) => computeMarginalGain(order, order.indexOf(feature))),
      ),
    );
  };

  it('equals the mean over all orders of the features, and adds up to the prediction', () => {
    const { rows, numbers } = createSyntheticData(4, 200, 5);
    const forest = parseForest(
      trainBooster({ rows, targets: numbers }, { ...SQUARED_ERROR_OPTIONS, trees: 4, depth: 7 }),
    );
    for (const row of rows.slice(0, 8)) {
      const { baseline, values } = computeTreeShap(forest, row);
      assertClose(values, computeShapleyByDefinition(forest, row));
      assertClose([values.reduce((sum, value) => sum + value, baseline)], [createPredictor(forest)(row)]);
    }
  });
});
