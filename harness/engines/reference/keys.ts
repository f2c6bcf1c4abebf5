import type { Vector } from '../../common/batch.ts';
import type { Scalar, Value } from '../../common/values.ts';

export const NO_KEY = -1;

/** Exceeds the maximum size of a Map, so that two ids pack into one number. */
const PACKING_BASE = 2 ** 25;

/** A value that `Map` and `Set` compare by content. The values of one set must have one type. */
export function toHashKey(value: Value): Scalar {
  if (value === null || typeof value !== 'object') return value;
  return `[${value.map((item) => (typeof item === 'string' ? JSON.stringify(item) : String(toHashKey(item))))}]`;
}

/** Assigns the ids 0, 1, 2, ... to distinct composite keys, in order of first appearance. */
export class KeyIdAssigner {
  readonly #valueIds: Map<Value, number>[] = [];
  readonly #prefixIds: Map<Value, number>[] = [];

  /** Returns each row's key id. NULL is an ordinary value. Without `columns`, every row has id 0. */
  assign(columns: readonly Vector[], rowCount: number): Int32Array {
    return this.#computeIds(columns, rowCount, (idByValue, value) => {
      const id = idByValue.get(value) ?? idByValue.size;
      if (id === idByValue.size) idByValue.set(value, id);
      return id;
    });
  }

  /** Returns the id that `assign` gave to each row's key, or NO_KEY. */
  find(columns: readonly Vector[], rowCount: number): Int32Array {
    return this.#computeIds(columns, rowCount, (idByValue, value) => idByValue.get(value) ?? NO_KEY);
  }

  #computeIds(
    columns: readonly Vector[],
    rowCount: number,
    getId: (idByValue: Map<Value, number>, value: Value) => number,
  ): Int32Array {
    const ids = new Int32Array(rowCount);
    for (const [index, column] of columns.entries()) {
      this.#valueIds[index] ??= new Map();
      this.#prefixIds[index] ??= new Map();
      const [valueIds, prefixIds] = [this.#valueIds[index], this.#prefixIds[index]];
      for (let row = 0; row < rowCount; row++) {
        if (ids[row] === NO_KEY) continue;
        const valueId = getId(valueIds, toHashKey(column[row]));
        ids[row] =
          index === 0 || valueId === NO_KEY ? valueId : getId(prefixIds, ids[row] * PACKING_BASE + valueId);
      }
    }
    return ids;
  }
}

/** Lists the rows of each id. The array has holes for ids without rows. */
export function groupRowsById(ids: Int32Array): number[][] {
  const size = ids.reduce((largest, id) => Math.max(largest, id), NO_KEY) + 1;
  const groups = new Array<number[]>(size);
  ids.forEach((id, row) => {
    if (id === NO_KEY) return;
    if (groups[id]) groups[id].push(row);
    else groups[id] = [row];
  });
  return groups;
}
