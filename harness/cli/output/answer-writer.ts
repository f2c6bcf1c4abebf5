import type { Batch } from '../../common/batch.ts';
import type { HifunError } from '../../common/errors.ts';
import type { Schema } from '../../common/values.ts';
import type { ParameterValues } from '../../frontend/parameters/values.ts';
import type { Sharing } from '../../modes/rewriting/query-set.ts';
import type { ExecutionSummary } from '../../router/client.ts';

export interface PrintedAnswer {
  readonly queryId: string;
  readonly parameters?: ParameterValues;
  readonly schema: Schema;
  readonly batches: AsyncIterable<Batch> | Iterable<Batch>;
  /** Call after consuming the last batch. */
  elapsedMs(): number;
  /** Call after consuming the last batch. Absent for an answer that the router did not produce. */
  getExecution?(): ExecutionSummary;
  /** Present if the query was rewritten. `elapsedMs()` is then `sharing.elapsedMs` divided by the query count. */
  readonly sharing?: Sharing;
}

/** Prints the answers of one command in one format. */
export interface AnswerWriter {
  write(answer: PrintedAnswer): Promise<void>;
  /** Records a failed query in the output, if the format can represent errors. */
  fail?(queryId: string, error: HifunError): Promise<void>;
}

export interface WriterOptions {
  readonly format: string;
  /** Disables the escaping of CSV text that a spreadsheet would evaluate as a formula. */
  readonly raw?: boolean;
}
