import type { Value } from '../../../common/values.ts';
import { ROW_ID } from '../../../plan/nodes.ts';
import type { Dictionary } from '../store/dictionary.ts';
import { RowStore } from '../store/row-store.ts';
import {
  type ChangeStream,
  createNullRow,
  getColumnIndexes,
  type Sink,
  StatefulOperator,
} from './change-stream.ts';

/** Exceeds every id of a `RowStore`. */
const COPY_STRIDE = 2 ** 31;

/** Adds `ROW_ID` to a table: a number that differs among the current rows, also among equal ones. */
export class RowNumbering extends StatefulOperator implements ChangeStream {
  readonly #columns: readonly string[];
  readonly #rows: RowStore;
  readonly #row: Value[];

  constructor(dictionary: Dictionary, input: ChangeStream, columns: readonly string[]) {
    super();
    const rows = new RowStore(dictionary, getColumnIndexes(input, columns));
    this.#columns = [...columns, ROW_ID];
    this.#rows = rows;
    this.#row = createNullRow(this.#columns.length);
    input.subscribe((row, weight) => {
      const id = rows.intern(row);
      const firstCopy = rows.getWeight(id) + Math.min(weight, 0);
      this.#emitCopies(id, firstCopy, Math.abs(weight), Math.sign(weight), this.emit);
      rows.addWeightOrRemove(id, weight);
    });
  }

  getColumnIndex(column: string): number {
    return this.#columns.indexOf(column);
  }

  replay(sink: Sink): void {
    this.#rows.visit((id, weight) => this.#emitCopies(id, 0, weight, 1, sink));
  }

  #emitCopies(id: number, firstCopy: number, copyCount: number, weight: number, sink: Sink): void {
    const row = this.#row;
    for (let copy = firstCopy; copy < firstCopy + copyCount; copy++) {
      this.#rows.read(id, row, 0);
      row[row.length - 1] = id + copy * COPY_STRIDE;
      sink(row, weight);
    }
  }
}
