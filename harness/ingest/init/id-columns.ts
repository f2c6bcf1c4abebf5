import type { StoredColumn, Table } from '../../catalog/dataset.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { isNumeric } from '../../common/values.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { formatParquetScan } from '../readers/scan-sql.ts';
import { type ColumnName, parseColumnName } from './names.ts';

/** A column whose values can be ids. */
export interface IdColumn {
  readonly table: Table;
  readonly column: StoredColumn;
  readonly name: ColumnName;
  /** The type to declare if the inferred one cannot be a key: `integer` for `7.0`, and `string` beyond 64 bits. */
  readonly declaredType?: 'integer' | 'string';
  readonly isText: boolean;
}

/** The columns of integers and text, and those of whole numbers that are stored as fractions. */
export async function findIdColumns(session: DuckDBSession, table: Table): Promise<IdColumn[]> {
  const idColumns: IdColumn[] = [];
  for (const [index, column] of table.schema.entries()) {
    const { type, statistics } = column;
    if (statistics.nullCount === table.rowCount) continue;
    const name = parseColumnName(column.name);
    if (type.kind === 'integer' || type.kind === 'string') {
      idColumns.push({ table, column, name, isText: type.kind === 'string' });
      continue;
    }
    const mayBeId = !name.isMeasure && (index < 2 || name.hasIdWord || name.end || name.role);
    const declaredType = isNumeric(type) && mayBeId ? await findIdType(session, table, column) : undefined;
    if (declaredType)
      idColumns.push({ table, column, name, declaredType, isText: declaredType === 'string' });
  }
  return idColumns;
}

async function findIdType(
  session: DuckDBSession,
  { file }: Table,
  { storedName, type }: StoredColumn,
): Promise<IdColumn['declaredType']> {
  const cell = quoteIdentifier(storedName);
  // From 2^53, a double cannot represent consecutive integers.
  const limit = type.kind === 'double' ? 2n ** 53n : 2n ** 63n;
  const [{ isWhole, fitsInteger }] = await session.records<{ isWhole: boolean; fitsInteger: boolean }>(
    `SELECT bool_and(${cell} = trunc(${cell})) AS "isWhole", bool_and(abs(${cell}) < ${limit}) AS "fitsInteger"
     FROM ${formatParquetScan([file])}`,
  );
  if (isWhole && fitsInteger) return 'integer';
  return type.kind === 'decimal' && type.scale === 0 ? 'string' : undefined;
}

/** A SELECT of the column's non-NULL ids as `value`: text if `asText`, and else as integers. */
export function selectIds({ table, column, declaredType }: IdColumn, asText: boolean): string {
  const cell = quoteIdentifier(column.storedName);
  const value = `${cell}${declaredType === 'integer' ? '::BIGINT' : ''}${asText ? '::VARCHAR' : ''}`;
  return `SELECT ${value} AS value FROM ${formatParquetScan([table.file])} WHERE ${cell} IS NOT NULL`;
}
