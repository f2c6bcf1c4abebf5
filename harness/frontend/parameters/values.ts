import { createRequire } from 'node:module';
import { InputError } from '../../common/errors.ts';
import { formatValue, HIDDEN_FIELD_NAME, MILLIS_PER_DAY, parseValue } from '../../common/value-text.ts';
import {
  BOOLEAN,
  createDecimalType,
  createListType,
  DATE,
  DOUBLE,
  formatTypeName,
  getDecimalScale,
  INTEGER,
  isNumeric,
  isSameType,
  type Scalar,
  type ScalarType,
  STRING,
  TIMESTAMP,
  toExact,
  type Value,
  type ValueType,
} from '../../common/values.ts';
import { checkLimit, MAX_PRECISION } from '../../plan/limits.ts';
import { countDigits, fits64Bits, parseScaledDecimal } from '../binder/constants.ts';

/** Text from a command line or a table, which has no type until it is used. It is plain data, so it can be stored. */
export interface UntypedText {
  readonly $text: string;
  /** Its type where the use implies none, if a table's header declares one. */
  readonly $kind?: 'string' | 'double' | 'timestamp';
}

export type ParameterValue =
  Scalar | Date | UntypedText | readonly ParameterValue[] | { readonly [key: string]: ParameterValue };

/** By parameter name, without the `$`. */
export type ParameterValues = Readonly<Record<string, ParameterValue>>;

/** The least precision of an inferred decimal, so that values of one scale share a plan. */
const MIN_DECIMAL_PRECISION = 18;
/** A smaller integer is more likely a year, YYYYMMDD or epoch seconds than a time in early 1970. */
const MIN_EPOCH_MILLIS = 1e10;
const MAX_EPOCH_MILLIS = Date.parse('9999-12-31T23:59:59.999Z');
const FIRST_EPOCH_MILLIS = Date.parse('0001-01-01');
const MAX_DESCRIBED_LENGTH = 80;

function isUntypedText(value: unknown): value is UntypedText {
  return typeof (value as Partial<UntypedText> | null)?.$text === 'string';
}

/** For text that a user typed: `null` is NULL, text in double quotes is a string, and other text is untyped. */
export function parseParameterText(text: string): ParameterValue {
  if (text === 'null') return null;
  return /^"[^"]*"$/.test(text) ? text.slice(1, -1) : { $text: text };
}

/** The inverse of `parseParameterText`, where the value's use gives its type. */
export function formatParameterText(value: ParameterValue): string {
  const text = isUntypedText(value) ? value.$text : value;
  if (typeof text !== 'string') return formatParameterValue(value);
  return text === '' || text === 'null' ? `"${text}"` : text;
}

/** The type of `value` by itself, or undefined for NULL and for a list of nothing but NULLs. */
export function inferValueType(value: ParameterValue, depth = 0): ValueType | undefined {
  if (value === null) return undefined;
  if (typeof value === 'string') return STRING;
  if (typeof value === 'boolean') return BOOLEAN;
  if (Number.isSafeInteger(value)) return INTEGER;
  if (typeof value !== 'object') return inferNumberType(String(value)) ?? DOUBLE;
  if (value instanceof Date) return TIMESTAMP;
  return isUntypedText(value) ? inferTextType(value, depth) : inferCommonType([value], depth);
}

/** The type that holds all of `items`. Each field of a map, and the element of a list, is inferred from all its values. */
function inferCommonType(items: readonly ParameterValue[], depth: number): ValueType | undefined {
  checkLimit('levels of nesting', depth);
  const values = items.filter((item) => item !== null && item !== undefined);
  if (values.length === 0) return undefined;
  if (values.every(Array.isArray)) {
    const element = inferCommonType(values.flat() as ParameterValue[], depth + 1);
    return element || depth > 0 ? createListType(element ?? INTEGER) : undefined;
  }
  if (values.every(isMap)) {
    const fields = [...new Set(values.flatMap(Object.keys))].sort().map((name) => {
      const fieldValues = values.map((map) => (Object.hasOwn(map, name) ? map[name] : null));
      const isOptional = values.some((map) => !Object.hasOwn(map, name));
      return {
        name,
        type: inferCommonType(fieldValues, depth + 1) ?? INTEGER,
        ...(isOptional && { isOptional }),
      };
    });
    return {
      kind: 'struct',
      role: 'map',
      fields: fields.length > 0 ? fields : [{ name: HIDDEN_FIELD_NAME, type: BOOLEAN }],
    };
  }
  return values
    .map((value) => inferValueType(value, depth + 1) ?? createListType(INTEGER))
    .reduce(unifyTypes);
}

function isMap(value: unknown): value is ParameterValues {
  return (
    typeof value === 'object' && !Array.isArray(value) && !(value instanceof Date) && !isUntypedText(value)
  );
}

/** As for a constant: the first of integer, decimal and double that holds the number. */
function inferNumberType(text: string): ValueType | undefined {
  const number = parseScaledDecimal(text);
  if (!number) return undefined;
  if (/e/i.test(text)) return DOUBLE;
  if (number.scale === 0 && fits64Bits(number.digits)) return INTEGER;
  const precision = Math.max(countDigits(number.digits), number.scale, MIN_DECIMAL_PRECISION);
  return precision > MAX_PRECISION ? DOUBLE : createDecimalType(precision, number.scale);
}

function inferTextType({ $text: text, $kind: kind }: UntypedText, depth: number): ValueType | undefined {
  if (kind) return { kind };
  // A leading zero marks a code, such as 007.
  const numberType = /^0\d/.test(text) ? undefined : inferNumberType(text);
  if (numberType) return numberType;
  if (parseValue(text, BOOLEAN) !== undefined) return BOOLEAN;
  if (parseValue(text, TIMESTAMP) !== undefined) return text.length > 'YYYY-MM-DD'.length ? TIMESTAMP : DATE;
  const collection = parseCollection(text);
  if (collection) return inferValueType(collection, depth);
  return /^-?\d+(;-?\d+)+$/.test(text) ? createListType(INTEGER) : STRING;
}

function unifyTypes(left: ValueType, right: ValueType): ValueType {
  if (left.kind !== 'decimal' && isSameType(left, right)) return left;
  if (isNumeric(left) && isNumeric(right)) {
    if (left.kind === 'double' || right.kind === 'double') return DOUBLE;
    return createDecimalType(MAX_PRECISION, Math.max(getDecimalScale(left), getDecimalScale(right)));
  }
  if ([left, right].every(({ kind }) => kind === 'date' || kind === 'timestamp')) return TIMESTAMP;
  const reason = `a list that mixes ${formatTypeName(left)} and ${formatTypeName(right)} is not supported`;
  throw new InputError('unsupported', reason);
}

/** Parses `[...]` or `{...}` as YAML, which covers JSON and Cypher's literals. */
function parseCollection(text: string): ParameterValue | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  const yaml: typeof import('yaml') = createRequire(import.meta.url)('yaml');
  const document = yaml.parseDocument(text, { intAsBigInt: true });
  return document.errors.length === 0 ? document.toJS() : undefined;
}

/** Converts `value` to `type` without loss, or throws an InputError. */
export function convertValue(value: ParameterValue, type: ValueType): Value {
  if (value === null) return null;
  const converted =
    type.kind === 'list' || type.kind === 'struct' ? convertNested(value, type) : convertScalar(value, type);
  if (converted !== undefined) return converted;
  throw new InputError('type_mismatch', `${describeValue(value)} is not a valid ${formatTypeName(type)}`, {
    suggestion: suggestSpelling(value, type),
  });
}

function convertNested(input: ParameterValue, type: Exclude<ValueType, ScalarType>): Value | undefined {
  const value = isUntypedText(input) ? (parseCollection(input.$text) ?? splitList(input)) : input;
  if (Array.isArray(value)) {
    checkLimit('values in an IN list', value.length);
    return type.kind === 'list' ? value.map((item) => convertValue(item ?? null, type.element)) : undefined;
  }
  if (type.kind === 'list' || !isMap(value)) return undefined;
  const entries = new Map([...Object.entries(value), [HIDDEN_FIELD_NAME, false]]);
  return type.fields.map((field) => convertValue(entries.get(field.name) ?? null, field.type));
}

/** LDBC's parameter files separate the elements of a list with `;`. */
export function splitList(text: UntypedText): UntypedText[] {
  return text.$text === '' ? [] : text.$text.split(';').map(($text) => ({ ...text, $text }));
}

function convertScalar(value: ParameterValue, type: ScalarType): Value | undefined {
  if (typeof value === 'boolean') return type.kind === 'boolean' ? value : undefined;
  if (typeof value === 'number' || typeof value === 'bigint') return convertNumber(value, type);
  if (value instanceof Date) return convertEpochMillis(value.getTime(), type);
  const text = isUntypedText(value) ? value.$text : value;
  if (typeof text !== 'string') return undefined;
  // UTF-8 cannot encode a lone surrogate, so engines would receive different strings.
  if (type.kind === 'string') return /\p{Surrogate}/u.test(text) ? undefined : text;
  const isTime = type.kind === 'date' || type.kind === 'timestamp';
  return isTime && /^-?\d+$/.test(text) ? convertNumber(Number(text), type) : parseExactly(text.trim(), type);
}

function convertNumber(value: number | bigint, type: ScalarType): Value | undefined {
  if (type.kind === 'double') return Number(value);
  if (type.kind === 'date' || type.kind === 'timestamp') {
    const millis = Number(value);
    return millis === 0 || Math.abs(millis) >= MIN_EPOCH_MILLIS
      ? convertEpochMillis(millis, type)
      : undefined;
  }
  if (type.kind === 'integer' && Number.isSafeInteger(value)) return (value as number) + 0;
  // A double from 2^53 up may already have been rounded.
  if (!isNumeric(type) || (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER))
    return undefined;
  const number = parseScaledDecimal(String(value));
  return (
    number && parseExactly(formatValue(number.digits, createDecimalType(MAX_PRECISION, number.scale)), type)
  );
}

function convertEpochMillis(millis: number, { kind }: ScalarType): Value | undefined {
  if (!Number.isInteger(millis) || millis < FIRST_EPOCH_MILLIS || millis > MAX_EPOCH_MILLIS) return undefined;
  if (kind === 'timestamp') return toExact(BigInt(millis) * 1000n);
  const days = millis / MILLIS_PER_DAY;
  return kind === 'date' && Number.isInteger(days) ? days : undefined;
}

function parseExactly(text: string, type: ScalarType): Value | undefined {
  const value = parseValue(text, type);
  if (value === undefined) return undefined;
  if (type.kind === 'decimal') return countDigits(value as number) > type.precision ? undefined : value;
  return type.kind === 'integer' && typeof value === 'bigint' && !fits64Bits(value) ? undefined : value;
}

function suggestSpelling(value: ParameterValue, { kind }: ValueType): string | undefined {
  if (kind === 'date') return 'Write it in ISO 8601, as 2024-02-29.';
  if (kind === 'timestamp') return 'Write it in ISO 8601, as 2024-02-29T12:00:00Z, or in epoch milliseconds.';
  if (kind === 'list') return 'Write a list as [1, 2].';
  if (typeof value !== 'number' && typeof value !== 'bigint') return undefined;
  if (kind === 'string') return 'Put the value in quotes to make it a string.';
  return typeof value === 'number' && Number.isInteger(value) && !Number.isSafeInteger(value)
    ? 'Pass an integer from 2^53 up as a bigint or a string.'
    : undefined;
}

function describeValue(value: ParameterValue): string {
  const text = formatParameterValue(value);
  return text.length > MAX_DESCRIBED_LENGTH ? `${text.slice(0, MAX_DESCRIBED_LENGTH)}...` : text;
}

/** JSON text for `value`. As in a result, an integer that a double cannot hold is a string. */
export function formatParameterValue(value: ParameterValue): string {
  if (isUntypedText(value)) {
    const number = Number(value.$text);
    const isNumber = value.$kind !== 'string' && String(number) === value.$text && Math.abs(number) < 2 ** 53;
    return JSON.stringify(isNumber ? number : value.$text);
  }
  if (Array.isArray(value)) return `[${value.map(formatParameterValue).join(',')}]`;
  if (typeof value === 'bigint') return formatParameterValue({ $text: String(value) });
  if (typeof value !== 'object' || value === null || value instanceof Date)
    return JSON.stringify(value) ?? 'null';
  const entries = Object.entries(value).map(
    ([key, field]) => `${JSON.stringify(key)}:${formatParameterValue(field)}`,
  );
  return `{${entries.join(',')}}`;
}
