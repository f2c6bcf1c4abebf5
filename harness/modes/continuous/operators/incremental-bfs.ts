import type { Value } from '../../../common/values.ts';
import { ensureCapacity } from '../../../execution/capacity.ts';
import type { TraversalNode } from '../../../plan/nodes.ts';
import type { Dictionary } from '../store/dictionary.ts';
import { NumberSet } from '../store/number-set.ts';
import { NO_ROW, type RowIndex } from '../store/row-index.ts';
import { RowStore } from '../store/row-store.ts';
import {
  type BufferingOperator,
  type ChangeStream,
  createNullRow,
  type Sink,
  StatefulOperator,
} from './change-stream.ts';

export type SearchOptions = Pick<
  TraversalNode,
  'startFilter' | 'startFrom' | 'minHops' | 'maxHops' | 'distanceAs'
>;

export const BFS_COLUMNS = ['vertex', 'distance'] as const;

/** The counters of each key: its rows in the vertex table, those that pass `startFilter`, and those in `startFrom`. */
export const ROLES = { vertex: 0, filtered: 1, listed: 2 } as const;
/** The offsets of a vertex's current and last emitted distances, and the size of its state. */
const [DISTANCE, EMITTED_DISTANCE, STRIDE] = [3, 4, 5];
export const UNREACHABLE = 0x7fffffff;

/**
 * Maintains each vertex's shortest distance from the start vertices, up to `maxHops`. On `flush`, vertices that lost
 * their last shortest path are invalidated, and a BFS then relaxes distances from the changed vertices. The cost is
 * proportional to those vertices and their edges. An edge counts only while both endpoints exist.
 */
export class IncrementalBfs extends StatefulOperator implements ChangeStream, BufferingOperator {
  readonly #node: SearchOptions;
  /** A key's weight is its reference count, over roles and edges. */
  readonly #keys: RowStore;
  readonly #edges: RowStore;
  readonly #outgoing: RowIndex;
  readonly #incoming: RowIndex;
  #vertexState = new Float64Array(0);
  readonly #recheckVertices = new NumberSet();
  readonly #dirtyVertices = new NumberSet();
  /** By distance, the vertices that have yet to be expanded. */
  readonly #frontiers = new Map<number, number[]>();
  readonly #row = createNullRow(2);

  constructor(dictionary: Dictionary, node: SearchOptions) {
    super();
    this.#node = node;
    this.#keys = new RowStore(dictionary, [0]);
    this.#edges = new RowStore(dictionary, [0, 1]);
    this.#outgoing = this.#edges.createIndex([0]);
    this.#incoming = this.#edges.createIndex([1]);
  }

  getColumnIndex(column: string): number {
    return (BFS_COLUMNS as readonly string[]).indexOf(column);
  }

  updateRoleCount(role: number, key: Value, weight: number): void {
    if (key === null) return;
    const vertex = this.#addKeyReference(key, weight);
    this.#vertexState[vertex * STRIDE + role] += weight;
    this.#recheckVertices.add(vertex);
  }

  updateEdge(fromKey: Value, toKey: Value, weight: number): void {
    const from = this.#addKeyReference(fromKey, weight);
    const to = this.#addKeyReference(toKey, weight);
    this.#row[0] = from;
    this.#row[1] = to;
    this.#edges.addWeightOrRemove(this.#edges.intern(this.#row), weight);
    const candidateDistance = this.#getDistance(from) + 1;
    if (candidateDistance > this.#node.maxHops || candidateDistance > UNREACHABLE) return;
    if (weight > 0 ? candidateDistance < this.#getDistance(to) : candidateDistance === this.#getDistance(to))
      this.#recheckVertices.add(to);
  }

  flush(): void {
    const dirtyVertices = this.#dirtyVertices;
    while (this.#recheckVertices.size > 0) this.#invalidateDistance(this.#recheckVertices.pop());
    let level = UNREACHABLE;
    for (let index = 0; index < dirtyVertices.size; index++) {
      const distance = this.#findMinDistance(dirtyVertices.at(index), 0);
      if (this.#relaxVertex(dirtyVertices.at(index), distance)) level = Math.min(level, distance);
    }
    for (; this.#frontiers.size > 0; level++) this.#expandFrontier(level);
    while (dirtyVertices.size > 0) this.#emitDistanceChange(dirtyVertices.pop());
  }

  replay(sink: Sink): void {
    this.#keys.visit((vertex) =>
      this.#emitRow(vertex, this.#vertexState[vertex * STRIDE + EMITTED_DISTANCE], 1, sink),
    );
  }

  #addKeyReference(key: Value, weight: number): number {
    const keys = this.#keys;
    const { size } = keys;
    this.#row[0] = key;
    const vertex = keys.intern(this.#row);
    if (keys.size > size) {
      this.#vertexState = ensureCapacity(this.#vertexState, (vertex + 1) * STRIDE);
      this.#vertexState.fill(UNREACHABLE, vertex * STRIDE + DISTANCE, (vertex + 1) * STRIDE);
    }
    keys.addWeight(vertex, weight);
    if (keys.getWeight(vertex) === 0) this.#dirtyVertices.add(vertex);
    return vertex;
  }

  #getDistance(vertex: number): number {
    return this.#vertexState[vertex * STRIDE + DISTANCE];
  }

  /** The minimum distance of `vertex` through its in-neighbors. The search stops on reaching `targetDistance`. */
  #findMinDistance(vertex: number, targetDistance: number): number {
    const { startFilter, startFrom, maxHops } = this.#node;
    const vertexState = this.#vertexState;
    const base = vertex * STRIDE;
    if (vertexState[base + ROLES.vertex] === 0) return UNREACHABLE;
    if (
      (!startFilter || vertexState[base + ROLES.filtered] > 0) &&
      (!startFrom || vertexState[base + ROLES.listed] > 0)
    ) {
      return 0;
    }
    let minDistance = UNREACHABLE;
    let edge = this.#incoming.findJoinMatchByCode(vertex);
    for (; edge !== NO_ROW && minDistance > targetDistance; edge = this.#incoming.getNextRow(edge)) {
      minDistance = Math.min(
        minDistance,
        this.#getDistance(this.#edges.cells[edge * this.#edges.stride]) + 1,
      );
    }
    return minDistance <= maxHops ? minDistance : UNREACHABLE;
  }

  /** Resets a distance that no in-neighbor supports, and queues the out-neighbors that may depend on it. */
  #invalidateDistance(vertex: number): void {
    const distance = this.#getDistance(vertex);
    this.#dirtyVertices.add(vertex);
    if (distance === UNREACHABLE || this.#findMinDistance(vertex, distance) <= distance) return;
    this.#vertexState[vertex * STRIDE + DISTANCE] = UNREACHABLE;
    if (distance === this.#node.maxHops) return;
    for (
      let edge = this.#outgoing.findJoinMatchByCode(vertex);
      edge !== NO_ROW;
      edge = this.#outgoing.getNextRow(edge)
    ) {
      const neighbor = this.#edges.cells[edge * this.#edges.stride + 1];
      if (this.#getDistance(neighbor) > distance && this.#getDistance(neighbor) !== UNREACHABLE)
        this.#recheckVertices.add(neighbor);
    }
  }

  #relaxVertex(vertex: number, distance: number): boolean {
    if (distance >= this.#getDistance(vertex) || this.#vertexState[vertex * STRIDE + ROLES.vertex] === 0)
      return false;
    this.#vertexState[vertex * STRIDE + DISTANCE] = distance;
    this.#dirtyVertices.add(vertex);
    if (distance === this.#node.maxHops) return true;
    const level = this.#frontiers.get(distance);
    if (level) level.push(vertex);
    else this.#frontiers.set(distance, [vertex]);
    return true;
  }

  #expandFrontier(level: number): void {
    for (const vertex of this.#frontiers.get(level) ?? []) {
      if (this.#getDistance(vertex) !== level) continue;
      for (
        let edge = this.#outgoing.findJoinMatchByCode(vertex);
        edge !== NO_ROW;
        edge = this.#outgoing.getNextRow(edge)
      ) {
        this.#relaxVertex(this.#edges.cells[edge * this.#edges.stride + 1], level + 1);
      }
    }
    this.#frontiers.delete(level);
  }

  #emitDistanceChange(vertex: number): void {
    const { minHops, distanceAs } = this.#node;
    const oldDistance = this.#vertexState[vertex * STRIDE + EMITTED_DISTANCE];
    let newDistance = this.#getDistance(vertex);
    if (newDistance < minHops) newDistance = UNREACHABLE;
    // Without `distanceAs`, a change of distance is not visible in the output.
    else if (newDistance !== UNREACHABLE && distanceAs === undefined) newDistance = 0;
    if (oldDistance !== newDistance) {
      this.#vertexState[vertex * STRIDE + EMITTED_DISTANCE] = newDistance;
      this.#emitRow(vertex, oldDistance, -1, this.emit);
      this.#emitRow(vertex, newDistance, 1, this.emit);
    }
    if (this.#keys.getWeight(vertex) === 0) this.#keys.remove(vertex);
  }

  #emitRow(vertex: number, distance: number, weight: number, sink: Sink): void {
    if (distance === UNREACHABLE) return;
    this.#row[0] = this.#keys.getValue(vertex, 0);
    this.#row[1] = distance;
    sink(this.#row, weight);
  }
}
