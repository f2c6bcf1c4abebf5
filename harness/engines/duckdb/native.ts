import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import duckdb from '@duckdb/node-bindings';
import { ensureCachedStore } from '../../catalog/cached-store.ts';
import type { Dataset } from '../../catalog/dataset.ts';
import { getCodeDigest } from '../../common/code-digest.ts';
import { InputError } from '../../common/errors.ts';
import { getOrInsert } from '../../common/get-or-insert.ts';
import { computeCacheKey } from '../../common/hash.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { DuckDBSession, type PreparedStatement, withSession } from '../../duckdb/session.ts';
import { formatParquetScan } from '../../ingest/readers/scan-sql.ts';
import type { EngineOptions } from '../engine.ts';
import type { NativeDatabase, NativeSetup } from '../native.ts';
import { withDatabaseDirectory } from './store.ts';

const DATABASE_FILE = 'native.duckdb';
const SETUP_TIME_FILE = 'setup-ms.json';

/** The database is a file, as the engine's store is, and is cached by its set-up. */
export async function openNativeDatabase(
  dataset: Dataset,
  setup: NativeSetup,
  { resources }: EngineOptions,
): Promise<NativeDatabase> {
  const build = (directory: string): Promise<void> =>
    withSession(
      async (session) => {
        const startTime = performance.now();
        for (const script of [
          ...setup.session,
          ...(setup.loadDataset ? listLoadStatements(dataset) : []),
          ...setup.scripts,
          'CHECKPOINT',
        ])
          await session.run(script);
        await writeFile(join(directory, SETUP_TIME_FILE), JSON.stringify(performance.now() - startTime));
      },
      { file: join(directory, DATABASE_FILE), resources },
    );
  const key = computeCacheKey([setup, DuckDBSession.version, getCodeDigest(import.meta.url)]);
  const directory = await ensureCachedStore(
    dataset,
    join(dataset.folder, `native-duckdb-${key}`),
    (temporaryDirectory) => withDatabaseDirectory(temporaryDirectory, build),
  );
  const session = await DuckDBSession.open({
    file: join(directory, DATABASE_FILE),
    readOnly: true,
    resources,
  });
  for (const statement of setup.session) await session.run(statement);
  const statements = new Map<string, Promise<PreparedStatement>>();
  return {
    setupMs: JSON.parse(await readFile(join(directory, SETUP_TIME_FILE), 'utf8')),
    query: (text, parameters, _schema, { signal }) =>
      session.runInterruptibly(signal, async () => {
        if (parameters.size === 0) return session.fetch(text);
        const statement = await getOrInsert(statements, text, () => session.prepare(text));
        const values = Array.from({ length: duckdb.nparams(statement) }, (_, index) => {
          const name = duckdb.parameter_name(statement, index + 1);
          const parameter = parameters.get(name);
          if (parameter) return parameter;
          throw new InputError('missing_parameter', `the query has no parameter "${name}"`);
        });
        return session.fetch(statement, values);
      }),
    async close(): Promise<void> {
      await Promise.allSettled(
        [...statements.values()].map(async (statement) => session.release(await statement)),
      );
      session.close();
    },
  };
}

function listLoadStatements({ tables }: Dataset): string[] {
  return [...tables.values()]
    .filter(({ isInternal }) => !isInternal)
    .map(({ name, schema, file }) => {
      const columns = schema
        .filter(({ isHidden }) => !isHidden)
        .map((column) => `${quoteIdentifier(column.storedName)} AS ${quoteIdentifier(column.name)}`);
      return `CREATE TABLE ${quoteIdentifier(name)} AS SELECT ${columns.join(', ')} FROM ${formatParquetScan([file])}`;
    });
}
