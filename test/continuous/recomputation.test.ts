import assert from 'node:assert/strict';
import fc from 'fast-check';
import { getDefaultResources } from '../../harness/common/resources.ts';
import { duckdb } from '../../harness/engines/duckdb/definition.ts';
import type { Engine } from '../../harness/engines/engine.ts';
import { collectResult } from '../../harness/engines/results.ts';
import { bindQuery, queriesOf } from '../../harness/frontend/query.ts';
import { watch } from '../../harness/modes/continuous/open-watcher.ts';
import { listNodes } from '../../harness/plan/walk.ts';
import { assertAnswer } from '../engines/suite/answers.ts';
import {
  aggregate,
  buildQuery,
  createColumnTest,
  join,
  map,
  traverse,
} from '../engines/suite/build-query.ts';
import { createQueryArbitrary } from '../engines/suite/random-queries.ts';
import { Bag } from './bag.ts';
import { createFixtureHistory } from './history.ts';

const SEED = Number(process.env.HIFUN_TEST_SEED ?? 7);
const QUERY_COUNT = Number(process.env.HIFUN_TEST_QUERIES ?? 120);

describe('a maintained answer, against recomputation in DuckDB after every batch', () => {
  let history: Awaited<ReturnType<typeof createFixtureHistory>>;
  const engines: Engine[] = [];

  before(async () => {
    history = await createFixtureHistory(SEED, [3, 25, 6, 60]);
    for (const { dataset } of history.steps) {
      engines.push(await duckdb.open(dataset, { resources: getDefaultResources(), oneOff: true }));
    }
  });
  after(() => Promise.all(engines.map((engine) => engine.close())));

  async function assertMaintainedAnswers(contents: object[], engine?: string) {
    const namedQueries = contents.map((content, index) => ({ ...content, query_id: `q${index}` }));
    const queries = (await queriesOf(namedQueries)).filter((query) =>
      listNodes(bindQuery(query, history.first)).every(({ kind }) => kind !== 'sort'),
    );
    assert.ok(queries.length >= contents.length / 2);
    const watcher = await watch(history.first, queries, { engine });
    const bags = watcher.snapshot().map((batch) => new Bag(batch));
    for (const [step, { updates }] of history.steps.entries()) {
      for (const update of updates) watcher.apply(update);
      const [changes, snapshots] = [await watcher.commit(), watcher.snapshot()];
      for (const [index, query] of queries.entries()) {
        const plan = bindQuery(query, history.first);
        const { batch } = await collectResult(engines[step], plan, { inputs: new Map() });
        try {
          bags[index].apply(changes[index]);
          assertAnswer(bags[index].batch, batch, plan);
          assertAnswer(snapshots[index], batch, plan);
          assert.equal(watcher.answers[index].rowCount, batch.rowCount);
        } catch (cause) {
          throw new Error(
            `Batch ${step} of ${JSON.stringify(namedQueries[Number(query.id.slice(1))], (_, value) => (typeof value === 'bigint' ? `${value}` : value))}`,
            { cause },
          );
        }
      }
    }
    await watcher.close();
  }

  const allAggregateCalls = ['age', 'balance', 'rating'].flatMap((column) =>
    ['SUM', 'AVG', 'MIN', 'MAX', 'COUNT', 'COUNT_DISTINCT'].map((func) => [func, column]),
  );
  const createEdgeAlias = (name: string) =>
    map('link', { rename: { src: `${name}1`, dst: `${name}2`, kind: `${name}3` } });
  const triangles = join(
    join(createEdgeAlias('a'), 'INNER', createEdgeAlias('b'), ['a2', 'b1']),
    'INNER',
    createEdgeAlias('c'),
    [
      ['b2', 'a1'],
      ['c1', 'c2'],
    ],
  );
  const fixedQueries = [
    aggregate('person', [], ['COUNT', '*'], ...allAggregateCalls),
    aggregate('person', ['city'], ['MIN', 'name'], ['MAX', 'seen'], ...allAggregateCalls),
    aggregate('person', ['active'], ['SUM', 'balance'], ['AVG', 'age'], ['COUNT', 'city']),
    aggregate(aggregate(triangles, ['a1'], ['COUNT', '*', 'n']), [], ['MAX', 'n'], ['SUM', 'n']),
    triangles,
    ...['OUT', 'IN', 'BOTH'].flatMap((direction) => [
      traverse('rail', {
        start_vertex_filter: createColumnTest('position', 'IN', [3, 30, 45]),
        edge_label: 'NEXT',
        direction,
        max_hops: 20,
        distance_as: 'hops',
      }),
      traverse('social', {
        start_vertex_filter: createColumnTest('age', '>', 25),
        edge_label: 'KNOWS',
        direction,
        min_hops: 1,
        max_hops: 3,
        return_fields: ['name'],
      }),
    ]),
  ].map(buildQuery);

  it('holds for every function, self-joins and deep traversals', () => assertMaintainedAnswers(fixedQueries));

  it('holds for random queries', () =>
    assertMaintainedAnswers(
      fc.sample(createQueryArbitrary(history.first), { seed: SEED, numRuns: QUERY_COUNT }),
    ));

  it('holds when DuckDB aggregates each batch', () => {
    const random = fc.sample(createQueryArbitrary(history.first), {
      seed: SEED + 1,
      numRuns: QUERY_COUNT / 4,
    });
    return assertMaintainedAnswers([...fixedQueries.slice(0, 4), ...random], 'duckdb');
  });
});
