// The order in which a pattern's parts are joined. The optimizer reorders joins, so this order only avoids cross
// products and decides where an expansion starts.
import type { GraphView } from '../graph-view.ts';
import type { Term } from '../syntax.ts';
import { type QueryEdge, type QueryGraph, type QueryNode, SIDES, type Side } from './query-graph.ts';

/** The node whose row stores the edge, if the pattern matches one reference. A step from there has one target. */
export function findStoringSide(edge: QueryEdge, graph: GraphView): Side | undefined {
  const [orientation] = edge.orientations;
  if (edge.orientations.length !== 1 || edge.path.over) return undefined;
  return SIDES.find((side) => graph.isStoredAt(orientation.edges, orientation[`${side}Endpoint`]));
}

/** Whether a conjunct selects `node` by the value of a property. */
export function isAnchored({ name }: QueryNode, { conjuncts }: QueryGraph): boolean {
  const isProperty = (term: Term): boolean =>
    term.kind === 'property' && term.operand.kind === 'variable' && term.operand.name === name;
  return conjuncts.some((conjunct) => {
    if (conjunct.kind === 'binary') return conjunct.operator === 'IN' && isProperty(conjunct.left);
    if (conjunct.kind !== 'compare' || conjunct.operator !== '=') return false;
    const { left, right } = conjunct;
    return (isProperty(left) && right.kind !== 'property') || (isProperty(right) && left.kind !== 'property');
  });
}

/** The node from which to start when no edge touches a node that has a value. */
export function chooseStartNode(
  edges: Iterable<QueryEdge>,
  queryGraph: QueryGraph,
  graph: GraphView,
): QueryNode {
  const nodes = [...edges].flatMap(({ left, right }) => [left, right]);
  const anchor = nodes.find((node) => isAnchored(node, queryGraph));
  const [first] = edges;
  return anchor ?? first[findStoringSide(first, graph) ?? 'left'];
}

/** The next edge among those that touch a node that has a value. */
export function chooseEdge(
  edges: Iterable<QueryEdge>,
  getAvailability: (node: QueryNode) => 'local' | 'outer' | undefined,
  graph: GraphView,
): QueryEdge | undefined {
  const getRank = (edge: QueryEdge): number => {
    const ends = SIDES.map((side) => getAvailability(edge[side]));
    if (!ends.some(Boolean)) return Number.POSITIVE_INFINITY;
    const storingSide = findStoringSide(edge, graph);
    const isFunctional = storingSide && getAvailability(edge[storingSide]) === 'local';
    if (edge.hops) return isFunctional ? 2 : 5;
    if (!ends.includes('local')) return 4;
    return ends.every(Boolean) ? 0 : isFunctional ? 1 : 3;
  };
  let best: QueryEdge | undefined;
  let bestRank = Number.POSITIVE_INFINITY;
  for (const edge of edges) {
    const rank = getRank(edge);
    if (rank < bestRank) [best, bestRank] = [edge, rank];
  }
  return best;
}
