import { type Codes, computeOffsets, createSequence, gatherCodes, sortByCodes } from './arrays.ts';
import type { Arrays } from './build.ts';
import { computeOffsetShift, type LabelEdges } from './edge-lists.ts';

const PARTITION_BITS = 7;

/** A label's edge lists, in time and memory linear in vertices and edges. `positions` maps file rows to vertices. */
export function buildEdgeLists(
  endpoints: readonly Int32Array[],
  positions: Codes,
  isSymmetric: boolean,
): Arrays {
  for (const rows of endpoints)
    for (let edge = 0; edge < rows.length; edge++) rows[edge] = positions[rows[edge]];
  const [sources, targets] = endpoints;
  const outgoing = buildEdgeArrays('outgoing', sources, targets, positions.length);
  if (isSymmetric) return outgoing;
  const [from, to] = partitionEdges(targets, sources, positions.length);
  return { ...outgoing, ...buildEdgeArrays('incoming', from, to, positions.length) };
}

function buildEdgeArrays(
  name: keyof LabelEdges,
  from: Int32Array,
  to: Int32Array,
  vertexCount: number,
): Arrays {
  const shift = computeOffsetShift(vertexCount, from.length);
  const blocks = shift === 0 ? from : from.map((vertex) => vertex >> shift);
  const offsets = computeOffsets(blocks, shift === 0 ? vertexCount : (vertexCount >> shift) + 1);
  const order = shift === 0 ? undefined : sortByCodes(blocks, offsets);
  return {
    [`${name}-offsets`]: offsets.subarray(1),
    [`${name}-targets`]: order ? gatherCodes(to, order) : sortByCodes(from, offsets, to),
    [`${name}-sources`]: order ? gatherCodes(from, order) : createSequence(0),
  };
}

/**
 * Radix-partitions the edges by `from`, so that the following sort writes to one cache-sized range at a time. Without
 * this, the time per edge grows with the graph.
 */
function partitionEdges(from: Int32Array, to: Int32Array, vertexCount: number): Int32Array[] {
  const shift = Math.max(0, 32 - Math.clz32(vertexCount) - PARTITION_BITS);
  const partitions = new Int32Array(from.length);
  for (let edge = 0; edge < from.length; edge++) partitions[edge] = from[edge] >> shift;
  const offsets = computeOffsets(partitions, 2 ** PARTITION_BITS);
  return [sortByCodes(partitions, offsets, from), sortByCodes(partitions, offsets, to)];
}
