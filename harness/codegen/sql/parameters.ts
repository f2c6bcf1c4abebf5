import type { Value, ValueType } from '../../common/values.ts';
import { type Expression, type ExpressionOf, getOperands } from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { SlotValues } from '../../plan/parameters.ts';
import { getExpressions, listNodes } from '../../plan/walk.ts';

const parametersByPlan = new WeakMap<PlanNode, ReadonlyMap<string, ExpressionOf<'parameter'>>>();

/** The type and value of each of `slots`. Without `values`, each has the value given at planning time. */
export function getPlaceholderValues(
  plan: PlanNode,
  slots: readonly string[],
  values?: SlotValues,
): { type: ValueType; value: Value }[] {
  return slots.map((slot) => {
    const { type, value } = getParameters(plan).get(slot) as ExpressionOf<'parameter'>;
    return { type, value: values ? (values.get(slot) as Value) : value };
  });
}

function getParameters(plan: PlanNode): ReadonlyMap<string, ExpressionOf<'parameter'>> {
  const findParameters = (expression: Expression): ExpressionOf<'parameter'>[] =>
    expression.kind === 'parameter' ? [expression] : getOperands(expression).flatMap(findParameters);
  const parameters =
    parametersByPlan.get(plan) ??
    new Map(
      listNodes(plan)
        .flatMap(getExpressions)
        .flatMap(findParameters)
        .map((parameter) => [parameter.slot, parameter]),
    );
  parametersByPlan.set(plan, parameters);
  return parameters;
}
