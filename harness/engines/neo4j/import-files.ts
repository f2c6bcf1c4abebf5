import { chmod, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ensureCachedStore } from '../../catalog/cached-store.ts';
import type { Dataset, Table } from '../../catalog/dataset.ts';
import type { Resources } from '../../common/resources.ts';
import { quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import { type DuckDBSession, withSession } from '../../duckdb/session.ts';
import { type ElementRows, getDatasetPrefix, listNodeRows, listRelationshipRows } from './graph-rows.ts';

export const IMPORT_MOUNT = '/hifun-import';
const OPTIONS_FILE = 'options.json';
/** The importer reads 4 MB at a time, which must hold a whole row. */
const MAX_ROW_BYTES = 1e6;

export interface ImportFiles {
  readonly directory: string;
  /** For `neo4j-admin database import full`, with `directory` at `IMPORT_MOUNT`. */
  readonly options: readonly string[];
}

/**
 * Exports `dataset` as CSV for Neo4j's bulk importer. Returns undefined if it has text that the importer would corrupt.
 */
export async function ensureImportFiles(
  dataset: Dataset,
  resources: Resources,
): Promise<ImportFiles | undefined> {
  const directory = await ensureCachedStore(
    dataset,
    join(dataset.folder, `neo4j-${getDatasetPrefix(dataset)}`),
    async (temporaryDirectory) => {
      const options = await withSession((session) => writeFiles(session, dataset, temporaryDirectory), {
        resources,
      });
      await writeFile(join(temporaryDirectory, OPTIONS_FILE), JSON.stringify({ options }));
      await chmod(temporaryDirectory, 0o755);
    },
  );
  const { options } = JSON.parse(await readFile(join(directory, OPTIONS_FILE), 'utf8'));
  return options && { directory, options };
}

async function writeFiles(
  session: DuckDBSession,
  dataset: Dataset,
  directory: string,
): Promise<string[] | undefined> {
  const nodes = listNodeRows(dataset);
  const relationships = listRelationshipRows(dataset);
  const hazards = new Set<string | undefined>();
  for (const rows of [...nodes, ...relationships]) hazards.add(await detectImportHazard(session, rows));
  if (hazards.has('unreadable')) return undefined;
  // The files give the nodes' ids themselves, so the importer looks none up.
  const options = ['--id-type=actual', `--multiline-fields=${hazards.has('line break')}`];
  const write = async (option: string, name: string, select: string): Promise<void> => {
    const file = `${options.length}.csv`;
    await session.run(`COPY (${select}) TO ${quoteString(join(directory, file))}`);
    // The server runs as a user of its own.
    await chmod(join(directory, file), 0o644);
    options.push(`--${option}=${name}=${IMPORT_MOUNT}/${file}`);
  };

  await write(
    'nodes',
    getDatasetPrefix(dataset),
    'SELECT 0 AS ":ID", 0 AS "id:long", true AS "loaded:boolean"',
  );
  const firstIds = new Map<Table, number>();
  let nextId = 1;
  for (const rows of nodes) {
    firstIds.set(rows.table, nextId);
    await write('nodes', rows.name, selectImportColumns(rows, `id + ${nextId} AS ":ID"`));
    nextId += rows.table.rowCount;
  }
  for (const rows of relationships) {
    const ids = `source + ${firstIds.get(rows.from)} AS ":START_ID", target + ${firstIds.get(rows.to)} AS ":END_ID"`;
    await write('relationships', rows.name, selectImportColumns(rows, ids));
  }
  return options;
}

function selectImportColumns({ properties, select }: ElementRows, ids: string): string {
  const columns = properties.map(({ name, storage }, index) => {
    const text =
      storage === 'double'
        ? `replace(replace(p${index}::VARCHAR, 'inf', 'Infinity'), 'nan', 'NaN')`
        : `p${index}`;
    return `${text} AS ${quoteIdentifier(`${name}:${storage === 'integer' ? 'long' : storage}`)}`;
  });
  return `SELECT ${[ids, ...columns]} FROM (${select})`;
}

/** The importer takes NUL for the end of a file, and with line breaks in fields it reads on one thread. */
async function detectImportHazard(
  session: DuckDBSession,
  { properties, select }: ElementRows,
): Promise<string | undefined> {
  const strings = properties.flatMap(({ storage }, index) => (storage === 'string' ? `p${index}` : []));
  if (strings.length === 0) return undefined;
  const [{ hazard }] = await session.records<{ hazard?: string }>(`
    SELECT CASE WHEN bool_or(contains(text, chr(0)) OR strlen(text) > ${MAX_ROW_BYTES}) THEN 'unreadable'
      WHEN bool_or(contains(text, chr(10)) OR contains(text, chr(13))) THEN 'line break' END AS hazard
    FROM (SELECT concat(${strings}) AS text FROM (${select}))`);
  return hazard;
}
