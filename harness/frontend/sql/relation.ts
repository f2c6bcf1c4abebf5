import { InputError } from '../../common/errors.ts';
import { getColumnNames } from '../../common/values.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { PlanNode, SortKey } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import { NULL } from '../binder/constants.ts';
import type { NameAllocator } from '../binder/names.ts';
import { createProjection, type NamedExpression } from '../binder/relations.ts';
import type { ScopeColumn } from './scope.ts';

/** A bound table or query. `plan` may have columns that `columns` does not show. */
export interface Relation {
  readonly plan: PlanNode;
  readonly columns: readonly ScopeColumn[];
  /** From an ORDER BY. It becomes a sort only where the order is observable. */
  readonly ordering?: readonly SortKey[];
}

/** Computes `outputs` over `input`, as columns with new plan names. */
export function projectRelation(
  input: PlanNode,
  outputs: readonly NamedExpression[],
  names: NameAllocator,
  table?: string,
): Relation {
  const plan = createProjection(
    input,
    outputs.map(([name, value]) => [names.allocate(table ? `${table}.${name}` : name), value]),
  );
  const columns = outputs.map(([name, value], index) => ({
    name,
    table,
    value: value === NULL ? NULL : createColumnReference(plan.schema[index]),
  }));
  return { plan, columns };
}

/** `relation` as a table of a FROM clause. Its plan columns get new names, since it may be read more than once. */
export function aliasRelation(
  relation: Relation,
  table: string | undefined,
  columnNames: readonly string[],
  names: NameAllocator,
): Relation {
  const { plan, columns, ordering = [] } = renameRelation(relation, columnNames);
  const outputs = columns.map(({ name, value }): NamedExpression => [name, value]);
  const sortColumns = ordering.map(
    ({ column }): NamedExpression => ['order', createColumnReference(getColumn(plan, column))],
  );
  const aliased = projectRelation(plan, [...outputs, ...sortColumns], names, table);
  return {
    plan: aliased.plan,
    columns: aliased.columns.slice(0, columns.length),
    ordering: relation.ordering?.map((key, index) => ({
      ...key,
      column: aliased.plan.schema[columns.length + index].name,
    })),
  };
}

/** Gives the leading columns `columnNames`. */
export function renameRelation(relation: Relation, columnNames: readonly string[]): Relation {
  if (columnNames.length > relation.columns.length)
    throw new InputError(
      'invalid',
      `${columnNames.length} column names were given for ${relation.columns.length} column(s)`,
    );
  return {
    ...relation,
    columns: relation.columns.map((column, index) => ({
      ...column,
      name: columnNames[index] ?? column.name,
    })),
  };
}

/** Numbers the repeated column names as DuckDB does for a subquery: `id`, `id_1`, `id_2`. */
export function deduplicateNames(
  relation: Relation,
  foldCase = (name: string): string => name.toLowerCase(),
): Relation {
  const usedNames = new Set<string>();
  const columnNames = relation.columns.map(({ name }) => {
    let candidate = name;
    for (let suffix = 1; usedNames.has(foldCase(candidate)); suffix++) candidate = `${name}_${suffix}`;
    usedNames.add(foldCase(candidate));
    return candidate;
  });
  return renameRelation(relation, columnNames);
}

export function getValues({ columns }: Relation): Expression[] {
  return columns.map(({ value }) => value);
}

/** A sort whose `keys` are completed with the remaining columns. */
export function createSort(
  input: PlanNode,
  keys: readonly SortKey[],
  limit?: number,
  offset?: number,
): PlanNode {
  const keysByColumn = new Map<string, SortKey>();
  const remainingKeys = getColumnNames(input.schema).map((column) => ({ column, descending: false }));
  for (const key of [...keys, ...remainingKeys])
    if (!keysByColumn.has(key.column)) keysByColumn.set(key.column, key);
  return {
    kind: 'sort',
    input,
    keys: [...keysByColumn.values()],
    limit,
    ...(offset && { offset }),
    schema: input.schema,
  };
}

export function createDistinct(input: PlanNode): PlanNode {
  return { kind: 'aggregate', input, groupBy: getColumnNames(input.schema), calls: [], schema: input.schema };
}
