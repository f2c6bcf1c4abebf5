import { getPassThroughColumn } from '../../plan/build.ts';
import type { AggregateNode, JoinNode, PlanNode } from '../../plan/nodes.ts';
import { compileAggregateCalls, finalizeAggregateFields, isSortedInHarness } from './aggregates.ts';
import type { Context, Relation, Steps } from './context.ts';
import { createCountField, deriveField, type Field, type Fields, getField } from './field.ts';
import { isPattern, isStoredColumn } from './pattern-plans.ts';
import { PatternBuilder, projectFields } from './patterns.ts';
import { compileCorrelatableLeft, compileOptionalMatch, compileSubquery } from './subqueries.ts';
import { createCall, createOperation } from './syntax.ts';

/**
 * A join with a pattern that is grouped by the join's keys, written as people write it in Cypher: match from
 * each left row, and group by that row. Groups without a left row are never built. Undefined for any other
 * join, and where so many left rows share a group that forming each group once is less work.
 */
export function* compileGroupedJoin(context: Context, node: JoinNode): Steps<Relation | undefined> {
  const { joinType, left, right, keys, condition } = node;
  const aggregate = right.kind === 'project' ? right.input : right;
  if (aggregate.kind !== 'aggregate' || !isPattern(aggregate.input) || context.isMaterialized(right))
    return undefined;
  if (joinType !== 'inner' && (joinType !== 'left' || condition)) return undefined;
  const columns = keys.map((key) =>
    right.kind === 'project' ? getPassThroughColumn(right, key.right) : key.right,
  );
  const { groupBy } = aggregate;
  if (
    keys.length === 0 ||
    keys.length !== groupBy.length ||
    keys.some(({ nullsEqual }) => nullsEqual) ||
    aggregate.calls.some((call) => isSortedInHarness(context, aggregate, call)) ||
    !groupBy.some((name) => isStoredColumn(aggregate.input, name)) ||
    !groupBy.every((name) => columns.includes(name))
  ) {
    return undefined;
  }
  const leftRowCount = context.getRowCount(left);
  if (leftRowCount > (joinType === 'left' ? 4 : 0.5) * context.getRowCount(aggregate) + 16) return undefined;

  const relation = yield* compileCorrelatableLeft(context, { ...node, condition: undefined }, true);
  const { pipeline, fields: outer } = relation;
  const links = keys.map((key, index) => ({
    column: columns[index] as string,
    field: getField(outer, key.left),
    rows: leftRowCount,
  }));
  const outerVariables = [...pipeline.scope];
  const subquery =
    joinType === 'left' ? compileSubquery(context, relation, aggregate.input, links) : undefined;
  if (joinType === 'left' && !subquery) return undefined;
  const optional = subquery && compileOptionalMatch(context, pipeline, subquery);
  const inner =
    optional?.fields ??
    pipeline.makeConstantsRowDependent(new PatternBuilder(context, pipeline).attach(aggregate.input, links));
  const marker = optional?.marker ?? getField(inner, groupBy[0]).syntax;
  const [groupSize, ...results] = pipeline.addWithClause(outerVariables, [
    createCountField(createCall('count', marker), 0),
    ...compileAggregateCalls(context, aggregate, inner, marker),
  ]);
  const keyFields = groupBy.map((name) => links[columns.indexOf(name)].field);
  const groups = getAggregateSideFields(context, right, aggregate, [...keyFields, ...results]);
  const fields = new Map(outer);
  for (const [name, field] of groups) {
    fields.set(
      name,
      joinType === 'left'
        ? context.expressions.compileNullWhen(createOperation('=', groupSize, 0), field)
        : deriveField(field, field.syntax),
    );
  }
  new PatternBuilder(context, pipeline).addFilter(condition, fields);
  return { pipeline, fields };
}

function getAggregateSideFields(
  context: Context,
  side: PlanNode,
  aggregate: AggregateNode,
  results: readonly Field[],
): Fields {
  const fields = finalizeAggregateFields(context, aggregate, results);
  return side.kind === 'project' ? projectFields(context, side, fields) : fields;
}
