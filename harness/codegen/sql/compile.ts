import { type Dataset, getTable } from '../../catalog/dataset.ts';
import { getColumnNames } from '../../common/values.ts';
import { OverflowAnalysis } from '../../frontend/binder/overflow.ts';
import { estimateRows } from '../../optimizer/cardinality/rows.ts';
import { applySemiJoinReduction } from '../../optimizer/rules/semi-join-reduction.ts';
import { lowerUndirected } from '../../plan/build.ts';
import type { PlanNode, ProjectNode, SortNode, UnnestNode } from '../../plan/nodes.ts';
import { findSharedNodes, listNodes } from '../../plan/walk.ts';
import { analyzeDataBounds } from '../data-bounds.ts';
import { compileAggregate, compileWindow } from './aggregate.ts';
import type { SqlDialect } from './dialect.ts';
import { compileExpand } from './expand.ts';
import { compileExpression, compilePredicate } from './expression.ts';
import { buildValuesQuery } from './inline-inputs.ts';
import { compileJoin } from './join.ts';
import { findFixedJoins } from './join-order.ts';
import { SqlPrinter } from './printer.ts';
import { compileScan, isTableRead, readUndirectedTable } from './scan.ts';
import { appendColumns, closeSelect, compileSortKeys, type Select, StatementBuilder } from './select.ts';
import { createCall, createUnion } from './syntax.ts';
import { compileTraversal } from './traversal.ts';

/** Semi-join reduction applies if the key count is at most this fraction of the largest table's row count. */
const MAX_SEMI_JOIN_KEY_FRACTION = 0.05;

export interface SqlStatement {
  /** Its columns are c0, c1, ... */
  readonly text: string;
  /** What to bind to $1, $2, ...: the slots of the plan's parameters, or keys that the dialect chose. */
  readonly placeholderKeys: readonly string[];
}

/** The text of the statement for a plan without parameters. */
export function compileSql(plan: PlanNode, dataset: Dataset, dialect: SqlDialect): string {
  return compileStatement(plan, dataset, dialect).text;
}

export function compileUnoptimizedSql(plan: PlanNode, dataset: Dataset, dialect: SqlDialect): string {
  return compileStatement(plan, dataset, dialect, true).text;
}

/** `unoptimized` omits semi-join reduction, for the run that checks the optimizer. */
export function compileStatement(
  originalPlan: PlanNode,
  dataset: Dataset,
  dialect: SqlDialect,
  unoptimized = false,
): SqlStatement {
  const plan = unoptimized ? originalPlan : reduceAggregateInputs(originalPlan, dataset);
  const statement = new StatementBuilder(withLargeCasts(dialect, plan, dataset));
  const sharedNodeSet = findSharedNodes(plan);
  const { joinFence } = dialect;
  const fixedJoins = joinFence && !unoptimized ? findFixedJoins(plan) : undefined;
  const cteNames = new Map<PlanNode, string>();
  const overflow = dialect.keepsEvaluationOrder ? new OverflowAnalysis() : undefined;

  const compileInline = (node: PlanNode): Select => {
    if (node.kind === 'undirected' && !isTableRead(node.input)) sharedNodeSet.add(node.input);
    const compileInput = overflow?.canNodeOverflow(node)
      ? (input: PlanNode): Select => statement.addOptimizationFence(compile(input))
      : compile;
    const select = compileNode(node, compileInput, dataset, statement);
    return joinFence && fixedJoins?.has(node)
      ? statement.readRelation(
          closeSelect(appendColumns(select, ['\0fence'], [joinFence])),
          select.columns.keys(),
        )
      : select;
  };
  const compile = (node: PlanNode): Select => {
    if (!sharedNodeSet.has(node) || node.kind === 'input') return compileInline(node);
    const name =
      cteNames.get(node) ?? statement.defineCte('shared', closeSelect(compileInline(node)), 'materialized');
    cteNames.set(node, name);
    return statement.readRelation(name, getColumnNames(node.schema));
  };
  const printer = new SqlPrinter(dialect);
  const text = printer.printStatement(statement.ctes, closeSelect(compile(plan)));
  return { text, placeholderKeys: printer.placeholderKeys };
}

/** The slower cast is used only where the data's bounds allow a number that needs it. */
function withLargeCasts(dialect: SqlDialect, plan: PlanNode, dataset: Dataset): SqlDialect {
  if (!dialect.castToNearestDouble) return dialect;
  const bounds = analyzeDataBounds(dataset);
  return { ...dialect, largeCasts: new Set(listNodes(plan).flatMap((node) => bounds.findLargeCasts(node))) };
}

function reduceAggregateInputs(plan: PlanNode, dataset: Dataset): PlanNode {
  const nodes = listNodes(plan);
  const isKeySource = ({ kind }: PlanNode): boolean => kind === 'traversal' || kind === 'input';
  if (!nodes.some(isKeySource) || !nodes.some(({ kind }) => kind === 'aggregate')) return plan;
  const maxTableRowCount = Math.max(
    ...nodes.map((node) => (node.kind === 'scan' ? estimateRows(node, dataset) : 0)),
  );
  return applySemiJoinReduction(
    plan,
    (node) =>
      listNodes(node).some(isKeySource) &&
      estimateRows(node, dataset) <= maxTableRowCount * MAX_SEMI_JOIN_KEY_FRACTION,
  );
}

function compileNode(
  node: PlanNode,
  compile: (node: PlanNode) => Select,
  dataset: Dataset,
  statement: StatementBuilder,
): Select {
  switch (node.kind) {
    case 'scan':
      return compileScan(getTable(dataset, node.table), getColumnNames(node.schema), statement);
    case 'input': {
      const source = statement.dialect.input(node);
      return statement.readRelation(
        typeof source === 'string' ? { kind: 'printed', text: source } : source,
        getColumnNames(node.schema),
      );
    }
    case 'values': {
      const rows = node.rows.map((row) =>
        row.map((cell) => compileExpression(cell, new Map(), statement.dialect)),
      );
      return statement.readRelation(buildValuesQuery(node.schema, rows), getColumnNames(node.schema));
    }
    case 'filter': {
      const input = statement.makeComposable(compile(node.input));
      return {
        ...input,
        where: [...input.where, compilePredicate(node.predicate, input.columns, statement.dialect)],
      };
    }
    case 'project':
      return compileProject(node, compile(node.input), statement);
    case 'join':
      return compileJoin(node, compile(node.left), compile(node.right), statement);
    case 'aggregate':
      return compileAggregate(node, compile(node.input), statement);
    case 'union': {
      const queries = node.inputs.map((input) => closeSelect(compile(input)));
      return statement.readRelation(createUnion(queries), getColumnNames(node.schema));
    }
    case 'undirected':
      return readUndirectedTable(node, compile, dataset, statement) ?? compile(lowerUndirected(node));
    case 'window':
      return compileWindow(node, compile(node.input), statement);
    case 'unnest':
      return compileUnnest(node, compile(node.input), statement);
    case 'expand':
      return compileExpand(node, compile(node.input), compile(node.edges), dataset, statement);
    case 'sort':
      return compileSort(node, compile(node.input), statement);
    case 'traversal':
      return compileTraversal(node, node.startFrom && compile(node.startFrom.input), dataset, statement);
  }
}

/** Preserves the ORDER BY of `source`, which SQL does not carry out of a subquery. */
function compileProject(
  { schema, expressions }: ProjectNode,
  source: Select,
  statement: StatementBuilder,
): Select {
  const computes = expressions.some(({ kind }) => kind !== 'column');
  const input = computes && !source.orderBy ? statement.makeComposable(source) : source;
  const columns = new Map(
    schema.map(({ name }, index) => [
      name,
      compileExpression(expressions[index], input.columns, statement.dialect),
    ]),
  );
  return { ...input, columns, hasComputedColumns: computes || input.hasComputedColumns };
}

/** The result is a subquery, so that a projection cannot drop the calls that multiply the rows. */
function compileUnnest(node: UnnestNode, source: Select, statement: StatementBuilder): Select {
  const input = statement.makeComposable(source);
  const list = compileExpression(node.list, input.columns, statement.dialect);
  const lists = node.withIndex ? [list, createCall('range', createCall('len', list))] : [list];
  const names = getColumnNames(node.schema).slice(node.input.schema.length);
  return statement.wrapInSubquery(
    appendColumns(
      input,
      names,
      lists.map((operand) => createCall('unnest', operand)),
    ),
  );
}

function compileSort(node: SortNode, source: Select, statement: StatementBuilder): Select {
  const { keys, limit, offset } = node;
  const input = statement.makeComposable(source);
  const sorted = { ...input, orderBy: compileSortKeys(keys, input), limit, offset };
  if ((limit === undefined && !offset) || !statement.dialect.keepsEvaluationOrder) return sorted;
  // A projection in the same SELECT would be evaluated before the limit.
  return compileSort({ ...node, limit: undefined, offset: undefined }, sorted, statement);
}
