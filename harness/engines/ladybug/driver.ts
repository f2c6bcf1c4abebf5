import { rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Connection, QueryResult } from '@ladybugdb/core';
import { LRUCache } from 'lru-cache';
import type { PrintedStatement } from '../../codegen/cypher/printer.ts';
import type { Statement } from '../../codegen/cypher/statement.ts';
import type { Batch } from '../../common/batch.ts';
import { MemoryLimitError } from '../../common/memory-budget.ts';
import type { Database } from './database.ts';
import { getAttachmentPath } from './dialect.ts';
import type { ParquetBridge } from './parquet.ts';
import {
  decodeExportedBatch,
  printExportStatement,
  printFetchStatement,
  readFetchedBatch,
} from './results.ts';
import { type RunState, sendStatement } from './send.ts';
import type { LadybugSettings } from './settings.ts';
import { StatementCache } from './statement-cache.ts';

/** The cost in milliseconds of fetching one cell through the binding, and of exporting one result as Parquet. */
const CELL_MS = 0.0005;
const EXPORT_MS = 2.5;
/** A result that is estimated to have more rows is exported at its first run. */
const MAX_FETCHED_ROWS = 1e6;
/** A larger result is read in batches. */
const BATCH_ROWS = 16_384;
const MAX_WHOLE_FILE_BYTES = 2 ** 22;
const MAX_WHOLE_FILE_ROWS = 2 ** 18;

type BatchSource = Batch | AsyncGenerator<Batch>;

/** Runs statements one at a time. Fetches small results through the binding, and exports large ones as Parquet. */
export class Driver {
  readonly #database: Database;
  readonly #bridge: ParquetBridge;
  readonly #temporaryDirectory: string;
  readonly #alwaysExports: boolean;
  readonly #statements: StatementCache;
  /** Whether each statement gave many rows when it last ran. */
  readonly #hadLargeResult = new LRUCache<string, boolean>({
    maxSize: 2 ** 24,
    sizeCalculation: (_, text) => text.length,
  });
  readonly #openStreams = new Set<AsyncGenerator<Batch>>();
  #queue: Promise<unknown> = Promise.resolve();
  #closing?: Promise<void>;

  constructor(
    database: Database,
    bridge: ParquetBridge,
    temporaryDirectory: string,
    settings: LadybugSettings & { memoryBytes: number },
  ) {
    this.#statements = new StatementCache(database, settings.memoryBytes);
    this.#database = database;
    this.#bridge = bridge;
    this.#temporaryDirectory = temporaryDirectory;
    this.#alwaysExports = settings.handOver === 'parquet';
  }

  /** Ladybug computes a whole result before its first row is read. Other statements run while the reader pauses. */
  async *execute(statement: Statement, run: RunState): AsyncGenerator<Batch> {
    this.#assertOpen();
    const started = this.#queue.then(() => this.#start(statement, run));
    this.#queue = started.catch(() => {});
    const source = await started;
    if ('rowCount' in source) return yield source;
    this.#openStreams.add(source);
    try {
      for await (const batch of source) {
        yield batch;
        run.signal?.throwIfAborted();
        this.#assertOpen();
      }
    } finally {
      this.#openStreams.delete(source);
    }
  }

  close(): Promise<void> {
    this.#closing ??= this.#queue.then(async () => {
      await setImmediate();
      for (const stream of this.#openStreams) await stream.return(undefined);
      this.#bridge.close();
      await this.#database.close();
      await rm(this.#temporaryDirectory, { recursive: true, force: true });
    });
    return this.#closing;
  }

  #assertOpen(): void {
    if (this.#closing) throw new Error('The ladybug engine is closed');
  }

  async #start(statement: Statement, run: RunState): Promise<BatchSource> {
    for (const rows of statement.attachments) {
      const startTime = performance.now();
      await this.#bridge.write(rows, getAttachmentPath(this.#temporaryDirectory, rows));
      run.metrics.handOverMs += performance.now() - startTime;
    }
    run.metrics.counters.statements++;
    const fetchStatement = printFetchStatement(statement);
    const send = (printed: PrintedStatement): Promise<QueryResult> =>
      sendStatement(
        (timeoutMs) => this.#statements.execute(printed, statement.attachments.length === 0, timeoutMs),
        run,
      );
    /** Also records whether an export is faster at the next run. */
    const estimateExportSavingMs = (rowCount: number): number => {
      const savedMs = rowCount * (statement.columns.length + 1) * CELL_MS - EXPORT_MS;
      this.#hadLargeResult.set(fetchStatement.text, savedMs > 0);
      return savedMs;
    };
    const file = join(this.#temporaryDirectory, 'result.parquet');
    const isLarge =
      this.#hadLargeResult.get(fetchStatement.text) ?? statement.estimatedRows > MAX_FETCHED_ROWS;
    let exportStatement = this.#alwaysExports || isLarge ? printExportStatement(statement, file) : undefined;
    if (!exportStatement) {
      const startTime = performance.now();
      try {
        const result = await send(fetchStatement);
        const rowCount = result.getNumTuples();
        if (estimateExportSavingMs(rowCount) > performance.now() - startTime)
          exportStatement = printExportStatement(statement, file);
        if (!exportStatement && rowCount > BATCH_ROWS)
          return streamFetchedResult(result, statement, await this.#statements.detachConnection());
        try {
          if (!exportStatement) return readFetchedBatch(result, statement, rowCount);
        } finally {
          result.close();
        }
      } catch (error) {
        // An export does not hold its rows in the buffer pool.
        exportStatement =
          error instanceof MemoryLimitError ? printExportStatement(statement, file) : undefined;
        if (!exportStatement) throw error;
      }
    }
    (await send(exportStatement)).close();
    const isSmall = (await stat(file)).size <= MAX_WHOLE_FILE_BYTES;
    const firstRows = isSmall ? await this.#bridge.read(file, MAX_WHOLE_FILE_ROWS) : undefined;
    if (!firstRows || firstRows.rowCount === MAX_WHOLE_FILE_ROWS) {
      const streamedFile = join(this.#temporaryDirectory, `${crypto.randomUUID()}.parquet`);
      await rename(file, streamedFile);
      return this.#streamExportedResult(streamedFile, statement);
    }
    estimateExportSavingMs(firstRows.rowCount);
    return decodeExportedBatch(firstRows, statement);
  }

  async *#streamExportedResult(file: string, statement: Statement): AsyncGenerator<Batch> {
    try {
      for await (const batch of this.#bridge.stream(file)) yield decodeExportedBatch(batch, statement);
    } finally {
      await rm(file, { force: true });
    }
  }
}

/** Closes `result` and then its `connection`, which nothing else uses. */
async function* streamFetchedResult(
  result: QueryResult,
  statement: Statement,
  connection: Connection,
): AsyncGenerator<Batch> {
  try {
    for (let remaining = result.getNumTuples(); remaining > 0; remaining -= BATCH_ROWS) {
      yield readFetchedBatch(result, statement, Math.min(remaining, BATCH_ROWS));
      await setImmediate();
    }
  } finally {
    result.close();
    await connection.close();
  }
}
