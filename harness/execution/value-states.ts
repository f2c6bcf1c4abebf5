import TinyQueue from 'tinyqueue';
import { compareValues, type Value } from '../common/values.ts';
import type { NonNullValue } from './cast.ts';
import { Multisets } from './multisets.ts';
import { pickExtreme, type Sign } from './ordering.ts';
import { SignedState } from './sum-states.ts';

export class Extremes {
  readonly #sign: Sign;
  readonly #values: Value[] = [];

  constructor(sign: Sign) {
    this.#sign = sign;
  }

  add(group: number, value: Value): void {
    while (this.#values.length <= group) this.#values.push(null);
    this.#values[group] = pickExtreme(this.#sign, this.#values[group], value);
  }

  retract(): never {
    throw new Error('A minimum or maximum must be created as retractable to retract from it');
  }

  merge(group: number, other: Extremes, otherGroup: number): void {
    this.add(group, other.finalize(otherGroup));
  }

  finalize(group: number): Value {
    return group < this.#values.length ? this.#values[group] : null;
  }
}

/** A state that keeps how often each group holds each value. */
abstract class MultisetState extends SignedState {
  protected readonly multisets = new Multisets();

  abstract finalize(group: number): Value;

  merge(group: number, other: MultisetState, otherGroup: number): void {
    other.multisets.visit(otherGroup, (value, times) => this.add(group, value, times));
  }
}

export class DistinctCounts extends MultisetState {
  add(group: number, value: Value, times = 1): void {
    if (value !== null) this.multisets.add(group, value, times);
  }

  finalize(group: number): number {
    return this.multisets.countDistinct(group);
  }
}

/** Up to this many distinct values, a group's next extreme is found by linear search instead of a heap. */
const MAX_LINEAR_SEARCH_SIZE = 32;

/**
 * Keeps each group's extreme. A large group that loses it gets a binary heap, in which a retracted value stays until
 * it comes to the top. A heap that is mostly such values is dropped, and rebuilt on demand.
 */
export class RetractableExtremes extends MultisetState {
  readonly #sign: Sign;
  readonly #extremes: Value[] = [];
  readonly #heaps = new Map<number, TinyQueue<NonNullValue>>();

  constructor(sign: Sign) {
    super();
    this.#sign = sign;
  }

  add(group: number, value: Value, times = 1): void {
    if (value === null || times === 0) return;
    const count = this.multisets.add(group, value, times);
    if (count !== 0 && count !== times) return;
    const extremes = this.#extremes;
    while (extremes.length <= group) extremes.push(null);
    if (this.#heaps.size > 0) this.#updateHeap(group, count > 0 ? value : null);
    if (count > 0) extremes[group] = pickExtreme(this.#sign, extremes[group], value);
    else if (compareValues(extremes[group], value) === 0) extremes[group] = this.#findNextExtreme(group);
  }

  finalize(group: number): Value {
    return group < this.#extremes.length ? this.#extremes[group] : null;
  }

  #updateHeap(group: number, addedValue: Value): void {
    const heap = this.#heaps.get(group);
    if (!heap) return;
    if (heap.length > 2 * this.multisets.countDistinct(group)) this.#heaps.delete(group);
    else if (addedValue !== null) heap.push(addedValue);
  }

  #findNextExtreme(group: number): Value {
    const { multisets } = this;
    if (multisets.countDistinct(group) <= MAX_LINEAR_SEARCH_SIZE) {
      let extreme: Value = null;
      multisets.visit(group, (value) => {
        extreme = pickExtreme(this.#sign, extreme, value);
      });
      return extreme;
    }
    const heap = this.#heaps.get(group) ?? this.#buildHeap(group);
    while (multisets.add(group, heap.peek() as NonNullValue, 0) === 0) heap.pop();
    return heap.peek() as NonNullValue;
  }

  #buildHeap(group: number): TinyQueue<NonNullValue> {
    const values: NonNullValue[] = [];
    this.multisets.visit(group, (value) => values.push(value));
    const heap = new TinyQueue(values, (left, right) => this.#sign * compareValues(left, right));
    this.#heaps.set(group, heap);
    return heap;
  }
}
