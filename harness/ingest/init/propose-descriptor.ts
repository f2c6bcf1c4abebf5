import type { Table } from '../../catalog/dataset.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import type { DescriptorBuilder } from './descriptor-builder.ts';
import { canDeriveVertices, type EdgeEndpoints, findEdgeEndpoints, isInterval } from './edge-endpoints.ts';
import { findIdColumns, type IdColumn } from './id-columns.ts';
import { getCoverage, measureOverlap } from './key-overlap.ts';
import { isVertexName } from './names.ts';
import { addEdgeListGraph, type ProposedReference, proposeGraphs } from './propose-graphs.ts';
import { isUnique, proposeKey } from './propose-keys.ts';
import { describeResolution, type Resolution, resolveReferences } from './propose-references.ts';
import { TableIndex } from './table-index.ts';

/** The fraction of a table's keys that at least one endpoint must cover if the evidence is only `position`. */
const MIN_UNNAMED_COVERAGE = 0.25;
/** The fraction of its target's keys that each endpoint must cover if they reference different tables. */
const MIN_BIPARTITE_COVERAGE = 0.9;

/** Adds to `builder` the keys, references and graphs that it lacks. `tables` are its tables, all of them loaded. */
export async function proposeDescriptor(
  session: DuckDBSession,
  builder: DescriptorBuilder,
  tables: ReadonlyMap<string, Table>,
): Promise<void> {
  const tableIndex = new TableIndex([...tables.values()], builder.tables);
  const edgeTables = new Set(
    [...builder.graphs.values()].flatMap(({ edges }) => edges.map(({ table }) => table)),
  );
  const columnsByTable = new Map<Table, IdColumn[]>();
  const endpointsByTable = new Map<Table, EdgeEndpoints>();
  const keys = new Map<Table, IdColumn>();
  for (const table of tables.values()) {
    const columns = await findIdColumns(session, table);
    columnsByTable.set(table, columns);
    const isDeclared = builder.declaredTables.has(table.name);
    const endpoints = isDeclared ? undefined : findEdgeEndpoints(columns, builder.edgeLists.has(table.name));
    const keyCandidates = columns.filter(
      (column) => endpoints?.evidence === 'position' || !endpoints?.columns.includes(column),
    );
    const key =
      isDeclared || table.primaryKey.length > 0
        ? columns.find(({ column }) => table.primaryKey.join() === column.name)
        : await proposeKey(session, keyCandidates, tableIndex, builder.warnings);
    if (key) keys.set(table, key);
    if (endpoints && !(key && endpoints.columns.includes(key))) endpointsByTable.set(table, endpoints);
  }
  for (const key of keys.values()) {
    tableIndex.addKey(key);
    if (key.table.primaryKey.length === 0) builder.setPrimaryKey(key.table.name, key.column.name);
  }

  const undeclaredTables = [...columnsByTable].filter(([{ name }]) => !builder.declaredTables.has(name));
  const declaredReferences = new Map<IdColumn, ProposedReference>();
  for (const [table, columns] of undeclaredTables) {
    for (const { column, targetTable, targetColumn } of table.references) {
      const source = findColumn(columns, column);
      const key = findColumn(columnsByTable.get(tables.get(targetTable) as Table), targetColumn);
      if (!source || !key) continue;
      const { matchCount, valueCount } = await measureOverlap(session, source, key);
      declaredReferences.set(source, { source, key, hasDanglingValues: matchCount < valueCount });
    }
  }
  const allEndpoints = [...endpointsByTable.values()];
  const endpointsByColumn = new Map(
    allEndpoints.flatMap((endpoints) => endpoints.columns.map((column) => [column, endpoints] as const)),
  );
  const hasTextEndpoints = allEndpoints.some(
    ({ columns, evidence }) => evidence !== 'position' && columns[0].isText,
  );
  const alternateKeys = hasTextEndpoints
    ? await findAlternateKeys(session, keys, columnsByTable, endpointsByColumn)
    : [];
  const resolutions = await resolveReferences(
    { session, tableIndex, keys, alternateKeys, endpointsByColumn },
    undeclaredTables.flatMap(([table, columns]) =>
      columns.filter((column) => column !== keys.get(table) && !declaredReferences.has(column)),
    ),
  );

  for (const [table, endpoints] of endpointsByTable) {
    if (
      endpoints.columns.some(
        (column) => declaredReferences.has(column) || tableIndex.findTargets(column).length > 0,
      )
    )
      continue;
    if (await hasConsistentTargets(session, endpoints, resolutions)) continue;
    for (const column of endpoints.columns) resolutions.delete(column);
    if (!edgeTables.has(table.name) && (await canDeriveVertices(session, endpoints)))
      addEdgeListGraph(builder, endpoints);
  }
  const references = [...declaredReferences.values()];
  for (const [source, resolution] of resolutions) {
    const warning = describeResolution(source, resolution);
    if (warning) builder.warnings.push(warning);
    if (!resolution.target) continue;
    const { key, matchCount, valueCount } = resolution.target;
    references.push({ source, key, hasDanglingValues: matchCount < valueCount });
    builder.addReference(source.table.name, source.column.name, key.table.name, key.column.name);
  }
  for (const { table, column, declaredType } of [...keys.values(), ...references.map(({ source }) => source)])
    if (declaredType) builder.setColumnType(table.name, column.name, declaredType);
  proposeGraphs(
    builder,
    references.filter(({ source }) => !edgeTables.has(source.table.name)),
    endpointsByTable,
  );
}

function findColumn(columns: readonly IdColumn[] | undefined, name: string): IdColumn | undefined {
  return columns?.find(({ column }) => column.name === name);
}

/** Unique text columns beside a key, such as the code of an airport that also has a number. */
async function findAlternateKeys(
  session: DuckDBSession,
  keys: ReadonlyMap<Table, IdColumn>,
  columnsByTable: ReadonlyMap<Table, readonly IdColumn[]>,
  endpointsByColumn: ReadonlyMap<IdColumn, EdgeEndpoints>,
): Promise<IdColumn[]> {
  const alternateKeys: IdColumn[] = [];
  for (const [table, key] of keys) {
    if (key.isText && !isVertexName(table.name)) continue;
    for (const column of columnsByTable.get(table) ?? []) {
      const isCandidate = column.isText && column !== key && !endpointsByColumn.has(column);
      if (isCandidate && (await isUnique(session, column))) alternateKeys.push(column);
    }
  }
  return alternateKeys;
}

/** Whether the endpoints' resolutions are acceptable. With `position` evidence, both must reference the same key. */
async function hasConsistentTargets(
  session: DuckDBSession,
  endpoints: EdgeEndpoints,
  resolutions: ReadonlyMap<IdColumn, Resolution>,
): Promise<boolean> {
  const endpointResolutions = endpoints.columns.map((column) => resolutions.get(column));
  const [source, target] = endpointResolutions.map((resolution) => resolution?.target);
  const isUndecided = endpointResolutions.some(
    (resolution) => resolution && !resolution.target && resolution.alternatives.length > 1,
  );
  if (endpoints.evidence === 'position') {
    if (endpoints.columns.some(({ isText, name }) => isText || name.role)) return true;
    if (!source || !target)
      return isUndecided && endpointResolutions.every((resolution) => resolution?.alternatives.length);
    const coverage = Math.max(getCoverage(source), getCoverage(target));
    return source.key === target.key && coverage >= MIN_UNNAMED_COVERAGE;
  }
  const isStartAndEnd = /^start$/i.test(endpoints.columns[0].column.name);
  if (isStartAndEnd && (await isInterval(session, endpoints))) return false;
  if (isUndecided) return true;
  if (!source || !target) return false;
  if (source.key === target.key) return true;
  return (
    endpoints.evidence !== 'format' &&
    Math.min(getCoverage(source), getCoverage(target)) >= MIN_BIPARTITE_COVERAGE
  );
}
