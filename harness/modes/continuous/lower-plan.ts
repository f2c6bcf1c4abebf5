import type { Dataset } from '../../catalog/dataset.ts';

import { isNested } from '../../common/values.ts';
import { optimize } from '../../optimizer/optimize.ts';
import { pruneColumns } from '../../optimizer/rules/column-pruning.ts';
import { type Capability, listRequiredCapabilities } from '../../plan/capabilities.ts';
import { lowerToCoreNodes } from '../../plan/lowering.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { getColumn, listNodes, rewritePlan } from '../../plan/walk.ts';
import { lowerExpand } from './lower-expand.ts';
import { exposesRowId } from './row-id-usage.ts';
import { createWatchError } from './watch-error.ts';

/** These have no retractable state. Every expression can be maintained. */
const MISSING_CAPABILITIES = new Set<Capability>([
  'window node',
  'distinct aggregate',
  'aggregate collect',
  'aggregate first',
  'aggregate var_samp',
  'aggregate var_pop',
]);

/** Optimizes `boundPlan` for changing tables, and reduces it to the nodes that a `Circuit` maintains. */
export function createWatchPlan(boundPlan: PlanNode, dataset: Dataset): PlanNode {
  const context = { dataset, isMutable: true };
  const plan = optimize(boundPlan, dataset, context);
  const capability = listRequiredCapabilities(plan).find((required) => MISSING_CAPABILITIES.has(required));
  if (capability) throw createWatchError(`this query: it has no ${capability}`);
  if (listNodes(plan).some(comparesNestedValues))
    throw createWatchError('a minimum, maximum or distinct count of lists or maps');
  const lowered = pruneColumns(
    rewritePlan(plan, (node) =>
      node.kind === 'expand' ? lowerExpand(node, context) : lowerToCoreNodes(node),
    ),
  );
  if (exposesRowId(lowered)) {
    throw createWatchError(
      'a result that depends on the position of a row, which identifies an edge or vertex without a key',
      'Return its properties instead.',
    );
  }
  return lowered;
}

function comparesNestedValues(node: PlanNode): boolean {
  return (
    node.kind === 'aggregate' &&
    node.calls.some(
      ({ func, column }) => func !== 'count' && isNested(getColumn(node.input, column as string).type),
    )
  );
}
