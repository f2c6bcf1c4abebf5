import assert from 'node:assert/strict';
import { join } from 'node:path';
import { type Booster, formatXgboostJson, parseForest } from '../../harness/learn/booster.ts';
import { trainBooster } from '../../harness/learn/boosting.ts';
import { createPredictor } from '../../harness/learn/predictor.ts';
import { computeTreeShap } from '../../harness/learn/tree-shap.ts';
import { createHistoryFiller } from '../../harness/router/history.ts';
import { createStrategy, readModel, trainModel, writeModel } from '../../harness/router/model.ts';
import { FEATURES } from '../../harness/router/profile.ts';
import { assertClose } from '../learn/assert-close.ts';
import { createSyntheticData } from '../learn/synthetic.ts';
import { createSyntheticWorkload, ENGINES } from '../router/observations.ts';
import { createScratchDirectory } from '../support/files.ts';
import { callPython } from './python.ts';

interface Outputs {
  text: string;
  margins: number[];
  /** The baseline comes last in each row. */
  shap: number[][];
}

const TOLERANCE = 1e-5;

function assertAgrees(booster: Booster, rows: number[][], { margins, shap }: Outputs) {
  const forest = parseForest(booster);
  assertClose(rows.map(createPredictor(forest)), margins, TOLERANCE);
  rows.forEach((row, index) => {
    const { values, baseline } = computeTreeShap(forest, row);
    assertClose([...values, baseline], shap[index], TOLERANCE);
  });
}

const addMissingValues = (rows: number[][]) =>
  rows.map((row, index) =>
    row.map((value, feature) => ((index + 3 * feature) % 11 === 0 ? Number.NaN : value)),
  );

describe('XGBoost', () => {
  const { rows, classes, numbers, weights } = createSyntheticData(1, 1000);
  const heldOutRows = createSyntheticData(2, 100).rows;
  const testRows = [...heldOutRows, ...addMissingValues(heldOutRows.slice(0, 30))];

  for (const [objective, targets] of [
    ['binary:logistic', classes],
    ['reg:squarederror', numbers],
  ] as const) {
    it(`loads our ${objective} model, and agrees on predictions and SHAP values`, async () => {
      const booster = trainBooster({ rows, targets, weights }, { objective });
      assertAgrees(
        booster,
        testRows,
        await callPython('load_booster', { text: formatXgboostJson(booster), rows: testRows }),
      );
    });

    it(`trains a ${objective} model that we load and agree with`, async () => {
      const request = {
        rows: addMissingValues(rows),
        targets,
        weights,
        test: testRows,
        parameters: { objective },
      };
      const xgboostOutputs = await callPython<Outputs>('train_booster', request);
      assertAgrees(JSON.parse(xgboostOutputs.text), testRows, xgboostOutputs);
    });
  }

  it('grows the same trees when each value has a bin of its own', async () => {
    const roundedRows = rows.map((row) => row.map((value) => Math.round(Math.asinh(4 * value))));
    const monotone = [1, 0, 1, 0, -1, 0, 0, 0];
    const parameters = { objective: 'reg:squarederror', max_depth: 2, monotone_constraints: `(${monotone})` };
    const xgboostOutputs = await callPython<Outputs>('train_booster', {
      rows: roundedRows,
      targets: numbers,
      weights,
      test: roundedRows,
      parameters,
    });
    const actual = trainBooster(
      { rows: roundedRows, targets: numbers, weights },
      { objective: 'reg:squarederror', depth: 2, monotone },
    );
    assertClose(roundedRows.map(createPredictor(parseForest(actual))), xgboostOutputs.margins, 1e-4);
  });

  for (const [rowCount, featureCount] of [
    [300, 8],
    [1000, 30],
    [4000, 12],
  ]) {
    it(`has a held-out log loss within 5% of ours, on ${rowCount} rows of ${featureCount} features`, async () => {
      const train = createSyntheticData(3, rowCount, featureCount);
      const heldOut = createSyntheticData(4, 1500, featureCount);
      const objective = 'binary:logistic';
      const samples = { rows: train.rows, targets: train.classes };
      const xgboostOutputs = await callPython<Outputs>('train_booster', {
        ...samples,
        test: heldOut.rows,
        parameters: { objective },
      });
      const actual = heldOut.rows.map(createPredictor(parseForest(trainBooster(samples, { objective }))));
      const computeLogLoss = (margins: number[]) =>
        callPython<number>('log_loss', { targets: heldOut.classes, margins });
      const ratio = (await computeLogLoss(actual)) / (await computeLogLoss(xgboostOutputs.margins));
      assert.ok(Math.abs(ratio - 1) <= 0.05, `our log loss is ${ratio} times theirs`);
    });
  }

  it('loads the booster in a learned_xgb model file, and agrees with the explanations', async () => {
    const observations = createSyntheticWorkload(
      1,
      200,
      (features) => features.selectivity * features.max_hops < 0.05,
    );
    const file = join(createScratchDirectory(), 'learned_xgb.json');
    await writeModel(file, trainModel('learned_xgb', observations, { engines: ENGINES, seed: 1 }));
    const model = await readModel(file);
    const profile = createHistoryFiller(model.history)(
      observations.slice(0, 20).flatMap((query) => query.profile),
    );
    const rows = profile.map(({ features }) => FEATURES.map((name) => features[name]));
    const { shap } = await callPython<Outputs>('load_model_file', { file, rows });
    const actual = createStrategy(model).attribute?.(profile, ENGINES) ?? [];
    assertClose(
      actual.flatMap(({ contributions, baseline }) => [...Object.values(contributions), baseline]),
      shap.flat(),
      TOLERANCE,
    );
  });
});
