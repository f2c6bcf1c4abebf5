// Conversions between a list and rows.
import { type Column, createListType, INTEGER } from '../../common/values.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { SortKey } from '../../plan/nodes.ts';
import type { NameAllocator } from '../binder/names.ts';
import type { Relation } from './relation.ts';
import { type CypherType, getEncoding, type Typed } from './types.ts';

/** Gives `relation` a row for each element of `list`. `index` sorts those rows in list order. */
export function unnestList(
  relation: Relation,
  list: Typed,
  hint: string,

  names: NameAllocator,
): { element: Typed; index: SortKey[] } {
  const { element: type } = list.type as CypherType & { kind: 'list' };
  const element = names.createColumn(hint, getEncoding(type));
  const index = names.createColumn('index', INTEGER);
  const input = relation.plan;
  const schema = [...input.schema, element, index];
  relation.plan = { kind: 'unnest', input, list: list.expression, withIndex: true, schema };
  return {
    element: { expression: createColumnReference(element), type },
    index: [{ column: index.name, descending: false }],
  };
}

/** An aggregate skips NULL, but not a struct that holds one. Returns its argument for `value`, and the inverse. */
export function preserveNull(
  value: Expression,
  relation: Relation,
): { argument: Column; unwrap(result: Expression): Expression } {
  if (relation.isNonNull(value))
    return { argument: relation.materialize([value])[0], unwrap: (result) => result };
  const { type } = value;
  const [argument] = relation.materialize([
    {
      kind: 'call',
      name: 'struct',
      operands: [value],
      type: { kind: 'struct', fields: [{ name: 'value', type }] },
    },
  ]);
  return { argument, unwrap: (operand) => ({ kind: 'field', operand, index: 0, type }) };
}

/** Aggregates `relation` to one row, with the list of `value` in the rows' order, which keeps NULLs, and its size. */
export function collectRows(
  relation: Relation,
  value: Typed,
  names: NameAllocator,
): { list: Typed; size: Column } {
  const type: CypherType = { kind: 'list', element: value.type };
  const { argument, unwrap } = preserveNull(value.expression, relation);
  const column = names.createColumn('list', createListType(argument.type));
  const size = names.createColumn('size', INTEGER);
  const calls = [
    { func: 'collect', column: argument.name, orderBy: relation.order },
    { func: 'count' },
  ] as const;
  relation.replace({ kind: 'aggregate', input: relation.plan, groupBy: [], calls, schema: [column, size] });
  const list = createColumnReference(column);
  const variable = names.allocate('item');
  const operand: Expression = { kind: 'variable', name: variable, type: argument.type };
  const result = unwrap(operand);
  if (result === operand) return { list: { expression: list, type }, size };
  return {
    list: { expression: { kind: 'comprehension', list, variable, result, type: getEncoding(type) }, type },
    size,
  };
}
