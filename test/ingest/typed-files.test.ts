import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import sqlite from 'node-sqlite3-wasm';
import { withSession } from '../../harness/duckdb/session.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createScratchDirectory } from '../support/files.ts';
import { openDatasetFiles, readTableContent } from './support.ts';

async function readTable(table: object, files: Record<string, string> = {}) {
  return readTableContent(await openDatasetFiles({ tables: { t: table } }, files), 't');
}

/** Writes each SELECT of `selects` as the Parquet file of its key, below `directory`. */
async function writeParquet(directory: string, selects: Record<string, string>) {
  await withSession(async (session) => {
    for (const [name, select] of Object.entries(selects)) {
      mkdirSync(dirname(join(directory, name)), { recursive: true });
      await session.run(`COPY (${select}) TO '${join(directory, name)}'`);
    }
  });
  return directory;
}

describe('JSON files', () => {
  const readJson = (content: string, path = 't.jsonl', table = {}) =>
    readTable({ path, ...table }, { [path]: content });

  it('keep every digit of a long decimal, also inside an array', async () => {
    const { columns, rows } = await readJson(
      String.raw`{"s":"\": 0.12345678901234567891","a": 12345678901234567.89,"b":[-0.12345678901234567891],"c":0.30000000000000004}
        {"s":"","a":1.5,"b":null,"c":1.2345678901234566e-7}`,
    );
    assert.deepEqual(columns, ['s:string', 'a:decimal(38,2)', 'b:string', 'c:double']);
    assert.deepEqual(rows, [
      ['": 0.12345678901234567891', '12345678901234567.89', '[-0.12345678901234567891]', 0.30000000000000004],
      ['', 1.5, null, 1.2345678901234566e-7],
    ]);
  });

  it('give NULL for "NA" among numbers, and keep a column of strings as text', async () => {
    const { rows } = await readJson('{"n":9,"s":"1"}\n{"n":"NA","s":"2"}\n{"n":"100","s":"NA"}\n');
    assert.deepEqual(rows.flat(), [9, '1', null, '2', 100, 'NA']);
  });

  it('are refused with a repeated key', () => assert.rejects(readJson('{"a":1,"a":2}\n'), /key "a" twice/));

  it('are refused if one object wraps the rows, unless its key is declared', async () => {
    const content = '{"data":[{"a":1},{"a":2}]}';
    await assert.rejects(readJson(content, 't.json'), /"data" holds an array/);
    assert.equal((await readJson(content, 't.json', { columns: { data: 'string' } })).rows.length, 1);
  });
});

describe('Parquet files', () => {
  it('give unmarked strings as text, and 32-bit floats as they were written', async () => {
    const directory = await writeParquet(createScratchDirectory(), {
      't.parquet': String.raw`SELECT encode('café \') AS title, '\xFF'::BLOB AS bytes, 0.3::FLOAT AS weight`,
    });
    assert.deepEqual((await readTable({ path: directory })).rows, [['café \\', '\\xFF', 0.3]]);
  });
});

describe('table formats that keep superseded files', () => {
  const dataFiles = { 'y=1/old.parquet': 'SELECT 1 AS n', 'y=1/new one.parquet': 'SELECT 2 AS n' };
  const formatCommits = (...commits: object[][]) =>
    Object.fromEntries(
      commits.map((actions, version) => [
        `_delta_log/${String(version).padStart(20, '0')}.json`,
        actions.map((action) => JSON.stringify(action)).join('\n'),
      ]),
    );
  const [oldFile, newFile] = [{ path: 'y=1/old.parquet' }, { path: 'y=1/new%20one.parquet' }];

  it('give the current version of a Delta table, by directory or glob', async () => {
    const log = formatCommits([{ add: oldFile }], [{ add: newFile }, { remove: oldFile }]);
    const directory = await writeParquet(createScratchDirectory(log), dataFiles);
    assert.deepEqual((await readTable({ path: directory })).rows, [[2, 1]]);
    assert.deepEqual((await readTable({ path: join(directory, 'y=1/*.parquet') })).rows, [[2]]);
  });

  const errorCases: Record<string, [files: Record<string, string>, message: RegExp]> = {
    'deletion vectors': [formatCommits([{ add: { ...oldFile, deletionVector: {} } }]), /deletion vectors/],
    'a truncated log': [{ '_delta_log/00000000000000000010.json': '' }, /from version 0/],
    'a missing data file': [formatCommits([{ add: oldFile }, { add: { path: 'gone.parquet' } }]), /lacks/],
    Iceberg: [{ 'metadata/v2.metadata.json': '{}' }, /Iceberg/],
    Hudi: [{ '.hoodie/hoodie.properties': '' }, /Hudi/],
  };
  for (const [name, [files, message]] of Object.entries(errorCases)) {
    it(`are refused with ${name}`, async () => {
      const directory = await writeParquet(createScratchDirectory(files), dataFiles);
      await assert.rejects(readTable({ path: join(directory, 'y=1') }), { exitCode: 2, message });
    });
  }
});

describe('database files', () => {
  it('give the tables of SQLite, with its write-ahead log, and stay unchanged', async () => {
    const [liveDirectory, directory] = [createScratchDirectory(), createScratchDirectory()];
    const database = new sqlite.Database(join(liveDirectory, 'g.db'));
    database.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;
      CREATE TABLE "my t" (id INTEGER, weight REAL, code TEXT, day DATE, n INTEGER, empty INTEGER);
      INSERT INTO "my t" VALUES (9007199254740993, 1, '12', '2024-01-13', 5, NULL), (2, 0.1, '', NULL, 'NA', NULL)`);
    for (const name of ['g.db', 'g.db-wal']) copyFileSync(join(liveDirectory, name), join(directory, name));
    database.close();
    const path = join(directory, 'g.db');
    const expected = {
      columns: ['id:integer', 'weight:double', 'code:string', 'day:date', 'n:integer', 'empty:integer'],
      rows: [
        ['9007199254740993', 1, '12', '2024-01-13', 5, null],
        [2, 0.1, '', null, null, null],
      ],
    };
    assert.deepEqual(await readTable({ path, table: 'my t' }), expected);
    await assert.rejects(readTable({ path }), /no table "t".*one of: my t/);
    assert.deepEqual(await readTableContent(await openDataset(path), 'my t'), expected);
    assert.deepEqual(readdirSync(directory), ['g.db', 'g.db-wal']);
  });

  it('give the tables of DuckDB, and no view', async () => {
    const path = join(createScratchDirectory(), 'g.duckdb');
    const statements =
      'CREATE TABLE t AS SELECT 1.10 AS n; CREATE TABLE u AS FROM t; CREATE VIEW v AS FROM t';
    await withSession((session) => session.run(statements), { file: path });
    await assert.rejects(readTable({ path, table: 'v' }), /no table "v"/);
    assert.deepEqual((await readTable({ path })).columns, ['n:decimal(3,2)']);
    assert.deepEqual([...(await openDataset(path)).tables.keys()], ['t', 'u']);
  });
});
