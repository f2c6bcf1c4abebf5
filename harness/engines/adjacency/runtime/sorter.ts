import type { Value } from '../../../common/values.ts';
import { compareInOrder } from '../../../execution/ordering.ts';
import type { SortOrder } from '../planner/pattern.ts';
import { NULL_CODE } from '../storage/structures.ts';
import { Rows } from './rows.ts';
import type { RowData, Run } from './run.ts';

export interface SorterSpec extends SortOrder {
  /** For each column, whether it holds codes. */
  readonly isEncoded: readonly boolean[];
}

/** Sorts rows. With a limit it keeps only the best, and publishes a bound that rejects most others unread. */
export class Sorter extends Rows {
  /** The count at which `compact` is due. */
  readonly capacity: number;
  /** The first key of the last row kept, as a code or a number: a row with a worse one cannot be in the result. */
  readonly bound: Float64Array;
  readonly #spec: SorterSpec;
  readonly #keptCount: number;
  readonly #run: Run;

  constructor(spec: SorterSpec, run: Run) {
    super(spec.isEncoded.length, 'sort');
    this.#spec = spec;
    this.#run = run;
    this.#keptCount = (spec.limit ?? Number.POSITIVE_INFINITY) + (spec.offset ?? 0);
    this.capacity = Math.min(2 ** 30, 2 * this.#keptCount + 4);
    this.bound = Float64Array.of(
      spec.keys[0].descending ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY,
    );
  }

  compact(): void {
    this.#sortRows(0);
    const [{ column }] = this.#spec.keys;
    const key = this.columns[column][this.#keptCount - 1];
    const isNullCode = this.#spec.isEncoded[column] && (key as number) < 0;
    if (this.count === this.#keptCount && typeof key === 'number' && !isNullCode) this.bound[0] = key;
  }

  override exportState(): RowData {
    if (this.count > this.#keptCount) this.compact();
    return super.exportState();
  }

  override finish(): void {
    this.#sortRows(this.#spec.offset ?? 0);
  }

  #sortRows(skippedCount: number): void {
    const order: number[] = [];
    for (let row = 0; row < this.count; row++) order.push(row);
    order.sort(this.#compareRows);
    this.count = Math.max(0, Math.min(this.count, this.#keptCount) - skippedCount);
    const sorted: Value[] = [];
    for (const column of this.columns) {
      for (let row = 0; row < this.count; row++) sorted[row] = column[order[row + skippedCount]];
      for (let row = 0; row < this.count; row++) column[row] = sorted[row];
    }
  }

  readonly #compareRows = (leftRow: number, rightRow: number): number => {
    const { keys, isEncoded } = this.#spec;
    this.#run.tick(2);
    for (let index = 0; index < keys.length; index++) {
      const key = keys[index];
      const column = this.columns[key.column];
      const left = column[leftRow];
      const right = column[rightRow];
      if (left === right) continue;
      if (isEncoded[key.column]) {
        if (left === NULL_CODE || right === NULL_CODE)
          return (left === NULL_CODE) === Boolean(key.nullsFirst) ? -1 : 1;
        return key.descending ? (right as number) - (left as number) : (left as number) - (right as number);
      }
      const order = compareInOrder(left, right, key);
      if (order !== 0) return order;
    }
    return 0;
  };
}
