import { createUnknownNameError, InputError } from '../../../common/errors.ts';
import { MICROS_PER_DAY } from '../../../common/value-text.ts';
import { INTEGER, STRING } from '../../../common/values.ts';
import type { Expression } from '../../../plan/expression.ts';
import { addDays } from '../../binder/time.ts';
import { getEncoding, type Typed } from '../types.ts';
import {
  createCall,
  createCase,
  createConnective,
  createField,
  createInteger,
  createNested,
  isConstant,
  propagateNull,
  shareOperands,
} from './build.ts';
import { dispatch, getMapValue } from './coercion.ts';
import { compareScalars } from './comparison.ts';
import { computeFloorRemainder, computeNumber, createFloat, toFloat, truncateToInteger } from './numbers.ts';
import { getConstantValue, tryRetypeParameter } from './parameters.ts';
import { createTimestamp, getEpochMicros, MICROS_PER_UNIT } from './time-fields.ts';
import { createUnsupportedError, expectKind, hasKind, liftExpression, NUMBER_KINDS } from './typed.ts';

const ENCODING = getEncoding({ kind: 'duration' });
const AVERAGE_DAYS_PER_MONTH = 30.436875;
const ZERO = createInteger(0);

/** For each unit, the index of its field (months, days or microseconds) and its size in that field. */
const UNITS = new Map<string, readonly [fieldIndex: number, factor: number]>([
  ['years', [0, 12]],
  ['quarters', [0, 3]],
  ['months', [0, 1]],
  ['weeks', [1, 7]],
  ['days', [1, 1]],
  ...(['hour', 'minute', 'second', 'millisecond', 'microsecond'] as const).map(
    (unit) => [`${unit}s`, [2, MICROS_PER_UNIT[unit]]] as const,
  ),
]);

const ISO_UNITS = ['years', 'months', 'weeks', 'days', 'hours', 'minutes', 'seconds'];
const ISO_DURATION = new RegExp(
  '^P(?!$)(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?!$)(?:#H)?(?:#M)?(?:#S)?)?$'.replaceAll(
    '#',
    '([+-]?\\d{1,15}(?:\\.\\d{1,6})?)',
  ),
  'i',
);

/** `duration(map)` or `duration(text)`. */
export function createDuration(input: Typed): Typed {
  const value = expectKind(input, 'duration()', 'map', 'string', 'duration');
  if (hasKind(value, 'map')) {
    const names = value.type.fields.map(({ name }) => name.toLowerCase());
    const amounts = value.type.fields.map(({ name }) => getMapValue(value, name));
    return dispatch(amounts, (...numbers) =>
      sumUnits(
        numbers.map((amount, index) => [
          names[index],
          expectKind(tryRetypeParameter(amount, INTEGER), `"${names[index]}"`, ...NUMBER_KINDS).expression,
        ]),
      ),
    );
  }
  if (hasKind(value, 'duration')) return value;
  const text = getConstantValue(tryRetypeParameter(value, STRING));
  if (typeof text !== 'string') throw createUnsupportedError('duration() of a string that is not a constant');
  const match = ISO_DURATION.exec(text);
  if (!match && /^P[\d.,:TYMWDHS+-]*\d[\d.,:TYMWDHS+-]*$/i.test(text))
    throw createUnsupportedError(`the duration format of "${text}"`, 'Write it as P1Y2M3DT4H5M6.789S.');
  if (!match)
    throw new InputError('invalid_argument', `"${text}" is not a valid duration`, {
      suggestion: 'Write it as P1Y2M3DT4H5M6.789S.',
    });
  const parseAmount = (digits: string): Expression =>
    (digits.includes('.') ? createFloat : createInteger)(Number(digits));
  return sumUnits(
    ISO_UNITS.flatMap((unit, index) =>
      match[index + 1] ? [[unit, parseAmount(match[index + 1])] as const] : [],
    ),
  );
}

function sumUnits(amounts: readonly (readonly [unit: string, amount: Expression])[]): Typed {
  const fields = [ZERO, ZERO, ZERO];
  for (const [name, amount] of amounts) {
    if (name === 'nanoseconds') {
      fields[2] = computeNumber(fields[2], '+', convertNanoseconds(amount));
      continue;
    }
    const unit = UNITS.get(name);
    if (!unit) throw createUnknownNameError('component', name, UNITS.keys());
    fields[unit[0]] = computeNumber(fields[unit[0]], '+', computeNumber(amount, '*', unit[1]));
  }
  return buildDuration(
    fields,
    amounts.map(([, amount]) => amount),
  );
}

/** Converts a constant to microseconds, the resolution of times. */
export function convertNanoseconds(amount: Expression): Expression {
  if (amount.kind === 'literal' && amount.type.kind === 'integer' && Number(amount.value) % 1000 === 0)
    return computeNumber(amount, '/', 1000);
  throw createUnsupportedError('nanosecond precision', 'Times have microsecond precision.');
}

/** A fraction of a month carries into days, and one of a day into microseconds. NULL if one of `sources` is NULL. */
function buildDuration(fields: readonly Expression[], sources: readonly Expression[]): Typed {
  const expression = shareOperands(fields, (months, days, micros) => {
    const carryFraction = (from: Expression, factor: number, to: Expression): Expression =>
      from.type.kind === 'integer'
        ? to
        : computeNumber(
            to,
            '+',
            computeNumber(computeNumber(from, '-', truncateToInteger(from)), '*', createFloat(factor)),
          );
    const totalDays = carryFraction(months, AVERAGE_DAYS_PER_MONTH, days);
    const totalMicros = carryFraction(totalDays, MICROS_PER_DAY, micros);
    return createNested(
      [truncateToInteger(months), truncateToInteger(totalDays), roundMicros(totalMicros)],
      ENCODING,
    );
  });
  // A parameter here is never NULL, since NULL has its own type.
  return liftExpression(
    propagateNull(
      sources.filter(({ kind }) => kind !== 'parameter'),
      expression,
    ),
  );
}

function roundMicros(micros: Expression): Expression {
  if (micros.type.kind === 'integer') return micros;
  const value = toFloat(micros);
  if (value.kind === 'literal') return truncateToInteger(createFloat(Math.round(value.value as number)));
  return truncateToInteger(createCall('round', value.type, value, ZERO));
}

/** Applies `operator` to each field. `other` is a duration for `+` and `-`, and a number for `*` and `/`. */
export function computeDuration(
  duration: Expression,
  operator: '+' | '-' | '*' | '/',
  other: Expression,
): Typed {
  return liftExpression(
    shareOperands([duration, other], (left, right) => {
      const getOperand = (index: number): Expression =>
        right.type.kind === 'struct' ? createField(right, index) : operator === '/' ? toFloat(right) : right;
      const fields = [0, 1, 2].map((index) =>
        computeNumber(createField(left, index), operator, getOperand(index)),
      );
      return buildDuration(fields, [left, right]).expression;
    }),
  );
}

/** Adds months, then days, then time, of which a date takes only whole days. */
export function shiftTime(time: Expression, operator: '+' | '-', duration: Expression): Expression {
  return shareOperands([duration], (operand) => {
    const [months, days, micros] = [0, 1, 2].map((index) =>
      computeNumber(createField(operand, index), '*', operator === '+' ? 1 : -1),
    );
    const isDate = time.type.kind === 'date';
    const totalDays = isDate ? computeNumber(days, '+', computeNumber(micros, '/', MICROS_PER_DAY)) : days;
    const start = isConstant(months, 0) ? time : createCall('add_months', time.type, time, months);
    const day = isConstant(totalDays, 0) ? start : addDays(start, totalDays);
    return isDate ? day : createTimestamp(computeNumber(getEpochMicros(day), '+', micros));
  });
}

export type DurationUnit = 'all' | 'months' | 'days' | 'seconds';

/** `duration.between` for `all`, and otherwise `duration.inMonths`, `inDays` or `inSeconds`. */
export function measureDuration(unit: DurationUnit, from: Expression, to: Expression): Typed {
  const expression = shareOperands([from, to], (start, end) =>
    shareOperands([unit === 'all' || unit === 'months' ? countMonths(start, end) : ZERO], (months) => {
      const shifted = isConstant(months, 0) ? start : createCall('add_months', start.type, start, months);
      const rest =
        unit === 'months' ? ZERO : computeNumber(getEpochMicros(end), '-', getEpochMicros(shifted));
      const days = unit === 'seconds' ? ZERO : computeNumber(rest, '/', MICROS_PER_DAY);
      const micros =
        unit === 'seconds' ? rest : unit === 'all' ? computeNumber(rest, '%', MICROS_PER_DAY) : ZERO;
      return buildDuration([months, days, micros], [start, end]).expression;
    }),
  );
  return liftExpression(expression);
}

/** The whole months from `start` to `end`. */
function countMonths(start: Expression, end: Expression): Expression {
  const subtract = (getField: (time: Expression) => Expression): Expression =>
    computeNumber(getField(end), '-', getField(start));
  const months = subtract((time) =>
    computeNumber(
      computeNumber(createCall('year', INTEGER, time), '*', 12),
      '+',
      createCall('month', INTEGER, time),
    ),
  );
  const rest = subtract((time) =>
    computeNumber(
      computeNumber(createCall('day', INTEGER, time), '*', MICROS_PER_DAY),
      '+',
      computeFloorRemainder(getEpochMicros(time), MICROS_PER_DAY),
    ),
  );
  const branches = (
    [
      ['>', '<', -1],
      ['<', '>', 1],
    ] as const
  ).map(([monthSign, restSign, correction]) => ({
    when: createConnective('and', [
      compareScalars(monthSign, months, ZERO),
      compareScalars(restSign, rest, ZERO),
    ]),
    result: createInteger(correction),
  }));
  return computeNumber(months, '+', createCase(branches, ZERO));
}
