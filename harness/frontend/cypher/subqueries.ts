// Turns the rows of a subquery into one value for each row of the outer relation.
import { BOOLEAN, INTEGER } from '../../common/values.ts';
import { createColumnReference } from '../../plan/expression.ts';
import type { NameAllocator } from '../binder/names.ts';
import type { Derivations } from './derivations.ts';
import { collectRows } from './lists.ts';
import type { Relation } from './relation.ts';
import type { Typed } from './types.ts';

export function joinExistence(outer: Relation, subquery: Relation, names: NameAllocator): Typed {
  const mark = names.createColumn('exists', BOOLEAN);
  outer.joinSubquery(subquery, 'mark', mark.name);
  return { expression: createColumnReference(mark), type: { kind: 'boolean' } };
}

export function joinCount(outer: Relation, subquery: Relation, names: NameAllocator): Typed {
  const count = names.createColumn('count', INTEGER);
  const calls = [{ func: 'count' }] as const;
  subquery.replace({ kind: 'aggregate', input: subquery.plan, groupBy: [], calls, schema: [count] });
  outer.joinSubquery(subquery, 'inner');
  return { expression: createColumnReference(count), type: { kind: 'integer' } };
}

/** The list of `value` over the rows of `subquery`. */
export function joinList(
  outer: Relation,
  subquery: Relation,
  value: Typed,
  { names, derivations }: { names: NameAllocator; derivations: Derivations },
): Typed {
  const { list, size } = collectRows(subquery, value, names);
  outer.joinSubquery(subquery, 'inner');
  derivations.addSummary(list.expression, { size });
  return list;
}
