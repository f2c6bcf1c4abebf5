import type { Graph } from '../../../catalog/dataset.ts';
import { readArray } from './read-array.ts';

export const MAX_BYTES_PER_EDGE = 10;

/**
 * One label's edges in one direction, in CSR form over the stored positions of the vertex table. The edges of vertex v are
 * in `targets` from `offsets[v >> shift]` up to the next offset. A sparse label has `shift` > 0: then 2^shift vertices
 * share an offset, and `sources` holds each edge's source vertex.
 */
export interface EdgeList {
  readonly shift: number;
  readonly offsets: Int32Array;
  readonly targets: Int32Array;
  readonly sources: Int32Array;
}

/** For a symmetric label, `outgoing` and `incoming` are the same object. */
export interface LabelEdges {
  readonly outgoing: EdgeList;
  readonly incoming: EdgeList;
}

export function computeOffsetShift(vertexCount: number, edgeCount: number): number {
  if (4 * (vertexCount + 1) + 4 * edgeCount <= MAX_BYTES_PER_EDGE * edgeCount) return 0;
  let shift = 1;
  while (shift < 31 && 4 * ((vertexCount >> shift) + 2) + 8 * edgeCount > MAX_BYTES_PER_EDGE * edgeCount)
    shift++;
  return shift;
}

export function getEdgeListBytes({ offsets, targets, sources }: EdgeList): number {
  return offsets.byteLength + targets.byteLength + sources.byteLength;
}

export function readEdges(directory: string, graph: Graph, label: number, vertexCount: number): LabelEdges {
  const { edgeCount, symmetric } = graph.labelStatistics[label];
  const readEdgeList = (name: keyof LabelEdges): EdgeList => ({
    shift: computeOffsetShift(vertexCount, edgeCount),
    offsets: new Int32Array(readArray(directory, `${name}-offsets`)),
    targets: new Int32Array(readArray(directory, `${name}-targets`)),
    sources: new Int32Array(readArray(directory, `${name}-sources`)),
  });
  const outgoing = readEdgeList('outgoing');
  return { outgoing, incoming: symmetric ? outgoing : readEdgeList('incoming') };
}
