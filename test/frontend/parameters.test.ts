import assert from 'node:assert/strict';
import { join } from 'node:path';
import { quoteString } from '../../harness/common/sql-text.ts';
import {
  BOOLEAN,
  createDecimalType,
  createListType,
  DATE,
  DOUBLE,
  formatTypeName,
  INTEGER,
  STRING,
  TIMESTAMP,
  type Value,
  type ValueType,
} from '../../harness/common/values.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { parseParameterSets, readParameterSets } from '../../harness/frontend/parameters/files.ts';
import { ValueResolver } from '../../harness/frontend/parameters/resolver.ts';
import {
  convertValue,
  formatParameterValue,
  inferValueType,
  type ParameterValue,
  parseParameterText as text,
} from '../../harness/frontend/parameters/values.ts';
import { createScratchDirectory } from '../support/files.ts';

const NOON_MILLIS = Date.parse('2010-10-16T12:00:00Z');
const NOON_MICROS = NOON_MILLIS * 1000;
const MONEY = createDecimalType(6, 2);

describe('a parameter value', () => {
  it('converts exactly to the type of its use', () => {
    const cases: [ParameterValue, ValueType, Value][] = [
      [text('007'), STRING, '007'],
      [text('007'), INTEGER, 7],
      [text('9007199254740993'), INTEGER, 9007199254740993n],
      [text('[1]'), STRING, '[1]'],
      [text('"null"'), STRING, 'null'],
      [text('null'), STRING, null],
      [text('TRUE'), BOOLEAN, true],
      [text('1e3'), DOUBLE, 1000],
      ['-9223372036854775808', INTEGER, -(2n ** 63n)],
      [5n, INTEGER, 5],
      [0.07, MONEY, 7],
      [1e-7, createDecimalType(18, 7), 1],
      ['2010-10-16T14:00:00+02:00', TIMESTAMP, NOON_MICROS],
      [text(String(NOON_MILLIS)), TIMESTAMP, NOON_MICROS],
      [NOON_MILLIS, TIMESTAMP, NOON_MICROS],
      [new Date(NOON_MILLIS), TIMESTAMP, NOON_MICROS],
      [new Date('1970-01-03'), DATE, 2],
      [Date.parse('9999-12-31'), DATE, 2932896],
      [text('ar;hu'), createListType(STRING), ['ar', 'hu']],
      [text("['a;b', c]"), createListType(STRING), ['a;b', 'c']],
      [text('[9007199254740993, null]'), createListType(INTEGER), [9007199254740993n, null]],
      [text(''), createListType(INTEGER), []],
    ];
    for (const [value, type, expected] of cases)
      assert.deepEqual(convertValue(value, type), expected, formatParameterValue(value));
  });

  it('is rejected where a conversion would lose or guess something', () => {
    const cases: [ParameterValue, ValueType][] = [
      [1.5, INTEGER],
      [1e-30, INTEGER],
      [2 ** 53 + 2, INTEGER],
      [text('9223372036854775808'), INTEGER],
      [text('0.125'), MONEY],
      [text('10000'), MONEY],
      [5, STRING],
      ['\ud800', STRING],
      ['a;b', createListType(STRING)],
      [text('20101016'), TIMESTAMP],
      [NOON_MILLIS / 1000, TIMESTAMP],
      [NOON_MICROS, TIMESTAMP],
      [NOON_MILLIS, DATE],
      ['2010-02-30', DATE],
      [new Date(Number.NaN), TIMESTAMP],
    ];
    for (const [value, type] of cases)
      assert.throws(() => convertValue(value, type), { code: 'type_mismatch' }, formatParameterValue(value));
  });

  it('has a type by itself', () => {
    const cases: [ParameterValue, string | undefined][] = [
      [text('12'), 'integer'],
      [text('012'), 'string'],
      [text('0.06'), 'decimal(18,2)'],
      [text('2010-10-16'), 'date'],
      [text('2010-10-16T12:00:00.000+00:00'), 'timestamp'],
      [text('1;2'), 'list<integer>'],
      ['2010-10-16', 'string'],
      [[null, 1, 1e300], 'list<double>'],
      [[{ a: null }, { a: 'x' }], 'list<map>'],
      [[], undefined],
      [null, undefined],
    ];
    for (const [value, expected] of cases) {
      const type = inferValueType(value);
      assert.equal(type && formatTypeName(type), expected, formatParameterValue(value));
      if (type) convertValue(value, type);
    }
  });

  it('is named in an error, with the location of its use', () => {
    const resolver = new ValueResolver({ personid: 1, limit: text('ten') });
    const location = { file: 'q.cypher', line: 2, column: 9 };
    assert.throws(() => resolver.inferType('personId', location), {
      code: 'missing_parameter',
      message: /^q\.cypher:2:9: .*"personId".*"personid"/,
    });
    assert.throws(() => resolver.inferType('constructor', location), { code: 'missing_parameter' });
    assert.throws(() => resolver.getConstant('limit', INTEGER, location), {
      message: 'q.cypher:2:9: parameter "limit": "ten" is not a valid integer',
    });
  });

  it('is rejected if it contains itself', () => {
    const list: ParameterValue[] = [];
    list.push(list);
    assert.throws(() => inferValueType(list), { code: 'too_large' });
  });
});

describe('a parameter file', () => {
  const parseSets = async (file: string, content: string) =>
    JSON.parse(formatParameterValue(await parseParameterSets(content, file)));

  it('gives the same sets in each format', async () => {
    const files = {
      'p.json': '[{"id": 9007199254740993, "name": "a, b"}, {"id": 2, "name": null}]',
      'p.jsonl': '{"id": 9007199254740993, "name": "a, b"}\r\n\r\n{"id": 2, "name": null}\r\n',
      'p.yaml': '- { id: 9007199254740993, name: "a, b" }\n- { id: 2, name: }',
      'p.csv': 'id,name\r\n9007199254740993,"a, b"\r\n2,\r\n\r\n',
      'padded.csv': 'id, name\n 9007199254740993 ,"a, b"\n,\n2, \n',
      'p.tsv': 'id\tname\n9007199254740993\ta, b\n2\t\n',
      'p.txt': 'id|name\n9007199254740993|a, b\n2|',
    };
    const expected = [
      { id: '9007199254740993', name: 'a, b' },
      { id: 2, name: null },
    ];
    for (const [file, content] of Object.entries(files))
      assert.deepEqual(await parseSets(file, content), expected, file);
    const parquet = join(createScratchDirectory(), 'p.parquet');
    await withSession((session) =>
      session.run(
        `COPY (FROM (VALUES (9007199254740993, 'a, b'), (2, NULL)) t(id, name)) TO ${quoteString(parquet)}`,
      ),
    );
    assert.deepEqual(JSON.parse(formatParameterValue(await readParameterSets(parquet))), expected);
  });

  it("reads the types and lists of LDBC BI's headers", async () => {
    const [values] = await parseParameterSets(
      'startDate:DATE|tag:STRING|languages:STRING[]\n2010-07-22|1984|ar;hu\n',
      'bi-12.csv',
    );
    assert.deepEqual(
      Object.values(values).map((value) => inferValueType(value)),
      [TIMESTAMP, STRING, createListType(STRING)],
    );
  });

  it("derives endDate as LDBC Interactive's drivers do", async () => {
    const [{ endDate }] = await parseSets('p.txt', 'startDate|durationDays\n1275350400000|28\n');
    assert.equal(endDate, '2010-06-29T00:00:00.000Z');
  });

  it('is rejected with its cause', async () => {
    const cases = [
      ['p.csv', 'a,b\n1,2\n3\n', /p\.csv:3: the row has 1 fields/],
      ['p.csv', 'a,a\n1,2\n', /"a" twice/],
      ['p.csv', 'a,b\n', /no parameter values/],
      ['p.json', '[{"a": 1},\n2]', /p\.json:2:1: expected an object/],
    ] as const;
    for (const [file, content, message] of cases)
      await assert.rejects(parseParameterSets(content, file), message);
  });
});
