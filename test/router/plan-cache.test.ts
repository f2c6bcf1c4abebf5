import assert from 'node:assert/strict';
import { formatDisplayValue } from '../../harness/common/display-text.ts';
import { duckdb } from '../../harness/engines/duckdb/definition.ts';
import {
  connect,
  type EngineDefinition,
  openDataset,
  type ParameterValues,
  type ParsedQuery,
  parseQueries,
  queriesOf,
  withParameters,
} from '../../harness/index.ts';
import { Client } from '../../harness/router/client.ts';
import type { LoadedPlugin } from '../../harness/router/plugins/plugin.ts';
import { Registry } from '../../harness/router/registry.ts';
import { createScratchDirectory } from '../support/files.ts';

const DESCRIPTOR = `
tables:
  person:
    primaryKey: id
    sql: >
      SELECT i AS id, 'n' || i % 500 AS name, TIMESTAMP '2020-01-01' + to_days(i::INT) AS joined, i % 50 AS age
      FROM range(2000) t(i)
  knows:
    sql: SELECT i % 2000 AS src, (i * 7 + i // 2000 + 1) % 2000 AS dst FROM range(6000) t(i)
    references: { src: person.id, dst: person.id }
graphs:
  friends: { vertices: { table: person, key: id }, edges: [{ table: knows, from: src, to: dst, label: KNOWS }] }
`;

/** DuckDB, as an engine that declares no support for parameters and ignores their values. */
const LITERAL_ENGINE: EngineDefinition = {
  ...duckdb,
  capabilities: undefined,
  async open(dataset, options) {
    const engine = await duckdb.open(dataset, options);
    return {
      version: engine.version,
      execute: (plan, context) => engine.execute(plan, { ...context, parameters: undefined }),
      close: () => engine.close(),
    };
  },
};

describe('a query with parameters', () => {
  const clients: Record<string, Client> = {};

  before(async () => {
    const dataset = await openDataset(createScratchDirectory({ 'dataset.yaml': DESCRIPTOR }));
    clients.routed = await connect(dataset);
    for (const engine of ['reference', 'duckdb']) clients[engine] = await connect(dataset, { engine });
    const registry = new Registry([{ engines: { literals: LITERAL_ENGINE } } as unknown as LoadedPlugin]);
    clients.literals = new Client(
      dataset,
      { engine: 'literals', engines: { sql: 'literals', graph: [] }, registry },
      {},
    );
  });
  after(() => Promise.all(Object.values(clients).map((client) => client.close())));

  async function countPlans(file: string, text: string, sets: ParameterValues[]) {
    const [query] = await parseQueries(text, file);
    return new Set(sets.map((values) => clients.routed.router.analyse(withParameters(query, values)).plan))
      .size;
  }

  it('is planned once for similar values', async () => {
    const sets = [1, 2, 1999].map((id) => ({ id }));
    assert.equal(
      await countPlans('q.cypher', 'MATCH (:person {id: $id})-[:KNOWS]->(f) RETURN f.name', sets),
      1,
    );
    assert.equal(await countPlans('q.sql', 'SELECT name FROM person WHERE id = :id', sets), 1);
  });

  it('is planned again for another constant, type or selectivity', async () => {
    const createSets = (...values: ParameterValues[string][]) => values.map((value) => ({ value }));
    assert.equal(await countPlans('q.sql', 'SELECT id FROM person LIMIT $value', createSets(1, 2, 1)), 2);
    assert.equal(await countPlans('q.cypher', 'RETURN $value', createSets(1, 'a', 2, 'b')), 2);
    const range = 'SELECT name FROM person WHERE id < $value';
    assert.equal(await countPlans('q.sql', range, createSets(3, 1900, 5, 1500)), 2);
  });

  it("gives each run its own values' answer, on every engine, also concurrently", async () => {
    const inputs = [
      { cypher: 'MATCH (p:person {name: $name}) WHERE p.joined >= $since RETURN p.id AS id ORDER BY id' },
      { sql: 'SELECT id FROM person WHERE name = $name AND joined >= :since ORDER BY id' },
    ];
    const cases: [ParameterValues, number[]][] = [
      [{ name: 'n1', since: '2020-01-01' }, [1, 501, 1001, 1501]],
      [{ name: 'n2', since: new Date('2020-02-01') }, [502, 1002, 1502]],
      [{ name: "n2' OR '1' = '1", since: '2020-01-01' }, []],
      [{ name: null, since: '2020-01-01' }, []],
      [{ name: 'n3', since: Date.parse('2023-01-01') }, [1503]],
    ];
    for (const [name, client] of Object.entries(clients)) {
      for (const input of inputs) {
        const results = await Promise.all(cases.map(([parameters]) => client.query(input, { parameters })));
        assert.deepEqual(
          results.map(({ rows }) => rows.flat()),
          cases.map(([, ids]) => ids),
          name,
        );
      }
    }
  });

  it('uses the new values when it is streamed, explained or isolated', async () => {
    const { routed } = clients;
    const [query] = await queriesOf({ sql: 'SELECT id FROM person WHERE id = $id' });
    await routed.query(query, { parameters: { id: 1234 } });
    const ids = [];
    for await (const { vectors } of (await routed.stream(query, { parameters: { id: 77 } })).batches)
      ids.push(...Array.from(vectors[0]));
    assert.deepEqual(ids, [77]);
    assert.doesNotMatch(
      JSON.stringify((await routed.explain(query, { parameters: { id: 77 } })).stages),
      /1234/,
    );
    const { plans } = await routed.router.isolate(
      routed.router.analyse(withParameters(query, { id: 77 })),
      0,
    );
    assert.match(JSON.stringify(plans), /"literal","value":77/);
  });

  it('reports a missing or unfit value after the plan is cached', async () => {
    const input = { cypher: 'MATCH (p:person)\nWHERE p.joined < $before RETURN count(*)' };
    const { routed } = clients;
    assert.deepEqual((await routed.query(input, { parameters: { before: '2020-01-03' } })).rows, [[2]]);
    await assert.rejects(routed.query(input), { code: 'missing_parameter', message: /2:18/ });
    await assert.rejects(routed.query(input, { parameters: { before: 'soon' } }), { code: 'type_mismatch' });
  });

  it('has the same features in every language', async () => {
    const operations = [
      { op_id: 'young', type: 'FILTER', source: 'person', predicate: 'age < 10' },
      {
        op_id: 'pairs',
        type: 'JOIN',
        source: 'young',
        join: { right_source: 'knows', left_key: 'id', right_key: 'src' },
      },
      {
        op_id: 'counts',
        type: 'AGGREGATE',
        source: 'pairs',
        aggregate: { group_by: ['name'], functions: [{ func: 'COUNT', column: '*', alias: 'n' }] },
      },
    ];
    const queries: ParsedQuery[][] = [
      await queriesOf({ operations }),
      await queriesOf({
        sql: 'SELECT name, count(*) AS n FROM person JOIN knows ON id = src WHERE age < 10 GROUP BY name',
      }),
      await queriesOf({
        cypher: 'MATCH (p:person)-[:KNOWS]->() WHERE p.age < 10 RETURN p.name AS name, count(*) AS n',
      }),
    ];
    const [expected, ...profiles] = queries.map(([query]) => clients.routed.router.analyse(query).profile);
    for (const profile of profiles) assert.deepEqual(profile, expected);
  });

  it('counts a path expansion as a traversal, in one fragment', async () => {
    const [query] = await queriesOf({
      cypher: 'MATCH path = (:person {id: 1})-[:KNOWS*1..3]->(f) RETURN f.age, count(path)',
    });
    const [{ features }, ...others] = clients.routed.router.analyse(query).profile;
    assert.deepEqual(
      [features.has_traversal, features.op_count_traversal, features.max_hops, others],
      [1, 1, 3, []],
    );
    assert.ok(Object.values(features).every(Number.isFinite));
  });

  it("displays nested values in Cypher's notation", async () => {
    const [query] = await queriesOf({
      cypher: 'MATCH path = (a:person {id: 8})<-[:KNOWS]-(:person {id: 1}) RETURN path, {a: [$text, null]}',
      parameters: { text: "it's" },
    });
    const { schema, vectors } = (await clients.duckdb.answer(query)).batch;
    const [path, map] = schema.map(({ type }, index) => formatDisplayValue(vectors[index][0] ?? '', type));
    assert.match(path, /^\(:person \{.*id: 8,.*\}\)<-\[:KNOWS.*\]-\(:person \{.*name: 'n1'.*\}\)$/);
    assert.equal(map, "{a: ['it\\'s', null]}");
  });
});
