import { BOOLEAN, getColumnNames, type Value } from '../../../common/values.ts';
import { type AggregateState, createAggregateState } from '../../../execution/aggregate-state.ts';
import type { AggregateNode } from '../../../plan/nodes.ts';
import { getColumn } from '../../../plan/walk.ts';
import type { Dictionary } from '../store/dictionary.ts';
import { NumberSet } from '../store/number-set.ts';
import { RowStore } from '../store/row-store.ts';
import {
  type BufferingOperator,
  type ChangeStream,
  createNullRow,
  getColumnIndexes,
  type Row,
  type Sink,
  StatefulOperator,
} from './change-stream.ts';

/** The argument position of COUNT(*). */
const COUNT_STAR_POSITION = -1;

/** Maintains each group's state. On `flush`, a changed group retracts its old row and emits the new one. */
export class IncrementalAggregate extends StatefulOperator implements ChangeStream, BufferingOperator {
  readonly states: readonly AggregateState[];
  readonly #columns: readonly string[];
  readonly #groups: RowStore;
  readonly #argumentPositions: Int32Array;
  readonly #dirtyGroups = new NumberSet();
  /** For each group: whether its row has been emitted, followed by that row's results. */
  readonly #emittedResults: Value[] = [];
  readonly #row: Value[];
  readonly #results: Value[];

  /** `input` only resolves column indexes. The caller calls `add`, or calls `addToGroup` and updates `states`. */
  constructor(dictionary: Dictionary, node: AggregateNode, input: ChangeStream) {
    super();
    this.#columns = getColumnNames(node.schema);
    this.#groups = new RowStore(dictionary, getColumnIndexes(input, node.groupBy));
    this.#argumentPositions = Int32Array.from(node.calls, ({ column }) =>
      column === undefined ? COUNT_STAR_POSITION : input.getColumnIndex(column),
    );
    this.states = node.calls.map(({ func, column }) =>
      createAggregateState(func, column === undefined ? BOOLEAN : getColumn(node.input, column).type, {
        retractable: true,
      }),
    );
    this.#row = createNullRow(node.schema.length);
    this.#results = createNullRow(node.calls.length);
    // Without keys there is one group, which has a row even when it is empty.
    if (node.groupBy.length === 0) this.addToGroup([], 1);
  }

  getColumnIndex(column: string): number {
    return this.#columns.indexOf(column);
  }

  add(row: Row, weight: number): void {
    const group = this.addToGroup(row, weight);
    const argumentPositions = this.#argumentPositions;
    for (let callIndex = 0; callIndex < argumentPositions.length; callIndex++) {
      const value =
        argumentPositions[callIndex] === COUNT_STAR_POSITION ? true : row[argumentPositions[callIndex]];
      if (weight > 0) this.states[callIndex].add(group, value, weight);
      else this.states[callIndex].retract(group, value, -weight);
    }
  }

  /** Adds `weight` to the row count of the group of `row`, and returns the group's id. */
  addToGroup(row: Row, weight: number): number {
    const group = this.#groups.intern(row);
    this.#groups.addWeight(group, weight);
    this.#dirtyGroups.add(group);
    return group;
  }

  flush(): void {
    const dirtyGroups = this.#dirtyGroups;
    while (this.#emittedResults.length < this.#groups.rowIdLimit * (this.states.length + 1))
      this.#emittedResults.push(null);
    for (let index = 0; index < dirtyGroups.size; index++) this.#emitGroupChange(dirtyGroups.at(index));
    dirtyGroups.clear();
  }

  replay(sink: Sink): void {
    this.#groups.visit((group) => sink(this.#getEmittedRow(group), 1));
  }

  #emitGroupChange(group: number): void {
    const emittedResults = this.#emittedResults;
    const results = this.#results;
    const base = group * (results.length + 1);
    const exists = this.#groups.getWeight(group) > 0;
    let isUnchanged = exists && emittedResults[base] === true;
    for (let call = 0; call < results.length; call++) {
      results[call] = this.states[call].finalize(group);
      isUnchanged &&= Object.is(results[call], emittedResults[base + 1 + call]);
    }
    if (isUnchanged) return;
    if (emittedResults[base] === true) this.emit(this.#getEmittedRow(group), -1);
    emittedResults[base] = exists;
    for (let call = 0; call < results.length; call++) emittedResults[base + 1 + call] = results[call];
    if (exists) this.emit(this.#getEmittedRow(group), 1);
    else this.#groups.remove(group);
  }

  #getEmittedRow(group: number): Row {
    const callCount = this.states.length;
    this.#groups.read(group, this.#row, 0);
    for (let call = 0; call < callCount; call++) {
      this.#row[this.#groups.positions.length + call] =
        this.#emittedResults[group * (callCount + 1) + 1 + call];
    }
    return this.#row;
  }
}
