import type { ExchangeInput } from '../../codegen/cypher/statement.ts';
import type { Batch } from '../../common/batch.ts';
import type { Resources } from '../../common/resources.ts';
import { quoteString } from '../../common/sql-text.ts';
import { INTEGER, STRING } from '../../common/values.ts';
import { DuckDBSession } from '../../duckdb/session.ts';
import { formatParquetScan } from '../../ingest/readers/scan-sql.ts';

/** Writes the plain Parquet that Ladybug reads fastest, and gives the number of rows. */
export async function writeParquet(session: DuckDBSession, query: string, file: string): Promise<number> {
  const options =
    'FORMAT parquet, COMPRESSION uncompressed, PARQUET_VERSION v1, DICTIONARY_SIZE_LIMIT 0, USE_TMP_FILE false';
  const { vectors } = await session.fetch(`COPY (${query}) TO ${quoteString(file)} (${options})`);
  return vectors[0][0] as number;
}

/** Converts between batches and Ladybug's Parquet files. */
export class ParquetBridge {
  readonly #session: DuckDBSession;

  private constructor(session: DuckDBSession) {
    this.#session = session;
  }

  static async open(resources: Resources): Promise<ParquetBridge> {
    const session = await DuckDBSession.open({ resources });
    // The same path is rewritten faster than the file system's timestamp resolution, so the cache would be stale.
    await session.run('SET enable_external_file_cache = false');
    return new ParquetBridge(session);
  }

  async write({ batch, storages, position }: ExchangeInput, file: string): Promise<void> {
    const { rowCount } = batch;
    const schema = batch.schema.map(({ name, type }, index) => ({
      name: `${name}_`,
      type: storages[index] === 'integer' ? INTEGER : storages[index] === 'wide' ? STRING : type,
    }));
    const vectors = batch.vectors.map((cells, index) =>
      storages[index] === 'wide' ? Array.from(cells, (cell) => cell?.toString() ?? null) : cells,
    );
    await this.#session.storeBatch('rows', { schema, rowCount, vectors });
    await writeParquet(this.#session, `SELECT rowid AS ${position}, * FROM rows`, file);
  }

  read(file: string, maxRowCount: number): Promise<Batch> {
    return this.#session.fetch(`FROM ${formatParquetScan([file])} LIMIT ${maxRowCount}`);
  }

  /** Reads `file` on a connection of its own, so that other reads can run while the caller pauses. */
  async *stream(file: string): AsyncGenerator<Batch> {
    const session = await this.#session.connect();
    try {
      yield* session.streamPipelined(`FROM ${formatParquetScan([file])}`);
    } finally {
      session.close();
    }
  }

  close(): void {
    this.#session.close();
  }
}
