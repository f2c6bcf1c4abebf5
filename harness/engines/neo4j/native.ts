import { inspect } from 'node:util';
import neo4j from 'neo4j-driver';
import type { Dataset } from '../../catalog/dataset.ts';
import type { Batch } from '../../common/batch.ts';
import { getCodeDigest } from '../../common/code-digest.ts';
import { computeCacheKey } from '../../common/hash.ts';
import type { EngineOptions } from '../engine.ts';
import type { NativeDatabase, NativeSetup } from '../native.ts';
import { createNativeBatch, Instant } from '../native-rows.ts';
import { connectToServer } from '../server/connect.ts';
import type { ServerDefinition } from '../server/server.ts';
import { Connection } from './connection.ts';
import { wrapEngineError } from './engine.ts';
import { loadPropertyGraph, NATIVE_LABEL, toNativeValue } from './property-graph.ts';
import type { Neo4jSettings } from './settings.ts';

/** The label of the node that records which set-up the database holds. */
const SETUP_LABEL = `${NATIVE_LABEL}_setup`;
/** A run of comments, quoted texts and characters other than `;`. */
const STATEMENT = /(?:\/\/.*|\/\*[\s\S]*?\*\/|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|[^;])+/g;
const COMMENT = /\/\/.*|\/\*[\s\S]*?\*\//g;

/** Neo4j Community has one database, so it holds one set-up at a time, beside the engine's own prefixed labels. */
export function openNativeDatabase(
  definition: ServerDefinition,
  dataset: Dataset,
  setup: NativeSetup,
  options: EngineOptions,
): Promise<NativeDatabase> {
  return connectToServer(definition, dataset, options, async (server) => {
    const connection = new Connection(server, (server.settings as Neo4jSettings).database);
    const setupMs = await ensureSetup(connection, dataset, setup, options).catch(async (error: unknown) => {
      await connection.close();
      throw await wrapEngineError(error, server, 'the set-up');
    });
    return {
      setupMs,
      async query(text, values, expectedSchema, { signal }): Promise<Batch> {
        const parameters = Object.fromEntries(
          [...values].map(([name, { value, type }]) => [name, toNativeValue(value, type)]),
        );
        const rows: unknown[][] = [];
        for await (const records of connection.streamRecords(text, parameters, signal))
          for (const record of records) rows.push(record.map(fromDriverValue));
        return createNativeBatch(rows, expectedSchema);
      },
      close: () => connection.close().finally(() => server.release()),
    };
  });
}

/** Returns the time that the set-up took, now or in an earlier process. */
async function ensureSetup(
  connection: Connection,
  dataset: Dataset,
  setup: NativeSetup,
  options: EngineOptions,
): Promise<number> {
  const graph = inspect(dataset.propertyGraph, { depth: null, maxArrayLength: null });
  const key = computeCacheKey([dataset.folder, graph, setup, getCodeDigest(import.meta.url)]);
  const earlierMs = await connection.queryValue(`MATCH (mark:${SETUP_LABEL} {key: $key}) RETURN mark.ms`, {
    key,
  });
  if (typeof earlierMs === 'number') return earlierMs;
  await connection.queryRows(`MATCH (mark:${SETUP_LABEL}) DELETE mark`);
  await connection.queryRows(
    `MATCH (node:${NATIVE_LABEL}) CALL { WITH node DETACH DELETE node } IN TRANSACTIONS`,
  );
  const startTime = performance.now();
  if (setup.loadDataset) await loadPropertyGraph(connection, dataset, options);
  for (const statement of [...setup.session, ...setup.scripts].flatMap(
    (script) => script.match(STATEMENT) ?? [],
  ))
    if (statement.replace(COMMENT, '').trim()) await connection.queryRows(statement);
  await connection.queryRows('CALL db.awaitIndexes(86400)');
  const ms = performance.now() - startTime;
  await connection.queryRows(`CREATE (:${SETUP_LABEL} {key: $key, ms: $ms})`, { key, ms });
  return ms;
}

function fromDriverValue(cell: unknown): unknown {
  if (typeof cell !== 'object' || cell === null) return cell;
  if (Array.isArray(cell)) return cell.map(fromDriverValue);
  if (neo4j.isDate(cell) || neo4j.isDateTime(cell) || neo4j.isLocalDateTime(cell)) {
    const parts = cell as unknown as Record<string, bigint | undefined>;
    const { year, month, day, hour = 0n, minute = 0n, second = 0n, nanosecond = 0n } = parts;
    const midnightMs = new Date(0).setUTCFullYear(Number(year), Number(month) - 1, Number(day));
    const seconds = (hour * 60n + minute) * 60n + second - (parts.timeZoneOffsetSeconds ?? 0n);
    return new Instant(BigInt(midnightMs) * 1000n + seconds * 1_000_000n + nanosecond / 1000n);
  }
  return Object.fromEntries(Object.entries(cell).map(([name, item]) => [name, fromDriverValue(item)]));
}
