import type { Column } from '../common/values.ts';
import type { Expression } from './expression.ts';
import type { JoinNode, PlanNode } from './nodes.ts';

export function getInputs(node: PlanNode): readonly PlanNode[] {
  switch (node.kind) {
    case 'scan':
    case 'input':
    case 'values':
      return [];
    case 'expand':
      return [node.input, node.edges];
    case 'join':
      return [node.left, node.right];
    case 'union':
      return node.inputs;
    case 'traversal':
      return node.startFrom ? [node.startFrom.input] : [];
    default:
      return [node.input];
  }
}

/** Returns `node` with `inputs`, which must have the original schemas, or `node` itself if they are unchanged. */
export function withInputs(node: PlanNode, inputs: readonly PlanNode[]): PlanNode {
  if (getInputs(node).every((input, index) => input === inputs[index])) return node;
  switch (node.kind) {
    case 'scan':
    case 'input':
    case 'values':
      return node;
    case 'expand':
      return { ...node, input: inputs[0], edges: inputs[1] };
    case 'join':
      return { ...node, left: inputs[0], right: inputs[1] };
    case 'union':
      return { ...node, inputs };
    case 'traversal':
      return { ...node, startFrom: node.startFrom && { ...node.startFrom, input: inputs[0] } };
    default:
      return { ...node, input: inputs[0] };
  }
}

/** The expressions that `node` itself evaluates. */
export function getExpressions(node: PlanNode): readonly Expression[] {
  switch (node.kind) {
    case 'filter':
      return [node.predicate];
    case 'project':
      return node.expressions;
    case 'join':
      return node.condition ? [node.condition] : [];
    case 'traversal':
      return node.startFilter ? [node.startFilter] : [];
    case 'values':
      return node.rows.flat();
    case 'unnest':
      return [node.list];
    default:
      return [];
  }
}

/** Returns `node` with each of its own expressions replaced by one of the same type. */
export function mapExpressions(node: PlanNode, map: (expression: Expression) => Expression): PlanNode {
  switch (node.kind) {
    case 'filter':
      return { ...node, predicate: map(node.predicate) };
    case 'project':
      return { ...node, expressions: node.expressions.map((expression) => map(expression)) };
    case 'join':
      return node.condition ? { ...node, condition: map(node.condition) } : node;
    case 'traversal':
      return node.startFilter ? { ...node, startFilter: map(node.startFilter) } : node;
    case 'values':
      return { ...node, rows: node.rows.map((row) => row.map((expression) => map(expression))) };
    case 'unnest':
      return { ...node, list: map(node.list) };
    default:
      return node;
  }
}

/** Lists each node once, in topological order (inputs first). */
export function listNodes(root: PlanNode): PlanNode[] {
  const seen = new Set<PlanNode>();
  const visit = (node: PlanNode): void => {
    if (seen.has(node)) return;
    for (const input of getInputs(node)) visit(input);
    seen.add(node);
  };
  visit(root);
  return [...seen];
}

/** The nodes that are read more than once. */
export function findSharedNodes(root: PlanNode): Set<PlanNode> {
  const seen = new Set<PlanNode>();
  const shared = new Set<PlanNode>();
  const visit = (node: PlanNode): void => {
    if (seen.has(node)) shared.add(node);
    else for (const input of getInputs(node)) visit(input);
    seen.add(node);
  };
  visit(root);
  return shared;
}

/** Rewrites bottom-up and preserves sharing. `rewrite` receives the node with rewritten inputs, and the original. */
export function rewritePlan(
  root: PlanNode,
  rewrite: (node: PlanNode, original: PlanNode) => PlanNode,
): PlanNode {
  const rewrittenNodes = new Map<PlanNode, PlanNode>();
  const visit = (node: PlanNode): PlanNode => {
    const result = rewrittenNodes.get(node) ?? rewrite(withInputs(node, getInputs(node).map(visit)), node);
    rewrittenNodes.set(node, result);
    return result;
  };
  return visit(root);
}

/** Whether the answer's row order is part of the answer: the root is a sort, or projects one. */
export function isOrdered(root: PlanNode): boolean {
  return root.kind === 'project' ? isOrdered(root.input) : root.kind === 'sort';
}

export function isSemiOrAntiJoin({ joinType }: Pick<JoinNode, 'joinType'>): boolean {
  return joinType === 'semi' || joinType === 'anti';
}

export function getColumn({ schema }: Pick<PlanNode, 'schema'>, name: string): Column {
  const column = schema.find((candidate) => candidate.name === name);
  if (!column) throw new Error(`The input schema has no column "${name}"`);
  return column;
}
