import { type Features, fromLog, type OperatorWork, type QueryProfile } from '../../profile.ts';
import type { FragmentGroup } from './groups.ts';

/** Order-of-magnitude priors for the cost coefficients, in milliseconds. */
const [STEP_MS, PROBE_MS, ROW_MS, CELL_MS, PAIR_MS] = [0.3, 2e-4, 1e-5, 2e-6, 1e-7];

/** Kinds of work that are additive over a statement's fragments. Each engine learns a cost coefficient for each. */
const PRIOR_COST_BY_KIND = {
  statements: STEP_MS,
  traversals: STEP_MS,
  hops: STEP_MS,
  starts: PROBE_MS,
  start_hops: PROBE_MS,
  start_vertices: PAIR_MS,
  edges_visited: ROW_MS,
  hop_edges: CELL_MS,
  vertices_reached: PROBE_MS,
  vertices_scanned: ROW_MS,
  vertex_cells: PROBE_MS,
  lookup_steps: STEP_MS,
  relational_steps: STEP_MS,
  joins: STEP_MS,
  unindexed_joins: STEP_MS,
  outer_joins: STEP_MS,
  groupings: STEP_MS,
  rows_filtered: ROW_MS,
  bytes_searched: CELL_MS,
  rows_unmatched: ROW_MS,
  rows_scanned: ROW_MS,
  rows_scanned_by_key: CELL_MS,
  rows_joined: ROW_MS,
  rows_grouped: ROW_MS,
  rows_handed_in: PROBE_MS,
  cells_out: ROW_MS,
  bytes_out: CELL_MS,
  fragments_in_part: STEP_MS,
  // A model stores its coefficients by index, so new kinds are appended.
  expansions: 10 * STEP_MS,
  paths_expanded: PROBE_MS,
  cyclic_joins: STEP_MS,
  rows_into_cycles: ROW_MS,
  rows_probed: CELL_MS,
  rows_hashed: ROW_MS,
  groups_created: ROW_MS,
  rows_unnested: ROW_MS,
  rows_windowed: PROBE_MS,
  terms_evaluated: CELL_MS,
  string_bytes_read: PAIR_MS,
  engine_estimate_ms: 10,
};

type WorkKind = keyof typeof PRIOR_COST_BY_KIND;

/** The kinds that keep a cost coefficient beside an engine's own estimate, which accounts for the others. */
const KINDS_BESIDE_ESTIMATE: readonly WorkKind[] = [
  'statements',
  'traversals',
  'hops',
  'starts',
  'edges_visited',
  'lookup_steps',
  'relational_steps',
  'expansions',
  'rows_handed_in',
  'engine_estimate_ms',
];

/** A key lookup of up to this many rows is costed by its step count, regardless of table size. */
const MAX_LOOKUP_ROWS = 30;
const MIN_ESTIMATE_MS = 1e-6;

export const WORK_KINDS = Object.keys(PRIOR_COST_BY_KIND);
export const PRIOR_COST_COEFFICIENTS = Object.values(PRIOR_COST_BY_KIND);
/** Milliseconds per exchange, and per exchanged row. */
export const PRIOR_EXCHANGE_COEFFICIENTS = [STEP_MS, PROBE_MS];

const WORK_INDEX = Object.fromEntries(WORK_KINDS.map((name, index) => [name, index])) as Record<
  WorkKind,
  number
>;

export const EXCHANGED_ROWS_INDEX = WORK_INDEX.rows_handed_in;
export const ENGINE_ESTIMATE_INDEX = WORK_INDEX.engine_estimate_ms;
/** The oldest models have coefficients for only this many kinds. */
export const MIN_WORK_KIND_COUNT = WORK_INDEX.expansions;
/** For each kind, 1 if it has a cost coefficient in a model that uses the engine's own estimate, and else 0. */
export const ESTIMATE_MODEL_MASK = WORK_KINDS.map((kind) =>
  Number(KINDS_BESIDE_ESTIMATE.includes(kind as WorkKind)),
);
export const TRAVERSALS_INDEX = WORK_INDEX.traversals;

/** A fragment's work vector and output size, computed once for all the groups that may contain it. */
export interface FragmentWork {
  readonly amounts: readonly number[];
  readonly rows: number;
  readonly cells: number;
  readonly bytes: number;
}

export function computeFragmentWork({ features, inputs, operatorWork }: QueryProfile[number]): FragmentWork {
  const amounts = new Array<number>(WORK_KINDS.length).fill(0);
  const rows = fromLog(features.output_cardinality_log);
  const cells = rows * features.num_projected_columns;
  const hops = Math.min(features.max_hops, operatorWork?.expected_hops ?? features.max_hops);
  if (features.has_traversal) addTraversalWork(amounts, features, hops, cells);
  if (operatorWork) addOperatorWork(amounts, operatorWork);
  // A fragment with an `expand` node does both kinds of work.
  if (!features.has_traversal || features.ast_depth > 1)
    addRelationalWork(amounts, features, inputs.length > 0);
  return { amounts, rows, cells, bytes: fromLog(features.estimated_shuffle_bytes_log) };
}

function addOperatorWork(work: number[], operatorWork: OperatorWork): void {
  for (let index = MIN_WORK_KIND_COUNT; index < ENGINE_ESTIMATE_INDEX; index++)
    work[index] = operatorWork[WORK_KINDS[index] as keyof OperatorWork];
}

function addTraversalWork(work: number[], features: Features, hops: number, cells: number): void {
  const starts = fromLog(features.start_count_log);
  work[WORK_INDEX.traversals] = 1;
  work[WORK_INDEX.hops] = hops;
  work[WORK_INDEX.starts] = starts;
  work[WORK_INDEX.start_hops] = starts * hops;
  work[WORK_INDEX.start_vertices] = starts * fromLog(features.input_cardinality_log);
  work[WORK_INDEX.edges_visited] = features.estimated_traversal_ops;
  work[WORK_INDEX.hop_edges] = Math.min(hops, 8) * fromLog(features.edge_count_log);
  work[WORK_INDEX.vertices_reached] = fromLog(features.reached_log);
  work[WORK_INDEX.vertices_scanned] = fromLog(features.scanned_rows_log);
  work[WORK_INDEX.vertex_cells] = cells;
}

function addRelationalWork(work: number[], features: Features, hasInputs: boolean): void {
  const rowsTouched = Math.max(
    features.filtered_rows_log,
    features.joined_rows_log,
    features.grouped_rows_log,
  );
  if (!hasInputs && features.has_index && fromLog(rowsTouched) <= MAX_LOOKUP_ROWS) {
    work[WORK_INDEX.lookup_steps] = features.ast_depth;
    return;
  }
  const scannedRows = fromLog(features.scanned_rows_log);
  work[WORK_INDEX.relational_steps] = features.ast_depth;
  work[WORK_INDEX.joins] = features.op_count_join;
  work[features.has_index ? WORK_INDEX.rows_scanned_by_key : WORK_INDEX.rows_scanned] = scannedRows;
  work[WORK_INDEX.unindexed_joins] = Math.max(features.op_count_join - features.indexed_join_count, 0);
  work[WORK_INDEX.outer_joins] = features.outer_join_count;
  work[WORK_INDEX.groupings] = features.op_count_aggregate;
  work[WORK_INDEX.rows_filtered] = fromLog(features.filtered_rows_log);
  work[WORK_INDEX.bytes_searched] = fromLog(features.searched_bytes_log);
  work[WORK_INDEX.rows_unmatched] = fromLog(features.unmatched_rows_log);
  work[WORK_INDEX.rows_joined] = fromLog(features.joined_rows_log);
  work[WORK_INDEX.rows_grouped] = fromLog(features.grouped_rows_log);
}

/** The work vector of one statement: the sum over its fragments, plus its exchanged input and its output. */
export function computeGroupWork(
  profile: QueryProfile,
  fragments: readonly FragmentWork[],
  { engine, members }: FragmentGroup,
): number[] {
  const work = fragments[members[0]].amounts.slice();
  work[WORK_INDEX.statements] = 1;
  for (const member of members) {
    const { amounts, cells, bytes } = fragments[member];
    if (member !== members[0])
      for (let index = 0; index < work.length; index++) work[index] += amounts[index];
    for (const input of profile[member].inputs)
      if (!members.includes(input)) work[WORK_INDEX.rows_handed_in] += fragments[input].rows;
    if (profile[member].support[engine] === 'part') work[WORK_INDEX.fragments_in_part]++;
    if (isReadOutside(profile, member, members)) {
      work[WORK_INDEX.cells_out] += cells;
      work[WORK_INDEX.bytes_out] += bytes;
    }
  }
  work[ENGINE_ESTIMATE_INDEX] = sumEngineEstimates(profile, engine, members);
  return work;
}

/** 0 unless `engine` has estimated every member. */
function sumEngineEstimates(profile: QueryProfile, engine: string, members: readonly number[]): number {
  let totalMs = 0;
  for (const member of members) {
    const ms = profile[member].engineEstimates?.[engine];
    if (ms === undefined) return 0;
    totalMs += Math.max(ms, MIN_ESTIMATE_MS);
  }
  return totalMs;
}

function isReadOutside(profile: QueryProfile, member: number, members: readonly number[]): boolean {
  if (member === profile.length - 1) return true;
  return profile.some(({ inputs }, reader) => inputs.includes(member) && !members.includes(reader));
}
