import type { DegreeStatistics } from '../../catalog/dataset.ts';
import { createSeededRandom } from '../../common/random.ts';
import type { AdjacencyList } from './adjacency.ts';

const MAX_HOPS = 64;
const MAX_SEARCHES = 256;
const FULL_DEPTH_SEARCHES = 2;
const MAX_EDGE_BUDGET = 4_000_000;

/** `vertexCount` also counts the vertices that no edge of this label touches. */
export function computeDegreeStatistics(adjacency: AdjacencyList, vertexCount: number): DegreeStatistics {
  const { offsets, targets } = adjacency;
  const activeVertices = new Int32Array(offsets.length);
  let [activeCount, max, sumOfSquares] = [0, 0, 0];
  for (let vertex = 0; vertex + 1 < offsets.length; vertex++) {
    const degree = offsets[vertex + 1] - offsets[vertex];
    if (degree > 0) activeVertices[activeCount++] = vertex;
    max = Math.max(max, degree);
    sumOfSquares += degree * degree;
  }
  const count = Math.max(vertexCount, 1);
  const mean = targets.length / count;
  return {
    mean,
    max,
    deviation: Math.sqrt(Math.max(0, sumOfSquares / count - mean * mean)),
    activeShare: activeCount / count,
    growth: sampleGrowth(adjacency, activeVertices.subarray(0, activeCount)),
  };
}

/**
 * Returns the mean BFS frontier size at each hop. Search n may visit `edgeBudget / n` edges, so early hops get more
 * samples. Its depth is fixed in advance from earlier searches, because truncating large ones would bias the means.
 */
function sampleGrowth(adjacency: AdjacencyList, starts: Int32Array): number[] {
  const { offsets, targets } = adjacency;
  const random = createSeededRandom('growth');
  const edgeBudget = Math.min(MAX_EDGE_BUDGET, 4 * targets.length + 20_000);
  const [reachedByHop, edgesByHop, searchesByHop] = [0, 1, 2].map(() => new Float64Array(MAX_HOPS));
  const seenBits = new Int32Array((offsets.length >> 5) + 1);
  const frontierBits = new Int32Array(seenBits.length);
  const queue = new Int32Array(offsets.length);
  for (let search = 1; search <= Math.min(MAX_SEARCHES, starts.length); search++) {
    let depth = search <= FULL_DEPTH_SEARCHES ? MAX_HOPS : 1;
    for (let expectedEdges = edgesByHop[0] / searchesByHop[0]; depth < MAX_HOPS; depth++) {
      expectedEdges += edgesByHop[depth] / searchesByHop[depth];
      if (expectedEdges > edgeBudget / search) break;
    }
    queue[0] = starts[starts.length <= MAX_SEARCHES ? search - 1 : Math.floor(random() * starts.length)];
    seenBits[queue[0] >> 5] = 1 << queue[0];
    let [head, tail] = [0, 1];
    for (let hop = 0; hop < depth; hop++) {
      const frontier = queue.subarray(head, tail);
      // In vertex order, a large frontier reads the edges sequentially.
      if (4 * frontier.length > frontierBits.length) sortVertices(frontier, frontierBits);
      for (let index = 0; index < frontier.length; index++)
        edgesByHop[hop] += offsets[frontier[index] + 1] - offsets[frontier[index]];
      [head, tail] = [tail, expandFrontier(adjacency, frontier, seenBits, queue, tail)];
      reachedByHop[hop] += tail - head;
      searchesByHop[hop]++;
    }
    for (let index = 0; index < tail; index++) seenBits[queue[index] >> 5] = 0;
  }
  const hopCount = reachedByHop.findLastIndex((count) => count > 0) + 1;
  return Array.from(reachedByHop.subarray(0, hopCount), (count, hop) => count / searchesByHop[hop]);
}

/**
 * Appends the unseen neighbors of `frontier` to `queue` from `tail`, and returns the new tail. It has no branch on
 * whether a vertex was seen, which would be unpredictable, so `queue` needs one spare element.
 */
function expandFrontier(
  { offsets, targets }: AdjacencyList,
  frontier: Int32Array,
  seenBits: Int32Array,
  queue: Int32Array,
  tail: number,
): number {
  let size = tail;
  for (let index = 0; index < frontier.length; index++) {
    const end = offsets[frontier[index] + 1];
    for (let edge = offsets[frontier[index]]; edge < end; edge++) {
      const target = targets[edge];
      const word = seenBits[target >> 5];
      queue[size] = target;
      size += (~word >>> target) & 1;
      seenBits[target >> 5] = word | (1 << target);
    }
  }
  return size;
}

/** Sorts distinct vertices in linear time. `bits` has a zero for each vertex, before and after. */
function sortVertices(vertices: Int32Array, bits: Int32Array): void {
  for (let index = 0; index < vertices.length; index++) bits[vertices[index] >> 5] |= 1 << vertices[index];
  let size = 0;
  for (let index = 0; index < bits.length; index++) {
    for (let word = bits[index]; word !== 0; word &= word - 1)
      vertices[size++] = 32 * index + 31 - Math.clz32(word & -word);
    bits[index] = 0;
  }
}
