/** The first 22 names and their order are fixed; the frontier features follow them. */
export const BASE_FEATURES = [
  'op_count_filter',
  'op_count_join',
  'op_count_traversal',
  'op_count_aggregate',
  'op_count_map',
  'ast_depth',
  'has_traversal',
  'max_hops',
  'input_cardinality_log',
  'output_cardinality_log',
  'selectivity',
  'avg_degree',
  'max_degree',
  'degree_skew',
  'num_projected_columns',
  'has_index',
  'join_fanout',
  'estimated_shuffle_bytes_log',
  'estimated_traversal_ops',
  'hist_avg_runtime_ms',
  'hist_runtime_variance',
  'num_tables_joined',
] as const;

export const FRONTIER_FEATURES = [
  'start_count_log',
  'start_degree_log',
  'reached_log',
  'growth_per_hop',
  'edge_count_log',
  'scanned_rows_log',
  'joined_rows_log',
  'grouped_rows_log',
  'unmatched_rows_log',
  'filtered_rows_log',
  'searched_bytes_log',
  'indexed_join_count',
  'outer_join_count',
] as const;

export const FEATURES = [...BASE_FEATURES, ...FRONTIER_FEATURES] as const;

export type FeatureName = (typeof FEATURES)[number];
export type MutableFeatures = Record<FeatureName, number>;
export type Features = Readonly<MutableFeatures>;

/** The scale of the features whose names end in `_log`. */
export function toLog(amount: number): number {
  return Math.log10(amount + 1);
}

export function fromLog(feature: number): number {
  return Math.expm1(feature * Math.LN10);
}

/** How much of a fragment an engine can run, when it also runs the fragments that feed it. */
export type Support = 'whole' | 'part' | 'none';

/** Amounts of work that the features do not distinguish. docs/routing.md defines each. */
export interface OperatorWork {
  /** Hops until the frontier is estimated to be empty, which can be far fewer than `max_hops`. */
  readonly expected_hops: number;
  readonly expansions: number;
  readonly paths_expanded: number;
  readonly cyclic_joins: number;
  readonly rows_into_cycles: number;
  readonly rows_probed: number;
  readonly rows_hashed: number;
  readonly groups_created: number;
  readonly rows_unnested: number;
  readonly rows_windowed: number;
  readonly terms_evaluated: number;
  readonly string_bytes_read: number;
}

export interface FragmentProfile {
  /** `f0`, `f1`, ... in an order in which they can run. */
  readonly id: string;
  /** Indexes of the fragments that it reads. */
  readonly inputs: readonly number[];
  /** Its structure and sources without constants: the key of the history store. */
  readonly shape: string;
  /** The two history features are 0 until a model fills them from its own history. */
  readonly features: Features;
  /** By engine name. */
  readonly support: Readonly<Record<string, Support>>;
  /** Absent in older runs. */
  readonly operatorWork?: OperatorWork;
  /** By engine name, the time in milliseconds that the engine's own cost model estimates, if it has one. */
  readonly engineEstimates?: Readonly<Record<string, number>>;
}

/** All that a strategy sees of a query. It is plain data, so a study can replay decisions without the dataset. */
export type QueryProfile = readonly FragmentProfile[];

/** An engine name for each fragment. */
export type Assignment = readonly string[];

/** The engines that a strategy chooses among. */
export interface EngineChoice {
  /** Supports every plan, and is the fallback for other engines. */
  readonly sql: string;
  /** Strategies that know only SQL and GRAPH use the first. */
  readonly graph: readonly string[];
}
