import { HifunError } from '../../../common/errors.ts';
import { ensureCapacity } from '../../../execution/capacity.ts';
import type { Codes } from '../storage/arrays.ts';
import { ABSENT_CODE } from '../storage/structures.ts';
import type { KeyMap } from './key-maps.ts';
import type { MemoryUser, Run } from './run.ts';

/** After `seek`, the edges of the vertex lie from `start` up to `end` in the arrays. A negative target is no edge. */
export interface Neighbors {
  readonly start: number;
  readonly end: number;
  readonly targets: Codes;
  readonly ids: Codes;
  readonly weights?: Float64Array;
  seek(vertex: number): void;
}

/** Edges that are an index of a table. Without `offsets` they are a reference: one edge at the vertex's position. */
export class StoredNeighbors implements Neighbors {
  start = 0;
  end = 0;
  readonly targets: Codes;
  readonly ids: Codes;
  readonly #offsets?: Int32Array;

  constructor(targets: Codes, ids: Codes, offsets?: Int32Array) {
    this.targets = targets;
    this.ids = ids;
    this.#offsets = offsets;
  }

  seek(vertex: number): void {
    this.start = this.#offsets ? this.#offsets[vertex + 1] : vertex;
    this.end = this.#offsets ? this.#offsets[vertex + 2] : vertex + 1;
  }
}

/** Edges that a subplan computes, for each vertex when a search first reaches it. */
export class ComputedNeighbors implements Neighbors, MemoryUser {
  readonly operator = 'path search';
  start = 0;
  end = 0;
  targets = new Int32Array(16);
  ids = new Int32Array(16);
  weights = new Float64Array(16);
  readonly #loadedVertices: KeyMap;
  readonly #offsets = [0];
  readonly #loadEdges: (vertex: number, neighbors: ComputedNeighbors) => void;
  #edgeCount = 0;

  /** `loadEdges` calls `addEdge` for each edge of the vertex. */
  constructor(
    loadedVertices: KeyMap,
    loadEdges: (vertex: number, neighbors: ComputedNeighbors) => void,
    run: Run,
  ) {
    this.#loadedVertices = loadedVertices;
    this.#loadEdges = loadEdges;
    run.track(this);
  }

  get byteSize(): number {
    return 16 * this.targets.length;
  }

  seek(vertex: number): void {
    const entry = this.#loadedVertices.insert(vertex);
    if (entry + 1 === this.#offsets.length) {
      this.#loadEdges(vertex, this);
      this.#offsets.push(this.#edgeCount);
    }
    this.start = this.#offsets[entry];
    this.end = this.#offsets[entry + 1];
  }

  addEdge(target: number, id: number, weight: number | null): void {
    if (weight === null) return;
    if (weight < 0)
      throw new HifunError('negative_weight', `a path's edge has the negative weight ${weight}`);
    if (this.#edgeCount === this.targets.length) {
      this.targets = ensureCapacity(this.targets, this.#edgeCount + 1);
      this.ids = ensureCapacity(this.ids, this.#edgeCount + 1);
      this.weights = ensureCapacity(this.weights, this.#edgeCount + 1);
    }
    this.targets[this.#edgeCount] = target;
    this.ids[this.#edgeCount] = id;
    this.weights[this.#edgeCount++] = weight;
  }
}

/** The first position from `start` up to `end` whose code is at least `code`. The codes there are sorted. */
export function findLowerBound(codes: Codes, start: number, end: number, code: number): number {
  let low = start;
  let high = end;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (codes[middle] < code) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Marks the sorted neighbors of one vertex in an array, so that intersecting another list with them is linear. */
export class NeighborMarks {
  /** At code + 1: the first position with that code, plus one, or 0 if there is none. */
  readonly positions: Int32Array;
  end = 0;
  readonly #codes: Codes;
  readonly #offsets: Int32Array;
  #vertex = ABSENT_CODE;
  #start = 0;

  constructor(codes: Codes, offsets: Int32Array, codeBound: number, run: Run) {
    this.#codes = codes;
    this.#offsets = offsets;
    this.positions = run.borrowArray(codeBound + 1, () => this.#clear());
  }

  seek(vertex: number): void {
    if (vertex !== this.#vertex) this.#mark(vertex);
  }

  #mark(vertex: number): void {
    this.#clear();
    this.#vertex = vertex;
    this.#start = this.#offsets[vertex + 1];
    this.end = this.#offsets[vertex + 2];
    for (let position = this.end; position > this.#start; position--)
      this.positions[this.#codes[position - 1] + 1] = position;
  }

  #clear(): void {
    for (let position = this.#start; position < this.end; position++)
      this.positions[this.#codes[position] + 1] = 0;
  }
}
