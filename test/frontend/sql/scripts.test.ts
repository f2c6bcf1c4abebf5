import assert from 'node:assert/strict';
import { join } from 'node:path';
import { bindQuery, parseQueries, readQueries } from '../../../harness/frontend/query.ts';
import { openFixture } from '../../engines/suite/fixture.ts';
import { createScratchDirectory } from '../../support/files.ts';
import { bindSql } from '../../support/sql-oracle.ts';

const nest = (depth: number, wrap: (inner: string, level: number) => string, core: string) =>
  Array.from({ length: depth }).reduce<string>((inner, _, level) => wrap(inner, level), core);

const repeat = (count: number, create: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => create(index));

describe('SQL scripts', () => {
  it('gives each statement an id and its parameter names', async () => {
    const queries = await parseQueries(
      "SELECT :b, $a, ':c' /* :d */, 1::INT;;\n-- name: second\nSELECT $a; -- end",
      'q.sql',
    );
    assert.deepEqual(
      queries.map(({ id, parameterNames }) => [id, parameterNames]),
      [
        ['query-1', ['b', 'a']],
        ['second', ['a']],
      ],
    );
    await assert.rejects(parseQueries('-- name: a\nSELECT 1;\n-- name: a\nSELECT 2', 'q.sql'), {
      code: 'duplicate_query',
    });
    await assert.rejects(parseQueries('-- nothing\n;', 'q.sql'), { code: 'invalid' });
  });

  it('reads a file with a BOM, CRLF, a fence or no-break spaces as the clean file', async () => {
    const dataset = await openFixture();
    const text = "-- Zoë\nSELECT id\nFROM person -- all\nWHERE name = 'Zoë';\n";
    const variants = [
      `\ufeff${text}`,
      text.replaceAll('\n', '\r\n'),
      text.replaceAll('\n', '\r'),
      `\`\`\`sql\n${text}\`\`\`\n`,
      text.replaceAll(' ', '\u00a0'),
    ];
    for (const variant of variants) {
      const [query] = await readQueries(join(createScratchDirectory({ 'q.sql': variant }), 'q.sql'));
      assert.deepEqual(bindQuery(query, dataset), await bindSql(text, dataset));
    }
  });

  const OVERSIZED_STATEMENTS = {
    brackets: `SELECT ${nest(5000, (inner) => `(${inner})`, '1')}`,
    'a chain of operators': `SELECT 1${' + 1'.repeat(2000)}`,
    'a chain of NOT': `SELECT ${'NOT '.repeat(5000)} true`,
    'nested CASE': `SELECT ${nest(2000, (inner) => `CASE WHEN true THEN ${inner} END`, '1')}`,
    characters: `SELECT '${'x'.repeat(1_000_001)}'`,
    'repeated operands': `SELECT ${nest(40, (inner) => `nullif(${inner}, 1)`, 'id')} FROM person`,
    'repeated aliases': `SELECT id AS a0, ${repeat(40, (index) => `a${index} + a${index} AS a${index + 1}`)} FROM person`,
    'repeated views': `CREATE VIEW v0 AS SELECT 1 a; ${repeat(40, (index) => `CREATE VIEW v${index + 1} AS FROM v${index} UNION FROM v${index};`).join('')} FROM v40`,
    'correlated levels': `SELECT ${nest(24, (inner, level) => `(SELECT max(${inner}) FROM unnest([p.id]) l${level}(x${level}) WHERE x${level} <> x${Math.min(level + 1, 23)})`, 'x0')} FROM person p`,
  };
  for (const [name, text] of Object.entries(OVERSIZED_STATEMENTS)) {
    it(`refuses too large a statement: ${name}`, async () => {
      await assert.rejects(bindSql(text, await openFixture()), { code: 'too_large' });
    });
  }
});
