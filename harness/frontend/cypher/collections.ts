// A list from `collect` is often only unwound or tested for membership. Those uses read the collected rows instead,
// and the optimizer then removes the list.
import type { Column } from '../../common/values.ts';
import { createFilter } from '../../plan/build.ts';
import { createColumnReference, createConjunction, type Expression } from '../../plan/expression.ts';
import type { PlanNode, SortKey } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import type { NameAllocator } from '../binder/names.ts';
import {
  appendColumns,
  createEquality,
  createJoin,
  createProjection,
  renameColumns,
} from '../binder/relations.ts';
import { convertElement, createComparison, createNotNull, isElement } from './elements.ts';
import type { Relation } from './relation.ts';
import type { CypherType, ElementType, Typed } from './types.ts';

/** The uncorrelated `rows` from which a list was collected. `keys` have the same names beside the list. */
export interface Collection {
  readonly rows: PlanNode;
  readonly keys: readonly Column[];
  readonly element: Column;
  readonly elementType: CypherType;
  readonly distinct: boolean;
  readonly order: readonly SortKey[];
}

interface CollectedRows {
  readonly plan: PlanNode;
  readonly element: Typed;
  /** The copies of the collection's keys. */
  readonly keys: readonly Expression[];
  /** Select the elements of the current row's list. */
  readonly predicates: readonly Expression[];
  readonly order: readonly SortKey[];
}

/** The elements of all the lists of `collection`, under new column names, for a join with `relation`. */
function scanCollection(collection: Collection, relation: Relation, names: NameAllocator): CollectedRows {
  const { rows, keys, element, elementType, distinct, order } = collection;
  const columns = [element, ...keys, ...order.map(({ column }) => getColumn(rows, column))];
  const input = createProjection(
    createFilter(rows, [createNotNull(createColumnReference(element))]),
    columns.map((column) => [names.allocate(column.name), createColumnReference(column)]),
  );
  const { schema } = input;
  const [expression, ...keyCopies] = schema.slice(0, keys.length + 1).map(createColumnReference);
  const predicates = keys.map((key, index) => {
    const left = relation.getLocalAlias(createColumnReference(key));
    return createEquality({ left, right: keyCopies[index], nullsEqual: !relation.isNonNull(left) });
  });
  return {
    plan: distinct
      ? { kind: 'aggregate', input, groupBy: schema.map(({ name }) => name), calls: [], schema }
      : input,
    element: { expression, type: elementType },
    keys: keyCopies,
    predicates,
    order: order.map((key, index) => ({ ...key, column: schema[keys.length + 1 + index].name })),
  };
}

/** Gives `relation` a row for each element of the list of `collection`. */
export function unnestCollection(
  collection: Collection,
  relation: Relation,
  names: NameAllocator,
): { element: Typed; index: readonly SortKey[] } {
  const { plan, element, keys, predicates, order } = scanCollection(collection, relation, names);
  const groups = relation.plan;
  if (groups.kind === 'aggregate' && groups.input === collection.rows) {
    // The elements supply the keys, so the optimizer removes this left join unless an aggregate is still used.
    const left = appendColumns(
      plan,
      collection.keys.map(({ name }, index) => [name, keys[index]]),
    );
    const right = renameColumns(
      groups,
      groups.schema.map(({ name }, index) => (index < keys.length ? names.allocate(name) : name)),
    );
    const equalities = collection.keys.map(createColumnReference).map((key, index) =>
      createEquality({
        left: key,
        right: createColumnReference(right.schema[index]),
        nullsEqual: !relation.isNonNull(key),
      }),
    );
    relation.replace(
      createJoin({ joinType: 'left', left, right, condition: createConjunction(equalities) }, names),
    );
  } else relation.join(plan, predicates);
  relation.addNonNull(element.expression);
  return { element, index: order };
}

/** Starts the subquery `relation` with the elements of the outer row's list. `index` sorts them in list order. */
export function iterateCollection(
  collection: Collection,
  relation: Relation,
  names: NameAllocator,
): { element: Typed; index: readonly SortKey[] } {
  const { plan, element, keys, predicates, order } = scanCollection(collection, relation, names);
  relation.join(plan, predicates);
  for (const [index, key] of collection.keys.entries())
    relation.addAlias(createColumnReference(key), keys[index]);
  relation.addNonNull(element.expression);
  return { element, index: [...order, { column: plan.schema[0].name, descending: false }] };
}

/** Applies `value IN list`, or its negation, as a join. Returns false, and changes nothing, where that would differ. */
export function filterByMembership(
  relation: Relation,
  value: Typed,
  collection: Collection,
  isNegated: boolean,
  names: NameAllocator,
): boolean {
  const { elementType } = collection;
  const { kind } = value.type;
  if (kind !== elementType.kind || !['node', 'relationship', 'integer', 'string'].includes(kind))
    return false;
  if (isNegated && !relation.isNonNull(value.expression)) return false;
  const { expression } = isElement(value) ? convertElement(value, elementType as ElementType) : value;
  // An inner join needs no domain when it is decorrelated.
  const isCorrelated = collection.keys.some((key) =>
    relation.isOuter(relation.getLocalAlias(createColumnReference(key))),
  );
  const joinType = isNegated ? 'anti' : isCorrelated ? 'inner' : 'semi';
  const { plan, element, predicates } = scanCollection(
    { ...collection, distinct: joinType === 'inner', order: [] },
    relation,
    names,
  );
  relation.join(plan, [createComparison('=', expression, element.expression), ...predicates], joinType);
  return true;
}
