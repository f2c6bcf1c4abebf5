import { BOOLEAN } from '../../common/values.ts';
import { createFilter } from '../../plan/build.ts';
import {
  createColumnReference,
  createLiteral,
  type Expression,
  getConjuncts,
} from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { rewriteWithSharing } from '../rewrite.ts';

/** A mark join directly under a filter on its mark becomes a semi or anti join. */
export function convertMarkJoins(root: PlanNode): PlanNode {
  return rewriteWithSharing(root, (node, sharedNodes) => {
    if (node.kind !== 'filter') return node;
    const { input: join, schema } = node;
    if (join.kind !== 'join' || join.joinType !== 'mark' || sharedNodes.has(join)) return node;
    const isMark = (expression: Expression): boolean =>
      expression.kind === 'column' && expression.name === schema.at(-1)?.name;
    const conjuncts = getConjuncts(node.predicate);
    const markTest = conjuncts.find((conjunct) =>
      isMark(conjunct.kind === 'not' ? conjunct.operand : conjunct),
    );
    if (!markTest) return node;
    const exists = isMark(markTest);
    const input: PlanNode = { ...join, joinType: exists ? 'semi' : 'anti', schema: join.left.schema };
    const expressions = [...input.schema.map(createColumnReference), createLiteral(exists, BOOLEAN)];
    return createFilter(
      { kind: 'project', input, expressions, schema },
      conjuncts.filter((conjunct) => conjunct !== markTest),
      node.origin,
    );
  });
}
