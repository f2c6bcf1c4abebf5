import assert from 'node:assert/strict';
import fc from 'fast-check';
import { ByteWriter } from '../../harness/cli/output/byte-writer.ts';
import { writeRows } from '../../harness/cli/output/jsonl.ts';
import { createBatchFromRows, jsonRowsOf } from '../../harness/common/batch.ts';
import { formatValue } from '../../harness/common/value-text.ts';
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

const PROPERTY_OPTIONS = { seed: 1, numRuns: 300 };

const nearPowerOfTen = fc
  .tuple(fc.bigInt(0n, 18n), fc.bigInt(-1n, 1n), fc.constantFrom(1n, -1n))
  .map(([exponent, offset, sign]) => toExact(sign * (10n ** exponent + offset)));
const exactArbitrary = fc.oneof(
  nearPowerOfTen,
  fc.maxSafeInteger(),
  fc.bigInt(-(2n ** 62n), 2n ** 62n).map(toExact),
);
const createTextArbitrary = (unit: 'binary' | 'binary-ascii') => fc.string({ unit, maxLength: 600 });

const COLUMNS: readonly (readonly [ValueType, fc.Arbitrary<NonNullable<Value>>])[] = [
  [INTEGER, exactArbitrary],
  [TIMESTAMP, exactArbitrary],
  [createDecimalType(38, 2), exactArbitrary],
  [DATE, fc.integer({ min: -1e6, max: 4e6 })],
  [DOUBLE, fc.double()],
  [BOOLEAN, fc.boolean()],
  [
    STRING,
    fc.oneof(
      createTextArbitrary('binary'),
      createTextArbitrary('binary-ascii'),
      fc.constantFrom('', 'é', '\u0141', '数'.repeat(999)),
    ),
  ],
];

const decodeOutput = (output: ByteWriter) => Buffer.from(output.takeBytes()).toString();

describe('printing cells as bytes', () => {
  it('formats every value as formatValue does', () => {
    const output = new ByteWriter();
    for (const [type, values] of COLUMNS) {
      const property = fc.property(fc.array(values), (cells) => {
        for (const cell of cells) output.writeValue(cell, type);
        assert.equal(decodeOutput(output), cells.map((cell) => formatValue(cell, type)).join(''));
      });
      fc.assert(property, PROPERTY_OPTIONS);
    }
  });

  it('gives the JSON of the rows that the API returns', () => {
    const schema = COLUMNS.map(([type], index) => ({ name: `c${index}`, type }));
    const row = fc.tuple(...COLUMNS.map(([, values]) => fc.option(values)));
    const property = fc.property(fc.array(row), (rows) => {
      const output = new ByteWriter();
      const batch = createBatchFromRows(schema, rows);
      writeRows(output, batch);
      assert.equal(
        JSON.stringify(JSON.parse(`[${decodeOutput(output)}]`)),
        JSON.stringify(jsonRowsOf(batch)),
      );
    });
    fc.assert(property, PROPERTY_OPTIONS);
  });
});
