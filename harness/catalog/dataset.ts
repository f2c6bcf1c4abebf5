import { INTEGER, type Value } from '../common/values.ts';
import type { DatasetSchema, GraphSchema, TableColumn, TableSchema } from '../plan/dataset-schema.ts';
import { type Direction, ROW_ID } from '../plan/nodes.ts';

export interface ColumnStatistics {
  readonly nullCount: number;
  /** Exact for keys and small tables, else an estimate. */
  readonly distinctCount: number;
  /** Mean bytes of a cell. */
  readonly width: number;
  /** Evenly spaced quantiles from the minimum to the maximum; empty if every cell is NULL. */
  readonly quantiles: readonly Value[];
  /** The most frequent values. `share` is the fraction of all rows. */
  readonly frequent: readonly { readonly value: Value; readonly share: number }[];
}

export interface StoredColumn extends TableColumn {
  /**
   * The name in Parquet and in every engine: ASCII letters, digits and `_`, starting with a letter, at most 48
   * characters, and case-insensitively unique. It may be a keyword, so quote it. Equals `name` if that is valid.
   */
  readonly storedName: string;
  readonly statistics: ColumnStatistics;
}

export interface Table extends TableSchema {
  readonly schema: readonly StoredColumn[];
  /** Follows the rules of a column's stored name. */
  readonly storedName: string;
  /** One Parquet file, with the types of `duckdbTypeName`. A row's number is its position there, from 0. */
  readonly file: string;
  readonly rowCount: number;
}

/** Degrees over all vertices, for one label and direction. */
export interface DegreeStatistics {
  readonly mean: number;
  readonly max: number;
  readonly deviation: number;
  /** The fraction of vertices with a nonzero degree. */
  readonly activeShare: number;
  /** Mean vertices first reached at hop 1, 2, ... in sampled searches from one vertex that has an edge. */
  readonly growth: readonly number[];
}

export interface LabelStatistics {
  readonly edgeCount: number;
  /** Whether every edge has its reverse, so that all three directions reach the same vertices. */
  readonly symmetric: boolean;
  readonly degrees: Readonly<Record<Direction, DegreeStatistics>>;
}

export interface Graph extends GraphSchema {
  /** Follows the rules of a column's stored name. */
  readonly storedName: string;
  /**
   * Parquet, sorted by (label, source, target), without duplicates, NULLs or dangling endpoints, and with undirected
   * edges in both directions. Columns: `label` (INTEGER, an index into `labels`), `source` and `target` (vertex keys),
   * `source_row` and `target_row` (INTEGER, row numbers in the vertex table).
   */
  readonly edgeFile: string;
  /** One for each of `labels`. */
  readonly labelStatistics: readonly LabelStatistics[];
}

/** A dataset that has been read, checked and cached as Parquet, which is what every engine loads. */
export interface Dataset extends DatasetSchema {
  readonly tables: ReadonlyMap<string, Table>;
  readonly graphs: ReadonlyMap<string, Graph>;
  /** The descriptor's files of CREATE VIEW statements, from which `views` is parsed. */
  readonly viewScripts?: readonly { readonly file: string; readonly text: string }[];
  /** A hash of the data, keys and graphs. For a given DuckDB version, it is the same on every machine. */
  readonly fingerprint: string;
  /** Where the data comes from, in a sentence or two that a report prints. Synthetic data says so. */
  readonly provenance: string;
  /** A cache directory for this fingerprint and the code that read the data. Engines keep their stores below it. */
  readonly folder: string;
}

export function getTable(dataset: Dataset, name: string): Table {
  return requireDefined(dataset.tables.get(name), name);
}

export function getGraph(dataset: Dataset, name: string): Graph {
  return requireDefined(dataset.graphs.get(name), name);
}

/** The stored name of `ROW_ID`, which no column has. It is also the name that DuckDB's Parquet reader gives it. */
export const ROW_ID_STORED_NAME = 'file_row_number';

const rowIdColumns = new WeakMap<Table, StoredColumn>();

/** `ROW_ID` is in neither `table.schema` nor `table.file`: an engine that supports it numbers the rows on loading. */
function getRowIdColumn(table: Table): StoredColumn {
  const { rowCount } = table;
  const quantiles = rowCount === 0 ? [] : [0, rowCount - 1];
  const column = rowIdColumns.get(table) ?? {
    name: ROW_ID,
    type: INTEGER,
    storedName: ROW_ID_STORED_NAME,
    statistics: { nullCount: 0, distinctCount: rowCount, width: 8, quantiles, frequent: [] },
  };
  rowIdColumns.set(table, column);
  return column;
}

export function getStoredColumn(table: Table, name: string): StoredColumn {
  if (name === ROW_ID) return getRowIdColumn(table);
  return requireDefined(
    table.schema.find((column) => column.name === name),
    name,
  );
}

function requireDefined<Item>(item: Item | undefined, name: string): Item {
  if (!item) throw new Error(`The plan references "${name}", which is not in the dataset`);
  return item;
}
