import type { PlanNode } from '../../plan/nodes.ts';
import { mapExpressions, rewritePlan } from '../../plan/walk.ts';
import { isLiteral, simplifyExpression } from '../simplify.ts';

/** Simplifies every expression, and removes filters and join conditions that are always true. */
export function simplifyExpressions(root: PlanNode): PlanNode {
  return rewritePlan(root, (original) => {
    const node = mapExpressions(original, simplifyExpression);
    if (node.kind === 'filter' && isLiteral(node.predicate, true)) return node.input;
    if (node.kind === 'join' && node.condition && isLiteral(node.condition, true))
      return { ...node, condition: undefined };
    return node;
  });
}
