import { open } from 'node:fs/promises';
import { computeCacheKey } from '../../common/hash.ts';
import { quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import { type DuckDBSession, withSession } from '../../duckdb/session.ts';
import type { Relation } from '../dataset-definition.ts';
import { withReaderErrors } from './reader-errors.ts';
import { listSqliteTables, readSqliteTable, SQLITE_JOURNALS } from './sqlite.ts';
import { describeTypedColumns } from './typed-columns.ts';

/** Reads one kind of database file, without changing it. */
export interface DatabaseReader {
  readonly format: 'sqlite' | 'duckdb';
  /** Matches the first 16 bytes of such a file. */
  readonly signature: RegExp;
  /** Suffixes of the files that hold its uncheckpointed transactions. */
  readonly journals: readonly string[];
  /** Without views, which may read other files. */
  listTables(file: string): Promise<string[]>;
  /** Reads the table that `selectTable` picks from the file's table names. */
  readTable(
    session: DuckDBSession,
    file: string,
    scratchDirectory: string,
    selectTable: (tableNames: string[]) => string,
  ): Promise<Relation>;
}

const DATABASE_READERS: readonly DatabaseReader[] = [
  {
    format: 'sqlite',
    signature: /^SQLite format 3\0/,
    journals: SQLITE_JOURNALS,
    listTables: listSqliteTables,
    readTable: (_, ...rest) => readSqliteTable(...rest),
  },
  {
    format: 'duckdb',
    signature: /^.{8}DUCK..\0\0/s,
    journals: ['.wal'],
    listTables: (file) => withSession(async (session) => [...(await attachDatabase(session, file)).keys()]),
    readTable: async (session, file, _, selectTable) => {
      const tables = await attachDatabase(session, file);
      const source = tables.get(selectTable([...tables.keys()])) as string;
      const { alias, columns } = await describeTypedColumns(session, source);
      return { from: `${source} ${alias}`, columns };
    },
  },
];

/** Database files have no standard extension, so the signature decides. Undefined for any other file. */
export function findDatabaseReader(file: string): Promise<DatabaseReader | undefined> {
  return withReaderErrors([file], { file }, async () => {
    const handle = await open(file);
    const { buffer } = await handle.read(Buffer.alloc(16)).finally(() => handle.close());
    return DATABASE_READERS.find(({ signature }) => signature.test(buffer.toString('latin1')));
  });
}

/** The table names of a SQLite or DuckDB file, or undefined for any other file. */
export async function listDatabaseTables(file: string): Promise<string[] | undefined> {
  const reader = await findDatabaseReader(file);
  return reader && withReaderErrors([file], { file }, () => reader.listTables(file));
}

/** Returns the SQL name of each table, by its name, or by `schema.name` outside the main schema. */
async function attachDatabase(session: DuckDBSession, file: string): Promise<Map<string, string>> {
  const database = `source_${computeCacheKey(file)}`;
  await session.run(
    `ATTACH IF NOT EXISTS ${quoteString(file)} AS ${quoteIdentifier(database)} (TYPE duckdb, READ_ONLY)`,
  );
  const tables = await session.records<{ schema: string; name: string }>(
    `SELECT schema_name AS schema, table_name AS name FROM duckdb_tables()
     WHERE database_name = ${quoteString(database)} ORDER BY ALL`,
  );
  return new Map(
    tables.map(({ schema, name }) => [
      schema === 'main' ? name : `${schema}.${name}`,
      [database, schema, name].map(quoteIdentifier).join('.'),
    ]),
  );
}
