import type { Value } from '../common/values.ts';
import { listRequiredCapabilities } from './capabilities.ts';
import { createLiteral, type Expression, mapOperands } from './expression.ts';
import type { PlanNode } from './nodes.ts';
import { mapExpressions, rewritePlan } from './walk.ts';

/** The values of a plan's `parameter` expressions, by slot. */
export type SlotValues = ReadonlyMap<string, Value>;

/** Replaces parameters by literals. Without `values`, each takes the value given at planning time. */
export function inlineParameters(plan: PlanNode, values?: SlotValues): PlanNode {
  if (!listRequiredCapabilities(plan).includes('parameter expression')) return plan;
  const inline = (expression: Expression): Expression =>
    expression.kind === 'parameter'
      ? createLiteral(values ? (values.get(expression.slot) as Value) : expression.value, expression.type)
      : mapOperands(expression, inline);
  return rewritePlan(plan, (node) => mapExpressions(node, inline));
}
