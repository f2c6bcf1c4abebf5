import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import duckdb from '@duckdb/node-bindings';
import { type Batch, jsonRowsOf } from '../common/batch.ts';
import { getDefaultResources, type Resources } from '../common/resources.ts';
import { quoteIdentifier } from '../common/sql-text.ts';
import type { JsonValue } from '../common/value-text.ts';
import { getColumnNames } from '../common/values.ts';
import { bindValues, type TypedValue } from './bind.ts';
import { ResultReader } from './read.ts';
import { appendBatch, selectStorageTypeName } from './write.ts';

export interface SessionOptions {
  /** A database file; without it the database is in memory. */
  readonly file?: string;
  readonly readOnly?: boolean;
  readonly resources?: Resources;
}

export type PreparedStatement = duckdb.PreparedStatement;

let spillDirectory: string | undefined;

/** A directory that only this user can read, since DuckDB writes its spill files with the default mode. */
function getSpillDirectory(): string {
  if (spillDirectory === undefined) {
    const directory = mkdtempSync(join(tmpdir(), 'hifun-spill-'));
    process.on('exit', () => rmSync(directory, { recursive: true, force: true }));
    spillDirectory = directory;
  }
  return spillDirectory;
}

/** A DuckDB connection that reads and writes `Batch` values. It runs one statement at a time. */
export class DuckDBSession {
  readonly #database: duckdb.Database;
  readonly #connection: duckdb.Connection;
  readonly #ownsDatabase: boolean;

  private constructor(database: duckdb.Database, connection: duckdb.Connection, ownsDatabase: boolean) {
    this.#database = database;
    this.#connection = connection;
    this.#ownsDatabase = ownsDatabase;
  }

  static async open({
    file,
    readOnly,
    resources = getDefaultResources(),
  }: SessionOptions = {}): Promise<DuckDBSession> {
    const config = duckdb.create_config();
    const settings = {
      threads: String(resources.threads),
      memory_limit: `${resources.memoryBytes}B`,
      access_mode: readOnly ? 'READ_ONLY' : 'READ_WRITE',
      autoinstall_known_extensions: 'false',
      temp_directory: join(getSpillDirectory(), crypto.randomUUID()),
    };
    for (const [name, value] of Object.entries(settings)) duckdb.set_config(config, name, value);
    const database = await duckdb.open(file ?? ':memory:', config);
    const session = new DuckDBSession(database, await duckdb.connect(database), true);
    await session.run("SET GLOBAL TimeZone = 'UTC'");
    return session;
  }

  static get version(): string {
    return duckdb.library_version();
  }

  /** Another connection to the same database, with temporary tables of its own. Close it before this one. */
  async connect(): Promise<DuckDBSession> {
    return new DuckDBSession(this.#database, await duckdb.connect(this.#database), false);
  }

  async run(sql: string, values: readonly TypedValue[] = []): Promise<void> {
    duckdb.destroy_result_sync(await this.#execute(sql, values));
  }

  async #execute(
    statement: string | PreparedStatement,
    values: readonly TypedValue[],
  ): Promise<duckdb.Result> {
    if (typeof statement !== 'string') return duckdb.execute_prepared(bindValues(statement, values));
    if (values.length === 0) return duckdb.query(this.#connection, statement);
    const prepared = await this.prepare(statement);
    return this.#execute(prepared, values).finally(() => this.release(prepared));
  }

  /** `values` are bound to the placeholders $1, $2, ... */
  async fetch(statement: string | PreparedStatement, values: readonly TypedValue[] = []): Promise<Batch> {
    const result = await this.#execute(statement, values);
    try {
      const length = duckdb.result_chunk_count(result);
      const chunks = Array.from({ length }, (_, index) => duckdb.result_get_chunk(result, index));
      return new ResultReader(result).read(chunks);
    } finally {
      duckdb.destroy_result_sync(result);
    }
  }

  /** Rows as objects of JSON values, for small lookups such as counts and descriptions. */
  async records<Row = Record<string, JsonValue>>(sql: string): Promise<Row[]> {
    const batch = await this.fetch(sql);
    return jsonRowsOf(batch).map(
      (row) => Object.fromEntries(batch.schema.map(({ name }, index) => [name, row[index]])) as Row,
    );
  }

  /**
   * Yields a result a chunk at a time while DuckDB computes it. DuckDB pauses when the caller does. Any other statement
   * on this session ends the stream with an error.
   */
  async *streamPipelined(
    sql: string,
    signal?: AbortSignal,
    values: readonly TypedValue[] = [],
  ): AsyncGenerator<Batch> {
    const statement = await this.prepare(sql);
    let result: duckdb.Result | undefined;
    try {
      const openResult = await this.runInterruptibly(signal, () =>
        duckdb.execute_prepared_streaming(bindValues(statement, values)),
      );
      result = openResult;
      const reader = new ResultReader(result);
      const fetchChunk = (): Promise<duckdb.DataChunk | null> => duckdb.fetch_chunk(openResult);
      for (;;) {
        const chunk = await this.runInterruptibly(signal, fetchChunk);
        if (!chunk || duckdb.data_chunk_get_size(chunk) === 0) break;
        yield reader.read([chunk]);
      }
      if (duckdb.result_return_type(result) !== duckdb.ResultType.INVALID) return;
      // The binding reports a late error as an invalid result, with no message. A run that discards its rows throws it.
      await this.runInterruptibly(signal, () => this.run(`EXPLAIN ANALYZE ${sql}`, values));
      throw new Error('the statement failed before its last row, and the error did not recur');
    } finally {
      if (result) duckdb.destroy_result_sync(result);
      this.release(statement);
    }
  }

  /** Computes a result outside the heap, then yields it a chunk at a time. The session is free between chunks. */
  async *stream(sql: string): AsyncGenerator<Batch> {
    const statement = await this.prepare(sql);
    try {
      const result = await duckdb.execute_prepared(statement);
      try {
        const reader = new ResultReader(result);
        const chunkCount = duckdb.result_chunk_count(result);
        for (let index = 0; index < chunkCount; index++) {
          yield reader.read([duckdb.result_get_chunk(result, index)]);
        }
      } finally {
        duckdb.destroy_result_sync(result);
      }
    } finally {
      this.release(statement);
    }
  }

  prepare(sql: string): Promise<PreparedStatement> {
    return duckdb.prepare(this.#connection, sql);
  }

  /** An open prepared statement keeps the database file locked. */
  release(statement: PreparedStatement): void {
    duckdb.destroy_prepare_sync(statement);
  }

  /** Creates or replaces the temporary table `table` with the rows of `batch` and the column names `names`. */
  async storeBatch(table: string, batch: Batch, names = getColumnNames(batch.schema)): Promise<void> {
    const columns = batch.schema.map(
      ({ type }, index) =>
        `${quoteIdentifier(names[index])} ${selectStorageTypeName(type, batch.vectors[index])}`,
    );
    await this.run(`CREATE OR REPLACE TEMP TABLE ${quoteIdentifier(table)} (${columns.join(', ')})`);
    this.append(table, batch);
  }

  append(table: string, batch: Batch): void {
    const appender = duckdb.appender_create_ext(this.#connection, null, null, table);
    try {
      appendBatch(appender, batch);
    } finally {
      duckdb.appender_close_sync(appender);
    }
  }

  /** Runs `work`, and interrupts its statement when `signal` aborts; the signal's reason is then thrown. */
  async runInterruptibly<Result>(
    signal: AbortSignal | undefined,
    work: () => Promise<Result>,
  ): Promise<Result> {
    if (!signal) return work();
    signal.throwIfAborted();
    // An interrupt that arrives between two statements is lost, so it is repeated until the work ends.
    let timer: NodeJS.Timeout | undefined;
    const interrupt = (): void => {
      duckdb.interrupt(this.#connection);
      timer = setTimeout(interrupt, 10);
    };
    signal.addEventListener('abort', interrupt);
    try {
      return await work();
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', interrupt);
    }
  }

  close(): void {
    duckdb.disconnect_sync(this.#connection);
    if (this.#ownsDatabase) duckdb.close_sync(this.#database);
  }
}

export async function withSession<Result>(
  work: (session: DuckDBSession) => Promise<Result>,
  options?: SessionOptions,
): Promise<Result> {
  const session = await DuckDBSession.open(options);
  try {
    return await work(session);
  } finally {
    session.close();
  }
}
