import { createProjection, type NamedExpression } from '../../frontend/binder/relations.ts';
import { createAggregate } from '../../plan/aggregates.ts';
import { hasColumn } from '../../plan/build.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { AggregateNode, JoinNode, PlanNode } from '../../plan/nodes.ts';
import { estimateRows } from '../cardinality/rows.ts';
import type { OptimizerContext } from '../context.ts';
import { isUniqueKey } from '../properties/dependencies.ts';
import { inlineProjection, isSmallExpression, rewriteWithSharing } from '../rewrite.ts';

/** The extra DISTINCT pays if the join returns this many times its input rows. */
const MIN_FANOUT = 2;

/**
 * Counts the distinct rows that a join reaches by removing duplicates before the join: if x is unique in R and the
 * keys K are in L, count_distinct(x) by K over join(L, R) on l = r is count(x) by K over join(distinct(K, l), R).
 */
export function pushDistinctCounts(root: PlanNode, context: OptimizerContext): PlanNode {
  return rewriteWithSharing(root, (node, sharedNodes) => {
    if (
      node.kind !== 'aggregate' ||
      node.calls.length === 0 ||
      node.calls.some(({ func }) => func !== 'count_distinct')
    )
      return node;
    let join = node.input;
    let values = new Map(join.schema.map((column) => [column.name, createColumnReference(column)]));
    while (
      join.kind === 'project' &&
      !sharedNodes.has(join) &&
      [...values.values()].every(isSmallExpression)
    ) {
      const project = join;
      values = new Map([...values].map(([name, value]) => [name, inlineProjection(project, value)]));
      join = project.input;
    }
    if (join.kind !== 'join' || join.condition || sharedNodes.has(join)) return node;
    const fromLeft =
      (join.joinType === 'inner' || join.joinType === 'left') &&
      rewriteAggregate(node, values, join, 'left', context);
    return (
      fromLeft ||
      (join.joinType === 'inner' && rewriteAggregate(node, values, join, 'right', context)) ||
      node
    );
  });
}

/** `values` has the aggregate's input columns over those of `join`. The group keys must be in `side`. */
function rewriteAggregate(
  node: AggregateNode,
  values: ReadonlyMap<string, Expression>,
  join: JoinNode,
  side: 'left' | 'right',
  context: OptimizerContext,
): PlanNode | undefined {
  const [input, counted] = [join[side], join[side === 'left' ? 'right' : 'left']];
  const getOutput = (name: string): NamedExpression => [name, values.get(name) as Expression];
  const keys = node.groupBy.map(getOutput);
  const countedValues = [...new Set(node.calls.map(({ column }) => column as string))].map(getOutput);
  const keyColumns = keys.flatMap(([, value]) => (value.kind === 'column' ? value.name : []));
  const distinctColumns = [...new Set([...keyColumns, ...join.keys.map((key) => key[side])])];
  const isApplicable =
    join.keys.length > 0 &&
    keyColumns.length === keys.length &&
    keyColumns.every((name) => hasColumn(input, name)) &&
    estimateRows(join, context.dataset) >= MIN_FANOUT * estimateRows(input, context.dataset) &&
    countedValues.every(
      ([, value]) =>
        value.kind === 'column' &&
        hasColumn(counted, value.name) &&
        isUniqueKey(counted, [value.name], context),
    );
  if (!isApplicable) return undefined;
  const sides = { left: join.left, right: join.right, [side]: createAggregate(input, distinctColumns) };
  const rows = createProjection(
    { ...join, ...sides, schema: [...sides.left.schema, ...sides.right.schema] },
    [...keys, ...countedValues],
  );
  return { ...node, input: rows, calls: node.calls.map(({ column }) => ({ func: 'count', column })) };
}
