import { HifunError } from '../../common/errors.ts';
import {
  type Exact,
  formatTypeName,
  getDecimalScale,
  type TypeKind,
  toExact,
  type ValueType,
} from '../../common/values.ts';
import type { ArithmeticOperator } from '../../plan/expression.ts';

/** The least and the greatest value of each exact type, as stored. */
const RANGES: Partial<Record<TypeKind, readonly [Exact, Exact]>> = {
  integer: [-(2n ** 127n), 2n ** 127n - 1n],
  decimal: [1n - 10n ** 38n, 10n ** 38n - 1n],
  date: [2 - 2 ** 31, 2 ** 31 - 2],
  timestamp: [2n - 2n ** 63n, 2n ** 63n - 2n],
};

/** Works in doubles while they are exact, and in bigints beyond. Adding 0 turns -0 into 0. */
function createExactOperator(
  numberOperator: (left: number, right: number) => number,
  bigintOperator: (left: bigint, right: bigint) => bigint,
): (left: Exact, right: Exact) => Exact {
  return (left, right) => {
    const result =
      typeof left === 'number' && typeof right === 'number' ? numberOperator(left, right) : Number.NaN;
    return Number.isSafeInteger(result) ? result + 0 : toExact(bigintOperator(BigInt(left), BigInt(right)));
  };
}

export const DOUBLE_OPERATORS: Readonly<Record<ArithmeticOperator, (left: number, right: number) => number>> =
  {
    '+': (left, right) => left + right,
    '-': (left, right) => left - right,
    '*': (left, right) => left * right,
    '/': (left, right) => left / right,
    '%': (left, right) => left % right,
  };

export const addExact = createExactOperator(DOUBLE_OPERATORS['+'], (left, right) => left + right);
export const multiplyExact = createExactOperator(DOUBLE_OPERATORS['*'], (left, right) => left * right);

export const EXACT_OPERATORS = {
  '+': addExact,
  '-': createExactOperator(DOUBLE_OPERATORS['-'], (left, right) => left - right),
  '*': multiplyExact,
  '%': createExactOperator(DOUBLE_OPERATORS['%'], (left, right) => left % right),
} as const;

export function checkRange(value: Exact, type: ValueType): Exact {
  const range = RANGES[type.kind];
  if (!range || (typeof value === 'number' && type.kind !== 'date')) return value;
  if (range[0] <= value && value <= range[1]) return value;
  throw createOverflowError(type);
}

export function createOverflowError(type: ValueType): HifunError {
  return new HifunError('overflow', `a result is out of the range of ${formatTypeName(type)}`);
}

/** The nearest double. A quotient of two exact doubles is correctly rounded, and powers of ten are exact to 10^22. */
export function toDouble(value: Exact, type: ValueType): number {
  const scale = getDecimalScale(type);
  return typeof value === 'number' && scale <= 22 ? value / 10 ** scale : Number(`${value}e-${scale}`);
}

export type Rounding = 'floor' | 'ceil' | 'round';

/** `value / divisor` as a whole number. `round` takes halves away from zero. */
export function divideExact(value: Exact, divisor: bigint, rounding: Rounding): Exact {
  const [quotient, remainder] = [BigInt(value) / divisor, BigInt(value) % divisor];
  const roundsUp = rounding === 'round' ? remainder * 2n >= divisor : rounding === 'ceil' && remainder > 0n;
  const roundsDown =
    rounding === 'round' ? remainder * -2n >= divisor : rounding === 'floor' && remainder < 0n;
  return toExact(quotient + BigInt(roundsUp) - BigInt(roundsDown));
}

export function roundDouble(value: number, digits: number): number {
  const factor = Number(`1e${digits}`);
  const rounded = (Math.sign(value) * Math.round(Math.abs(value) * factor)) / factor;
  return Number.isFinite(rounded) ? rounded : value;
}
