import { HifunError } from '../common/errors.ts';
import { type Exact, formatTypeName, type TypeKind, toExact, type ValueType } from '../common/values.ts';

/** Stored magnitudes are below these, except for the least integer. */
const LIMITS: Partial<Record<TypeKind, Exact>> = {
  integer: 2n ** 127n,
  decimal: 10n ** 38n,
  date: 2 ** 31 - 1,
  timestamp: 2n ** 63n - 1n,
};

// A rounded result is never a safe integer, so a result that is one is exact.
export function addExact(left: Exact, right: Exact): Exact {
  if (typeof left === 'number' && typeof right === 'number' && Number.isSafeInteger(left + right)) {
    return left + right;
  }
  return toExact(BigInt(left) + BigInt(right));
}

export function multiplyExact(left: Exact, right: Exact): Exact {
  if (typeof left === 'number' && typeof right === 'number' && Number.isSafeInteger(left * right)) {
    // Adding zero turns -0 into 0.
    return left * right + 0;
  }
  return toExact(BigInt(left) * BigInt(right));
}

/** Truncates toward zero. `right` is not zero. */
export function divideExact(left: Exact, right: Exact): Exact {
  if (typeof left === 'number' && typeof right === 'number') return (left - (left % right)) / right + 0;
  return toExact(BigInt(left) / BigInt(right));
}

/** Has the sign of `left`. `right` is not zero. */
export function remainderExact(left: Exact, right: Exact): Exact {
  if (typeof left === 'number' && typeof right === 'number') return (left % right) + 0;
  return toExact(BigInt(left) % BigInt(right));
}

export function negateExact(value: Exact): Exact {
  return typeof value === 'number' ? 0 - value : -value;
}

export function powerOfTen(digits: number): Exact {
  return toExact(10n ** BigInt(digits));
}

/** `nearest` rounds halves away from zero. */
export type Rounding = 'nearest' | 'down' | 'up';

/** Multiplies by 10^digits; a negative number of digits divides and rounds. */
export function createDigitShifter(digits: number, rounding: Rounding = 'nearest'): (value: Exact) => Exact {
  const factor = powerOfTen(Math.abs(digits));
  if (digits >= 0) return (value) => multiplyExact(value, factor);
  const divisor = BigInt(factor);
  return (value) => {
    const quotient = BigInt(value) / divisor;
    const remainder = BigInt(value) % divisor;
    if (rounding === 'down') return toExact(remainder < 0n ? quotient - 1n : quotient);
    if (rounding === 'up') return toExact(remainder > 0n ? quotient + 1n : quotient);
    return toExact(quotient + (2n * remainder) / divisor);
  };
}

/** The value itself, or an error if it is out of the range of `type`. */
export function checkRange(value: Exact, type: ValueType): Exact {
  if (typeof value === 'number' && type.kind !== 'date') return value;
  const limit = LIMITS[type.kind] as Exact;
  if (value < limit && (value > -limit || (type.kind === 'integer' && value === -limit))) return value;
  throw createOverflowError(type);
}

export function createOverflowError(type: ValueType): HifunError {
  return new HifunError('overflow', `a result is out of the range of ${formatTypeName(type)}`);
}
