import { join } from 'node:path';
import { quoteString } from '../../common/sql-text.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';

/** Writes the rows of `select`, in its order, to the file that the shipped descriptors name for `table`. */
export function writeTable(
  session: DuckDBSession,
  directory: string,
  table: string,
  select: string,
): Promise<void> {
  return session.run(
    `COPY (${select}) TO ${quoteString(join(directory, `${table}.parquet`))} (FORMAT parquet)`,
  );
}
