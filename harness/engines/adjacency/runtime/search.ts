import type { Direction } from '../../../plan/nodes.ts';
import type { EdgeList, LabelEdges } from '../storage/edge-lists.ts';

/** The edge list in the direction of traversal, and its transpose. */
export interface AdjacencyPair {
  readonly forward: EdgeList;
  readonly backward: EdgeList;
}

export function getAdjacencyPairs({ outgoing, incoming }: LabelEdges, direction: Direction): AdjacencyPair[] {
  const outgoingPair = { forward: outgoing, backward: incoming };
  if (direction === 'OUT' || outgoing === incoming) return [outgoingPair];
  const incomingPair = { forward: incoming, backward: outgoing };
  return direction === 'IN' ? [incomingPair] : [outgoingPair, incomingPair];
}

export interface SearchResult {
  readonly vertices: Int32Array;
  readonly distances: Int32Array;
  /** The number of bottom-up steps, which scan the unvisited vertices. */
  readonly bottomUpSteps: number;
}

/** Marks repeat after this many hops. */
const MARK_CYCLE = 255;
/** From this fraction of all vertices, scanning the marks to list vertices in row order is worth its cost. */
const MIN_FRACTION_FOR_ROW_ORDER = 1 / 24;
/** The fixed cost of expanding one vertex, in equivalent edges. */
const VERTEX_COST = 6;

/** Multi-source, direction-optimizing breadth-first search. Successive searches reuse its two arrays. */
export class BreadthFirstSearcher {
  /** 0 for a vertex not reached, else 1 + its distance modulo MARK_CYCLE. */
  readonly #marks: Uint8Array;
  /** The visited vertices in order of distance. One extra element allows branch-free appends. */
  readonly #queue: Int32Array;

  constructor(vertexCount: number) {
    this.#marks = new Uint8Array(vertexCount);
    this.#queue = new Int32Array(vertexCount + 1);
  }

  /** `starts` may contain duplicates. */
  search(
    starts: ArrayLike<number>,
    adjacencyPairs: readonly AdjacencyPair[],
    { minHops, maxHops }: { readonly minHops: number; readonly maxHops: number },
  ): SearchResult {
    const marks = this.#marks;
    const queue = this.#queue;
    const denseThreshold = marks.length * MIN_FRACTION_FOR_ROW_ORDER;
    let end = enqueueStarts(starts, marks, queue);
    try {
      const levelOffsets = [0, end];
      let bottomUpSteps = 0;
      for (let hop = 0; hop < maxHops && levelOffsets[hop] < end && end < marks.length; hop++) {
        const first = levelOffsets[hop];
        const last = end;
        const mark = 1 + (hop % MARK_CYCLE);
        const nextMark = 1 + ((hop + 1) % MARK_CYCLE);
        if (last - first > denseThreshold && hop < MARK_CYCLE)
          listMarked(marks, mark, mark, queue.subarray(first, last));
        for (const { forward, backward } of adjacencyPairs) {
          if (forward.shift > 0) end = stepSparse(forward, marks, queue, first, last, end, nextMark);
          else if (prefersBottomUp(forward, queue, first, last, marks.length - end)) {
            end = stepBottomUp(backward, marks, queue, end, mark, nextMark);
            bottomUpSteps++;
          } else end = stepTopDown(forward, marks, queue, first, last, end, nextMark);
        }
        levelOffsets.push(end);
      }
      return this.#collectResult(levelOffsets, minHops, bottomUpSteps);
    } finally {
      if (end > denseThreshold) marks.fill(0);
      else for (let index = 0; index < end; index++) marks[queue[index]] = 0;
    }
  }

  /** The vertices at distance d lie in the queue from `levels[d]` up to `levels[d + 1]`. */
  #collectResult(levelOffsets: readonly number[], minHops: number, bottomUpSteps: number): SearchResult {
    const maxDistance = levelOffsets.length - 2;
    const first = levelOffsets[Math.min(minHops, maxDistance + 1)];
    const count = levelOffsets[maxDistance + 1] - first;
    const vertices = new Int32Array(count);
    const distances = new Int32Array(count);
    if (count > this.#marks.length * MIN_FRACTION_FOR_ROW_ORDER && maxDistance < MARK_CYCLE) {
      listMarked(this.#marks, minHops + 1, MARK_CYCLE, vertices);
      readDistances(this.#marks, vertices, distances);
    } else copyLevels(this.#queue, levelOffsets, minHops, vertices, distances);
    return { vertices, distances, bottomUpSteps };
  }
}

function enqueueStarts(starts: ArrayLike<number>, marks: Uint8Array, queue: Int32Array): number {
  let end = 0;
  for (let index = 0; index < starts.length; index++) {
    if (marks[starts[index]] !== 0) continue;
    marks[starts[index]] = 1;
    queue[end++] = starts[index];
  }
  return end;
}

/** Lists the vertices whose mark is from `low` to `high`, in ascending order and without a branch to mispredict. */
function listMarked(marks: Uint8Array, low: number, high: number, output: Int32Array): void {
  let count = 0;
  for (let vertex = 0; vertex < marks.length && count < output.length; vertex++) {
    output[count] = vertex;
    count += ~((marks[vertex] - low) | (high - marks[vertex])) >>> 31;
  }
}

function readDistances(marks: Uint8Array, vertices: Int32Array, distances: Int32Array): void {
  for (let index = 0; index < vertices.length; index++) distances[index] = marks[vertices[index]] - 1;
}

function copyLevels(
  queue: Int32Array,
  levelOffsets: readonly number[],
  minHops: number,
  vertices: Int32Array,
  distances: Int32Array,
): void {
  let count = 0;
  for (let distance = minHops; distance + 1 < levelOffsets.length; distance++) {
    for (let index = levelOffsets[distance], last = levelOffsets[distance + 1]; index < last; index++) {
      vertices[count] = queue[index];
      distances[count++] = distance;
    }
  }
}

/**
 * Compares the estimated costs. A bottom-up step stops at each vertex's first edge from the frontier, so it is cheaper
 * when the frontier has many edges.
 */
function prefersBottomUp(
  { offsets, targets }: EdgeList,
  queue: Int32Array,
  first: number,
  last: number,
  unreachedCount: number,
): boolean {
  const vertexCount = offsets.length - 1;
  if (last - first < vertexCount / 256) return false;
  let frontierEdges = 0;
  for (let index = first; index < last; index++)
    frontierEdges += offsets[queue[index] + 1] - offsets[queue[index]];
  const expectedProbeCount = targets.length / Math.max(vertexCount, frontierEdges);
  return (
    vertexCount + unreachedCount * (VERTEX_COST + expectedProbeCount) <
    frontierEdges + (last - first) * VERTEX_COST
  );
}

function stepTopDown(
  { offsets, targets }: EdgeList,
  marks: Uint8Array,
  queue: Int32Array,
  first: number,
  last: number,
  queueLength: number,
  nextMark: number,
): number {
  let end = queueLength;
  for (let index = first; index < last; index++) {
    const vertex = queue[index];
    for (let edge = offsets[vertex], stop = offsets[vertex + 1]; edge < stop; edge++) {
      const target = targets[edge];
      const mark = marks[target];
      // Branch-free, since whether a target is new is unpredictable.
      const isNew = (mark - 1) >> 31;
      marks[target] = mark | (nextMark & isNew);
      queue[end] = target;
      end -= isNew;
    }
  }
  return end;
}

/** Marks wrap around safely: a vertex of an earlier level has no edge to an unvisited vertex. */
function stepBottomUp(
  { offsets, targets }: EdgeList,
  marks: Uint8Array,
  queue: Int32Array,
  queueLength: number,
  mark: number,
  nextMark: number,
): number {
  let end = queueLength;
  for (let vertex = 0; vertex < marks.length; vertex++) {
    if (marks[vertex] !== 0) continue;
    for (let edge = offsets[vertex], stop = offsets[vertex + 1]; edge < stop; edge++) {
      if (marks[targets[edge]] !== mark) continue;
      marks[vertex] = nextMark;
      queue[end++] = vertex;
      break;
    }
  }
  return end;
}

function stepSparse(
  { shift, offsets, targets, sources }: EdgeList,
  marks: Uint8Array,
  queue: Int32Array,
  first: number,
  last: number,
  queueLength: number,
  nextMark: number,
): number {
  let end = queueLength;
  for (let index = first; index < last; index++) {
    const vertex = queue[index];
    for (let edge = offsets[vertex >> shift], stop = offsets[(vertex >> shift) + 1]; edge < stop; edge++) {
      if (sources[edge] !== vertex || marks[targets[edge]] !== 0) continue;
      marks[targets[edge]] = nextMark;
      queue[end++] = targets[edge];
    }
  }
  return end;
}
