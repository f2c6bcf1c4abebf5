import { isNested } from '../common/values.ts';
import { CORE_CAPABILITIES } from './capabilities.ts';
import type { AggregateCall, AggregateNode } from './nodes.ts';
import { getColumn } from './walk.ts';

/** The input columns that `call` reads: its argument, and then its sort keys. */
export function listCallColumns({ column, orderBy = [] }: AggregateCall): string[] {
  return column === undefined ? [] : [column, ...orderBy.map((key) => key.column)];
}

/** Whether `node` has only core functions and scalar columns, so that `createPartialAggregate` can split it. */
export function isMergeable({ input, groupBy, calls }: AggregateNode): boolean {
  return (
    calls.every(({ func, distinct }) => !distinct && CORE_CAPABILITIES.has(`aggregate ${func}`)) &&
    [...groupBy, ...calls.flatMap(listCallColumns)].every((name) => !isNested(getColumn(input, name).type))
  );
}
