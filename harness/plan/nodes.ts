import type { Place } from '../common/errors.ts';
import type { Schema } from '../common/values.ts';
import type { Expression } from './expression.ts';

/**
 * A plan is an immutable graph of these nodes, named by its root. A node that two others read is one shared
 * object. Columns are found by name, and names are unique within a schema, which is never empty.
 */
export type PlanNode =
  | ScanNode
  | InputNode
  | FilterNode
  | ProjectNode
  | JoinNode
  | AggregateNode
  | UnionNode
  | SortNode
  | TraversalNode
  | ValuesNode
  | UnnestNode
  | WindowNode
  | UndirectedNode
  | ExpandNode;

export type OperationType =
  'FILTER' | 'MAP' | 'JOIN' | 'AGGREGATE' | 'TRAVERSAL' | 'UNION' | 'DISTINCT' | 'SORT';

/** The user's operation that a node came from. One operation may give several nodes. */
export interface Origin {
  readonly id: string;
  readonly type: OperationType;
}

interface NodeBase {
  readonly schema: Schema;
  readonly origin?: Origin;
}

/** A pseudo-column of every table: the row's 0-based position in the table's file. It identifies an edge without a key. */
export const ROW_ID = '\0row';

/** Some columns of a table, which may include `ROW_ID`. Each use of a table has a scan of its own. */
export interface ScanNode extends NodeBase {
  readonly kind: 'scan';
  readonly table: string;
}

/** Rows supplied from outside the statement: an exchange or a federated source. */
export interface InputNode extends NodeBase {
  readonly kind: 'input';
  /** Names the batch, which has exactly this node's schema. */
  readonly slot: string;
  readonly estimatedRows: number;
  readonly remote?: RemoteSource;
}

/** A SPARQL query to a federation, whose variables give an input node's columns. */
export interface RemoteSource {
  readonly name: string;
  readonly sparql: string;
  /** The path of the federation file, if the query names one. */
  readonly federation?: string;
  readonly place: Place;
}

export interface FilterNode extends NodeBase {
  readonly kind: 'filter';
  readonly input: PlanNode;
  readonly predicate: Expression;
}

export interface ProjectNode extends NodeBase {
  readonly kind: 'project';
  readonly input: PlanNode;
  /** One for each column of the schema. */
  readonly expressions: readonly Expression[];
}

export type JoinType = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti' | 'mark';

/** Two columns of the same type. */
export interface JoinKey {
  readonly left: string;
  readonly right: string;
  /** Whether NULL matches NULL. */
  readonly nullsEqual?: boolean;
}

/**
 * The two sides share no column name. The schema is the left's columns and then the right's, or the left's
 * alone for semi and anti, which mean EXISTS and NOT EXISTS. A mark join outputs the left's columns and then EXISTS as
 * a boolean, which is never NULL. A cross join is an inner one without keys.
 */
export interface JoinNode extends NodeBase {
  readonly kind: 'join';
  readonly joinType: JoinType;
  readonly left: PlanNode;
  readonly right: PlanNode;
  readonly keys: readonly JoinKey[];
  /** Part of the ON clause, over both sides. */
  readonly condition?: Expression;
  /** A semi join that only removes rows that a later join would discard. An engine that follows keys may skip it. */
  readonly isReduction?: boolean;
}

export type CoreAggregateName = 'sum' | 'count' | 'avg' | 'min' | 'max' | 'count_distinct';

/**
 * Every function skips NULLs. `collect` gives a list, which is empty for no values, and `first` gives that list's
 * first element or NULL. The variances take and give doubles.
 */
export type AggregateName = CoreAggregateName | 'collect' | 'first' | 'var_samp' | 'var_pop';

export interface AggregateCall {
  readonly func: AggregateName;
  /** Absent for a count of rows. */
  readonly column?: string;
  /** For `sum`, `avg` and `collect`: only the first occurrence of each value counts. */
  readonly distinct?: boolean;
  /** For `collect` and `first`. Ties, and all values if this is absent, are in ascending order of `column`. */
  readonly orderBy?: readonly SortKey[];
}

/** The schema is the keys, under their own names, and then the calls. Without calls it is DISTINCT. */
export interface AggregateNode extends NodeBase {
  readonly kind: 'aggregate';
  readonly input: PlanNode;
  readonly groupBy: readonly string[];
  readonly calls: readonly AggregateCall[];
}

/** Keeps duplicates. Every input has this node's schema. */
export interface UnionNode extends NodeBase {
  readonly kind: 'union';
  readonly inputs: readonly PlanNode[];
}

export interface SortKey {
  readonly column: string;
  readonly descending: boolean;
  /** By default NULLs go last in both directions. */
  readonly nullsFirst?: boolean;
}

/** The keys cover every column, so the order is total. A LIMIT without ORDER BY sorts too, to be deterministic. */
export interface SortNode extends NodeBase {
  readonly kind: 'sort';
  readonly input: PlanNode;
  readonly keys: readonly SortKey[];
  readonly limit?: number;
  /** The rows to skip before `limit` applies. */
  readonly offset?: number;
}

export type Direction = 'OUT' | 'IN' | 'BOTH';

/**
 * Each vertex once whose shortest distance from the nearest start lies in [minHops, maxHops]. The schema is
 * `fields`, which are columns of the vertex table, and then the distance if `distanceAs` names it.
 */
export interface TraversalNode extends NodeBase {
  readonly kind: 'traversal';
  readonly graph: string;
  /** Sorted, without repeats. */
  readonly labels: readonly string[];
  readonly direction: Direction;
  readonly minHops: number;
  readonly maxHops: number;
  /** Over the vertex table. With `startFrom` too, the starts are the intersection. */
  readonly startFilter?: Expression;
  /** The column has the key's type. It may hold repeats, NULLs and values that are no vertex. */
  readonly startFrom?: { readonly input: PlanNode; readonly column: string };
  readonly fields: readonly string[];
  readonly distanceAs?: string;
}

/** Zero or more rows of expressions that read no column. */
export interface ValuesNode extends NodeBase {
  readonly kind: 'values';
  readonly rows: readonly (readonly Expression[])[];
}

/**
 * One row for each element of `list`, and none for a NULL list. The schema is the input's columns, the element, and
 * then its 0-based index if `withIndex`.
 */
export interface UnnestNode extends NodeBase {
  readonly kind: 'unnest';
  readonly input: PlanNode;
  readonly list: Expression;
  readonly withIndex?: boolean;
}

/** A bound is an offset from the current row (negative for preceding), or undefined for unbounded. */
export interface WindowFrame {
  /** With `range`, an offset is 0, and includes the rows that tie with the current one on `orderBy`. */
  readonly unit: 'rows' | 'range';
  readonly start?: number;
  readonly end?: number;
}

export type WindowCall =
  | { readonly func: 'row_number' | 'rank' | 'dense_rank' }
  /** `first_value` and `last_value` do not skip NULLs, and give NULL for an empty frame: LAG and LEAD lower to them. */
  | {
      readonly func: CoreAggregateName | 'first_value' | 'last_value';
      readonly column?: string;
      readonly frame: WindowFrame;
    };

/**
 * The schema is the input's columns and then the calls. For `row_number` and `rows` frames, ties on `orderBy` are
 * broken by all input columns in ascending order, so the result is deterministic.
 */
export interface WindowNode extends NodeBase {
  readonly kind: 'window';
  readonly input: PlanNode;
  readonly partitionBy: readonly string[];
  readonly orderBy: readonly SortKey[];
  readonly calls: readonly WindowCall[];
}

/**
 * Edges in both directions: each input row, and the same row with the columns `source` and `target` swapped if they
 * are unequal and not NULL. It has the input's schema.
 */
export interface UndirectedNode extends NodeBase {
  readonly kind: 'undirected';
  readonly input: PlanNode;
  readonly source: string;
  readonly target: string;
}

/**
 * Which paths from one start an expansion returns.
 * - `trail`: every path that repeats no edge id.
 * - `shortest`: for each end, one path with the fewest hops. The start is its own end, at 0 hops, so `minHops` filters
 *   the ends by distance. Of equal paths it is the one whose vertices, and then edge ids, are least from the start on.
 * - `all_shortest`: the same with every path of the fewest hops.
 * - `cheapest`: for each end, one path with the least total weight, then the fewest hops, and then as for `shortest`.
 *   It has no `maxHops`. An edge with a NULL weight is absent, and a negative weight is an error.
 */
export type PathMode = 'trail' | 'shortest' | 'all_shortest' | 'cheapest';

/** `end` is a vertex, `length` counts hops, `cost` is a double, and `vertices` (with both ends) and `edges` are lists. */
export type PathOutput = 'end' | 'length' | 'cost' | 'vertices' | 'edges';

/** One row for each input row and path from its `start`. The schema is the input's columns and then `outputs`. */
export interface ExpandNode extends NodeBase {
  readonly kind: 'expand';
  readonly input: PlanNode;
  /** An input column of the edges' vertex type. NULL starts no path. */
  readonly start: string;
  /** An input column at which the path must end. */
  readonly end?: string;
  /** Directed edges. A row with a NULL endpoint is no edge. Its column names may repeat those of `input`. */
  readonly edges: PlanNode;
  /** Columns of `edges`. `id` is required for `trail` and for the `edges` output, and `weight` for `cheapest`. */
  readonly edgeColumns: {
    readonly source: string;
    readonly target: string;
    readonly id?: string;
    readonly weight?: string;
  };
  readonly mode: PathMode;
  readonly minHops: number;
  /** Absent if unbounded. */
  readonly maxHops?: number;
  readonly outputs: readonly PathOutput[];
}
