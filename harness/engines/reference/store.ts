import { type Dataset, getGraph, getStoredColumn, getTable } from '../../catalog/dataset.ts';
import type { Batch } from '../../common/batch.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import type { Value } from '../../common/values.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { formatParquetScan } from '../../ingest/readers/scan-sql.ts';
import { ROW_ID } from '../../plan/nodes.ts';
import { createLazyRelation, createVector, memoize, type Relation } from './relation.ts';

/** For each vertex, by its row in the vertex table, the rows of its neighbors. */
export type AdjacencyLists = readonly (readonly number[] | undefined)[];

export interface StoredGraph {
  readonly vertices: Relation;
  rowsByKey(): Promise<ReadonlyMap<Value, number>>;
  readonly outgoing: (label: string) => Promise<AdjacencyLists>;
  readonly incoming: (label: string) => Promise<AdjacencyLists>;
}

/** The dataset in memory, loaded a column at a time as queries need it. DuckDB only decodes the Parquet. */
export class Store {
  readonly table: (name: string) => Relation;
  readonly graph: (name: string) => StoredGraph;
  readonly #session: DuckDBSession;
  #lastRead: Promise<unknown> = Promise.resolve();

  constructor(dataset: Dataset, session: DuckDBSession) {
    this.#session = session;
    this.table = memoize((name) => {
      const table = getTable(dataset, name);
      return createLazyRelation(table.rowCount, async (column) => {
        if (column === ROW_ID) return createVector(table.rowCount, (row) => row);
        const { vectors } = await this.#read(table.file, [getStoredColumn(table, column).storedName]);
        return vectors[0];
      });
    });
    this.graph = memoize((name) => this.#loadGraph(dataset, name));
  }

  async close(): Promise<void> {
    await this.#lastRead;
    this.#session.close();
  }

  #loadGraph(dataset: Dataset, name: string): StoredGraph {
    const { vertexTable, key, labels, edgeFile } = getGraph(dataset, name);
    const vertices = this.table(vertexTable);
    let edges: Promise<Batch> | undefined;
    let rowsByKey: Promise<Map<Value, number>> | undefined;
    const loadAdjacencyLists = async (label: string, isOutgoing: boolean): Promise<AdjacencyLists> => {
      edges ??= this.#read(edgeFile, ['label', 'source_row', 'target_row']);
      const { rowCount, vectors } = await edges;
      const [labelIndex, sources, targets] = vectors as readonly ArrayLike<number>[];
      const [from, to] = isOutgoing ? [sources, targets] : [targets, sources];
      const requestedLabel = labels.indexOf(label);
      const lists = new Array<number[] | undefined>(vertices.rowCount).fill(undefined);
      for (let edge = 0; edge < rowCount; edge++) {
        if (labelIndex[edge] !== requestedLabel) continue;
        const list = lists[from[edge]];
        if (list) list.push(to[edge]);
        else lists[from[edge]] = [to[edge]];
      }
      return lists;
    };
    return {
      vertices,
      rowsByKey: () => {
        rowsByKey ??= vertices
          .column(key)
          .then((keys) => new Map(Array.from(keys, (value, row) => [value, row])));
        return rowsByKey;
      },
      outgoing: memoize((label) => loadAdjacencyLists(label, true)),
      incoming: memoize((label) => loadAdjacencyLists(label, false)),
    };
  }

  /** Reads are serialized, as a session runs one statement at a time. */
  #read(file: string, columns: readonly string[]): Promise<Batch> {
    const list = columns.map(quoteIdentifier).join(', ');
    const sql = `SELECT ${list} FROM ${formatParquetScan([file])}`;
    const read = this.#lastRead.then(() => this.#session.fetch(sql));
    this.#lastRead = read.catch(() => {});
    return read;
  }
}
