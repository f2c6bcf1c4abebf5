import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import {
  BOOLEAN,
  createListType,
  DATE,
  DOUBLE,
  INTEGER,
  STRING,
  TIMESTAMP,
  type Value,
  type ValueType,
} from '../../harness/common/values.ts';
import { createRowEvaluator } from '../../harness/execution/evaluate.ts';
import { createLiteral, type Expression } from '../../harness/plan/expression.ts';
import type { FunctionName } from '../../harness/plan/functions.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { openOptimizerFixture } from '../optimizer/fixture.ts';

const LIST = createListType(INTEGER);
const createLiterals = (type: ValueType, ...values: Value[]) =>
  [...values, null].map((value) => createLiteral(value, type));
const integers = createLiterals(INTEGER, 0, 1, -1, 7, -13);
const doubles = createLiterals(DOUBLE, 0, 1, -1, 2.5, 1e-5, 1e16, Number.NaN, Number.POSITIVE_INFINITY);
const texts = createLiterals(
  STRING,
  '',
  'a',
  'aA😀a',
  '😀',
  'a-b',
  '12',
  '1.0',
  '.5e1',
  ' 1',
  '9223372036854775808',
);
const lists = createLiterals(LIST, [], [1], [7, null, 1]);
const dates = createLiterals(DATE, 0, 11_016, 19_753, -1);

/** A function's result type, and the values of each operand. */
const FUNCTIONS: [names: FunctionName[], type: ValueType, ...operands: Expression[][]][] = [
  [['is_not_distinct'], BOOLEAN, doubles, doubles],
  [['greatest', 'least', 'integer_divide'], INTEGER, integers, integers],
  [['ieee_divide', 'power', 'atan2'], DOUBLE, doubles, doubles],
  [['sqrt', 'exp', 'ln', 'log10', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'trunc'], DOUBLE, doubles],
  [['sign'], INTEGER, doubles],
  [['is_nan'], BOOLEAN, doubles],
  [['to_string'], STRING, [...doubles, ...dates]],
  [['ltrim', 'rtrim'], STRING, texts, texts],
  [['replace'], STRING, texts, texts, createLiterals(STRING, '$&')],
  [['reverse'], STRING, texts],
  [['starts_with', 'ends_with', 'contains'], BOOLEAN, texts, texts],
  [['position'], INTEGER, texts, texts],
  [['split'], createListType(STRING), texts, texts],
  [['regexp_full_match'], BOOLEAN, texts, createLiterals(STRING, '(?i)A+.a', String.raw`a\-b|\d+`, '.')],
  [['parse_integer'], INTEGER, texts],
  [['parse_double'], DOUBLE, texts],
  [['add_months'], DATE, dates, integers],
  [['add_months'], TIMESTAMP, createLiterals(TIMESTAMP, -1, 1_706_702_400_000_001), integers],
  [
    ['make_date'],
    DATE,
    createLiterals(INTEGER, 1900, 2000),
    createLiterals(INTEGER, 1, 2, 12),
    createLiterals(INTEGER, 1, 28),
  ],
  [['list_get'], INTEGER, lists, integers],
  [['list_slice'], LIST, lists, integers, integers],
  [['list_concat'], LIST, lists, lists],
  [['list_contains'], BOOLEAN, lists, integers],
  [['list_overlaps'], BOOLEAN, lists, lists],
  [['range'], LIST, integers, integers, createLiterals(INTEGER, 3, -2)],
];

describe('the scalar functions of Cypher and SQL', () => {
  const reference = new EngineUnderTest('reference', openOptimizerFixture);

  it('agree with the reference engine on every combination of edge values', async () => {
    for (const [names, type, ...operandValues] of FUNCTIONS) {
      const combinations = operandValues.reduce<Expression[][]>(
        (prefixes, values) => prefixes.flatMap((prefix) => values.map((value) => [...prefix, value])),
        [[]],
      );
      for (const name of names) {
        const rows = combinations.map((operands): Expression[] => [{ kind: 'call', name, operands, type }]);
        const { vectors } = await reference.runPlan({ kind: 'values', rows, schema: [{ name, type }] });
        for (const [index, [call]] of rows.entries()) {
          const message = `${name}(${inspect(combinations[index].map((operand) => 'value' in operand && operand.value))})`;
          assert.deepEqual([message, createRowEvaluator(call, [])([])], [message, vectors[0][index]]);
        }
      }
    }
  });
});
