import { getStoredColumn, type Table } from '../../catalog/dataset.ts';
import type { Vector } from '../../common/batch.ts';
import { isNested, type Value, type ValueType } from '../../common/values.ts';
import { createProperty, createVariable, type Storage, type Syntax } from './syntax.ts';

/** Magnitudes below this fit 64 bits, with a margin for rounding errors in the computed bound. */
export const INT64_SAFE_BOUND = 9.2e18;

export interface Shape {
  readonly type: ValueType;
  readonly storage: Storage;
  readonly nullable: boolean;
  /** Upper bound on the magnitude of the numbers, nested ones included. It is infinite if a double can be infinite. */
  readonly bound: number;
}

export interface Property {
  readonly variable: string;
  readonly table: Table;
  readonly column: string;
}

/** A column as a Cypher expression. */
export interface Field extends Shape {
  readonly syntax: Syntax;
  /** Set while it is the property of a node or relationship in scope. A pattern can expand from such a node. */
  readonly property?: Property;
  /** Set for a column of an exchange input: a superset of the field's values. */
  readonly cells?: Vector;
  /** For a double: no cell but zero has a smaller magnitude. */
  readonly minMagnitude?: number;
  /** For a double whose `syntax` fails on NaN: the same expression without that check. */
  readonly unchecked?: Syntax;
  /** For a struct that the expression itself builds: its fields. */
  readonly items?: readonly Field[];
  /** Whether it reads no variable. */
  readonly constant?: boolean;
}

export type Fields = ReadonlyMap<string, Field>;

export function getField(fields: Fields, name: string): Field {
  const field = fields.get(name);
  if (!field) throw new Error(`The plan reads a column "${name}" that its input lacks`);
  return field;
}

export function getStorage(type: ValueType): Storage {
  if (isNested(type)) return type;
  return type.kind === 'boolean' || type.kind === 'double' || type.kind === 'string' ? type.kind : 'integer';
}

/** The bound is NaN if a cell holds NaN. The storage is `wide` if an integer, even a nested one, exceeds 64 bits. */
export function computeVectorShape(type: ValueType, cells: Vector): Shape {
  let nullable = false;
  let isWide = false;
  let bound = 0;
  for (let row = 0; row < cells.length; row++) {
    const cell = cells[row];
    if (cell === null) nullable = true;
    else if (typeof cell === 'object') {
      const items = computeVectorShape(type, cell);
      bound = Math.max(bound, items.bound);
      isWide ||= items.storage === 'wide';
    } else if (typeof cell === 'number' || typeof cell === 'bigint') {
      bound = Math.max(bound, Math.abs(Number(cell)));
      isWide ||= typeof cell === 'bigint' && BigInt.asIntN(64, cell) !== cell;
    }
  }
  return { type, storage: isWide ? 'wide' : getStorage(type), nullable, bound };
}

export function getColumnShape(table: Table, column: string): Shape {
  const { type, statistics } = getStoredColumn(table, column);
  const extremes = [statistics.quantiles[0] ?? null, statistics.quantiles.at(-1) ?? null];
  return { ...computeVectorShape(type, extremes), nullable: statistics.nullCount > 0 };
}

export function createPropertyField(variable: string, table: Table, column: string): Field {
  const syntax = createProperty(createVariable(variable), getStoredColumn(table, column).storedName);
  return { ...getColumnShape(table, column), syntax, property: { variable, table, column } };
}

/** Creates a computed field for `syntax`. Only the `Shape` properties are copied. */
export function deriveField(
  { type, storage, nullable, bound }: Shape,
  syntax: Syntax,
  changes?: Partial<Shape>,
): Field {
  return { type, storage, nullable, bound, syntax, ...changes };
}

/** A non-NULL integer of at most `bound`. */
export function createCountField(syntax: Syntax, bound: number): Field {
  return { type: { kind: 'integer' }, storage: 'integer', nullable: false, bound, syntax };
}

export function getDistinctValues(cells: Vector): Value[] {
  const values = new Set(Array.from(cells));
  values.delete(null);
  return [...values];
}
