import { isCount } from '../../plan/aggregates.ts';
import { type Expression, getOperands } from '../../plan/expression.ts';
import { type PlanNode, ROW_ID } from '../../plan/nodes.ts';
import { getExpressions, getInputs, listNodes } from '../../plan/walk.ts';

/**
 * A watched table numbers its rows arbitrarily. Returns whether the answer of `root` can depend on those numbers, and
 * not only on which of them are equal.
 */
export function exposesRowId(root: PlanNode): boolean {
  const idsByNode = new Map<PlanNode, ReadonlySet<string>>();
  for (const node of listNodes(root)) {
    const inputs = node.kind === 'expand' ? [node.input] : getInputs(node);
    const inputIds = new Set(inputs.flatMap((input) => [...(idsByNode.get(input) as ReadonlySet<string>)]));
    const isId = (expression: Expression): boolean => isRowId(expression, inputIds);
    const isExposed = (expression: Expression): boolean => {
      const operands = getOperands(expression);
      const isEquality =
        expression.kind === 'compare' && (expression.operator === '=' || expression.operator === '!=');
      if ((isEquality || expression.kind === 'isNull') && operands.every(isId)) return false;
      return isId(expression) || operands.some(isExposed);
    };
    if (
      getExpressions(node).some(
        (expression) => !(node.kind === 'project' && isId(expression)) && isExposed(expression),
      )
    )
      return true;
    if (
      node.kind === 'aggregate' &&
      node.calls.some(({ func, column }) => !isCount(func) && inputIds.has(column as string))
    )
      return true;
    if (
      node.kind === 'join' &&
      node.keys.some(({ left, right }) => inputIds.has(left) !== inputIds.has(right))
    )
      return true;
    const ids = node.schema.filter(({ name }, index) => {
      if (node.kind === 'project') return isId(node.expressions[index]);
      if (node.kind === 'aggregate' && index >= node.groupBy.length) return false;
      return node.kind === 'scan' ? name === ROW_ID : inputIds.has(name);
    });
    idsByNode.set(node, new Set(ids.map(({ name }) => name)));
  }
  return (idsByNode.get(root) as ReadonlySet<string>).size > 0;
}

/** Whether `expression` is a row id, or one scaled and shifted by constants, as in a union of edge tables. */
function isRowId(expression: Expression, ids: ReadonlySet<string>): boolean {
  if (expression.kind === 'column') return ids.has(expression.name);
  if (expression.kind !== 'arithmetic' || (expression.operator !== '+' && expression.operator !== '*'))
    return false;
  const { left, right } = expression;
  return (right.kind === 'literal' && isRowId(left, ids)) || (left.kind === 'literal' && isRowId(right, ids));
}
