import { formatValue, MICROS_PER_DAY } from '../common/value-text.ts';
import {
  type Exact,
  getDecimalScale,
  isSameType,
  toExact,
  type Value,
  type ValueType,
} from '../common/values.ts';
import { isExactQuotient } from '../frontend/binder/overflow.ts';
import { timestampToDays } from './calendar.ts';
import { checkRange, createDigitShifter, createOverflowError, multiplyExact } from './exact.ts';

/** A value that is not NULL. */
export type NonNullValue = NonNullable<Value>;

/** The casts that a plan can hold: between numbers without dropping a digit, to text, and between date and time. */
export function createConverter(from: ValueType, to: ValueType): (value: NonNullValue) => NonNullValue {
  if (isSameType(from, to)) return (value) => value;
  switch (to.kind) {
    case 'string':
      return (value) => formatValue(value, from);
    case 'timestamp':
      return (value) => checkRange(multiplyExact(value as Exact, MICROS_PER_DAY), to);
    case 'date':
      return (value) => timestampToDays(value as Exact);
    case 'double':
      return createDoubleConverter(from);
    default: {
      const shift = createDigitShifter(getDecimalScale(to) - getDecimalScale(from));
      return (value) => {
        if (!Number.isFinite(Number(value))) throw createOverflowError(to);
        return checkRange(
          from.kind === 'double' ? toExact(BigInt(value as number)) : shift(value as Exact),
          to,
        );
      };
    }
  }
}

/** Gives the nearest double. */
function createDoubleConverter(from: ValueType): (value: NonNullValue) => number {
  const scale = getDecimalScale(from);
  const divisor = Number(`1e${scale}`);
  const canDivide = isExactQuotient(0, from);
  return (value) => (typeof value === 'number' && canDivide ? value / divisor : Number(`${value}e-${scale}`));
}
