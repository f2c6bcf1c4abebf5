import { constants, existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Database, SQLiteValue } from 'node-sqlite3-wasm';
import { getDuckdbTypeName, quoteIdentifier } from '../../common/sql-text.ts';
import { withTemporaryDirectory } from '../../common/temporary-directory.ts';
import { DOUBLE, INTEGER } from '../../common/values.ts';
import type { Relation, SourceColumn } from '../dataset-definition.ts';
import { formatFileLiteral } from './scan-sql.ts';

export const SQLITE_JOURNALS = ['-wal', '-journal'];
const CHUNK_CHARACTERS = 2 ** 20;

type StorageClass = 'integer' | 'real' | 'text';

export function listSqliteTables(file: string): Promise<string[]> {
  return withDatabaseCopy(file, async (database) => getTableNames(database));
}

function getTableNames(database: Database): string[] {
  return database
    .all("SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name")
    .map(({ name }) => name as string);
}

/** Exports a table into `scratchDirectory`. SQLite does not enforce declared types, so types come from the values. */
export function readSqliteTable(
  file: string,
  scratchDirectory: string,
  selectTable: (tableNames: string[]) => string,
): Promise<Relation> {
  return withDatabaseCopy(file, async (database) => {
    const table = selectTable(getTableNames(database));
    const declaredColumns = database.all('SELECT name, type FROM pragma_table_xinfo(?)', [table]) as {
      name: string;
      type: string;
    }[];
    const storageClasses = declaredColumns.map(() => new Set<StorageClass>());
    const cells = declaredColumns.map(({ name }, index) => `${quoteIdentifier(name)} AS c${index}`);
    const statement = database.prepare(
      `SELECT ${cells.join(', ')} FROM ${quoteIdentifier(table)} NOT INDEXED`,
    );
    function* formatRows(): Generator<string> {
      let chunk = '';
      for (const row of statement.iterate()) {
        const values = storageClasses.map((seenClasses, index) =>
          formatValue(row[`c${index}`] as SQLiteValue, seenClasses),
        );
        chunk += `{"cells":${JSON.stringify(values)}}\n`;
        if (chunk.length < CHUNK_CHARACTERS) continue;
        yield chunk;
        chunk = '';
      }
      yield chunk;
    }
    const exportFile = join(scratchDirectory, 'rows.jsonl');
    await mkdir(scratchDirectory, { recursive: true });
    await writeFile(exportFile, formatRows()).finally(() => statement.finalize());
    return {
      from: `read_json(${formatFileLiteral(exportFile)}, format = 'newline_delimited', columns = {cells: 'VARCHAR[]'}, hive_partitioning = false)`,
      columns: declaredColumns.map(({ name, type }, index) =>
        createColumn(name, `cells[${index + 1}]`, type, storageClasses[index]),
      ),
    };
  });
}

/** Opens a copy of `file`, because the library creates a lock directory beside a database and replays its journal. */
async function withDatabaseCopy<Result>(
  file: string,
  read: (database: Database) => Promise<Result>,
): Promise<Result> {
  const { default: sqlite } = await import('node-sqlite3-wasm');
  return withTemporaryDirectory(async (directory) => {
    const copy = join(directory, 'database');
    for (const suffix of ['', ...SQLITE_JOURNALS].filter((candidateSuffix) =>
      existsSync(file + candidateSuffix),
    )) {
      await copyFile(file + suffix, copy + suffix, constants.COPYFILE_FICLONE);
      await chmod(copy + suffix, 0o600);
    }
    const database = new sqlite.Database(copy);
    try {
      // Without shared memory, SQLite reads a write-ahead log only under an exclusive lock.
      database.exec('PRAGMA locking_mode = EXCLUSIVE');
      return await read(database);
    } finally {
      database.close();
    }
  });
}

/** Returns the exact text of `value`, with a BLOB in hexadecimal, and adds its storage class to `seenClasses`. */
function formatValue(value: SQLiteValue, seenClasses: Set<StorageClass>): string | null {
  if (value === null) return null;
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) seenClasses.add('integer');
  else seenClasses.add(typeof value === 'number' ? 'real' : 'text');
  return value instanceof Uint8Array ? Buffer.from(value).toString('hex') : String(value);
}

function createColumn(
  name: string,
  cell: string,
  declaredType: string,
  seenClasses: ReadonlySet<StorageClass>,
): SourceColumn {
  const column = { name: name.normalize(), sql: cell };
  if (seenClasses.has('text'))
    return { ...column, type: seenClasses.size === 1 ? 'dateOrString' : undefined };
  // SQLite's rules of type affinity. A REAL with a whole value reaches JavaScript as an integer.
  const hasIntegerAffinity = /INT/i.test(declaredType);
  const hasRealAffinity = !hasIntegerAffinity && /REAL|FLOA|DOUB/i.test(declaredType);
  if (!hasRealAffinity && (seenClasses.has('real') || (seenClasses.size === 0 && !hasIntegerAffinity)))
    return column;
  const type = hasRealAffinity ? DOUBLE : INTEGER;
  return { ...column, sql: `${cell}::${getDuckdbTypeName(type)}`, type };
}
