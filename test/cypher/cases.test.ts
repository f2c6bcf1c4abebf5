import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import { parseCypherQueries } from '../../harness/frontend/cypher/read.ts';
import { type Client, connect } from '../../harness/router/client.ts';

const DESCRIPTOR = fileURLToPath(new URL('graph/dataset.yaml', import.meta.url));

const readCases = (name: string) =>
  parse(readFileSync(new URL(`cases/${name}.yaml`, import.meta.url), 'utf8'));
const sortRows = (rows: readonly unknown[]) => rows.map((row) => JSON.stringify(row)).sort();

for (const engine of ['reference', 'duckdb', 'adjacency']) {
  describe(`Cypher clauses and patterns on ${engine}`, () => {
    let client: Client;
    const runQuery = async (text: string, parameters?) =>
      client.query(parseCypherQueries(text, 'case.cypher')[0], { parameters });

    before(async () => {
      client = await connect(DESCRIPTOR, { engine });
    });
    after(() => client.close());

    for (const { name, query, parameters, columns, rows, orderedRows } of ['patterns', 'clauses'].flatMap(
      readCases,
    )) {
      it(name, async function () {
        const answer = await runQuery(query, parameters).catch((error) => {
          if (engine === 'adjacency' && /does not support window node/.test(error.message)) this.skip();
          throw error;
        });
        if (columns) assert.deepEqual(answer.columns, columns);
        if (orderedRows) assert.deepEqual(answer.rows, orderedRows);
        else assert.deepEqual(sortRows(answer.rows), sortRows(rows));
      });
    }

    for (const { query, error } of engine === 'reference' ? readCases('errors') : []) {
      const [expectedCode, location, text] = error;
      it(`refuses ${JSON.stringify(query)}`, () =>
        assert.rejects(runQuery(query), ({ code, message }) => {
          assert.equal(code, expectedCode, message);
          assert.ok(message.startsWith(`case.cypher:${location}: `) && message.includes(text), message);
          return true;
        }));
    }
  });
}
