import type { Value } from '../common/values.ts';
import { Counts, SignedState } from './sum-states.ts';

/** Doubles of at least this magnitude are summed as bigints, so that no partial sum overflows. */
const BIGINT_THRESHOLD = 2 ** 900;

interface Sum {
  /** Doubles of rising size that do not overlap, and whose sum is exact (Shewchuk, 1997). */
  readonly partials: number[];
  bigintTotal: bigint;
  /** How often it holds each infinity, and NaN. */
  nonFiniteCounts?: Map<number, number>;
}

/**
 * Sums doubles exactly, and rounds once. The result depends only on the values that the group holds now, and not on
 * their order or on what was added and retracted before.
 */
export class RetractableDoubleSums extends SignedState {
  readonly #counts = new Counts();
  readonly #sums: (Sum | undefined)[] = [];
  readonly #isAverage: boolean;

  constructor(func: 'sum' | 'avg') {
    super();
    this.#isAverage = func === 'avg';
  }

  add(group: number, value: Value, times = 1): void {
    if (value === null) return;
    this.#counts.add(group, true, times);
    if (this.#counts.finalize(group) > 0) addToSum(this.#getOrCreateSum(group), value as number, times);
    else if (group < this.#sums.length) this.#sums[group] = undefined;
  }

  merge(group: number, other: RetractableDoubleSums, otherGroup: number): void {
    const otherSum = other.#sums[otherGroup];
    if (!otherSum) return;
    const sum = this.#getOrCreateSum(group);
    this.#counts.merge(group, other.#counts, otherGroup);
    for (const partial of otherSum.partials) addPartial(sum.partials, partial);
    for (const [value, times] of otherSum.nonFiniteCounts ?? []) addToSum(sum, value, times);
    sum.bigintTotal += otherSum.bigintTotal;
  }

  finalize(group: number): Value {
    const sum = this.#sums[group];
    if (!sum) return null;
    let total = roundPartials(sum.partials) + (sum.bigintTotal ? Number(sum.bigintTotal) : 0);
    if (sum.nonFiniteCounts) for (const [value, times] of sum.nonFiniteCounts) if (times > 0) total += value;
    return this.#isAverage ? total / this.#counts.finalize(group) : total;
  }

  #getOrCreateSum(group: number): Sum {
    while (this.#sums.length <= group) this.#sums.push(undefined);
    this.#sums[group] ??= { partials: [], bigintTotal: 0n, nonFiniteCounts: undefined };
    return this.#sums[group];
  }
}

function addToSum(sum: Sum, value: number, times: number): void {
  if (Math.abs(value) < BIGINT_THRESHOLD) {
    // A product with a power of two is exact.
    let scaled = times < 0 ? -value : value;
    for (
      let remainingTimes = Math.abs(times);
      remainingTimes > 0;
      remainingTimes = Math.floor(remainingTimes / 2), scaled *= 2
    ) {
      if (remainingTimes % 2 === 1) addPartial(sum.partials, scaled);
    }
  } else if (Number.isFinite(value)) sum.bigintTotal += BigInt(value) * BigInt(times);
  else {
    sum.nonFiniteCounts ??= new Map();
    sum.nonFiniteCounts.set(value, (sum.nonFiniteCounts.get(value) ?? 0) + times);
  }
}

function addPartial(partials: number[], value: number): void {
  let carry = value;
  let partialCount = 0;
  for (let index = 0; index < partials.length; index++) {
    const partial = partials[index];
    const sum = carry + partial;
    const error = Math.abs(carry) >= Math.abs(partial) ? carry - sum + partial : partial - sum + carry;
    if (error !== 0) partials[partialCount++] = error;
    carry = sum;
  }
  partials[partialCount++] = carry;
  while (partials.length > partialCount) partials.pop();
}

/** The double nearest to the exact sum. */
function roundPartials(partials: readonly number[]): number {
  let total = 0;
  let error = 0;
  let index = partials.length;
  while (index > 0 && error === 0) {
    const sum = total + partials[--index];
    error = partials[index] - (sum - total);
    total = sum;
  }
  // Corrects round-half-even when the remaining partials have the same sign as `error`.
  const breaksTie = index > 0 && Math.sign(error) === Math.sign(partials[index - 1]);
  return breaksTie && total + 2 * error - total === 2 * error ? total + 2 * error : total;
}
