import type { Dataset } from '../catalog/dataset.ts';
import { estimateRows } from '../optimizer/cardinality/rows.ts';
import type { PlanNode } from '../plan/nodes.ts';
import { getInputs, withInputs } from '../plan/walk.ts';

/** The top of a plan, with input nodes where the rest was cut off. */
export interface Cut {
  readonly plan: PlanNode;
  /** The original nodes that remain in `plan`. */
  readonly retainedNodes: readonly PlanNode[];
  /** The original nodes whose rows it reads, by slot. */
  readonly sources: ReadonlyMap<string, PlanNode>;
}

export function cutPlan(
  root: PlanNode,
  isExchangeBoundary: (node: PlanNode) => boolean,
  dataset: Dataset,
  firstSlot = 0,
): Cut {
  const retainedNodes: PlanNode[] = [];
  const sources = new Map<string, PlanNode>();
  const replacements = new Map<PlanNode, PlanNode>();
  const rewriteNode = (node: PlanNode): PlanNode => {
    if (node !== root && isExchangeBoundary(node)) {
      const slot = `handed_${firstSlot + sources.size}`;
      sources.set(slot, node);
      return { kind: 'input', slot, schema: node.schema, estimatedRows: estimateRows(node, dataset) };
    }
    retainedNodes.push(node);
    return withInputs(node, getInputs(node).map(visit));
  };
  const visit = (node: PlanNode): PlanNode => {
    const result = replacements.get(node) ?? rewriteNode(node);
    replacements.set(node, result);
    return result;
  };
  return { plan: visit(root), retainedNodes, sources };
}
