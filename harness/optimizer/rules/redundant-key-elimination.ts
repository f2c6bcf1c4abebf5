import { getColumnNames } from '../../common/values.ts';
import { selectColumns } from '../../plan/build.ts';
import type { AggregateNode, PlanNode, SortNode } from '../../plan/nodes.ts';
import { rewritePlan } from '../../plan/walk.ts';
import type { OptimizerContext } from '../context.ts';
import { FunctionalDependencies } from '../properties/dependencies.ts';
import { padColumns } from '../rewrite.ts';
import { computeRequiredColumns } from './column-pruning.ts';

/**
 * Removes a DISTINCT of unique rows, unused group keys that the other keys determine, unused trailing sort keys, and
 * a sort whose order nothing observes.
 */
export function eliminateRedundantKeys(root: PlanNode, context: OptimizerContext): PlanNode {
  const requiredByNode = computeRequiredColumns([root]);
  let orderingNode = root;
  while (orderingNode.kind === 'project') orderingNode = orderingNode.input;
  return rewritePlan(root, (node, original) => {
    const requiredColumns = requiredByNode.get(original) as ReadonlySet<string>;
    if (node.kind === 'aggregate') return reduceGroupKeys(node, requiredColumns, context);
    if (node.kind !== 'sort') return node;
    const isUnobserved = original !== orderingNode && node.limit === undefined && !node.offset;
    return isUnobserved ? node.input : reduceSortKeys(node, requiredColumns);
  });
}

function reduceGroupKeys(
  node: AggregateNode,
  requiredColumns: ReadonlySet<string>,
  context: OptimizerContext,
): PlanNode {
  const unusedKeys = node.groupBy.filter((name) => !requiredColumns.has(name));
  if (node.calls.length > 0 && (unusedKeys.length === 0 || node.groupBy.length === 1)) return node;
  const dependencies = new FunctionalDependencies(node.input, context);
  if (node.calls.length === 0 && dependencies.isUnique(node.groupBy))
    return selectColumns(node.input, node.groupBy, node.origin);
  let { groupBy } = node;
  for (const name of unusedKeys.toReversed()) {
    const otherKeys = groupBy.filter((key) => key !== name);
    // Without keys, an empty input would have a group.
    if (otherKeys.length > 0 && dependencies.determines(otherKeys, [name])) groupBy = otherKeys;
  }
  if (groupBy === node.groupBy) return node;
  const schema = node.schema.filter(
    ({ name }, index) => index >= node.groupBy.length || groupBy.includes(name),
  );
  return padColumns({ ...node, groupBy, schema }, node.schema);
}

/** Rows that tie on the retained keys are equal in every required column, so the choice among them has no effect. */
function reduceSortKeys(node: SortNode, requiredColumns: ReadonlySet<string>): PlanNode {
  const keys = node.keys.slice(
    0,
    Math.max(
      node.keys.findLastIndex(({ column }) => requiredColumns.has(column)),
      0,
    ) + 1,
  );
  if (keys.length === node.keys.length) return node;
  const names = getColumnNames(node.schema).filter((name) => keys.some(({ column }) => column === name));
  const input = selectColumns(node.input, names, node.origin);
  return padColumns({ ...node, input, keys, schema: input.schema }, node.schema);
}
