import { assertDatasetIntact } from '../../catalog/cached-store.ts';
import type { Dataset, Table } from '../../catalog/dataset.ts';
import { quoteName } from '../../codegen/cypher/printer.ts';
import type { Batch } from '../../common/batch.ts';
import { InputError } from '../../common/errors.ts';
import type { Resources } from '../../common/resources.ts';
import type { Value } from '../../common/values.ts';
import { type DuckDBSession, withSession } from '../../duckdb/session.ts';
import type { Connection } from './connection.ts';
import { toDriverValue } from './constants.ts';
import {
  type ElementRows,
  getDatasetPrefix,
  listNodeRows,
  listRelationshipRows,
  type NodeRows,
  type RelationshipRows,
} from './graph-rows.ts';

/**
 * Loads `dataset` through Bolt, unless the importer or an earlier run has loaded it. It deletes nothing except the data
 * of its own interrupted load.
 */
export async function loadDataset(
  connection: Connection,
  dataset: Dataset,
  resources: Resources,
): Promise<void> {
  const markerLabel = quoteName(getDatasetPrefix(dataset));
  const tables = listNodeRows(dataset).map(({ table }) => table);
  const nodes = tables.map((table) => `(each:${quoteName(table.storedName)})`);
  // Count nodes before reading the marker, because a concurrent loader writes its marker before its nodes.
  const counts = await countPatterns(connection, nodes);
  const loaded = await connection.queryValue(`MATCH (mark:${markerLabel}) RETURN mark.loaded`);
  const isForeign = loaded
    ? (await countPatterns(connection, nodes)).some((count, index) => count !== tables[index].rowCount)
    : loaded !== false && (loaded === null || counts.some((count) => count > 0));
  if (isForeign) {
    const reason = `the nodes whose labels start with ${getDatasetPrefix(dataset)} are not as hifun-bench left them`;
    throw new InputError('foreign_data', reason, { suggestion: 'Delete them, or use another database.' });
  }
  if (!loaded) {
    await withMarkerLock(connection, markerLabel, async () => {
      await removePartialLoad(connection, dataset);
      await withSession((session) => sendDataset(connection, session, dataset), { resources });
      await assertDatasetIntact(dataset);
    });
  }
}

/** Neo4j keeps these counts, so it scans nothing. */
async function countPatterns(connection: Connection, patterns: readonly string[]): Promise<number[]> {
  const counts: number[] = [];
  for (const pattern of patterns)
    counts.push(Number(await connection.queryValue(`MATCH ${pattern} RETURN count(each)`)));
  return counts;
}

/** The lock is released with its connection, so a second process waits for this load and takes over if it dies. */
async function withMarkerLock(
  connection: Connection,
  markerLabel: string,
  load: () => Promise<void>,
): Promise<void> {
  await connection.createIfAbsent(
    `CREATE CONSTRAINT ${markerLabel} IF NOT EXISTS FOR (mark:${markerLabel}) REQUIRE mark.id IS UNIQUE`,
  );
  await connection.createIfAbsent(`MERGE (mark:${markerLabel} {id: 0}) ON CREATE SET mark.loaded = false`);
  await connection.withSession(async (session) => {
    const lock = await session.beginTransaction({ timeout: 0 });
    const { records } = await lock.run(
      `MATCH (mark:${markerLabel}) SET mark.at = datetime() RETURN mark.loaded`,
    );
    if (!records[0].get(0)) await load();
    await lock.run(`MATCH (mark:${markerLabel}) SET mark.loaded = true`);
    await lock.commit();
  });
}

/** Omits DETACH, so that it fails if a foreign relationship is attached to one of these nodes. */
async function removePartialLoad(connection: Connection, dataset: Dataset): Promise<void> {
  const patterns = [
    ...listRelationshipRows(dataset).map(({ name }) => `()-[each:${quoteName(name)}]->()`),
    ...listNodeRows(dataset).map(({ name }) => `(each:${quoteName(name)})`),
  ];
  const counts = await countPatterns(connection, patterns);
  for (const pattern of patterns.filter((_, index) => counts[index] > 0))
    await connection.queryRows(`MATCH ${pattern} CALL { WITH each DELETE each } IN TRANSACTIONS`);
}

async function sendDataset(connection: Connection, session: DuckDBSession, dataset: Dataset): Promise<void> {
  const ids = new Map<Table, BigInt64Array>();
  for (const nodes of listNodeRows(dataset))
    ids.set(nodes.table, await sendNodes(connection, session, nodes));
  for (const relationships of listRelationshipRows(dataset))
    await sendRelationships(connection, session, relationships, ids);
}

/** The property map of a `row` whose first `offset` cells are row numbers. */
function formatPropertyMap({ properties }: ElementRows, offset: number): string {
  return `{${properties.map(({ name }, index) => `${quoteName(name)}: row[${offset + index}]`).join(', ')}}`;
}

function getPropertyValues({ properties }: ElementRows, { vectors }: Batch, row: number): Value[] {
  const offset = vectors.length - properties.length;
  return properties.map(({ storage }, index) => toDriverValue(vectors[offset + index][row], storage));
}

/** Gives the id of each row's node. */
async function sendNodes(
  connection: Connection,
  session: DuckDBSession,
  nodes: NodeRows,
): Promise<BigInt64Array> {
  const ids = new BigInt64Array(nodes.table.rowCount);
  const text = `UNWIND $rows AS row CREATE (node:${quoteName(nodes.name)} ${formatPropertyMap(nodes, 0)}) RETURN collect(id(node))`;
  let offset = 0;
  for await (const batch of session.stream(nodes.select)) {
    const rows = Array.from({ length: batch.rowCount }, (_, row) => getPropertyValues(nodes, batch, row));
    ids.set((await connection.queryValue(text, { rows })) as bigint[], offset);
    offset += batch.rowCount;
  }
  return ids;
}

async function sendRelationships(
  connection: Connection,
  session: DuckDBSession,
  relationships: RelationshipRows,
  ids: ReadonlyMap<Table, BigInt64Array>,
): Promise<void> {
  const { name, from, to, select } = relationships;
  const text = `UNWIND $rows AS row MATCH (a) WHERE id(a) = row[0] MATCH (b) WHERE id(b) = row[1]
    CREATE (a)-[:${quoteName(name)} ${formatPropertyMap(relationships, 2)}]->(b)`;
  for await (const batch of session.stream(select)) {
    const rows = Array.from({ length: batch.rowCount }, (_, row) => [
      ...[from, to].map((table, end) => ids.get(table)?.[batch.vectors[end][row] as number]),
      ...getPropertyValues(relationships, batch, row),
    ]);
    await connection.queryRows(text, { rows });
  }
}
