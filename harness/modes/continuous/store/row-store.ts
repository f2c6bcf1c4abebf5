import type { Value } from '../../../common/values.ts';
import { ensureCapacity } from '../../../execution/capacity.ts';
import type { Dictionary } from './dictionary.ts';
import { NO_ROW, RowIndex } from './row-index.ts';

/**
 * Stores distinct rows, each with a stable id and a weight that the caller maintains. A row's value codes, index links
 * and weight are contiguous in `cells`.
 */
export class RowStore {
  /** For each stored column, its position in the input rows. */
  readonly positions: number[];
  stride = 0;
  cells = new Int32Array(0);
  /** An exclusive upper bound on row ids. */
  rowIdLimit = 0;
  size = 0;
  /** The same memory as `cells`. */
  #weights = new Float64Array(0);
  readonly #dictionary: Dictionary;
  readonly #primaryIndex: RowIndex;
  readonly #reservedIndexes: RowIndex[];
  /** The indexes that have been built. */
  readonly #indexes: RowIndex[];
  readonly #probe: Int32Array;
  readonly #freeRowIds: number[] = [];

  /** `key` lists the positions that identify a row. */
  constructor(dictionary: Dictionary, key: readonly number[]) {
    this.positions = [...key];
    this.#dictionary = dictionary;
    this.#primaryIndex = new RowIndex(this, [...key.keys()]);
    this.#reservedIndexes = [this.#primaryIndex];
    this.#indexes = [this.#primaryIndex];
    this.#probe = new Int32Array(key.length);
  }

  /** Returns the stored column for `position`. A new column can be added only before the first row. */
  addColumn(position: number): number {
    if (this.positions.includes(position)) return this.positions.indexOf(position);
    this.#assertEmpty();
    return this.positions.push(position) - 1;
  }

  /** An index on the cells at `positions`. It can be added only before the first row. */
  createIndex(positions: readonly number[]): RowIndex {
    const index = this.reserveIndex(positions);
    this.buildIndex(index);
    return index;
  }

  /** Like `createIndex`, but only reserves space in the rows. The index is maintained once `buildIndex` is called. */
  reserveIndex(positions: readonly number[]): RowIndex {
    const columns = positions.map((position) => this.addColumn(position));
    const index =
      this.#reservedIndexes.find((existing) => existing.columns.join() === columns.join()) ??
      new RowIndex(this, columns);
    if (index.isLinked) return index;
    this.#assertEmpty();
    index.isLinked = true;
    if (index !== this.#primaryIndex) this.#reservedIndexes.push(index);
    return index;
  }

  buildIndex(index: RowIndex): void {
    if (this.#indexes.includes(index)) return;
    this.#indexes.push(index);
    this.#primaryIndex.visit((id) => index.add(id));
  }

  /** The id of the row with the same key, or NO_ROW. */
  find(row: readonly Value[]): number {
    const probe = this.#probe;
    if (probe.length === 1) {
      probe[0] = this.#dictionary.find(row[this.positions[0]]);
      return this.#primaryIndex.findCode(probe[0]);
    }
    for (let offsetIndex = 0; offsetIndex < probe.length; offsetIndex++)
      probe[offsetIndex] = this.#dictionary.find(row[this.positions[offsetIndex]]);
    return this.#primaryIndex.find(probe, 0, this.#primaryIndex.columns);
  }

  /** As `find`, but a new key's row is added, with a weight of 0. */
  intern(row: readonly Value[]): number {
    const existingId = this.find(row);
    return existingId === NO_ROW ? this.#add(row) : existingId;
  }

  remove(id: number): void {
    for (let offsetIndex = 0; offsetIndex < this.#indexes.length; offsetIndex++)
      this.#indexes[offsetIndex].remove(id);
    for (let offsetIndex = 0; offsetIndex < this.positions.length; offsetIndex++)
      this.#dictionary.release(this.cells[id * this.stride + offsetIndex]);
    this.#weights[this.#getWeightOffset(id)] = 0;
    this.#freeRowIds.push(id);
    this.size--;
  }

  /** The row's multiplicity. */
  getWeight(id: number): number {
    return this.#weights[this.#getWeightOffset(id)];
  }

  addWeight(id: number, delta: number): void {
    this.#weights[this.#getWeightOffset(id)] += delta;
  }

  /** Changes a row's weight, and removes the row at 0. */
  addWeightOrRemove(id: number, delta: number): void {
    this.addWeight(id, delta);
    if (this.getWeight(id) === 0) this.remove(id);
  }

  getValue(id: number, column: number): Value {
    return this.#dictionary.decode(this.cells[id * this.stride + column]);
  }

  /** Writes a row's values side by side into `target`, from `offset` on. */
  read(id: number, target: Value[], offset: number): void {
    for (let offsetIndex = 0; offsetIndex < this.positions.length; offsetIndex++)
      target[offset + offsetIndex] = this.getValue(id, offsetIndex);
  }

  /** Writes some of a row's values into `target`. `columnMapping` holds pairs of a stored column and a target index. */
  decode(id: number, columnMapping: Int32Array, target: Value[]): void {
    const { cells } = this;
    const base = id * this.stride;
    for (let offsetIndex = 0; offsetIndex < columnMapping.length; offsetIndex += 2) {
      const code = cells[base + columnMapping[offsetIndex]];
      // A separate assignment lets V8 omit the write barrier for a small integer.
      if (code >= 0) target[columnMapping[offsetIndex + 1]] = code;
      else target[columnMapping[offsetIndex + 1]] = this.#dictionary.decode(code);
    }
  }

  /** Writes a row's values to the positions that they came from. */
  restore(id: number, target: Value[]): void {
    for (let offsetIndex = 0; offsetIndex < this.positions.length; offsetIndex++)
      target[this.positions[offsetIndex]] = this.getValue(id, offsetIndex);
  }

  /** Visits the rows whose weight is not 0. */
  visit(visitor: (id: number, weight: number) => void): void {
    for (let id = 0; id < this.rowIdLimit; id++)
      if (this.getWeight(id) !== 0) visitor(id, this.getWeight(id));
  }

  #getWeightOffset(id: number): number {
    return (id + 1) * (this.stride >> 1) - 1;
  }

  /** The probe holds the codes that `find` saw for the key. */
  #add(row: readonly Value[]): number {
    const dictionary = this.#dictionary;
    const id = this.#freeRowIds.pop() ?? this.#allocateRow();
    for (let offsetIndex = 0; offsetIndex < this.positions.length; offsetIndex++) {
      const value = row[this.positions[offsetIndex]];
      const code = offsetIndex < this.#probe.length ? this.#probe[offsetIndex] : dictionary.find(value);
      this.cells[id * this.stride + offsetIndex] = dictionary.retain(value, code);
    }
    for (let offsetIndex = 0; offsetIndex < this.#indexes.length; offsetIndex++)
      this.#indexes[offsetIndex].add(id);
    this.size++;
    return id;
  }

  #allocateRow(): number {
    if (this.rowIdLimit === 0) {
      const width = this.#reservedIndexes.reduce(
        (offset, index) => index.assignOffsets(offset),
        this.positions.length,
      );
      this.stride = width + (width % 2) + 2;
    }
    if ((this.rowIdLimit + 1) * this.stride > this.cells.length) {
      this.cells = ensureCapacity(this.cells, (this.rowIdLimit + 1) * this.stride);
      this.#weights = new Float64Array(this.cells.buffer);
    }
    return this.rowIdLimit++;
  }

  #assertEmpty(): void {
    if (this.rowIdLimit > 0)
      throw new Error('Cannot add a column or an index to a RowStore after its first row');
  }
}
