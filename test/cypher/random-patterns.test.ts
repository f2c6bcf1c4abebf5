import assert from 'node:assert/strict';
import { parseCypherQueries } from '../../harness/frontend/cypher/read.ts';
import { connect } from '../../harness/router/client.ts';
import { generatePatternQueries } from '../support/random-patterns/queries.ts';

const formatRows = (rows: readonly unknown[]) => rows.map((row) => JSON.stringify(row)).sort();

describe('random Cypher patterns', () => {
  for (const [engine, seed, count] of [
    ['reference', 1, 150],
    ['duckdb', 2, 60],
  ] as const) {
    it(`give the brute-force matcher's rows on ${engine}`, async () => {
      const { descriptor, queries } = generatePatternQueries(seed, count);
      const client = await connect(descriptor, { engine });
      try {
        for (const { text, rows } of queries) {
          const answer = await client.query(parseCypherQueries(text, 'random.cypher')[0]);
          assert.deepEqual({ text, rows: formatRows(answer.rows) }, { text, rows: formatRows(rows) });
        }
      } finally {
        await client.close();
      }
    });
  }
});
