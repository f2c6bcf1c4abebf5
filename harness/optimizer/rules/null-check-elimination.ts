import { BOOLEAN } from '../../common/values.ts';
import { hasColumn } from '../../plan/build.ts';
import { createLiteral, type Expression, mapOperands } from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { getInputs, mapExpressions, rewritePlan } from '../../plan/walk.ts';
import type { OptimizerContext } from '../context.ts';
import { isNeverNull } from '../properties/constraints.ts';

/** For a column that is never NULL, IS NULL is false, its count is a count of rows, and a null-safe join key is an equality. */
export function eliminateNullChecks(root: PlanNode, context: OptimizerContext): PlanNode {
  return rewritePlan(root, (original) => {
    // A start filter reads the vertex table, and no input.
    if (original.kind === 'traversal') return original;
    const isNonNull = (name: string): boolean =>
      getInputs(original).some((input) => hasColumn(input, name) && isNeverNull(input, name, context));
    const eliminate = (expression: Expression): Expression =>
      expression.kind === 'isNull' &&
      expression.operand.kind === 'column' &&
      isNonNull(expression.operand.name)
        ? createLiteral(false, BOOLEAN)
        : mapOperands(expression, eliminate);
    const node = mapExpressions(original, eliminate);
    if (node.kind === 'aggregate') {
      const calls = node.calls.map((call) =>
        call.func === 'count' && call.column !== undefined && isNonNull(call.column)
          ? { func: call.func }
          : call,
      );
      return { ...node, calls };
    }
    if (node.kind !== 'join') return node;
    const keys = node.keys.map(({ left, right, nullsEqual }) =>
      nullsEqual && !isNonNull(left) && !isNonNull(right) ? { left, right, nullsEqual } : { left, right },
    );
    return { ...node, keys };
  });
}
