// DuckDB SQL for the rows that a graph engine loads.
import { getStoredColumn, ROW_ID_STORED_NAME, type StoredColumn, type Table } from '../../catalog/dataset.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { formatParquetScan } from '../../ingest/readers/scan-sql.ts';
import type { RelationshipTable } from './layout.ts';

/** The rows of `table` with `ROW_ID`, under the alias `alias`. */
export function formatTableSql(table: Table, alias: string): string {
  return `(SELECT *, ${ROW_ID_STORED_NAME} FROM ${formatParquetScan([table.file])}) AS ${alias}`;
}

/** Converts a column of the table `alias` to its property value. With `isWide`, a decimal becomes text. */
export function getStoredValueSql({ storedName, type }: StoredColumn, alias: string, isWide = false): string {
  const name = `${alias}.${quoteIdentifier(storedName)}`;
  if (type.kind === 'date') return `(${name} - DATE '1970-01-01')::BIGINT`;
  if (type.kind === 'timestamp') return `epoch_us(${name})`;
  if (type.kind !== 'decimal') return name;
  return `replace(${name}::VARCHAR, '.', '')::${isWide ? 'HUGEINT::VARCHAR' : 'BIGINT'}`;
}

/**
 * Selects `source` and `target`, each the column `getNodeId` of its node, and then `items`, which read the table
 * `edge`.
 */
export function getRelationshipRowsSql(
  { table, endpoints }: RelationshipTable,
  getNodeId: (nodes: Table) => StoredColumn,
  items: readonly string[],
): string {
  const joins: string[] = [];
  const ids = endpoints.map(({ reference: { column, targetColumn, isValidated }, nodes }, index) => {
    const id = getNodeId(nodes);
    if (nodes === table && column === targetColumn) return getStoredValueSql(id, 'edge');
    const value = `edge.${quoteIdentifier(getStoredColumn(table, column).storedName)}`;
    if (isValidated && id.name === targetColumn) return value;
    const key = quoteIdentifier(getStoredColumn(nodes, targetColumn).storedName);
    joins.push(`JOIN ${formatTableSql(nodes, `node${index}`)} ON ${value} = node${index}.${key}`);
    return getStoredValueSql(id, `node${index}`);
  });
  return `SELECT ${[`${ids[0]} AS source`, `${ids[1]} AS target`, ...items].join(', ')}
    FROM ${formatTableSql(table, 'edge')} ${joins.join(' ')} WHERE ${ids[1]} IS NOT NULL`;
}
