import { BOOLEAN, type Column, getColumnNames, INTEGER } from '../../common/values.ts';
import { createProjection, listPassThroughOutputs } from '../../frontend/binder/relations.ts';
import type { OptimizerContext } from '../../optimizer/context.ts';
import { FunctionalDependencies } from '../../optimizer/properties/dependencies.ts';
import { createNotNull } from '../../optimizer/rules/outer-join-simplification.ts';
import { createAggregate } from '../../plan/aggregates.ts';
import { createFilter } from '../../plan/build.ts';
import { createColumnReference, createLiteral, type Expression } from '../../plan/expression.ts';
import type { ExpandNode, JoinKey, PlanNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import { createWatchError } from './watch-error.ts';

/** Each hop is a join with its own copy of the edges. */
const MAX_UNROLLED_HOPS = 8;
const [START, END, LENGTH, SOURCE] = ['start', 'end', 'length', 'source'].map((name) => `\0path ${name}`);

/** Unrolls `node` into a join for each hop. A search from one vertex is returned unchanged, for an incremental BFS. */
export function lowerExpand(node: ExpandNode, context: OptimizerContext): PlanNode {
  const { input, mode, minHops, maxHops = Number.POSITIVE_INFINITY, outputs } = node;
  if (mode === 'all_shortest' || mode === 'cheapest') throw createWatchError(`${mode} paths`);
  if (outputs.includes('vertices') || outputs.includes('edges'))
    throw createWatchError('the nodes or relationships of a variable-length path');
  if (mode === 'shortest' && new FunctionalDependencies(input, context).determines([], [node.start]))
    return node;
  if (maxHops > MAX_UNROLLED_HOPS) {
    throw createWatchError(
      `paths of more than ${MAX_UNROLLED_HOPS} hops, except a search for the distinct ends from one start`,
      'Give the relationship an upper bound.',
    );
  }
  const levels = listLevels(node, maxHops).map((level, hops) =>
    createProjection(level, [
      ...listPassThroughOutputs([START, END].map((name) => getColumn(level, name))),
      [LENGTH, createLiteral(hops, INTEGER)],
    ]),
  );
  let paths: PlanNode = { kind: 'union', inputs: levels, schema: levels[0].schema };
  if (mode === 'shortest')
    paths = {
      ...createAggregate(paths, [START, END], [{ func: 'min', column: LENGTH }]),
      schema: paths.schema,
    };
  paths = createFilter(paths, [
    createComparison('>=', readColumn(paths, LENGTH), createLiteral(minHops, INTEGER)),
  ]);
  const endKeys = node.end === undefined ? [] : [{ left: node.end, right: END }];
  const join = createInnerJoin(input, paths, [{ left: node.start, right: START }, ...endKeys]);
  return createProjection(join, [
    ...listPassThroughOutputs(input.schema),
    ...outputs.map(
      (output, index) =>
        [
          node.schema[input.schema.length + index].name,
          readColumn(join, output === 'end' ? END : LENGTH),
        ] as const,
    ),
  ]);
}

/** By hop count, the trails with their edge ids, or else the distinct pairs of a start and an end. */
function listLevels({ input, start, edges, edgeColumns, mode }: ExpandNode, maxHops: number): PlanNode[] {
  const startValue = readColumn(input, start);
  const starts = createProjection(createFilter(input, [createNotNull(startValue)]), [
    [START, startValue],
    [END, startValue],
  ]);
  const levels: PlanNode[] = [createAggregate(starts, [START, END])];
  const target = readColumn(edges, edgeColumns.target);
  const usedIds: Column[] = [];
  for (let hop = 1; hop <= maxHops; hop++) {
    const id = mode === 'trail' ? readColumn(edges, edgeColumns.id as string) : undefined;
    const [idName, targetName] = [`\0path edge ${hop}`, `\0path target`];
    const steps = createProjection(createFilter(edges, [createNotNull(target)]), [
      [SOURCE, readColumn(edges, edgeColumns.source)],
      [targetName, target],
      ...(id ? [[idName, id] as const] : []),
    ]);
    const join = createInnerJoin(levels[hop - 1], steps, [{ left: END, right: SOURCE }]);
    const trails = createFilter(
      join,
      usedIds.map((usedId) =>
        createComparison('!=', createColumnReference(usedId), readColumn(join, idName)),
      ),
    );
    if (id) usedIds.push(getColumn(join, idName));
    const level = createProjection(trails, [
      [START, readColumn(join, START)],
      [END, readColumn(join, targetName)],
      ...listPassThroughOutputs(usedIds),
    ]);
    levels.push(id ? level : createAggregate(level, getColumnNames(level.schema)));
  }
  return levels;
}

function readColumn(node: PlanNode, name: string): Expression {
  return createColumnReference(getColumn(node, name));
}

function createComparison(operator: '!=' | '>=', left: Expression, right: Expression): Expression {
  return { kind: 'compare', operator, left, right, type: BOOLEAN };
}

function createInnerJoin(left: PlanNode, right: PlanNode, keys: readonly JoinKey[]): PlanNode {
  return { kind: 'join', joinType: 'inner', left, right, keys, schema: [...left.schema, ...right.schema] };
}
