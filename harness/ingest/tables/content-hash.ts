import { rm } from 'node:fs/promises';
import { computeFileSha256, sha256 } from '../../common/hash.ts';
import { quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import { formatTypeName } from '../../common/values.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { formatNumberedScan } from '../readers/scan-sql.ts';
import type { WrittenColumn } from './written-table.ts';

/** Eight DuckDB row groups. It limits the size of the temporary CSV file, and changing it changes the hash. */
const SLICE_ROWS = 983_040;

/**
 * SHA-256 of a stored table's column names, types and rows as CSV, since Parquet bytes depend on the thread count.
 * DuckDB's `hash` is unsuitable: it collides for 0.00 and -0.01, and for many similar strings.
 */
export async function computeContentHash(
  session: DuckDBSession,
  file: string,
  schema: readonly WrittenColumn[],
  rowCount: number,
): Promise<string> {
  const csvFile = `${file}.csv`;
  const cells = schema.map(({ storedName }) => quoteIdentifier(storedName)).join(', ');
  const sliceHashes: string[] = [];
  for (let firstRow = 0; firstRow < rowCount; firstRow += SLICE_ROWS) {
    await session.run(
      `COPY (SELECT ${cells} FROM ${formatNumberedScan(file)} WHERE _row >= ${firstRow} AND _row < ${firstRow + SLICE_ROWS})
       TO ${quoteString(csvFile)} (FORMAT csv, HEADER false, NEW_LINE '\\n', USE_TMP_FILE false)`,
    );
    sliceHashes.push(await computeFileSha256(csvFile));
    await rm(csvFile);
  }
  return sha256(JSON.stringify([schema.map(({ name, type }) => [name, formatTypeName(type)]), sliceHashes]));
}
