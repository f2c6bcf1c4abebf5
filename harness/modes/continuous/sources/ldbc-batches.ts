import { basename, dirname } from 'node:path';
import { getBatchRows } from '../../../common/batch.ts';
import { getErrorMessage, InputError } from '../../../common/errors.ts';
import { groupBy } from '../../../common/group-by.ts';
import { computeCacheKey, computeFileSha256 } from '../../../common/hash.ts';
import { type DuckDBSession, withSession } from '../../../duckdb/session.ts';
import { listFiles } from '../../../ingest/layouts/find-files.ts';
import { groupEntityFiles } from '../../../ingest/layouts/ldbc.ts';
import { createLdbcRelation, type EntityFiles, getEntityFiles } from '../../../ingest/layouts/ldbc-rows.ts';
import { LDBC_TABLES, type LdbcColumn, type LdbcTable } from '../../../ingest/layouts/ldbc-schema.ts';
import type { Row } from '../operators/change-stream.ts';
import type { Circuit } from '../operators/circuit.ts';
import type { Follower } from './follower.ts';
import type { Cascade } from './ldbc-cascade.ts';

const KINDS = ['inserts', 'deletes'] as const;
/** The digest in a checkpoint that marks a day's files as applied without recording their hash. */
const DIGEST_NOT_RECORDED = 'whole';
const DAY = /[\\/]batch_id=([^\\/]+)[\\/][^\\/]+$/;

/** By day, in order: the files of its inserts and of its deletes. */
export type LdbcBatches = ReadonlyMap<string, ReadonlyMap<string, EntityFiles>>;

/** Returns an empty map if `directory` has no LDBC batches. */
export function findLdbcBatches(directory: string): LdbcBatches {
  const days = groupBy(listFiles(directory), (file) => DAY.exec(file)?.[1] ?? '');
  days.delete('');
  const batches = new Map<string, Map<string, EntityFiles>>();
  for (const day of [...days.keys()].sort()) {
    const kinds = new Map<string, EntityFiles>();
    for (const [parent, files] of groupEntityFiles(days.get(day) ?? [])) {
      if (kinds.has(basename(parent))) {
        throw new InputError('ambiguous', 'the directory contains the batches of several datasets', {
          place: { file: directory },
        });
      }
      kinds.set(basename(parent), files);
    }
    if (KINDS.some((kind) => kinds.has(kind))) batches.set(day, kinds);
  }
  return batches;
}

/** Applies each day as one batch: its inserts, and then its deletes. */
export function followLdbc(
  follower: Follower,
  batches: LdbcBatches,
  circuit: Circuit,
  cascade: Cascade,
): Promise<void> {
  const { positions } = follower;
  return withSession(async (session) => {
    for (const [day, kinds] of batches) {
      for (const kind of KINDS) {
        const files = kinds.get(kind) ?? new Map();
        for (const layout of LDBC_TABLES) {
          const table = circuit.tables.get(layout.name);
          const [file] = getEntityFiles(files, layout.entities);
          if (!table || !file) continue;
          const name = `${kind}/${layout.name}/${day}`;
          const position = positions.get(name) ?? { bytes: 0, lines: 0 };
          const digest = await hashFiles(getEntityFiles(files, layout.entities));
          if (position.digest === digest || position.digest === DIGEST_NOT_RECORDED) continue;
          if (position.digest) {
            throw new InputError('changed_stream', `the ${kind} of ${day} changed after they were applied`, {
              place: { file: dirname(file) },
              suggestion: 'Restore those files, or remove the checkpoint to begin again.',
            });
          }
          const rows = await readRows(session, layout, files, kind === 'deletes');
          for (let rowIndex = position.lines; rowIndex < rows.length; rowIndex++) {
            try {
              if (kind === 'inserts') table.insert(rows[rowIndex]);
              else cascade(table, rows[rowIndex]);
              follower.pendingUpdateCount++;
            } catch (error) {
              positions.set(name, { bytes: 0, lines: rowIndex });
              follower.rejectUpdate(error, { file, within: `row ${rowIndex + 1} of the day's ${kind}` });
            }
          }
          positions.set(name, { bytes: 0, lines: rows.length, digest });
        }
      }
      await follower.endBatch();
      await follower.pause();
    }
  });
}

async function hashFiles(files: readonly string[]): Promise<string> {
  return computeCacheKey(await Promise.all(files.map(computeFileSha256)));
}

/** A deletion gives only an id, or a pair of ids. */
async function readRows(
  session: DuckDBSession,
  layout: LdbcTable,
  files: EntityFiles,
  keysOnly: boolean,
): Promise<Row[]> {
  const requestedColumns = keysOnly ? layout.columns.slice(0, layout.primaryKey.length || 2) : layout.columns;
  // In layouts with a file per foreign key, a day without replies to posts, or to comments, lacks that file.
  const hasSeparateFile = ({ separateEntities }: LdbcColumn): boolean =>
    getEntityFiles(files, separateEntities).length > 0;
  const availableColumns = requestedColumns.filter(
    (column) =>
      !column.name.startsWith('parent') || hasSeparateFile(column) || !requestedColumns.some(hasSeparateFile),
  );
  try {
    const { from, columns } = await createLdbcRelation(session, layout, files, availableColumns);
    const selectList = requestedColumns.map(
      (column) => columns[availableColumns.indexOf(column)]?.sql ?? 'NULL::BIGINT',
    );
    return getBatchRows(await session.fetch(`SELECT ${selectList.join()} FROM ${from}`));
  } catch (cause) {
    if (cause instanceof InputError) throw cause;
    const [file] = getEntityFiles(files, layout.entities);
    throw new InputError('bad_file', getErrorMessage(cause).split('\n\n')[0], { place: { file }, cause });
  }
}
