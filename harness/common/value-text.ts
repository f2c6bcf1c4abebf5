import { HifunError } from './errors.ts';
import {
  type Column,
  type Exact,
  isNested,
  type StructType,
  toExact,
  type Value,
  type ValueType,
} from './values.ts';

export type JsonValue =
  number | string | boolean | null | readonly JsonValue[] | { readonly [key: string]: JsonValue };

/** Names a struct field that answers omit. */
export const HIDDEN_FIELD_NAME = '\0';

export const MILLIS_PER_DAY = 86_400_000;

export const MICROS_PER_DAY = MILLIS_PER_DAY * 1000;
const ZERO_CHAR_CODE = '0'.charCodeAt(0);
export const MAX_TIMESTAMP_LENGTH = '+275760-09-13T00:00:00.000000Z'.length;
const timestampBuffer = Buffer.alloc(MAX_TIMESTAMP_LENGTH);

/** Keyed by days since 1970. A result has few distinct dates, and Date takes a microsecond to format one. */
const formattedDateCache = new Map<number, string>();
const MAX_CACHED_DATES = 100_000;

const DECIMAL_TEXT = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?$/;
const ISO_TEXT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:\.(\d{1,6}))?(Z|[+-]\d\d(?::?\d\d)?)?)?$/;

/** The exact text of a value that is not NULL. Dates and timestamps are ISO 8601, in UTC. Lists and structs are JSON. */
export function formatValue(value: NonNullable<Value>, type: ValueType): string {
  switch (type.kind) {
    case 'decimal':
      return formatDecimal(value as Exact, type.scale);
    case 'date':
      return formatDate(value as number);
    case 'timestamp':
      return timestampBuffer.toString('latin1', 0, encodeTimestamp(value as Exact, timestampBuffer, 0));
    case 'list':
      return formatJsonValue(value, type);
    case 'struct':
      if (type.role === 'duration') return formatDuration(value);
      return type.role === 'variant'
        ? formatValue(...getAlternative(value, type))
        : formatJsonValue(value, type);
    default:
      return String(value);
  }
}

/** Converts `value` for JSON. A number that a double cannot represent exactly becomes a string. */
export function toJsonValue(value: Value, type: ValueType): JsonValue {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (type.kind === 'list') return (value as Value[]).map((element) => toJsonValue(element, type.element));
  if (type.kind === 'struct') {
    if (type.role === 'duration') return formatDuration(value);
    if (type.role === 'variant') return toJsonValue(...getAlternative(value, type));
    return Object.fromEntries(
      getEntries(value, type).map((entry) => [entry.name, toJsonValue(entry.value, entry.type)]),
    );
  }
  if (typeof value === 'number') {
    if (type.kind === 'integer' || (type.kind === 'double' && Number.isFinite(value))) return value;
    // Every decimal of up to 15 digits round-trips through a double.
    if (type.kind === 'decimal' && Math.abs(value) < 1e15) return Number(formatDecimal(value, type.scale));
  }
  return formatValue(value, type);
}

/** The JSON text of `toJsonValue`, in which a decimal also keeps its scale, as in 1.10. */
export function formatJsonValue(value: Value, type: ValueType): string {
  if (value !== null && isNested(type)) {
    if (type.kind === 'list')
      return `[${(value as Value[]).map((element) => formatJsonValue(element, type.element))}]`;
    if (type.role === 'duration') return `"${formatDuration(value)}"`;
    if (type.role === 'variant') return formatJsonValue(...getAlternative(value, type));
    return `{${getEntries(value, type).map((entry) => `${JSON.stringify(entry.name)}:${formatJsonValue(entry.value, entry.type)}`)}}`;
  }
  const json = toJsonValue(value, type);
  if (typeof json === 'string') return JSON.stringify(json);
  return json !== null && type.kind === 'decimal' ? formatDecimal(value as Exact, type.scale) : String(json);
}

/** The value that a variant holds is its last field that is not NULL. Fields before it only determine the order. */
export function getAlternative(variant: Value, { fields }: StructType): [NonNullable<Value>, ValueType] {
  const index = (variant as Value[]).findLastIndex((field) => field !== null);
  return [(variant as NonNullable<Value>[])[index], fields[index].type];
}

/** The visible fields of a struct. */
function getEntries(struct: Value, { fields }: StructType): (Column & { value: Value })[] {
  return fields
    .map((field, index) => ({ ...field, value: (struct as Value[])[index] }))
    .filter(({ name, value, isOptional }) => name !== HIDDEN_FIELD_NAME && !(isOptional && value === null));
}

/** ISO 8601, as in P1Y2M3DT4H5M6.7S. Each component has its own sign. */
function formatDuration(duration: Value): string {
  const [months, days, micros] = (duration as Exact[]).map(BigInt);
  const formatUnit = (amount: bigint, unit: string): string => (amount === 0n ? '' : `${amount}${unit}`);
  const seconds = formatDecimal(micros % 60_000_000n, 6).replace(/\.?0*$/, '');
  const date = formatUnit(months / 12n, 'Y') + formatUnit(months % 12n, 'M') + formatUnit(days, 'D');
  const time =
    formatUnit(micros / 3_600_000_000n, 'H') +
    formatUnit((micros / 60_000_000n) % 60n, 'M') +
    (seconds === '0' ? '' : `${seconds}S`);
  return date + time === '' ? 'PT0S' : `P${date}${time && 'T'}${time}`;
}

/** Parses `text` as `type`. Returns undefined if it is invalid or would lose precision. */
export function parseValue(text: string, type: ValueType): NonNullable<Value> | undefined {
  switch (type.kind) {
    case 'string':
      return text;
    case 'boolean':
      return /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined;
    case 'integer':
      return parseDecimal(text, 0);
    case 'decimal':
      return parseDecimal(text, type.scale);
    case 'double':
      return DECIMAL_TEXT.test(text.replace(/e[+-]?\d+$/i, '')) ? Number(text) : undefined;
    case 'timestamp':
      return parseTimestamp(text);
    case 'date': {
      const days = Number(parseTimestamp(text)) / MICROS_PER_DAY;
      return Number.isInteger(days) ? days : undefined;
    }
    default:
      return undefined;
  }
}

function formatDecimal(unscaledValue: Exact, scale: number): string {
  if (scale === 0) return String(unscaledValue);
  const digits = String(unscaledValue < 0 ? -unscaledValue : unscaledValue).padStart(scale + 1, '0');
  return `${unscaledValue < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

function formatDate(days: number): string {
  let text = formattedDateCache.get(days);
  if (text === undefined) {
    const date = new Date(days * MILLIS_PER_DAY);
    if (Number.isNaN(date.getTime()))
      throw new HifunError('overflow', `a date ${days} days from 1970 is out of range`);
    text = date.toISOString().slice(0, -'T00:00:00.000Z'.length);
    if (formattedDateCache.size < MAX_CACHED_DATES) formattedDateCache.set(days, text);
  }
  return text;
}

/** Writes `micros` as ISO 8601 at `offset` in `bytes`, and returns the end offset. It allocates no string per value. */
export function encodeTimestamp(micros: Exact, bytes: Uint8Array, offset: number): number {
  const remainder =
    typeof micros === 'number' ? micros % MICROS_PER_DAY : Number(micros % BigInt(MICROS_PER_DAY));
  const microsOfDay = remainder < 0 ? remainder + MICROS_PER_DAY : remainder;
  const date = formatDate(Math.round((Number(micros) - microsOfDay) / MICROS_PER_DAY));
  const seconds = Math.floor(microsOfDay / 1e6) | 0;
  const fraction = (microsOfDay - seconds * 1e6) | 0;
  let end = offset;
  for (let index = 0; index < date.length; index++) bytes[end++] = date.charCodeAt(index);
  bytes[end] = 'T'.charCodeAt(0);
  end = encodeDigits(seconds / 3600, 2, bytes, end + 1);
  bytes[end] = ':'.charCodeAt(0);
  end = encodeDigits((seconds % 3600) / 60, 2, bytes, end + 1);
  bytes[end] = ':'.charCodeAt(0);
  end = encodeDigits(seconds % 60, 2, bytes, end + 1);
  bytes[end] = '.'.charCodeAt(0);
  end =
    fraction % 1000 === 0
      ? encodeDigits(fraction / 1000, 3, bytes, end + 1)
      : encodeDigits(fraction, 6, bytes, end + 1);
  bytes[end] = 'Z'.charCodeAt(0);
  return end + 1;
}

/** Writes the integer part of `value`, which is below 1e9, zero-padded to `digitCount` digits. Returns the end offset. */
export function encodeDigits(value: number, digitCount: number, bytes: Uint8Array, offset: number): number {
  for (let index = offset + digitCount - 1, remainder = value | 0; index >= offset; index--) {
    const quotient = (remainder / 10) | 0;
    bytes[index] = ZERO_CHAR_CODE + remainder - 10 * quotient;
    remainder = quotient;
  }
  return offset + digitCount;
}

function parseDecimal(text: string, scale: number): Exact | undefined {
  const match = DECIMAL_TEXT.exec(text);
  if (!match) return undefined;
  const [, sign, integerPart, fraction = ''] = match;
  if (/[1-9]/.test(fraction.slice(scale))) return undefined;
  return toExact(BigInt(`${sign}0${integerPart}${fraction.slice(0, scale).padEnd(scale, '0')}`));
}

function parseTimestamp(text: string): Exact | undefined {
  const match = ISO_TEXT.exec(text);
  if (!match) return undefined;
  const [, day, minute = '00:00', second = ':00', fraction = '', zone = 'Z'] = match;
  const offset = zone === 'Z' ? zone : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`;
  const millis = Date.parse(`${day}T${minute}${second}${offset}`);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(millis) || !new Date(day).toISOString().startsWith(day)) return undefined;
  return toExact(BigInt(millis) * 1000n + BigInt(fraction.padEnd(6, '0')));
}
