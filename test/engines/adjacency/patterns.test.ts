import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseCypherQueries } from '../../../harness/frontend/cypher/read.ts';
import { type Client, connect } from '../../../harness/router/client.ts';
import { createScratchDirectory } from '../../support/files.ts';
import { generatePatternQueries } from '../../support/random-patterns/queries.ts';

const formatRows = (rows: readonly unknown[]) => rows.map((row) => JSON.stringify(row)).sort();
const parseQuery = (text: string) => parseCypherQueries(text, 'query.cypher')[0];
const ON_WORKERS = {
  resources: { threads: 2, memoryBytes: 1e9 },
  settings: { adjacency: { maxInlineMs: 0 } },
};

describe('adjacency on patterns', () => {
  for (const [placement, seed, options] of [
    ['the calling thread', 3, {}],
    ['workers', 4, ON_WORKERS],
  ] as const) {
    it(`gives the brute-force matcher's rows on ${placement}`, async () => {
      const { descriptor, queries } = generatePatternQueries(
        seed + Number(process.env.HIFUN_TEST_SEED ?? 0),
        Number(process.env.HIFUN_TEST_QUERIES ?? 120),
      );
      const client = await connect(descriptor, { engine: 'adjacency', ...options });
      try {
        for (const { text, rows } of queries) {
          const answer = await client
            .query(parseQuery(text))
            .catch((error) => assert.fail(`${text}\n${error.stack}`));
          assert.deepEqual({ text, rows: formatRows(answer.rows) }, { text, rows: formatRows(rows) });
        }
      } finally {
        await client.close();
      }
    });
  }

  describe('of a complete graph', () => {
    const VERTEX_COUNT = 200;
    const getPath = (hops: number) =>
      Array.from({ length: hops }, (_, hop) => `MATCH (v${hop})-[:E]->(v${hop + 1})`).join(' ');
    let client: Client;
    before(async () => {
      const directory = createScratchDirectory();
      const ids = [...Array(VERTEX_COUNT).keys()];
      const edges = ids.flatMap((source) =>
        ids.filter((target) => target !== source).map((target) => `${source},${target}`),
      );
      writeFileSync(join(directory, 'v.csv'), ['id', ...ids].join('\n'));
      writeFileSync(join(directory, 'e.csv'), ['source,target', ...edges].join('\n'));
      const graphs = {
        g: {
          vertices: { table: 'v', key: 'id' },
          edges: [{ table: 'e', from: 'source', to: 'target', label: 'E' }],
        },
      };
      const tables = { v: { path: 'v.csv' }, e: { path: 'e.csv' } };
      writeFileSync(join(directory, 'dataset.json'), JSON.stringify({ name: 'complete', tables, graphs }));
      client = await connect(join(directory, 'dataset.json'), {
        engine: 'adjacency',
        resources: { threads: 2, memoryBytes: 64e6 },
      });
    });
    after(() => client.close());
    const countRows = async (pattern: string, limits?) =>
      (await client.query(parseQuery(`${pattern} RETURN count(*)`), limits)).rows[0][0];

    it('counts a tree without enumerating it', async () => {
      assert.equal(await countRows(getPath(5)), VERTEX_COUNT * (VERTEX_COUNT - 1) ** 5);
    });

    it('counts triangles', async () => {
      assert.equal(
        await countRows('MATCH (a)-[:E]->(b)-[:E]->(c)-[:E]->(a)'),
        VERTEX_COUNT * (VERTEX_COUNT - 1) * (VERTEX_COUNT - 2),
      );
    });

    it('declines a count that a double would round', async () => {
      await assert.rejects(countRows(getPath(7)), { code: 'unsupported', message: /2\^53/ });
    });

    it('stops an explosive pattern at an abort, and stays usable', async () => {
      const explosion = `${getPath(5)} WHERE v0.id + v1.id + v2.id + v3.id + v4.id + v5.id < 0`;
      await assert.rejects(countRows(explosion, { signal: AbortSignal.timeout(300) }), {
        name: 'TimeoutError',
      });
      assert.equal(await countRows(getPath(1)), VERTEX_COUNT * (VERTEX_COUNT - 1));
    });

    it('names the operator that exceeds the memory budget', async () => {
      await assert.rejects(client.query(parseQuery('MATCH p = ({id: 0})-[:E*..8]->() RETURN length(p)')), {
        code: 'unsupported',
        message: /path search/,
      });
    });

    it("keeps a query's text out of the generated code", async () => {
      const text = "'); throw new Error('injected'); ('";
      const { rows } = await client.query(
        parseQuery(`MATCH (a {id: 1}) RETURN toString(a.id) + "${text}" AS \`${text}\``),
      );
      assert.deepEqual(rows, [[`1${text}`]]);
    });
  });
});
