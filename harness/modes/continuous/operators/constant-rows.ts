import { getColumnNames } from '../../../common/values.ts';
import { createRowEvaluator } from '../../../execution/evaluate.ts';
import type { ValuesNode } from '../../../plan/nodes.ts';
import {
  type BufferingOperator,
  type ChangeStream,
  type Row,
  type Sink,
  StatefulOperator,
} from './change-stream.ts';

/** Emits the rows of a `values` node at the first flush. */
export class ConstantRows extends StatefulOperator implements ChangeStream, BufferingOperator {
  readonly #columns: readonly string[];
  readonly #rows: readonly Row[];
  #hasEmitted = false;

  constructor({ schema, rows }: ValuesNode) {
    super();
    this.#columns = getColumnNames(schema);
    this.#rows = rows.map((row) => row.map((expression) => createRowEvaluator(expression, [])([])));
  }

  getColumnIndex(column: string): number {
    return this.#columns.indexOf(column);
  }

  flush(): void {
    if (!this.#hasEmitted) this.replay(this.emit);
    this.#hasEmitted = true;
  }

  replay(sink: Sink): void {
    for (const row of this.#rows) sink(row, 1);
  }
}
