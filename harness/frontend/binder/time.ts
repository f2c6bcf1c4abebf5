import { InputError } from '../../common/errors.ts';
import { MILLIS_PER_DAY } from '../../common/value-text.ts';
import { type Exact, INTEGER, TIMESTAMP, toExact, type ValueType } from '../../common/values.ts';
import { createLiteral, type Expression } from '../../plan/expression.ts';
import { floorDivide, isTextConstant, MICROS_PER_DAY, parseConstant } from './constants.ts';
import { expectKind, TEMPORAL_KINDS, unwrapDateCast, widenToType } from './widen.ts';

/** The integer parts of a SQL interval, which are added in this order. */
export interface Interval {
  readonly months?: Expression;
  readonly days?: Expression;
  readonly micros?: Expression;
}

const FIRST_DAY = Date.parse('0001-01-01') / MILLIS_PER_DAY;
const LAST_DAY = Date.parse('9999-12-31') / MILLIS_PER_DAY;

/** `operand` as a date or a timestamp. A string constant is read as one. */
export function expectTime(operand: Expression, usage: string): Expression {
  if (isTextConstant(operand)) return parseConstant(operand.value, TIMESTAMP);
  return expectKind(unwrapDateCast(operand), TEMPORAL_KINDS, usage);
}

export function addDays(time: Expression, count: Expression): Expression {
  const days = expectKind(count, ['integer'], 'adding days');
  const { type } = time;
  if (time.kind !== 'literal' || days.kind !== 'literal') {
    return { kind: 'call', name: 'add_days', operands: [time, days], type };
  }
  if (time.value === null || days.value === null) return createLiteral(null, type);
  const unit = type.kind === 'date' ? 1n : MICROS_PER_DAY;
  return createTimeConstant(BigInt(time.value as Exact) + BigInt(days.value as Exact) * unit, type);
}

/** `operand + interval`, which is a timestamp, as in DuckDB. A date is cast last, so a comparison can remove the cast. */
export function addInterval(operand: Expression, { months, days, micros }: Interval): Expression {
  let time = expectTime(operand, 'adding an INTERVAL');
  if (months) time = addMonths(time, months);
  if (days) time = addDays(time, days);
  time = widenToType(time, TIMESTAMP);
  return micros ? addMicros(time, micros) : time;
}

function addMonths(time: Expression, months: Expression): Expression {
  const { type } = time;
  if (time.kind !== 'literal' || months.kind !== 'literal')
    return { kind: 'call', name: 'add_months', operands: [time, months], type };
  if (time.value === null || months.value === null) return createLiteral(null, type);
  const unit = type.kind === 'date' ? MICROS_PER_DAY : 1n;
  return createTimeConstant(
    shiftByMonths(BigInt(time.value as Exact) * unit, Number(months.value)) / unit,
    type,
  );
}

function addMicros(time: Expression, micros: Expression): Expression {
  if (time.kind !== 'literal' || micros.kind !== 'literal') {
    const left: Expression = { kind: 'call', name: 'epoch_micros', operands: [time], type: INTEGER };
    const sum: Expression = { kind: 'arithmetic', operator: '+', left, right: micros, type: INTEGER };
    return { kind: 'call', name: 'from_epoch_micros', operands: [sum], type: TIMESTAMP };
  }
  if (time.value === null || micros.value === null) return createLiteral(null, TIMESTAMP);
  return createTimeConstant(BigInt(time.value as Exact) + BigInt(micros.value as Exact), TIMESTAMP);
}

/** A day that the target month lacks becomes that month's last. */
function shiftByMonths(micros: bigint, months: number): bigint {
  const day = floorDivide(micros, MICROS_PER_DAY);
  const date = new Date(Number(day) * MILLIS_PER_DAY);
  const dayOfMonth = date.getUTCDate();
  date.setUTCMonth(date.getUTCMonth() + months + 1, 0);
  date.setUTCDate(Math.min(dayOfMonth, date.getUTCDate()));
  if (Number.isNaN(date.getTime())) throw createOutOfRangeError();
  return micros + (BigInt(date.getTime() / MILLIS_PER_DAY) - day) * MICROS_PER_DAY;
}

function createTimeConstant(value: bigint, type: ValueType): Expression {
  const day = type.kind === 'date' ? value : floorDivide(value, MICROS_PER_DAY);
  if (day < FIRST_DAY || day > LAST_DAY) throw createOutOfRangeError();
  return createLiteral(toExact(value), type);
}

function createOutOfRangeError(): InputError {
  return new InputError('invalid', 'the date lies outside the years 1 to 9999');
}
