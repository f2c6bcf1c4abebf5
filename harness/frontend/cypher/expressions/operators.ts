import { InputError } from '../../../common/errors.ts';
import { BOOLEAN, DOUBLE, type ScalarType, STRING, TIMESTAMP } from '../../../common/values.ts';
import type { ArithmeticOperator, Expression } from '../../../plan/expression.ts';
import { isTextConstant, parseConstant, UNKNOWN } from '../../binder/constants.ts';
import { getEncoding, type Typed } from '../types.ts';
import { createCall, createString, MAX_CONSTANT_SIZE, propagateNull } from './build.ts';
import { dispatch, dispatchTo, unifyValues } from './coercion.ts';
import { computeDuration, shiftTime } from './durations.ts';
import { computeNumber, toFloat } from './numbers.ts';
import { getConstantValue, retypeParameter, tryRetypeParameter } from './parameters.ts';
import { convertToString } from './scalar-functions.ts';
import { createTimestamp, getEpochMicros, getEpochMillis } from './time-fields.ts';
import {
  createList,
  createUnsupportedError,
  expectKind,
  formatKind,
  hasKind,
  liftExpression,
  NUMBER_KINDS,
} from './typed.ts';

const STRING_PREDICATES = {
  'STARTS WITH': 'starts_with',
  'ENDS WITH': 'ends_with',
  CONTAINS: 'contains',
} as const;

/** Java's syntax that RE2 or ECMAScript lacks or reads differently. */
const UNSUPPORTED_REGEX = /^(?:\\[^dDwWsSbBtnrfx\W]|\(\?(?!:)|[*+?}]\+|&&|\[:)/;

export function toPredicate(value: Typed, usage: string): Expression {
  return dispatchTo(
    BOOLEAN as ScalarType,
    [value],
    (operand) => expectKind(tryRetypeParameter(operand, BOOLEAN), usage, 'boolean').expression,
  );
}

export function applyArithmetic(operator: ArithmeticOperator | '^', first: Typed, second: Typed): Typed {
  return dispatch(
    [adaptOperand(first, second, operator), adaptOperand(second, first, operator)],
    (left, right) => {
      if (hasKind(left, ...NUMBER_KINDS) && hasKind(right, ...NUMBER_KINDS)) {
        const operands = [left.expression, right.expression];
        return liftExpression(
          operator === '^'
            ? createCall('power', DOUBLE, ...operands.map(toFloat))
            : computeNumber(operands[0], operator, operands[1]),
        );
      }
      const isCommutative = operator === '+' || operator === '*';
      const result =
        (operator === '+' ? concatenate(left, right) : undefined) ??
        applyTimeArithmetic(operator, left, right) ??
        (isCommutative ? applyTimeArithmetic(operator, right, left) : undefined);
      if (result) return result;
      const [leftKind, rightKind] = [left, right].map(({ type }) => formatKind(type.kind));
      throw new InputError(
        'type_mismatch',
        `"${operator}" does not apply to the types ${leftKind} and ${rightKind}`,
      );
    },
  );
}

/** A string or parameter that is added to a duration, or subtracted with a time, is a time. */
function adaptOperand(value: Typed, other: Typed, operator: string): Typed {
  const isTime =
    (hasKind(other, 'duration') && (operator === '+' || operator === '-')) ||
    (hasKind(other, 'date', 'timestamp') && operator === '-' && hasKind(value, 'string'));
  if (!isTime)
    return operator === '+' && hasKind(other, 'string') && hasKind(value, 'date', 'timestamp')
      ? tryRetypeParameter(value, STRING)
      : value;
  if (isTextConstant(value.expression))
    return liftExpression(parseConstant(value.expression.value, TIMESTAMP));
  return retypeParameter(value, TIMESTAMP);
}

function concatenate(left: Typed, right: Typed): Typed | undefined {
  const operands = [left, right];
  if (operands.some((operand) => hasKind(operand, 'list'))) {
    const { expressions, type } = unifyValues(
      operands.map((operand) => {
        if (hasKind(operand, 'list')) return operand;
        const singleton = createList([operand.expression], operand.type);
        return { ...singleton, expression: propagateNull([operand.expression], singleton.expression) };
      }),
    );
    return { expression: createCall('list_concat', getEncoding(type), ...expressions), type };
  }
  const isText =
    operands.some((operand) => hasKind(operand, 'string')) &&
    operands.every((operand) => hasKind(operand, 'string', 'boolean', ...NUMBER_KINDS));
  if (!isText) return undefined;
  const [head, tail] = operands.map((operand) => convertToString(operand, '"+"'));
  return liftExpression(
    isTextConstant(head) && isTextConstant(tail) && head.value.length + tail.value.length <= MAX_CONSTANT_SIZE
      ? createString(head.value + tail.value)
      : createCall('concat', STRING, head, tail),
  );
}

/** Besides Cypher's rules, a datetime counts as epoch milliseconds beside an integer, and in a difference of two. */
function applyTimeArithmetic(operator: string, left: Typed, right: Typed): Typed | undefined {
  if (operator === '*' || operator === '/')
    return hasKind(left, 'duration') && hasKind(right, ...NUMBER_KINDS)
      ? computeDuration(left.expression, operator, right.expression)
      : undefined;
  if (operator !== '+' && operator !== '-') return undefined;
  if (hasKind(right, 'duration')) {
    if (hasKind(left, 'duration')) return computeDuration(left.expression, operator, right.expression);
    return hasKind(left, 'date', 'timestamp')
      ? liftExpression(shiftTime(left.expression, operator, right.expression))
      : undefined;
  }
  if (!hasKind(left, 'timestamp')) return undefined;
  if (hasKind(right, 'integer'))
    return liftExpression(
      createTimestamp(
        computeNumber(getEpochMicros(left.expression), operator, computeNumber(right.expression, '*', 1000)),
      ),
    );
  if (operator !== '-' || !hasKind(right, 'timestamp')) return undefined;
  return liftExpression(
    computeNumber(getEpochMillis(left.expression), '-', getEpochMillis(right.expression)),
  );
}

/** NULL unless both operands are strings. */
export function testString(
  operator: keyof typeof STRING_PREDICATES | '=~',
  first: Typed,
  second: Typed,
): Expression {
  const operands = [first, second].map((operand) => tryRetypeParameter(operand, STRING));
  return dispatchTo(BOOLEAN as ScalarType, operands, (text, search) => {
    if (!hasKind(text, 'string') || !hasKind(search, 'string')) return UNKNOWN;
    if (operator === '=~')
      return createCall('regexp_full_match', BOOLEAN, text.expression, createString(getRegexPattern(search)));
    const { expression } = search;
    // Every engine has LIKE.
    if (!isTextConstant(expression) || /[%_]/.test(expression.value))
      return createCall(STRING_PREDICATES[operator], BOOLEAN, text.expression, expression);
    const pattern = `${operator === 'STARTS WITH' ? '' : '%'}${expression.value}${operator === 'ENDS WITH' ? '' : '%'}`;
    return { kind: 'like', operand: text.expression, pattern, type: BOOLEAN };
  });
}

function getRegexPattern(operand: Typed): string {
  const pattern = getConstantValue(operand);
  if (typeof pattern !== 'string')
    throw createUnsupportedError('a regular expression that is not a constant or a parameter');
  const body = pattern.replace(/^\(\?[is]{1,2}\)/, '');
  for (let index = 0; index < body.length; index += body[index] === '\\' ? 2 : 1) {
    const [construct] = UNSUPPORTED_REGEX.exec(body.slice(index, index + 3)) ?? [];
    if (construct) throw createUnsupportedError(`"${construct}" in a regular expression`);
  }
  try {
    new RegExp(
      body.replace(/\\[\s\S]/g, (escaped) => (/\w/.test(escaped) ? escaped : '\\.')),
      'u',
    );
  } catch {
    throw new InputError('invalid_argument', `"${pattern}" is not a valid regular expression`);
  }
  return pattern;
}
