import {
  castToInt32,
  type FunctionCompiler,
  mapNativeFunctions,
  STANDARD_FUNCTIONS,
} from '../../codegen/sql/dialect.ts';
import { createList } from '../../codegen/sql/literals.ts';
import {
  countNodes,
  createAnd,
  createCall,
  createCase,
  createCast,
  createInfix,
  createLambda,
  createName,
  type SqlExpression,
  type SqlExpressions,
} from '../../codegen/sql/syntax.ts';
import { DATE, DOUBLE, INTEGER, STRING, type ValueType } from '../../common/values.ts';
import type { FunctionName } from '../../plan/functions.ts';
import { MATH_FUNCTIONS } from '../../plan/functions.ts';

/** Matches the error of `raise`, and captures its code and message. */
export const RAISED_ERROR_PATTERN = /^Invalid Input Error: hifun (\w+): (.*)/s;

/** Larger operands are not repeated in the text, which would grow exponentially in nested calls. */
const MAX_REPEATED_NODES = 100;
/** Beyond the length of any list. */
const MAX_LIST_INDEX = 2 ** 32;
/** DuckDB builds a list outside its memory limit, and cannot be interrupted meanwhile. */
const MAX_RANGE_LENGTH = 20_000_000;
const INTEGER_PATTERN = '[+-]?[0-9]+';
const DOUBLE_PATTERN = '[+-]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][+-]?[0-9]+)?';

/** An integer may be a HUGEINT, which few functions accept. */
const castToInt64 = (operand: SqlExpression): SqlExpression =>
  typeof operand === 'object' && operand?.kind === 'cast' && operand.type === INTEGER
    ? operand
    : createCast(operand, INTEGER);

export const DUCKDB_FUNCTIONS: Readonly<Record<FunctionName, FunctionCompiler>> = {
  ...STANDARD_FUNCTIONS,
  ...mapNativeFunctions(...MATH_FUNCTIONS),
  ...mapNativeFunctions(
    'ltrim',
    'rtrim',
    'replace',
    'starts_with',
    'ends_with',
    'contains',
    'regexp_full_match',
    'list_reverse',
  ),
  substring: ([text, ...bounds]) => createCall('substring', text, ...bounds.map(castToInt64)),
  raise: ([code, message], _, type) =>
    createCast(createCall('error', createInfix('hifun ', '||', code, ': ', message)), type),
  struct: (operands) => ({ kind: 'struct', operands }),

  integer_divide: ([dividend, divisor]) => createInfix(dividend, '//', createCall('nullif', divisor, 0)),
  ieee_divide: ([dividend, divisor]) => createInfix(dividend, '/', divisor),
  sign: ([operand]) => castToInt64(createCall('sign', operand)),
  is_nan: ([operand]) => createCall('isnan', operand),

  // DuckDB's own `reverse` keeps grapheme clusters together.
  reverse: ([text]) =>
    createCall('array_to_string', createCall('list_reverse', createCall('string_split', text, '')), ''),
  position: (operands) => createCall('instr', ...operands),
  split: shareOperands(([text, separator]) =>
    createCase([[createInfix(separator, 'IS NOT', null), createCall('string_split', text, separator)]]),
  ),
  to_string: shareOperands(([operand], [type]) => compileToString(operand, type)),
  parse_integer: shareOperands(([text]) => parseIfMatches(text, INTEGER_PATTERN, INTEGER)),
  parse_double: shareOperands(([text]) => parseIfMatches(text, DOUBLE_PATTERN, DOUBLE)),

  epoch_micros: ([time]) => createCall('epoch_us', time),
  from_epoch_micros: ([micros]) => createCall('make_timestamp', castToInt64(micros)),
  add_months: ([time, months], _, type) =>
    createCast(createInfix(time, '+', createCall('to_months', castToInt32(months))), type),
  make_date: (operands) => createCast(createCall('make_date', ...operands.map(castToInt64)), DATE),

  list: (operands, _, type) => createList(operands, type),
  list_length: ([list]) => createCall('len', list),
  list_get: shareOperands(([list, index]) => createCall('list_extract', list, convertIndex(index, 1, 0))),
  list_slice: shareOperands(([list, start, end]) =>
    createCall('list_slice', list, convertIndex(start, 1, 0), convertIndex(end, 0, -1)),
  ),
  list_concat: ([first, ...others]) => createInfix(first, '||', ...others),
  list_contains: shareOperands(([list, value]) => {
    const length = createCall('len', list);
    const hasNoNull = createAnd([
      createInfix(value, 'IS NOT', null),
      createInfix(createCall('list_count', list), '=', length),
    ]);
    return createCase([
      [createCall('list_contains', list, value), true],
      [createInfix(createInfix(length, '=', 0), 'OR', hasNoNull), false],
    ]);
  }),
  list_overlaps: (operands) => createCall('list_has_any', ...operands),
  range: shareOperands((operands, _, type) => {
    const [start, end, step] = operands.map((operand) => createCast(operand, DOUBLE));
    const isTooLong = createInfix(
      createInfix(createInfix(end, '-', start), '/', step),
      '>=',
      MAX_RANGE_LENGTH,
    );
    const error = DUCKDB_FUNCTIONS.raise(
      ['too_large', `a range has more than the limit of ${MAX_RANGE_LENGTH} elements`],
      [],
      type,
    );
    return createCase([[isTooLong, error]], createCall('generate_series', ...operands.map(castToInt64)));
  }),
};

/** For a compiler that repeats its operands: large ones are evaluated once, as the fields of a lambda's variable. */
function shareOperands(compile: FunctionCompiler): FunctionCompiler {
  return (operands: SqlExpressions, types, type) => {
    if (countNodes(operands) <= MAX_REPEATED_NODES) return compile(operands, types, type);
    const fields = operands.map((_, index) =>
      createCall('struct_extract', createName('_operands'), `f${index}`),
    );
    const list: SqlExpression = { kind: 'list', operands: [{ kind: 'struct', operands }] };
    return createCall(
      'list_extract',
      createCall('list_transform', list, createLambda(['_operands'], compile(fields, types, type))),
      1,
    );
  };
}

/** DuckDB's list indexes are 1-based, and the end of a slice is inclusive. */
function convertIndex(index: SqlExpression, nonNegativeShift: number, negativeShift: number): SqlExpression {
  return castToInt64(
    createCase([
      [
        createInfix(index, '>=', 0),
        createInfix(createCall('least', index, MAX_LIST_INDEX), '+', nonNegativeShift),
      ],
      [
        createInfix(index, '<', 0),
        createInfix(createCall('greatest', index, -MAX_LIST_INDEX), '+', negativeShift),
      ],
    ]),
  );
}

/** DuckDB's cast also accepts spaces, underscores and other bases, and rounds a fraction. */
function parseIfMatches(text: SqlExpression, pattern: string, type: ValueType): SqlExpression {
  return createCase([
    [createCall('regexp_full_match', text, pattern), { kind: 'cast', operand: text, type, isTry: true }],
  ]);
}

function compileToString(operand: SqlExpression, { kind }: ValueType): SqlExpression {
  const text = createCast(operand, STRING);
  // DuckDB omits the zero before the point if the precision has no room for it, and prints the sign of NaN.
  if (kind === 'decimal') return createCall('regexp_replace', text, '^(-?)\\.', '\\10.');
  if (kind === 'double') return createCall('replace', text, '-nan', 'nan');
  if (kind !== 'date') return text;
  const [year, month, day] = ['year', 'month', 'day'].map((field) => createCall(field, operand));
  const hasFourDigits = createAnd([createInfix(year, '>=', 0), createInfix(year, '<=', 9999)]);
  return createCall(
    'printf',
    createCase([[hasFourDigits, '%04d-%02d-%02d']], '%+07d-%02d-%02d'),
    year,
    month,
    day,
  );
}
