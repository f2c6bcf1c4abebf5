import { DOUBLE, type Exact, INTEGER, toExact } from '../../../common/values.ts';
import { type ArithmeticOperator, createLiteral, type Expression } from '../../../plan/expression.ts';
import { createArithmetic } from '../../binder/arithmetic.ts';
import { fits64Bits, isNullConstant } from '../../binder/constants.ts';
import { createRounding } from '../../binder/functions.ts';
import { createComparison } from '../../binder/predicates.ts';
import { widenToType } from '../../binder/widen.ts';
import {
  createCall,
  createConnective,
  createIf,
  createInteger,
  createIsNotNull,
  createRaise,
  isConstant,
  shareOperands,
} from './build.ts';

type Operation<Operand> = (left: Operand, right: Operand) => Operand;

const OPERATIONS: Record<ArithmeticOperator, Operation<number>> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
  '%': (left, right) => left % right,
};

export function toFloat(operand: Expression): Expression {
  return widenToType(operand, DOUBLE);
}

export function createFloat(value: number): Expression {
  return createLiteral(value, DOUBLE);
}

/** Cypher's arithmetic on two numbers. A JavaScript number stands for an integer constant. */
export function computeNumber(
  first: Expression | number,
  operator: ArithmeticOperator,
  second: Expression | number,
): Expression {
  const [left, right] = [first, second].map((operand) =>
    typeof operand === 'number' ? createInteger(operand) : operand,
  );
  const kinds = [left.type.kind, right.type.kind];
  if (kinds.every((kind) => kind === 'integer')) return computeInteger(left, operator, right);
  if (!kinds.includes('double') && operator !== '/' && operator !== '%')
    return createArithmetic(operator, left, right);
  return computeFloat(toFloat(left), operator, toFloat(right));
}

function computeInteger(left: Expression, operator: ArithmeticOperator, right: Expression): Expression {
  const isDivision = operator === '/' || operator === '%';
  if (isNullConstant(left) || isNullConstant(right)) return createLiteral(null, INTEGER);
  if (left.kind === 'literal' && right.kind === 'literal' && !(isDivision && right.value === 0)) {
    // The operators apply to two bigints as they do to two numbers.
    const value = (OPERATIONS[operator] as unknown as Operation<bigint>)(
      BigInt(left.value as Exact),
      BigInt(right.value as Exact),
    );
    if (fits64Bits(value)) return createLiteral(toExact(value), INTEGER);
  }
  if (operator !== '%' && isConstant(right, operator === '+' || operator === '-' ? 0 : 1)) return left;
  if (operator === '+' && isConstant(left, 0)) return right;
  const apply = (dividend: Expression, divisor: Expression): Expression =>
    operator === '/'
      ? createCall('integer_divide', INTEGER, dividend, divisor)
      : { kind: 'arithmetic', operator, left: dividend, right: divisor, type: INTEGER };
  if (!isDivision || (right.kind === 'literal' && right.value !== 0)) return apply(left, right);
  return shareOperands([left, right], (dividend, divisor) => {
    const isError = createConnective('and', [
      createComparison('=', divisor, createInteger(0)),
      createIsNotNull(dividend),
    ]);
    return createIf(
      isError,
      createRaise('division_by_zero', 'an integer was divided by zero', INTEGER),
      apply(dividend, divisor),
    );
  });
}

function computeFloat(left: Expression, operator: ArithmeticOperator, right: Expression): Expression {
  if (isNullConstant(left) || isNullConstant(right)) return createLiteral(null, DOUBLE);
  if (left.kind === 'literal' && right.kind === 'literal')
    return createFloat(OPERATIONS[operator](left.value as number, right.value as number));
  const isSafe = (operator !== '/' && operator !== '%') || (right.kind === 'literal' && right.value !== 0);
  if (isSafe) return { kind: 'arithmetic', operator, left, right, type: DOUBLE };
  if (operator === '/') return createCall('ieee_divide', DOUBLE, left, right);
  return shareOperands([left, right], (dividend, divisor) =>
    createIf(
      createComparison('=', divisor, createFloat(0)),
      computeFloat(dividend, '*', createFloat(Number.NaN)),
      {
        kind: 'arithmetic',
        operator,
        left: dividend,
        right: divisor,
        type: DOUBLE,
      },
    ),
  );
}

/** Truncates a number toward zero. */
export function truncateToInteger(operand: Expression): Expression {
  if (operand.type.kind === 'integer') return operand;
  if (operand.kind === 'literal' && operand.type.kind === 'double' && operand.value !== null) {
    const value = Math.trunc(operand.value as number) + 0;
    if (Number.isSafeInteger(value)) return createInteger(value);
  }
  const integral =
    operand.type.kind === 'double'
      ? createCall('trunc', DOUBLE, operand)
      : shareOperands([operand], (value) =>
          createIf(
            createComparison('<', value, createInteger(0)),
            createRounding('ceil', value, 0),
            createRounding('floor', value, 0),
          ),
        );
  return { kind: 'cast', operand: integral, type: INTEGER };
}

/** The remainder in [0, `divisor`) of an integer. */
export function computeFloorRemainder(dividend: Expression, divisor: number): Expression {
  return computeNumber(computeNumber(computeNumber(dividend, '%', divisor), '+', divisor), '%', divisor);
}

/** Integer division that rounds down. */
export function computeFloorQuotient(dividend: Expression, divisor: number): Expression {
  return shareOperands([dividend], (value) =>
    computeNumber(computeNumber(value, '-', computeFloorRemainder(value, divisor)), '/', divisor),
  );
}
