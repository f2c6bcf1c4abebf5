import { compareValues, type Exact, type Value, type ValueType } from '../../common/values.ts';
import type { AggregateName, AggregateNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import { groupRowsById, KeyIdAssigner, toHashKey } from './keys.ts';
import { addExact, checkRange, toDouble } from './numbers.ts';
import { createRowComparator } from './operators.ts';
import { createLazyRelation, createVector, type Relation, readColumns } from './relation.ts';

export async function executeAggregate(node: AggregateNode, input: Relation): Promise<Relation> {
  const { groupBy, calls, schema } = node;
  const keys = await readColumns(input, groupBy);
  const groups = groupRowsById(new KeyIdAssigner().assign(keys, input.rowCount));
  // Without keys there is one group even when there is no row.
  if (groupBy.length === 0) groups[0] ??= [];
  return createLazyRelation(groups.length, async (name) => {
    const index = schema.findIndex((column) => column.name === name);
    if (index < keys.length) return createVector(groups.length, (group) => keys[index][groups[group][0]]);
    const { func, column, distinct, orderBy = [] } = calls[index - keys.length];
    if (column === undefined) return groups.map((rows) => rows.length);
    const cells = await input.column(column);
    const { type } = getColumn(node.input, column);
    const isOrdered = func === 'collect' || func === 'first';
    const compareRows = await createRowComparator(input, [...orderBy, { column, descending: false }]);
    return groups.map((rows) => {
      const values = (isOrdered ? rows.toSorted(compareRows) : rows)
        .map((row) => cells[row])
        .filter((value) => value !== null);
      return computeAggregate(func, distinct ? removeDuplicates(values) : values, type);
    });
  });
}

function removeDuplicates(values: readonly Value[]): Value[] {
  return [...new Map(values.map((value) => [toHashKey(value), value])).values()];
}

/** `values` holds no NULL. */
export function computeAggregate(func: AggregateName, values: readonly Value[], type: ValueType): Value {
  if (func === 'count') return values.length;
  if (func === 'count_distinct') return removeDuplicates(values).length;
  if (func === 'collect') return values;
  if (values.length === 0) return null;
  switch (func) {
    case 'first':
      return values[0];
    case 'var_samp':
    case 'var_pop': {
      const mean = (sumValues(values, type) as number) / values.length;
      const squares = (values as number[]).reduce((sum, value) => sum + (value - mean) ** 2, 0);
      const divisor = values.length - Number(func === 'var_samp');
      return divisor === 0 ? null : squares / divisor;
    }
    case 'min':
      return values.reduce((min, value) => (compareValues(value, min) < 0 ? value : min));
    case 'max':
      return values.reduce((max, value) => (compareValues(value, max) > 0 ? value : max));
    case 'sum':
      return checkRange(sumValues(values, type), type);
    case 'avg':
      return toDouble(sumValues(values, type), type) / values.length;
  }
}

function sumValues(values: readonly Value[], type: ValueType): Exact {
  if (type.kind === 'double') return (values as number[]).reduce((sum, value) => sum + value);
  return (values as Exact[]).reduce(addExact);
}
