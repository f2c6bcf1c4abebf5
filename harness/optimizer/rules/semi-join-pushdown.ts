import type { Dataset } from '../../catalog/dataset.ts';
import { getPassThroughColumn, hasColumn } from '../../plan/build.ts';
import type { JoinNode, PlanNode } from '../../plan/nodes.ts';
import { getInputs, listNodes, withInputs } from '../../plan/walk.ts';
import { findBaseColumn } from '../cardinality/lineage.ts';
import { estimateDistinct, estimateRows } from '../cardinality/rows.ts';
import type { OptimizerContext } from '../context.ts';
import { rewriteWithSharing } from '../rewrite.ts';
import {
  createSemiJoin,
  type KeySource,
  listReducibleSides,
  reduceAggregateInput,
} from './semi-join-reduction.ts';

/** The keys must exclude all but this fraction of the rows. */
const MAX_KEY_FRACTION = 1 / 10;
const MIN_SCANNED_ROWS = 10_000;
/** A join is reduced if it returns this many times the rows of its largest table. */
const MIN_EXPANSION = 2;
/** A simpler source of keys may have this many times as many. */
const MAX_EXTRA_KEY_RATIO = 2;

/**
 * Where a join needs few keys of an aggregate or of a subquery's expanding join, as after decorrelation, filters that
 * subplan's input by a semi join with the simplest subplan that has those keys.
 */
export function pushSemiJoins(root: PlanNode, { dataset }: OptimizerContext): PlanNode {
  return rewriteWithSharing(root, (node, sharedNodes) => {
    if (node.kind !== 'join') return node;
    for (const { side, column, keys } of listReducibleSides(node)) {
      const input = node[side];
      const isAggregate = reduceAggregateInput(input, column, keys, sharedNodes) !== undefined;
      // Join ordering has already placed the inputs of an inner join, and the left input of any other.
      if (!isAggregate && (node.joinType === 'inner' || side === 'left')) continue;
      const scannedRows = Math.max(
        ...listNodes(input).map((scan) => (scan.kind === 'scan' ? estimateRows(scan, dataset) : 0)),
      );
      if (
        scannedRows < MIN_SCANNED_ROWS ||
        (!isAggregate && estimateRows(input, dataset) < MIN_EXPANSION * scannedRows)
      )
        continue;
      const keyCount = findBaseColumn(input, column, dataset)?.column.statistics.distinctCount ?? 0;
      const source = findKeySource(keys, keyCount * MAX_KEY_FRACTION, dataset);
      if (source)
        return {
          ...node,
          [side]: (isAggregate ? reduceAggregateInput : reduceJoinInput)(input, column, source, sharedNodes),
        };
    }
    return node;
  });
}

/** Adds the semi join below the inner joins of `node`, on the input that has `column`. */
function reduceJoinInput(
  node: PlanNode,
  column: string,
  keys: KeySource,
  sharedNodes: ReadonlySet<PlanNode>,
): PlanNode {
  const isTransparent =
    node.kind === 'filter' || node.kind === 'project' || (node.kind === 'join' && node.joinType === 'inner');
  const inputColumn = node.kind === 'project' ? getPassThroughColumn(node, column) : column;
  if (!isTransparent || inputColumn === undefined || sharedNodes.has(node))
    return createSemiJoin(node, column, keys);
  return withInputs(
    node,
    getInputs(node).map((input) =>
      hasColumn(input, inputColumn) ? reduceJoinInput(input, inputColumn, keys, sharedNodes) : input,
    ),
  );
}

function findKeySource(keys: KeySource, maxKeyCount: number, dataset: Dataset): KeySource | undefined {
  const candidates = listKeySupersets(keys).map((candidate) => ({
    ...candidate,
    nodes: listNodes(candidate.source),
    keyCount: estimateDistinct(candidate.source, candidate.column, dataset),
  }));
  const limit = Math.min(
    maxKeyCount,
    MAX_EXTRA_KEY_RATIO * Math.max(Math.min(...candidates.map(({ keyCount }) => keyCount)), 1),
  );
  // A traversal or a federated source may run on another engine, so code generation decides for those.
  const [best] = candidates
    .filter(
      ({ keyCount, nodes }) =>
        keyCount <= limit && !nodes.some(({ kind }) => kind === 'traversal' || kind === 'input'),
    )
    .sort((left, right) => left.nodes.length - right.nodes.length);
  return best && { column: best.column, source: copyScanChain(best.source) ?? best.source };
}

/** Bounds the search in a plan whose shared nodes unfold into a large tree. */
const MAX_CANDIDATE_COUNT = 64;

/** `keys` and the subplans below it with a column that has at least the same non-NULL values. */
function listKeySupersets(keys: KeySource): KeySource[] {
  const candidates = [keys];
  for (const { source, column } of candidates) {
    if (candidates.length > MAX_CANDIDATE_COUNT) break;
    if (source.kind === 'join') candidates.push(...listJoinSupersets(source, column));
    const inputColumn =
      source.kind === 'project'
        ? getPassThroughColumn(source, column)
        : source.kind === 'filter' || (source.kind === 'aggregate' && source.groupBy.includes(column))
          ? column
          : undefined;
    if (inputColumn !== undefined) candidates.push({ source: getInputs(source)[0], column: inputColumn });
  }
  return candidates;
}

function listJoinSupersets(join: JoinNode, column: string): KeySource[] {
  const [side, otherSide] = hasColumn(join.left, column)
    ? (['left', 'right'] as const)
    : (['right', 'left'] as const);
  if (side === 'right' && join.joinType === 'mark') return [];
  const equalKeys =
    join.joinType === 'inner' || join.joinType === 'semi'
      ? join.keys.filter((key) => key[side] === column)
      : [];
  return [
    { source: join[side], column },
    ...equalKeys.map((key) => ({ source: join[otherSide], column: key[otherSide] })),
  ];
}

/** A copy of a filtered scan, which is cheaper to repeat than to materialize. */
function copyScanChain(node: PlanNode): PlanNode | undefined {
  if (node.kind === 'scan') return { ...node };
  const input =
    node.kind === 'filter' || node.kind === 'project' || node.kind === 'undirected'
      ? copyScanChain(node.input)
      : undefined;
  return input && withInputs(node, [input]);
}
