import { getColumnNames } from '../../common/values.ts';
import { createFilter, getPassThroughColumn, hasColumn, selectColumns } from '../../plan/build.ts';
import { createColumnReference, substituteColumns } from '../../plan/expression.ts';
import type { InputNode, JoinNode, PlanNode } from '../../plan/nodes.ts';
import { findSharedNodes, getInputs, withInputs } from '../../plan/walk.ts';
import type { ColumnPredicate, PartitionSource } from './hash-partitioning.ts';
import { SourcePredicates } from './source-predicates.ts';

/** A predicate with a higher selectivity than this is not worth copying its column into another table. */
const MAX_TRANSFER_SELECTIVITY = 0.5;

/** A row can be dropped unless its column `name` references, by primary key, a row that satisfies `bound`. */
interface TransferredPredicate {
  readonly name: string;
  readonly bound: ColumnPredicate;
}

/**
 * Rewrites a per-partition plan so that a table's predicates also filter the tables that reference its primary key and
 * are partitioned by it, whose clustering can then prune rows too. Updates `sources` with their predicates and
 * transferred columns.
 */
export function transferPredicates(root: PlanNode, sources: Map<string, PartitionSource>): PlanNode {
  const sourcePredicates = new SourcePredicates(root, sources);
  for (const [slot, source] of sources)
    sources.set(slot, {
      ...source,
      bounds: [...source.bounds, ...sourcePredicates.getSourcePredicates(slot)],
    });

  const rewriteNode = (node: PlanNode, transfers: readonly TransferredPredicate[]): PlanNode => {
    if (node.kind === 'input') return applyTransferredPredicates(node, transfers, sources);
    const getInputPredicates = (index: number): readonly TransferredPredicate[] =>
      node.kind === 'join'
        ? getJoinSidePredicates(node, index === 0 ? 'left' : 'right', transfers, sourcePredicates)
        : pushThroughUnaryNode(node, transfers);
    return withInputs(
      node,
      getInputs(node).map((input, index) => visit(input, getInputPredicates(index))),
    );
  };
  const shared = findSharedNodes(root);
  const rewrittenNodes = new Map<PlanNode, PlanNode>();
  const visit = (node: PlanNode, transfers: readonly TransferredPredicate[]): PlanNode => {
    if (!shared.has(node)) return rewriteNode(node, transfers);
    // Other consumers of a shared node may need the rows that a transferred predicate would drop.
    if (!rewrittenNodes.has(node)) rewrittenNodes.set(node, rewriteNode(node, []));
    return rewrittenNodes.get(node) as PlanNode;
  };
  return visit(root, []);
}

function getJoinSidePredicates(
  node: JoinNode,
  side: 'left' | 'right',
  parentTransfers: readonly TransferredPredicate[],
  sourcePredicates: SourcePredicates,
): TransferredPredicate[] {
  const { joinType } = node;
  const otherSide = side === 'left' ? 'right' : 'left';
  const isPadded = joinType === 'full' || joinType === otherSide;
  const keepsUnmatched = joinType === 'full' || joinType === side || (joinType === 'anti' && side === 'left');
  const inheritedTransfers = parentTransfers.filter(({ name }) => hasColumn(node[side], name));
  const crossSideTransfers = node.keys.flatMap((key) =>
    sourcePredicates
      .getKeyPredicates(node[otherSide], key[otherSide])
      .map((columnPredicate) => ({ name: key[side], bound: columnPredicate })),
  );
  return [...(isPadded ? [] : inheritedTransfers), ...(keepsUnmatched ? [] : crossSideTransfers)];
}

function pushThroughUnaryNode(
  node: PlanNode,
  transfers: readonly TransferredPredicate[],
): readonly TransferredPredicate[] {
  if (node.kind === 'filter') return transfers;
  if (node.kind === 'aggregate') return transfers.filter(({ name }) => node.groupBy.includes(name));
  if (node.kind !== 'project') return [];
  return transfers.flatMap(({ name, bound: columnPredicate }) => {
    const inputColumn = getPassThroughColumn(node, name);
    return inputColumn === undefined ? [] : [{ name: inputColumn, bound: columnPredicate }];
  });
}

function applyTransferredPredicates(
  node: InputNode,
  transfers: readonly TransferredPredicate[],
  sources: Map<string, PartitionSource>,
): PlanNode {
  const source = sources.get(node.slot) as PartitionSource;
  const keyPredicates = new Set(
    transfers.flatMap(({ name, bound: columnPredicate }) =>
      name === source.key?.name ? [columnPredicate] : [],
    ),
  );
  const newPredicates = [...keyPredicates].filter(
    ({ table, selectivity }) => table !== source.table && selectivity <= MAX_TRANSFER_SELECTIVITY,
  );
  if (newPredicates.length === 0) return node;
  const borrowed = [...source.transferredColumns, ...newPredicates];
  sources.set(node.slot, {
    ...source,
    transferredColumns: borrowed,
    bounds: [...source.bounds, ...newPredicates],
  });
  const columns = borrowed.map(({ column }, index) => ({ name: `\0borrowed${index}`, type: column.type }));
  const predicates = newPredicates.map(({ predicate }, index) =>
    substituteColumns(predicate, () =>
      createColumnReference(columns[source.transferredColumns.length + index]),
    ),
  );
  return selectColumns(
    createFilter({ ...node, schema: [...node.schema, ...columns] }, predicates),
    getColumnNames(node.schema),
  );
}
