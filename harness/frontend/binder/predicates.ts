import { formatValue } from '../../common/value-text.ts';
import {
  BOOLEAN,
  createDecimalType,
  getDecimalScale,
  isNumeric,
  isSameType,
  toExact,
  type Value,
} from '../../common/values.ts';
import {
  COMMUTED_OPERATORS,
  type ComparisonOperator,
  createLiteral,
  type Expression,
  type ExpressionOf,
} from '../../plan/expression.ts';
import { checkLimit, MAX_PRECISION } from '../../plan/limits.ts';
import {
  computePowerOfTen,
  countDigits,
  fits64Bits,
  floorDivide,
  isNullConstant,
  isTextConstant,
  MICROS_PER_DAY,
  parseScaledDecimal,
  type ScaledDecimal,
  UNKNOWN,
} from './constants.ts';
import {
  coerceStringConstants,
  createTypeMismatchError,
  describeExpression,
  expectKind,
  unifyOperands,
  unwrapDateCast,
  widenToType,
} from './widen.ts';

/** A constant goes to the right and takes the other side's type, so that an engine can use an index. */
export function createComparison(
  operator: ComparisonOperator,
  first: Expression,
  second: Expression,
): Expression {
  if (isNullConstant(first) || isNullConstant(second)) return UNKNOWN;
  if (first.kind === 'literal' && second.kind !== 'literal')
    return createComparison(COMMUTED_OPERATORS[operator], second, first);
  const { kind } = first.type;
  if (isSameType(first.type, second.type) && kind !== 'decimal' && first.kind !== 'cast') {
    return createCompareNode(operator, first, second);
  }
  const [left, right] = coerceStringConstants([first, second]).map(unwrapDateCast);
  if (right.kind === 'literal') {
    const isExact = left.type.kind === 'integer' || left.type.kind === 'decimal';
    if (isExact && isNumeric(right.type)) return compareWithNumber(operator, left, right);
    if (left.type.kind === 'date' && right.type.kind === 'timestamp') {
      return compareWithRational(operator, left, BigInt(right.value as number), MICROS_PER_DAY);
    }
  }
  const { operands } = unifyOperands([left, right]);
  return createCompareNode(operator, operands[0], operands[1]);
}

function createCompareNode(operator: ComparisonOperator, left: Expression, right: Expression): Expression {
  return { kind: 'compare', operator, left, right, type: BOOLEAN };
}

/** A predicate that evaluates to `outcome` for every value of `operand`, and to unknown for NULL. */
function createConstantComparison(outcome: boolean, operand: Expression): Expression {
  return createCompareNode(outcome ? '=' : '!=', operand, operand);
}

function compareWithNumber(
  operator: ComparisonOperator,
  left: Expression,
  { value, type }: ExpressionOf<'literal'>,
): Expression {
  const { digits, scale } = parseScaledDecimal(formatValue(value as number, type)) as ScaledDecimal;
  return compareWithRational(
    operator,
    left,
    digits * computePowerOfTen(getDecimalScale(left.type)),
    computePowerOfTen(scale),
  );
}

/** Compares `left`, which is stored as a whole number, with `dividend / divisor`, which need not be one. */
function compareWithRational(
  operator: ComparisonOperator,
  left: Expression,
  dividend: bigint,
  divisor: bigint,
): Expression {
  const floor = floorDivide(dividend, divisor);
  const isBetweenValues = dividend % divisor !== 0n;
  const isOutOfRange =
    countDigits(floor) > (left.type.kind === 'decimal' ? left.type.precision : MAX_PRECISION);
  const isEquality = operator === '=' || operator === '!=';
  if (isEquality && (isBetweenValues || isOutOfRange))
    return createConstantComparison(operator === '!=', left);
  const isLessThan = operator.startsWith('<');
  if (isOutOfRange) return createConstantComparison(isLessThan === floor > 0n, left);
  const isWide = left.type.kind === 'integer' && !fits64Bits(floor);
  const operand = isWide ? widenToType(left, createDecimalType(MAX_PRECISION, 0)) : left;
  const roundedOperator = isLessThan ? '<=' : '>';
  return createCompareNode(
    isBetweenValues ? roundedOperator : operator,
    operand,
    createLiteral(toExact(floor), operand.type),
  );
}

export function createIn(input: Expression, items: readonly Expression[]): Expression {
  checkLimit('values in an IN list', items.length);
  const operand = unwrapDateCast(input);
  const values = new Set<Value>();
  const otherTests = new Set<Expression>();
  let emptyListResult: Expression = createLiteral(false, BOOLEAN);
  for (const item of items) {
    const test = createComparison('=', operand, item);
    if (test.kind !== 'compare') otherTests.add(test);
    else if (test.operator === '!=') emptyListResult = test;
    else if (test.left === operand && test.right.kind === 'literal') values.add(test.right.value);
    else otherTests.add(test);
  }
  const tests = [...otherTests];
  if (values.size > 0) tests.unshift({ kind: 'in', operand, values: [...values], type: BOOLEAN });
  return tests.length > 0 ? createConnective('or', tests) : emptyListResult;
}

export function createBetween(operand: Expression, low: Expression, high: Expression): Expression {
  return createConnective('and', [
    createComparison('>=', operand, low),
    createComparison('<=', operand, high),
  ]);
}

export function createLike(text: Expression, pattern: Expression): Expression {
  const operand = expectKind(text, ['string'], 'LIKE');
  if (isNullConstant(pattern)) return UNKNOWN;
  if (!isTextConstant(pattern)) {
    throw createTypeMismatchError(
      `a LIKE pattern must be a string constant, and this is ${describeExpression(pattern)}`,
    );
  }
  return { kind: 'like', operand, pattern: pattern.value, type: BOOLEAN };
}

export function createIsNull(operand: Expression): Expression {
  return { kind: 'isNull', operand, type: BOOLEAN };
}

export function createNot(operand: Expression): Expression {
  return { kind: 'not', operand: expectKind(operand, ['boolean'], 'NOT'), type: BOOLEAN };
}

export function createConnective(kind: 'and' | 'or', inputs: readonly Expression[]): Expression {
  const operands = inputs.map((operand) => expectKind(operand, ['boolean'], kind.toUpperCase()));
  return operands.length === 1 ? operands[0] : { kind, operands, type: BOOLEAN };
}

/** IS NOT DISTINCT FROM: equality under which NULL equals NULL. */
export function createIsNotDistinct(left: Expression, right: Expression): Expression {
  const operands = [
    createComparison('=', left, right),
    createConnective('and', [createIsNull(left), createIsNull(right)]),
  ];
  return { kind: 'call', name: 'coalesce', operands, type: BOOLEAN };
}
