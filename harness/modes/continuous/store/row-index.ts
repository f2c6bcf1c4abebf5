import { NULL_CODE } from './dictionary.ts';

/** Ends a bucket, and stands for no row. */
export const NO_ROW = -1;

const INITIAL_SLOT_BITS = 4;
const SLOTS_PER_KEY = 3;
const GOLDEN_RATIO_HASH = 0x9e3779b1 | 0;

/** Rows of `stride` numbers, one after another. `cells` is replaced as it grows. */
export interface CodedRows {
  readonly stride: number;
  readonly cells: Int32Array;
}

/** A hash of the key. For one column it is the code itself. */
function hashKey(cells: Int32Array, base: number, columns: Int32Array): number {
  let hash = 0;
  for (let index = 0; index < columns.length; index++) {
    hash = (Math.imul(hash ^ (hash >>> 15), GOLDEN_RATIO_HASH) + cells[base + columns[index]]) | 0;
  }
  return hash;
}

/**
 * A hash index. Rows with equal keys form a bucket, a doubly linked list with O(1) removal, and the bucket heads of a
 * slot are chained. To reduce cache misses, all links are stored inside the rows, and consecutive keys map to
 * consecutive slots, so dense ids are looked up as in an array.
 */
export class RowIndex {
  readonly columns: Int32Array;
  /** Whether rows have links to the others of their bucket. Without them, keys must not repeat. */
  isLinked = false;
  /** The offset of a row's next and previous links. A bucket head stores the bucket size in the previous link. */
  linkOffset = 0;
  /** The offset of a bucket head's link to the slot's next bucket. */
  #chainOffset = 0;
  readonly #rows: CodedRows;
  /** The only one of `columns`, or -1. */
  readonly #column: number = -1;
  #slots = new Int32Array(1 << INITIAL_SLOT_BITS).fill(NO_ROW);
  #bits = INITIAL_SLOT_BITS;
  #keyCount = 0;

  constructor(rows: CodedRows, columns: readonly number[]) {
    this.#rows = rows;
    this.columns = Int32Array.from(columns);
    if (columns.length === 1) this.#column = columns[0];
  }

  /** Reserves this index's cells in each row from `offset`, and returns the next free offset. */
  assignOffsets(offset: number): number {
    this.#chainOffset = offset;
    this.linkOffset = offset + 1;
    return offset + (this.isLinked === true ? 3 : 1);
  }

  /** The first row with the key that `columns` pick from the row at `base` of `cells`. NULL equals NULL. */
  find(cells: Int32Array, base: number, columns: Int32Array): number {
    if (this.#column >= 0) return this.findCode(cells[base + columns[0]]);
    let row = this.#slots[this.#getSlot(hashKey(cells, base, columns))];
    while (row >= 0 && !this.hasKey(row, cells, base, columns)) {
      row = this.#rows.cells[row * this.#rows.stride + this.#chainOffset];
    }
    return row;
  }

  /** The same, for an index on one column. */
  findCode(code: number): number {
    const { cells, stride } = this.#rows;
    let row = this.#slots[this.#getSlot(code)];
    while (row >= 0 && cells[row * stride + this.#column] !== code)
      row = cells[row * stride + this.#chainOffset];
    return row;
  }

  /** As `find`, but as in a join: a key that holds a NULL equals none. */
  findJoinMatch(cells: Int32Array, base: number, columns: Int32Array): number {
    for (let index = 0; index < columns.length; index++)
      if (cells[base + columns[index]] === NULL_CODE) return NO_ROW;
    return this.find(cells, base, columns);
  }

  /** The same, for an index on one column. */
  findJoinMatchByCode(code: number): number {
    return code === NULL_CODE ? NO_ROW : this.findCode(code);
  }

  /** The size of the bucket whose head is `first`. */
  getBucketSize(first: number): number {
    return first < 0 ? 0 : this.#rows.cells[first * this.#rows.stride + this.linkOffset + 1];
  }

  getNextRow(row: number): number {
    return this.#rows.cells[row * this.#rows.stride + this.linkOffset];
  }

  /** Whether `row` has the key that `find` would look for. */
  hasKey(row: number, cells: Int32Array, base: number, columns: Int32Array): boolean {
    const storedCells = this.#rows.cells;
    const start = row * this.#rows.stride;
    for (let index = 0; index < columns.length; index++) {
      if (storedCells[start + this.columns[index]] !== cells[base + columns[index]]) return false;
    }
    return true;
  }

  /** Visits the first row of each bucket. */
  visit(visitor: (row: number) => void, slots = this.#slots): void {
    const { cells, stride } = this.#rows;
    for (let slot = 0; slot < slots.length; slot++) {
      for (let row = slots[slot]; row >= 0; ) {
        const nextRow = cells[row * stride + this.#chainOffset];
        visitor(row);
        row = nextRow;
      }
    }
  }

  add(row: number): void {
    const { cells, stride } = this.#rows;
    const { linkOffset } = this;
    const base = row * stride;
    const first = this.isLinked === true ? this.find(cells, base, this.columns) : NO_ROW;
    if (first >= 0) {
      const second = cells[first * stride + linkOffset];
      cells[base + linkOffset] = second;
      cells[base + linkOffset + 1] = first;
      cells[first * stride + linkOffset] = row;
      cells[first * stride + linkOffset + 1]++;
      if (second >= 0) cells[second * stride + linkOffset + 1] = row;
      return;
    }
    if (this.isLinked === true) {
      cells[base + linkOffset] = NO_ROW;
      cells[base + linkOffset + 1] = 1;
    }
    this.#prependToChain(row);
    if (++this.#keyCount * SLOTS_PER_KEY > this.#slots.length) this.#grow();
  }

  remove(row: number): void {
    const { cells, stride } = this.#rows;
    const { linkOffset } = this;
    const base = row * stride;
    const next = this.isLinked === true ? cells[base + linkOffset] : NO_ROW;
    const first = this.isLinked === true ? this.find(cells, base, this.columns) : row;
    if (first !== row) {
      const previous = cells[base + linkOffset + 1];
      cells[first * stride + linkOffset + 1]--;
      cells[previous * stride + linkOffset] = next;
      if (next >= 0) cells[next * stride + linkOffset + 1] = previous;
    } else if (next >= 0) {
      cells[next * stride + linkOffset + 1] = cells[base + linkOffset + 1] - 1;
      cells[next * stride + this.#chainOffset] = cells[base + this.#chainOffset];
      this.#replaceInChain(row, next);
    } else {
      this.#replaceInChain(row, cells[base + this.#chainOffset]);
      this.#keyCount--;
    }
  }

  /** Hashes that differ only in their low bits never share a slot. The high bits add a pseudorandom rotation. */
  #getSlot(hash: number): number {
    const bits = this.#bits;
    return (hash + (Math.imul(hash >> bits, GOLDEN_RATIO_HASH) >> (32 - bits))) & ((1 << bits) - 1);
  }

  #getRowSlot(row: number): number {
    const { cells, stride } = this.#rows;
    const column = this.#column;
    return this.#getSlot(
      column >= 0 ? cells[row * stride + column] : hashKey(cells, row * stride, this.columns),
    );
  }

  #prependToChain(row: number): void {
    const slot = this.#getRowSlot(row);
    this.#rows.cells[row * this.#rows.stride + this.#chainOffset] = this.#slots[slot];
    this.#slots[slot] = row;
  }

  /** Replaces `row` with `successor` in its slot's chain. */
  #replaceInChain(row: number, successor: number): void {
    const { cells, stride } = this.#rows;
    const slot = this.#getRowSlot(row);
    let previousRow = this.#slots[slot];
    if (previousRow === row) {
      this.#slots[slot] = successor;
      return;
    }
    while (cells[previousRow * stride + this.#chainOffset] !== row)
      previousRow = cells[previousRow * stride + this.#chainOffset];
    cells[previousRow * stride + this.#chainOffset] = successor;
  }

  #grow(): void {
    const oldSlots = this.#slots;
    this.#slots = new Int32Array(1 << ++this.#bits).fill(NO_ROW);
    this.visit((row) => this.#prependToChain(row), oldSlots);
  }
}
