import {
  type Dataset,
  type Graph,
  getGraph,
  getStoredColumn,
  getTable,
  type Table,
} from '../../catalog/dataset.ts';
import { INTEGER } from '../../common/values.ts';
import { estimateSearch } from '../../optimizer/cardinality/rows.ts';
import { matchValueList } from '../../optimizer/cardinality/selectivity.ts';
import { collectReferencedColumns } from '../../plan/expression.ts';
import type { TraversalNode } from '../../plan/nodes.ts';
import { compileExpression } from './expression.ts';
import { buildHopUnion, defineHops, type HopSearch } from './hops.ts';
import { createBareLiteral } from './literals.ts';
import { compileScan } from './scan.ts';
import { getColumnSql, type RowSource, type Select, type StatementBuilder } from './select.ts';
import type { SqlExpression, SqlQuery, SqlSource } from './syntax.ts';
import {
  createCall,
  createCast,
  createColumns,
  createInfix,
  createJoin,
  createName,
  createRelation,
  createSelect,
  createUnion,
} from './syntax.ts';

/** A relation with the column `vertex`, and `distance` if the traversal needs it. */
interface ReachedVertices {
  readonly relation: SqlSource;
  readonly hasDuplicates: boolean;
}

export function compileTraversal(
  node: TraversalNode,
  startInput: Select | undefined,
  dataset: Dataset,
  statement: StatementBuilder,
): Select {
  const graph = getGraph(dataset, node.graph);
  const vertices = getTable(dataset, graph.vertexTable);
  const startKey = startInput ? undefined : getStartLiteral(node, graph, vertices);
  // A key that is no vertex reaches nothing, and the join that fetches the fields drops it.
  const isCheckedLater = startKey !== undefined && node.fields.some((field) => field !== graph.key);
  const keyType = getStoredColumn(vertices, graph.key).type;
  const search: HopSearch = {
    starts: isCheckedLater
      ? createSelect({ vertex: statement.dialect.cast(startKey, keyType, keyType) })
      : buildStartQuery(node, startInput, graph, vertices, statement),
    startKey,
    edges: statement.dialect.getEdgeSources(node, graph),
    // The vertex count bounds the length of a shortest path.
    maxHops: Math.min(node.maxHops, vertices.rowCount),
    isSymmetric:
      node.direction === 'BOTH' ||
      node.labels.every((label) => graph.labelStatistics[graph.labels.indexOf(label)].symmetric),
    estimate: estimateSearch(node, dataset),
  };
  const useRecursion = statement.dialect.recursion?.isBetter(node, search.estimate, graph);
  const reached = useRecursion
    ? searchRecursively(node, search, statement)
    : searchByHop(node, search, statement);
  return joinVertexFields(node, reached, graph, vertices, statement);
}

function buildStartQuery(
  { startFilter, startFrom }: TraversalNode,
  startInput: Select | undefined,
  { key }: Graph,
  vertices: Table,
  statement: StatementBuilder,
): SqlQuery {
  const scan = compileScan(vertices, collectReferencedColumns(startFilter, new Set([key])), statement);
  const vertex = getColumnSql(scan, key);
  const filters = startFilter ? [compileExpression(startFilter, scan.columns, statement.dialect)] : [];
  let source: RowSource = scan;
  if (startInput && startFrom) {
    const keys = statement.wrapInSubquery(startInput);
    source = statement.buildExistenceJoin(
      'semi',
      scan.from,
      keys.from,
      createInfix(vertex, '=', getColumnSql(keys, startFrom.column)),
    );
  }
  return createSelect({ vertex }, source.from, { where: [...source.where, ...filters] });
}

function getStartLiteral(
  { startFilter }: TraversalNode,
  { key }: Graph,
  vertices: Table,
): SqlExpression | undefined {
  const list = startFilter && matchValueList(startFilter);
  if (list?.column !== key || list.values.length > 1) return undefined;
  return createBareLiteral(list.values[0], getStoredColumn(vertices, key).type);
}

function searchRecursively(
  { minHops }: TraversalNode,
  search: HopSearch,
  statement: StatementBuilder,
): ReachedVertices {
  const name = statement.createAlias('search');
  statement.ctes.push(...(statement.dialect.recursion?.define({ ...search, name }) ?? []));
  const columns = createColumns('h', ['vertex', 'distance']);
  const where = [createInfix(columns.distance, '>=', minHops)];
  return {
    relation: minHops > 0 ? createSelect(columns, createRelation(name, 'h'), { where }) : name,
    hasDuplicates: false,
  };
}

function searchByHop(
  { minHops, distanceAs }: TraversalNode,
  search: HopSearch,
  statement: StatementBuilder,
): ReachedVertices {
  const hops = defineHops(search, statement);
  if (minHops === 0 && distanceAs === undefined)
    return { relation: buildHopUnion(hops), hasDuplicates: true };
  const vertex = createName('h.vertex');
  const allHops = createUnion(
    hops.map((hop, distance) => createSelect({ vertex, distance }, createRelation(hop, 'h'))),
  );
  const distance = createCall('min', createName('h.distance'));
  const having = minHops > 0 ? [createInfix(distance, '>=', minHops)] : [];
  const relation = createSelect({ vertex, distance }, createRelation(allHops, 'h'), {
    groupBy: [vertex],
    having,
  });
  return { relation, hasDuplicates: false };
}

function joinVertexFields(
  { fields, distanceAs }: TraversalNode,
  { relation, hasDuplicates }: ReachedVertices,
  { key }: Graph,
  vertices: Table,
  statement: StatementBuilder,
): Select {
  const alias = statement.createAlias('r');
  const vertex = createName(`${alias}.vertex`);
  const distance =
    distanceAs === undefined
      ? []
      : [[distanceAs, createCast(createName(`${alias}.distance`), INTEGER)] as const];
  const reached = createRelation(relation, alias);
  if (fields.every((field) => field === key)) {
    const from = hasDuplicates
      ? createRelation(createSelect({ vertex }, reached, { distinct: true }), alias)
      : reached;
    return {
      columns: new Map([...fields.map((field) => [field, vertex] as const), ...distance]),
      from,
      where: [],
    };
  }
  const scan = compileScan(vertices, [key, ...fields], statement);
  const columns = new Map([
    ...fields.map((field) => [field, getColumnSql(scan, field)] as const),
    ...distance,
  ]);
  const on = createInfix(getColumnSql(scan, key), '=', vertex);
  // Where only membership matters, a semi join also removes duplicates.
  if (hasDuplicates) return { columns, ...statement.buildExistenceJoin('semi', scan.from, reached, on) };
  return { columns, from: createJoin(scan.from, 'JOIN', reached, on), where: [] };
}
