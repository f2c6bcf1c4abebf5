import type { Graph, StoredColumn, Table } from '../../catalog/dataset.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { toJsonValue } from '../../common/value-text.ts';
import type { Value, ValueType } from '../../common/values.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { formatParquetScan } from '../../ingest/readers/scan-sql.ts';
import type { Direction } from '../../plan/nodes.ts';

/** Values in a total order, so that a seeded position names the same value on every machine. */
export interface Ranking {
  readonly size: number;
  /** Returns the values at the zero-based `positions`, in ranking order, as query literals. */
  getValues(positions: readonly number[]): Promise<unknown[]>;
}

/** Sorts each column or set of vertices once, and keeps it in the session. */
export class Rankings {
  readonly #session: DuckDBSession;
  readonly #cache = new Map<string, Ranking>();

  constructor(session: DuckDBSession) {
    this.#session = session;
  }

  /** The column's non-NULL values, ascending. */
  rankColumn(table: Table, { storedName, type }: StoredColumn): Promise<Ranking> {
    const column = quoteIdentifier(storedName);
    // The query language has no literal for NaN or infinity.
    const predicate = type.kind === 'double' ? `isfinite(${column})` : `${column} IS NOT NULL`;
    return this.#createRanking(
      `SELECT ${column} FROM ${formatParquetScan([table.file])} WHERE ${predicate} ORDER BY 1`,
    );
  }

  /** Keys of the vertices that have an edge with one of `labels` in `direction`, by ascending degree. */
  rankVertices(graph: Graph, labels: readonly string[], direction: Direction): Promise<Ranking> {
    const endpoints = { OUT: '[source]', IN: '[target]', BOTH: '[source, target]' }[direction];
    return this.#createRanking(`
      SELECT vertex FROM (
        SELECT unnest(${endpoints}) AS vertex FROM ${formatParquetScan([graph.edgeFile])}
        WHERE label IN (${labels.map((label) => graph.labels.indexOf(label)).join(', ') || 'NULL'})
      ) GROUP BY vertex ORDER BY count(*), vertex`);
  }

  async #createRanking(select: string): Promise<Ranking> {
    const cachedRanking = this.#cache.get(select);
    if (cachedRanking) return cachedRanking;
    const table = `ranking_${this.#cache.size}`;
    await this.#session.run(`CREATE TEMP TABLE ${table} AS ${select}`);
    const [{ size }] = await this.#session.records<{ size: number }>(`SELECT count(*) AS size FROM ${table}`);
    const getValues = async (positions: readonly number[]): Promise<unknown[]> => {
      const { schema, vectors } = await this.#session.fetch(
        `FROM ${table} WHERE rowid IN (${positions.join(', ')}) ORDER BY rowid`,
      );
      return Array.from(vectors[0], (value) => toQueryValue(value, schema[0].type));
    };
    this.#cache.set(select, { size, getValues });
    return { size, getValues };
  }
}

function toQueryValue(value: Value, type: ValueType): unknown {
  return type.kind === 'integer' ? value : toJsonValue(value, type);
}
