// The components of dates, datetimes and durations. A datetime is a plan timestamp, so it is in UTC.
import { createUnknownNameError } from '../../../common/errors.ts';
import { MICROS_PER_DAY } from '../../../common/value-text.ts';
import { DATE, INTEGER, STRING, TIMESTAMP } from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import { createCast } from '../../binder/cast.ts';
import { createComparison } from '../../binder/predicates.ts';
import { addDays } from '../../binder/time.ts';
import { widenToType } from '../../binder/widen.ts';
import {
  createCall,
  createCase,
  createField,
  createIf,
  createInteger,
  createString,
  propagateNull,
  shareOperands,
} from './build.ts';
import { computeFloorQuotient, computeFloorRemainder, computeNumber } from './numbers.ts';

export const MICROS_PER_UNIT = {
  day: MICROS_PER_DAY,
  hour: 3_600_000_000,
  minute: 60_000_000,
  second: 1_000_000,
  millisecond: 1000,
  microsecond: 1,
} as const;

type Accessors = Record<string, (value: Expression) => Expression>;

export function getEpochMicros(time: Expression): Expression {
  const timestamp = widenToType(time, TIMESTAMP);
  return timestamp.kind === 'literal'
    ? createLiteral(timestamp.value, INTEGER)
    : createCall('epoch_micros', INTEGER, timestamp);
}

export function getEpochMillis(time: Expression): Expression {
  return computeFloorQuotient(getEpochMicros(time), 1000);
}

export function createTimestamp(micros: Expression): Expression {
  if (micros.kind === 'call' && micros.name === 'epoch_micros') return micros.operands[0];
  return micros.kind === 'literal' && typeof micros.value !== 'bigint'
    ? createLiteral(micros.value, TIMESTAMP)
    : createCall('from_epoch_micros', TIMESTAMP, micros);
}

export function toDate(time: Expression): Expression {
  return createCast(time, DATE);
}

function getEpochDay(time: Expression): Expression {
  return computeNumber(getEpochMicros(toDate(time)), '/', MICROS_PER_DAY);
}

/** 0 for Monday. */
function getWeekdayIndex(time: Expression): Expression {
  return computeFloorRemainder(computeNumber(getEpochDay(time), '+', 3), 7);
}

function getQuarterIndex(time: Expression): Expression {
  return computeNumber(computeNumber(createCall('month', INTEGER, time), '-', 1), '/', 3);
}

/** The first day of each calendar unit. */
export const UNIT_STARTS: Accessors = {
  year: (time) =>
    createCall('make_date', DATE, createCall('year', INTEGER, time), createInteger(1), createInteger(1)),
  quarter: (time) =>
    createMonthStart(time, computeNumber(computeNumber(getQuarterIndex(time), '*', 3), '+', 1)),
  month: (time) => createMonthStart(time, createCall('month', INTEGER, time)),
  week: (time) => addDays(toDate(time), computeNumber(0, '-', getWeekdayIndex(time))),
  day: toDate,
};

function createMonthStart(time: Expression, month: Expression): Expression {
  return createCall('make_date', DATE, createCall('year', INTEGER, time), month, createInteger(1));
}

/** The 0-based day of `time` in its `unit`. */
function getDayIndex(time: Expression, unit: string): Expression {
  return computeNumber(getEpochDay(time), '-', getEpochDay(UNIT_STARTS[unit](time)));
}

/** An ISO week belongs to the year of its Thursday. */
function getThursday(time: Expression): Expression {
  return addDays(UNIT_STARTS.week(time), createInteger(3));
}

/** The whole `unit`s since the start of the enclosing `period`. Both are in microseconds. */
function getClockField(time: Expression, period: number, unit: number): Expression {
  return computeNumber(computeFloorRemainder(getEpochMicros(time), period), '/', unit);
}

const { hour: HOUR, minute: MINUTE, second: SECOND } = MICROS_PER_UNIT;

const DATE_FIELDS: Accessors = {
  year: (time) => createCall('year', INTEGER, time),
  quarter: (time) => computeNumber(getQuarterIndex(time), '+', 1),
  month: (time) => createCall('month', INTEGER, time),
  week: (time) => computeNumber(computeNumber(getDayIndex(getThursday(time), 'year'), '/', 7), '+', 1),
  weekYear: (time) => createCall('year', INTEGER, getThursday(time)),
  day: (time) => createCall('day', INTEGER, time),
  ordinalDay: (time) => computeNumber(getDayIndex(time, 'year'), '+', 1),
  dayOfQuarter: (time) => computeNumber(getDayIndex(time, 'quarter'), '+', 1),
  dayOfWeek: (time) => computeNumber(getWeekdayIndex(time), '+', 1),
  weekDay: (time) => DATE_FIELDS.dayOfWeek(time),
};

const DATETIME_FIELDS: Accessors = {
  ...DATE_FIELDS,
  hour: (time) => getClockField(time, MICROS_PER_DAY, HOUR),
  minute: (time) => getClockField(time, HOUR, MINUTE),
  second: (time) => getClockField(time, MINUTE, SECOND),
  millisecond: (time) => getClockField(time, SECOND, 1000),
  microsecond: (time) => getClockField(time, SECOND, 1),
  nanosecond: (time) => computeNumber(getClockField(time, SECOND, 1), '*', 1000),
  epochMillis: getEpochMillis,
  epochSeconds: (time) => computeFloorQuotient(getEpochMicros(time), SECOND),
  timezone: (time) => propagateNull([time], createString('Z')),
  offset: (time) => propagateNull([time], createString('Z')),
  offsetMinutes: (time) => propagateNull([time], createInteger(0)),
  offsetSeconds: (time) => propagateNull([time], createInteger(0)),
};

/** The field at `index` of a duration, in units of `divisor`, and modulo `modulus` if that is given. */
function createDurationAccessor(index: number, divisor: number, modulus?: number): Accessors[string] {
  return (duration) => {
    const field = createField(duration, index);
    if (index === 2 && divisor < SECOND)
      return modulus
        ? computeNumber(computeFloorRemainder(field, SECOND), '/', divisor)
        : computeFloorQuotient(field, divisor);
    const amount =
      index === 2
        ? computeNumber(computeFloorQuotient(field, SECOND), '/', divisor / SECOND)
        : computeNumber(field, '/', divisor);
    return modulus ? computeNumber(amount, '%', modulus) : amount;
  };
}

const DURATION_FIELDS: Accessors = {
  years: createDurationAccessor(0, 12),
  quarters: createDurationAccessor(0, 3),
  months: createDurationAccessor(0, 1),
  quartersOfYear: createDurationAccessor(0, 3, 4),
  monthsOfYear: createDurationAccessor(0, 1, 12),
  monthsOfQuarter: createDurationAccessor(0, 1, 3),
  weeks: createDurationAccessor(1, 7),
  days: createDurationAccessor(1, 1),
  daysOfWeek: createDurationAccessor(1, 1, 7),
  hours: createDurationAccessor(2, HOUR),
  minutes: createDurationAccessor(2, MINUTE),
  seconds: createDurationAccessor(2, SECOND),
  milliseconds: createDurationAccessor(2, 1000),
  microseconds: createDurationAccessor(2, 1),
  nanoseconds: (duration) => computeNumber(DURATION_FIELDS.microseconds(duration), '*', 1000),
  minutesOfHour: createDurationAccessor(2, MINUTE, 60),
  secondsOfMinute: createDurationAccessor(2, SECOND, 60),
  millisecondsOfSecond: createDurationAccessor(2, 1000, 1000),
  microsecondsOfSecond: createDurationAccessor(2, 1, SECOND),
  nanosecondsOfSecond: (duration) => computeNumber(DURATION_FIELDS.microsecondsOfSecond(duration), '*', 1000),
};

/** The component `name`, in any case, of a date, datetime or duration. */
export function getTimeField(value: Expression, name: string): Expression {
  const { kind } = value.type;
  const fields = kind === 'date' ? DATE_FIELDS : kind === 'timestamp' ? DATETIME_FIELDS : DURATION_FIELDS;
  const key = Object.keys(fields).find((candidate) => candidate.toLowerCase() === name.toLowerCase());
  if (!key) throw createUnknownNameError('component', name, Object.keys(fields));
  return shareOperands([value], fields[key]);
}

/** Cypher's text of a datetime, which omits zero seconds and a zero fraction. */
export function formatDatetime(input: Expression): Expression {
  return shareOperands([input], (time) => {
    const formatField = (prefix: string, name: string, digitCount: number): Expression => {
      const padded = createCall(
        'to_string',
        STRING,
        computeNumber(DATETIME_FIELDS[name](time), '+', 10 ** digitCount),
      );
      return createCall(
        'concat',
        STRING,
        createString(prefix),
        createCall('substring', STRING, padded, createInteger(2)),
      );
    };
    const hasRemainder = (period: number): Expression =>
      createComparison('!=', getClockField(time, period, 1), createInteger(0));
    const fractions = [
      { when: hasRemainder(1000), result: formatField('.', 'microsecond', 6) },
      { when: hasRemainder(SECOND), result: formatField('.', 'millisecond', 3) },
    ];
    return createCall(
      'concat',
      STRING,
      createCall('to_string', STRING, toDate(time)),
      formatField('T', 'hour', 2),
      formatField(':', 'minute', 2),
      createIf(hasRemainder(MINUTE), formatField(':', 'second', 2), createString('')),
      createCase(fractions, createString('')),
      createString('Z'),
    );
  });
}
