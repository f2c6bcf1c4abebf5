import assert from 'node:assert/strict';
import fc from 'fast-check';
import { createBatchFromRows, getBatchRows } from '../../harness/common/batch.ts';
import {
  BOOLEAN,
  createDecimalType,
  DATE,
  DOUBLE,
  INTEGER,
  STRING,
  TIMESTAMP,
  toExact,
  type Value,
  type ValueType,
} from '../../harness/common/values.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { createRowEvaluator } from '../../harness/execution/evaluate.ts';
import { createLikeMatcher, toLowerCase, toUpperCase } from '../../harness/execution/text.ts';
import { bindQuery, queriesOf } from '../../harness/frontend/query.ts';
import type { ProjectNode } from '../../harness/plan/nodes.ts';

const createExactArbitrary = (bits: bigint) =>
  fc.oneof(
    fc.integer({ min: -260, max: 260 }),
    fc.bigInt({ min: -(2n ** bits), max: 2n ** bits }).map(toExact),
  );
const createTextArbitrary = (units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
const words = createTextArbitrary(['a', 'b', 'B', '%', '\n', 'ß', 'Σ', 'İ', '\uffff', '😀']);
const doubles = fc.oneof(
  fc.integer({ min: -99, max: 99 }).map((value) => value / 8),
  fc.double(),
  fc.constantFrom(Number.NaN, Number.POSITIVE_INFINITY),
);

const COLUMNS: [string, ValueType, fc.Arbitrary<Value>][] = [
  ['i', INTEGER, createExactArbitrary(60n)],
  ['j', INTEGER, fc.integer({ min: -3, max: 3 })],
  ['price', createDecimalType(18, 2), createExactArbitrary(58n)],
  ['rate', createDecimalType(12, 4), createExactArbitrary(30n)],
  ['x', DOUBLE, doubles],
  ['y', DOUBLE, doubles],
  ['s', STRING, words],
  ['t', STRING, words],
  ['p', BOOLEAN, fc.boolean()],
  ['q', BOOLEAN, fc.boolean()],
  ['d', DATE, fc.integer({ min: -40_000, max: 40_000 })],
  ['ts', TIMESTAMP, createExactArbitrary(54n)],
];
const schema = COLUMNS.map(([name, type]) => ({ name, type }));

/** An expression, and DuckDB's spelling where that differs. */
const EXPRESSIONS: [string, string?][] = [
  ['i + j'],
  ['i - i * j'],
  ['-i'],
  ['i * i', 'i::HUGEINT * i'],
  ['i % j', 'i % nullif(j, 0)'],
  ['i / j', 'i / nullif(j, 0)'],
  ['price + rate', 'price::DECIMAL(38, 4) + rate'],
  ['price * rate', 'price::DECIMAL(38, 2) * rate'],
  ['price * j'],
  ['price % 7'],
  ['price / 3', 'price::VARCHAR::DOUBLE / 3'],
  ['x * y - x'],
  ['x / y', 'x / nullif(y, 0)'],
  ['x % y', 'x % nullif(y, 0)'],
  ['x < y'],
  ['x = y'],
  ['i >= price'],
  ['s < t'],
  ['p < q'],
  ['d > ts'],
  ['p AND q'],
  ['p OR NOT q'],
  ['p IS NULL'],
  ['j IN (1, -2)'],
  ['j NOT IN (1, NULL)'],
  ['x IN (0, 1.5)'],
  ['CASE WHEN p THEN i WHEN q THEN j END'],
  ['coalesce(s, t)'],
  ['coalesce(p, q)'],
  ...['abs(i)', 'abs(x)', 'floor(price)', 'ceil(price)', 'floor(x)', 'ceil(x)'].map((sql): [string] => [sql]),
  ...['round(price)', 'round(rate, 2)', 'round(x)', 'round(x, 2)'].map((sql): [string] => [sql]),
  ['s || t'],
  ['length(s)'],
  ['lower(s)'],
  ['upper(s)'],
  ['substring(s, 2)'],
  ['substring(s, 2, 3)'],
  ['CAST(i AS VARCHAR)'],
  ['CAST(price AS BIGINT)'],
  ['CAST(ts AS DATE)'],
  ['year(d) * 10000 + month(d) * 100 + day(d)'],
  ['year(ts) * 10000 + month(ts) * 100 + day(ts)'],
  ['d + INTERVAL 40 DAY'],
  ['d + 40'],
  ['ts - INTERVAL 3 DAY'],
  ["d - DATE '2000-01-01'"],
];

async function compileEvaluator(sql: string) {
  const [query] = await queriesOf({
    operations: [
      { op_id: 'answer', type: 'MAP', source: 'cells', compute: { result: sql }, fields: ['result'] },
    ],
  });
  const tables = new Map([['cells', { name: 'cells', schema, primaryKey: [], references: [] }]]);
  let node = bindQuery(query, { name: 'cells', tables, graphs: new Map(), absent: new Map() }) as ProjectNode;
  while (node.input.kind === 'project') node = node.input;
  return createRowEvaluator(node.expressions[node.schema.findIndex(({ name }) => name === 'result')], schema);
}

describe('expressions in process', () => {
  it("give DuckDB's results", async () => {
    const row = fc.tuple(...COLUMNS.map(([, , values]) => fc.option(values)));
    const rows = fc.sample(row, { seed: 1, numRuns: 1500 });
    await withSession(async (session) => {
      await session.storeBatch('cells', createBatchFromRows(schema, rows));
      for (const [sql, duckdbSql = sql] of EXPRESSIONS) {
        const evaluate = await compileEvaluator(sql);
        const [expected] = (await session.fetch(`SELECT ${duckdbSql} FROM cells`)).vectors;
        rows.forEach((cells, index) => {
          const actual = evaluate(cells);
          if (actual !== expected[index])
            assert.equal(actual, expected[index], `${sql} of ${cells.join(' | ')}`);
        });
      }
    });
  });

  it('throw when an integer or decimal result overflows', async () => {
    const cells = schema.map(() => 2n ** 60n);
    for (const sql of ['i * i * i', 'price * price * price']) {
      const evaluate = await compileEvaluator(sql);
      assert.throws(() => evaluate(cells), { code: 'overflow' });
    }
  });

  it('match LIKE patterns as DuckDB does', async () => {
    const pair = fc.tuple(
      createTextArbitrary(['a', 'b', '\\', '😀']),
      createTextArbitrary(['a', 'b', '\\', '😀', '%', '%', '_']),
    );
    const pairs = fc.sample(pair, { seed: 1, numRuns: 5000 });
    const { vectors } = await withSession(async (session) => {
      await session.storeBatch('pairs', createBatchFromRows(schema.slice(6, 8), pairs));
      return session.fetch('SELECT s LIKE t FROM pairs');
    });
    assert.deepEqual(
      pairs.map(([value, pattern]) => createLikeMatcher(pattern)(value)),
      vectors[0],
    );
  });

  it('change the case of every character as DuckDB does', async () => {
    const characters =
      'SELECT chr(range::INTEGER) AS c FROM range(1, 131072) WHERE range NOT BETWEEN 55296 AND 57343';
    const cases = await withSession((session) =>
      session.fetch(`SELECT c, lower(c), upper(c) FROM (${characters})`),
    );
    const mismatches = (getBatchRows(cases) as string[][]).filter(
      ([character, lower, upper]) => toLowerCase(character) !== lower || toUpperCase(character) !== upper,
    );
    assert.deepEqual(mismatches, []);
  });
});
