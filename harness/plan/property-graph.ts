import type { Expression } from './expression.ts';

/** Each expression reads columns of the element's table. NULL means that the element lacks the property. */
export type Properties = ReadonlyMap<string, Expression>;

/** Each row of `table` is a vertex. A table is in at most one vertex table, so `table` identifies it. */
export interface VertexTable {
  readonly table: string;
  /** A column, or `ROW_ID`, that is unique and never NULL. */
  readonly key: string;
  /** Each label, with the predicate under which a row has it. The predicate is never NULL; undefined means every row. */
  readonly labels: ReadonlyMap<string, Expression | undefined>;
  readonly properties: Properties;
}

export interface EdgeEndpoint {
  /** A column of the edge's table that holds keys of `vertexTable`, with the same type. */
  readonly column: string;
  readonly vertexTable: string;
  /** Every non-NULL value is a key of `vertexTable`. It holds for the stored data, and updates can invalidate it. */
  readonly isValidated?: boolean;
  /** The labels from a column that this endpoint has on every edge. Like `isValidated`, it describes the stored data. */
  readonly labels?: readonly string[];
  /** Likewise, those that it has on no edge. */
  readonly excludedLabels?: readonly string[];
}

/**
 * A row of `table` is an edge if it meets `predicate` and both endpoints are vertices. For a reference, `table` is the
 * table of one endpoint, and that endpoint's column is its key. Several edge tables can have one type.
 */
export interface EdgeTable {
  readonly type: string;
  readonly table: string;
  /** A column, or `ROW_ID`, that is unique in `table` and never NULL. */
  readonly key: string;
  readonly source: EdgeEndpoint;
  readonly target: EdgeEndpoint;
  readonly predicate?: Expression;
  readonly properties: Properties;
}

/** A view over a dataset's tables, as in SQL/PGQ. */
export interface PropertyGraph {
  readonly vertexTables: readonly VertexTable[];
  readonly edgeTables: readonly EdgeTable[];
}

export const EMPTY_PROPERTY_GRAPH: PropertyGraph = { vertexTables: [], edgeTables: [] };
