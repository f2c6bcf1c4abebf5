import { HifunError } from '../common/errors.ts';
import { formatValue, MICROS_PER_DAY, parseValue } from '../common/value-text.ts';
import {
  compareValues,
  type Exact,
  getDecimalScale,
  toExact,
  type Value,
  type ValueType,
} from '../common/values.ts';
import type { ArithmeticOperator } from '../plan/expression.ts';
import type { FunctionName } from '../plan/functions.ts';
import { addMonths, createDate, getCalendarPart, timestampToDays } from './calendar.ts';
import type { NonNullValue } from './cast.ts';
import {
  addExact,
  checkRange,
  createDigitShifter,
  createOverflowError,
  divideExact,
  multiplyExact,
  negateExact,
  type Rounding,
  remainderExact,
} from './exact.ts';
import { containsValue, createRange, hasCommonElement, type List } from './lists.ts';
import { pickExtreme } from './ordering.ts';
import {
  countCodePoints,
  createFullMatchRegExp,
  findPosition,
  formatDouble,
  getSubstring,
  toLowerCase,
  toUpperCase,
  trimEnd,
} from './text.ts';

const DOUBLE_OPERATORS: Record<ArithmeticOperator, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
  '%': (left, right) => left % right,
};

const EXACT_OPERATORS: Record<Exclude<ArithmeticOperator, '/'>, (left: Exact, right: Exact) => Exact> = {
  '+': addExact,
  '-': (left, right) => addExact(left, negateExact(right)),
  '*': multiplyExact,
  '%': remainderExact,
};

/** The operator on two values that are not NULL. A divisor is not zero. */
export function getOperator(
  operator: ArithmeticOperator,
  type: ValueType,
): (left: Exact, right: Exact) => Exact {
  if (type.kind === 'double' || operator === '/') return DOUBLE_OPERATORS[operator] as typeof addExact;
  const apply = EXACT_OPERATORS[operator];
  return (left, right) => checkRange(apply(left, right), type);
}

/** The functions that can give a value for a NULL argument. */
const NULLABLE_FUNCTIONS = {
  coalesce: (...values) => values.find((value) => value !== null) ?? null,
  is_not_distinct: (left, right) => compareValues(left, right) === 0,
  greatest: (...values) => values.reduce((left, right) => pickExtreme(-1, left, right)),
  least: (...values) => values.reduce((left, right) => pickExtreme(1, left, right)),
  raise: (code, message) => {
    throw new HifunError(code as string, message as string);
  },
  struct: (...values) => values,
  list: (...values) => values,
  list_contains: (list, value) => (list === null ? null : containsValue(list as List, value)),
} satisfies Partial<Record<FunctionName, (...values: Value[]) => Value>>;

type NullableFunctionName = keyof typeof NULLABLE_FUNCTIONS;

export function isNullable(name: FunctionName): name is NullableFunctionName {
  return name in NULLABLE_FUNCTIONS;
}

export function getNullableFunction(name: NullableFunctionName): (...values: Value[]) => Value {
  return NULLABLE_FUNCTIONS[name];
}

type StrictFunction = (operands: readonly NonNullValue[]) => Value;

/** The function on arguments that are not NULL, of which the first has the type `from`. */
export function getStrictFunction(
  name: Exclude<FunctionName, NullableFunctionName>,
  from: ValueType,
  to: ValueType,
): StrictFunction {
  switch (name) {
    case 'abs':
      return ([value]) => ((value as Exact) <= 0 ? checkRange(negateExact(value as Exact), to) : value);
    case 'floor':
      return createIntegerRounder(from, Math.floor, 'down');
    case 'ceil':
      return createIntegerRounder(from, Math.ceil, 'up');
    case 'round': {
      if (from.kind === 'double') return ([value, digits]) => roundDouble(value as number, Number(digits));
      const round = createDigitShifter(getDecimalScale(to) - getDecimalScale(from));
      return ([value]) => round(value as Exact);
    }
    case 'concat':
      return (operands) => operands.join('');
    case 'length':
      return ([text]) => countCodePoints(text as string);
    case 'lower':
      return ([text]) => toLowerCase(text as string);
    case 'upper':
      return ([text]) => toUpperCase(text as string);
    case 'substring':
      return ([text, ...bounds]) =>
        getSubstring(text as string, ...(bounds.map(Number) as [number, number?]));
    case 'year':
    case 'month':
    case 'day':
      return ([value]) =>
        getCalendarPart(from.kind === 'date' ? (value as number) : timestampToDays(value as Exact), name);
    case 'add_days': {
      const unit = from.kind === 'date' ? 1 : MICROS_PER_DAY;
      return ([value, days]) =>
        checkRange(addExact(value as Exact, checkRange(multiplyExact(days as Exact, unit), to)), to);
    }
    case 'add_months':
      return ([value, months]) => {
        const days = from.kind === 'date' ? (value as number) : timestampToDays(value as Exact);
        const addedDays = addMonths(days, Number(months)) - days;
        if (!Number.isSafeInteger(addedDays)) throw createOverflowError(to);
        return checkRange(
          addExact(value as Exact, multiplyExact(addedDays, from.kind === 'date' ? 1 : MICROS_PER_DAY)),
          to,
        );
      };
    case 'make_date':
      return ([year, month, day]) => checkRange(createDate(Number(year), Number(month), Number(day)), to);
    case 'epoch_micros':
    case 'from_epoch_micros':
      return ([value]) => checkRange(value as Exact, to);
    case 'integer_divide':
      return ([left, right]) =>
        right === 0 ? null : checkRange(divideExact(left as Exact, right as Exact), to);
    case 'ieee_divide':
      return ([left, right]) => (left as number) / (right as number);
    case 'sign':
      return ([value]) => Number((value as Exact) > 0) - Number((value as Exact) < 0);
    case 'is_nan':
      return ([value]) => Number.isNaN(value);
    case 'power':
      // ECMAScript gives NaN for 1 ** NaN and (±1) ** ±Infinity, where IEEE 754 gives 1.
      return ([base, exponent]) =>
        base === 1 || (base === -1 && Math.abs(exponent as number) === Number.POSITIVE_INFINITY)
          ? 1
          : (base as number) ** (exponent as number);
    case 'atan2':
      return ([y, x]) => Math.atan2(y as number, x as number);
    case 'sqrt':
    case 'exp':
    case 'ln':
    case 'log10':
    case 'sin':
    case 'cos':
    case 'tan':
    case 'asin':
    case 'acos':
    case 'atan':
    case 'trunc': {
      const apply = Math[name === 'ln' ? 'log' : name];
      return ([value]) => apply(value as number);
    }
    case 'ltrim':
    case 'rtrim':
      return ([text, characters]) => trimEnd(text as string, characters as string, name === 'ltrim');
    case 'replace':
      return ([text, search, replacement]) =>
        search === '' ? text : (text as string).split(search as string).join(replacement as string);
    case 'reverse':
      return ([text]) => [...(text as string)].reverse().join('');
    case 'starts_with':
      return ([text, prefix]) => (text as string).startsWith(prefix as string);
    case 'ends_with':
      return ([text, suffix]) => (text as string).endsWith(suffix as string);
    case 'contains':
      return ([text, search]) => (text as string).includes(search as string);
    case 'position':
      return ([text, search]) => findPosition(text as string, search as string);
    case 'split':
      return ([text, separator]) =>
        separator === '' && text !== ''
          ? [...(text as string)]
          : text === ''
            ? ['']
            : (text as string).split(separator as string);
    case 'regexp_full_match': {
      let regexp: RegExp | undefined;
      return ([text, pattern]) => {
        regexp ??= createFullMatchRegExp(pattern as string);
        return regexp.test(text as string);
      };
    }
    case 'to_string':
      return ([value]) => (from.kind === 'double' ? formatDouble(value as number) : formatValue(value, from));
    case 'parse_integer':
      return ([text]) => {
        const value = /^[+-]?\d+$/.test(text as string) ? BigInt(text as string) : undefined;
        return value !== undefined && BigInt.asIntN(64, value) === value ? toExact(value) : null;
      };
    case 'parse_double':
      return ([text]) => parseValue(text as string, to) ?? null;
    case 'list_length':
      return ([list]) => (list as List).length;
    case 'list_get':
      return ([list, index]) => (list as List).at(Number(index)) ?? null;
    case 'list_slice':
      return ([list, start, end]) => (list as List).slice(Number(start), Number(end));
    case 'list_concat':
      return (lists) => (lists as List[]).flat();
    case 'list_reverse':
      return ([list]) => [...(list as List)].reverse();
    case 'list_overlaps':
      return ([left, right]) => hasCommonElement(left as List, right as List);
    case 'range':
      return ([start, end, step]) => createRange(start as Exact, end as Exact, step as Exact);
  }
}

function createIntegerRounder(
  type: ValueType,
  roundFloat: (value: number) => number,
  rounding: Rounding,
): StrictFunction {
  if (type.kind === 'double') return ([value]) => roundFloat(value as number);
  const round = createDigitShifter(-getDecimalScale(type), rounding);
  return ([value]) => round(value as Exact);
}

function roundDouble(value: number, digits: number): number {
  const unit = Number(`1e${digits}`);
  const rounded = (Math.sign(value) * Math.round(Math.abs(value) * unit)) / unit;
  return Number.isFinite(rounded) ? rounded : value;
}
