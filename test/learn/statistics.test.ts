import assert from 'node:assert/strict';
import { computeCorrelationMatrix, computeVarianceInflation } from '../../harness/learn/collinearity.ts';
import { computeLinearOutput, fitLogistic } from '../../harness/learn/linear.ts';
import { computeClassificationScores, computeConfusionMatrix } from '../../harness/learn/metrics.ts';
import { assertClose } from './assert-close.ts';
import { createSyntheticData } from './synthetic.ts';

const { rows, classes } = createSyntheticData(1, 200, 4);

describe('linear models', () => {
  it('finds the weighted log-odds of two groups', () => {
    const samples = { rows: [[0], [0], [1], [1]], targets: [0, 1, 0, 1], weights: [3, 1, 1, 2] };
    const model = fitLogistic(samples, { l2: 0 });
    assertClose(
      [computeLinearOutput(model, [0]), computeLinearOutput(model, [1])],
      [Math.log(1 / 3), Math.log(2)],
      1e-7,
    );
  });

  it('splits a coefficient equally between duplicate features, and gives 0 to a constant', () => {
    const fitCoefficients = (data: number[][]) =>
      fitLogistic({ rows: data, targets: classes }, { l2: 0 }).coefficients;
    const [singleCoefficient] = fitCoefficients(rows.map(([a]) => [a]));
    assertClose(
      fitCoefficients(rows.map(([a]) => [a, a, 0.1])),
      [singleCoefficient / 2, singleCoefficient / 2, 0],
      1e-7,
    );
  });

  it('does not depend on units when standardized', () => {
    const computeOutputs = (data: number[][]) => {
      const model = fitLogistic({ rows: data, targets: classes }, { l2: 5, standardise: true });
      return data.map((row) => computeLinearOutput(model, row));
    };
    assertClose(
      computeOutputs(rows.map((row) => row.map((value) => 1000 * value + 7))),
      computeOutputs(rows),
      1e-7,
    );
  });

  it('stays finite when the classes are separable, or there is only one', () => {
    const separable = fitLogistic({ rows: [[0], [1], [2], [3]], targets: [0, 0, 1, 1] }, { l2: 0 });
    assert.ok(computeLinearOutput(separable, [1]) < -5 && computeLinearOutput(separable, [2]) > 5);
    const single = computeLinearOutput(fitLogistic({ rows: [[0], [1]], targets: [1, 1] }, { l2: 1 }), [9]);
    assert.ok(Number.isFinite(single) && single > 5);
  });
});

describe('variance inflation', () => {
  const computeInflation = (data: number[][]) => computeVarianceInflation(computeCorrelationMatrix(data));
  const computeFactors = (data: number[][]) =>
    computeInflation(data).map((inflation) => (inflation.kind === 'finite' ? inflation.factor : 0));

  it('is 1 / (1 - r²) for two features, regardless of their means', () => {
    // Their correlation is 0.6.
    const pairs = [1, 2, 3, 4].map((value, index) => [1000 + value, [2, 1, 4, 3][index] - 500]);
    assertClose(computeFactors(pairs), [1 / 0.64, 1 / 0.64]);
  });

  it('identifies constant features and each collinear group', () => {
    const data = rows.map(([a, b, steps, size]) => [a, b, 1 + a - 2 * b, 0.1, steps, size, size / 3]);
    const [first, , , constant, independent, , copy] = computeInflation(data);
    assert.deepEqual(first, { kind: 'collinear', partners: [1, 2] });
    assert.deepEqual(constant, { kind: 'constant' });
    assert.deepEqual(copy, { kind: 'collinear', partners: [5] });
    assertClose([independent.kind === 'finite' ? independent.factor : 0], [computeFactors(rows)[2]]);
  });

  it('classifies every feature of a single row as constant', () => {
    assert.deepEqual(computeInflation([[1, 2]]), [{ kind: 'constant' }, { kind: 'constant' }]);
  });
});

describe('classification scores', () => {
  it('follow from the confusion matrix', () => {
    const confusion = computeConfusionMatrix(
      [true, true, true, false, false],
      [true, false, false, true, false],
    );
    assert.deepEqual(confusion, { truePositives: 1, falsePositives: 1, falseNegatives: 2, trueNegatives: 1 });
    assert.deepEqual(computeClassificationScores(confusion), {
      accuracy: 0.4,
      precision: 0.5,
      recall: 1 / 3,
      f1: 0.4,
    });
  });

  it('have no F1 without any positive', () => {
    assert.ok(Number.isNaN(computeClassificationScores(computeConfusionMatrix([false], [false])).f1));
  });
});
