import { endianness } from 'node:os';
import { join } from 'node:path';
import { type Dataset, type Graph, getGraph, getStoredColumn, getTable } from '../../../catalog/dataset.ts';
import { getCodeDigest } from '../../../common/code-digest.ts';
import { getColumnNames } from '../../../common/values.ts';
import { collectReferencedColumns } from '../../../plan/expression.ts';
import { type PlanNode, ROW_ID } from '../../../plan/nodes.ts';
import { listNodes } from '../../../plan/walk.ts';
import { MAX_BYTES_PER_EDGE } from './edge-lists.ts';
import { getKeyColumn } from './structures.ts';

/** Reported as the engine's version. */
export const FORMAT_VERSION = 2;

/** A column with its usual indexes, or a label's edges, as estimated before anything is built. */
export interface StorageSegment {
  /** The name of the cache directory that shows whether it has been built. */
  readonly name: string;
  readonly bytes: number;
  /** A rough time to build it. */
  readonly buildMs: number;
  /** A rough time to load it once built. */
  readonly loadMs: number;
}

// Measured on two cores, and rounded.
const BYTES_READ_PER_MS = 5e5;
const ROWS_BUILT_PER_MS = 6000;
const EDGES_BUILT_PER_MS = 8000;
const SEGMENT_BUILD_OVERHEAD_MS = 10;

export function getColumnSegmentName(dataset: Dataset, tableName: string, column: string): string {
  const table = getTable(dataset, tableName);
  return `${table.storedName}.${getStoredColumn(table, column).storedName}`;
}

function describeColumnSegment(dataset: Dataset, tableName: string, column: string): StorageSegment {
  const table = getTable(dataset, tableName);
  const { type, statistics } = getStoredColumn(table, column);
  const stringCount = type.kind === 'string' ? statistics.distinctCount : 0;
  // Per row: a code, an index entry and a reordered copy. Per value: an offset and a dictionary entry.
  const bytes = 12 * table.rowCount + 12 * statistics.distinctCount + stringCount * statistics.width;
  return {
    name: `codes-${getColumnSegmentName(dataset, tableName, column)}`,
    bytes,
    buildMs:
      SEGMENT_BUILD_OVERHEAD_MS +
      (table.rowCount + 2 * statistics.distinctCount + 2 * stringCount) / ROWS_BUILT_PER_MS,
    loadMs: 1 + bytes / BYTES_READ_PER_MS,
  };
}

export function describeEdgeSegment(graph: Graph, label: number): StorageSegment {
  const { edgeCount, symmetric } = graph.labelStatistics[label];
  const bytes = (symmetric ? 1 : 2) * MAX_BYTES_PER_EDGE * edgeCount;
  const buildMs = SEGMENT_BUILD_OVERHEAD_MS + edgeCount / EDGES_BUILT_PER_MS;
  const loadMs = 0.5 + bytes / 4 / BYTES_READ_PER_MS;
  return { name: `edges-${graph.storedName}-${label}`, bytes, buildMs, loadMs };
}

/** The path includes the byte order, as files hold raw arrays. */
export function getSegmentDirectory(name: string, dataset: Dataset): string {
  return join(dataset.folder, `adjacency-${getCodeDigest(import.meta.url, './store')}-${endianness()}`, name);
}

/** The distinct segments that `plan` reads. */
export function listPlanSegments(plan: PlanNode, dataset: Dataset): StorageSegment[] {
  const describeColumns = (table: string, columns: readonly string[]): StorageSegment[] =>
    [getKeyColumn(getTable(dataset, table)), ...columns]
      .filter((column) => column !== ROW_ID)
      .map((column) => describeColumnSegment(dataset, table, column));
  const segments = listNodes(plan).flatMap((node) => {
    if (node.kind === 'scan') return describeColumns(node.table, getColumnNames(node.schema));
    if (node.kind !== 'traversal') return [];
    const graph = getGraph(dataset, node.graph);
    return [
      ...node.labels.map((label) => describeEdgeSegment(graph, graph.labels.indexOf(label))),
      ...describeColumns(graph.vertexTable, [...node.fields, ...collectReferencedColumns(node.startFilter)]),
    ];
  });
  return [...new Map(segments.map((segment) => [segment.name, segment])).values()];
}

/** Half of `memoryBytes`: the store gets one half, and a query's working memory the other. */
export function getMemoryBudget({ memoryBytes }: { readonly memoryBytes: number }): number {
  return Math.ceil(memoryBytes / 2);
}
