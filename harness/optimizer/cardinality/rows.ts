import { type Dataset, getTable } from '../../catalog/dataset.ts';
import { hasColumn } from '../../plan/build.ts';
import type { AggregateNode, ExpandNode, JoinNode, PlanNode, TraversalNode } from '../../plan/nodes.ts';
import { findBaseColumn } from './lineage.ts';
import { type SearchEstimate, simulateSearch } from './search.ts';
import { estimateListLength, estimateSelectivity } from './selectivity.ts';

const DEFAULT_COLUMN_WIDTH = 8;
/** Longer paths add nothing to an estimate. */
const MAX_ESTIMATED_HOPS = 8;

const rowEstimateCache = new WeakMap<PlanNode, number>();
const searchEstimateCache = new WeakMap<PlanNode, SearchEstimate>();

/** Estimates the output cardinality of `node` from the dataset's statistics. */
export function estimateRows(node: PlanNode, dataset: Dataset): number {
  if (node.kind === 'scan') return getTable(dataset, node.table).rowCount;
  if (node.kind === 'input') return node.estimatedRows;
  let rows = rowEstimateCache.get(node);
  if (rows === undefined) {
    rows = computeRowEstimate(node, dataset);
    rowEstimateCache.set(node, rows);
  }
  return rows;
}

export function estimateSearch(node: TraversalNode, dataset: Dataset): SearchEstimate {
  let search = searchEstimateCache.get(node);
  if (!search) {
    const { startFrom } = node;
    search = simulateSearch(
      node,
      dataset,
      startFrom && estimateDistinct(startFrom.input, startFrom.column, dataset),
    );
    searchEstimateCache.set(node, search);
  }
  return search;
}

/** Mean bytes of a row. */
export function estimateRowWidth(node: PlanNode, dataset: Dataset): number {
  let width = 0;
  for (const { name, type } of node.schema) {
    const base = type.kind === 'string' ? findBaseColumn(node, name, dataset) : undefined;
    width += base?.column.statistics.width ?? DEFAULT_COLUMN_WIDTH;
  }
  return width;
}

function computeRowEstimate(node: Exclude<PlanNode, { kind: 'scan' | 'input' }>, dataset: Dataset): number {
  switch (node.kind) {
    case 'filter':
      return (
        estimateRows(node.input, dataset) *
        estimateSelectivity(node.predicate, (name) => findBaseColumn(node, name, dataset))
      );
    case 'project':
    case 'window':
      return estimateRows(node.input, dataset);
    case 'sort':
      return Math.min(
        Math.max(estimateRows(node.input, dataset) - (node.offset ?? 0), 0),
        node.limit ?? Number.POSITIVE_INFINITY,
      );
    case 'values':
      return node.rows.length;
    case 'undirected':
      return 2 * estimateRows(node.input, dataset);
    case 'unnest':
      return estimateRows(node.input, dataset) * estimateListLength(node.list);
    case 'expand': {
      const { pathCount, vertexCount } = estimatePaths(node, dataset);
      return (estimateRows(node.input, dataset) * pathCount) / (node.end === undefined ? 1 : vertexCount);
    }
    case 'union':
      return node.inputs.reduce((total, input) => total + estimateRows(input, dataset), 0);
    case 'aggregate':
      return estimateGroupCount(node, dataset);
    case 'join':
      return estimateJoinRows(node, dataset);
    case 'traversal':
      return estimateSearch(node, dataset)
        .frontiers.slice(node.minHops)
        .reduce((total, size) => total + size, 0);
  }
}

/** The distinct count of the base column of `name`, before any filter. */
function getDomainSize(node: PlanNode, name: string, dataset: Dataset): number | undefined {
  return findBaseColumn(node, name, dataset)?.column.statistics.distinctCount;
}

/** The expected number of distinct values in `drawCount` uniform draws from `domainSize` values. */
export function estimateDistinctDraws(drawCount: number, domainSize: number): number {
  return domainSize > 0
    ? Math.min(drawCount, -domainSize * Math.expm1(-drawCount / domainSize) + 0.5, domainSize)
    : Math.min(drawCount, 1);
}

export function estimateDistinct(node: PlanNode, name: string, dataset: Dataset): number {
  const rows = estimateRows(node, dataset);
  const base = findBaseColumn(node, name, dataset);
  if (!base) return rows;
  const { distinctCount } = base.column.statistics;
  return distinctCount >= base.table.rowCount
    ? Math.min(rows, distinctCount)
    : estimateDistinctDraws(rows, distinctCount);
}

function estimateGroupCount({ input, groupBy }: AggregateNode, dataset: Dataset): number {
  if (groupBy.length === 0) return 1;
  const rows = estimateRows(input, dataset);
  if (groupBy.length === 1 && getDomainSize(input, groupBy[0], dataset) !== undefined) {
    return estimateDistinct(input, groupBy[0], dataset);
  }
  const domainSize = groupBy.reduce(
    (product, name) => product * (getDomainSize(input, name, dataset) ?? Math.sqrt(rows)),
    1,
  );
  return estimateDistinctDraws(rows, domainSize);
}

/** The mean number of paths from one start vertex to any end, and the number of vertices. */
export function estimatePaths(
  node: ExpandNode,
  dataset: Dataset,
): { pathCount: number; vertexCount: number } {
  const { edges, edgeColumns, mode, minHops, maxHops = Number.POSITIVE_INFINITY } = node;
  const edgeCount = estimateRows(edges, dataset);
  const vertexCount = Math.max(
    getDomainSize(node.input, node.start, dataset) || 1,
    estimateDistinct(edges, edgeColumns.source, dataset),
    estimateDistinct(edges, edgeColumns.target, dataset),
  );
  let pathCount = 0;
  for (
    let hops = Math.min(minHops, MAX_ESTIMATED_HOPS);
    hops <= Math.min(maxHops, MAX_ESTIMATED_HOPS);
    hops++
  )
    pathCount += (edgeCount / vertexCount) ** hops;
  if (mode !== 'trail') pathCount = Math.min(pathCount, vertexCount);
  return { pathCount, vertexCount };
}

function estimateJoinRows(node: JoinNode, dataset: Dataset): number {
  const leftRows = estimateRows(node.left, dataset);
  const rightRows = estimateRows(node.right, dataset);
  // Join keys are usually correlated, so only the most selective one is used.
  let domainSize = 1;
  for (const key of node.keys) {
    const keyDomainSize = Math.max(
      getDomainSize(node.left, key.left, dataset) ?? 0,
      getDomainSize(node.right, key.right, dataset) ?? 0,
    );
    domainSize = Math.max(domainSize, keyDomainSize || Math.max(leftRows, rightRows));
  }
  const findInputWithColumn = (name: string): PlanNode =>
    hasColumn(node.left, name) ? node.left : node.right;
  const selectivity = node.condition
    ? estimateSelectivity(node.condition, (name) => findBaseColumn(findInputWithColumn(name), name, dataset))
    : 1;
  const matchCount = ((leftRows * rightRows) / domainSize) * selectivity;
  const estimateUnmatchedRows = (rows: number): number =>
    rows > 0 ? rows * Math.exp(-matchCount / rows) : 0;
  switch (node.joinType) {
    case 'inner':
      return matchCount;
    case 'mark':
      return leftRows;
    case 'left':
      return Math.max(leftRows, matchCount);
    case 'right':
      return Math.max(rightRows, matchCount);
    case 'full':
      return matchCount + estimateUnmatchedRows(leftRows) + estimateUnmatchedRows(rightRows);
    case 'semi':
      return leftRows - estimateUnmatchedRows(leftRows);
    case 'anti':
      return estimateUnmatchedRows(leftRows);
  }
}
