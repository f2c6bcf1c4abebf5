import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Table } from '../../catalog/dataset.ts';
import { InputError, type Place } from '../../common/errors.ts';
import { getFileFingerprint, isFingerprintStable } from '../../common/file-fingerprint.ts';
import { computeFileSha256 } from '../../common/hash.ts';
import { type DuckDBSession, withSession } from '../../duckdb/session.ts';
import { ensureCacheEntry, readMemo, writeMemo } from '../cache-entries.ts';
import type { Relation, TableDefinition } from '../dataset-definition.ts';
import type { IngestContext } from '../ingest-context.ts';
import { withReaderErrors } from '../readers/reader-errors.ts';
import { explainRowError } from '../readers/row-errors.ts';
import { summarizeTable, type TableSummary } from './column-statistics.ts';
import { createDerivedRelation } from './derived.ts';
import { writeRows } from './write-rows.ts';

const ROWS_FILE = 'rows.parquet';
/** The years 0 to 9999, in days since 1970. */
const [FIRST_DAY, LAST_DAY] = [-719_528, 2_932_897];

export interface LoadedTable {
  readonly table: Table;
  readonly contentHash: string;
  readonly loadMs: number;
  readonly notes: readonly string[];
}

/** Parses or derives one table, unless the cache has it. `inputs` are the tables that its SQL may use. */
export async function storeTable(
  ingestContext: IngestContext,
  tableDefinition: TableDefinition,
  storedName: string,
  inputs: readonly LoadedTable[],
): Promise<LoadedTable> {
  const { name, source, types, options, primaryKey, references, hiddenColumns, isInternal } = tableDefinition;
  const getLocation = (column?: string): Place =>
    ingestContext.datasetDefinition.getLocation([
      'tables',
      name,
      ...(column === undefined ? [] : ['columns', column]),
    ]);
  const fingerprints = new Map(
    'files' in source ? source.files.map((file) => [file, getFileFingerprint(file)]) : [],
  );
  const keyInputs: unknown[] = [];
  for (const [file, fingerprint] of fingerprints) keyInputs.push(await getFileHash(file, fingerprint));
  if ('sql' in source)
    keyInputs.push(source, ...inputs.map(({ table, contentHash }) => [table.name, contentHash]));
  else keyInputs.push(source.definition);

  const { directory, summary, loadMs } = await ensureCacheEntry(
    'tables',
    [keyInputs, [...types], options],
    async (temporaryDirectory) => {
      ingestContext.reportProgress(`reading ${name}`);
      const notes = new Set<string>();
      const note = (message: string): unknown => notes.add(message);
      const [file, scratchDirectory] = [
        join(temporaryDirectory, ROWS_FILE),
        join(temporaryDirectory, 'scratch'),
      ];
      const writeAndSummarize = async (session: DuckDBSession, relation: Relation): Promise<TableSummary> =>
        summarizeTable(
          session,
          file,
          await writeRows(relation, file, { session, table: tableDefinition, note, getLocation }).catch(
            async (error) => {
              throw await explainRowError(error, relation.delimitedFiles ?? []);
            },
          ),
          hiddenColumns,
        );
      const tableSummary = await withReaderErrors([...fingerprints.keys()], getLocation(), async () => {
        if ('files' in source) {
          const session = await ingestContext.getSession();
          return writeAndSummarize(session, await source.read(session, note, scratchDirectory));
        }
        const tables = inputs.map(({ table }) => table);
        return withSession(
          async (session) =>
            writeAndSummarize(
              session,
              await createDerivedRelation(session, source, tables, temporaryDirectory),
            ),
          ingestContext.options,
        );
      });
      await rm(scratchDirectory, { recursive: true, force: true });
      checkTemporalRange(tableSummary, getLocation());
      for (const [path, fingerprint] of fingerprints) {
        if (getFileFingerprint(path) === fingerprint) continue;
        throw new InputError('changed', 'the file changed while it was being read', {
          place: { file: path },
        });
      }
      return { ...tableSummary, notes: [...notes] };
    },
  );
  const { schema, rowCount, contentHash, notes } = summary;
  return {
    table: {
      name,
      storedName,
      schema,
      rowCount,
      primaryKey,
      references,
      ...(isInternal && { isInternal }),
      file: join(directory, ROWS_FILE),
    },
    contentHash,
    loadMs,
    notes: notes.map((message) => `table "${name}": ${message}`),
  };
}

async function getFileHash(file: string, fingerprint: string): Promise<string> {
  const memo = readMemo<{ stamp: string; hash: string }>(['file', file]);
  if (memo?.stamp === fingerprint) return memo.hash;
  const isStable = isFingerprintStable(fingerprint);
  const hash = await withReaderErrors([file], { file }, () => computeFileSha256(file));
  if (isStable) await writeMemo(['file', file], { stamp: fingerprint, hash });
  return hash;
}

function checkTemporalRange({ schema }: TableSummary, location: Place): void {
  for (const { name, type, statistics } of schema) {
    if (type.kind !== 'date' && type.kind !== 'timestamp') continue;
    const days = statistics.quantiles.map((value) => Number(value) / (type.kind === 'date' ? 1 : 86_400e6));
    if (days.every((day) => day >= FIRST_DAY && day <= LAST_DAY)) continue;
    throw new InputError('bad_value', `column "${name}" has a ${type.kind} outside the years 0 to 9999`, {
      place: location,
      suggestion: `Keep it as text with \`columns: { ${JSON.stringify(name)}: string }\`.`,
    });
  }
}
