import { createDecimalType, createListType, DOUBLE, INTEGER, type ValueType } from '../common/values.ts';
import { MAX_PRECISION } from './limits.ts';
import type { AggregateCall, AggregateName, AggregateNode, PlanNode } from './nodes.ts';
import { getColumn } from './walk.ts';

export function isCount(func: AggregateName): boolean {
  return func === 'count' || func === 'count_distinct';
}

export function getAggregateType(func: AggregateName, argumentType: ValueType): ValueType {
  if (isCount(func)) return INTEGER;
  if (func === 'avg') return DOUBLE;
  if (func === 'collect') return createListType(argumentType);
  const isDecimalSum = func === 'sum' && argumentType.kind === 'decimal';
  return isDecimalSum ? createDecimalType(MAX_PRECISION, argumentType.scale) : argumentType;
}

/** The functions to compute on each partition of the input, from whose merged results `func` follows. */
export function getPartialFunctions(func: AggregateName): AggregateName[] {
  return func === 'avg' ? ['sum', 'count'] : [func];
}

/** The function that merges partial results. Distinct counts merge only if no value occurs in two partitions. */
export function getMergeFunction(partialFunction: AggregateName): AggregateName {
  return isCount(partialFunction) ? 'sum' : partialFunction;
}

/** The results get internal column names, which cannot collide with `groupBy`. */
export function createAggregate(
  input: PlanNode,
  groupBy: readonly string[],
  calls: readonly AggregateCall[] = [],
): AggregateNode {
  const results = calls.map(({ func, column }, index) => ({
    name: `\0result${index}`,
    type: column === undefined ? INTEGER : getAggregateType(func, getColumn(input, column).type),
  }));
  const schema = [...groupBy.map((name) => getColumn(input, name)), ...results];
  return { kind: 'aggregate', input, groupBy, calls, schema };
}

/** The first phase of a two-phase aggregation: COUNT(*), then each partial function of `calls` once. */
export function createPartialAggregate(
  input: PlanNode,
  groupBy: readonly string[],
  calls: readonly AggregateCall[],
): AggregateNode {
  const partialCalls: AggregateCall[] = [{ func: 'count' }];
  for (const { func: finalFunction, column } of calls) {
    for (const func of getPartialFunctions(finalFunction))
      if (findCallIndex(partialCalls, { func, column }) < 0) partialCalls.push({ func, column });
  }
  return createAggregate(input, groupBy, partialCalls);
}

/** The index in the aggregate's schema of the result of `call`, which must be one of its calls. */
export function getResultIndex({ groupBy, calls }: AggregateNode, call: AggregateCall): number {
  return groupBy.length + findCallIndex(calls, call);
}

function findCallIndex(calls: readonly AggregateCall[], { func, column }: AggregateCall): number {
  return calls.findIndex((call) => call.func === func && call.column === column);
}
