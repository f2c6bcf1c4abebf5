import { formatValue, parseValue } from '../../../common/value-text.ts';
import { isSameType, type Schema, STRING, type Value, type ValueType } from '../../../common/values.ts';
import type { EdgeDescriptor } from '../../../ingest/descriptor.ts';
import type { TraversalNode } from '../../../plan/nodes.ts';
import { getColumn } from '../../../plan/walk.ts';
import type { ChangeStream, Row } from './change-stream.ts';
import type { IncrementalBfs } from './incremental-bfs.ts';

export interface EdgeTable {
  readonly descriptor: EdgeDescriptor;
  readonly schema: Schema;
  readonly rows: ChangeStream;
}

/** Forwards each change of an edge table to `bfs`, for the labels and directions that the traversal follows. */
export function subscribeToEdges(
  table: EdgeTable,
  node: TraversalNode,
  keyType: ValueType,
  bfs: IncrementalBfs,
): void {
  const { from, to, labelColumn, undirected } = table.descriptor;
  const [readSource, readTarget] = [from, to].map((column) => createColumnReader(table, column, keyType));
  const readLabel = labelColumn === undefined ? undefined : createColumnReader(table, labelColumn, STRING);
  const labels = new Set<Value>(node.labels);
  const followsForward = undirected || node.direction !== 'IN';
  const followsBackward = undirected || node.direction !== 'OUT';
  table.rows.subscribe((row, weight) => {
    if (readLabel && !labels.has(readLabel(row))) return;
    const sourceKey = readSource(row);
    const targetKey = readTarget(row);
    if (sourceKey === null || targetKey === null) return;
    if (followsForward) bfs.updateEdge(sourceKey, targetKey, weight);
    if (followsBackward) bfs.updateEdge(targetKey, sourceKey, weight);
  });
}

/** Reads `column` as `targetType`. A cell of another type is converted through its text, as in graph ingestion. */
function createColumnReader(table: EdgeTable, column: string, targetType: ValueType): (row: Row) => Value {
  const position = table.rows.getColumnIndex(column);
  const { type } = getColumn(table, column);
  if (isSameType(type, targetType)) return (row) => row[position];
  return (row) => {
    const value = row[position];
    return value === null ? null : (parseValue(formatValue(value, type), targetType) ?? null);
  };
}
