import { InputError } from '../../../common/errors.ts';
import {
  createDecimalType,
  DOUBLE,
  formatTypeName,
  INTEGER,
  isNested,
  isNumeric,
  isSameType,
  STRING,
  type ValueType,
} from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import { createCast } from '../../binder/cast.ts';
import { isNullConstant, isTextConstant } from '../../binder/constants.ts';
import { createCall, createCoalesce, createRounding } from '../../binder/functions.ts';
import { describeExpression, widenToType } from '../../binder/widen.ts';
import { createUnsupportedError } from '../errors.ts';
import {
  compare,
  createIf,
  createRaise,
  divide,
  multiply,
  propagateNulls,
  subtract,
  toExpression,
} from './build.ts';
import { formatTimestamp } from './time.ts';

/** CAST or TRY_CAST in a SQL statement, which has more conversions than `createCast`. */
export function createSqlCast(operand: Expression, type: ValueType, isTry = false): Expression {
  const from = operand.type;
  if (isNullConstant(operand)) return createLiteral(null, type);
  if (isNested(from) || isNested(type)) return castNested(operand, type, isTry);
  if (isTextConstant(operand)) {
    try {
      return createCast(operand, type);
    } catch (error) {
      if (isTry && error instanceof InputError) return createLiteral(null, type);
      throw error;
    }
  }
  if (from.kind === 'string' && isNumeric(type)) return parseNumber(operand, type, isTry);
  // These can fail on a value that is too large for a type that the plan does not have.
  if (isTry && isNumeric(from) && (type.kind === 'integer' || type.kind === 'decimal'))
    throw createUnsupportedError(`TRY_CAST from ${from.kind} to ${type.kind}`, 'Use CAST.');
  if (type.kind === 'string' && from.kind !== 'string' && from.kind !== 'integer')
    return from.kind === 'timestamp' ? formatTimestamp(operand) : createCall('to_string', [operand], STRING);
  if (type.kind === 'boolean' && isNumeric(from)) return compare(operand, '!=', 0);
  if (from.kind === 'boolean' && isNumeric(type)) return createCast(createCast(operand, INTEGER), type);
  if (from.kind === 'double' && type.kind === 'integer') return castDoubleToInteger(operand);
  if (from.kind === 'double' && type.kind === 'decimal') return castDoubleToDecimal(operand, type.scale);
  return createCast(operand, type);
}

function castNested(operand: Expression, type: ValueType, isTry: boolean): Expression {
  const from = operand.type;
  if (isSameType(from, type)) return operand;
  if (from.kind !== 'list' || type.kind !== 'list')
    throw createUnsupportedError(`casting ${describeExpression(operand)} to ${formatTypeName(type)}`);
  if (operand.kind === 'call' && operand.name === 'list')
    return createCall(
      'list',
      operand.operands.map((element) => createSqlCast(element, type.element, isTry)),
      type,
    );
  const variable = `\0${formatTypeName(from)}`;
  const result = createSqlCast({ kind: 'variable', name: variable, type: from.element }, type.element, isTry);
  return { kind: 'comprehension', list: operand, variable, result, type };
}

/** DuckDB rounds a half to the even neighbor. */
function castDoubleToInteger(value: Expression): Expression {
  if (value.kind === 'call' && ['floor', 'ceil', 'trunc'].includes(value.name))
    return { kind: 'cast', operand: value, type: INTEGER };
  const isHalf = compare(subtract(value, createRounding('floor', value, 0)), '=', createLiteral(0.5, DOUBLE));
  const operand = createIf(
    isHalf,
    multiply(createRounding('round', divide(value, 2), 0), 2),
    createRounding('round', value, 0),
  );
  return { kind: 'cast', operand, type: INTEGER };
}

function castDoubleToDecimal(value: Expression, scale: number): Expression {
  const digits = createCast(
    createRounding('round', multiply(value, createLiteral(10 ** scale, DOUBLE)), 0),
    INTEGER,
  );
  return multiply(digits, createLiteral(1, createDecimalType(Math.max(scale, 1), scale)));
}

function parseNumber(text: Expression, type: ValueType, isTry: boolean): Expression {
  if (type.kind === 'decimal')
    throw createUnsupportedError('casting a string column to decimal', 'Cast it to DOUBLE.');
  const space = toExpression(' \t\r\n');
  const trimmed = createCall('ltrim', [createCall('rtrim', [text, space], STRING), space], STRING);
  let number = createCall('parse_double', [trimmed], DOUBLE);
  if (type.kind === 'integer') {
    const isExact = compare(
      createCall('abs', [number], DOUBLE),
      '<',
      widenToType(toExpression(Number.MAX_SAFE_INTEGER), DOUBLE),
    );
    const rounded = createIf(
      isExact,
      createCast(createRounding('round', number, 0), INTEGER),
      createLiteral(null, INTEGER),
    );
    number = createCoalesce([createCall('parse_integer', [trimmed], INTEGER), rounded]);
  }
  if (isTry) return number;
  return createCoalesce([
    number,
    propagateNulls([text], createRaise('invalid_cast', `a string is not a valid ${type.kind}`, type)),
  ]);
}

/** The text that `||` and `concat` use for `value`. */
export function convertToText(value: Expression): Expression {
  return createSqlCast(value, STRING);
}
