import { ensureCapacity } from './capacity.ts';
import type { NonNullValue } from './cast.ts';

/** Offsets in a group's header: table start, slot count, count of distinct numbers and of other distinct values. */
const [START, SLOTS, NUMBERS, OTHERS, STRIDE] = [0, 1, 2, 3, 4];
const GOLDEN_RATIO_32 = 0x9e3779b1 | 0;
const doubleView = new Float64Array(1);
const int32View = new Int32Array(doubleView.buffer);

function hashDouble(value: number): number {
  doubleView[0] = value;
  const mixed = Math.imul(int32View[0], GOLDEN_RATIO_32) ^ int32View[1];
  const spread = Math.imul(mixed ^ (mixed >>> 15), GOLDEN_RATIO_32);
  return spread ^ (spread >>> 16);
}

/**
 * How often each group holds each value. A group's numbers lie in a hash table of its own, and all tables in one
 * array, so that a change costs one cache miss where a Map costs four. Other values, and NaN, are kept in Maps.
 */
export class Multisets {
  #groups = new Int32Array(0);
  /** Pairs of a number and its count, which is 0 in a free slot. */
  #cells = new Float64Array(0);
  #end = 0;
  /** Free lists: the start offsets of unused, empty tables, indexed by log2 of the slot count. */
  readonly #freeTables = Array.from({ length: 32 }, (): number[] => []);
  readonly #others = new Map<number, Map<NonNullValue, number>>();

  /** Returns the number of distinct values in `group`. */
  countDistinct(group: number): number {
    const base = group * STRIDE;
    return base < this.#groups.length ? this.#groups[base + NUMBERS] + this.#groups[base + OTHERS] : 0;
  }

  /** Changes a value's count by `times`, which may be negative or 0, and gives the new count. */
  add(group: number, value: NonNullValue, times: number): number {
    if (group * STRIDE >= this.#groups.length)
      this.#groups = ensureCapacity(this.#groups, (group + 1) * STRIDE);
    return typeof value === 'number' && !Number.isNaN(value)
      ? this.#addNumber(group * STRIDE, value + 0, times)
      : this.#addOther(group, value, times);
  }

  visit(group: number, visitor: (value: NonNullValue, count: number) => void): void {
    if (this.countDistinct(group) === 0) return;
    const cells = this.#cells;
    const start = this.#groups[group * STRIDE + START];
    const end = start + 2 * this.#groups[group * STRIDE + SLOTS];
    for (let cellIndex = start; cellIndex < end; cellIndex += 2)
      if (cells[cellIndex + 1] !== 0) visitor(cells[cellIndex], cells[cellIndex + 1]);
    if (this.#groups[group * STRIDE + OTHERS] === 0) return;
    for (const [value, count] of this.#others.get(group) ?? []) visitor(value, count);
  }

  #addNumber(base: number, value: number, times: number): number {
    const groups = this.#groups;
    if (groups[base + SLOTS] === 0) this.#resize(base, 2);
    const slots = groups[base + SLOTS];
    const cellIndex = this.#findSlot(groups[base + START], slots, value);
    const cells = this.#cells;
    const oldCount = cells[cellIndex + 1];
    const newCount = addToCount(oldCount, times);
    cells[cellIndex] = value;
    cells[cellIndex + 1] = newCount;
    if (oldCount === 0 && newCount > 0) {
      if (++groups[base + NUMBERS] * 4 > slots * 3) this.#resize(base, 2 * slots);
    } else if (oldCount > 0 && newCount === 0) {
      this.#deleteSlot(groups[base + START], slots, cellIndex);
      if (--groups[base + NUMBERS] * 8 < slots && slots > 2) this.#resize(base, slots >> 1);
    }
    return newCount;
  }

  #addOther(group: number, value: NonNullValue, times: number): number {
    const counts = this.#others.get(group) ?? new Map<NonNullValue, number>();
    const { size } = counts;
    const newCount = addToCount(counts.get(value) ?? 0, times);
    if (newCount > 0) counts.set(value, newCount);
    else counts.delete(value);
    if (counts.size === 0) this.#others.delete(group);
    else if (size === 0) this.#others.set(group, counts);
    this.#groups[group * STRIDE + OTHERS] = counts.size;
    return newCount;
  }

  /** The cell that holds `value`, or else the free one where it belongs. */
  #findSlot(start: number, slots: number, value: number): number {
    const cells = this.#cells;
    let slot = hashDouble(value) & (slots - 1);
    while (cells[start + 2 * slot + 1] !== 0 && cells[start + 2 * slot] !== value)
      slot = (slot + 1) & (slots - 1);
    return start + 2 * slot;
  }

  /** Backward-shift deletion, which leaves no tombstones to slow down a long stream. */
  #deleteSlot(start: number, slots: number, freedIndex: number): void {
    const cells = this.#cells;
    const mask = 2 * slots - 1;
    let gap = freedIndex - start;
    for (
      let cellIndex = (gap + 2) & mask;
      cells[start + cellIndex + 1] !== 0;
      cellIndex = (cellIndex + 2) & mask
    ) {
      if (((cellIndex - (hashDouble(cells[start + cellIndex]) << 1)) & mask) < ((cellIndex - gap) & mask))
        continue;
      cells[start + gap] = cells[start + cellIndex];
      cells[start + gap + 1] = cells[start + cellIndex + 1];
      cells[start + cellIndex + 1] = 0;
      gap = cellIndex;
    }
  }

  #resize(base: number, slots: number): void {
    const groups = this.#groups;
    const oldStart = groups[base + START];
    const oldSlots = groups[base + SLOTS];
    const start = this.#freeTables[31 - Math.clz32(slots)].pop() ?? this.#allocateTable(slots);
    const cells = this.#cells;
    for (let from = oldStart; from < oldStart + 2 * oldSlots; from += 2) {
      if (cells[from + 1] === 0) continue;
      const to = this.#findSlot(start, slots, cells[from]);
      cells[to] = cells[from];
      cells[to + 1] = cells[from + 1];
      cells[from + 1] = 0;
    }
    if (oldSlots > 0) this.#freeTables[31 - Math.clz32(oldSlots)].push(oldStart);
    groups[base + START] = start;
    groups[base + SLOTS] = slots;
  }

  #allocateTable(slots: number): number {
    const start = this.#end;
    this.#end += 2 * slots;
    this.#cells = ensureCapacity(this.#cells, this.#end);
    return start;
  }
}

function addToCount(oldCount: number, times: number): number {
  if (oldCount + times < 0) throw new Error('A value was retracted that had not been added');
  return oldCount + times;
}
