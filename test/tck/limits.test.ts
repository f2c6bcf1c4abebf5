import assert from 'node:assert/strict';
import { parseCypherQueries } from '../../harness/frontend/cypher/read.ts';
import { Router } from '../../harness/router/router.ts';
import { DatasetBuilder } from './dataset.ts';
import { createElements } from './setup.ts';

const COMPLETE_GRAPH = [
  'UNWIND range(1, 8) AS index CREATE (:N)',
  'MATCH (a:N) MATCH (b:N) CREATE (a)-[:R]->(b)',
];

describe('explosive Cypher expressions', () => {
  let router: Router;
  before(async () => {
    const builder = new DatasetBuilder();
    builder.addGraph(createElements(COMPLETE_GRAPH), 'shared');
    router = new Router(await builder.build(), { engines: { sql: 'reference', graph: [] } });
  });
  after(() => router.close());

  const runQuery = async (text: string, signal?: AbortSignal) =>
    router.runOn(parseCypherQueries(text, 'query.cypher')[0], 'reference', { signal });
  const mapShapes = Array.from({ length: 100 }, (_, index) => `{key${index}: 1}`);
  const durationFields = ['years', 'months', 'days', 'hours', 'minutes', 'seconds'].map(
    (unit) => `${unit}: x`,
  );

  for (const [description, text] of Object.entries({
    'a type that doubles': `UNWIND [1] AS x ${'WITH {a: x, b: x} AS x '.repeat(40)} RETURN x`,
    'a constant that doubles': `WITH 1 AS x ${'WITH [x, x] AS x '.repeat(40)} RETURN x`,
    'a string that doubles': `WITH 'text' AS x ${'WITH x + x AS x '.repeat(40)} RETURN x`,
    'a value of many types': `RETURN [${mapShapes}]`,
    'many combinations of types': `UNWIND [1, 1.5, 'a', true] AS x RETURN duration({${durationFields}})`,
    'a long range': 'RETURN range(1, 1000000000000)',
  })) {
    it(`refuses ${description}`, () => assert.rejects(runQuery(text), { code: 'too_large' }));
  }

  for (const [description, text] of Object.entries({
    iteration: 'UNWIND range(1, 10000) AS x RETURN reduce(total = 0, y IN range(x, 100000) | total + y)',
    'path search': 'MATCH p = ()-[*60..]->() RETURN p',
  })) {
    it(`cancels a long ${description} on reference`, () =>
      assert.rejects(runQuery(text, AbortSignal.timeout(50)), { name: 'TimeoutError' }));
  }
});
