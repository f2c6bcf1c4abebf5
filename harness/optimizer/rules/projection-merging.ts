import { type Expression, getOperands } from '../../plan/expression.ts';
import type { PlanNode, ProjectNode } from '../../plan/nodes.ts';
import { getProjectedExpression, inlineProjection, rewriteWithSharing } from '../rewrite.ts';
import { simplifyExpression } from '../simplify.ts';

/**
 * Merges adjacent projections unless that repeats a computation, and removes those that have no effect. A projection
 * that is a user's operation is retained, since `explain` lists it.
 */
export function mergeProjections(root: PlanNode): PlanNode {
  return rewriteWithSharing(root, (node, sharedNodes) => {
    if (node.kind !== 'project' && node.kind !== 'aggregate') return node;
    const { input } = node;
    const isMergeable =
      input.kind === 'project' && !sharedNodes.has(input) && input.origin?.type !== 'TRAVERSAL';
    if (node.kind === 'aggregate') {
      const readsNoColumn =
        node.groupBy.length === 0 && node.calls.every(({ column }) => column === undefined);
      return isMergeable && readsNoColumn && !input.origin ? { ...node, input: input.input } : node;
    }
    const isSameOperation = !node.origin || !input.origin || node.origin === input.origin;
    if (!isMergeable || !isSameOperation || repeatsComputation(node, input)) return removeIdentity(node);
    const expressions = node.expressions.map((expression) =>
      simplifyExpression(inlineProjection(input, expression)),
    );
    return removeIdentity({ ...node, input: input.input, expressions, origin: node.origin ?? input.origin });
  });
}

function removeIdentity(node: ProjectNode): PlanNode {
  const { input, schema, expressions, origin } = node;
  const isIdentity =
    schema.length === input.schema.length &&
    expressions.every(
      (expression, index) =>
        expression.kind === 'column' &&
        expression.name === schema[index].name &&
        expression.name === input.schema[index].name &&
        input.schema[index].type === schema[index].type,
    );
  return isIdentity && !origin ? input : node;
}

/** Whether `outer` uses a computed column of `inner` twice, or once for each element of a list. */
function repeatsComputation(outer: ProjectNode, inner: ProjectNode): boolean {
  const usedNames = new Set<string>();
  const isRepeated = (expression: Expression, isInLoop: boolean): boolean => {
    if (expression.kind !== 'column') {
      const isLoop = expression.kind === 'comprehension' || expression.kind === 'reduce';
      return getOperands(expression).some((operand, index) =>
        isRepeated(operand, isInLoop || (isLoop && index > 0)),
      );
    }
    if (getOperands(getProjectedExpression(inner, expression.name)).length === 0) return false;
    if (isInLoop || usedNames.has(expression.name)) return true;
    usedNames.add(expression.name);
    return false;
  };
  return outer.expressions.some((expression) => isRepeated(expression, false));
}
