import { getDuckdbTypeName } from '../../common/sql-text.ts';
import { parseTypeName } from '../../common/type-names.ts';
import { STRING } from '../../common/values.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import type { SourceColumn } from '../dataset-definition.ts';

/** Describes the columns of `from`. `alias` renames them by position, because DuckDB's names are case-insensitive. */
export async function describeTypedColumns(
  session: DuckDBSession,
  from: string,
): Promise<{ alias: string; columns: SourceColumn[] }> {
  const descriptions = await session.records<{ column_name: string; column_type: string }>(
    `SELECT column_name, column_type FROM (DESCRIBE FROM ${from})`,
  );
  return {
    alias: `AS typed(${descriptions.map((_, index) => `c${index}`).join(', ')})`,
    columns: descriptions.map(({ column_name, column_type }, index) => ({
      name: column_name,
      ...normalizeColumn(`c${index}`, column_type),
    })),
  };
}

function normalizeColumn(cell: string, duckdbType: string): Omit<SourceColumn, 'name'> {
  const type = parseTypeName(duckdbType);
  if (duckdbType.endsWith('TIME ZONE') && type) return { sql: `make_timestamp(epoch_us(${cell}))`, type };
  // A plain cast would turn the 32-bit 0.3 into 0.30000001192..., which fails `<= 0.3`.
  if (duckdbType === 'FLOAT') return { sql: `${cell}::VARCHAR::DOUBLE`, type };
  // Impala, Hive and older Spark store strings without marking them. Bytes that are not UTF-8 are escaped.
  if (duckdbType === 'BLOB') return { sql: `coalesce(try(decode(${cell})), ${cell}::VARCHAR)`, type: STRING };
  if (type) return { sql: `${cell}::${getDuckdbTypeName(type)}`, type };
  // Whether these fit 64 bits, or whole microseconds, depends on their values.
  const mayFit = /^(UBIGINT|U?HUGEINT|BIGNUM|TIMESTAMP(TZ)?_NS|"NULL")$/.test(duckdbType);
  return { sql: `${cell}::VARCHAR`, type: mayFit ? undefined : STRING };
}
