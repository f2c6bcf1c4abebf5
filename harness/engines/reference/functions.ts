import { HifunError } from '../../common/errors.ts';
import { formatValue } from '../../common/value-text.ts';
import {
  compareValues,
  type Exact,
  getDecimalScale,
  toExact,
  type Value,
  type ValueType,
} from '../../common/values.ts';
import type { FunctionName } from '../../plan/functions.ts';
import { SINGLE_CODE_POINT_UPPERCASE } from '../../plan/uppercase-letters.ts';
import { GENERIC_FUNCTIONS } from './generic-functions.ts';
import { checkSize } from './limits.ts';
import {
  addExact,
  checkRange,
  createOverflowError,
  divideExact,
  multiplyExact,
  roundDouble,
  toDouble,
} from './numbers.ts';

export type NonNullValue = NonNullable<Value>;

const DAYS_IN_400_YEARS = 146_097;
const DAY_IN_MILLIS = 86_400_000;
const DAY_IN_MICROS = DAY_IN_MILLIS * 1000;

/** The function `name` if it accepts NULL operands, and otherwise undefined. */
export function getNullAwareFunction(name: FunctionName): ((operands: Value[]) => Value) | undefined {
  switch (name) {
    case 'is_not_distinct':
      return ([left, right]) => compareValues(left, right) === 0;
    case 'least':
      return (values) => values.sort(compareValues)[0];
    case 'greatest':
      return (values) => values.sort(compareValues).findLast((value) => value !== null) ?? null;
    case 'raise':
      return ([code, message]) => {
        throw new HifunError(code as string, message as string);
      };
    case 'struct':
    case 'list':
      return (values) => values;
    case 'list_contains':
      return ([list, value]) => {
        if (list === null) return null;
        const elements = list as Value[];
        if (elements.length === 0) return false;
        if (value === null) return null;
        if (elements.some((element) => compareValues(element, value) === 0)) return true;
        return elements.includes(null) ? null : false;
      };
    default:
      return undefined;
  }
}

/** A function of operands that are not NULL. `from` is the first one's type, and `to` the result's. */
export function getScalarFunction(
  name: FunctionName,
  from: ValueType,
  to: ValueType,
): (operands: readonly NonNullValue[]) => Value {
  const getDays = (time: NonNullValue): number =>
    from.kind === 'date' ? (time as number) : getEpochDay(time);
  // The calendar repeats every 400 years, and Date covers fewer years than a date does.
  const toCalendarDate = (time: NonNullValue): Date =>
    new Date((getDays(time) % DAYS_IN_400_YEARS) * DAY_IN_MILLIS);
  switch (name) {
    case 'abs':
      return ([value]) =>
        typeof value === 'bigint' ? checkRange(value < 0n ? -value : value, to) : Math.abs(value as number);
    case 'floor':
    case 'ceil':
    case 'round': {
      if (from.kind !== 'double') {
        const divisor = 10n ** BigInt(getDecimalScale(from) - getDecimalScale(to));
        return ([value]) => divideExact(value as Exact, divisor, name);
      }
      if (name === 'round') return ([value, digits]) => roundDouble(value as number, digits as number);
      return ([value]) => Math[name](value as number);
    }
    case 'concat':
      return (parts) => {
        checkSize(
          (parts as string[]).reduce((total, part) => total + part.length, 0),
          'characters of a string',
        );
        return parts.join('');
      };
    case 'length':
      return ([text]) => [...(text as string)].length;
    case 'lower':
      return ([text]) => Array.from(text as string, toLowerCodePoint).join('');
    case 'upper':
      return ([text]) => Array.from(text as string, toUpperCodePoint).join('');
    case 'substring':
      return ([text, start, length]) =>
        [...(text as string)]
          .slice((start as number) - 1)
          .slice(0, length as number | undefined)
          .join('');
    case 'year':
      return ([time]) =>
        toCalendarDate(time).getUTCFullYear() + 400 * Math.trunc(getDays(time) / DAYS_IN_400_YEARS);
    case 'month':
      return ([time]) => toCalendarDate(time).getUTCMonth() + 1;
    case 'day':
      return ([time]) => toCalendarDate(time).getUTCDate();
    case 'add_days': {
      const day = from.kind === 'date' ? 1 : DAY_IN_MICROS;
      return ([time, days]) =>
        checkRange(addExact(time as Exact, checkRange(multiplyExact(days as Exact, day), to)), to);
    }
    case 'add_months':
      return ([time, months]) => {
        const date = toCalendarDate(time);
        const monthIndex = date.getUTCMonth() + Number(months);
        const getFirstDay = (month: number): number => computeEpochDay(date.getUTCFullYear(), month, 1);
        const day = Math.min(date.getUTCDate(), getFirstDay(monthIndex + 1) - getFirstDay(monthIndex));
        const days = getFirstDay(monthIndex) + day - 1 - date.getTime() / DAY_IN_MILLIS;
        const shift = multiplyExact(days, from.kind === 'date' ? 1 : DAY_IN_MICROS);
        return checkRange(addExact(time as Exact, shift), to);
      };
    case 'make_date':
      return (operands) => {
        const [year, month, day] = operands.map(Number);
        const days = computeEpochDay(year, month - 1, day);
        if (month < 1 || month > 12 || day < 1 || days >= computeEpochDay(year, month, 1))
          throw new HifunError('overflow', `the date ${year}-${month}-${day} is out of range`);
        return checkRange(days, to);
      };
    case 'epoch_micros':
    case 'from_epoch_micros':
      return ([value]) => checkRange(value as Exact, to);
    case 'to_string':
      return ([value]) => (from.kind === 'double' ? formatDouble(value as number) : formatValue(value, from));
    default:
      return (operands) => (GENERIC_FUNCTIONS[name] as (...operands: NonNullValue[]) => Value)(...operands);
  }
}

export function getCastFunction(from: ValueType, to: ValueType): (value: NonNullValue) => Value {
  if (from.kind === to.kind && to.kind !== 'decimal') return (value) => value;
  switch (to.kind) {
    case 'double':
      return (value) => toDouble(value as Exact, from);
    case 'decimal': {
      const factor = toExact(10n ** BigInt(to.scale - getDecimalScale(from)));
      return (value) => checkRange(multiplyExact(value as Exact, factor), to);
    }
    case 'integer':
      return (value) => {
        if (!Number.isFinite(Number(value))) throw createOverflowError(to);
        return checkRange(toExact(BigInt(value as Exact)), to);
      };
    case 'string':
      return String;
    case 'timestamp':
      return (value) => checkRange(multiplyExact(value as Exact, DAY_IN_MICROS), to);
    case 'date':
      return getEpochDay;
    default:
      throw new Error(`No plan casts ${from.kind} to ${to.kind}`);
  }
}

/** DuckDB's text: the shortest digits that round-trip, with an exponent outside [1e-4, 1e16). */
function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return String(value).toLowerCase().replace('infinity', 'inf');
  if (Object.is(value, -0)) return '-0.0';
  if (value !== 0 && (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e16))
    return value.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

/** Days since 1970. `monthIndex` is 0-based, and carries into `year`. */
function computeEpochDay(year: number, monthIndex: number, day: number): number {
  const cycles = Math.floor((year + monthIndex / 12 - 2000) / 400);
  return (
    Date.UTC(2000, (year - 2000 - 400 * cycles) * 12 + monthIndex, day) / DAY_IN_MILLIS +
    cycles * DAYS_IN_400_YEARS
  );
}

function getEpochDay(timestamp: NonNullValue): number {
  return divideExact(timestamp as Exact, BigInt(DAY_IN_MICROS), 'floor') as number;
}

/** JavaScript maps some letters to several, as İ to i and a dot. The language maps one to one. */
function toLowerCodePoint(letter: string): string {
  return [...letter.toLowerCase()][0];
}

const UPPERCASE_BY_LOWERCASE = new Map(
  [...SINGLE_CODE_POINT_UPPERCASE].map((capital) => [capital.toLowerCase(), capital]),
);

function toUpperCodePoint(letter: string): string {
  const upper = letter.toUpperCase();
  return [...upper].length === 1 ? upper : (UPPERCASE_BY_LOWERCASE.get(letter) ?? letter);
}
