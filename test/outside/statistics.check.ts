import { computeCorrelationMatrix, computeVarianceInflation } from '../../harness/learn/collinearity.ts';
import { trainDecisionTree } from '../../harness/learn/decision-tree.ts';
import { fitLogistic, type LinearModel } from '../../harness/learn/linear.ts';
import { computeClassificationScores, computeConfusionMatrix } from '../../harness/learn/metrics.ts';
import { createPredictor } from '../../harness/learn/predictor.ts';
import { assertClose } from '../learn/assert-close.ts';
import { createSyntheticData } from '../learn/synthetic.ts';
import { callPython } from './python.ts';

const { rows: raw, classes, numbers, weights } = createSyntheticData(5, 600);
const rows = raw.map((row) => [...row.map(Math.asinh), 7 + row[0] + 0.3 * row[1] + 0.1 * row[4] ** 2]);
const flattenModel = ({ intercept, coefficients }: LinearModel) => [intercept, ...coefficients];

describe('statsmodels', () => {
  it('agrees on variance inflation factors', async () => {
    const actual = computeVarianceInflation(computeCorrelationMatrix(rows)).map((inflation) =>
      inflation.kind === 'finite' ? inflation.factor : Number.NaN,
    );
    assertClose(actual, await callPython('inflation', { rows }), 1e-6);
  });

  it('agrees on logistic regression without a penalty', async () => {
    const samples = { rows, targets: classes };
    assertClose(
      flattenModel(fitLogistic(samples, { l2: 0 })),
      await callPython('unpenalised_logistic', samples),
      1e-6,
    );
  });
});

describe('scikit-learn', () => {
  it('agrees on accuracy, precision, recall and F1', async () => {
    const actual = classes.map(Boolean);
    const predicted = numbers.map((value) => value > 0.5);
    const { accuracy, precision, recall, f1 } = computeClassificationScores(
      computeConfusionMatrix(actual, predicted),
    );
    assertClose([accuracy, precision, recall, f1], await callPython('scores', { actual, predicted }), 1e-12);
  });

  for (const l2 of [0.01, 1, 50]) {
    it(`agrees on weighted logistic regression with a penalty of ${l2}`, async () => {
      const labeledSamples = { rows, targets: classes, weights };
      assertClose(
        flattenModel(fitLogistic(labeledSamples, { l2 })),
        await callPython('logistic', { ...labeledSamples, l2 }),
        1e-6,
      );
    });
  }

  it('grows the same decision tree', async () => {
    const testRows = createSyntheticData(6, 300).rows;
    const samples = { rows: raw, targets: classes };
    const trees = [trainDecisionTree(samples, { depth: 4, minLeaf: 20 })];
    const expected = await callPython('decision_tree', {
      ...samples,
      test: testRows,
      depth: 4,
      min_leaf: 20,
    });
    assertClose(testRows.map(createPredictor({ base: 0, featureCount: 8, trees })), expected, 1e-6);
  });
});
