import type { Place } from '../../common/errors.ts';
import type { Column } from '../../common/values.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import type { DelimitedFile } from '../dataset-definition.ts';
import type { ReaderOptions } from '../descriptor.ts';

export interface WrittenColumn extends Column {
  readonly storedName: string;
}

/** Locates the first occurrence of `value` in `column`, or else the table in its descriptor. */
export type ValueLocator = (column: string, value: string) => Promise<Place>;

/** A table that has been written as Parquet, and is checked for signs of a misread before it is cached. */
export interface WrittenTable {
  readonly session: DuckDBSession;
  readonly file: string;
  readonly rowCount: number;
  readonly columns: readonly WrittenColumn[];
  readonly options: ReaderOptions;
  /** Empty unless the table was read from delimited text. */
  readonly sources: readonly DelimitedFile[];
}
