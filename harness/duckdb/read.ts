import duckdb from '@duckdb/node-bindings';
import type { Batch } from '../common/batch.ts';
import { HifunError } from '../common/errors.ts';
import {
  BOOLEAN,
  createDecimalType,
  createListType,
  DATE,
  DOUBLE,
  INTEGER,
  type Schema,
  STRING,
  TIMESTAMP,
  toExact,
  type Value,
  type ValueType,
} from '../common/values.ts';
import { appendStrings } from './strings.ts';

const { Type } = duckdb;

/** Decodes the cell at `byteOffset` in a vector's memory. */
type CellReader = (view: DataView, byteOffset: number) => Value;

interface Layout {
  readonly width: number;
  /** Absent for strings, which are read a vector at a time. */
  readonly read?: CellReader;
}

const HIGH_WORD_LIMIT = 2 ** 21 - 1;

const readInt64: CellReader = (view, byteOffset) => {
  const high = view.getInt32(byteOffset + 4, true);
  const low = view.getInt32(byteOffset, true);
  // Fast path: V8 stores a 32-bit integer without a heap allocation.
  if (high === low >> 31) return low;
  if (Math.abs(high) < HIGH_WORD_LIMIT) return high * 2 ** 32 + (low >>> 0);
  return toExact(view.getBigInt64(byteOffset, true));
};

const readInt128: CellReader = (view, byteOffset) => {
  const sign = view.getInt32(byteOffset + 4, true) >> 31;
  if (view.getInt32(byteOffset + 8, true) === sign && view.getInt32(byteOffset + 12, true) === sign) {
    return readInt64(view, byteOffset);
  }
  return toExact((view.getBigInt64(byteOffset + 8, true) << 64n) + view.getBigUint64(byteOffset, true));
};

const INT32: Layout = { width: 4, read: (view, byteOffset) => view.getInt32(byteOffset, true) };
const INT64: Layout = { width: 8, read: readInt64 };

const LAYOUTS = new Map<duckdb.Type, readonly [ValueType, Layout]>([
  [Type.BOOLEAN, [BOOLEAN, { width: 1, read: (view, byteOffset) => view.getUint8(byteOffset) !== 0 }]],
  [Type.TINYINT, [INTEGER, { width: 1, read: (view, byteOffset) => view.getInt8(byteOffset) }]],
  [Type.SMALLINT, [INTEGER, { width: 2, read: (view, byteOffset) => view.getInt16(byteOffset, true) }]],
  [Type.INTEGER, [INTEGER, INT32]],
  [Type.UINTEGER, [INTEGER, { width: 4, read: (view, byteOffset) => view.getUint32(byteOffset, true) }]],
  [Type.BIGINT, [INTEGER, INT64]],
  [
    Type.UBIGINT,
    [INTEGER, { width: 8, read: (view, byteOffset) => toExact(view.getBigUint64(byteOffset, true)) }],
  ],
  [Type.HUGEINT, [INTEGER, { width: 16, read: readInt128 }]],
  [Type.FLOAT, [DOUBLE, { width: 4, read: (view, byteOffset) => view.getFloat32(byteOffset, true) }]],
  [Type.DOUBLE, [DOUBLE, { width: 8, read: (view, byteOffset) => view.getFloat64(byteOffset, true) }]],
  [Type.VARCHAR, [STRING, { width: 16 }]],
  [Type.DATE, [DATE, INT32]],
  [Type.TIMESTAMP, [TIMESTAMP, INT64]],
  [Type.TIMESTAMP_TZ, [TIMESTAMP, INT64]],
  [Type.SQLNULL, [INTEGER, INT32]],
]);

/** Appends the first `rowCount` values of `vector` to `cells`. */
type VectorReader = (cells: Value[], vector: duckdb.Vector, rowCount: number) => void;

/** A list cell stores the 64-bit offset and length of its elements in the child vector. */
const LIST_CELL_BYTES = 16;

/** Decodes result chunks directly from memory, avoiding the driver's per-cell objects. */
export class ResultReader {
  readonly schema: Schema;
  readonly #readers: readonly VectorReader[];

  constructor(result: duckdb.Result) {
    const columns = Array.from({ length: duckdb.column_count(result) }, (_, index) => {
      const name = duckdb.column_name(result, index);
      const [type, reader] = describeType(duckdb.column_logical_type(result, index), name);
      return { name, type, reader };
    });
    this.schema = columns.map(({ name, type }) => ({ name, type }));
    this.#readers = columns.map(({ reader }) => reader);
  }

  read(chunks: Iterable<duckdb.DataChunk>): Batch {
    const vectors = this.#readers.map((): Value[] => []);
    let rowCount = 0;
    for (const chunk of chunks) {
      const chunkRowCount = duckdb.data_chunk_get_size(chunk);
      this.#readers.forEach((appendCells, index) => {
        appendCells(vectors[index], duckdb.data_chunk_get_vector(chunk, index), chunkRowCount);
      });
      rowCount += chunkRowCount;
    }
    return { schema: this.schema, rowCount, vectors };
  }
}

function describeType(
  logicalType: duckdb.LogicalType,
  columnName: string,
): readonly [ValueType, VectorReader] {
  const typeId = duckdb.get_type_id(logicalType);
  if (typeId === Type.LIST) {
    const [element, reader] = describeType(duckdb.list_type_child_type(logicalType), columnName);
    return [createListType(element), createListReader(reader)];
  }
  if (typeId === Type.STRUCT) {
    const children = Array.from({ length: duckdb.struct_type_child_count(logicalType) }, (_, index) =>
      describeType(duckdb.struct_type_child_type(logicalType, index), columnName),
    );
    const fields = children.map(([type], index) => ({
      name: duckdb.struct_type_child_name(logicalType, index),
      type,
    }));
    return [{ kind: 'struct', fields }, createStructReader(children.map(([, reader]) => reader))];
  }
  const isDecimal = typeId === Type.DECIMAL;
  const typeAndLayout = LAYOUTS.get(isDecimal ? duckdb.decimal_internal_type(logicalType) : typeId);
  if (!typeAndLayout)
    throw new HifunError(
      'internal',
      `column "${columnName}" has the type ${Type[typeId]}, which must be cast first`,
    );
  const [type, layout] = typeAndLayout;
  return [
    isDecimal
      ? createDecimalType(duckdb.decimal_width(logicalType), duckdb.decimal_scale(logicalType))
      : type,
    (cells, vector, rowCount) => appendScalars(cells, vector, rowCount, layout),
  ];
}

function appendScalars(
  cells: Value[],
  vector: duckdb.Vector,
  rowCount: number,
  { width, read }: Layout,
): void {
  const view = getDataView(vector, rowCount * width);
  const isNull = createNullTest(vector, rowCount);
  if (!read) appendStrings(cells, view, rowCount, isNull);
  else for (let row = 0; row < rowCount; row++) cells.push(isNull(row) ? null : read(view, row * width));
}

function createListReader(elementReader: VectorReader): VectorReader {
  return (cells, vector, rowCount) => {
    const elements = readVector(
      elementReader,
      duckdb.list_vector_get_child(vector),
      duckdb.list_vector_get_size(vector),
    );
    const view = getDataView(vector, rowCount * LIST_CELL_BYTES);
    const isNull = createNullTest(vector, rowCount);
    for (let row = 0; row < rowCount; row++) {
      const offset = view.getUint32(row * LIST_CELL_BYTES, true);
      cells.push(
        isNull(row) ? null : elements.slice(offset, offset + view.getUint32(row * LIST_CELL_BYTES + 8, true)),
      );
    }
  };
}

function createStructReader(fieldReaders: readonly VectorReader[]): VectorReader {
  return (cells, vector, rowCount) => {
    const fields = fieldReaders.map((reader, index) =>
      readVector(reader, duckdb.struct_vector_get_child(vector, index), rowCount),
    );
    const isNull = createNullTest(vector, rowCount);
    for (let row = 0; row < rowCount; row++)
      cells.push(isNull(row) ? null : fields.map((field) => field[row]));
  };
}

function readVector(appendCells: VectorReader, vector: duckdb.Vector, rowCount: number): Value[] {
  const cells: Value[] = [];
  if (rowCount > 0) appendCells(cells, vector, rowCount);
  return cells;
}

function getDataView(vector: duckdb.Vector, byteLength: number): DataView {
  const bytes = duckdb.vector_get_data(vector, byteLength);
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function createNullTest(vector: duckdb.Vector, rowCount: number): (row: number) => boolean {
  const validity: Uint8Array | null = duckdb.vector_get_validity(vector, Math.ceil(rowCount / 64) * 8);
  return (row) => validity !== null && (validity[row >> 3] & (1 << (row & 7))) === 0;
}
