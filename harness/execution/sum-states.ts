import { type Exact, getDecimalScale, toExact, type Value, type ValueType } from '../common/values.ts';
import { ensureCapacity } from './capacity.ts';
import { addExact, checkRange, multiplyExact, powerOfTen } from './exact.ts';

/** A number for each group, which starts at zero. */
class GroupNumbers {
  cells: Float64Array = new Float64Array(0);

  get(group: number): number {
    return group < this.cells.length ? this.cells[group] : 0;
  }

  set(group: number, value: number): void {
    if (group >= this.cells.length) this.cells = ensureCapacity(this.cells, group + 1);
    this.cells[group] = value;
  }
}

/** A state in which retracting is adding a negative number of times. */
export abstract class SignedState {
  abstract add(group: number, value: Value, times?: number): void;

  retract(group: number, value: Value, times = 1): void {
    this.add(group, value, -times);
  }
}

export class Counts extends SignedState {
  readonly #counts = new GroupNumbers();

  add(group: number, value: Value, times = 1): void {
    if (value !== null) this.#counts.set(group, this.#counts.get(group) + times);
  }

  merge(group: number, other: Counts, otherGroup: number): void {
    this.add(group, true, other.finalize(otherGroup));
  }

  finalize(group: number): number {
    return this.#counts.get(group);
  }
}

/** Sums integers and decimals in doubles, and moves a sum into a bigint before it would be rounded. */
export class ExactSums extends SignedState {
  readonly #counts = new GroupNumbers();
  readonly #sums = new GroupNumbers();
  #carries?: Map<number, bigint>;
  readonly #type: ValueType;
  /** 10^scale for an average. */
  readonly #unit?: number;

  constructor(func: 'sum' | 'avg', type: ValueType) {
    super();
    this.#type = type;
    this.#unit = func === 'avg' ? Number(powerOfTen(getDecimalScale(type))) : undefined;
  }

  add(group: number, value: Value, times = 1): void {
    if (value === null) return;
    const sums = this.#sums.cells;
    if (typeof value === 'number' && group < sums.length) {
      const amount = value * times;
      // With both magnitudes together in the safe range, neither the product nor the sum is rounded.
      if (Math.abs(amount) + Math.abs(sums[group]) <= Number.MAX_SAFE_INTEGER) {
        sums[group] += amount;
        this.#counts.cells[group] += times;
        return;
      }
    }
    this.#accumulate(group, multiplyExact(value as Exact, times), times);
  }

  merge(group: number, other: ExactSums, otherGroup: number): void {
    this.#accumulate(group, other.#getTotal(otherGroup), other.#counts.get(otherGroup));
  }

  finalize(group: number): Value {
    const count = this.#counts.get(group);
    if (count === 0) return null;
    const total = this.#getTotal(group);
    return this.#unit ? Number(total) / (count * this.#unit) : checkRange(total, this.#type);
  }

  #accumulate(group: number, amount: Exact, count: number): void {
    this.#counts.set(group, this.#counts.get(group) + count);
    const sum = addExact(this.#sums.get(group), amount);
    this.#sums.set(group, typeof sum === 'number' ? sum : 0);
    if (typeof sum === 'number') return;
    this.#carries ??= new Map();
    this.#carries.set(group, (this.#carries.get(group) ?? 0n) + sum);
  }

  #getTotal(group: number): Exact {
    const carry = this.#carries?.get(group);
    return carry ? toExact(carry + BigInt(this.#sums.get(group))) : this.#sums.get(group);
  }
}

/**
 * `add` keeps each addition's rounding error (Neumaier), so that retracting a large value preserves the small
 * ones. Infinities and NaN are counted apart, since no subtraction undoes them.
 */
export class DoubleSums extends SignedState {
  readonly #counts = new GroupNumbers();
  readonly #sums = new GroupNumbers();
  readonly #errors = new GroupNumbers();
  readonly #nonFiniteCounts = new Map<number, Counts>();
  readonly #isAverage: boolean;

  constructor(func: 'sum' | 'avg') {
    super();
    this.#isAverage = func === 'avg';
  }

  add(group: number, value: Value, times = 1): void {
    if (value === null) return;
    if (Number.isFinite(value)) this.#accumulate(group, (value as number) * times, times);
    else {
      this.#getNonFiniteCounts(value as number).add(group, true, times);
      this.#accumulate(group, 0, times);
    }
  }

  merge(group: number, other: DoubleSums, otherGroup: number): void {
    this.#accumulate(group, other.#sums.get(otherGroup), other.#counts.get(otherGroup));
    this.#accumulate(group, other.#errors.get(otherGroup), 0);
    for (const [value, counts] of other.#nonFiniteCounts)
      this.#getNonFiniteCounts(value).merge(group, counts, otherGroup);
  }

  finalize(group: number): Value {
    const count = this.#counts.get(group);
    if (count === 0) return null;
    let sum = this.#sums.get(group) + this.#errors.get(group);
    if (this.#nonFiniteCounts.size > 0) {
      for (const [value, counts] of this.#nonFiniteCounts) if (counts.finalize(group) > 0) sum += value;
    }
    return this.#isAverage ? sum / count : sum;
  }

  #accumulate(group: number, amount: number, addedCount: number): void {
    const count = this.#counts.get(group) + addedCount;
    const previousSum = this.#sums.get(group);
    const sum = previousSum + amount;
    const error =
      Math.abs(previousSum) >= Math.abs(amount) ? previousSum - sum + amount : amount - sum + previousSum;
    this.#counts.set(group, count);
    this.#sums.set(group, count === 0 ? 0 : sum);
    this.#errors.set(group, count === 0 || !Number.isFinite(sum) ? 0 : this.#errors.get(group) + error);
  }

  #getNonFiniteCounts(value: number): Counts {
    const counts = this.#nonFiniteCounts.get(value) ?? new Counts();
    this.#nonFiniteCounts.set(value, counts);
    return counts;
  }
}
