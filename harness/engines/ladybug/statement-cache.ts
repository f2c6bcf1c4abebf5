import type { Connection, PreparedStatement, QueryResult } from '@ladybugdb/core';
import { LRUCache } from 'lru-cache';
import type { PrintedStatement } from '../../codegen/cypher/printer.ts';
import type { Database } from './database.ts';

/** A statement that last took less than this runs on the calling thread, which saves a tenth of a millisecond. */
const MAX_SYNCHRONOUS_MS = 1;
/** Planning is a small part of a statement that takes longer, and its hash tables are large. */
const MAX_PREPARED_MS = 50;
const BYTES_PER_STATEMENT = 64 * 2 ** 20;

/**
 * Prepares a statement with parameters, and a fast one on its second execution. Only closing the connection reliably frees a prepared statement's
 * buffers, so the number per connection is limited.
 */
export class StatementCache {
  readonly #database: Database;
  readonly #capacity: number;
  readonly #prepared = new Map<string, PreparedStatement>();
  readonly #lastMs = new LRUCache<string, number>({
    maxSize: 2 ** 24,
    sizeCalculation: (_, text) => text.length,
  });

  /** Whether a prepared statement holds buffers, but will not be reused. */
  #needsReset = false;

  constructor(database: Database, memoryBytes: number) {
    this.#database = database;
    this.#capacity = Math.min(Math.ceil(memoryBytes / BYTES_PER_STATEMENT), 64);
  }

  /**
   * All earlier results must be closed. Pass `isReusable` = false if `text` reads a file, as its plan is specific to
   * it.
   */
  async execute(
    { text, parameters }: PrintedStatement,
    isReusable: boolean,
    timeoutMs: number,
  ): Promise<QueryResult> {
    if (this.#needsReset) await this.#reset();
    const lastMs = (isReusable ? this.#lastMs.get(text) : undefined) ?? Number.POSITIVE_INFINITY;
    const needsPreparing = lastMs < MAX_PREPARED_MS || Object.keys(parameters).length > 0;
    const prepared = this.#prepared.get(text) ?? (needsPreparing ? await this.#prepare(text) : undefined);
    const { connection } = this.#database;
    const values = parameters as Record<string, string>;
    connection.setQueryTimeout(timeoutMs);
    const startTime = performance.now();
    try {
      if (!prepared) return (await connection.query(text)) as QueryResult;
      return (
        lastMs < MAX_SYNCHRONOUS_MS
          ? connection.executeSync(prepared, values)
          : await connection.execute(prepared, values)
      ) as QueryResult;
    } catch (error) {
      // A prepared statement is not reused after a failure.
      if (prepared) await this.#reset();
      throw error;
    } finally {
      const elapsedMs = performance.now() - startTime;
      this.#lastMs.set(text, elapsedMs);
      this.#needsReset = this.#prepared.has(text) && (!isReusable || elapsedMs >= MAX_PREPARED_MS);
    }
  }

  /** Returns the current connection for the caller to close, so that its last result can stay open. */
  detachConnection(): Promise<Connection> {
    this.#prepared.clear();
    this.#needsReset = false;
    return this.#database.replaceConnection();
  }

  async #prepare(text: string): Promise<PreparedStatement> {
    if (this.#prepared.size >= this.#capacity) await this.#reset();
    const prepared = await this.#database.connection.prepare(text);
    this.#prepared.set(text, prepared);
    return prepared;
  }

  async #reset(): Promise<void> {
    await (await this.detachConnection()).close();
  }
}
