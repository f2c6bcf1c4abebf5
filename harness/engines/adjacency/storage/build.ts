import duckdb from '@duckdb/node-bindings';
import { type Dataset, type Graph, getStoredColumn, getTable } from '../../../catalog/dataset.ts';
import { UnsupportedError } from '../../../common/errors.ts';
import type { Resources } from '../../../common/resources.ts';
import { quoteIdentifier } from '../../../common/sql-text.ts';
import { DuckDBSession } from '../../../duckdb/session.ts';
import { formatParquetScan } from '../../../ingest/readers/scan-sql.ts';
import { allocateCodes, type Codes } from './arrays.ts';
import { type Domain, NULL_CODE } from './structures.ts';

/** The files of one cached structure, by name. */
export type Arrays = Readonly<Record<string, NodeJS.ArrayBufferView>>;

const MAX_TEXT_BYTES = 2 ** 32 - 1;

/** Reads the dataset's Parquet files. DuckDB sorts the dictionaries and encodes the columns. */
export class StoreBuilder {
  readonly session: DuckDBSession;
  readonly #dataset: Dataset;
  readonly #dictionaryTables = new Map<string, string>();

  private constructor(session: DuckDBSession, dataset: Dataset) {
    this.session = session;
    this.#dataset = dataset;
  }

  static async open(dataset: Dataset, resources: Resources): Promise<StoreBuilder> {
    return new StoreBuilder(await DuckDBSession.open({ resources }), dataset);
  }

  async buildDictionary(domain: Domain): Promise<Arrays> {
    const table = await this.#ensureDictionaryTable(domain);
    const { kind } = getStoredColumn(getTable(this.#dataset, domain.table), domain.column).type;
    const { vectors } = await this.session.fetch(`SELECT count(*), min(cell), max(cell) FROM ${table}`);
    const [size, ...extremes] = vectors.map((vector) => vector[0]);
    const batches = this.session.stream(`SELECT cell FROM ${table} ORDER BY code`);
    let code = 0;
    if (kind !== 'string' && !extremes.some((value) => typeof value === 'bigint')) {
      const numbers = new Float64Array(size as number);
      // Adding zero turns -0 into 0.
      for await (const batch of batches)
        for (let row = 0; row < batch.rowCount; row++) numbers[code++] = Number(batch.vectors[0][row]) + 0;
      return { numbers };
    }
    const offsets = new Uint32Array((size as number) + 1);
    const chunks: Buffer[] = [];
    for await (const batch of batches) {
      const texts = Array.from(batch.vectors[0], String);
      chunks.push(Buffer.from(texts.join('')));
      if (offsets[code] + chunks[chunks.length - 1].length > MAX_TEXT_BYTES)
        throw new UnsupportedError(
          `the distinct values of "${domain.column}" exceed adjacency's limit of 4 GiB`,
        );
      for (const text of texts) offsets[++code] = offsets[code - 1] + Buffer.byteLength(text);
    }
    return { offsets, bytes: Buffer.concat(chunks) };
  }

  /** The codes of `column` in `domain`, each at `positions[file row]`, or in file order without `positions`. */
  async buildCodes(tableName: string, column: string, domain: Domain, positions?: Codes): Promise<Codes> {
    const { rowCount } = getTable(this.#dataset, tableName);
    const dictionaryTable = await this.#ensureDictionaryTable(domain);
    const size = (await this.session.fetch(`SELECT count(*) FROM ${dictionaryTable}`))
      .vectors[0][0] as number;
    const [rows, values] = await this.#fetchIntegerPairs(
      `SELECT row::INTEGER, code FROM (${this.#selectCells({ table: tableName, column })}) JOIN ${dictionaryTable} USING (cell)`,
      rowCount,
    );
    const codes = allocateCodes(rowCount, size < 2 ** 7 ? 1 : size < 2 ** 15 ? 2 : 4).fill(NULL_CODE);
    for (let index = 0; index < rows.length; index++)
      codes[positions ? positions[rows[index]] : rows[index]] = values[index];
    return codes;
  }

  /** The file rows of the sources and targets of one label's edges. */
  fetchEdges(graph: Graph, label: number): Promise<Int32Array[]> {
    return this.#fetchIntegerPairs(
      `SELECT source_row, target_row FROM ${formatParquetScan([graph.edgeFile])} WHERE label = ${label}`,
      graph.labelStatistics[label].edgeCount,
    );
  }

  #selectCells({ table: tableName, column }: Domain): string {
    const table = getTable(this.#dataset, tableName);
    const cell = quoteIdentifier(getStoredColumn(table, column).storedName);
    return `SELECT _file.${cell} AS cell, row_number() OVER () - 1 AS row FROM ${formatParquetScan([table.file])} _file`;
  }

  async #ensureDictionaryTable(domain: Domain): Promise<string> {
    const key = JSON.stringify(domain);
    let name = this.#dictionaryTables.get(key);
    if (!name) {
      name = `dictionary${this.#dictionaryTables.size}`;
      await this.session.run(`CREATE OR REPLACE TEMP TABLE ${name} AS
        SELECT cell, (row_number() OVER (ORDER BY cell) - 1)::INTEGER AS code
        FROM (SELECT DISTINCT cell FROM (${this.#selectCells(domain)}) WHERE cell IS NOT NULL)`);
      this.#dictionaryTables.set(key, name);
    }
    return name;
  }

  /** Copies two INTEGER columns without NULLs straight from DuckDB's memory. */
  async #fetchIntegerPairs(sql: string, maxRowCount: number): Promise<Int32Array[]> {
    const statement = await this.session.prepare(sql);
    const result = await duckdb.execute_prepared(statement).finally(() => this.session.release(statement));
    try {
      const columns = [0, 1].map(() => new Uint8Array(4 * maxRowCount));
      let byteOffset = 0;
      for (let index = 0, count = duckdb.result_chunk_count(result); index < count; index++) {
        const chunk = duckdb.result_get_chunk(result, index);
        const length = 4 * duckdb.data_chunk_get_size(chunk);
        for (const [column, bytes] of columns.entries())
          bytes.set(duckdb.vector_get_data(duckdb.data_chunk_get_vector(chunk, column), length), byteOffset);
        byteOffset += length;
      }
      return columns.map(({ buffer }) => new Int32Array(buffer, 0, byteOffset / 4));
    } finally {
      duckdb.destroy_result_sync(result);
    }
  }
}
