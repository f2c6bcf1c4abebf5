import { CELL_BYTES } from '../../../common/memory-budget.ts';
import type { Value } from '../../../common/values.ts';
import { type KeyLayout, KeyTable } from './key-maps.ts';
import type { MemoryUser, RowData, Run } from './run.ts';

/** An array has spare capacity, and is copied when it grows. */
const GROWTH_OVERHEAD = 2;

/** The end of a pipeline. Generated code writes to its columns, which are never replaced. */
export class Rows implements RowData, MemoryUser {
  readonly operator: string;
  readonly columns: Value[][];
  count = 0;

  constructor(columnCount: number, operator = 'intermediate result') {
    this.operator = operator;
    this.columns = Array.from({ length: columnCount }, () => []);
  }

  get byteSize(): number {
    const lastRowBytes = this.columns.reduce(
      (bytes, column) => bytes + estimateValueBytes(column[this.count - 1]),
      0,
    );
    return GROWTH_OVERHEAD * this.count * lastRowBytes;
  }

  /** What `merge` takes from another thread. */
  exportState(): RowData {
    for (const column of this.columns) column.length = this.count;
    return { count: this.count, columns: this.columns };
  }

  merge({ count, columns }: RowData): void {
    for (const [index, column] of this.columns.entries())
      for (let row = 0; row < count; row++) column[this.count + row] = columns[index][row];
    this.count += count;
  }

  /** Called after the last row. */
  finish(): void {}

  clear(): void {
    this.count = 0;
  }
}

function estimateValueBytes(value: Value | undefined): number {
  if (typeof value === 'string') return 2 * CELL_BYTES + value.length / GROWTH_OVERHEAD;
  if (!Array.isArray(value)) return CELL_BYTES;
  return 4 * CELL_BYTES + value.length * estimateValueBytes(value[0]);
}

/** The rows of each key, as a linked list that ends with -1. */
export class HashIndex {
  readonly keys: KeyTable;
  readonly next: Int32Array;
  /** By the key's number plus one, so that an absent key has no row. */
  readonly first: Int32Array;

  constructor({ count, columns }: RowData, keyColumns: readonly number[], layout: KeyLayout, run: Run) {
    this.keys = new KeyTable(layout, run);
    this.next = new Int32Array(count);
    this.first = new Int32Array(count + 1).fill(-1);
    const keyVectors = keyColumns.map((index) => columns[index]);
    for (let row = count - 1; row >= 0; row--) {
      const entry = this.keys.insertRow(keyVectors, row) + 1;
      this.next[row] = this.first[entry];
      this.first[entry] = row;
      run.tick(4);
    }
  }
}
