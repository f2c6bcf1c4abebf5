import { type JsonValue, toJsonValue } from './value-text.ts';
import type { Schema, Value } from './values.ts';

/** One column's cells: a plain array, or a typed array when all are numbers. Immutable once shared. */
export type Vector = ArrayLike<Value>;

/** Rows in columnar layout, used for query results and for exchanges between engines. */
export interface Batch {
  readonly schema: Schema;
  readonly rowCount: number;
  readonly vectors: readonly Vector[];
}

export function createBatchFromRows(schema: Schema, rows: readonly (readonly Value[])[]): Batch {
  return { schema, rowCount: rows.length, vectors: schema.map((_, index) => rows.map((row) => row[index])) };
}

export function getBatchRows({ rowCount, vectors }: Batch): Value[][] {
  return Array.from({ length: rowCount }, (_, row) => vectors.map((vector) => vector[row]));
}

export function jsonRowsOf({ schema, rowCount, vectors }: Batch): JsonValue[][] {
  return Array.from({ length: rowCount }, (_, row) =>
    vectors.map((vector, index) => toJsonValue(vector[row], schema[index].type)),
  );
}

export function getColumnVector({ schema, vectors }: Batch, name: string): Vector {
  return vectors[schema.findIndex((column) => column.name === name)];
}

export function concatBatches(schema: Schema, batches: readonly Batch[]): Batch {
  if (batches.length === 1) return batches[0];
  const rowCount = batches.reduce((total, batch) => total + batch.rowCount, 0);
  const vectors = schema.map((_, index) => {
    const cells = new Array<Value>(rowCount);
    let outputIndex = 0;
    for (const batch of batches) {
      const vector = batch.vectors[index];
      for (let row = 0; row < batch.rowCount; row++) cells[outputIndex++] = vector[row];
    }
    return cells;
  });
  return { schema, rowCount, vectors };
}
