import { compareValues, type Scalar, type Value } from '../common/values.ts';
import { compareInOrder, type SortOrder } from './ordering.ts';
import { toMapKey } from './value-key.ts';

interface Accumulator {
  add(group: number, value: Value): void;
  finalize(group: number): Value;
}

/** A state that only grows. */
abstract class AppendOnlyState {
  retract(): never {
    throw new Error(`${this.constructor.name} does not support retraction`);
  }
}

/** `collect` and `first`. With sort keys, each entry is the array of the argument and then the keys. */
export class OrderedValues extends AppendOnlyState {
  readonly #entries: (Value[] | undefined)[] = [];
  readonly #orders: readonly SortOrder[];
  readonly #isFirst: boolean;
  readonly #isDistinct: boolean;

  constructor(func: 'collect' | 'first', orders: readonly SortOrder[] = [], isDistinct = false) {
    super();
    this.#orders = orders;
    this.#isFirst = func === 'first';
    this.#isDistinct = isDistinct;
  }

  add(group: number, entry: Value, times = 1): void {
    if (times === 0 || this.#getArgument(entry) === null) return;
    while (this.#entries.length <= group) this.#entries.push(undefined);
    const entries = this.#entries[group] ?? [];
    this.#entries[group] = entries;
    if (this.#isFirst) {
      if (entries.length === 0 || this.#compare(entry, entries[0]) < 0) entries[0] = entry;
    } else for (let count = this.#isDistinct ? 1 : times; count > 0; count--) entries.push(entry);
  }

  merge(group: number, other: OrderedValues, otherGroup: number): void {
    for (const entry of other.#entries[otherGroup] ?? []) this.add(group, entry);
  }

  finalize(group: number): Value {
    const values = (this.#entries[group] ?? []).sort(this.#compare).map((entry) => this.#getArgument(entry));
    if (this.#isFirst) return values[0] ?? null;
    return this.#isDistinct ? [...new Map(values.map((value) => [toMapKey(value), value])).values()] : values;
  }

  #getArgument(entry: Value): Value {
    return this.#orders.length > 0 ? (entry as readonly Value[])[0] : entry;
  }

  readonly #compare = (left: Value, right: Value): number => {
    for (let index = 0; index < this.#orders.length; index++) {
      const order = compareInOrder(
        (left as readonly Value[])[index + 1],
        (right as readonly Value[])[index + 1],
        this.#orders[index],
      );
      if (order !== 0) return order;
    }
    return compareValues(this.#getArgument(left), this.#getArgument(right));
  };
}

/** Passes each distinct value of a group to `state` once. The values may be lists or structs. */
export class DistinctValues extends AppendOnlyState {
  readonly #values = new Map<number, Map<Scalar, Value>>();
  readonly #state: Accumulator;

  constructor(state: Accumulator) {
    super();
    this.#state = state;
  }

  add(group: number, value: Value, times = 1): void {
    if (value === null || times === 0) return;
    const values = this.#values.get(group) ?? new Map<Scalar, Value>();
    const { size } = values;
    if (size === 0) this.#values.set(group, values);
    if (values.set(toMapKey(value), value).size > size) this.#state.add(group, value);
  }

  merge(group: number, other: DistinctValues, otherGroup: number): void {
    for (const value of other.#values.get(otherGroup)?.values() ?? []) this.add(group, value);
  }

  finalize(group: number): Value {
    return this.#state.finalize(group);
  }
}

interface Moments {
  readonly count: number;
  readonly mean: number;
  /** The sum of squared deviations from `mean`. */
  readonly squaredDeviations: number;
}

/** The pairwise update of Chan, Golub and LeVeque, which does not cancel as a sum of squares does. */
export class Variances extends AppendOnlyState {
  readonly #moments = new Map<number, Moments>();
  readonly #degreesOfFreedomUsed: number;

  constructor(func: 'var_samp' | 'var_pop') {
    super();
    this.#degreesOfFreedomUsed = func === 'var_samp' ? 1 : 0;
  }

  add(group: number, value: Value, times = 1): void {
    if (value === null || times === 0) return;
    this.#combine(group, {
      count: times,
      mean: value as number,
      squaredDeviations: Number.isFinite(value) ? 0 : Number.NaN,
    });
  }

  merge(group: number, other: Variances, otherGroup: number): void {
    const moments = other.#moments.get(otherGroup);
    if (moments) this.#combine(group, moments);
  }

  finalize(group: number): Value {
    const moments = this.#moments.get(group);
    if (!moments || moments.count <= this.#degreesOfFreedomUsed) return null;
    return moments.squaredDeviations / (moments.count - this.#degreesOfFreedomUsed);
  }

  #combine(group: number, added: Moments): void {
    const current = this.#moments.get(group) ?? { count: 0, mean: added.mean, squaredDeviations: 0 };
    const count = current.count + added.count;
    const step = ((added.mean - current.mean) * added.count) / count;
    const squaredDeviations =
      current.squaredDeviations +
      added.squaredDeviations +
      (added.mean - current.mean) * step * current.count;
    this.#moments.set(group, { count, mean: current.mean + step, squaredDeviations });
  }
}
