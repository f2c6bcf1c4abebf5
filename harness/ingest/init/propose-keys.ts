import type { DuckDBSession } from '../../duckdb/session.ts';
import { findDuplicates } from '../tables/keys.ts';
import type { IdColumn } from './id-columns.ts';
import { isVertexName } from './names.ts';
import type { TableIndex } from './table-index.ts';

/** A unique column without NULLs: one named as the table's own id, or else the first column. */
export async function proposeKey(
  session: DuckDBSession,
  columns: readonly IdColumn[],
  tableIndex: TableIndex,
  warnings: string[],
): Promise<IdColumn | undefined> {
  const isLikelyReference = (candidate: IdColumn): boolean =>
    candidate.name.end !== undefined ||
    tableIndex.findMentioned(candidate).some((table) => table !== candidate.table);
  const isTableId = (candidate: IdColumn): boolean => {
    const { table, column, name } = candidate;
    if (/^_?(id|key)$/i.test(column.name)) return !isLikelyReference(candidate);
    const mentionsTable =
      tableIndex.findMentioned(candidate).includes(table) ||
      (isVertexName(table.name) && isVertexName(column.name));
    return mentionsTable && name.hasIdWord && !name.end && !name.role;
  };
  const isFirstColumn = ({ table, column }: IdColumn): boolean => column === table.schema[0];
  const candidates = new Set([
    ...columns.filter(isTableId),
    ...columns.filter((first) => isFirstColumn(first) && !isLikelyReference(first)),
  ]);
  for (const candidate of candidates) if (await isUnique(session, candidate)) return candidate;
  for (const { table, column } of columns.filter(isTableId).slice(0, 1))
    warnings.push(
      `${table.name}.${column.name} has repeated values or NULLs, so the table has no key and nothing refers to it`,
    );
  return undefined;
}

export async function isUnique(session: DuckDBSession, { table, column }: IdColumn): Promise<boolean> {
  const { nullCount, distinctCount } = column.statistics;
  // The distinct count of a large table is an estimate, so only a far lower one rules the column out.
  if (nullCount > 0 || 2 * distinctCount < table.rowCount) return false;
  return (await findDuplicates(session, table, [column])).count === 0;
}
