import type { Table } from '../../catalog/dataset.ts';
import { quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import type { DerivedSource, Relation } from '../dataset-definition.ts';
import { formatParquetScan, formatStringList } from '../readers/scan-sql.ts';
import { describeTypedColumns } from '../readers/typed-columns.ts';

/**
 * Creates a view for each of `tables`. Restricts the file access of `session` to those tables and `directories`,
 * because any other file would affect a query's rows without being part of its cache key.
 */
export async function createTableViews(
  session: DuckDBSession,
  tables: readonly Table[],
  directories: readonly string[] = [],
): Promise<void> {
  const viewNames = getSqlNames(tables);
  for (const [index, { schema, file }] of tables.entries()) {
    const columns = schema.filter(({ isHidden }) => !isHidden);
    const cells = columns.map(({ storedName }) => quoteIdentifier(storedName)).join(', ');
    await session.run(
      `CREATE VIEW ${viewNames[index]} (${getSqlNames(columns).join(', ')}) AS SELECT ${cells} FROM ${formatParquetScan([file])}`,
    );
  }
  await session.run(
    `SET allowed_paths = ${formatStringList(tables.map(({ file }) => file))};
     SET allowed_directories = ${formatStringList(directories)}::VARCHAR[];
     SET enable_external_access = false`,
  );
}

/** Creates the relation of a SELECT over `tables`. `session` can then write only to `temporaryDirectory`. */
export async function createDerivedRelation(
  session: DuckDBSession,
  { sql, ordered }: DerivedSource,
  tables: readonly Table[],
  temporaryDirectory: string,
): Promise<Relation> {
  await createTableViews(session, tables, [temporaryDirectory]);
  const statement = `query(${quoteString(sql)})`;
  const { alias, columns } = await describeTypedColumns(session, statement);
  const [{ sorts: hasOrderBy }] = await session.records<{ sorts: boolean }>(
    `SELECT list_contains(json_serialize_sql(${quoteString(sql)}) ->> '$.statements[0].node.modifiers[*].type',
       'ORDER_MODIFIER') AS sorts`,
  );
  // The output order of joins and aggregates is nondeterministic, and row numbers must be stable.
  const from = ordered || hasOrderBy ? statement : `(FROM ${statement} ORDER BY ALL)`;
  return { from: `${from} ${alias}`, columns };
}

/** SQL identifiers are case-insensitive, so names that differ only in case are replaced by their stored names. */
export function getSqlNames(objects: readonly { name: string; storedName: string }[]): string[] {
  const lowerCaseNames = objects.map(({ name }) => name.toLowerCase());
  return objects.map(({ name, storedName }, index) =>
    quoteIdentifier(
      lowerCaseNames.indexOf(lowerCaseNames[index]) === lowerCaseNames.lastIndexOf(lowerCaseNames[index])
        ? name
        : storedName,
    ),
  );
}
