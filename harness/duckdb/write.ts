import duckdb from '@duckdb/node-bindings';
import type { Batch, Vector } from '../common/batch.ts';
import { getDuckdbTypeName } from '../common/sql-text.ts';
import { type Exact, isNested, type Value, type ValueType } from '../common/values.ts';

const { Type } = duckdb;

/** The DuckDB type that can store `vector`: HUGEINT if an integer, such as a sum, exceeds 64 bits. */
export function selectStorageTypeName(type: ValueType, vector: Vector): string {
  const canBeWide = (type.kind === 'integer' || isNested(type)) && !ArrayBuffer.isView(vector);
  return getDuckdbTypeName(type, canBeWide && hasWideInteger(vector) ? 'HUGEINT' : undefined);
}

export function hasWideInteger(cells: Vector): boolean {
  for (let row = 0; row < cells.length; row++) {
    const cell = cells[row];
    if (
      typeof cell === 'bigint'
        ? BigInt.asIntN(64, cell) !== cell
        : Array.isArray(cell) && hasWideInteger(cell)
    )
      return true;
  }
  return false;
}

/** Appends a batch a chunk at a time, encoding each column straight into DuckDB's memory layout. */
export function appendBatch(appender: duckdb.Appender, { rowCount, vectors }: Batch): void {
  const types = vectors.map((_, index) => duckdb.appender_column_type(appender, index));
  const capacity = duckdb.vector_size();
  const chunk = duckdb.create_data_chunk(types);
  for (let start = 0; start < rowCount; start += capacity) {
    const chunkRowCount = Math.min(capacity, rowCount - start);
    duckdb.data_chunk_reset(chunk);
    vectors.forEach((cells, index) => {
      writeCells(duckdb.data_chunk_get_vector(chunk, index), types[index], cells, start, chunkRowCount);
    });
    duckdb.data_chunk_set_size(chunk, chunkRowCount);
    duckdb.append_data_chunk(appender, chunk);
  }
}

function getPhysicalType(logicalType: duckdb.LogicalType): duckdb.Type {
  const type = duckdb.get_type_id(logicalType);
  return type === Type.DECIMAL ? duckdb.decimal_internal_type(logicalType) : type;
}

interface Layout<Cell = Exact> {
  readonly width: number;
  readonly write: (view: DataView, byteOffset: number, cell: Cell) => void;
}

const INT32: Layout = {
  width: 4,
  write: (view, byteOffset, cell) => view.setInt32(byteOffset, cell as number, true),
};
const INT64: Layout = { width: 8, write: writeInt64 };

const LAYOUTS: Partial<Record<duckdb.Type, Layout>> = {
  [Type.BOOLEAN]: { width: 1, write: (view, byteOffset, cell) => view.setUint8(byteOffset, Number(cell)) },
  [Type.SMALLINT]: {
    width: 2,
    write: (view, byteOffset, cell) => view.setInt16(byteOffset, cell as number, true),
  },
  [Type.INTEGER]: INT32,
  [Type.DATE]: INT32,
  [Type.BIGINT]: INT64,
  [Type.TIMESTAMP]: INT64,
  [Type.HUGEINT]: { width: 16, write: writeInt128 },
  [Type.DOUBLE]: {
    width: 8,
    write: (view, byteOffset, cell) => view.setFloat64(byteOffset, cell as number, true),
  },
};

function writeCells(
  target: duckdb.Vector,
  logicalType: duckdb.LogicalType,
  cells: Vector,
  start: number,
  chunkRowCount: number,
): void {
  const type = getPhysicalType(logicalType);
  const layout = type === Type.LIST ? createListLayout() : LAYOUTS[type];
  const view = new DataView(new ArrayBuffer(chunkRowCount * (layout?.width ?? 0)));
  let validity: Uint8Array<ArrayBuffer> | undefined;
  for (let row = 0; row < chunkRowCount; row++) {
    const cell = cells[start + row];
    if (cell === null) {
      validity ??= new Uint8Array(Math.ceil(chunkRowCount / 64) * 8).fill(0xff);
      validity[row >> 3] &= ~(1 << (row & 7));
    } else if (layout) layout.write(view, row * layout.width, cell as never);
    else if (type !== Type.STRUCT) duckdb.vector_assign_string_element(target, row, cell as string);
  }
  if (layout) duckdb.copy_data_to_vector(target, 0, view.buffer, 0, view.byteLength);
  if (validity) {
    duckdb.vector_ensure_validity_writable(target);
    duckdb.copy_data_to_vector_validity(target, 0, validity.buffer, 0, validity.byteLength);
  }
  if (type === Type.LIST || type === Type.STRUCT) {
    const rows = Array.from(
      { length: chunkRowCount },
      (_, row) => cells[start + row] as readonly Value[] | null,
    );
    (type === Type.LIST ? writeElements : writeFields)(target, logicalType, rows);
  }
}

/** A list cell stores the offset and length of its elements, which follow those of the previous cell. */
function createListLayout(): Layout<readonly Value[]> {
  let elementCount = 0;
  return {
    width: 16,
    write(view, byteOffset, { length }): void {
      writeInt64(view, byteOffset, elementCount);
      writeInt64(view, byteOffset + 8, length);
      elementCount += length;
    },
  };
}

function writeElements(
  target: duckdb.Vector,
  listType: duckdb.LogicalType,
  lists: readonly (readonly Value[] | null)[],
): void {
  const elements = lists.flatMap((list) => list ?? []);
  duckdb.list_vector_reserve(target, elements.length);
  duckdb.list_vector_set_size(target, elements.length);
  if (elements.length > 0)
    writeCells(
      duckdb.list_vector_get_child(target),
      duckdb.list_type_child_type(listType),
      elements,
      0,
      elements.length,
    );
}

function writeFields(
  target: duckdb.Vector,
  structType: duckdb.LogicalType,
  structs: readonly (readonly Value[] | null)[],
): void {
  for (let index = 0; index < duckdb.struct_type_child_count(structType); index++) {
    const fields = structs.map((struct) => struct?.[index] ?? null);
    writeCells(
      duckdb.struct_vector_get_child(target, index),
      duckdb.struct_type_child_type(structType, index),
      fields,
      0,
      fields.length,
    );
  }
}

function writeInt64(view: DataView, byteOffset: number, cell: Exact): void {
  if (typeof cell === 'bigint') {
    view.setBigInt64(byteOffset, cell, true);
  } else {
    view.setUint32(byteOffset, cell >>> 0, true);
    view.setInt32(byteOffset + 4, Math.floor(cell / 2 ** 32), true);
  }
}

function writeInt128(view: DataView, byteOffset: number, cell: Exact): void {
  writeInt64(view, byteOffset, cell);
  writeInt64(view, byteOffset + 8, typeof cell === 'bigint' ? cell >> 64n : -Number(cell < 0));
}
