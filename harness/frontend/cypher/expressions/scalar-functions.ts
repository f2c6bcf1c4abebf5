import { InputError } from '../../../common/errors.ts';
import { formatValue } from '../../../common/value-text.ts';
import { BOOLEAN, createListType, DOUBLE, INTEGER, STRING } from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import { isNullConstant, UNKNOWN } from '../../binder/constants.ts';
import { createRounding } from '../../binder/functions.ts';
import type { Typed } from '../types.ts';
import {
  createCall,
  createCase,
  createIf,
  createInteger,
  createNot,
  createRaise,
  createString,
  FALSE,
  shareOperands,
  TRUE,
} from './build.ts';
import { compareScalars } from './comparison.ts';
import { computeNumber, createFloat, toFloat, truncateToInteger } from './numbers.ts';
import { getConstantValue } from './parameters.ts';
import {
  defineFunction,
  defineScalarFunction,
  type FunctionDefinition,
  type FunctionTable,
} from './signature.ts';
import { formatDatetime, getEpochMillis } from './time-fields.ts';
import { createUnsupportedError, expectKind, liftExpression, NULL_VALUE, NUMBER_KINDS } from './typed.ts';

const WHITESPACE = createString(
  ' \t\n\v\f\r\x1c\x1d\x1e\x1f\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a\u2028\u2029\u205f\u3000',
);
/** Longer than any string, and within the range of every engine's `substring`. */
const MAX_STRING_LENGTH = 2 ** 30;
const MAX_ROUNDING_DIGITS = 22;
const ZERO = createInteger(0);

export function convertToString(value: Typed, usage: string): Expression {
  const { expression, type } = expectKind(
    value,
    usage,
    'string',
    'boolean',
    ...NUMBER_KINDS,
    'date',
    'timestamp',
    'duration',
  );
  if (type.kind === 'string') return expression;
  if (type.kind === 'timestamp') return formatDatetime(expression);
  if (isNullConstant(expression)) return createLiteral(null, STRING);
  if (expression.kind === 'literal' && type.kind !== 'double')
    return createString(formatValue(expression.value as number, expression.type));
  if (type.kind === 'duration') throw createUnsupportedError('the text of a duration that is not a constant');
  if (type.kind === 'integer') return { kind: 'cast', operand: expression, type: STRING };
  const text = createCall('to_string', STRING, expression);
  const replace = (operand: Expression, ...texts: string[]): Expression =>
    createCall('replace', STRING, operand, ...texts.map(createString));
  return type.kind === 'double' ? replace(replace(text, 'nan', 'NaN'), 'inf', 'Infinity') : text;
}

function convertToInteger(value: Typed, usage: string): Expression {
  const { expression, type } = expectKind(
    value,
    usage,
    ...NUMBER_KINDS,
    'string',
    'boolean',
    'date',
    'timestamp',
  );
  if (type.kind === 'date' || type.kind === 'timestamp') return getEpochMillis(expression);
  if (type.kind === 'boolean')
    return shareOperands([expression], (flag) =>
      createIf(flag, createInteger(1), createIf(createNot(flag), ZERO)),
    );
  if (type.kind !== 'string') return truncateToInteger(expression);
  return shareOperands([expression], (text) =>
    createCall(
      'coalesce',
      INTEGER,
      createCall('parse_integer', INTEGER, text),
      truncateToInteger(createCall('parse_double', DOUBLE, text)),
    ),
  );
}

function convertToFloat(value: Typed, usage: string): Expression {
  const { expression, type } = expectKind(value, usage, ...NUMBER_KINDS, 'string');
  return type.kind === 'string' ? createCall('parse_double', DOUBLE, expression) : toFloat(expression);
}

function convertToBoolean(value: Typed, usage: string): Expression {
  const { expression, type } = expectKind(value, usage, 'boolean', 'string', 'integer');
  if (type.kind !== 'string')
    return type.kind === 'boolean' ? expression : compareScalars('!=', expression, ZERO);
  return shareOperands([createCall('lower', STRING, trimText(expression))], (text) => {
    const branches = [TRUE, FALSE].map((result) => ({
      when: compareScalars('=', text, createString(String(result === TRUE))),
      result,
    }));
    return createCase(branches, UNKNOWN);
  });
}

/** `name`, and `nameOrNull`, which gives NULL for a type that does not convert. */
function defineConversions(
  name: string,
  convert: (value: Typed, usage: string) => Expression,
): FunctionTable {
  return {
    [name]: defineFunction(1, 1, ([value], usage) => liftExpression(convert(value, usage))),
    [`${name}OrNull`]: defineFunction(1, 1, ([value], usage) => {
      try {
        return liftExpression(convert(value, usage));
      } catch (error) {
        if (error instanceof InputError && error.code === 'type_mismatch') return NULL_VALUE;
        throw error;
      }
    }),
  };
}

function trimText(text: Expression, characters = WHITESPACE): Expression {
  return createCall('ltrim', STRING, createCall('rtrim', STRING, text, characters), characters);
}

/** Checks a position or length in a string. */
function checkCount(count: Expression): Expression {
  const maximum = createInteger(MAX_STRING_LENGTH);
  return shareOperands([count], (value) => {
    const branches = [
      {
        when: compareScalars('<', value, ZERO),
        result: createRaise(
          'invalid_argument',
          'a position or length in a string must not be negative',
          INTEGER,
        ),
      },
      { when: compareScalars('>', value, maximum), result: maximum },
    ];
    return createCase(branches, value);
  });
}

function createSubstring(text: Expression, start: Expression, length?: Expression): Expression {
  return createCall(
    'substring',
    STRING,
    text,
    computeNumber(checkCount(start), '+', 1),
    ...(length ? [checkCount(length)] : []),
  );
}

function defineFloatFunction(apply: (value: Expression) => Expression): FunctionDefinition {
  return defineScalarFunction(['number'], (value) => apply(toFloat(value)));
}

function defineRounding(name: 'floor' | 'ceil'): FunctionDefinition {
  return defineFloatFunction((value) =>
    value.kind === 'literal' && value.value !== null
      ? createFloat(Math[name](value.value as number))
      : createRounding(name, value, 0),
  );
}

function roundNumber([input, precision, mode]: readonly Typed[], usage: string): Typed {
  if (mode) throw createUnsupportedError('a rounding mode in round()');
  const { expression } = expectKind(input, usage, ...NUMBER_KINDS);
  const digits = precision ? getConstantValue(expectKind(precision, usage, 'integer')) : 0;
  if (typeof digits !== 'number' || digits < 0 || digits > MAX_ROUNDING_DIGITS)
    throw createUnsupportedError(
      `a precision in round() other than a constant from 0 to ${MAX_ROUNDING_DIGITS}`,
    );
  if (digits > 0) return liftExpression(toFloat(createRounding('round', expression, digits)));
  // To a whole number, a half rounds up, also below zero.
  return liftExpression(
    shareOperands([toFloat(expression)], (value) => {
      const floor = createRounding('floor', value, 0);
      return createIf(
        compareScalars('>=', computeNumber(value, '-', floor), createFloat(0.5)),
        createRounding('ceil', value, 0),
        floor,
      );
    }),
  );
}

const FLOAT_FUNCTION_NAMES = ['sqrt', 'exp', 'log10', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan'] as const;
const toLower = defineScalarFunction(['string'], (text) => createCall('lower', STRING, text));
const toUpper = defineScalarFunction(['string'], (text) => createCall('upper', STRING, text));

export const SCALAR_FUNCTIONS: FunctionTable = {
  ...defineConversions('toString', convertToString),
  ...defineConversions('toInteger', convertToInteger),
  ...defineConversions('toFloat', convertToFloat),
  ...defineConversions('toBoolean', convertToBoolean),

  toLower,
  toUpper,
  lower: toLower,
  upper: toUpper,
  trim: defineScalarFunction(['string'], trimText),
  btrim: defineScalarFunction(['string', 'string'], trimText, 1),
  ltrim: defineScalarFunction(
    ['string', 'string'],
    (text, characters = WHITESPACE) => createCall('ltrim', STRING, text, characters),
    1,
  ),
  rtrim: defineScalarFunction(
    ['string', 'string'],
    (text, characters = WHITESPACE) => createCall('rtrim', STRING, text, characters),
    1,
  ),
  replace: defineScalarFunction(['string', 'string', 'string'], (...operands) =>
    createCall('replace', STRING, ...operands),
  ),
  split: defineScalarFunction(['string', 'string'], (...operands) =>
    createCall('split', createListType(STRING), ...operands),
  ),
  substring: defineScalarFunction(['string', 'integer', 'integer'], createSubstring, 1),
  left: defineScalarFunction(['string', 'integer'], (text, length) => createSubstring(text, ZERO, length)),
  right: defineScalarFunction(['string', 'integer'], (text, length) =>
    createCall('reverse', STRING, createSubstring(createCall('reverse', STRING, text), ZERO, length)),
  ),

  abs: defineScalarFunction(['number'], (value) => createCall('abs', value.type, value)),
  sign: defineScalarFunction(['number'], (value) => createCall('sign', INTEGER, value)),
  floor: defineRounding('floor'),
  ceil: defineRounding('ceil'),
  round: defineFunction(1, 3, roundNumber),
  isNaN: defineFloatFunction((value) => createCall('is_nan', BOOLEAN, value)),
  ...Object.fromEntries(
    FLOAT_FUNCTION_NAMES.map((name) => [
      name,
      defineFloatFunction((value) => createCall(name, DOUBLE, value)),
    ]),
  ),
  log: defineFloatFunction((value) => createCall('ln', DOUBLE, value)),
  cot: defineFloatFunction((value) => computeNumber(1, '/', createCall('tan', DOUBLE, value))),
  haversin: defineFloatFunction((value) =>
    computeNumber(computeNumber(1, '-', createCall('cos', DOUBLE, value)), '/', 2),
  ),
  degrees: defineFloatFunction((value) => computeNumber(value, '*', createFloat(180 / Math.PI))),
  radians: defineFloatFunction((value) => computeNumber(value, '*', createFloat(Math.PI / 180))),
  atan2: defineScalarFunction(['number', 'number'], (...operands) =>
    createCall('atan2', DOUBLE, ...operands.map(toFloat)),
  ),
  pi: defineScalarFunction([], () => createFloat(Math.PI)),
  e: defineScalarFunction([], () => createFloat(Math.E)),
};
