import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { assertDatasetIntact } from '../../catalog/cached-store.ts';
import type { Dataset } from '../../catalog/dataset.ts';
import { getCodeDigest } from '../../common/code-digest.ts';
import { HifunError, InputError } from '../../common/errors.ts';
import { computeCacheKey } from '../../common/hash.ts';
import type { Resources } from '../../common/resources.ts';
import { quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import { withSiblingTemporaryDirectory } from '../../common/temporary-directory.ts';
import { withSession } from '../../duckdb/session.ts';
import { formatParquetScan } from '../../ingest/readers/scan-sql.ts';
import { listRelations, type Relation } from '../server/relations.ts';
import { BYTE_ORDER_COLLATION, HELPER_FUNCTIONS_SQL, POSTGRES } from './dialect.ts';

const READ_BUFFER_BYTES = 1 << 20;

export function getSchemaName({ folder: directory }: Dataset): string {
  return `hifun_${computeCacheKey([basename(directory), getCodeDigest(import.meta.url)])}`;
}

/**
 * Loads the dataset into its own schema unless it is there, and returns the time spent on indexes. It is one
 * transaction that only creates, so a failure leaves nothing behind and nothing ever has to be dropped.
 */
export async function loadDataset(
  client: pg.ClientBase,
  dataset: Dataset,
  resources: Resources,
): Promise<number> {
  const schema = getSchemaName(dataset);
  const ownershipComment = `hifun-bench's copy of the dataset ${dataset.fingerprint}`;
  await client.query('BEGIN');
  await client.query('SELECT pg_advisory_xact_lock(hashtext($1))', [schema]);
  const { rows } = await client.query(
    `SELECT current_setting('server_encoding') AS encoding,
       (SELECT coalesce(obj_description(oid, 'pg_namespace'), '') FROM pg_namespace WHERE nspname = $1) AS found`,
    [schema],
  );
  const [{ encoding, found: existingComment }] = rows;
  if (encoding !== 'UTF8')
    throw new InputError('invalid', `the database's encoding is ${encoding}, and must be UTF8`);
  if (existingComment !== null && existingComment !== ownershipComment) {
    const suggestion = 'Rename it, or use another database.';
    throw new InputError('foreign_data', `the schema ${schema} exists, and hifun-bench did not make it`, {
      suggestion,
    });
  }
  let indexMs = 0;
  if (existingComment === null) {
    await client.query(
      `CREATE SCHEMA ${schema}; COMMENT ON SCHEMA ${schema} IS ${quoteString(ownershipComment)}; ${HELPER_FUNCTIONS_SQL}`,
    );
    const relations = listRelations(dataset, true);
    await withSiblingTemporaryDirectory(join(dataset.folder, 'postgres-csv'), (directory) =>
      copyRelations(client, relations, directory, resources),
    );
    await assertDatasetIntact(dataset);
    const startTime = performance.now();
    for (const relation of relations) await client.query(buildIndexSql(relation));
    indexMs = performance.now() - startTime;
  }
  await client.query('COMMIT');
  return indexMs;
}

/** DuckDB writes the next table as CSV while the server reads this one. */
async function copyRelations(
  client: pg.ClientBase,
  relations: readonly Relation[],
  directory: string,
  resources: Resources,
): Promise<void> {
  const exportRelation = (index: number): Promise<void> =>
    withSession((session) => session.run(buildExportSql(relations[index], join(directory, `${index}.csv`))), {
      resources,
    });
  if (relations.length > 0) await exportRelation(0);
  for (const [index, relation] of relations.entries()) {
    const file = join(directory, `${index}.csv`);
    const tasks = [
      copyRelation(client, relation, file),
      index + 1 < relations.length && exportRelation(index + 1),
    ];
    await Promise.allSettled(tasks);
    await Promise.all(tasks);
    await rm(file);
  }
}

/** Strings are always quoted, as a bare `\.` would end the data. */
export function buildExportSql({ file, columns }: Relation, target: string): string {
  const formatColumnList = (selectedColumns: Relation['columns']): string =>
    selectedColumns.map(({ name }) => quoteIdentifier(name)).join(', ');
  const strings = columns.filter(({ type }) => type.kind === 'string');
  const forceQuoteOption = strings.length > 0 ? `, FORCE_QUOTE (${formatColumnList(strings)})` : '';
  const rows = `SELECT ${formatColumnList(columns)} FROM ${formatParquetScan([file])}`;
  return `COPY (${rows}) TO ${quoteString(target)} (FORMAT csv, HEADER false${forceQuoteOption})`;
}

export function buildCreateTableSql({ name, columns }: Relation): string {
  const definitions = columns.map(
    ({ name: column, type }) =>
      `${POSTGRES.quote(column)} ${POSTGRES.typeName(type)}${type.kind === 'string' ? ` ${BYTE_ORDER_COLLATION}` : ''}`,
  );
  return `CREATE TABLE ${POSTGRES.quote(name)} (${definitions.join(', ')})`;
}

export function buildIndexSql({ name, indexes }: Relation): string {
  const table = POSTGRES.quote(name);
  const creations = indexes.map(
    (columns) => `CREATE INDEX ON ${table} (${columns.map(POSTGRES.quote).join(', ')})`,
  );
  return [...creations, `ANALYZE ${table}`].join('; ');
}

/** FREEZE marks the pages as visible to all, which lets a search read the edges from their index alone. */
async function copyRelation(client: pg.ClientBase, relation: Relation, file: string): Promise<void> {
  await client.query(buildCreateTableSql(relation));
  const target = client.query(
    copyFrom(`COPY ${POSTGRES.quote(relation.name)} FROM STDIN (FORMAT csv, FREEZE)`),
  );
  await pipeline(createReadStream(file, { highWaterMark: READ_BUFFER_BYTES }), target).catch(
    (cause: unknown) => {
      const isBadValue = cause instanceof pg.DatabaseError && cause.code?.startsWith('22');
      if (!isBadValue) throw cause;
      throw new HifunError(
        'engine_failed',
        `postgres cannot hold a value (${cause.where}): ${cause.message}`,
        {
          cause,
        },
      );
    },
  );
}
