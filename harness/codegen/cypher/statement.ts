import type { Batch } from '../../common/batch.ts';
import type { Field } from './field.ts';
import type { Clause, Ordering, Storage, Syntax } from './syntax.ts';

/** Rows that enter a statement. The batch's column names are the variables that they get. */
export interface ExchangeInput {
  readonly batch: Batch;
  readonly storages: readonly Storage[];
  /** A variable for the row's position, which tells equal rows apart. */
  readonly position: string;
  /** The variables that are in scope before, and stay so. */
  readonly scope: readonly string[];
  /** The estimated rows that they are to be joined with; 0 at the start of a statement. */
  readonly outerRows: number;
  /** Only the rows whose column at each `index` equals its `field` will be kept, so the others may be left out. */
  readonly keys: readonly { readonly index: number; readonly field: Field }[];
}

export interface ExchangeCompiler {
  /** Clauses that bind the rows' variables. With `attached` they read the batch from outside the text. */
  compileExchange(rows: ExchangeInput): { readonly clauses: readonly Clause[]; readonly attached: boolean };
}

export interface Statement {
  /** All clauses before RETURN. */
  readonly clauses: readonly Clause[];
  /** What it returns. No two are equal. */
  readonly columns: readonly Field[];
  readonly ordering: Ordering;
  /** The inputs that it reads from outside its text. */
  readonly attachments: readonly ExchangeInput[];
  readonly estimatedRows: number;
}

/** Appends RETURN. `convertColumn` gives the expression through which the driver reads a column exactly. */
export function listClauses(
  { clauses, columns, ordering }: Statement,
  convertColumn = (column: Field): Syntax => column.syntax,
): Clause[] {
  const items = columns.map((column, index) => ({ value: convertColumn(column), alias: `r${index}` }));
  return [...clauses, { kind: 'return', items, ...ordering }];
}
