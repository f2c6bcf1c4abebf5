import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { parseCypherQueries } from '../../harness/frontend/cypher/read.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';

const nest = (open: string, inner: string, close: string, depth: number) =>
  open.repeat(depth) + inner + close.repeat(depth);

describe('the limits of Cypher text', () => {
  const OVERSIZED_QUERIES = {
    characters: `RETURN '${'x'.repeat(1_000_000)}'`,
    brackets: `RETURN ${'['.repeat(100_000)}`,
    'prefix operators': `RETURN ${'NOT '.repeat(100_000)}true`,
    'infix operators': `RETURN 1${' + 1'.repeat(300)}`,
    'chained comparisons': `RETURN ${nest('1 < (', '2', ') < 3', 40)}`,
    'node patterns': `MATCH ()${'--()'.repeat(300)} RETURN 1`,
    'unrolled hops': `MATCH ()${'-[*4]-()'.repeat(100)} RETURN 1`,
    clauses: `${'WITH 1 AS a '.repeat(300)}RETURN a`,
    columns: `RETURN ${Array.from({ length: 501 }, (_, index) => `1 AS a${index}`)}`,
    'deeply nested values': `RETURN ${nest('[', Array(25_000).fill(1).join(), ']', 150)}`,
    hops: 'MATCH ()-[*1..1000000]-() RETURN 1',
  };

  for (const [name, text] of Object.entries(OVERSIZED_QUERIES)) {
    it(`refuses too many ${name}`, async () => {
      const dataset = await openDataset(fileURLToPath(new URL('graph/dataset.yaml', import.meta.url)));
      assert.throws(() => parseCypherQueries(text, 'large.cypher')[0].bind(dataset), { code: 'too_large' });
    });
  }

  it('reports a syntax error in nested brackets without exponential backtracking', () => {
    for (const [open, close] of [
      ['({a: [', ']})'],
      ['all(x IN [', '] WHERE x)'],
      ['[x IN (', '), 1]'],
      ['[(a {b: ', '})--() | 1]'],
      ['COUNT { ({a: ', '}) }'],
      ['COUNT { RETURN 1 ORDER BY ', '}'],
    ])
      assert.throws(() => parseCypherQueries(`RETURN ${nest(open, '1 1', close, 40)}`, 'nested.cypher'), {
        code: 'syntax',
      });
  });
});
