import assert from 'node:assert/strict';
import { mean } from 'simple-statistics';
import { computeHistory, createHistoryFiller, fillHeldOutHistory } from '../../harness/router/history.ts';
import { createStrategy, loadDefaultStrategy, trainModel } from '../../harness/router/model.ts';
import type { Observation } from '../../harness/router/observation.ts';
import type { Features } from '../../harness/router/profile.ts';
import type { Strategy, TrainingOptions } from '../../harness/router/strategies/strategy.ts';
import { createSyntheticObservation, createSyntheticWorkload, ENGINES } from './observations.ts';

const CLASSIFIERS = ['logreg', 'learned_dt', 'learned_xgb'];
const TRAVERSAL = { has_traversal: 1, max_hops: 2, avg_degree: 5, selectivity: 0.01 };

const trainTestModel = (name: string, observations: Observation[], options: Partial<TrainingOptions> = {}) =>
  trainModel(name, observations, { engines: ENGINES, seed: 1, ...options });
const trainStrategy = (...args: Parameters<typeof trainTestModel>) => createStrategy(trainTestModel(...args));
const chooseEngine = (strategy: Strategy, features: Partial<Features>) =>
  strategy.decide(createSyntheticObservation('new', [{ features, sqlMs: 1, graphMs: 1 }]).profile, ENGINES)
    .assignment[0];
const computeAccuracy = (strategy: Strategy, observations: Observation[]) =>
  mean(
    observations.flatMap(({ profile, fragments }) =>
      strategy
        .decide(profile, ENGINES)
        .assignment.map((engine, index) =>
          Number((engine === 'ladybug') === (fragments[index].label === 'GRAPH')),
        ),
    ),
  );

describe('fixed rules', () => {
  it('choose the SQL engine or the first graph engine', async () => {
    const [{ profile }] = createSyntheticWorkload(1, 1, () => true);
    const engines = { sql: 'postgres', graph: ['neo4j', 'adjacency'] };
    const getAssignment = async (name: string) =>
      (await loadDefaultStrategy(name)).decide(profile, engines).assignment;
    assert.deepEqual(await getAssignment('always_sql'), ['postgres', 'postgres']);
    assert.deepEqual(await getAssignment('always_graph'), ['neo4j', 'neo4j']);
    assert.deepEqual(await getAssignment('trivial_rule'), ['neo4j', 'postgres']);
  });
});

describe('threshold', () => {
  const groundTruths: Record<string, (features: Features) => boolean> = {
    'all three from below': (f) => f.avg_degree >= 5 && f.max_hops >= 2 && f.selectivity >= 0.001,
    'low selectivity alone': (f) => f.selectivity <= 0.01,
    'mixed directions': (f) => f.avg_degree <= 10 && f.max_hops >= 3,
    'a threshold off the fixed grid': (f) => f.max_hops >= 5,
    always: () => true,
    never: () => false,
  };
  for (const [name, groundTruth] of Object.entries(groundTruths)) {
    it(`finds the rule: ${name}`, () => {
      assert.equal(
        computeAccuracy(
          trainStrategy('threshold', createSyntheticWorkload(1, 300, groundTruth)),
          createSyntheticWorkload(2, 200, groundTruth),
        ),
        1,
      );
    });
  }

  it('omits unnecessary conditions, also when tuned on the validation split alone', () => {
    const observations = createSyntheticWorkload(1, 600, groundTruths['low selectivity alone']);
    for (const tuneOn of ['all', 'validation']) {
      assert.deepEqual(trainTestModel('threshold', observations, { settings: { tuneOn } }).parameters, {
        conditions: [{ feature: 'selectivity', comparison: '<=', value: 0.01 }],
        tunedFor: 'regret',
      });
    }
  });

  it('keeps the rule for regret when the one for F1 risks a slow query', () => {
    const observations = Array.from({ length: 100 }, (_, index) =>
      createSyntheticObservation(`t${index % 10}`, [
        {
          features: { ...TRAVERSAL, max_hops: index < 50 ? 1 : 4 },
          sqlMs: 10,
          graphMs: index < 90 ? 5 : 900,
        },
      ]),
    );
    const deepTraversal = { ...TRAVERSAL, max_hops: 4 };
    assert.equal(
      chooseEngine(
        trainStrategy('threshold', observations, { settings: { objective: 'f1' } }),
        deepTraversal,
      ),
      'ladybug',
    );
    assert.equal(chooseEngine(trainStrategy('threshold', observations), deepTraversal), 'duckdb');
    assert.equal(
      chooseEngine(trainStrategy('threshold', observations), { ...TRAVERSAL, max_hops: 1 }),
      'ladybug',
    );
  });

  it('scores whole plans, and fragments alone where a plan was not measured', () => {
    const observation = createSyntheticObservation('t', [{ features: TRAVERSAL, sqlMs: 10, graphMs: 5 }]);
    const [sql, graph] = observation.plans;
    const chooseEngineForPlans = (plans: Observation['plans']) =>
      chooseEngine(trainStrategy('threshold', [{ ...observation, plans }]), TRAVERSAL);
    assert.equal(chooseEngineForPlans([sql, { ...graph, selectionMs: 50 }]), 'duckdb');
    assert.equal(chooseEngineForPlans([sql]), 'ladybug');
  });
});

for (const name of CLASSIFIERS) {
  describe(name, () => {
    const groundTruth = (features: Features) => features.reached_log < 2;
    const observations = createSyntheticWorkload(1, 200, groundTruth);
    const testObservations = createSyntheticWorkload(2, 100, groundTruth);

    it('learns a boundary that threshold cannot express, unless its feature is withheld', () => {
      assert.ok(computeAccuracy(trainStrategy(name, observations), testObservations) > 0.95);
      assert.ok(
        computeAccuracy(
          trainStrategy(name, observations, { features: ['has_traversal', 'max_hops'] }),
          testObservations,
        ) < 0.85,
      );
    });

    it('leaves ties out', () => {
      const tie = createSyntheticObservation('tie', [{ features: { reached_log: 1 }, sqlMs: 4, graphMs: 4 }]);
      const options = { features: ['reached_log', 'has_traversal'] } as const;
      const withTies = [...observations, ...Array<Observation>(50).fill(tie)];
      assert.deepEqual(
        trainTestModel(name, withTies, options).parameters,
        trainTestModel(name, observations, options).parameters,
      );
    });

    it('handles one class, one row and no rows', () => {
      const createObservation = (graphMs: number, max_hops = 1) =>
        createSyntheticObservation('t', [{ features: { max_hops }, sqlMs: 5, graphMs }]);
      assert.equal(
        chooseEngine(
          trainStrategy(name, [createObservation(1), createObservation(1, 2), createObservation(2, 3)]),
          TRAVERSAL,
        ),
        'ladybug',
      );
      assert.equal(chooseEngine(trainStrategy(name, [createObservation(9)]), TRAVERSAL), 'duckdb');
      assert.equal(chooseEngine(trainStrategy(name, [createObservation(5)]), TRAVERSAL), 'duckdb');
      assert.equal(chooseEngine(trainStrategy(name, []), TRAVERSAL), 'duckdb');
    });

    it('can let one large loss outweigh several small wins', () => {
      const rows = [4, 4, 4, 500].map((graphMs) =>
        createSyntheticObservation('t', [{ features: TRAVERSAL, sqlMs: 5, graphMs }]),
      );
      assert.equal(chooseEngine(trainStrategy(name, rows), TRAVERSAL), 'ladybug');
      assert.equal(
        chooseEngine(trainStrategy(name, rows, { settings: { weighting: 'speed-up' } }), TRAVERSAL),
        'duckdb',
      );
    });

    it('gives SHAP values that add up to its decision', () => {
      const strategy = trainStrategy(name, observations);
      for (const { profile } of testObservations.slice(0, 20)) {
        const attributedAssignment = strategy
          .attribute?.(profile, ENGINES)
          .map(({ baseline, contributions, unit }) => {
            const output = Object.values(contributions).reduce((sum, value) => sum + value, baseline);
            assert.equal(contributions.max_degree, 0);
            return output > (unit.startsWith('probability') ? 0.5 : 0) ? 'ladybug' : 'duckdb';
          });
        assert.deepEqual(attributedAssignment, strategy.decide(profile, ENGINES).assignment);
      }
    });
  });
}

describe('settings', () => {
  it('default to 200 trees of depth 5 at rate 0.05', () => {
    const { trees, depth, rate } = trainTestModel('learned_xgb', []).training.settings;
    assert.deepEqual([trees, depth, rate], [200, 5, 0.05]);
  });

  it('are refused when misspelt or out of range', () => {
    assert.throws(
      () => trainTestModel('learned_xgb', [], { settings: { tress: 3 } }),
      /Did you mean "trees"/,
    );
    assert.throws(() => trainTestModel('learned_xgb', [], { settings: { rate: 0 } }), /rate must be > 0/);
    assert.throws(
      () => trainTestModel('always_sql', [], { settings: { depth: 1 } }),
      /unknown setting "depth"/,
    );
    assert.throws(() => trainTestModel('learned_xbg', []), /Did you mean "learned_xgb"/);
  });
});

describe('history', () => {
  const createQueryObservation = (template: string, graphMs: number) =>
    createSyntheticObservation(template, [{ features: TRAVERSAL, sqlMs: 100, graphMs }]);
  const getHistoryFeatures = ([{ features }]: Observation['profile']) => [
    features.hist_avg_runtime_ms,
    features.hist_runtime_variance,
  ];

  it("holds the faster engine's times by fragment shape, and 0 for a new shape", () => {
    const fillHistory = createHistoryFiller(
      computeHistory([createQueryObservation('a', 2), createQueryObservation('b', 6)]),
    );
    assert.deepEqual(getHistoryFeatures(fillHistory(createQueryObservation('c', 1).profile)), [4, 4]);
    const other = createSyntheticObservation('d', [
      { features: { hist_avg_runtime_ms: 9 }, sqlMs: 1, graphMs: 1 },
    ]);
    assert.deepEqual(getHistoryFeatures(fillHistory(other.profile)), [0, 0]);
  });

  it("keeps a row's own template and shape out of its features", () => {
    const sameShapeObservation = { ...createQueryObservation('twin', 50), shape: 'a' };
    const filledObservations = fillHeldOutHistory([
      createQueryObservation('a', 2),
      createQueryObservation('a', 4),
      sameShapeObservation,
      createQueryObservation('b', 8),
    ]);
    assert.deepEqual(
      filledObservations.slice(0, 3).map(({ profile }) => getHistoryFeatures(profile)),
      [
        [8, 0],
        [8, 0],
        [8, 0],
      ],
    );
    assert.deepEqual(
      getHistoryFeatures(
        fillHeldOutHistory([createQueryObservation('a', 2), createQueryObservation('a', 4)])[0].profile,
      ),
      [0, 0],
    );
  });

  it('cannot leak a label to a model', () => {
    const observations = Array.from({ length: 200 }, (_, index) => {
      const observation = createQueryObservation(`t${index % 20}`, index % 2 ? 2 : 900);
      return { ...observation, profile: [{ ...observation.profile[0], shape: observation.template }] };
    });
    assert.equal(computeAccuracy(trainStrategy('learned_dt', observations), observations), 0.5);
  });
});
