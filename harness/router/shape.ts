import type { PlanNode } from '../plan/nodes.ts';
import type { Fragment } from './decompose.ts';

/** A fragment's nodes and sources, without its constants. They are sorted, so the order of joins does not matter. */
export function computeFragmentShape({ nodes }: Fragment): string {
  const parts = nodes.flatMap((node) => (node.kind === 'project' ? [] : `${formatNodeShape(node)};`));
  return sortShape(parts.join('')) || 'project;';
}

export function sortShape(shape: string): string {
  return shape
    .split(/(?<=;)/)
    .sort()
    .join('');
}

function formatNodeShape(node: PlanNode): string {
  switch (node.kind) {
    case 'scan':
      return `scan ${node.table}`;
    case 'join':
      return `${node.joinType} join`;
    case 'traversal':
      return `traversal ${node.graph} ${node.labels.join('|')} ${node.direction}`;
    case 'expand':
      return `expand ${node.mode}`;
    default:
      return node.kind;
  }
}
