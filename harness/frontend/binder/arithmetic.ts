import { DOUBLE, type Exact, getDecimalScale, INTEGER, type ValueType } from '../../common/values.ts';
import { type ArithmeticOperator, createLiteral, type Expression } from '../../plan/expression.ts';
import { createDecimalConstant, createNumberConstant, isTextConstant, NULL } from './constants.ts';
import { addDays } from './time.ts';
import {
  coerceStringConstants,
  createBoundedDecimalType,
  expectKind,
  getCommonType,
  getIntegerDigitCount,
  NUMERIC_KINDS,
  widenToType,
} from './widen.ts';

export function createArithmetic(
  operator: ArithmeticOperator,
  first: Expression,
  second: Expression,
): Expression {
  if (operator === '+' || operator === '-') {
    if (first.type.kind === 'date') return createDateArithmetic(operator, first, second);
    if (second.type.kind === 'date' && (operator === '+' || isTextConstant(first))) {
      const [date] = coerceStringConstants([first, second]);
      return operator === '+' ? addDays(second, first) : createDateArithmetic(operator, date, second);
    }
  }
  const operands = [first, second].map((operand) => expectKind(operand, NUMERIC_KINDS, `"${operator}"`));
  const common = operator === '/' ? DOUBLE : getCommonType(operands);
  const keepsScales = operator === '*' && common.kind === 'decimal';
  const [left, right] = keepsScales ? operands : operands.map((operand) => widenToType(operand, common));
  const type = common.kind === 'decimal' ? getDecimalResultType(operator, left, right) : common;
  return foldConstants(operator, left, right, type) ?? { kind: 'arithmetic', operator, left, right, type };
}

export function createNegation(operand: Expression): Expression {
  return createArithmetic('*', expectKind(operand, NUMERIC_KINDS, '"-"'), createLiteral(-1, INTEGER));
}

function createDateArithmetic(operator: '+' | '-', date: Expression, other: Expression): Expression {
  if (operator === '+') return addDays(date, other);
  if (other === NULL || other.type.kind === 'integer') return addDays(date, createNegation(other));
  const [left, right] = coerceStringConstants([date, other]).map((side) =>
    expectKind(side, ['date'], '"-" on a date'),
  );
  return { kind: 'arithmetic', operator, left, right, type: INTEGER };
}

function getDecimalResultType(operator: ArithmeticOperator, left: Expression, right: Expression): ValueType {
  if (operator === '*') {
    return createBoundedDecimalType(
      getIntegerDigitCount(left) + getIntegerDigitCount(right),
      getDecimalScale(left.type) + getDecimalScale(right.type),
    );
  }
  const carry = operator === '%' ? 0 : 1;
  return createBoundedDecimalType(
    Math.max(getIntegerDigitCount(left), getIntegerDigitCount(right)) + carry,
    getDecimalScale(left.type),
  );
}

/** Exact arithmetic on two constants, so that `x < 0.06 + 0.01` reaches an engine as a column and a constant. */
function foldConstants(
  operator: ArithmeticOperator,
  left: Expression,
  right: Expression,
  type: ValueType,
): Expression | undefined {
  if (left.kind !== 'literal' || right.kind !== 'literal') return undefined;
  if (left.value === null || right.value === null) return createLiteral(null, type);
  if (type.kind === 'double' || operator === '%') return undefined;
  const [first, second] = [BigInt(left.value as Exact), BigInt(right.value as Exact)];
  const digits = operator === '*' ? first * second : first + (operator === '+' ? second : -second);
  const result = (type.kind === 'integer' ? createNumberConstant : createDecimalConstant)({
    digits,
    scale: getDecimalScale(type),
  });
  // Do not fold an overflow into a rounded double: the engine must report it.
  return result.type.kind === 'double' ? undefined : result;
}
