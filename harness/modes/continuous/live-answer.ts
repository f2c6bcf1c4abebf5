import { getColumnNames, type Schema, type Value } from '../../common/values.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import {
  type ChangeStream,
  createNullRow,
  getColumnIndexes,
  type Row,
  type Sink,
} from './operators/change-stream.ts';
import type { Dictionary } from './store/dictionary.ts';
import { NumberSet } from './store/number-set.ts';
import { RowStore } from './store/row-store.ts';

/** The buffer is released after a batch with more cells than this. */
const MAX_RETAINED_CELLS = 1 << 20;

/** Receives the row at `offset` of `cells`. `diff` is the change in its multiplicity. */
export type ChangeSink = (cells: Row, offset: number, diff: number) => void;

/** One query's answer. It buffers the current batch's changes, and does not store the answer's rows. */
export class LiveAnswer {
  readonly queryId: string;
  readonly plan: PlanNode;
  readonly schema: Schema;
  /** As of the last batch. */
  rowCount = 0;
  /** While true, the initial rows are only counted. `snapshot` returns them. */
  isLoading = true;
  /** An aggregate emits each group's change once per batch, so its changes need no consolidation. */
  readonly #isNet: boolean;
  readonly #stream: ChangeStream;
  readonly #positions: Int32Array;
  readonly #row: Value[];
  /** Each change's weight, and then its row. */
  #cells = createNullRow(1);
  #cellCount = 0;
  #hasInserts = false;
  #hasDeletes = false;
  #directSink?: ChangeSink;
  readonly #netChanges: RowStore;
  readonly #netRowIds = new NumberSet();

  constructor(dictionary: Dictionary, queryId: string, plan: PlanNode, stream: ChangeStream) {
    const { kind, schema } = plan;
    this.plan = plan;
    this.#isNet = kind === 'aggregate';
    this.queryId = queryId;
    this.schema = schema;
    this.#stream = stream;
    this.#positions = Int32Array.from(getColumnIndexes(stream, getColumnNames(schema)));
    this.#row = createNullRow(schema.length);
    this.#netChanges = new RowStore(dictionary, [...schema.keys()]);
    stream.subscribe((row, weight) => {
      if (this.isLoading || this.#directSink) {
        this.rowCount += weight;
        this.#directSink?.(row, 0, weight);
      } else this.#bufferChange(row, weight);
    });
  }

  /** Sends later changes directly to `sink`. Only valid if each batch has one sign and cannot fail halfway. */
  disableBuffering(sink: ChangeSink): void {
    if (this.#positions.every((position, index) => position === index)) this.#directSink = sink;
  }

  /** Sends the batch's net changes: no row comes with both signs. */
  drain(sink: ChangeSink): void {
    if (this.#cellCount === 0) return;
    const needsConsolidation = this.#hasInserts && this.#hasDeletes && !this.#isNet;
    const cells = this.#cells;
    const stride = this.#row.length + 1;
    for (let index = 0; index < this.#cellCount; index += stride) {
      const weight = cells[index] as number;
      this.rowCount += weight;
      if (needsConsolidation) this.#addNetChange(index + 1, weight);
      else sink(cells, index + 1, weight);
    }
    if (needsConsolidation) this.#drainNetChanges(sink);
    this.#cellCount = 0;
    this.#hasInserts = false;
    this.#hasDeletes = false;
    if (cells.length > MAX_RETAINED_CELLS) this.#cells = createNullRow(1);
  }

  /** Sends the whole answer. Call it between batches. */
  snapshot(sink: Sink): void {
    this.#stream.replay((row, weight) => {
      for (let index = 0; index < this.#row.length; index++) this.#row[index] = row[this.#positions[index]];
      sink(this.#row, weight);
    });
  }

  #addNetChange(offset: number, weight: number): void {
    for (let index = 0; index < this.#row.length; index++) this.#row[index] = this.#cells[offset + index];
    const id = this.#netChanges.intern(this.#row);
    this.#netChanges.addWeight(id, weight);
    this.#netRowIds.add(id);
  }

  #drainNetChanges(sink: ChangeSink): void {
    const netChanges = this.#netChanges;
    for (let index = 0; index < this.#netRowIds.size; index++) {
      const id = this.#netRowIds.at(index);
      netChanges.read(id, this.#row, 0);
      if (netChanges.getWeight(id) !== 0) sink(this.#row, 0, netChanges.getWeight(id));
      netChanges.remove(id);
    }
    this.#netRowIds.clear();
  }

  #bufferChange(row: Row, weight: number): void {
    const cells = this.#cells;
    const positions = this.#positions;
    let end = this.#cellCount;
    if (weight > 0) this.#hasInserts = true;
    else this.#hasDeletes = true;
    cells[end++] = weight;
    for (let index = 0; index < positions.length; index++) cells[end++] = row[positions[index]];
    this.#cellCount = end;
  }
}
