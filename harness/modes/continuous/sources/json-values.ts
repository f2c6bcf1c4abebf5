import { getErrorMessage, InputError } from '../../../common/errors.ts';
import { parseValue } from '../../../common/value-text.ts';
import {
  type Column,
  type Exact,
  formatTypeName,
  getDecimalScale,
  type Value,
} from '../../../common/values.ts';

/** Matches a number of 16 or more characters. Shorter numbers round-trip through a double. */
const LONG_NUMBER = /[:,[]\s*-?[\d.]{16}/;
/** Captures the text before the next long number outside a string, and then that number. */
const UP_TO_LONG_NUMBER =
  /((?:"[^"\\]*(?:\\.[^"\\]*)*"|[^"])*?[:,[]\s*)(-?(?=[\d.]{16})(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)/gy;
const MAX_CACHED_DATES = 10_000;
const MAX_EXACT_MAGNITUDE = 1e15;
const NON_FINITE_VALUES = new Map(['NaN', 'Infinity', '-Infinity'].map((text) => [text, Number(text)]));

/** Returns long numbers as strings, so that no digit is lost. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(LONG_NUMBER.test(text) ? text.replace(UP_TO_LONG_NUMBER, '$1"$2"') : text);
  } catch (cause) {
    const suggestion = 'Write one JSON object on each line.';
    throw new InputError('bad_update', `the line is not JSON: ${getErrorMessage(cause)}`, {
      suggestion,
      cause,
    });
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Returns a function that converts a JSON value to the column's type, and throws if that would lose information. */
export function createCellReader(column: Column): (jsonValue: unknown) => Value {
  const { type } = column;
  const unit = 10 ** getDecimalScale(type);
  const bound =
    type.kind === 'decimal' ? Math.min(10 ** type.precision, MAX_EXACT_MAGNITUDE) : MAX_EXACT_MAGNITUDE;
  const isExact = type.kind === 'integer' || type.kind === 'decimal';
  const dateCache = new Map<unknown, Value>();
  return (jsonValue) => {
    if (jsonValue === null || jsonValue === undefined) return null;
    if (typeof jsonValue === 'string' && type.kind === 'string') return jsonValue;
    if (typeof jsonValue === 'number') {
      if (type.kind === 'double') return jsonValue + 0;
      const scaled = Math.round(jsonValue * unit) + 0;
      if (isExact && scaled / unit === jsonValue && Math.abs(scaled) < bound) return scaled;
    }
    const cachedDate = type.kind === 'date' ? dateCache.get(jsonValue) : undefined;
    if (cachedDate !== undefined) return cachedDate;
    const value = parseAsText(jsonValue, column);
    const isDateText = type.kind === 'date' && typeof jsonValue === 'string' && value !== undefined;
    if (isDateText && dateCache.size < MAX_CACHED_DATES) dateCache.set(jsonValue, value);
    if (value !== undefined && (!isExact || fitsColumnType(value as Exact, column))) return value;
    const description =
      isRecord(jsonValue) || Array.isArray(jsonValue)
        ? 'a list or an object'
        : `"${String(jsonValue).slice(0, 60)}"`;
    throw new InputError(
      'bad_value',
      `column "${column.name}" has the type ${formatTypeName(type)}, and cannot hold ${description}`,
    );
  };
}

function parseAsText(jsonValue: unknown, { type }: Column): Value | undefined {
  if (typeof jsonValue === 'object' && !(jsonValue instanceof Date)) return undefined;
  // A number beyond 2^53 may already have lost digits.
  if (typeof jsonValue === 'number' && Math.abs(jsonValue) > Number.MAX_SAFE_INTEGER) return undefined;
  const text = jsonValue instanceof Date ? jsonValue.toISOString() : String(jsonValue);
  return parseValue(text, type) ?? (type.kind === 'double' ? NON_FINITE_VALUES.get(text) : undefined);
}

function fitsColumnType(value: Exact, { type }: Column): boolean {
  const integer = BigInt(value);
  if (type.kind !== 'decimal') return BigInt.asIntN(64, integer) === integer;
  return (integer < 0n ? -integer : integer) < 10n ** BigInt(type.precision);
}
