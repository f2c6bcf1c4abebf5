import { getStoredColumn, type Table } from '../../catalog/dataset.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { isNumeric, isSameType } from '../../common/values.ts';
import { ROW_ID } from '../../plan/nodes.ts';
import type { IngestContext } from '../ingest-context.ts';
import { createStoredNames } from '../stored-names.ts';
import { getSqlNames } from '../tables/derived.ts';
import { type LoadedTable, storeTable } from '../tables/store-table.ts';
import type { EdgeDeclaration, EndpointDeclaration } from './declarations.ts';

/** Whether the endpoint's column does not hold the vertex key itself: it matches another column, or has another type. */
export function needsKeyMapping(
  table: Table,
  { column, vertices, targetColumn }: EndpointDeclaration,
): boolean {
  return (
    targetColumn !== vertices.key ||
    !isSameType(getStoredColumn(table, column).type, getStoredColumn(vertices.table, targetColumn).type)
  );
}

/** The name of the key column of each endpoint in a mapped table. They cannot collide with the stored names beside them. */
export const MAPPED_ENDPOINTS = { from: 'source key', to: 'target key' };

/** Derives an internal table of the edges, with the keys of their endpoints and the edge table's `columns`. */
export async function storeMappedEdges(
  ingestContext: IngestContext,
  declaration: EdgeDeclaration,
  columns: readonly string[],
  loadedTables: readonly LoadedTable[],
): Promise<LoadedTable> {
  const { table, from, to } = declaration;
  const inputs = loadedTables.filter((entry) =>
    [table, from.vertices.table, to.vertices.table].includes(entry.table),
  );
  const viewNames = getSqlNames(inputs.map((entry) => entry.table));
  const formatRows = (source: Table): string =>
    `(SELECT *, row_number() OVER () - 1 AS "row number" FROM ${viewNames[inputs.findIndex((entry) => entry.table === source)]})`;
  const formatCell = (alias: string, { schema }: Table, name: string): string =>
    `${alias}.${name === ROW_ID ? '"row number"' : getSqlNames(schema)[schema.findIndex((column) => column.name === name)]}`;
  const formatJoin = (alias: string, { column, vertices, targetColumn }: EndpointDeclaration): string => {
    const [type, keyType] = [
      getStoredColumn(table, column).type,
      getStoredColumn(vertices.table, targetColumn).type,
    ];
    const [cell, key] = [formatCell('edges', table, column), formatCell(alias, vertices.table, targetColumn)];
    const isComparable = isSameType(type, keyType) || (isNumeric(type) && isNumeric(keyType));
    const condition = isComparable ? `${cell} = ${key}` : `${cell}::VARCHAR = ${key}::VARCHAR`;
    return `JOIN ${formatRows(vertices.table)} AS ${alias} ON ${condition}`;
  };
  const cells = [
    `${formatCell('tail', from.vertices.table, from.vertices.key)} AS ${quoteIdentifier(MAPPED_ENDPOINTS.from)}`,
    `${formatCell('head', to.vertices.table, to.vertices.key)} AS ${quoteIdentifier(MAPPED_ENDPOINTS.to)}`,
    ...columns.map((name) => `${formatCell('edges', table, name)} AS ${quoteIdentifier(name)}`),
  ];
  const sql = `SELECT ${cells.join(', ')} FROM ${formatRows(table)} AS edges ${formatJoin('tail', from)} ${formatJoin('head', to)}
    ORDER BY edges."row number"`;
  let name = `${table.name}_edges`;
  while (loadedTables.some((entry) => entry.table.name === name)) name += '_';
  const storedName = createStoredNames([...loadedTables.map((entry) => entry.table.storedName), name]).at(
    -1,
  ) as string;
  const definition = {
    name,
    source: { sql },
    types: new Map(),
    options: {},
    primaryKey: [],
    references: [],
    isInternal: true,
  };
  return storeTable(ingestContext, definition, storedName, inputs);
}
