import { type Dataset, getGraph, getStoredColumn, getTable } from '../../catalog/dataset.ts';
import { SqlPrinter } from '../../codegen/sql/printer.ts';
import { createRelation, createSelect, createUnion } from '../../codegen/sql/syntax.ts';
import { BOOLEAN, type Column, INTEGER } from '../../common/values.ts';
import { estimateRows } from '../../optimizer/cardinality/rows.ts';
import { createFilter } from '../../plan/build.ts';
import { createColumnReference, createLiteral, type Expression } from '../../plan/expression.ts';
import type { InputNode, PlanNode, TraversalNode } from '../../plan/nodes.ts';
import { rewritePlan } from '../../plan/walk.ts';
import { SPARK } from './dialect.ts';
import type { Pregel, Statement } from './driver-client.ts';

export type SearchForm = 'sql' | 'pregel';

/** Spark SQL has no recursion and inlines a CTE at each use, so an unrolled statement grows quickly with the hops. */
const MAX_UNROLLED_HOPS = 3;
/** No user's column has these names. */
const [VERTEX, DISTANCE] = ['\0vertex', '\0distance'];

/** A traversal that runs before its plan, and leaves each vertex with its distance in `slot`. */
export interface Search {
  readonly node: TraversalNode;
  readonly slot: string;
  /** Gives the keys of the starts. It may read the slots of earlier searches. */
  readonly starts: PlanNode;
}

/** Extracts the traversals that run as separate jobs, in dependency order, and returns the plan that reads them. */
export function extractSearches(
  plan: PlanNode,
  dataset: Dataset,
  form: SearchForm,
): { searches: Search[]; remainingPlan: PlanNode } {
  const searches: Search[] = [];
  const remainingPlan = rewritePlan(plan, (node, original) => {
    if (node.kind !== 'traversal' || node.maxHops <= (form === 'sql' ? MAX_UNROLLED_HOPS : 0)) return node;
    const graph = getGraph(dataset, node.graph);
    const { name, type } = getStoredColumn(getTable(dataset, graph.vertexTable), graph.key);
    const starts = {
      ...node,
      minHops: 0,
      maxHops: 0,
      fields: [name],
      distanceAs: undefined,
      schema: [{ name, type }],
    };
    const slot = `search${searches.length}`;
    searches.push({ node, slot, starts });
    const schema = [
      { name: VERTEX, type },
      { name: DISTANCE, type: INTEGER },
    ];
    const reached: InputNode = {
      kind: 'input',
      slot,
      schema,
      estimatedRows: estimateRows(original, dataset),
    };
    return buildTraversalOutput(reached, node, graph.vertexTable, { name, type });
  });
  return { searches, remainingPlan };
}

function buildTraversalOutput(reached: InputNode, node: TraversalNode, table: string, key: Column): PlanNode {
  const [vertex, distance] = reached.schema.map(createColumnReference);
  const right = createLiteral(node.minHops, INTEGER);
  const minHopsPredicate: Expression = {
    kind: 'compare',
    operator: '>=',
    left: distance,
    right,
    type: BOOLEAN,
  };
  let input = createFilter(reached, node.minHops > 0 ? [minHopsPredicate] : []);
  const otherColumns = node.schema.filter(({ name }) => name !== node.distanceAs && name !== key.name);
  if (otherColumns.length > 0) {
    const left: PlanNode = { kind: 'scan', table, schema: [key, ...otherColumns] };
    const schema = [...left.schema, ...input.schema];
    input = {
      kind: 'join',
      joinType: 'inner',
      left,
      right: input,
      keys: [{ left: key.name, right: VERTEX }],
      schema,
    };
  }
  const expressions = node.schema.map((column) => {
    if (column.name === node.distanceAs) return distance;
    return column.name === key.name ? vertex : createColumnReference(column);
  });
  return { kind: 'project', input, expressions, schema: node.schema };
}

export function buildFirstLevelStatement(starts: string): Statement {
  return { sql: `SELECT c0, CAST(0 AS BIGINT) AS c1 FROM (${starts})` };
}

/** What is reached after `hop` hops, from the view of what was reached before. */
export function buildNextLevelStatement(
  node: TraversalNode,
  dataset: Dataset,
  reached: string,
  hop: number,
  isSmall: boolean,
): Statement {
  const frontier = `(SELECT ${isSmall ? '/*+ BROADCAST */ ' : ''}c0 FROM ${reached} WHERE c1 = ${hop - 1}) f`;
  const neighborsSql = `SELECT e.dst, ${hop} FROM (${buildEdgesSql(node, dataset)}) e LEFT SEMI JOIN ${frontier} ON e.src = f.c0`;
  return {
    sql: `SELECT c0, min(c1) AS c1 FROM (SELECT c0, c1 FROM ${reached} UNION ALL ${neighborsSql}) GROUP BY c0`,
  };
}

export function buildPregelSearch(node: TraversalNode, dataset: Dataset, starts: string): Pregel {
  const graph = getGraph(dataset, node.graph);
  const table = getTable(dataset, graph.vertexTable);
  const key = `v.${SPARK.quote(getStoredColumn(table, graph.key).storedName)}`;
  const from = `${SPARK.quote(table.storedName)} v LEFT JOIN (${starts}) s ON s.c0 = ${key}`;
  const vertices = `SELECT ${key} AS id, s.c0 IS NOT NULL AS start FROM ${from}`;
  return { pregel: { vertices, edges: buildEdgesSql(node, dataset), maxHops: node.maxHops } };
}

/** The traversal's edges, each pointing the way that it is followed. */
function buildEdgesSql(node: TraversalNode, dataset: Dataset): string {
  const queries = SPARK.getEdgeSources(node, getGraph(dataset, node.graph)).map(
    ({ table, vertex, neighbor, where }) =>
      createSelect({ src: vertex, dst: neighbor }, createRelation(table, 'e'), { where }),
  );
  return new SqlPrinter(SPARK).printQuery(createUnion(queries));
}
