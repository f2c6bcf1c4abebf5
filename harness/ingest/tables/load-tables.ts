import type { StoredColumn } from '../../catalog/dataset.ts';
import { InputError, type Place } from '../../common/errors.ts';
import { formatTypeName, isNumeric, isSameType } from '../../common/values.ts';
import type { Reference } from '../../plan/dataset-schema.ts';
import type { DatasetDefinition, TableDefinition } from '../dataset-definition.ts';
import type { IngestContext } from '../ingest-context.ts';
import { createStoredNames } from '../stored-names.ts';
import { checkKey, type KeyConstraint, requireColumn } from './keys.ts';
import { type LoadedTable, storeTable } from './store-table.ts';

/** A declared reference, or an edge endpoint column. */
interface ForeignKey extends Reference {
  readonly table: string;
  readonly isReference: boolean;
  readonly place: Place;
}

/**
 * Loads all tables in definition order and checks their keys. A derived table can query the file tables and the derived
 * tables before it.
 */
export async function loadTables(ingestContext: IngestContext): Promise<Map<string, LoadedTable>> {
  const { datasetDefinition } = ingestContext;
  const names = createStoredNames(datasetDefinition.tables.map(({ name }) => name));
  const foreignKeys = listForeignKeys(datasetDefinition);
  const loadedTables = new Map<string, LoadedTable>();
  const tableDefinitions = new Map(datasetDefinition.tables.map((table) => [table.name, table]));
  const inputs = new Map<string, LoadedTable[]>();
  const loadTable = async (table: TableDefinition): Promise<void> => {
    const storedName = names[datasetDefinition.tables.findIndex(({ name }) => name === table.name)];
    tableDefinitions.set(table.name, table);
    inputs.set(table.name, inputs.get(table.name) ?? findInputs(table, loadedTables));
    loadedTables.set(
      table.name,
      await storeTable(ingestContext, table, storedName, inputs.get(table.name) ?? []),
    );
  };

  const fileTables = datasetDefinition.tables.filter(({ source }) => 'files' in source);
  const derivedTables = datasetDefinition.tables.filter(({ source }) => 'sql' in source);
  for (const stage of [fileTables, ...derivedTables.map((table) => [table])]) {
    for (const table of stage) await loadTable(table);
    for (
      let table = findTableToRetype(foreignKeys, loadedTables, tableDefinitions);
      table;
      table = findTableToRetype(foreignKeys, loadedTables, tableDefinitions)
    )
      await loadTable(table);
  }

  const checkedTables = new Map<string, LoadedTable>();
  for (const { name, keyMayRepeat } of datasetDefinition.tables) {
    const entry = loadedTables.get(name) as LoadedTable;
    let { table, notes } = entry;
    try {
      for (const constraint of listKeyConstraints(datasetDefinition, name, foreignKeys))
        table = await checkKey(ingestContext, table, constraint);
    } catch (error) {
      if (!keyMayRepeat || !(error instanceof InputError) || error.code !== 'repeated_key') throw error;
      table = { ...table, primaryKey: [] };
      notes = [...notes, `${error.reason}, so the table keeps all its rows and has no key`];
    }
    checkedTables.set(name, { ...entry, table, notes });
  }
  for (const foreignKey of foreignKeys) checkReference(foreignKey, checkedTables);
  return checkedTables;
}

/** The tables whose names occur in a derived table's SQL. Only these get a view and are part of its cache key. */
function findInputs(
  { source }: TableDefinition,
  loadedTables: ReadonlyMap<string, LoadedTable>,
): LoadedTable[] {
  if (!('sql' in source)) return [];
  const foldName = (text: string): string => text.toLowerCase().replace(/["']/g, '');
  const sql = foldName(source.sql);
  return [...loadedTables.values()].filter(({ table }) =>
    [table.name, table.storedName].some((name) => sql.includes(foldName(name))),
  );
}

function listForeignKeys({ tables, graphs, getLocation }: DatasetDefinition): ForeignKey[] {
  const references = tables.flatMap(({ name, references }) =>
    references.map((reference) => ({
      ...reference,
      table: name,
      isReference: true,
      place: getLocation(['tables', name, 'references', reference.column]),
    })),
  );
  const edgeEndpoints = [...graphs].flatMap(([name, { vertices, edges }]) =>
    edges.flatMap((edge, index) =>
      (['from', 'to'] as const).map((endpoint) => ({
        table: edge.table,
        column: edge[endpoint],
        targetTable: vertices.table,
        targetColumn: vertices.key,
        isReference: false,
        place: getLocation(['graphs', name, 'edges', index, endpoint]),
      })),
    ),
  );
  return [...references, ...edgeEndpoints];
}

function resolveForeignKeyColumns(
  foreignKey: ForeignKey,
  loadedTables: ReadonlyMap<string, LoadedTable>,
): [StoredColumn, StoredColumn] | undefined {
  const [table, target] = [
    loadedTables.get(foreignKey.table)?.table,
    loadedTables.get(foreignKey.targetTable)?.table,
  ];
  if (!table || !target) return undefined;
  return [
    requireColumn(table, foreignKey.column, foreignKey.place),
    requireColumn(target, foreignKey.targetColumn, foreignKey.place),
  ];
}

/**
 * Returns a table definition to reload with an explicit column type, if the inferred types of a foreign key and its
 * target differ: one is empty, or the foreign key has only 12 where the target also has 007, or 12.0 for 12.
 */
function findTableToRetype(
  foreignKeys: readonly ForeignKey[],
  loadedTables: ReadonlyMap<string, LoadedTable>,
  tableDefinitions: ReadonlyMap<string, TableDefinition>,
): TableDefinition | undefined {
  for (const foreignKey of foreignKeys) {
    const [column, key] = resolveForeignKeyColumns(foreignKey, loadedTables) ?? [];
    if (!column || !key || isSameType(column.type, key.type)) continue;
    const isEmpty = ({ statistics }: StoredColumn): boolean => statistics.quantiles.length === 0;
    const [table, name, type] =
      isEmpty(key) && !isEmpty(column)
        ? [foreignKey.targetTable, key.name, column.type]
        : [foreignKey.table, column.name, key.type];
    const tableDefinition = tableDefinitions.get(table) as TableDefinition;
    const isWidening =
      type.kind === 'string' || (foreignKey.isReference && isNumeric(type) && isNumeric(column.type));
    if (tableDefinition.types.has(name) || !(isEmpty(column) || isEmpty(key) || isWidening)) continue;
    return { ...tableDefinition, types: new Map([...tableDefinition.types, [name, type]]) };
  }
  return undefined;
}

function listKeyConstraints(
  { tables, graphs, getLocation }: DatasetDefinition,
  table: string,
  foreignKeys: readonly ForeignKey[],
): KeyConstraint[] {
  const primaryKey = tables.find(({ name }) => name === table)?.primaryKey ?? [];
  const constraints: KeyConstraint[] = [
    ...[...graphs]
      .filter(([, { vertices }]) => vertices.table === table)
      .map(([name, { vertices }]) => ({
        columns: [vertices.key],
        role: 'vertex key',
        place: getLocation(['graphs', name, 'vertices', 'key']),
      })),
    { columns: primaryKey, role: 'primary key', place: getLocation(['tables', table, 'primaryKey']) },
    ...foreignKeys
      .filter(({ isReference, targetTable }) => isReference && targetTable === table)
      .map(({ targetColumn, place }) => ({
        columns: [targetColumn],
        role: 'referenced column',
        allowsNull: true,
        place,
      })),
  ];
  return constraints.filter(({ columns }) => columns.length > 0);
}

function checkReference(foreignKey: ForeignKey, loadedTables: ReadonlyMap<string, LoadedTable>): void {
  const [column, key] = resolveForeignKeyColumns(foreignKey, loadedTables) ?? [];
  if (!foreignKey.isReference || !column || !key || isSameType(column.type, key.type)) return;
  const reason = `"${column.name}" has the type ${formatTypeName(column.type)}, and refers to "${foreignKey.targetTable}.${key.name}" of the type ${formatTypeName(key.type)}`;
  throw new InputError('type_mismatch', reason, {
    place: foreignKey.place,
    suggestion:
      'Declare the same type for both under `columns`, or list the NULL markers under `options.nullValues`.',
  });
}
