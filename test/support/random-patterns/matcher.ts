// A brute-force matcher that shares no code with the product.
import type { Edge, Graph, Vertex } from './graph.ts';

export interface NodePattern {
  name: string;
  label?: string;
}

export interface EdgePattern {
  /** Empty for any type. */
  types: string[];
  direction: '->' | '<-' | '-';
  minHops: number;
  maxHops: number;
}

export interface PathPattern {
  name?: string;
  nodes: NodePattern[];
  edges: EdgePattern[];
  selector?: 'shortestPath' | 'allShortestPaths';
}

/** A path variable holds its length. */
export type Binding = Record<string, Vertex | number | null>;

export class TooManyMatches extends Error {}

const MAX_STEPS = 30_000;

/** Every extension of `bindings` that matches `paths` with no edge used twice. */
export function matchPaths(graph: Graph, paths: PathPattern[], bindings: Binding[]) {
  let stepCount = 0;
  function* walk(
    pattern: EdgePattern,
    from: Vertex,
    used: Edge[],
    hops: number,
  ): Generator<[Vertex, Edge[]]> {
    if (++stepCount > MAX_STEPS) throw new TooManyMatches();
    if (hops >= pattern.minHops) yield [from, used];
    if (hops >= pattern.maxHops) return;
    for (const edge of graph.edges) {
      if (used.includes(edge) || (pattern.types.length > 0 && !pattern.types.includes(edge.type))) continue;
      if (pattern.direction !== '<-' && edge.source === from)
        yield* walk(pattern, edge.target, [...used, edge], hops + 1);
      else if (pattern.direction !== '->' && edge.target === from)
        yield* walk(pattern, edge.source, [...used, edge], hops + 1);
    }
  }
  function* walkShortest(
    { edges: [pattern], selector }: PathPattern,
    from: Vertex,
  ): Generator<[Vertex, Edge[]]> {
    const trails = [...walk({ ...pattern, minHops: 0 }, from, [], 0)];
    for (const end of graph.vertices) {
      const candidates = trails.filter(([vertex]) => vertex === end);
      const distance = Math.min(...candidates.map(([, edges]) => edges.length));
      const shortest = candidates.filter(
        ([, edges]) => edges.length === distance && distance >= pattern.minHops,
      );
      yield* selector === 'shortestPath' ? shortest.slice(0, 1) : shortest;
    }
  }
  function* visit(
    pathIndex: number,
    nodeIndex: number,
    vertex: Vertex,
    binding: Binding,
    used: Edge[],
    length: number,
  ): Generator<Binding> {
    const path = paths[pathIndex];
    const { name, label } = path.nodes[nodeIndex];
    if ((name in binding && binding[name] !== vertex) || (label && !vertex.labels.includes(label))) return;
    const extended = { ...binding, [name]: vertex };
    if (nodeIndex === path.edges.length)
      yield* start(pathIndex + 1, path.name ? { ...extended, [path.name]: length } : extended, used);
    else if (path.selector)
      for (const [end, edges] of walkShortest(path, vertex))
        yield* visit(pathIndex, 1, end, extended, used, edges.length);
    else
      for (const [end, edges] of walk(path.edges[nodeIndex], vertex, used, 0))
        yield* visit(pathIndex, nodeIndex + 1, end, extended, edges, length + edges.length - used.length);
  }
  function* start(pathIndex: number, binding: Binding, used: Edge[]): Generator<Binding> {
    if (pathIndex === paths.length) yield binding;
    else for (const vertex of graph.vertices) yield* visit(pathIndex, 0, vertex, binding, used, 0);
  }
  return bindings.map((binding) => [...start(0, binding, [])]);
}
