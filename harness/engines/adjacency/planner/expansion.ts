import { getStoredColumn, getTable } from '../../../catalog/dataset.ts';
import { findDomain } from './domains.ts';

import type { ExpandAtom, Pattern, Variable } from './pattern.ts';
import type { Sample } from './sampler.ts';
import type { Move, Ordering, State, SubplanPlanner } from './search-space.ts';
import { estimateRandomReadCost } from './statistics.ts';

/** An unbounded expansion is estimated with this many hops. */
const MAX_ESTIMATED_HOPS = 8;
/** Nanoseconds. */
const COSTS = { search: 30, vertex: 6, edge: 3, heapOperation: 100, pathList: 150 };
const DEFAULT_VERTEX_COUNT = 10_000;

/** The move that expands `atom` from a bound endpoint, or none if it cannot start yet. */
export function listExpansions(
  atom: ExpandAtom,
  { bindings, calls }: State,
  planner: SubplanPlanner,
): Move[] {
  const { start, end, outputs, mode, minHops, maxHops = MAX_ESTIMATED_HOPS, edges } = atom;
  const hasPath = outputs.vertices !== undefined || outputs.edges !== undefined;
  const isReversed = !bindings.has(start.name);
  // The tie-break between equal paths, and the rounding of a cost, follow the direction of the search.
  if (isReversed && (!bindings.has(end.name) || hasPath || mode === 'cheapest')) return [];
  const hasBothEnds = !isReversed && bindings.has(end.name);
  const vertexCount = estimateVertexCount(edges, planner);
  const orderEdges = (endpoint: number, expandedVertices: number, sample?: Sample): Ordering => {
    const binding = { distinctCount: vertexCount, assignmentCount: expandedVertices, sample };
    const boundEndpoint = new Map([[(edges.outputs[endpoint] as Variable).name, binding]]);
    return planner.orderPattern(edges, boundEndpoint, expandedVertices);
  };
  const from = Number(isReversed);
  const firstHop = orderEdges(from, 1, bindings.get((isReversed ? end : start).name)?.sample);
  // An edge leads to a vertex in proportion to its degree, so later hops fan out more than the mean.
  const sample = firstHop.bindings.get((edges.outputs[1 - from] as Variable).name)?.sample;
  const laterDegree = orderEdges(from, 1, sample).matchCount;
  const degree = (firstHop.matchCount + laterDegree) / 2;

  let expandedVertices = 0;
  let pathCount = Number(minHops === 0);
  const isBidirectional = hasBothEnds && mode === 'shortest' && !hasPath;
  for (let hop = 1, frontier = 1; hop <= Math.min(maxHops, MAX_ESTIMATED_HOPS); hop++) {
    expandedVertices += frontier;
    frontier *= hop === 1 ? firstHop.matchCount : laterDegree;
    if (mode !== 'trail') frontier = Math.min(frontier, Math.max(0, vertexCount - expandedVertices));
    if (hop >= minHops) pathCount += frontier;
  }
  if (isBidirectional)
    expandedVertices = Math.min(expandedVertices, 2 + 2 * Math.sqrt(vertexCount / Math.max(1, degree)));
  const loadedVertices = Math.max(1, Math.min(vertexCount, calls * expandedVertices));
  const [forward, backward] = [0, 1].map((endpoint) => orderEdges(endpoint, loadedVertices));
  const rowCount = Math.max(1e-3, hasBothEnds ? pathCount / vertexCount : pathCount);
  const isLocal = bindings.get((isReversed ? end : start).name)?.isSequential === true && degree <= 2;
  const vertexCost =
    COSTS.vertex +
    (isLocal ? 0 : 2 * estimateRandomReadCost(vertexCount)) +
    degree * COSTS.edge +
    (mode === 'cheapest' ? COSTS.heapOperation : 0);
  const searchCost =
    COSTS.search + expandedVertices * vertexCost + rowCount * (hasPath ? COSTS.pathList : COSTS.edge);
  const endpointBinding = { distinctCount: vertexCount, isSequential: isLocal };
  return [
    {
      operation: {
        kind: 'expand',
        atom,
        isReversed,
        forwardSteps: forward.steps,
        backwardSteps: backward.steps,
      },
      atoms: [atom],
      cost: calls * searchCost + (isReversed ? backward : forward).cost,
      iterations: rowCount,
      rowCount,
      bindings: [start, end, ...Object.values(outputs)].map(({ name }) => [name, endpointBinding]),
    },
  ];
}

function estimateVertexCount(edges: Pattern, { dataset }: SubplanPlanner): number {
  const domain = findDomain(edges, edges.outputs[0], dataset);
  if (!domain) return DEFAULT_VERTEX_COUNT;
  return Math.max(
    1,
    getStoredColumn(getTable(dataset, domain.table), domain.column).statistics.distinctCount,
  );
}
