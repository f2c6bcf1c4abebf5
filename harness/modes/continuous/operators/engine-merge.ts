import { getBatchRows } from '../../../common/batch.ts';
import { getColumnNames, INTEGER, type Value } from '../../../common/values.ts';
import type { Engine } from '../../../engines/engine.ts';
import { collectResult } from '../../../engines/results.ts';
import { createPartialAggregate, getResultIndex } from '../../../plan/aggregates.ts';
import type { AggregateCall, AggregateNode, InputNode } from '../../../plan/nodes.ts';
import { getColumn } from '../../../plan/walk.ts';
import type { IncrementalAggregate } from './aggregate.ts';
import {
  type BufferingOperator,
  type ChangeStream,
  createNullRow,
  getColumnIndexes,
  type Row,
} from './change-stream.ts';

const SLOT = 'batch';
const WEIGHT = 'weight';

/** The indexes of the engine's result columns that one aggregate call needs. */
type PartialColumns = { readonly value: number } | { readonly count: number; readonly sum?: number };

/**
 * Aggregates each batch on a SQL engine, and merges the resulting groups into the maintained state. Inserts and deletes
 * form separate groups. A column whose individual values must be retractable is also a grouping key: the argument of
 * MIN, MAX or COUNT_DISTINCT, or of a sum of doubles, which the engine would round.
 */
export class EngineMerge implements BufferingOperator {
  readonly #engine: Engine;
  readonly #aggregate: IncrementalAggregate;
  readonly #plan: AggregateNode;
  readonly #positions: readonly number[];
  readonly #keyCount: number;
  readonly #partials: readonly PartialColumns[];
  #vectors: Value[][];

  constructor(engine: Engine, aggregate: IncrementalAggregate, node: AggregateNode, input: ChangeStream) {
    const isGroupedByValue = ({ func, column }: AggregateCall): boolean =>
      column !== undefined &&
      func !== 'count' &&
      ((func !== 'sum' && func !== 'avg') || getColumn(node.input, column).type.kind === 'double');
    const getArgumentColumns = (calls: readonly AggregateCall[]): string[] =>
      calls.flatMap(({ column }) => column ?? []);
    const keys = [...new Set([...node.groupBy, ...getArgumentColumns(node.calls.filter(isGroupedByValue))])];
    const names = [...new Set([...keys, ...getArgumentColumns(node.calls)])];
    const columns = names.map((name, index) => ({
      name: `c${index}`,
      type: getColumn(node.input, name).type,
    }));
    const weight = { name: WEIGHT, type: INTEGER };
    const batch: InputNode = {
      kind: 'input',
      slot: SLOT,
      schema: [...columns, weight],
      estimatedRows: 10_000,
    };

    const getBatchColumn = (name?: string): string | undefined =>
      name === undefined ? undefined : columns[names.indexOf(name)].name;
    // A retractable sum needs the count of its values too, so it takes the partial results of an average.
    const mergeableCalls = node.calls
      .filter((call) => !isGroupedByValue(call))
      .map(
        ({ func, column }): AggregateCall => ({
          func: func === 'sum' ? 'avg' : func,
          column: getBatchColumn(column),
        }),
      );
    const plan = createPartialAggregate(
      batch,
      getColumnNames([...columns.slice(0, keys.length), weight]),
      mergeableCalls,
    );
    this.#partials = node.calls.map((call) => {
      if (isGroupedByValue(call)) return { value: keys.indexOf(call.column as string) };
      const column = getBatchColumn(call.column);
      const count = getResultIndex(plan, { func: 'count', column });
      return call.func === 'count'
        ? { count }
        : { count, sum: getResultIndex(plan, { func: 'sum', column }) };
    });
    this.#engine = engine;
    this.#aggregate = aggregate;
    this.#plan = plan;
    this.#positions = getColumnIndexes(input, names);
    this.#keyCount = keys.length;
    this.#vectors = batch.schema.map(() => []);
  }

  add(row: Row, weight: number): void {
    const positions = this.#positions;
    for (let index = 0; index < positions.length; index++) this.#vectors[index].push(row[positions[index]]);
    this.#vectors[positions.length].push(weight);
  }

  async prepareFlush(): Promise<void> {
    const vectors = this.#vectors;
    if (vectors[0].length === 0) return;
    this.#vectors = vectors.map(() => []);
    const inputBatch = { schema: this.#plan.input.schema, rowCount: vectors[0].length, vectors };
    const { batch } = await collectResult(this.#engine, this.#plan, {
      inputs: new Map([[SLOT, inputBatch]]),
    });
    const getWeight = (group: Row): number => group[this.#keyCount] as number;
    // A batch may delete what it inserted, so the inserts go first.
    const groups = getBatchRows(batch).sort((left, right) => getWeight(right) - getWeight(left));
    const key = createNullRow(Math.max(0, ...this.#positions) + 1);
    for (const group of groups) {
      for (let index = 0; index < this.#keyCount; index++) key[this.#positions[index]] = group[index];
      this.#mergeGroup(key, group, getWeight(group));
    }
  }

  flush(): void {
    this.#aggregate.flush();
  }

  #mergeGroup(key: Row, resultRow: Row, weight: number): void {
    const rowCount = resultRow[this.#keyCount + 1] as number;
    const group = this.#aggregate.addToGroup(key, weight * rowCount);
    for (const [call, partial] of this.#partials.entries()) {
      const state = this.#aggregate.states[call];
      const applyValue = (value: Value, valueCount: number): void => {
        if (weight > 0) state.add(group, value, weight * valueCount);
        else state.retract(group, value, -weight * valueCount);
      };
      if ('value' in partial) applyValue(resultRow[partial.value], rowCount);
      else if (partial.sum === undefined) applyValue(true, resultRow[partial.count] as number);
      else if (resultRow[partial.count] !== 0) {
        // One row that holds the whole sum, and the others as zeros, leave the same sum and count.
        applyValue(resultRow[partial.sum], 1);
        applyValue(0, (resultRow[partial.count] as number) - 1);
      }
    }
  }
}
