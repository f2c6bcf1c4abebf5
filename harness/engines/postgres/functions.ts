import {
  castToInt32,
  extractField,
  type FunctionCompiler,
  mapNativeFunctions,
  STANDARD_FUNCTIONS,
} from '../../codegen/sql/dialect.ts';
import { SERVER_SQL } from '../../codegen/sql/server-sql.ts';
import {
  createCall,
  createCast,
  createInfix,
  createToken,
  type SqlExpression,
} from '../../codegen/sql/syntax.ts';
import { UnsupportedError } from '../../common/errors.ts';
import { DATE, DOUBLE, INTEGER, STRING, TIMESTAMP, type ValueType } from '../../common/values.ts';
import { MATH_FUNCTIONS } from '../../plan/functions.ts';
import type { ADDED_FUNCTIONS } from './support.ts';

/** 4,800 years: a whole number of calendar cycles, and more than PostgreSQL's dates reach back before the year 1. */
const CALENDAR_SHIFT = { years: 4800, days: 1_753_164 };

/** Outside its domain a function of doubles fails, and the engine then declines the run. */
const ADDED_COMPILERS: Record<(typeof ADDED_FUNCTIONS)[number], FunctionCompiler> = {
  ...mapNativeFunctions(...MATH_FUNCTIONS),
  ...mapNativeFunctions('ltrim', 'rtrim', 'replace', 'reverse', 'starts_with'),
  raise: (operands, _, type) => castCollated(createCall('_raise', ...operands), type),
  // A sum of integers is NUMERIC, which `/` would not truncate.
  integer_divide: ([dividend, divisor]) => createCall('div', dividend, createCall('nullif', divisor, 0)),
  ieee_divide: ([dividend, divisor]) => createInfix(dividend, '/', divisor),
  sign: ([operand]) => createCast(createCall('sign', operand), INTEGER),
  is_nan: ([operand]) => createInfix(operand, '=', createCast('NaN', DOUBLE)),
  ends_with: (operands) => createCall('starts_with', ...operands.map((text) => createCall('reverse', text))),
  contains: (operands) => createInfix(createCall('strpos', ...operands), '>', 0),
  position: (operands) => createCast(createCall('strpos', ...operands), INTEGER),
  to_string([operand], [{ kind }]): SqlExpression {
    if (kind === 'double' || kind === 'date')
      throw new UnsupportedError(`PostgreSQL has another text for a ${kind}`);
    return castCollated(operand, STRING);
  },
  epoch_micros: ([time]) =>
    createCast(
      createInfix(createCall('extract', createInfix(createToken('epoch'), 'FROM', time)), '*', 1_000_000),
      INTEGER,
    ),
  // Multiplying an interval would round to a double.
  from_epoch_micros: ([micros]) =>
    createInfix(
      createCast('epoch', TIMESTAMP),
      '+',
      createCast(createInfix(micros, '||', ' microseconds'), 'INTERVAL'),
    ),
  add_months: ([time, months], _, type) =>
    createCast(createInfix(time, '+', createCall('make_interval', 0, castToInt32(months))), type),
  make_date: ([year, ...others]) =>
    createInfix(
      createCall('make_date', ...[createInfix(year, '+', CALENDAR_SHIFT.years), ...others].map(castToInt32)),
      '-',
      CALENDAR_SHIFT.days,
    ),
};

export const POSTGRES_FUNCTIONS: typeof SERVER_SQL.functions = {
  ...SERVER_SQL.functions,
  ...ADDED_COMPILERS,
  round: ([operand, ...digits], [{ kind }]) =>
    kind === 'double'
      ? createCall('_round', operand, createCall('power', createCast(10, DOUBLE), ...digits))
      : STANDARD_FUNCTIONS.round([operand, ...digits]),
  // PostgreSQL has no year 0, so it numbers the years before it one lower.
  year: ([time]) =>
    createInfix(
      extractField('year', createInfix(createCast(time, DATE), '+', CALENDAR_SHIFT.days)),
      '-',
      CALENDAR_SHIFT.years,
    ),
  // The collation "C" knows only ASCII letters.
  lower: ([text]) => addCollation(createCall('lower', addCollation(text, 'C.utf8'))),
  upper: ([text]) =>
    createCall('replace', addCollation(createCall('upper', addCollation(text, 'C.utf8'))), 'ß', 'ẞ'),
};

/** A cast whose strings compare by their bytes. */
export function castCollated(operand: SqlExpression, type: ValueType): SqlExpression {
  const cast = createCast(operand, type);
  return (type.kind === 'list' ? type.element : type).kind === 'string' ? addCollation(cast) : cast;
}

function addCollation(text: SqlExpression, collation = 'C'): SqlExpression {
  return createInfix(text, 'COLLATE', { kind: 'name', parts: [collation] });
}
