import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { ensureCachedStore } from '../../catalog/cached-store.ts';
import {
  type Dataset,
  type Graph,
  getGraph,
  getStoredColumn,
  ROW_ID_STORED_NAME,
  type StoredColumn,
  type Table,
} from '../../catalog/dataset.ts';
import { getEdgeTableName } from '../../codegen/sql/dialect.ts';
import { isCached } from '../../common/cached-directory.ts';
import { getCodeDigest } from '../../common/code-digest.ts';
import type { Resources } from '../../common/resources.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { withTemporaryDirectory } from '../../common/temporary-directory.ts';
import { DuckDBSession, withSession } from '../../duckdb/session.ts';
import { formatParquetScan } from '../../ingest/readers/scan-sql.ts';
import { isIndexed } from '../../optimizer/cardinality/lineage.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { listNodes } from '../../plan/walk.ts';
import { getNeighborTableName, listUndirectedTables, type UndirectedTable } from './dialect.ts';

const DATABASE_FILE = 'store.duckdb';
/** Below `min` a scan is as fast as an index. Above `max`, building an index takes longer than loading the table. */
const INDEXED_ROW_RANGE = { min: 8000, max: 1_200_000 };
/** A vertex is often looked up by an integer that is not its key, but is nearly unique. */
const MIN_IDENTIFIER_DISTINCT_FRACTION = 0.4;
const MAX_CLUSTERED_ROWS = 12_000_000;

function getStoreDirectory(dataset: Dataset): string {
  return join(dataset.folder, `duckdb-${DuckDBSession.version}-${getCodeDigest(import.meta.url)}`);
}

export function hasStore(dataset: Dataset): Promise<boolean> {
  return isCached(getStoreDirectory(dataset));
}

export interface Store {
  readonly session: DuckDBSession;
  /** 0 if the store was already there. */
  readonly indexMs: number;
}

/** Opens the dataset's DuckDB file, which is built on first use. Read-only, so that processes can share it. */
export async function openStore(dataset: Dataset, resources: Resources): Promise<Store> {
  let indexMs = 0;
  const build = async (session: DuckDBSession): Promise<void> => {
    const tables = [...dataset.tables.values()];
    for (const table of tables) await session.run(buildLoadTableSql(table, dataset));
    const startTime = performance.now();
    const indexes = [
      ...tables.flatMap((table) => buildTableIndexSql(table, dataset)),
      ...[...dataset.graphs.values()].flatMap(buildGraphIndexSql),
      ...listUndirectedTables(dataset).map(buildUndirectedTableSql),
    ];
    await session.run(['BEGIN', ...indexes, 'COMMIT'].join(';\n'));
    indexMs = performance.now() - startTime;
  };
  const buildIn = (temporaryDirectory: string): Promise<void> =>
    withSession(build, { file: join(temporaryDirectory, DATABASE_FILE), resources });
  const directory = await ensureCachedStore(dataset, getStoreDirectory(dataset), (temporaryDirectory) =>
    withDatabaseDirectory(temporaryDirectory, buildIn),
  );
  return {
    session: await DuckDBSession.open({ file: join(directory, DATABASE_FILE), readOnly: true, resources }),
    indexMs,
  };
}

/** Calls `write` with a path where DuckDB can create a database. The files end up in `directory`. */
export function withDatabaseDirectory(
  directory: string,
  write: (writableDirectory: string) => Promise<void>,
): Promise<void> {
  // DuckDB parses `?` as the start of a URL query when it names its WAL file, so it cannot write to such a path.
  if (!directory.includes('?')) return write(directory);
  return withTemporaryDirectory((temporaryDirectory) =>
    write(temporaryDirectory).then(() => cp(temporaryDirectory, directory, { recursive: true })),
  );
}

/** The tables and graphs that a plan reads. */
export function listReferencedNames(plan: PlanNode, dataset: Dataset): string[] {
  return listNodes(plan).flatMap((node) => {
    if (node.kind === 'traversal') return [node.graph, getGraph(dataset, node.graph).vertexTable];
    return node.kind === 'scan' ? [node.table] : [];
  });
}

/** Creates a view over each Parquet file (or only those in `names`), for queries that do not justify loading them. */
export async function createViews(
  session: DuckDBSession,
  dataset: Dataset,
  names?: ReadonlySet<string>,
): Promise<void> {
  const isRequested = ({ name }: { name: string }): boolean => names?.has(name) ?? true;
  const queries = [
    ...[...dataset.tables.values()]
      .filter(isRequested)
      .map((table) => [table.storedName, buildTableQuery(table)]),
    ...[...dataset.graphs.values()]
      .filter(isRequested)
      .map((graph) => [getEdgeTableName(graph), `FROM ${formatParquetScan([graph.edgeFile])}`]),
  ];
  const views = queries.map(
    ([name, query]) => `CREATE OR REPLACE VIEW ${quoteIdentifier(name)} AS ${query};`,
  );
  if (views.length > 0) await session.run(views.join('\n'));
}

/** The table's columns and its row id. */
function buildTableQuery({ file }: Table): string {
  return `SELECT *, ${ROW_ID_STORED_NAME} FROM ${formatParquetScan([file])}`;
}

/** A table that points at a graph's vertices is clustered by that column, as traversals are joined to it. */
function buildLoadTableSql(table: Table, dataset: Dataset): string {
  const vertexTables = [...dataset.graphs.values()].map(({ vertexTable }) => vertexTable);
  const clusterBy = table.references.find(({ targetTable }) => vertexTables.includes(targetTable));
  const isClustered = clusterBy && !vertexTables.includes(table.name) && table.rowCount <= MAX_CLUSTERED_ROWS;
  const order = isClustered
    ? ` ORDER BY ${quoteIdentifier(getStoredColumn(table, clusterBy.column).storedName)}`
    : '';
  return `CREATE TABLE ${quoteIdentifier(table.storedName)} AS ${buildTableQuery(table)}${order}`;
}

function buildTableIndexSql(table: Table, dataset: Dataset): string[] {
  if (table.rowCount > INDEXED_ROW_RANGE.max) return [];
  const isVertexTable = dataset.propertyGraph.vertexTables.some((vertices) => vertices.table === table.name);
  const isIdentifier = ({ type, statistics }: StoredColumn): boolean =>
    isVertexTable &&
    type.kind === 'integer' &&
    statistics.distinctCount >= table.rowCount * MIN_IDENTIFIER_DISTINCT_FRACTION;
  return table.schema
    .filter((column) => isIndexed({ table, column }, dataset) || isIdentifier(column))
    .filter(({ statistics }) => statistics.distinctCount >= INDEXED_ROW_RANGE.min)
    .map(({ storedName }) => buildCreateIndexSql(quoteIdentifier(table.storedName), storedName));
}

function buildGraphIndexSql(graph: Graph): string[] {
  return graph.labelStatistics.flatMap(({ symmetric, edgeCount }, label) => {
    const buildListsSql = (vertex: string, neighbor: string, name: string): string =>
      `(SELECT ${vertex} AS vertex, list(${neighbor}) AS ${name} FROM ${formatParquetScan([graph.edgeFile])} WHERE label = ${label} GROUP BY ALL)`;
    const outgoing = buildListsSql('source', 'target', 'outgoing');
    const rows = symmetric
      ? outgoing
      : `${outgoing} FULL JOIN ${buildListsSql('target', 'source', 'incoming')} USING (vertex)`;
    const table = quoteIdentifier(getNeighborTableName(graph, label));
    const create = `CREATE TABLE ${table} AS FROM ${rows} ORDER BY vertex`;
    return edgeCount >= INDEXED_ROW_RANGE.min ? [create, buildCreateIndexSql(table, 'vertex')] : [create];
  });
}

function buildUndirectedTableSql({ name, table, ...endpoints }: UndirectedTable): string {
  const [rows, source, target] = [table.storedName, endpoints.source, endpoints.target].map(quoteIdentifier);
  const forward = `SELECT *, ${source} AS _source, ${target} AS _target FROM ${rows}`;
  const backward = `SELECT *, ${target}, ${source} FROM ${rows} WHERE ${source} != ${target}`;
  return `CREATE TABLE ${quoteIdentifier(name)} AS ${forward} UNION ALL ${backward} ORDER BY _source`;
}

function buildCreateIndexSql(table: string, column: string): string {
  return `CREATE INDEX ${quoteIdentifier(`${table}.${column}`)} ON ${table} (${quoteIdentifier(column)})`;
}
