import type { Dataset } from '../catalog/dataset.ts';
import { findBaseColumn, isIndexed } from '../optimizer/cardinality/lineage.ts';
import { estimateRows } from '../optimizer/cardinality/rows.ts';
import { matchValueList } from '../optimizer/cardinality/selectivity.ts';
import { type Expression, getConjuncts, getOperands } from '../plan/expression.ts';
import type { FilterNode, JoinNode, PlanNode } from '../plan/nodes.ts';
import { getInputs } from '../plan/walk.ts';
import type { Fragment } from './decompose.ts';
import { type MutableFeatures, toLog } from './profile.ts';

export function setRelationalFeatures(
  features: MutableFeatures,
  { nodes }: Fragment,
  dataset: Dataset,
): void {
  const estimateNodeRows = (node: PlanNode): number => estimateRows(node, dataset);
  const amounts = { exchanged: 0, scanned: 0, filtered: 0, searched: 0, joined: 0, grouped: 0, unmatched: 0 };
  const members = new Set(nodes);
  let sourceCount = 0;
  features.selectivity = 1;
  for (const node of nodes) {
    for (const input of getInputs(node)) {
      if (members.has(input)) continue;
      amounts.exchanged += estimateNodeRows(input);
      sourceCount++;
    }
    if (node.kind === 'scan' || node.kind === 'input') {
      amounts.scanned += estimateNodeRows(node);
      sourceCount++;
    } else if (node.kind === 'filter') {
      const inputRows = estimateNodeRows(node.input);
      features.selectivity *= Math.min(1, estimateNodeRows(node) / Math.max(inputRows, 1));
      if (isKeyLookup(node, dataset)) features.has_index = 1;
      else {
        amounts.filtered += inputRows;
        amounts.searched += inputRows * estimateSearchedBytes(node.predicate, node, dataset);
      }
    } else if (node.kind === 'join') {
      amounts.joined += estimateNodeRows(node);
      amounts.unmatched += estimateUnmatchedAggregateRows(node, dataset);
      setJoinFeatures(features, node, dataset);
    } else if (node.kind === 'aggregate' || node.kind === 'sort' || node.kind === 'window') {
      amounts.grouped += estimateNodeRows(node.input);
    }
  }
  features.num_tables_joined = features.op_count_join > 0 ? sourceCount : 0;
  features.input_cardinality_log = toLog(amounts.exchanged + amounts.scanned);
  features.scanned_rows_log = toLog(amounts.scanned);
  features.filtered_rows_log = toLog(amounts.filtered);
  features.searched_bytes_log = toLog(amounts.searched);
  features.joined_rows_log = toLog(amounts.joined);
  features.grouped_rows_log = toLog(Math.max(amounts.grouped - amounts.unmatched, 0));
  features.unmatched_rows_log = toLog(amounts.unmatched);
}

function setJoinFeatures(features: MutableFeatures, node: JoinNode, dataset: Dataset): void {
  const { keys, left, right, joinType } = node;
  const smallerInputRows = Math.min(estimateRows(left, dataset), estimateRows(right, dataset));
  features.join_fanout = Math.max(
    features.join_fanout,
    estimateRows(node, dataset) / Math.max(smallerInputRows, 1),
  );
  if (joinType !== 'inner') features.outer_join_count++;
  const hasIndex = (side: PlanNode, column: string): boolean =>
    isIndexed(findBaseColumn(side, column, dataset), dataset);
  if (keys.some((key) => hasIndex(left, key.left) && hasIndex(right, key.right))) {
    features.has_index = 1;
    features.indexed_join_count++;
  }
}

/** Input rows of an aggregate below the join whose groups have no match, which semi-join reduction would prune. */
function estimateUnmatchedAggregateRows({ joinType, left, right, keys }: JoinNode, dataset: Dataset): number {
  if (keys.length === 0 || joinType === 'full') return 0;
  const estimatePrunableRows = (side: PlanNode, other: PlanNode): number => {
    let node = side;
    while (node.kind === 'project' || node.kind === 'filter') node = node.input;
    if (node.kind !== 'aggregate') return 0;
    const matchedFraction = estimateRows(other, dataset) / Math.max(estimateRows(node, dataset), 1);
    return estimateRows(node.input, dataset) * Math.max(1 - matchedFraction, 0);
  };
  const preservesLeft = joinType === 'left' || joinType === 'anti';
  return (
    (joinType === 'right' ? 0 : estimatePrunableRows(right, left)) +
    (preservesLeft ? 0 : estimatePrunableRows(left, right))
  );
}

function isKeyLookup({ predicate, input }: FilterNode, dataset: Dataset): boolean {
  return getConjuncts(predicate).some((conjunct) => {
    const list = matchValueList(conjunct);
    return list !== undefined && isIndexed(findBaseColumn(input, list.column, dataset), dataset);
  });
}

/** Bytes per row that LIKE patterns with a leading `%` must scan. Prefix patterns fail early and count as 0. */
function estimateSearchedBytes(expression: Expression, node: PlanNode, dataset: Dataset): number {
  if (
    expression.kind === 'like' &&
    expression.pattern.startsWith('%') &&
    expression.operand.kind === 'column'
  ) {
    return findBaseColumn(node, expression.operand.name, dataset)?.column.statistics.width ?? 0;
  }
  return getOperands(expression).reduce(
    (total, operand) => total + estimateSearchedBytes(operand, node, dataset),
    0,
  );
}
