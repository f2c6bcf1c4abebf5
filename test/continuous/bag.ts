import assert from 'node:assert/strict';
import { type Batch, createBatchFromRows, getBatchRows } from '../../harness/common/batch.ts';
import type { Value } from '../../harness/common/values.ts';
import type { Changes } from '../../harness/modes/continuous/watcher.ts';

/** An answer rebuilt from its initial rows and its changes. */
export class Bag {
  readonly #initialBatch: Batch;
  readonly #rows = new Map<string, { row: Value[]; copies: number }>();

  constructor(initialBatch: Batch) {
    this.#initialBatch = initialBatch;
    for (const row of getBatchRows(initialBatch)) this.#add(row, 1);
  }

  apply({ rows, diffs }: Changes) {
    for (const [rowIndex, row] of getBatchRows(rows).entries()) this.#add(row, diffs[rowIndex]);
  }

  get batch() {
    const rows = [...this.#rows.values()].flatMap(({ row, copies }) => Array(copies).fill(row));
    return createBatchFromRows(this.#initialBatch.schema, rows);
  }

  #add(row: Value[], diff: number) {
    const key = JSON.stringify(row.map((cell) => `${typeof cell} ${cell}`));
    const copies = (this.#rows.get(key)?.copies ?? 0) + diff;
    assert.ok(copies >= 0, `${key} was retracted, and had not been sent`);
    this.#rows.set(key, { row, copies });
  }
}
