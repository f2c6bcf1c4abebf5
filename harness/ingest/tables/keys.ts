import type { StoredColumn, Table } from '../../catalog/dataset.ts';
import { createUnknownNameError, InputError, type Place } from '../../common/errors.ts';
import { formatCountWithNoun } from '../../common/format-count.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { readMemo, writeMemo } from '../cache-entries.ts';
import type { IngestContext } from '../ingest-context.ts';
import { formatParquetScan } from '../readers/scan-sql.ts';

export function requireColumn(table: Table, name: string, location: Place): StoredColumn {
  const column = table.schema.find((candidate) => candidate.name === name);
  if (column) return column;
  throw createUnknownNameError(
    'column',
    name,
    table.schema.map((candidate) => candidate.name),
    location,
  );
}

export interface Duplicates {
  /** The number of distinct values that occur more than once. */
  readonly count: number;
  readonly example: string | null;
}

/** Counts the non-NULL values of `columns` that occur in more than one row. */
export async function findDuplicates(
  session: DuckDBSession,
  table: Table,
  columns: readonly StoredColumn[],
): Promise<Duplicates> {
  const cells = columns.map(({ storedName }) => quoteIdentifier(storedName));
  const [duplicates] = await session.records<Duplicates>(
    `SELECT count(*) AS count, min(concat_ws(', ', ${cells.join(', ')})) AS example
     FROM (SELECT ${cells.join(', ')} FROM ${formatParquetScan([table.file])}
           WHERE ${cells.map((cell) => `${cell} IS NOT NULL`).join(' AND ')} GROUP BY ALL HAVING count(*) > 1)`,
  );
  return duplicates;
}

export interface KeyConstraint {
  readonly columns: readonly string[];
  /** Such as "vertex key". */
  readonly role: string;
  readonly allowsNull?: boolean;
  readonly place: Place;
}

/** Throws if `constraint` is violated. Returns `table`, with the exact distinct count of a single-column key. */
export async function checkKey(
  ingestContext: IngestContext,
  table: Table,
  constraint: KeyConstraint,
): Promise<Table> {
  const { role, place } = constraint;
  const columns = constraint.columns.map((name) => requireColumn(table, name, place));
  const subject = `the ${role} "${constraint.columns.join(', ')}" of table "${table.name}"`;
  const nullCount = Math.max(...columns.map(({ statistics }) => statistics.nullCount));
  if (nullCount > 0 && !constraint.allowsNull) {
    throw new InputError('null_key', `${subject} is NULL in ${formatCountWithNoun(nullCount, 'row')}`, {
      place,
    });
  }
  const memoKey = ['unique', table.file, constraint.columns];
  if (!readMemo(memoKey)) {
    const { count, example } = await findDuplicates(await ingestContext.getSession(), table, columns);
    if (count > 0) {
      const reason = `${subject} has ${formatCountWithNoun(count, 'repeated value')}, such as ${example}`;
      throw new InputError('repeated_key', reason, { place });
    }
    await writeMemo(memoKey, true);
  }
  if (columns.length > 1) return table;
  const statistics = { ...columns[0].statistics, distinctCount: table.rowCount - nullCount };
  return {
    ...table,
    schema: table.schema.map((column) => (column === columns[0] ? { ...column, statistics } : column)),
  };
}
