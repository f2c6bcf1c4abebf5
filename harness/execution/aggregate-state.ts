import { isNested, type Value, type ValueType } from '../common/values.ts';
import type { AggregateName } from '../plan/nodes.ts';
import { DistinctValues, OrderedValues, Variances } from './append-only-states.ts';
import type { SortOrder } from './ordering.ts';
import { RetractableDoubleSums } from './retractable-sums.ts';
import { Counts, DoubleSums, ExactSums } from './sum-states.ts';
import { DistinctCounts, Extremes, RetractableExtremes } from './value-states.ts';

/**
 * One aggregate function's running state for any number of groups, which the caller numbers from 0. A group that
 * was never touched, or whose values were all retracted, is empty. NULLs are ignored: to count rows, add `true`.
 */
export interface AggregateState {
  /** Adds `value` as if `times` rows held it. */
  add(group: number, value: Value, times?: number): void;
  /** Undoes an earlier `add`. The state must be `retractable`. */
  retract(group: number, value: Value, times?: number): void;
  /** Adds all that `otherGroup` holds in `other`, another state of the same function, type and `retractable`. */
  merge(group: number, other: AggregateState, otherGroup: number): void;
  /** SQL's result for the group. The state does not change. */
  finalize(group: number): Value;
}

export interface StateOptions {
  /** Whether values may be retracted. Minimum and maximum then keep every distinct value, and doubles sum exactly. */
  readonly retractable?: boolean;
  /** As in `AggregateCall`. It excludes `retractable`, as do `collect`, `first` and the variances. */
  readonly distinct?: boolean;
  /** As in `AggregateCall`. If it is not empty, each added value is an array of the argument and then the sort keys. */
  readonly orderBy?: readonly SortOrder[];
}

/** `type` is that of the values added. */
export function createAggregateState(
  func: AggregateName,
  type: ValueType,
  options: StateOptions = {},
): AggregateState {
  if (func === 'collect' || func === 'first')
    return new OrderedValues(func, options.orderBy, options.distinct);
  if (options.distinct) return new DistinctValues(createAggregateState(func, type));
  switch (func) {
    case 'var_samp':
    case 'var_pop':
      return new Variances(func);
    case 'count':
      return new Counts();
    case 'sum':
    case 'avg':
      if (type.kind !== 'double') return new ExactSums(func, type);
      return options.retractable ? new RetractableDoubleSums(func) : new DoubleSums(func);
    case 'count_distinct':
      return isNested(type) ? new DistinctValues(new Counts()) : new DistinctCounts();
    case 'min':
    case 'max': {
      const sign = func === 'min' ? 1 : -1;
      return options.retractable ? new RetractableExtremes(sign) : new Extremes(sign);
    }
  }
}
