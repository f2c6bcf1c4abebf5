import { createUnknownNameError } from '../../../common/errors.ts';
import { MICROS_PER_DAY } from '../../../common/value-text.ts';
import { createListType, DATE, INTEGER, STRING, TIMESTAMP } from '../../../common/values.ts';
import { createLiteral, type Expression, type ExpressionOf } from '../../../plan/expression.ts';
import { createCast } from '../../binder/cast.ts';
import { castToText, createCall } from '../../binder/functions.ts';
import { addDays, addInterval, expectTime, type Interval } from '../../binder/time.ts';
import { widenToType } from '../../binder/widen.ts';
import { createUnsupportedError } from '../errors.ts';
import { TIME_UNITS } from '../intervals.ts';
import {
  add,
  compare,
  computeModulus,
  computeRemainder,
  createIf,
  defineFunction,
  divide,
  divideIntegers,
  type FunctionEntries,
  multiply,
  subtract,
  toExpression,
} from './build.ts';

type TimePart = (time: Expression) => Expression;

const MICROS_PER_SECOND = 1_000_000;
const MICROS_PER_MINUTE = 60 * MICROS_PER_SECOND;

export function getEpochMicros(time: Expression): Expression {
  return createCall('epoch_micros', [widenToType(time, TIMESTAMP)], INTEGER);
}

function createTimestamp(micros: Expression): Expression {
  return createCall('from_epoch_micros', [micros], TIMESTAMP);
}

function getEpochDays(time: Expression): Expression {
  return subtract(createCast(time, DATE), createCast(toExpression('1970-01-01'), DATE));
}

function createDate(year: Expression, month: Expression | number): Expression {
  return createCall('make_date', [year, month, 1].map(toExpression), DATE);
}

const getYear: TimePart = (time) => createCall('year', [time], INTEGER);
const getMonth: TimePart = (time) => createCall('month', [time], INTEGER);
const getDayOfYear: TimePart = (time) =>
  add(subtract(createCast(time, DATE), createDate(getYear(time), 1)), 1);
const getDaysSinceMonday: TimePart = (time) => computeModulus(add(getEpochDays(time), 3), 7);
/** An ISO week belongs to the year of its Thursday. */
const getThursday: TimePart = (time) =>
  addDays(createCast(time, DATE), subtract(3, getDaysSinceMonday(time)));

function createClockPart(periodMicros: number, unitMicros: number): TimePart {
  return (time) => divideIntegers(computeModulus(getEpochMicros(time), periodMicros), unitMicros);
}

const TIME_PARTS = new Map<string, TimePart>(
  (
    [
      ['year', getYear],
      ['quarter', (time) => divideIntegers(add(getMonth(time), 2), 3)],
      ['month', getMonth],
      ['week weekofyear', (time) => divideIntegers(add(getDayOfYear(getThursday(time)), 6), 7)],
      ['isoyear', (time) => getYear(getThursday(time))],
      ['day dayofmonth', (time) => createCall('day', [time], INTEGER)],
      ['dow dayofweek weekday', (time) => computeModulus(add(getEpochDays(time), 4), 7)],
      ['isodow', (time) => add(getDaysSinceMonday(time), 1)],
      ['doy dayofyear', getDayOfYear],
      ['hour', createClockPart(MICROS_PER_DAY, 60 * MICROS_PER_MINUTE)],
      ['minute', createClockPart(60 * MICROS_PER_MINUTE, MICROS_PER_MINUTE)],
      ['second', createClockPart(MICROS_PER_MINUTE, MICROS_PER_SECOND)],
      ['millisecond', createClockPart(MICROS_PER_MINUTE, 1000)],
      ['microsecond', createClockPart(MICROS_PER_MINUTE, 1)],
      ['epoch', (time) => divide(getEpochMicros(time), MICROS_PER_SECOND)],
    ] satisfies [string, TimePart][]
  ).flatMap(([names, part]) => names.split(' ').map((name): [string, TimePart] => [name, part])),
);

/** Looks up a string constant in any case, singular or plural. */
function findPart<Part>(parts: ReadonlyMap<string, Part>, name: Expression): Part {
  const text = (name as ExpressionOf<'literal'>).value as string;
  const part = parts.get(text.toLowerCase().replace(/s$/, ''));
  if (!part) throw createUnknownNameError('date part', text, parts.keys());
  return part;
}

/** The length by which DuckDB compares intervals, with 30 days to a month. */
export function getIntervalMicros({ months, days, micros }: Interval): Expression {
  const terms = [
    months && multiply(months, 30 * MICROS_PER_DAY),
    days && multiply(days, MICROS_PER_DAY),
    micros,
  ];
  return terms.filter((term) => term !== undefined).reduce(add);
}

export function subtractTimes(left: Expression, right: Expression): Interval {
  const [end, start] = [left, right].map((time) => getEpochMicros(expectTime(time, '"-" on a timestamp')));
  const micros = subtract(end, start);
  return { days: divideIntegers(micros, MICROS_PER_DAY), micros: computeRemainder(micros, MICROS_PER_DAY) };
}

export function getIntervalPart(name: string, interval: Interval): Expression {
  const part = name.toLowerCase().replace(/s$/, '');
  if (part === 'day' && interval.days) return interval.days;
  if (part === 'epoch' && !interval.months) return divide(getIntervalMicros(interval), MICROS_PER_SECOND);
  throw createUnsupportedError(`the ${part} of this INTERVAL`, 'Use date_diff.');
}

function truncateTime(unit: Expression, time: Expression): Expression {
  const [part, size] = findPart(TIME_UNITS, unit);
  if (part === 'micros')
    return createTimestamp(subtract(getEpochMicros(time), computeModulus(getEpochMicros(time), size)));
  const date = createCast(time, DATE);
  if (part === 'days')
    return widenToType(size === 1 ? date : addDays(date, subtract(0, getDaysSinceMonday(time))), TIMESTAMP);
  const month = getMonth(time);
  return widenToType(
    createDate(
      getYear(time),
      size === 1 ? month : subtract(month, computeRemainder(subtract(month, 1), size)),
    ),
    TIMESTAMP,
  );
}

/** The number of boundaries of `unit` between two times. For weeks, DuckDB counts whole weeks between the dates. */
function countBoundaries(unit: Expression, start: Expression, end: Expression): Expression {
  const [part, size] = findPart(TIME_UNITS, unit);
  if (part === 'days') return divideIntegers(subtract(createCast(end, DATE), createCast(start, DATE)), size);
  const [first, last] = [start, end].map((time) => {
    const count =
      part === 'micros'
        ? getEpochMicros(time)
        : add(multiply(getYear(time), 12), subtract(getMonth(time), 1));
    return size === 1 ? count : subtract(count, computeModulus(count, size));
  });
  return divideIntegers(subtract(last, first), size);
}

function padWithZeros(value: Expression, width: number): Expression {
  return createCall('substring', [castToText(add(value, 10 ** width)), toExpression(2)], STRING);
}

const DAY_NAMES = 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'.split(' ');
const MONTH_NAMES =
  'January February March April May June July August September October November December'.split(' ');

/** The first `length` characters of the name at the 0-based `index`. */
function selectName(names: readonly string[], index: Expression, length?: number): Expression {
  const prefixes = names.map((name) => name.slice(0, length));
  return createCall('list_get', [createLiteral(prefixes, createListType(STRING)), index], STRING);
}

function createNumericField(part: string, width: number): TimePart {
  return (time) => padWithZeros(findPart(TIME_PARTS, toExpression(part))(time), width);
}

const getDayName: TimePart = (time) => selectName(DAY_NAMES, getDaysSinceMonday(time));
const getMonthName: TimePart = (time) => selectName(MONTH_NAMES, subtract(getMonth(time), 1));

const FORMAT_FIELDS: Readonly<Record<string, TimePart | undefined>> = {
  '%Y': createNumericField('year', 4),
  '%m': createNumericField('month', 2),
  '%d': createNumericField('day', 2),
  '%j': createNumericField('doy', 3),
  '%H': createNumericField('hour', 2),
  '%M': createNumericField('minute', 2),
  '%S': createNumericField('second', 2),
  '%A': getDayName,
  '%a': (time) => selectName(DAY_NAMES, getDaysSinceMonday(time), 3),
  '%B': getMonthName,
  '%b': (time) => selectName(MONTH_NAMES, subtract(getMonth(time), 1), 3),
};

function formatTime(time: Expression, format: string): Expression {
  const parts = format.split(/(%-?.?)/s).map((text, index) => {
    if (index % 2 === 0 || text === '%%') return toExpression(index % 2 === 0 ? text : '%');
    const field = FORMAT_FIELDS[text];
    if (!field)
      throw createUnsupportedError(
        `the format specifier ${text}`,
        `Use ${Object.keys(FORMAT_FIELDS).join(', ')}.`,
      );
    return field(time);
  });
  if (parts.length === 1) throw createUnsupportedError('a format without a specifier');
  return createCall('concat', parts, STRING);
}

/** DuckDB's text for a timestamp, which has no trailing zeros in its fraction. */
export function formatTimestamp(time: Expression): Expression {
  const micros = computeModulus(getEpochMicros(time), MICROS_PER_SECOND);
  const digits = createCall('rtrim', [padWithZeros(micros, 6), toExpression('0')], STRING);
  const fraction = createIf(
    compare(micros, '=', 0),
    toExpression(''),
    createCall('concat', [toExpression('.'), digits], STRING),
  );
  return createCall('concat', [formatTime(time, '%Y-%m-%d %H:%M:%S'), fraction], STRING);
}

export const TIME_FUNCTIONS: FunctionEntries = [
  ...[...TIME_PARTS].flatMap(([name, part]) => defineFunction(name, 'time', part)),
  ...defineFunction('date_part datepart', 'constant time', (name, time) => findPart(TIME_PARTS, name)(time)),
  ...defineFunction('date_trunc datetrunc', 'constant time', truncateTime),
  ...defineFunction('date_diff datediff', 'constant time time', countBoundaries),
  ...defineFunction('strftime', 'time constant', (time, format) =>
    formatTime(time, (format as ExpressionOf<'literal'>).value as string),
  ),
  ...defineFunction('dayname', 'time', getDayName),
  ...defineFunction('monthname', 'time', getMonthName),
  ...defineFunction('make_date', 'integer integer integer', (...fields) =>
    createCall('make_date', fields, DATE),
  ),
  ...defineFunction('last_day', 'time', (time) => {
    const firstDay = createDate(getYear(time), getMonth(time));
    return createCast(addInterval(firstDay, { months: toExpression(1), days: toExpression(-1) }), DATE);
  }),
  ...defineFunction('epoch_us', 'time', getEpochMicros),
  ...defineFunction('epoch_ms', 'any', (value) =>
    value.type.kind === 'integer'
      ? createTimestamp(multiply(value, 1000))
      : divideIntegers(getEpochMicros(expectTime(value, 'epoch_ms')), 1000),
  ),
  ...defineFunction('to_timestamp', 'integer', (seconds) =>
    createTimestamp(multiply(seconds, MICROS_PER_SECOND)),
  ),
];
