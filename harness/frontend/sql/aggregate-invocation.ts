import type { Expression } from '../../plan/expression.ts';
import type { AggregateName, SortKey } from '../../plan/nodes.ts';

/** A sort key whose value is not yet a column. */
export type OrderTerm = Omit<SortKey, 'column'> & { readonly value: Expression };

/** One of the plan's aggregate functions over an expression. */
export interface AggregateRequest {
  readonly func: AggregateName;
  readonly argument?: Expression;
  readonly distinct?: boolean;
  readonly order?: readonly OrderTerm[];
}

/** Adds a call to an aggregate or window node, and returns its result. */
export type AggregateSink = (request: AggregateRequest) => Expression;

export interface Invocation {
  readonly name: string;
  readonly operands: readonly Expression[];
  readonly distinct: boolean;
  readonly order: readonly OrderTerm[];
  /** Applies the call's FILTER. */
  readonly aggregate: AggregateSink;
}
