import { BOOLEAN, getColumnNames, INTEGER } from '../../common/values.ts';
import { createFilter, hasColumn } from '../../plan/build.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  createLiteral,
  type Expression,
  getConjuncts,
} from '../../plan/expression.ts';
import type { JoinNode, PlanNode, SortNode } from '../../plan/nodes.ts';
import { getColumn, getExpressions, getInputs } from '../../plan/walk.ts';
import type { NameAllocator } from './names.ts';
import { createEquality } from './relations.ts';

const freeColumnSets = new WeakMap<PlanNode, ReadonlySet<string>>();

/** The columns that expressions in `node` or below it read from an enclosing query. */
export function getFreeColumns(node: PlanNode): ReadonlySet<string> {
  const cached = freeColumnSets.get(node);
  if (cached) return cached;
  const inputs = getInputs(node);
  const columns = new Set<string>();
  // A traversal's start filter reads the vertex table.
  if (node.kind !== 'traversal')
    for (const expression of getExpressions(node)) collectReferencedColumns(expression, columns);
  for (const input of node.kind === 'expand' ? [] : inputs)
    for (const { name } of input.schema) columns.delete(name);
  for (const input of inputs) for (const name of getFreeColumns(input)) columns.add(name);
  freeColumnSets.set(node, columns);
  return columns;
}

/** The columns of `outer` that `inner` reads. */
export function listCorrelatedColumns(outer: PlanNode, inner: PlanNode): string[] {
  const freeColumns = getFreeColumns(inner);
  return freeColumns.size === 0 ? [] : getColumnNames(outer.schema).filter((name) => freeColumns.has(name));
}

export function isCorrelated(outer: PlanNode, inner: PlanNode): boolean {
  return listCorrelatedColumns(outer, inner).length > 0;
}

export function readsColumnOf(node: PlanNode, expression: Expression): boolean {
  return [...collectReferencedColumns(expression)].some((name) => hasColumn(node, name));
}

/** The keys and the condition of `join` as conjuncts. */
export function listJoinPredicates({ left, right, keys, condition }: JoinNode): Expression[] {
  const equalities = keys.map((key) =>
    createEquality({
      left: createColumnReference(getColumn(left, key.left)),
      right: createColumnReference(getColumn(right, key.right)),
      nullsEqual: key.nullsEqual ?? false,
    }),
  );
  return [...equalities, ...getConjuncts(condition)];
}

/** Applies the limit and offset of `sort` to each partition of `input`. It appends a row number. */
export function limitPartitions(
  input: PlanNode,
  partitionBy: readonly string[],
  { keys, limit, offset = 0 }: Pick<SortNode, 'keys' | 'limit' | 'offset'>,
  names: NameAllocator,
): PlanNode {
  const rowNumber = names.createColumn('row_number', INTEGER);
  const compareRowNumber = (operator: '>' | '<=', bound: number): Expression => ({
    kind: 'compare',
    operator,
    left: createColumnReference(rowNumber),
    right: createLiteral(Math.min(bound, Number.MAX_SAFE_INTEGER), INTEGER),
    type: BOOLEAN,
  });
  const schema = [...input.schema, rowNumber];
  return createFilter(
    { kind: 'window', input, partitionBy, orderBy: keys, calls: [{ func: 'row_number' }], schema },
    [
      ...(offset > 0 ? [compareRowNumber('>', offset)] : []),
      ...(limit === undefined ? [] : [compareRowNumber('<=', offset + limit)]),
    ],
  );
}

/** Whether `node` has exactly one row for any data. */
export function hasOneRow(node: PlanNode): boolean {
  if (node.kind === 'project') return hasOneRow(node.input);
  if (node.kind === 'join')
    return (
      node.joinType === 'inner' &&
      listJoinPredicates(node).length === 0 &&
      hasOneRow(node.left) &&
      hasOneRow(node.right)
    );
  return node.kind === 'values'
    ? node.rows.length === 1
    : node.kind === 'aggregate' && node.groupBy.length === 0;
}

export function hasAtMostOneRow(node: PlanNode): boolean {
  if (node.kind === 'sort' && node.limit !== undefined && node.limit <= 1) return true;
  const isRowWise = node.kind === 'project' || node.kind === 'filter' || node.kind === 'sort';
  return isRowWise ? hasAtMostOneRow(node.input) : hasOneRow(node);
}
