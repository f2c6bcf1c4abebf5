import { type Dataset, getTable } from '../../catalog/dataset.ts';
import { getColumnNames, INTEGER, isNested } from '../../common/values.ts';
import type { ParsedQuery } from '../../frontend/parsed-query.ts';
import { findBaseColumn, isIndexed } from '../../optimizer/cardinality/lineage.ts';
import { estimateRows } from '../../optimizer/cardinality/rows.ts';
import { simplifyExpressions } from '../../optimizer/rules/expression-simplification.ts';
import { pushFilters } from '../../optimizer/rules/predicate-pushdown.ts';
import { isMergeable } from '../../plan/aggregate-calls.ts';
import { selectColumns } from '../../plan/build.ts';
import { collectReferencedColumns, type Expression } from '../../plan/expression.ts';
import { type AggregateName, type AggregateNode, type PlanNode, ROW_ID } from '../../plan/nodes.ts';
import { getInputs, listNodes, rewritePlan } from '../../plan/walk.ts';
import type { FlatPlan, Flattener } from './flatten.ts';

export interface Call {
  /** Equal for equal calls. */
  readonly id: string;
  readonly func: AggregateName;
  readonly argument?: Expression;
}

/** A query's innermost aggregate as HIFUN sees it: a grouping, measures and operations on some rows. */
export interface Member extends Omit<FlatPlan, 'columns'> {
  readonly query: ParsedQuery;
  readonly plan: PlanNode;
  readonly aggregate: AggregateNode;
  readonly keys: readonly Expression[];
  readonly calls: readonly Call[];
  /** The estimated rows that are grouped. */
  readonly rowCount: number;
  /** The estimated rows that are scanned: the whole base table, unless an index may apply. */
  readonly rowsRead: number;
}

/** Undefined for a query that no rule applies to. */
export function createMember(
  query: ParsedQuery,
  boundPlan: PlanNode,
  flattener: Flattener,
): Member | undefined {
  const kinds = new Set(listNodes(boundPlan).map(({ kind }) => kind));
  // The cost of a traversal depends on its engine, which the router chooses per query.
  if (!kinds.has('aggregate') || kinds.has('traversal') || kinds.has('expand') || kinds.has('input'))
    return undefined;
  const plan = pushFilters(widenScans(simplifyExpressions(boundPlan), flattener.dataset), {
    inlinesColumns: false,
  });
  const aggregate = findInnermostAggregate(plan);
  if (!aggregate || aggregate.calls.length === 0 || !isMergeable(aggregate)) return undefined;
  if (plan.schema.some(({ type }) => isNested(type))) return undefined;
  const { base, lookups, where, columns } = flattener.flatten(aggregate.input);
  const keys = aggregate.groupBy.map((name) => columns.get(name) as Expression);
  const calls = aggregate.calls.map(({ func, column }) =>
    createCall(func, column === undefined ? undefined : columns.get(column), flattener),
  );
  const requiredLookups = flattener.getRequiredLookups([
    ...getReferencedColumns([...keys, ...where, ...getCallArguments(calls)]),
    ...lookups.flatMap(({ isRowPreserving, columns: [first] }) => (isRowPreserving ? [] : first.name)),
  ]);
  const rowCount = estimateRows(aggregate.input, flattener.dataset);
  const { dataset } = flattener;
  const mayUseIndex =
    requiredLookups.some((lookup) => lookup.where.length > 0) ||
    [...getReferencedColumns(where)].some(
      (name) => flattener.findColumnLookup(name) || isIndexed(findBaseColumn(base, name, dataset), dataset),
    );
  const rowsRead = Math.max(rowCount, mayUseIndex ? 0 : estimateRows(base, dataset));
  return { query, plan, aggregate, base, lookups: requiredLookups, where, keys, calls, rowCount, rowsRead };
}

/** Gives all scans of a table the same columns, since a pass reads one of them for all its members. */
function widenScans(plan: PlanNode, dataset: Dataset): PlanNode {
  return rewritePlan(plan, (node) => {
    if (node.kind !== 'scan') return node;
    const schema = [...getTable(dataset, node.table).schema, { name: ROW_ID, type: INTEGER }].map(
      ({ name, type }) => ({ name, type }),
    );
    return selectColumns({ ...node, schema }, getColumnNames(node.schema));
  });
}

export function createCall(
  func: AggregateName,
  argument: Expression | undefined,
  flattener: Flattener,
): Call {
  return { id: `${func}(${argument ? flattener.getExpressionId(argument) : ''})`, func, argument };
}

export function getCallArguments(calls: readonly Call[]): Expression[] {
  return calls.flatMap(({ argument }) => argument ?? []);
}

export function getReferencedColumns(expressions: readonly Expression[]): Set<string> {
  return expressions.reduce(
    (names, expression) => collectReferencedColumns(expression, names),
    new Set<string>(),
  );
}

/**
 * Descends through a join only if its other side is a full scan. A selective side would prune most of the aggregate's
 * input, which a shared pass cannot do.
 */
function findInnermostAggregate(node: PlanNode): AggregateNode | undefined {
  const isFullScan = (side: PlanNode): boolean =>
    listNodes(side).every(({ kind }) => kind === 'scan' || kind === 'project');
  const inputs = node.kind === 'join' ? getInputs(node).filter((side) => !isFullScan(side)) : getInputs(node);
  const innerAggregate = inputs.length === 1 ? findInnermostAggregate(inputs[0]) : undefined;
  return innerAggregate ?? (node.kind === 'aggregate' ? node : undefined);
}
