export type ScalarType =
  | { readonly kind: 'boolean' | 'integer' | 'double' | 'string' | 'date' | 'timestamp' }
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number };

export interface ListType {
  readonly kind: 'list';
  readonly element: ValueType;
}

export interface StructType {
  readonly kind: 'struct';
  /** Never empty. Engines address fields by index, so a name can be any text. Answers omit an optional field that is NULL. */
  readonly fields: readonly (Column & { readonly isOptional?: boolean })[];
  /** The Cypher value that the struct encodes. It affects only how an answer is formatted. */
  readonly role?: 'map' | 'node' | 'relationship' | 'path' | 'variant' | 'duration';
}

/** Tables store only scalar types. Lists and structs are computed by queries. */
export type ValueType = ScalarType | ListType | StructType;

export type TypeKind = ValueType['kind'];

export const BOOLEAN: ValueType = { kind: 'boolean' };
export const INTEGER: ValueType = { kind: 'integer' };
export const DOUBLE: ValueType = { kind: 'double' };
export const STRING: ValueType = { kind: 'string' };
export const DATE: ValueType = { kind: 'date' };
export const TIMESTAMP: ValueType = { kind: 'timestamp' };

/** A number if it is a safe integer and a bigint otherwise, so that `===` and Map keys work. */
export type Exact = number | bigint;

/**
 * A cell, interpreted by its column's type. Integers (64 bits in tables, up to 128 in sums) are
 * `Exact`; so are decimals (times 10^scale), dates (days since 1970) and timestamps (UTC microseconds).
 * A list is an array of its elements, and a struct is an array of its fields.
 */
export type Value = Scalar | readonly Value[];

export type Scalar = Exact | string | boolean | null;

export interface Column {
  readonly name: string;
  readonly type: ValueType;
}

export type Schema = readonly Column[];

export function createDecimalType(precision: number, scale: number): ValueType {
  return { kind: 'decimal', precision, scale };
}

export function createListType(element: ValueType): ListType {
  return { kind: 'list', element };
}

export function isNested(type: ValueType): type is ListType | StructType {
  return type.kind === 'list' || type.kind === 'struct';
}

export function getDecimalScale(type: ValueType): number {
  return type.kind === 'decimal' ? type.scale : 0;
}

export function isNumeric({ kind }: ValueType): boolean {
  return kind === 'integer' || kind === 'decimal' || kind === 'double';
}

/** Whether values of the two types have one representation. A decimal's precision is only a bound. */
export function isSameType(left: ValueType, right: ValueType): boolean {
  if (left.kind === 'list' && right.kind === 'list') return isSameType(left.element, right.element);
  if (left.kind === 'struct' && right.kind === 'struct') {
    return (
      left.fields.length === right.fields.length &&
      left.fields.every(({ type }, index) => isSameType(type, right.fields[index].type))
    );
  }
  return left.kind === right.kind && getDecimalScale(left) === getDecimalScale(right);
}

export function formatTypeName(type: ValueType): string {
  if (type.kind === 'list') return `list<${formatTypeName(type.element)}>`;
  if (type.kind === 'struct')
    return type.role ?? `struct<${type.fields.map((field) => formatTypeName(field.type)).join(', ')}>`;
  return type.kind === 'decimal' ? `decimal(${type.precision},${type.scale})` : type.kind;
}

export function toExact(value: bigint): Exact {
  const rounded = Number(value);
  return Number.isSafeInteger(rounded) ? rounded : value;
}

/**
 * Orders two values of one type: strings by UTF-8 bytes, NaN above every number, NULL last, and lists and structs
 * lexicographically by the same rules.
 */
export function compareValues(left: Value, right: Value): number {
  if (left === right) return 0;
  if (left === null) return 1;
  if (right === null) return -1;
  if (typeof left === 'string') return compareUtf8(left, right as string);
  if (typeof left === 'object') return compareSequences(left, right as readonly Value[]);
  if (left < right) return -1;
  if (left > right) return 1;
  return Number(Number.isNaN(left)) - Number(Number.isNaN(right));
}

function compareSequences(left: readonly Value[], right: readonly Value[]): number {
  for (let index = 0; index < left.length && index < right.length; index++) {
    const order = compareValues(left[index], right[index]);
    if (order !== 0) return order;
  }
  return left.length - right.length;
}

/** Code point order equals UTF-8 byte order. UTF-16 code unit order, which `<` uses, does not. */
function compareUtf8(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left.charCodeAt(index) === right.charCodeAt(index)) index++;
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}

export function getColumnNames(schema: Schema): string[] {
  return schema.map(({ name }) => name);
}
