import TinyQueue from 'tinyqueue';
import { compareValues, type Value } from '../../../common/values.ts';
import type { PathMode } from '../../../plan/nodes.ts';
import type { KeyMap } from './key-maps.ts';
import type { Neighbors } from './neighbors.ts';
import { Rows } from './rows.ts';
import type { Run } from './run.ts';

export interface PathSpec {
  readonly mode: PathMode;
  readonly minHops: number;
  readonly maxHops: number;
  /** Whether the lists of vertices or edges are read, so that it matters which of equal paths is chosen. */
  readonly hasLists: boolean;
  /** Whether each vertex has one edge at most in one direction, so that without a cycle all paths are unique. */
  readonly isForest: boolean;
}

/** Vertices and edge ids are integers here: codes, or the numbers of a `ValueMap`. */
export interface PathGraph {
  readonly forward: Neighbors;
  /** Present if a search may run from both ends. */
  readonly backward?: Neighbors;
  readonly createVertexMap: () => KeyMap;
  readonly decodeVertex: (vertex: number) => Value;
  readonly decodeEdge: (id: number) => Value;
}

export const PATH_COLUMNS = ['end', 'length', 'cost', 'vertices', 'edges'] as const;
export const ANY_END = -1;

/** Up to this length a trail's edges are searched, and beyond it they are in a set. */
const MAX_SCANNED_EDGES = 32;
const MAX_FOREST_DEPTH = 64;
const MAX_DEPTH = 2 ** 30;

/** Finds the paths from one start at a time. Its rows are those paths, with `PATH_COLUMNS`. */
export class PathSearch extends Rows {
  readonly #spec: PathSpec;
  readonly #maxHops: number;
  readonly #graph: PathGraph;
  readonly #run: Run;
  readonly #visited?: KeyMap;
  #visitedBackward?: KeyMap;
  // By a vertex's number in `#visited`, or for a trail by its depth.
  readonly #vertices: number[] = [];
  readonly #hops: number[] = [];
  readonly #parents: number[] = [];
  readonly #parentEdges: number[] = [];
  readonly #positions: number[] = [];
  readonly #ends: number[] = [];

  constructor(spec: PathSpec, graph: PathGraph, run: Run) {
    super(spec.hasLists ? PATH_COLUMNS.length : 3, 'path search');
    this.#spec = spec;
    this.#maxHops = Math.min(spec.maxHops, MAX_DEPTH);
    this.#graph = graph;
    this.#run = run;
    if (spec.mode !== 'trail') this.#visited = graph.createVertexMap();
  }

  search(start: number, end: number): void {
    this.count = 0;
    const { mode } = this.#spec;
    if (this.#spec.isForest && this.#findForestPaths(start, end)) return;
    if (mode === 'trail') this.#findTrails(start, end);
    else if (mode === 'cheapest') this.#findCheapestPaths(start, end);
    else if (this.#graph.backward) this.#findDistance(start, end, this.#graph.backward);
    else this.#findShortestPaths(start, end);
  }

  #addPath(end: number, length: number, cost: number, entry: number): void {
    if (length < this.#spec.minHops) return;
    const row = this.count++;
    const { columns } = this;
    columns[0][row] = end;
    columns[1][row] = length;
    columns[2][row] = cost;
    if (!this.#spec.hasLists) return;
    const entries = this.#listPathEntries(entry);
    columns[3][row] = entries.map((step) => this.#graph.decodeVertex(this.#vertices[step]));
    columns[4][row] = entries.slice(1).map((step) => this.#graph.decodeEdge(this.#parentEdges[step]));
    this.#run.tick(8 * entries.length);
  }

  #listPathEntries(lastEntry: number): number[] {
    const entries: number[] = [];
    for (let entry = lastEntry; entry >= 0; entry = this.#parents[entry]) entries.push(entry);
    return entries.reverse();
  }

  #setEntry(entry: number, vertex: number, hops: number, parent: number, edge: number): void {
    this.#vertices[entry] = vertex;
    this.#hops[entry] = hops;
    this.#parents[entry] = parent;
    this.#parentEdges[entry] = edge;
  }

  /** Breadth-first with no record of visits. It gives up, and returns false, where there may be a cycle. */
  #findForestPaths(start: number, end: number): boolean {
    const { forward } = this.#graph;
    const { targets } = forward;
    const vertices = this.columns[0] as number[];
    const lengths = this.columns[1] as number[];
    vertices[0] = start;
    lengths[0] = 0;
    let count = 1;
    for (let index = 0; index < count && lengths[index] < this.#maxHops; index++) {
      if (lengths[index] === MAX_FOREST_DEPTH) return false;
      forward.seek(vertices[index]);
      for (let position = forward.start; position < forward.end; position++) {
        if (targets[position] < 0) continue;
        if (targets[position] === start) return false;
        vertices[count] = targets[position];
        lengths[count++] = lengths[index] + 1;
      }
    }
    this.#run.tick(count);
    const { minHops } = this.#spec;
    if (minHops === 0 && end === ANY_END) this.count = count;
    else {
      for (let index = 0; index < count; index++) {
        if (lengths[index] < minHops || (end !== ANY_END && vertices[index] !== end)) continue;
        vertices[this.count] = vertices[index];
        lengths[this.count++] = lengths[index];
      }
    }
    return true;
  }

  #findTrails(start: number, end: number): void {
    const { forward } = this.#graph;
    const [edges, positions, ends] = [this.#parentEdges, this.#positions, this.#ends];
    let deepEdges: Set<number> | undefined;
    let depth = 0;
    for (let vertex = start, edge = -1; ; ) {
      if (this.#spec.hasLists) this.#setEntry(depth, vertex, depth, depth - 1, edge);
      edges[depth] = edge;
      if (depth > MAX_SCANNED_EDGES) deepEdges = (deepEdges ?? new Set()).add(edge);
      if (end === ANY_END || vertex === end) this.#addPath(vertex, depth, 0, depth);
      if (depth < this.#maxHops) forward.seek(vertex);
      positions[depth] = forward.start;
      ends[depth] = depth < this.#maxHops ? forward.end : forward.start;
      this.#run.tick(2 + ends[depth] - positions[depth]);

      for (vertex = -1; vertex < 0; ) {
        if (positions[depth] === ends[depth]) {
          if (depth > MAX_SCANNED_EDGES) deepEdges?.delete(edges[depth]);
          if (--depth < 0) return;
          continue;
        }
        const position = positions[depth]++;
        vertex = forward.targets[position];
        edge = forward.ids[position];
        for (let index = Math.min(depth, MAX_SCANNED_EDGES); index > 0; index--)
          if (edges[index] === edge) vertex = -1;
        if (deepEdges?.has(edge)) vertex = -1;
      }
      depth++;
    }
  }

  /** Breadth-first. The queue is in the order of the least paths, so a vertex's first parent is on its least path. */
  #findShortestPaths(start: number, end: number): void {
    const { forward, decodeVertex, decodeEdge } = this.#graph;
    const { mode, hasLists } = this.#spec;
    const [visited, vertices, hops] = [this.#visited as KeyMap, this.#vertices, this.#hops];
    const predecessors: [parent: number, edge: number][][] | undefined =
      mode === 'all_shortest' ? [[]] : undefined;
    visited.clear();
    this.#setEntry(visited.insert(start), start, 0, -1, -1);
    const queue = [0];
    let maxHops = start === end ? 0 : this.#maxHops;
    for (let index = 0; index < queue.length && hops[queue[index]] < maxHops; index++) {
      const parent = queue[index];
      const childHops = hops[parent] + 1;
      const firstChild = queue.length;
      forward.seek(vertices[parent]);
      const { targets, ids, start: firstPosition, end: endPosition } = forward;
      this.#run.tick(2 + endPosition - firstPosition);
      for (let position = firstPosition; position < endPosition; position++) {
        const target = targets[position];
        if (target < 0) continue;
        const entry = visited.insert(target);
        if (entry === queue.length) {
          this.#setEntry(entry, target, childHops, parent, hasLists ? ids[position] : 0);
          queue.push(entry);
          predecessors?.push([]);
          if (target === end) maxHops = predecessors ? childHops : 0;
        } else if (hasLists && this.#parents[entry] === parent) {
          if (compareValues(decodeEdge(ids[position]), decodeEdge(this.#parentEdges[entry])) < 0)
            this.#parentEdges[entry] = ids[position];
        }
        if (predecessors && hops[entry] === childHops) predecessors[entry].push([parent, ids[position]]);
      }
      if (!hasLists || predecessors) continue;
      const children = queue
        .splice(firstChild)
        .sort((left, right) => compareValues(decodeVertex(vertices[left]), decodeVertex(vertices[right])));
      for (const child of children) queue.push(child);
    }
    for (let entry = 0; entry < queue.length; entry++) {
      if (end !== ANY_END && vertices[entry] !== end) continue;
      if (predecessors) this.#addAllPaths(entry, predecessors);
      else this.#addPath(vertices[entry], hops[entry], 0, entry);
    }
  }

  /** Tries every choice of predecessors from `last` back to the start. */
  #addAllPaths(last: number, predecessors: readonly (readonly [number, number])[][]): void {
    const stack = [{ entry: last, choice: 0 }];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      this.#run.tick(4);
      if (top.entry === 0) this.#addPath(this.#vertices[last], this.#hops[last], 0, last);
      const predecessor = predecessors[top.entry][top.choice++];
      if (!predecessor) stack.pop();
      else {
        [this.#parents[top.entry], this.#parentEdges[top.entry]] = predecessor;
        stack.push({ entry: predecessor[0], choice: 0 });
      }
    }
  }

  /** Bidirectional: each round extends the side with the smaller frontier by one hop. */
  #findDistance(start: number, end: number, backward: Neighbors): void {
    if (start === end) {
      this.#addPath(end, 0, 0, 0);
      return;
    }
    this.#visitedBackward ??= this.#graph.createVertexMap();
    const sides = [
      { neighbors: this.#graph.forward, visited: this.#visited as KeyMap, frontier: [start] },
      { neighbors: backward, visited: this.#visitedBackward, frontier: [end] },
    ];
    for (const { visited, frontier } of sides) {
      visited.clear();
      visited.insert(frontier[0]);
    }
    for (let length = 1; length <= this.#maxHops; length++) {
      if (sides[1].frontier.length < sides[0].frontier.length) sides.reverse();
      const [{ neighbors, visited, frontier }, other] = sides;
      if (frontier.length === 0) return;
      const nextFrontier: number[] = [];
      for (const vertex of frontier) {
        neighbors.seek(vertex);
        this.#run.tick(2 + neighbors.end - neighbors.start);
        for (let position = neighbors.start; position < neighbors.end; position++) {
          const target = neighbors.targets[position];
          if (target < 0 || visited.size !== visited.insert(target)) continue;
          if (other.visited.find(target) >= 0) {
            this.#addPath(end, length, 0, 0);
            return;
          }
          nextFrontier.push(target);
        }
      }
      sides[0].frontier = nextFrontier;
    }
  }

  /** Dijkstra's algorithm on (cost, hops). */
  #findCheapestPaths(start: number, end: number): void {
    const { forward } = this.#graph;
    const [visited, vertices, hops] = [this.#visited as KeyMap, this.#vertices, this.#hops];
    const costs = [0];
    visited.clear();
    this.#setEntry(visited.insert(start), start, 0, -1, -1);
    const queue = new TinyQueue(
      [{ entry: 0, cost: 0, length: 0 }],
      (left, right) => compareValues(left.cost, right.cost) || left.length - right.length,
    );
    for (let item = queue.pop(); item; item = queue.pop()) {
      const { entry: parent, cost, length } = item;
      if (!Object.is(cost, costs[parent]) || length !== hops[parent]) continue;
      if (end === ANY_END || vertices[parent] === end) this.#addPath(vertices[parent], length, cost, parent);
      if (vertices[parent] === end) return;
      forward.seek(vertices[parent]);
      const { targets, ids, weights } = forward as Required<Neighbors>;
      this.#run.tick(8 + forward.end - forward.start);
      for (let position = forward.start; position < forward.end; position++) {
        const entry = visited.insert(targets[position]);
        const newCost = cost + weights[position];
        if (entry < costs.length && newCost > costs[entry]) continue;
        const order =
          entry === costs.length ? -1 : compareValues(newCost, costs[entry]) || length + 1 - hops[entry];
        if (
          order > 0 ||
          (order === 0 && !(this.#spec.hasLists && this.#precedes(parent, ids[position], entry)))
        )
          continue;
        this.#setEntry(entry, targets[position], length + 1, parent, ids[position]);
        costs[entry] = newCost;
        if (order < 0) queue.push({ entry, cost: newCost, length: length + 1 });
      }
    }
  }

  /** Whether the path through `parent` and `edge` is less than the equally long path that `entry` has. */
  #precedes(parent: number, edge: number, entry: number): boolean {
    const { decodeVertex, decodeEdge } = this.#graph;
    if (parent === this.#parents[entry])
      return compareValues(decodeEdge(edge), decodeEdge(this.#parentEdges[entry])) < 0;
    const [left, right] = [parent, this.#parents[entry]].map((last) =>
      this.#listPathEntries(last).map((step) => decodeVertex(this.#vertices[step])),
    );
    return compareValues(left, right) < 0;
  }
}
