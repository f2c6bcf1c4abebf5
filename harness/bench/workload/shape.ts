import { computeCacheKey } from '../../common/hash.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { getInputs, listNodes } from '../../plan/walk.ts';

/** A longer signature is replaced by its hash: written out, shared nodes could double it at every level. */
const MAX_SHAPE_LENGTH = 300;

/**
 * A plan's structure, such as `group(inner(scan,traversal))`. It leaves out what a near-duplicate would
 * change: names, constants, projections, the number of filters in a row, and the order of interchangeable inputs.
 */
export function computePlanShape(plan: PlanNode): string {
  const shapes = new Map<PlanNode, string>();
  for (const node of listNodes(plan)) {
    const shape = formatNodeShape(
      node,
      getInputs(node).map((input) => shapes.get(input) as string),
    );
    shapes.set(node, shape.length > MAX_SHAPE_LENGTH ? computeCacheKey(shape) : shape);
  }
  return shapes.get(plan) as string;
}

function formatNodeShape(node: PlanNode, inputs: readonly string[]): string {
  const formatCall = (name: string, operands = inputs): string =>
    operands.length > 0 ? `${name}(${operands.join(',')})` : name;
  switch (node.kind) {
    case 'project':
      return inputs[0];
    case 'filter':
      return inputs[0].startsWith('filter(') ? inputs[0] : formatCall('filter');
    case 'aggregate':
      return formatCall(node.groupBy.length > 0 ? 'group' : 'total');
    case 'union':
      return formatCall('union', inputs.toSorted());
    case 'join':
      if (node.joinType === 'right') return formatCall('left', inputs.toReversed());
      return formatCall(
        node.joinType,
        ['inner', 'full'].includes(node.joinType) ? inputs.toSorted() : inputs,
      );
    default:
      return formatCall(node.kind);
  }
}
