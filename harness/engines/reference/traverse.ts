import type { TraversalNode } from '../../plan/nodes.ts';
import { selectMatchingRows } from './operators.ts';
import { type Relation, selectRows } from './relation.ts';
import type { Store, StoredGraph } from './store.ts';

/** Breadth-first search from all starts at once. `input` is the result that `startFrom` names, if any. */
export async function executeTraversal(
  node: TraversalNode,
  input: Relation,
  store: Store,
  checkAbort: () => Promise<void>,
): Promise<Relation> {
  const graph = store.graph(node.graph);
  const edgeSets = await Promise.all([
    ...(node.direction === 'IN' ? [] : node.labels.map(graph.outgoing)),
    ...(node.direction === 'OUT' ? [] : node.labels.map(graph.incoming)),
  ]);
  const isSeen = new Uint8Array(graph.vertices.rowCount);
  const queue: number[] = [];
  const distances: number[] = [];
  const visit = (vertex: number, distance: number): void => {
    if (isSeen[vertex]) return;
    isSeen[vertex] = 1;
    queue.push(vertex);
    distances.push(distance);
  };
  for (const start of await getStartRows(node, input, graph, checkAbort)) visit(start, 0);
  for (let queueIndex = 0; queueIndex < queue.length && distances[queueIndex] < node.maxHops; queueIndex++) {
    for (const adjacencyLists of edgeSets) {
      for (const neighbor of adjacencyLists[queue[queueIndex]] ?? [])
        visit(neighbor, distances[queueIndex] + 1);
    }
  }
  const meetsMinHops = (_: number, index: number): boolean => distances[index] >= node.minHops;
  const reached = selectRows(graph.vertices, queue.filter(meetsMinHops));
  return {
    rowCount: reached.rowCount,
    column: async (name) =>
      name === node.distanceAs ? distances.filter(meetsMinHops) : reached.column(name),
  };
}

async function getStartRows(
  { startFilter, startFrom }: TraversalNode,
  input: Relation,
  graph: StoredGraph,
  checkAbort: () => Promise<void>,
): Promise<number[]> {
  const filteredRows = startFilter && (await selectMatchingRows(graph.vertices, startFilter, checkAbort));
  if (!startFrom) return filteredRows ?? [];
  const rowsByKey = await graph.rowsByKey();
  const keys = Array.from(await input.column(startFrom.column));
  const inputRows = new Set(keys.map((key) => rowsByKey.get(key)).filter((row) => row !== undefined));
  return filteredRows ? filteredRows.filter((row) => inputRows.has(row)) : [...inputRows];
}
