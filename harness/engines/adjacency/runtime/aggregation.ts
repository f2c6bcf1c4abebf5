import { UnsupportedError } from '../../../common/errors.ts';
import { CELL_BYTES } from '../../../common/memory-budget.ts';
import { INTEGER, type Value, type ValueType } from '../../../common/values.ts';
import { type AggregateState, createAggregateState } from '../../../execution/aggregate-state.ts';
import type { Call } from '../planner/pattern.ts';
import type { Dictionary } from '../storage/dictionary.ts';
import { NULL_CODE } from '../storage/structures.ts';
import { type KeyLayout, KeyTable } from './key-maps.ts';
import { Rows } from './rows.ts';
import { type RowData, type Run, shareCodes } from './run.ts';

export interface CallSpec extends Call {
  readonly type: ValueType;
  /** For each of `columns`, the bound of its codes, or null if it holds values. */
  readonly layout: KeyLayout;
}

export interface AggregationSpec {
  readonly keyCount: number;
  /** The keys that determine the others. */
  readonly hashedKeys: readonly number[];
  readonly layout: KeyLayout;
  readonly calls: readonly CallSpec[];
}

interface AggregationData extends RowData {
  readonly buffers: readonly (RowData | undefined)[];
}

/** Whether the call's input rows are kept until the end. Any other call has a result that merges across threads. */
export function isBuffered(call: Call): boolean {
  return call.func === 'collect' || call.func === 'first' || isDeduplicated(call);
}

/** Whether a buffered call keeps one row for each group and value. */
export function isDeduplicated({ func, distinct, orderBy }: Call): boolean {
  return func === 'count_distinct' || (distinct === true && !orderBy?.length);
}

/** Throws if a double may have rounded the count `count`. */
export function checkCount(count: number): number {
  if (count > Number.MAX_SAFE_INTEGER)
    throw new UnsupportedError('adjacency cannot count more than 2^53 rows');
  return count;
}

/** Groups rows. Its columns are the keys, and after `finish` the results. */
export class Aggregation extends Rows {
  readonly keys: KeyTable;
  readonly states: readonly AggregateState[];
  /** For a buffered call: the group, the row's multiplicity, and then the call's columns. */
  readonly buffers: readonly (Rows | undefined)[];
  /** For a deduplicated call: its pairs of group and value. */
  readonly distinctKeys: readonly (KeyTable | undefined)[];
  /** Added to a group's number in `states`, which `clear` thus need not reset. */
  base = 0;
  readonly #spec: AggregationSpec;
  readonly #dictionaries: readonly (readonly (Dictionary | undefined)[])[];
  readonly #run: Run;
  /** The elements of all lists that `collect` has built. */
  #collectedCount = 0;

  /** `dictionaries` decode the columns of each buffered call. */
  constructor(
    spec: AggregationSpec,
    dictionaries: readonly (readonly (Dictionary | undefined)[])[],
    run: Run,
  ) {
    super(spec.keyCount + spec.calls.length, 'aggregate');
    this.#spec = spec;
    this.#dictionaries = dictionaries;
    this.#run = run;
    this.keys = new KeyTable(spec.layout, run);
    this.states = spec.calls.map(createState);
    this.buffers = spec.calls.map((call) =>
      isBuffered(call) ? run.track(new Rows(2 + call.columns.length, 'aggregate')) : undefined,
    );
    this.distinctKeys = spec.calls.map((call) =>
      isDeduplicated(call) ? new KeyTable([0, call.layout[0]], run) : undefined,
    );
    this.count = Number(spec.keyCount === 0);
  }

  override get byteSize(): number {
    return (
      super.byteSize +
      24 * this.states.length * (this.base + this.count) +
      2 * CELL_BYTES * this.#collectedCount
    );
  }

  override exportState(): AggregationData {
    for (const [index, buffer] of this.buffers.entries()) if (!buffer) this.#writeResults(index);
    const buffers = this.buffers.map(
      (buffer, index) =>
        buffer &&
        shareCodes(buffer.exportState(), [
          true,
          false,
          ...this.#spec.calls[index].layout.map((bound) => bound !== null),
        ]),
    );
    return { ...super.exportState(), buffers };
  }

  override merge(other: AggregationData): void {
    const { keyCount, hashedKeys, calls } = this.#spec;
    const keyColumns = hashedKeys.map((index) => other.columns[index]);
    const groups = new Int32Array(other.count);
    for (let row = 0; row < other.count; row++) {
      groups[row] = this.keys.insertRow(keyColumns, row);
      if (groups[row] < this.count) continue;
      for (let key = 0; key < keyCount; key++) this.columns[key][this.count] = other.columns[key][row];
      this.count++;
    }
    for (const [index, call] of calls.entries()) {
      const buffer = other.buffers[index];
      if (buffer) this.#mergeBuffer(index, buffer, groups);
      else {
        const partials = other.columns[keyCount + index];
        const hasCodes = isEncodedExtreme(call);
        for (let row = 0; row < other.count; row++) {
          if (call.func === 'count') this.states[index].add(groups[row], true, partials[row] as number);
          else if (!hasCodes || partials[row] !== NULL_CODE)
            this.states[index].add(groups[row], partials[row]);
        }
      }
    }
  }

  override finish(): void {
    for (let index = 0; index < this.states.length; index++) {
      const buffer = this.buffers[index];
      if (buffer) this.#addBufferedRows(index, buffer);
      this.#writeResults(index);
    }
  }

  override clear(): void {
    this.base += this.count;
    this.count = Number(this.#spec.keyCount === 0);
    this.keys.clear();
    for (const buffer of this.buffers) buffer?.clear();
    for (const keys of this.distinctKeys) keys?.clear();
  }

  #mergeBuffer(index: number, { count, columns }: RowData, groups: Int32Array): void {
    const buffer = this.buffers[index] as Rows;
    const mergedColumns = [Array.from(columns[0], (group) => groups[group as number]), ...columns.slice(1)];
    const keyColumns = [mergedColumns[0], mergedColumns[2]];
    for (let row = 0; row < count; row++) {
      if ((this.distinctKeys[index]?.insertRow(keyColumns, row) ?? buffer.count) < buffer.count) continue;
      for (let column = 0; column < mergedColumns.length; column++)
        buffer.columns[column][buffer.count] = mergedColumns[column][row];
      buffer.count++;
    }
  }

  #addBufferedRows(index: number, { count, columns }: Rows): void {
    const { func, orderBy } = this.#spec.calls[index];
    const [groups, weights, ...operands] = columns as number[][];
    if (func === 'collect') {
      // A row's multiplicity is unbounded, so the memory limit is checked before the lists are built.
      let elementCount = 0;
      for (let row = 0; row < count; row++) elementCount += weights[row];
      this.#collectedCount += elementCount;
      this.#run.tick(elementCount);
    }
    const state = this.states[index];
    const dictionaries = this.#dictionaries[index];
    const readOperand = (operand: number, row: number): Value =>
      dictionaries[operand] ? dictionaries[operand].decode(operands[operand][row]) : operands[operand][row];
    for (let row = 0; row < count; row++) {
      let value: Value = true;
      if (func !== 'count_distinct')
        value = orderBy?.length
          ? operands.map((_, operand) => readOperand(operand, row))
          : readOperand(0, row);
      state.add(this.base + groups[row], value, weights[row]);
    }
  }

  #writeResults(index: number): void {
    const call = this.#spec.calls[index];
    const results = this.columns[this.#spec.keyCount + index];
    const nullValue = isEncodedExtreme(call) ? NULL_CODE : null;
    for (let group = 0; group < this.count; group++) {
      results[group] = this.states[index].finalize(this.base + group) ?? nullValue;
      if (call.func === 'count') checkCount(results[group] as number);
    }
  }
}

/** Codes are in the order of their values, so a minimum or maximum needs no decoding. */
export function isEncodedExtreme({ func, layout }: CallSpec): boolean {
  return (func === 'min' || func === 'max') && layout[0] !== null;
}

function createState(call: CallSpec): AggregateState {
  const { func, type, orderBy, distinct } = call;
  if (func === 'count_distinct') return createAggregateState('count', type);
  return createAggregateState(func, isEncodedExtreme(call) ? INTEGER : type, {
    orderBy,
    distinct: distinct && !isDeduplicated(call),
  });
}
