import type { Schema } from '../common/values.ts';
import {
  createColumnReference,
  createLiteral,
  type Expression,
  getOperands,
  substituteColumns,
} from '../plan/expression.ts';
import type { PlanNode, ProjectNode } from '../plan/nodes.ts';
import { findSharedNodes, rewritePlan } from '../plan/walk.ts';

/** A larger expression is computed once, in its projection, and is not copied to its uses. */
const MAX_INLINED_SIZE = 16;

/**
 * `rewritePlan` for a rule that restructures a node's inputs. `sharedNodes` has the rewritten nodes with several
 * consumers, which would be computed twice if one consumer replaced them.
 */
export function rewriteWithSharing(
  root: PlanNode,
  rewrite: (node: PlanNode, sharedNodes: ReadonlySet<PlanNode>) => PlanNode,
): PlanNode {
  const originalSharedNodes = findSharedNodes(root);
  const sharedNodes = new Set<PlanNode>();
  return rewritePlan(root, (node, original) => {
    const result = rewrite(node, sharedNodes);
    if (originalSharedNodes.has(original)) sharedNodes.add(result);
    return result;
  });
}

export function getProjectedExpression({ schema, expressions }: ProjectNode, name: string): Expression {
  return expressions[schema.findIndex((column) => column.name === name)];
}

/** Rewrites `expression`, which reads the projection's output, to read its input. */
export function inlineProjection(node: ProjectNode, expression: Expression): Expression {
  return substituteColumns(expression, ({ name }) => getProjectedExpression(node, name));
}

export function isSmallExpression(expression: Expression): boolean {
  const pending = [expression];
  for (const item of pending) {
    if (pending.length > MAX_INLINED_SIZE || item.kind === 'comprehension' || item.kind === 'reduce')
      return false;
    for (const operand of getOperands(item)) pending.push(operand);
  }
  return true;
}

/** Projects `input` to `schema`, with NULL for the columns that it lacks. Column pruning removes those that are unused. */
export function padColumns(input: PlanNode, schema: Schema): PlanNode {
  const names = new Set(input.schema.map(({ name }) => name));
  const expressions = schema.map((column) =>
    names.has(column.name) ? createColumnReference(column) : createLiteral(null, column.type),
  );
  return { kind: 'project', input, expressions, schema, origin: input.origin };
}
