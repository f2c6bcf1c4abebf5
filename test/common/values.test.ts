import assert from 'node:assert/strict';
import fc from 'fast-check';
import { createBatchFromRows, getBatchRows } from '../../harness/common/batch.ts';
import { parseDocument } from '../../harness/common/document.ts';
import { formatCsvTextCell } from '../../harness/common/spreadsheet.ts';
import { formatValue, parseValue, toJsonValue } from '../../harness/common/value-text.ts';
import {
  compareValues,
  createDecimalType,
  DATE,
  INTEGER,
  STRING,
  TIMESTAMP,
  toExact,
} from '../../harness/common/values.ts';
import { withSession } from '../../harness/duckdb/session.ts';

const PROPERTY_OPTIONS = { seed: 1, numRuns: 300 };
const text = fc.oneof(fc.string({ maxLength: 40, size: 'max' }), fc.string({ unit: 'binary' }));
const createExactArbitrary = (limit: bigint) => fc.bigInt(-limit, limit).map(toExact);

describe('values', () => {
  it('round-trip through formatValue and parseValue', () => {
    const typedValueArbitrary = fc.oneof(
      fc.tuple(fc.constant(TIMESTAMP), createExactArbitrary(6n * 10n ** 16n)),
      fc.tuple(fc.constant(DATE), createExactArbitrary(700_000n)),
      fc.tuple(fc.constant(createDecimalType(38, 3)), createExactArbitrary(10n ** 37n)),
    );
    fc.assert(
      fc.property(typedValueArbitrary, ([type, value]) =>
        assert.equal(parseValue(formatValue(value, type), type), value),
      ),
      PROPERTY_OPTIONS,
    );
  });

  it('print timestamps as ISO 8601, before 1970 too', () => {
    assert.equal(formatValue(-1, TIMESTAMP), '1969-12-31T23:59:59.999999Z');
    assert.equal(formatValue(1_582_979_445_007_000, TIMESTAMP), '2020-02-29T12:30:45.007Z');
  });

  it('throw an overflow HifunError for an out-of-range date', () => {
    assert.throws(() => formatValue(2e8, DATE), { name: 'HifunError', code: 'overflow' });
  });

  it('are strings in JSON only where a double cannot hold them', () => {
    assert.equal(toJsonValue(2 ** 53 - 1, INTEGER), 2 ** 53 - 1);
    assert.equal(toJsonValue(2n ** 53n, INTEGER), '9007199254740992');
    assert.equal(toJsonValue(-5, createDecimalType(4, 2)), -0.05);
    assert.equal(toJsonValue(12345678901234567891n, createDecimalType(38, 2)), '123456789012345678.91');
  });

  it('order strings by their UTF-8 bytes', () => {
    const compareBytes = (left: string, right: string) =>
      Buffer.compare(Buffer.from(left), Buffer.from(right));
    fc.assert(
      fc.property(
        text,
        text,
        (left, right) => Math.sign(compareValues(left, right)) === compareBytes(left, right),
      ),
      PROPERTY_OPTIONS,
    );
  });

  it('round-trip through DuckDB across chunk boundaries', async () => {
    const schema = [
      { name: 'text', type: STRING },
      { name: 'wide', type: INTEGER },
      { name: 'price', type: createDecimalType(18, 2) },
    ];
    const row = fc.tuple(
      fc.option(text),
      fc.option(createExactArbitrary(2n ** 100n)),
      fc.option(createExactArbitrary(10n ** 17n)),
    );
    const rows = fc.sample(row, { seed: 1, numRuns: 5000 });
    await withSession(async (session) => {
      await session.storeBatch('cells', createBatchFromRows(schema, rows));
      assert.deepEqual(getBatchRows(await session.fetch('FROM cells')), rows);
    });
  });

  it('are escaped in CSV if a spreadsheet would evaluate them', () => {
    for (const formula of ['=1+1', '@SUM(A1)', '+cmd|x', '-2+3', ' =A1', '-A1'])
      assert.equal(formatCsvTextCell(formula), `'${formula}`);
    for (const plainText of ['-', '-5', '-ish', 'a=b']) assert.equal(formatCsvTextCell(plainText), plainText);
  });
});

describe('JSON documents', () => {
  it('keep large integers, and give the source location of any path', async () => {
    const { content, getLocation } = await parseDocument('{"a": [1.5,\n 9007199254740993]}', 'x.json');
    assert.deepEqual(content, { a: [1.5, 9007199254740993n] });
    assert.deepEqual(getLocation(['a', 1]), { file: 'x.json', line: 2, column: 2 });
  });

  it('reject a duplicate key', async () => {
    await assert.rejects(parseDocument('{"a": 1,\n "a": 2}', 'x.json'), /x\.json:2:2/);
  });
});

describe('YAML documents', () => {
  it('may end their lines in a carriage return', async () => {
    assert.deepEqual((await parseDocument('# note\ra: 1\rb: 2\r', 'x.yaml')).content, { a: 1, b: 2 });
  });

  it('reject a duplicate key, a cyclic alias and excessive nesting', async () => {
    await assert.rejects(parseDocument('a: {1: x, "1": y}', 'x.yaml'), /x\.yaml:1:11: .*given twice/);
    await assert.rejects(parseDocument('a: &a [*a]', 'x.yaml'), /x\.yaml:1:8: the alias/);
    await assert.rejects(parseDocument(`a: ${'['.repeat(9000)}${']'.repeat(9000)}`, 'x.yaml'), {
      code: 'too_large',
    });
  });

  it('preserve the digits of high-precision decimals, as JSON documents do', async () => {
    const list = '[12345678901234567.89, 0.30000000000000004, 1.500000000000000000]';
    for (const text of [`a: ${list}`, `{"a": ${list}}`]) {
      const { content } = await parseDocument(text, 'x');
      assert.deepEqual(content, { a: ['12345678901234567.89', 0.1 + 0.2, 1.5] });
    }
    const { content } = await parseDocument('[+12345678901234567.89, -.12345678901234567891, .5]', 'x');
    assert.deepEqual(content, ['12345678901234567.89', '-0.12345678901234567891', 0.5]);
  });

  it('add a hint to a syntax error whose cause is not obvious', async () => {
    await assert.rejects(parseDocument('/* note */\n{\n"a": 1}', 'x.json'), /comments that start with/);
    await assert.rejects(parseDocument('a: 1\nb: !=\n', 'x.yaml'), /x\.yaml:2:4: .*Put quotes/);
    await assert.rejects(parseDocument('a: 1\n---\na: 2\n', 'x.yaml'), /x\.yaml:2:1: .*as one list/);
    await assert.rejects(parseDocument('```yaml\na: 1\n', 'x.yaml'), /Markdown fence/);
    await assert.rejects(parseDocument('a: 1\nb c:\u00a02\nc: 3\n', 'x.yaml'), /no-break space/);
  });
});
