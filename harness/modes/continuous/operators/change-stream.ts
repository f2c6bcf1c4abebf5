import { getColumnNames, type Value } from '../../../common/values.ts';
import { createEvaluator, type Evaluator } from '../../../execution/evaluate.ts';
import type { Expression } from '../../../plan/expression.ts';
import type { UnnestNode } from '../../../plan/nodes.ts';
import type { RowStore } from '../store/row-store.ts';

/** The sender reuses the array, so copy it if it must outlive the call. */
export type Row = readonly Value[];

/** Inserts `weight` copies of `row`, or deletes them if it is negative. A row is never deleted before its insert. */
export type Sink = (row: Row, weight: number) => void;

/** A table's row store, which joins index in place. While a change is being emitted, the weights exclude it. */
export interface SharedRows {
  readonly rows: RowStore;
  /** Whether no row repeats. */
  readonly isSet: boolean;
  /** The row whose change is being sent, or NO_ROW. */
  changingRowId: number;
  weightDelta: number;
  /** Alternates between consecutive changes. */
  changeEpoch: number;
}

/** A multiset of rows, with the stream of its changes. */
export interface ChangeStream {
  /** Set if these are all the rows of a table. */
  readonly shared?: SharedRows;
  /** The index of `column` in each row. Call it while building operators: a table stores only the requested columns. */
  getColumnIndex(column: string): number;
  /** Sends every later change. */
  subscribe(sink: Sink): void;
  /** Sends the current rows. Call it between batches. */
  replay(sink: Sink): void;
}

/** An operator that buffers its output until the batch ends. */
export interface BufferingOperator {
  /** Runs work on an external engine. It must be awaited before `flush`. */
  prepareFlush?(): Promise<void>;
  flush(): void;
}

/** A stream with state, which all its subscribers share. */
export abstract class StatefulOperator {
  protected emit: Sink = () => {};
  #hasSubscriber = false;

  subscribe(sink: Sink): void {
    const previousSink = this.emit;
    const combinedSink: Sink = (row, weight) => {
      previousSink(row, weight);
      sink(row, weight);
    };
    this.emit = this.#hasSubscriber ? combinedSink : sink;
    this.#hasSubscriber = true;
  }
}

export function createNullRow(width: number): Value[] {
  return Array.from({ length: width }, (): Value => null);
}

export function getColumnIndexes(stream: ChangeStream, columns: readonly string[]): number[] {
  return columns.map((column) => stream.getColumnIndex(column));
}

function createStreamEvaluator(stream: ChangeStream, expression: Expression): Evaluator<Row> {
  return createEvaluator<Row>(expression, (column) => {
    const position = stream.getColumnIndex(column);
    return (row) => row[position];
  });
}

function wrapStream(
  input: ChangeStream,
  getColumnIndex: (column: string) => number,
  wrapSink: (sink: Sink) => Sink,
): ChangeStream {
  return {
    getColumnIndex,
    subscribe: (sink) => input.subscribe(wrapSink(sink)),
    replay: (sink) => input.replay(wrapSink(sink)),
  };
}

export function createFilterStream(input: ChangeStream, predicate: Expression): ChangeStream {
  const evaluatePredicate = createStreamEvaluator(input, predicate);
  return wrapStream(
    input,
    (column) => input.getColumnIndex(column),
    (sink) => (row, weight) => {
      if (evaluatePredicate(row) === true) sink(row, weight);
    },
  );
}

/** Maps each column `name` to the input's `getSourceColumn(name)`, without copying rows. */
export function createRenameStream(
  input: ChangeStream,
  getSourceColumn: (name: string) => string,
): ChangeStream {
  const getColumnIndex = (column: string): number => input.getColumnIndex(getSourceColumn(column));
  return { ...wrapStream(input, getColumnIndex, (sink) => sink), shared: input.shared };
}

/** Rows of exactly `columns`, in that order. */
export function createProjectionStream(
  input: ChangeStream,
  columns: readonly string[],
  expressions: readonly Expression[],
): ChangeStream {
  const evaluators = expressions.map((expression) => createStreamEvaluator(input, expression));
  return wrapStream(
    input,
    (column) => columns.indexOf(column),
    (sink) => {
      const output = createNullRow(evaluators.length);
      return (row, weight) => {
        for (let index = 0; index < evaluators.length; index++) output[index] = evaluators[index](row);
        sink(output, weight);
      };
    },
  );
}

export function createUnnestStream(input: ChangeStream, node: UnnestNode): ChangeStream {
  const columns = getColumnNames(node.schema);
  const positions = getColumnIndexes(input, getColumnNames(node.input.schema));
  const evaluateList = createStreamEvaluator(input, node.list);
  return wrapStream(
    input,
    (column) => columns.indexOf(column),
    (sink) => (row, weight) => {
      const values = positions.map((position) => row[position]);
      for (const [index, element] of ((evaluateList(row) ?? []) as readonly Value[]).entries())
        sink([...values, element, index], weight);
    },
  );
}

/** The inputs have their columns in the same positions. */
export function createUnionStream(inputs: readonly ChangeStream[]): ChangeStream {
  return {
    getColumnIndex: (column) => inputs[0].getColumnIndex(column),
    subscribe(sink): void {
      for (const input of inputs) input.subscribe(sink);
    },
    replay(sink): void {
      for (const input of inputs) input.replay(sink);
    },
  };
}
