import { getColumnNames, type Value } from '../../../common/values.ts';
import { ensureCapacity } from '../../../execution/capacity.ts';
import { createRowEvaluator, type Evaluator } from '../../../execution/evaluate.ts';
import type { JoinNode, PlanNode } from '../../../plan/nodes.ts';
import { isSemiOrAntiJoin } from '../../../plan/walk.ts';
import type { Dictionary } from '../store/dictionary.ts';
import { NO_ROW, type RowIndex } from '../store/row-index.ts';
import { RowStore } from '../store/row-store.ts';
import {
  type ChangeStream,
  createNullRow,
  getColumnIndexes,
  type Row,
  type Sink,
  StatefulOperator,
} from './change-stream.ts';

interface Side {
  readonly rows: RowStore;
  readonly index: RowIndex;
  /** Where its columns start in the output. */
  readonly offset: number;
  /** A row is emitted unpaired when it has matches (true), when it has none (false), or never (undefined). */
  readonly emitsUnpairedIfMatched?: boolean;
  /** By row id, the total weight of its matching rows. */
  matchCounts: Float64Array;
}

/** A left, right, full, semi or anti join. A match count per row detects its first and last match. */
export class OuterJoin extends StatefulOperator implements ChangeStream {
  readonly #columns: readonly string[];
  readonly #left: Side;
  readonly #right: Side;
  readonly #outputsPairs: boolean;
  readonly #condition?: Evaluator<Row>;
  readonly #pairRow: Value[];
  readonly #unpairedRow: Value[];

  constructor(dictionary: Dictionary, node: JoinNode, left: ChangeStream, right: ChangeStream) {
    super();
    const { joinType, keys, condition } = node;
    const schema = [...node.left.schema, ...node.right.schema];
    const createSide = (
      end: 'left' | 'right',
      input: PlanNode,
      stream: ChangeStream,
      emitsUnpairedIfMatched?: boolean,
    ): Side => {
      const names = getColumnNames(input.schema);
      const rows = new RowStore(dictionary, getColumnIndexes(stream, names));
      const index = rows.createIndex(keys.map((key) => stream.getColumnIndex(key[end])));
      const offset = end === 'left' ? 0 : node.left.schema.length;
      return { rows, index, offset, emitsUnpairedIfMatched, matchCounts: new Float64Array(0) };
    };
    const keepsRight = joinType === 'right' || joinType === 'full';
    this.#left = createSide('left', node.left, left, joinType === 'right' ? undefined : joinType === 'semi');
    this.#right = createSide('right', node.right, right, keepsRight ? false : undefined);
    this.#columns = getColumnNames(schema);
    this.#outputsPairs = !isSemiOrAntiJoin(node);
    this.#condition = condition && createRowEvaluator(condition, schema);
    this.#pairRow = createNullRow(schema.length);
    this.#unpairedRow = createNullRow(schema.length);
    left.subscribe((row, weight) => this.#applyChange(this.#left, this.#right, row, weight));
    right.subscribe((row, weight) => this.#applyChange(this.#right, this.#left, row, weight));
  }

  getColumnIndex(column: string): number {
    return this.#columns.indexOf(column);
  }

  replay(sink: Sink): void {
    const [left, right] = [this.#left, this.#right];
    for (const side of [left, right])
      side.rows.visit((id, weight) => this.#emitUnpaired(side, id, weight, sink));
    if (!this.#outputsPairs) return;
    left.rows.visit((id, weight) => {
      for (
        let otherRowId = this.#findFirstCandidate(left, right, id);
        otherRowId !== NO_ROW;
        otherRowId = right.index.getNextRow(otherRowId)
      ) {
        if (this.#matchesCondition(right, otherRowId))
          sink(this.#pairRow, weight * right.rows.getWeight(otherRowId));
      }
    });
  }

  #applyChange(changedSide: Side, otherSide: Side, row: Row, weight: number): void {
    const id = changedSide.rows.intern(row);
    let matchCount = 0;
    for (
      let otherRowId = this.#findFirstCandidate(changedSide, otherSide, id);
      otherRowId !== NO_ROW;
      otherRowId = otherSide.index.getNextRow(otherRowId)
    ) {
      if (!this.#matchesCondition(otherSide, otherRowId)) continue;
      const multiplicity = otherSide.rows.getWeight(otherRowId);
      matchCount += multiplicity;
      if (this.#outputsPairs) this.emit(this.#pairRow, weight * multiplicity);
      const changesMatchState =
        otherSide.matchCounts[otherRowId] === 0 || otherSide.matchCounts[otherRowId] + weight === 0;
      if (changesMatchState) this.#emitUnpaired(otherSide, otherRowId, -multiplicity, this.emit);
      otherSide.matchCounts[otherRowId] += weight;
      if (changesMatchState) this.#emitUnpaired(otherSide, otherRowId, multiplicity, this.emit);
    }
    changedSide.matchCounts = ensureCapacity(changedSide.matchCounts, id + 1);
    changedSide.matchCounts[id] = matchCount;
    this.#emitUnpaired(changedSide, id, weight, this.emit);
    changedSide.rows.addWeightOrRemove(id, weight);
  }

  /** Copies the row `id` into `#pairRow`, and returns the first row of `otherSide` with the same key. */
  #findFirstCandidate({ rows, index, offset }: Side, otherSide: Side, id: number): number {
    rows.read(id, this.#pairRow, offset);
    return otherSide.index.findJoinMatch(rows.cells, id * rows.stride, index.columns);
  }

  #matchesCondition({ rows, offset }: Side, id: number): boolean {
    rows.read(id, this.#pairRow, offset);
    return !this.#condition || this.#condition(this.#pairRow) === true;
  }

  #emitUnpaired(side: Side, id: number, weight: number, sink: Sink): void {
    if (side.emitsUnpairedIfMatched !== side.matchCounts[id] > 0) return;
    side.rows.read(id, this.#unpairedRow.fill(null), side.offset);
    sink(this.#unpairedRow, weight);
  }
}
