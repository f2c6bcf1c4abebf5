import assert from 'node:assert/strict';
import { expandWorkload } from '../../harness/bench/workload/workload.ts';
import { jsonRowsOf } from '../../harness/common/batch.ts';
import { queriesOf } from '../../harness/frontend/query.ts';
import { loadTimeFactors, measureProbeTimes } from '../../harness/router/calibration.ts';
import { type Client, connect } from '../../harness/router/client.ts';
import { createStrategy, readShippedModel, trainModel } from '../../harness/router/model.ts';
import { BUILT_IN_REGISTRY } from '../../harness/router/registry.ts';
import {
  type CostParameters,
  scaleCostTimes,
} from '../../harness/router/strategies/learned-cost/definition.ts';
import { createSyntheticObservation, ENGINES } from './observations.ts';

describe("an engine's own estimate", () => {
  /** The features are all equal, and the graph engine takes three times its estimate. */
  const createObservation = (estimateMs: number) => {
    const observation = createSyntheticObservation(`q${estimateMs}`, [
      { features: {}, sqlMs: 30, graphMs: 3 * estimateMs },
    ]);
    return {
      ...observation,
      profile: [{ ...observation.profile[0], engineEstimates: { ladybug: estimateMs } }],
    };
  };
  const observations = Array.from({ length: 60 }, (_, step) => createObservation(0.1 * 1.15 ** step));
  const model = trainModel('learned_cost', observations, { engines: ENGINES, seed: 1 });
  const decide = (estimateMs: number, parameters = model.parameters) =>
    createStrategy({ ...model, parameters }).decide(createObservation(estimateMs).profile, ENGINES);

  it('decides between engines, and the other is the alternative', () => {
    const [fast, slow] = [decide(2), decide(100)];
    assert.deepEqual([fast.assignment, fast.alternative.assignment], [['ladybug'], ['duckdb']]);
    assert.deepEqual([slow.assignment, slow.alternative.assignment], [['duckdb'], ['ladybug']]);
    assert.ok(Math.abs(slow.alternative.predictedMs / 300 - 1) < 0.25, `${slow.alternative.predictedMs} ms`);
  });

  it('is scaled by calibration', () => {
    const parameters = scaleCostTimes(model.parameters as CostParameters, (engine) =>
      engine === 'ladybug' ? 10 : 1,
    );
    const { assignment, alternative } = decide(2, parameters);
    assert.deepEqual(assignment, ['duckdb']);
    assert.ok(Math.abs(alternative.predictedMs / decide(2).predictedMs - 10) < 1e-6);
  });
});

describe('calibration', () => {
  it('runs once, never for a one-off query, and finds a machine that is far slower than the reference', async () => {
    const { adjacency } = await measureProbeTimes(['adjacency'], BUILT_IN_REGISTRY);
    const loadFactor = async (oneOff: boolean) =>
      (await loadTimeFactors({ adjacency: adjacency / 100 }, BUILT_IN_REGISTRY, oneOff))('adjacency');
    assert.equal(await loadFactor(true), 1);
    const factor = await loadFactor(false);
    assert.ok(factor > 10, String(factor));
    assert.equal(await loadFactor(true), factor);
  });

  it('has a reference for both default engines', async () => {
    for (const strategy of ['learned_cost', 'adaptive'])
      assert.deepEqual(Object.keys((await readShippedModel(strategy)).probeMs), ['duckdb', 'adjacency']);
  });
});

describe('the shipped model', () => {
  let client: Client;
  before(async () => {
    client = await connect('social', { parameters: { scale: 0.1 } });
  });
  after(() => client.close());

  it('costs a search by the hops that it takes, and not by its bound', async () => {
    const explainSearch = (max_hops: number) => {
      const start_vertex_filter = { column: 'id', value: 123 };
      const traversal = { start_vertex_filter, edge_label: 'KNOWS', direction: 'OUT', max_hops };
      return client.explain({ operations: [{ op_id: 't', type: 'TRAVERSAL', source: 'social', traversal }] });
    };
    const [bounded, unbounded] = [await explainSearch(100), await explainSearch(100_000)];
    assert.deepEqual(
      unbounded.stages.map(({ engine }) => engine),
      ['adjacency'],
    );
    assert.ok(unbounded.predictedSqlMs < 2 * bounded.predictedSqlMs);
  });

  it("answers seeded random queries as the SQL engine's unoptimized plan does", async () => {
    const generate = async (seed: number) =>
      (await expandWorkload([], client.dataset, { seed, random: { cypher: 8, sql: 4 } })).queries;
    const queries = await generate(1);
    assert.equal(queries.length, 12);
    assert.deepEqual(await generate(1), queries);
    assert.notDeepEqual(await generate(2), queries);
    for (const { content } of queries.slice(0, 8)) {
      const [query] = await queriesOf(content);
      const { batch } = await client.router.runUnoptimized(query, 'duckdb');
      assert.deepEqual((await client.query(query)).rows, jsonRowsOf(batch), JSON.stringify(content));
    }
  });
});
