import { stat } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type * as Ladybug from '@ladybugdb/core';
import { getErrorMessage, HifunError } from '../../common/errors.ts';
import type { Resources } from '../../common/resources.ts';
import { MAX_PATTERN_DEPTH } from './search-costs.ts';

// The main package copies its binary from this one in an install script, which npm may not have run.
const requireFromCore = createRequire(createRequire(import.meta.url).resolve('@ladybugdb/core'));
const lbug: typeof Ladybug = requireFromCore(`@ladybugdb/core-${process.platform}-${process.arch}`);

export const LADYBUG_VERSION: string = lbug.Database.getVersion();

/** Ladybug reserves address space for a database's maximum size, a power of two, and for its buffer pool. */
const MAX_DATABASE_BYTES = 2 ** 38;
const MIN_DATABASE_BYTES = 2 ** 23;

/** One database file with its one connection. */
export class Database {
  readonly #database: Ladybug.Database;
  readonly #threads: number;
  readonly #sessionStatements = [`CALL var_length_extend_max_depth=${MAX_PATTERN_DEPTH}`];
  connection!: Ladybug.Connection;

  private constructor(database: Ladybug.Database, threads: number) {
    this.#database = database;
    this.#threads = threads;
  }

  /** Reserves address space for no more than the file holds. */
  static async openReadOnly(file: string, resources: Resources): Promise<Database> {
    const maxBytes = Math.max(MIN_DATABASE_BYTES, 2 ** Math.ceil(Math.log2((await stat(file)).size + 1)));
    const database = await Database.#tryOpen(file, resources, true, maxBytes);
    if (!database) throw createAddressSpaceError(resources, maxBytes);
    return database;
  }

  /** Where address space is limited, it takes at most half of what is free, as DuckDB needs some to feed the load. */
  static async create(file: string, resources: Resources): Promise<Database> {
    let hasReservedOnce = false;
    for (let maxBytes = MAX_DATABASE_BYTES; maxBytes >= MIN_DATABASE_BYTES; maxBytes /= 2) {
      const database = await Database.#tryOpen(file, resources, false, maxBytes);
      if (!database) continue;
      if (hasReservedOnce || maxBytes === MAX_DATABASE_BYTES) return database;
      hasReservedOnce = true;
      await database.close();
    }
    throw createAddressSpaceError(resources, MIN_DATABASE_BYTES);
  }

  /** Returns undefined if the address space cannot be reserved. */
  static async #tryOpen(
    file: string,
    { threads, memoryBytes }: Resources,
    readOnly: boolean,
    maxBytes: number,
  ): Promise<Database | undefined> {
    // A load makes its own checkpoints.
    const database = new Database(
      new lbug.Database(file, memoryBytes, true, readOnly, maxBytes, false),
      threads,
    );
    try {
      await database.#connect();
    } catch (error) {
      if (/Mmap for size|bad_alloc/.test(getErrorMessage(error))) return undefined;
      throw error;
    }
    return database;
  }

  /** Runs `statements` on this connection, and on each later one. */
  async addSessionStatements(statements: readonly string[]): Promise<void> {
    this.#sessionStatements.push(...statements);
    for (const statement of statements) await this.run(statement);
  }

  /** Opens a new connection, and returns the old one. */
  async replaceConnection(): Promise<Ladybug.Connection> {
    const { connection } = this;
    await this.#connect();
    return connection;
  }

  /** `script` may hold several statements. */
  async run(script: string): Promise<void> {
    for (const result of [await this.connection.query(script)].flat().reverse()) result.close();
  }

  /** Every result must be closed by now: any other order can crash the process. */
  async close(): Promise<void> {
    await this.connection.close();
    await this.#database.close();
  }

  async #connect(): Promise<void> {
    this.connection = new lbug.Connection(this.#database, this.#threads);
    for (const statement of this.#sessionStatements) await this.run(statement);
  }
}

function createAddressSpaceError({ memoryBytes }: Resources, databaseBytes: number): HifunError {
  const [memoryMb, databaseMb] = [memoryBytes, databaseBytes].map((bytes) => Math.round(bytes / 2 ** 20));
  const reason = `ladybug cannot reserve address space for ${memoryMb} MB of memory and a database of ${databaseMb} MB`;
  const suggestion = 'Raise `ulimit -v`, or lower --memory (resources.memoryMb in a manifest).';
  return new HifunError('engine_failed', reason, { suggestion });
}
