import { type Dataset, getTable } from '../../catalog/dataset.ts';
import { DOUBLE, getColumnNames } from '../../common/values.ts';
import { getPassThroughColumn } from '../../plan/build.ts';
import type { ExpandNode, PathOutput, PlanNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import type { FunctionCompiler } from './dialect.ts';
import { buildPathQuery } from './paths.ts';
import { isTableRead } from './scan.ts';
import { appendColumns, closeSelect, getColumnSql, type Select, type StatementBuilder } from './select.ts';
import {
  createCase,
  createCast,
  createInfix,
  createJoin,
  createName,
  createRelation,
  createSelect,
  type SqlExpression,
  type SqlQuery,
} from './syntax.ts';

/** Searches once from each distinct start, and joins the paths to the input rows. */
export function compileExpand(
  node: ExpandNode,
  source: Select,
  edges: Select,
  dataset: Dataset,
  statement: StatementBuilder,
): Select {
  const inputName = statement.defineCte('input', closeSelect(source), 'materialized');
  const readInput = (): Select => statement.readRelation(inputName, source.columns.keys());
  // The columns of a recursive CTE have the exact types of its first rows.
  const { type } = getColumn(node.input, node.start);
  const selectEndpoints = (names: Readonly<Record<string, string>>): SqlQuery => {
    const input = readInput();
    const columns = Object.entries(names).map(
      ([alias, name]) => [alias, statement.dialect.cast(getColumnSql(input, name), type, type)] as const,
    );
    const where = [node.start, node.end ?? []]
      .flat()
      .map((name) => createInfix(getColumnSql(input, name), 'IS NOT', null));
    return createSelect(Object.fromEntries(columns), input.from, { where, distinct: true });
  };
  const paths = buildPathQuery(
    {
      node,
      starts: selectEndpoints({ start: node.start }),
      pairs:
        node.end === undefined
          ? undefined
          : statement.defineCte('pairs', selectEndpoints({ start: node.start, end: node.end })),
      edges: buildEdgeQuery(node, statement.makeComposable(edges), statement),
      canRepeatEdges: isTableRead(node.edges),
      hasUniqueTargets: [
        node.edgeColumns.target,
        ...(node.mode === 'trail' ? [node.edgeColumns.id] : []),
      ].every((name) => isPrimaryKey(node.edges, name, dataset)),
    },
    statement,
  );
  const input = readInput();
  const alias = statement.createAlias('paths');
  const getOutput = (output: PathOutput | 'start'): SqlExpression => createName(`${alias}.${output}`);
  const on = [createInfix(getColumnSql(input, node.start), '=', getOutput('start'))];
  if (node.end !== undefined) on.push(createInfix(getColumnSql(input, node.end), '=', getOutput('end')));
  const from = createJoin(input.from, 'JOIN', createRelation(paths, alias), ...on);
  const names = getColumnNames(node.schema).slice(node.input.schema.length);
  return {
    ...appendColumns({ ...input, from }, names, node.outputs.map(getOutput)),
    hasComputedColumns: false,
  };
}

function buildEdgeQuery({ edgeColumns }: ExpandNode, edges: Select, { dialect }: StatementBuilder): SqlQuery {
  const columns: Record<string, SqlExpression> = {};
  for (const [role, name] of Object.entries(edgeColumns))
    if (name !== undefined) columns[role] = getColumnSql(edges, name);
  const { source, target, weight } = columns;
  const required = weight ? [source, target, weight] : [source, target];
  const error = (dialect.functions.raise as FunctionCompiler)(
    ['negative_weight', 'a cheapest path has an edge of negative weight'],
    [],
    DOUBLE,
  );
  columns.weight = weight
    ? createCase([[createInfix(weight, '<', 0), error]], createCast(weight, DOUBLE))
    : 1;
  const where = [...edges.where, ...required.map((column) => createInfix(column, 'IS NOT', null))];
  return createSelect(columns, edges.from, { where });
}

/** Whether the column `name` is the primary key of a scan whose rows `node` does not repeat. */
function isPrimaryKey(node: PlanNode, name: string | undefined, dataset: Dataset): boolean {
  if (name === undefined) return false;
  if (node.kind === 'project') return isPrimaryKey(node.input, getPassThroughColumn(node, name), dataset);
  if (node.kind === 'filter') return isPrimaryKey(node.input, name, dataset);
  if (node.kind === 'join') return node.joinType === 'semi' && isPrimaryKey(node.left, name, dataset);
  const primaryKey = node.kind === 'scan' ? getTable(dataset, node.table).primaryKey : [];
  return primaryKey.length === 1 && primaryKey[0] === name;
}
