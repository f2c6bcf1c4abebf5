import type { Column } from '../../../common/values.ts';
import { createColumnReference } from '../../../plan/expression.ts';
import type { AggregateCall, PlanNode } from '../../../plan/nodes.ts';
import { getColumn } from '../../../plan/walk.ts';
import { getGroupingKey } from '../expressions/index.ts';
import { preserveNull } from '../lists.ts';
import type { Scope } from '../scope.ts';
import type { Typed } from '../types.ts';

interface NamedCall {
  readonly call: AggregateCall;
  readonly column: Column;
}

interface GroupingKeys {
  readonly groupBy: readonly string[];
  /** Each selects one of a group's equivalent values, such as 1 and 1.0. */
  readonly representatives: readonly NamedCall[];
}

/** Adds the columns by which to group `values`. After the grouping, `valueColumns` hold the values. */
export function materializeKeys(
  values: readonly Typed[],
  { relation, statement }: Scope,
): GroupingKeys & { valueColumns: Column[] } {
  const keys = values.map(getGroupingKey);
  const keyColumns = relation.materialize(keys);
  const representatives: NamedCall[] = [];
  const valueColumns = values.map(({ expression }, index) => {
    if (keys[index] === expression) return keyColumns[index];
    const [{ name, type }] = relation.materialize([expression]);
    const column = statement.names.createColumn(name, type);
    representatives.push({ call: { func: 'first', column: name, orderBy: relation.order }, column });
    return column;
  });
  return { groupBy: [...new Set(keyColumns.map(({ name }) => name))], representatives, valueColumns };
}

export function createGroups(
  input: PlanNode,
  groupBy: readonly string[],
  calls: readonly NamedCall[],
): PlanNode {
  const schema = [...groupBy.map((name) => getColumn(input, name)), ...calls.map(({ column }) => column)];
  return { kind: 'aggregate', input, groupBy, calls: calls.map(({ call }) => call), schema };
}

/** DISTINCT, in which each value keeps the position of its first occurrence in the rows' order. */
export function removeDuplicates(
  { groupBy, representatives }: GroupingKeys,
  { relation, statement: { names } }: Scope,
): void {
  const { order } = relation;
  const calls = [...representatives];
  const firstValues = order.map(({ column: name }) => {
    const value = createColumnReference(getColumn(relation.plan, name));
    if (groupBy.includes(name)) return value;
    const { argument, unwrap } = preserveNull(value, relation);
    const column = names.createColumn(name, argument.type);
    calls.push({ call: { func: 'first', column: argument.name, orderBy: order }, column });
    return unwrap(createColumnReference(column));
  });
  relation.replace(createGroups(relation.plan, groupBy, calls));
  relation.order = relation
    .materialize(firstValues)
    .map(({ name }, index) => ({ ...order[index], column: name }));
}
