import { createUnknownNameError, InputError } from '../../../common/errors.ts';
import { parseValue } from '../../../common/value-text.ts';
import { BOOLEAN, DATE, INTEGER, STRING, TIMESTAMP } from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import { isTextConstant } from '../../binder/constants.ts';
import { widenToType } from '../../binder/widen.ts';
import type { MapType, Typed } from '../types.ts';
import {
  createCall,
  createConnective,
  createIf,
  createInteger,
  createNot,
  createRaise,
  createString,
  shareOperands,
} from './build.ts';
import { dispatch, getMapValue } from './coercion.ts';
import { compareScalars } from './comparison.ts';
import { convertNanoseconds, createDuration, type DurationUnit, measureDuration } from './durations.ts';
import { computeFloorQuotient, computeNumber } from './numbers.ts';
import { getConstantValue, retypeParameter } from './parameters.ts';
import {
  defineFunction,
  defineScalarFunction,
  type FunctionDefinition,
  type FunctionTable,
} from './signature.ts';
import { createTimestamp, getEpochMicros, MICROS_PER_UNIT, toDate, UNIT_STARTS } from './time-fields.ts';
import { createUnsupportedError, expectKind, hasKind, liftExpression } from './typed.ts';

const UTC_SUFFIX = '(Z|[+-]00(:?00)?)?';
const UTC_TEXT = `[0-9]{4}-[0-9]{2}-[0-9]{2}([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,6})?)?${UTC_SUFFIX})?`;
const TEXT_SUGGESTION = 'Write it in UTC, as 2024-02-29 or 2024-02-29T12:00:00.000Z.';
const CLOCK_LIMITS = { hour: 24, minute: 60, second: 60, millisecond: 1000, microsecond: 1_000_000 } as const;
const COMPONENTS = [
  'year',
  'month',
  'day',
  ...Object.keys(CLOCK_LIMITS),
  'nanosecond',
  'timezone',
  'epochMillis',
  'epochSeconds',
];
const OTHER_COMPONENTS = [
  'week',
  'dayofweek',
  'ordinalday',
  'quarter',
  'dayofquarter',
  'date',
  'time',
  'datetime',
];

/** A date or datetime. A parameter or a string is read as one, and an integer is epoch milliseconds. */
function toTime(input: Typed, usage: string): Expression {
  const value = hasKind(input, 'date', 'timestamp') ? input : retypeParameter(input, TIMESTAMP);
  const { expression, type } = expectKind(value, usage, 'date', 'timestamp', 'string', 'integer');
  if (type.kind === 'integer') return createTimestamp(computeNumber(expression, '*', 1000));
  return type.kind === 'string' ? parseTime(expression) : expression;
}

function parseTime(input: Expression): Expression {
  if (isTextConstant(input)) {
    const text = input.value;
    if (/^[+-]?\d{4}/.test(text) && !new RegExp(`^${UTC_TEXT}$`).test(text))
      throw createUnsupportedError(`the time zone, precision or format of "${text}"`, TEXT_SUGGESTION);
    const value = parseValue(text, TIMESTAMP);
    if (value === undefined)
      throw new InputError('invalid_argument', `"${text}" is not a valid date or datetime`, {
        suggestion: TEXT_SUGGESTION,
      });
    return createLiteral(value, TIMESTAMP);
  }
  return shareOperands([input], (text) => {
    const testPattern = (pattern: string): Expression =>
      createCall('regexp_full_match', BOOLEAN, text, createString(pattern));
    const getSubstring = (from: Expression, ...bounds: number[]): Expression =>
      createCall('substring', STRING, from, ...bounds.map(createInteger));
    const parseDigits = (from: Expression, start: number, length: number): Expression =>
      createCall('parse_integer', INTEGER, getSubstring(from, start, length));
    const beforeSuffix = ['Z', '+', '-'].reduce(
      (rest, sign) =>
        createCall(
          'list_get',
          STRING,
          createCall('split', { kind: 'list', element: STRING }, rest, createString(sign)),
          createInteger(0),
        ),
      getSubstring(text, 21),
    );
    const clock = [
      [11, parseDigits(text, 12, 2), 'hour'],
      [14, parseDigits(text, 15, 2), 'minute'],
      [16, parseDigits(text, 18, 2), 'second'],
      [
        19,
        parseDigits(createCall('concat', STRING, beforeSuffix, createString('000000')), 1, 6),
        'microsecond',
      ],
    ] as const;
    const micros = clock.reduce(
      (total, [offset, amount, unit]) => {
        const isPresent = testPattern(
          unit === 'microsecond' ? '.{19}[.].*' : unit === 'second' ? '.{16}:.*' : `.{${offset}}.+`,
        );
        return computeNumber(
          total,
          '+',
          createIf(isPresent, computeNumber(amount, '*', MICROS_PER_UNIT[unit]), createInteger(0)),
        );
      },
      getEpochMicros(
        createCall(
          'make_date',
          DATE,
          parseDigits(text, 1, 4),
          parseDigits(text, 6, 2),
          parseDigits(text, 9, 2),
        ),
      ),
    );
    const error = createRaise(
      'invalid_argument',
      `a string is not a supported date or datetime. ${TEXT_SUGGESTION}`,
      TIMESTAMP,
    );
    return createIf(createNot(testPattern(UTC_TEXT)), error, createTimestamp(micros));
  });
}

function buildTime(map: Typed<MapType>, usage: string): Typed {
  const keys = map.type.fields.map(({ name }) => {
    const key = COMPONENTS.find((component) => component.toLowerCase() === name.toLowerCase());
    if (key) return key;
    if (OTHER_COMPONENTS.includes(name.toLowerCase()))
      throw createUnsupportedError(`the component "${name}" in ${usage}`);
    throw createUnknownNameError('component', name, COMPONENTS);
  });
  const operands = map.type.fields.map(({ name }) => getMapValue(map, name));
  return dispatch(operands, (...values) => {
    const components = new Map(keys.map((key, index) => [key, values[index]]));
    const zone = components.get('timezone');
    if (zone && !new RegExp(`^(UTC|GMT|${UTC_SUFFIX})$`).test(String(getConstantValue(zone))))
      throw createUnsupportedError('a time zone other than UTC');
    const getComponent = (key: string, fallback: number): Expression => {
      const value = components.get(key);
      return value ? expectKind(value, `"${key}"`, 'integer').expression : createInteger(fallback);
    };
    const epochKey = keys.find((key) => key.startsWith('epoch'));
    if (epochKey && keys.some((key) => key !== epochKey && key !== 'timezone'))
      throw createUnsupportedError(`"${epochKey}" with other components`);
    if (epochKey === 'epochMillis')
      return liftExpression(toTime(components.get(epochKey) as Typed, '"epochMillis"'));
    if (epochKey)
      return liftExpression(
        createTimestamp(computeNumber(getComponent(epochKey, 0), '*', MICROS_PER_UNIT.second)),
      );
    if (!components.has('year'))
      throw new InputError('invalid_argument', `${usage} needs the component "year"`);
    let micros = computeNumber(
      getEpochMicros(buildDate([getComponent('year', 0), getComponent('month', 1), getComponent('day', 1)])),
      '+',
      convertNanoseconds(getComponent('nanosecond', 0)),
    );
    for (const [unit, limit] of Object.entries(CLOCK_LIMITS) as [keyof typeof CLOCK_LIMITS, number][]) {
      const amount = shareOperands([getComponent(unit, 0)], (value) => {
        const isOutside = createConnective('or', [
          compareScalars('<', value, createInteger(0)),
          compareScalars('>=', value, createInteger(limit)),
        ]);
        return createIf(
          isOutside,
          createRaise('invalid_argument', `"${unit}" must be from 0 to ${limit - 1}`, INTEGER),
          value,
        );
      });
      micros = computeNumber(micros, '+', computeNumber(amount, '*', MICROS_PER_UNIT[unit]));
    }
    return liftExpression(createTimestamp(micros));
  });
}

function buildDate(fields: readonly Expression[]): Expression {
  const digits = fields.map((field, index) =>
    field.kind === 'literal' ? String(field.value).padStart(index === 0 ? 4 : 2, '0') : '',
  );
  const value = parseValue(digits.join('-'), DATE);
  return value === undefined ? createCall('make_date', DATE, ...fields) : createLiteral(value, DATE);
}

function defineConstructor(convert: (time: Expression) => Expression): FunctionDefinition {
  return defineFunction(0, 1, ([value], usage) => {
    if (!value) throw createUnsupportedError(`the current time in ${usage}`, 'Pass it as a parameter.');
    const time = hasKind(value, 'map') ? buildTime(value, usage) : liftExpression(toTime(value, usage));
    return dispatch([time], ({ expression }) => liftExpression(convert(expression)));
  });
}

function defineTruncation(convert: (time: Expression) => Expression): FunctionDefinition {
  return defineFunction(2, 3, ([unitValue, value, overrides], usage) => {
    if (overrides && !(hasKind(overrides, 'map') && overrides.type.fields.length === 0))
      throw createUnsupportedError(`a third argument of ${usage}`);
    const unit = String(
      getConstantValue(expectKind(unitValue, usage, 'string')) ?? '(not a constant)',
    ).toLowerCase();
    const time = toTime(value, usage);
    if (Object.hasOwn(UNIT_STARTS, unit))
      return liftExpression(convert(shareOperands([time], UNIT_STARTS[unit])));
    if (!Object.hasOwn(MICROS_PER_UNIT, unit)) throw createUnsupportedError(`the unit "${unit}" in ${usage}`);
    const micros = MICROS_PER_UNIT[unit as keyof typeof MICROS_PER_UNIT];
    return liftExpression(
      convert(
        createTimestamp(computeNumber(computeFloorQuotient(getEpochMicros(time), micros), '*', micros)),
      ),
    );
  });
}

function defineMeasurement(unit: DurationUnit): FunctionDefinition {
  return defineFunction(2, 2, ([start, end], usage) =>
    measureDuration(unit, toTime(start, usage), toTime(end, usage)),
  );
}

const toDatetime = (time: Expression): Expression => widenToType(time, TIMESTAMP);

export const TIME_FUNCTIONS: FunctionTable = {
  date: defineConstructor(toDate),
  datetime: defineConstructor(toDatetime),
  'date.truncate': defineTruncation(toDate),
  'datetime.truncate': defineTruncation(toDatetime),
  'datetime.fromEpochMillis': defineFunction(1, 1, ([value], usage) =>
    liftExpression(toDatetime(toTime(value, usage))),
  ),
  'datetime.fromEpoch': defineScalarFunction(['integer', 'integer'], (seconds, nanoseconds) =>
    createTimestamp(
      computeNumber(
        computeNumber(seconds, '*', MICROS_PER_UNIT.second),
        '+',
        convertNanoseconds(nanoseconds),
      ),
    ),
  ),
  duration: defineFunction(1, 1, ([value]) => createDuration(value)),
  'duration.between': defineMeasurement('all'),
  'duration.inMonths': defineMeasurement('months'),
  'duration.inDays': defineMeasurement('days'),
  'duration.inSeconds': defineMeasurement('seconds'),
};
