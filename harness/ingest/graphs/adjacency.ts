import type { Direction } from '../../plan/nodes.ts';

/**
 * CSR format: the distinct neighbors of v are `targets[offsets[v]]` up to, not including, `targets[offsets[v + 1]]`.
 */
export interface AdjacencyList {
  readonly offsets: Uint32Array;
  readonly targets: Int32Array;
}

/** The subgraph of one label. It has only incident vertices, so its size is independent of the vertex table's. */
export interface LabelGraph {
  /** Each vertex's row in the vertex table. */
  readonly rows: Int32Array;
  /** For a symmetric label, all three are one object. */
  readonly adjacency: Readonly<Record<Direction, AdjacencyList>>;
}

/** Renumbers `sources` and `targets` in place. `vertexIdsByRow` is a work buffer, all zeros on entry and on return. */
export function buildLabelGraph(
  sources: Int32Array,
  targets: Int32Array,
  vertexIdsByRow: Int32Array,
): LabelGraph {
  const incidentRows = new Int32Array(Math.min(vertexIdsByRow.length, 2 * sources.length));
  let vertexCount = 0;
  for (const endpoints of [sources, targets]) {
    for (let edge = 0; edge < endpoints.length; edge++) {
      const row = endpoints[edge];
      if (vertexIdsByRow[row] === 0) {
        incidentRows[vertexCount++] = row;
        vertexIdsByRow[row] = vertexCount;
      }
      endpoints[edge] = vertexIdsByRow[row] - 1;
    }
  }
  const rows = incidentRows.subarray(0, vertexCount);
  for (const row of rows) vertexIdsByRow[row] = 0;
  const OUT = buildAdjacencyList(sources, targets, vertexCount);
  const IN = buildAdjacencyList(targets, sources, vertexCount);
  const BOTH = mergeAdjacencyLists(OUT, IN);
  const isSymmetric = BOTH.targets.length === sources.length;
  return { rows, adjacency: isSymmetric ? { OUT, IN: OUT, BOTH: OUT } : { OUT, IN, BOTH } };
}

function buildAdjacencyList(sources: Int32Array, endpoints: Int32Array, vertexCount: number): AdjacencyList {
  const offsets = new Uint32Array(vertexCount + 1);
  for (let edge = 0; edge < sources.length; edge++) offsets[sources[edge] + 1]++;
  for (let vertex = 0; vertex < vertexCount; vertex++) offsets[vertex + 1] += offsets[vertex];
  const writeOffsets = offsets.slice();
  const targets = new Int32Array(endpoints.length);
  for (let edge = 0; edge < sources.length; edge++) targets[writeOffsets[sources[edge]]++] = endpoints[edge];
  return { offsets, targets };
}

function mergeAdjacencyLists(...lists: readonly [AdjacencyList, AdjacencyList]): AdjacencyList {
  const offsets = new Uint32Array(lists[0].offsets.length);
  const targets = new Int32Array(2 * lists[0].targets.length);
  const lastSeenFrom = new Int32Array(offsets.length).fill(-1);
  let size = 0;
  for (let vertex = 0; vertex + 1 < offsets.length; vertex++) {
    for (const list of lists) {
      for (let edge = list.offsets[vertex]; edge < list.offsets[vertex + 1]; edge++) {
        const target = list.targets[edge];
        if (lastSeenFrom[target] !== vertex) targets[size++] = target;
        lastSeenFrom[target] = vertex;
      }
    }
    offsets[vertex + 1] = size;
  }
  return { offsets, targets: targets.subarray(0, size) };
}
