import type { PlanNode } from '../../plan/nodes.ts';
import { getInputs, listNodes } from '../../plan/walk.ts';

/**
 * The inner joins that the engine must not reorder: those over undirected edges, up to the join that closes a cycle.
 * DuckDB has no distinct counts for a union, so it takes such a join for a selective one, and may join all pairs of
 * vertices first.
 */
export function findFixedJoins(plan: PlanNode): Set<PlanNode> {
  const readers = new Set<PlanNode>();
  const fixedJoins = new Set<PlanNode>();
  const isTransparent = (node: PlanNode): boolean =>
    node.kind === 'filter' || node.kind === 'project' || (node.kind === 'join' && node.joinType === 'inner');
  const fixJoins = (node: PlanNode): void => {
    if (!readers.has(node) || !isTransparent(node) || fixedJoins.has(node)) return;
    if (node.kind === 'join') fixedJoins.add(node);
    for (const input of getInputs(node)) fixJoins(input);
  };
  for (const node of listNodes(plan)) {
    if (
      node.kind === 'undirected' ||
      (isTransparent(node) && getInputs(node).some((input) => readers.has(input)))
    )
      readers.add(node);
    if (node.kind === 'join' && node.keys.length > 1) fixJoins(node);
  }
  return fixedJoins;
}
