import assert from 'node:assert/strict';
import { createStrategy, trainModel } from '../../harness/router/model.ts';
import { toLog } from '../../harness/router/profile.ts';
import { findCheapestAssignment } from '../../harness/router/strategies/learned-cost/assignment-search.ts';
import { createSyntheticObservation, ENGINES } from './observations.ts';

/** SQL has a fixed cost and the graph engine a per-vertex cost. They are equal at 5,000 vertices. */
const createTraversalObservation = (reachedCount: number, graphMs = 0.2 + reachedCount / 1000) =>
  createSyntheticObservation(`search-${reachedCount}`, [
    { features: { has_traversal: 1, reached_log: toLog(reachedCount) }, sqlMs: 5.2, graphMs },
  ]);
const SIZES = Array.from({ length: 80 }, (_, step) => 10 * 1.12 ** step);
const trainStrategy = (observations: ReturnType<typeof createTraversalObservation>[], settings = {}) =>
  createStrategy(trainModel('learned_cost', observations, { engines: ENGINES, seed: 1, settings }));

describe('learned_cost', () => {
  const strategy = trainStrategy(SIZES.map((size) => createTraversalObservation(size)));
  const chooseEngine = (reachedCount: number, candidateStrategy = strategy) =>
    candidateStrategy.decide(createTraversalObservation(reachedCount).profile, ENGINES).assignment[0];

  it('predicts the time, and changes engine where the costs cross', () => {
    assert.deepEqual([chooseEngine(1500), chooseEngine(15_000)], ['ladybug', 'duckdb']);
    const { predictedMs = 0 } = strategy.decide(createTraversalObservation(1500).profile, ENGINES);
    assert.ok(Math.abs(predictedMs / 1.7 - 1) < 0.25, `${predictedMs} ms`);
  });

  it('explains a prediction by parts that add up to it', () => {
    const { profile } = createTraversalObservation(1500);
    const [{ baseline, contributions }] = strategy.attribute?.(profile, ENGINES) ?? [];
    const logMs = Object.values(contributions).reduce((total, part) => total + part, baseline);
    assert.ok(Math.abs(logMs - Math.log(strategy.decide(profile, ENGINES).predictedMs ?? 0)) < 1e-4);
  });

  it('chooses SQL with high caution, outside the training range, and for an untrained engine', () => {
    assert.equal(
      chooseEngine(
        1500,
        trainStrategy(
          SIZES.map((size) => createTraversalObservation(size)),
          { caution: 100 },
        ),
      ),
      'duckdb',
    );
    const alwaysFaster = trainStrategy(SIZES.map((size) => createTraversalObservation(size, 0.01)));
    assert.deepEqual(
      [chooseEngine(1e5, alwaysFaster), chooseEngine(1e8, alwaysFaster)],
      ['ladybug', 'duckdb'],
    );
    assert.deepEqual(
      strategy.decide(createTraversalObservation(10).profile, { sql: 'duckdb', graph: ['neo4j'] }).assignment,
      ['duckdb'],
    );
  });

  it('finds a mixed plan among any number of engines, also with too many assignments to enumerate', () => {
    for (const length of [3, 9]) {
      const best = Array.from({ length }, (_, index) => 'abc'[index % 3]);
      const computeCost = (assignment: readonly string[]) =>
        1 + assignment.filter((engine, index) => engine !== best[index]).length;
      assert.deepEqual(
        findCheapestAssignment(
          best.map(() => ['a', 'b', 'c']),
          computeCost,
        ),
        best,
      );
    }
  });
});
