import assert from 'node:assert/strict';
import { mean } from 'simple-statistics';
import {
  computeMetrics,
  computeOutcome,
  findOraclePlan,
} from '../../harness/bench/studies/scoring/outcomes.ts';
import {
  applyHolmCorrection,
  computeBootstrapEstimate,
  computeSignFlipPValue,
} from '../../harness/bench/studies/statistics/bootstrap.ts';
import { createSyntheticObservation, ENGINES } from '../router/observations.ts';

const createObservation = (sqlMs: number, graphMs: number) =>
  createSyntheticObservation('t', [{ features: {}, sqlMs, graphMs }]);
const createDecision = (engine: string, decisionMs = 0) => ({ assignment: [engine], decisionMs });

describe('scoring', () => {
  it('adds decision time to plan time, treats GRAPH as positive and excludes ties', () => {
    const metrics = computeMetrics([
      computeOutcome(createObservation(10, 2), createDecision('ladybug', 0.5), ENGINES),
      computeOutcome(createObservation(10, 2), createDecision('duckdb', 0.5), ENGINES),
      computeOutcome(createObservation(1, 9), createDecision('ladybug', 0.5), ENGINES),
      computeOutcome(createObservation(1, 9), createDecision('duckdb', 0.5), ENGINES),
      computeOutcome(createObservation(1, 9), createDecision('duckdb', 0.5), ENGINES),
      computeOutcome(createObservation(3, 3), createDecision('ladybug', 0.5), ENGINES),
    ]);
    const { totalMs, regret, speedup, accuracy, f1 } = metrics;
    assert.deepEqual(
      { totalMs, regret, speedup, accuracy, f1 },
      { totalMs: 29, regret: 29 / 10 - 1, speedup: 26 / 29, accuracy: 3 / 5, f1: 0.5 },
    );
  });

  it('lets the oracle choose on one set of samples and scores it on the other', () => {
    const query = createObservation(5, 4);
    const plans = [{ ...query.plans[0], selectionMs: 3 }, query.plans[1]];
    assert.equal(computeOutcome({ ...query, plans }, createDecision('ladybug'), ENGINES).oracleMs, 5);
  });

  it('counts a stopped plan at its bound, and never makes it the oracle', () => {
    const query = createObservation(300, 250);
    const stoppedQuery = { ...query, plans: [query.plans[0], { ...query.plans[1], lowerBound: true }] };
    const { totalMs, lowerBounds } = computeOutcome(stoppedQuery, createDecision('ladybug'), ENGINES);
    assert.deepEqual([totalMs, lowerBounds, findOraclePlan(stoppedQuery).ms], [250, 1, 300]);
  });

  it('counts a fallback, at the time of the plan that it falls back to', () => {
    const query = createObservation(5, 1);
    const assignments = [...query.plans[0].assignments, { engines: ['ladybug'], fallbacks: 1 }];
    const { totalMs, fallbacks } = computeOutcome(
      { ...query, plans: [{ ...query.plans[0], assignments }] },
      createDecision('ladybug'),
      ENGINES,
    );
    assert.deepEqual([totalMs, fallbacks], [5, 1]);
  });

  it('excludes a partial-pushdown engine from the single-engine baselines', () => {
    const engines = { sql: 'duckdb', graph: ['adjacency', 'ladybug'] };
    assert.deepEqual(
      computeOutcome(createObservation(5, 4), createDecision('duckdb'), engines).singleMs,
      [5, 4],
    );
  });

  it('refuses to score a choice that was not measured', () => {
    assert.throws(() => computeOutcome(createObservation(1, 2), createDecision('neo4j'), ENGINES), {
      code: 'unmeasured_plan',
    });
  });
});

describe('intervals and tests', () => {
  const values = Array.from({ length: 100 }, (_, index) => index);

  it('gives a mean the interval of the normal approximation', () => {
    const { value, low, high } = computeBootstrapEstimate(
      values.map((value) => [value]),
      mean,
      1,
    );
    const halfWidth = (1.96 * Math.sqrt((100 ** 2 - 1) / 12)) / 10;
    assert.equal(value, 49.5);
    assert.ok(
      Math.abs(low - (value - halfWidth)) < 0.5 && Math.abs(high - (value + halfWidth)) < 0.5,
      `${low} ${high}`,
    );
  });

  it('does not narrow the interval for repeated values within a template', () => {
    const computeEstimate = (repeats: number) =>
      computeBootstrapEstimate(
        values.map((value) => Array(repeats).fill(value)),
        mean,
        1,
      );
    assert.deepEqual(computeEstimate(4), computeEstimate(1));
  });

  it('gives one template no interval', () => {
    assert.deepEqual(computeBootstrapEstimate([[1, 3]], mean, 1), {
      value: 2,
      low: Number.NaN,
      high: Number.NaN,
    });
  });

  it('agrees with the exact sign-flip probabilities', () => {
    assert.ok(Math.abs(computeSignFlipPValue([0.1, 0.2, 0.3, 0.4], 1) - 2 / 16) < 0.02);
    assert.equal(computeSignFlipPValue([0, 0, 0], 1), 1);
    assert.equal(computeSignFlipPValue([2, -2], 1), 1);
  });

  it("applies Holm's correction", () => {
    assert.deepEqual(applyHolmCorrection([0.125, 0.5, 0.03125, 0.15625]), [0.375, 0.5, 0.125, 0.375]);
  });
});
