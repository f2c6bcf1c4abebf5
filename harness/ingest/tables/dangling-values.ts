import { getStoredColumn, type Table } from '../../catalog/dataset.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import type { Reference } from '../../plan/dataset-schema.ts';
import { readMemo, writeMemo } from '../cache-entries.ts';
import type { IngestContext } from '../ingest-context.ts';
import { formatParquetScan } from '../readers/scan-sql.ts';
import type { LoadedTable } from './store-table.ts';

/** Counts the rows of `table` whose `column` is neither NULL nor a value of `targetColumn`, which has the same type. */
export async function countDanglingValues(
  ingestContext: IngestContext,
  [table, column]: readonly [Table, string],
  [target, targetColumn]: readonly [Table, string],
): Promise<number> {
  if (table.file === target.file && column === targetColumn) return 0;
  const memoKey = ['dangling', table.file, column, target.file, targetColumn];
  const memo = readMemo<number>(memoKey);
  if (memo !== undefined) return memo;
  const value = `child.${quoteIdentifier(getStoredColumn(table, column).storedName)}`;
  const key = `parent.${quoteIdentifier(getStoredColumn(target, targetColumn).storedName)}`;
  const [{ count }] = await (await ingestContext.getSession()).records<{ count: number }>(
    `SELECT count(${value}) AS count FROM ${formatParquetScan([table.file])} AS child
     ANTI JOIN ${formatParquetScan([target.file])} AS parent ON ${value} = ${key}`,
  );
  await writeMemo(memoKey, count);
  return count;
}

/** Returns `table` with `isValidated` set on each reference. */
export async function validateReferences(
  ingestContext: IngestContext,
  table: Table,
  loadedTables: ReadonlyMap<string, LoadedTable>,
): Promise<Table> {
  const references: Reference[] = [];
  for (const reference of table.references) {
    const target = (loadedTables.get(reference.targetTable) as LoadedTable).table;
    const count = await countDanglingValues(
      ingestContext,
      [table, reference.column],
      [target, reference.targetColumn],
    );
    references.push({ ...reference, isValidated: count === 0 });
  }
  return { ...table, references };
}
