import { type Dataset, getGraph, getTable } from '../catalog/dataset.ts';
import {
  estimateDistinct,
  estimateRows,
  estimateRowWidth,
  estimateSearch,
} from '../optimizer/cardinality/rows.ts';
import { getTraversalDegrees } from '../optimizer/cardinality/search.ts';
import type { PlanNode, TraversalNode } from '../plan/nodes.ts';
import { getInputs } from '../plan/walk.ts';
import { type Fragment, isColumnSelection } from './decompose.ts';
import { type FeatureName, type Features, type MutableFeatures, toLog } from './profile.ts';
import { setRelationalFeatures } from './relational-features.ts';

const COUNTER_BY_NODE_KIND: Partial<Record<PlanNode['kind'], FeatureName>> = {
  filter: 'op_count_filter',
  join: 'op_count_join',
  traversal: 'op_count_traversal',
  expand: 'op_count_traversal',
  aggregate: 'op_count_aggregate',
  window: 'op_count_aggregate',
  project: 'op_count_map',
  unnest: 'op_count_map',
};

/** `max_hops` of an expansion that has no upper bound. */
export const UNBOUNDED_HOPS = 10;

/** docs/routing.md defines each feature. */
export function computeFeatures(fragment: Fragment, dataset: Dataset): Features {
  const features = createZeroFeatures();
  setOperationFeatures(features, fragment);
  setOutputFeatures(features, fragment, dataset);
  const [first] = fragment.nodes;
  if (first.kind === 'traversal') setTraversalFeatures(features, first, dataset);
  else {
    setRelationalFeatures(features, fragment, dataset);
    setExpansionFeatures(features, fragment, dataset);
  }
  return features;
}

/** Counts nodes of the optimized plan and not the user's operations, so that the language makes no difference. */
function setOperationFeatures(features: MutableFeatures, { nodes }: Fragment): void {
  const depths = new Map<PlanNode, number>();
  features.ast_depth = 1;
  for (const node of nodes) {
    const inputs = getInputs(node);
    const isOperation = node.kind === 'traversal' || (inputs.length > 0 && !isColumnSelection(node));
    const counter = isOperation && COUNTER_BY_NODE_KIND[node.kind];
    if (counter) features[counter]++;
    const depth = Number(isOperation) + Math.max(0, ...inputs.map((input) => depths.get(input) ?? 0));
    depths.set(node, depth);
    features.ast_depth = Math.max(features.ast_depth, depth);
  }
}

function setOutputFeatures(features: MutableFeatures, { outputs }: Fragment, dataset: Dataset): void {
  let rows = 0;
  let bytes = 0;
  for (const output of outputs) {
    rows += estimateRows(output, dataset);
    bytes += estimateRows(output, dataset) * estimateRowWidth(output, dataset);
    features.num_projected_columns += output.schema.length;
  }
  features.output_cardinality_log = toLog(rows);
  features.estimated_shuffle_bytes_log = toLog(bytes);
}

function setTraversalFeatures(features: MutableFeatures, node: TraversalNode, dataset: Dataset): void {
  const vertexCount = getTable(dataset, getGraph(dataset, node.graph).vertexTable).rowCount;
  const { mean, max, deviation } = getTraversalDegrees(node, dataset);
  const { starts, startDegree, startsByKey, frontiers, reached, edgesVisited } = estimateSearch(
    node,
    dataset,
  );
  features.has_traversal = 1;
  features.max_hops = node.maxHops;
  features.input_cardinality_log = toLog(vertexCount);
  features.selectivity = starts / Math.max(vertexCount, 1);
  features.avg_degree = mean;
  features.max_degree = max;
  features.degree_skew = mean > 0 ? deviation / mean : 0;
  features.has_index = Number(startsByKey);
  features.estimated_traversal_ops = edgesVisited;
  features.start_count_log = toLog(starts);
  features.start_degree_log = toLog(startDegree);
  features.reached_log = toLog(reached);
  features.growth_per_hop = (reached / Math.max(starts, 1)) ** (1 / Math.max(frontiers.length - 1, 1));
  features.edge_count_log = toLog(mean * vertexCount);
  features.scanned_rows_log = toLog(startsByKey ? 0 : vertexCount);
}

/** Of a fragment's expansions, the one that visits the most edges gives the frontier features. */
function setExpansionFeatures(features: MutableFeatures, { nodes }: Fragment, dataset: Dataset): void {
  let maxEdgesVisited = -1;
  for (const node of nodes) {
    if (node.kind !== 'expand') continue;
    const [starts, edgeCount, reached] = [node.input, node.edges, node].map((plan) =>
      estimateRows(plan, dataset),
    );
    const degree = edgeCount / Math.max(estimateDistinct(node.edges, node.edgeColumns.source, dataset), 1);
    const hops = node.maxHops ?? Math.max(UNBOUNDED_HOPS, node.minHops);
    // A search reads each edge at most once for each start, however few paths it returns.
    const edgesVisited = node.mode === 'trail' ? reached : starts * Math.min(edgeCount, degree ** hops);
    features.has_traversal = 1;
    features.max_hops = Math.max(features.max_hops, hops);
    features.estimated_traversal_ops += edgesVisited;
    if (edgesVisited <= maxEdgesVisited) continue;
    maxEdgesVisited = edgesVisited;
    features.avg_degree = degree;
    features.max_degree = degree;
    features.start_count_log = toLog(starts);
    features.start_degree_log = toLog(degree);
    features.reached_log = toLog(reached);
    features.growth_per_hop = (reached / Math.max(starts, 1)) ** (1 / Math.max(hops, 1));
    features.edge_count_log = toLog(edgeCount);
  }
}

// An explicit literal gives every features object the same V8 hidden class.
function createZeroFeatures(): MutableFeatures {
  return {
    op_count_filter: 0,
    op_count_join: 0,
    op_count_traversal: 0,
    op_count_aggregate: 0,
    op_count_map: 0,
    ast_depth: 0,
    has_traversal: 0,
    max_hops: 0,
    input_cardinality_log: 0,
    output_cardinality_log: 0,
    selectivity: 0,
    avg_degree: 0,
    max_degree: 0,
    degree_skew: 0,
    num_projected_columns: 0,
    has_index: 0,
    join_fanout: 0,
    estimated_shuffle_bytes_log: 0,
    estimated_traversal_ops: 0,
    hist_avg_runtime_ms: 0,
    hist_runtime_variance: 0,
    num_tables_joined: 0,
    start_count_log: 0,
    start_degree_log: 0,
    reached_log: 0,
    growth_per_hop: 0,
    edge_count_log: 0,
    scanned_rows_log: 0,
    joined_rows_log: 0,
    grouped_rows_log: 0,
    unmatched_rows_log: 0,
    filtered_rows_log: 0,
    searched_bytes_log: 0,
    indexed_join_count: 0,
    outer_join_count: 0,
  };
}
