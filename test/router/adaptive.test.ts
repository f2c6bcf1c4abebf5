import assert from 'node:assert/strict';
import { sum } from 'simple-statistics';
import { findMeasuredPlan, findOraclePlan } from '../../harness/bench/studies/scoring/outcomes.ts';
import { createStrategy, trainModel } from '../../harness/router/model.ts';
import type { Observation } from '../../harness/router/observation.ts';
import type { Features } from '../../harness/router/profile.ts';
import {
  type AdaptiveParameters,
  createOnlineRouter,
} from '../../harness/router/strategies/adaptive/definition.ts';
import type { Strategy } from '../../harness/router/strategies/strategy.ts';
import { createSyntheticObservation, createSyntheticWorkload, ENGINES } from './observations.ts';

const hasFewStarts = (features: Features) => features.selectivity < 0.01;
const trainTestModel = (name: string, observations: Observation[], settings = {}) =>
  trainModel(name, observations, { engines: ENGINES, seed: 1, settings });
const createTestRouter = (observations: Observation[], settings = {}) =>
  createOnlineRouter(trainTestModel('adaptive', observations, settings).parameters as AdaptiveParameters);

/** Serves each query, and gives the times. */
function serveQueries(strategy: Strategy, queries: Observation[]) {
  return queries.map((query) => {
    const { assignment } = strategy.decide(query.profile, ENGINES);
    const { ms } = findMeasuredPlan(query, assignment).plan;
    strategy.observe?.(query.profile, assignment, ms);
    return ms;
  });
}

const computeRegret = (strategy: Strategy, queries: Observation[]) =>
  sum(serveQueries(strategy, queries)) / sum(queries.map((query) => findOraclePlan(query).ms)) - 1;
const repeatObservation = (count: number, sqlMs: number, graphMs: number) =>
  Array<Observation>(count).fill(
    createSyntheticObservation('t', [{ features: { has_traversal: 1, max_hops: 2 }, sqlMs, graphMs }]),
  );

describe('adaptive', () => {
  const trainingObservations = createSyntheticWorkload(1, 200, hasFewStarts);

  it('decides as learned_cost does before the first observation', () => {
    const [adaptive, cost] = ['adaptive', 'learned_cost'].map((name) =>
      createStrategy(trainTestModel(name, trainingObservations)),
    );
    for (const { profile } of createSyntheticWorkload(2, 50, hasFewStarts)) {
      assert.deepEqual(
        adaptive.decide(profile, ENGINES).assignment,
        cost.decide(profile, ENGINES).assignment,
      );
    }
  });

  it('recovers within 200 queries when the engine that it chose gets slow', () => {
    const learner = createStrategy(trainTestModel('adaptive', trainingObservations));
    serveQueries(learner, createSyntheticWorkload(2, 500, hasFewStarts));
    serveQueries(
      learner,
      createSyntheticWorkload(3, 200, () => false),
    );
    const laterQueries = createSyntheticWorkload(4, 200, () => false);
    assert.ok(computeRegret(learner, laterQueries) < 0.05);
    assert.ok(
      computeRegret(createStrategy(trainTestModel('learned_cost', trainingObservations)), laterQueries) > 0.5,
    );
  });

  it('finds by exploring that the other engine got fast, and cannot without a budget', () => {
    const getLastLatency = (explorationBudget: number) =>
      serveQueries(
        createTestRouter(repeatObservation(10, 10, 20), { explorationBudget }),
        repeatObservation(200, 10, 1),
      ).at(-1);
    assert.equal(getLastLatency(0.05), 1);
    assert.equal(getLastLatency(0), 10);
  });

  it('does not explore for queries that rarely recur', () => {
    const queries = repeatObservation(400, 10, 60).map((query, index) => ({
      ...query,
      profile: [{ ...query.profile[0], shape: `s${index % 100}` }],
    }));
    assert.deepEqual(
      new Set(serveQueries(createTestRouter(repeatObservation(10, 10, 12)), queries)),
      new Set([10]),
    );
  });

  it('learns online without training data', () => {
    assert.equal(serveQueries(createTestRouter([]), repeatObservation(120, 10, 1)).at(-1), 1);
  });

  it('loses no more to exploration than its budget and one query', () => {
    const queries = repeatObservation(400, 10, 60).map((query, index) => ({
      ...query,
      profile: [{ ...query.profile[0], shape: `s${index % 10}` }],
    }));
    const router = createTestRouter(repeatObservation(10, 10, 12), {
      explorationBudget: 0.1,
      minObservations: 1000,
    });
    const lostMs = sum(serveQueries(router, queries)) - 400 * 10;
    assert.ok(lostMs > 300 && lostMs <= 0.1 * 400 * 10 + 50, `lost ${lostMs} ms`);
  });

  it('trains at observation 100 and then every 50, or as set', () => {
    const countTrainings = (count: number, settings = {}) => {
      const router = createTestRouter([], settings);
      serveQueries(router, repeatObservation(count, 5, 9));
      return router.counts.trained;
    };
    assert.deepEqual(
      [99, 100, 149, 150].map((count) => countTrainings(count)),
      [0, 1, 1, 2],
    );
    assert.equal(countTrainings(40, { minObservations: 20, retrainEvery: 10 }), 3);
  });

  it('ignores trials evicted from the window', () => {
    const router = createTestRouter([], {
      window: 20,
      minObservations: 20,
      retrainEvery: 20,
      explorationBudget: 0,
    });
    serveQueries(router, [...repeatObservation(100, 50, 99), ...repeatObservation(20, 5, 99)]);
    const { predictedMs = 0 } = router.decide(repeatObservation(1, 5, 99)[0].profile, {
      sql: 'duckdb',
      graph: ['ladybug'],
    });
    assert.ok(predictedMs > 4 && predictedMs < 6, `predicted ${predictedMs} ms`);
  });

  it('keeps its model when the new one is worse on the held-out rows', () => {
    const router = createTestRouter(repeatObservation(10, 10, 500), { explorationBudget: 0 });
    const [query] = repeatObservation(1, 10, 500);
    const initialDecision = router.decide(query.profile, ENGINES);
    // Every fifth row is held out. Those agree with the old model, and the others do not.
    for (let count = 1; count <= 100; count++)
      router.observe(query.profile, ['duckdb'], count % 5 === 0 ? 10 : 300);
    assert.deepEqual([router.counts.trained, router.counts.replaced], [1, 0]);
    assert.deepEqual(router.decide(query.profile, ENGINES), initialDecision);
  });

  it('never tries an engine that cannot run the fragment', () => {
    const support = { duckdb: 'whole', ladybug: 'none' } as const;
    const queries = repeatObservation(150, 10, 1).map((query) => ({
      ...query,
      profile: [{ ...query.profile[0], support }],
    }));
    assert.deepEqual(
      new Set(serveQueries(createTestRouter(repeatObservation(10, 10, 1)), queries)),
      new Set([10]),
    );
  });
});
