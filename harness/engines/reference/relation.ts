import type { Vector } from '../../common/batch.ts';
import type { Schema, Value } from '../../common/values.ts';

/** A relation whose columns are computed lazily, since an unoptimized plan has many unused columns. */
export interface Relation {
  readonly rowCount: number;
  column(name: string): Promise<Vector>;
}

/** Stands for the missing side of an outer join, whose cells are NULL. */
export const NO_ROW = -1;

export function memoize<Result>(compute: (key: string) => Result): (key: string) => Result {
  const cache = new Map<string, Result>();
  return (key) => {
    if (!cache.has(key)) cache.set(key, compute(key));
    return cache.get(key) as Result;
  };
}

export function createLazyRelation(rowCount: number, compute: (name: string) => Promise<Vector>): Relation {
  return { rowCount, column: memoize(compute) };
}

export function readColumns(source: Relation, names: readonly string[]): Promise<Vector[]> {
  return Promise.all(names.map((name) => source.column(name)));
}

export function createVector(length: number, getValue: (row: number) => Value): Vector {
  const cells = new Array<Value>(length);
  for (let row = 0; row < length; row++) cells[row] = getValue(row);
  return cells;
}

export function selectRows(source: Relation, rows: readonly number[]): Relation {
  return createLazyRelation(rows.length, async (name) => {
    const cells = await source.column(name);
    return createVector(rows.length, (index) => (rows[index] === NO_ROW ? null : cells[rows[index]]));
  });
}

/** `source` with the additional `columns`, whose cells are `vectors`. */
export function appendColumns(source: Relation, columns: Schema, vectors: readonly Vector[]): Relation {
  return {
    rowCount: source.rowCount,
    column: async (name) =>
      vectors[columns.findIndex((column) => column.name === name)] ?? source.column(name),
  };
}
