import { hasColumn } from '../../plan/build.ts';
import { collectReferencedColumns, type Expression } from '../../plan/expression.ts';
import type { JoinNode } from '../../plan/nodes.ts';

export type JoinSide = 'left' | 'right';

export function isPaddedSide({ joinType }: JoinNode, side: JoinSide): boolean {
  return joinType === 'full' || joinType === (side === 'left' ? 'right' : 'left');
}

/** The side on which `expression` can be evaluated before the join, with the same result as after it. */
export function findEvaluationSide(node: JoinNode, expression: Expression): JoinSide | undefined {
  const columnNames = [...collectReferencedColumns(expression)];
  return (['left', 'right'] as const).find(
    (side) =>
      columnNames.every((name) => hasColumn(node[side], name)) &&
      (expression.kind === 'column' || !isPaddedSide(node, side)),
  );
}
