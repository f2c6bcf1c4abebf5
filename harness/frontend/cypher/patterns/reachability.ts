// Where only the distinct ends of a variable-length pattern matter, a search replaces the enumeration of its trails.
import { BOOLEAN, INTEGER, type ListType } from '../../../common/values.ts';
import { createFilter } from '../../../plan/build.ts';
import {
  createColumnReference,
  createConjunction,
  createLiteral,
  type Expression,
} from '../../../plan/expression.ts';
import type { ExpandNode, PlanNode } from '../../../plan/nodes.ts';
import { getColumn } from '../../../plan/walk.ts';
import type { NameAllocator } from '../../binder/names.ts';
import { createEquality, createJoin, createProjection } from '../../binder/relations.ts';
import { createComparison } from '../elements.ts';
import { listInlinePredicates, type QueryEdge, type QueryGraph, type QueryNode } from './query-graph.ts';
import { isAnchored } from './step-order.ts';
import { type EdgePair, hasUnequalEnds } from './uniqueness.ts';

/** Trails up to this length cost no more than a search. */
const MAX_ENUMERATED_HOPS = 2;

/** Replaces the expansions of `graph` whose trails no variable or uniqueness predicate observes. */
export function convertToSearches(
  graph: QueryGraph,
  conflicts: readonly EdgePair[],
  names: NameAllocator,
): void {
  graph.edges = graph.edges.flatMap((edge): QueryEdge[] => {
    const { hops, pattern, path } = edge;
    if (!hops || hops.min > 1 || pattern.variable || path.variable || path.selector) return [edge];
    if (conflicts.some((pair) => pair.includes(edge))) return [edge];
    if (hops.min === 0 || hasUnequalEnds(edge, graph)) return [{ ...edge, search: 'plain' }];
    // A search does not return to its start, and a trail can.
    if (hops.max !== undefined && hops.max <= MAX_ENUMERATED_HOPS) return [edge];
    if (pattern.direction === 'both') return [{ ...edge, search: 'cyclic' }];
    // With directed edges, a walk of one or more hops contains a trail with the same ends.
    const middle = graph.addAnonymousNode(pattern);
    const single = { ...edge, name: names.allocate('\0edge'), hops: undefined };
    graph.conjuncts.push(...listInlinePredicates(pattern, single.name));
    const rest: QueryEdge = { ...edge, hops: { min: 0, max: hops.max && hops.max - 1 }, search: 'plain' };
    // The search runs once from each start if the single hop comes after it.
    const hasStart = (node: QueryNode): boolean => node.earlierValue !== undefined || isAnchored(node, graph);
    return hasStart(edge.right) && !hasStart(edge.left)
      ? [
          { ...single, right: middle },
          { ...rest, left: middle },
        ]
      : [
          { ...rest, right: middle },
          { ...single, left: middle },
        ];
  });
}

/** Removes the path of 0 hops from `search`, whose edges are symmetric, unless a trail returns to that start. */
export function removeAcyclicStarts(search: ExpandNode, names: NameAllocator): PlanNode {
  const right = findCyclicStarts(search, names);
  const mark = names.createColumn('is_cyclic', BOOLEAN);
  const condition = createComparison(
    '=',
    createColumnReference(getColumn(search, search.start)),
    createColumnReference(right.schema[0]),
  );
  const join = createJoin({ joinType: 'mark', left: search, right, condition, markName: mark.name }, names);
  const length = createColumnReference(
    search.schema[search.input.schema.length + search.outputs.indexOf('length')],
  );
  const operands = [createComparison('>', length, createLiteral(0, INTEGER)), createColumnReference(mark)];
  return createFilter(join, [{ kind: 'or', operands, type: BOOLEAN }]);
}

/** The starts that lie on a cycle of at most `maxHops` edges, in one column. */
function findCyclicStarts(search: ExpandNode, names: NameAllocator): PlanNode {
  const { edges, edgeColumns, maxHops } = search;
  const [source, target, id] = [edgeColumns.source, edgeColumns.target, edgeColumns.id as string].map(
    (name) => createColumnReference(getColumn(edges, name)),
  );
  const starts = createProjection(search.input, [
    [names.allocate('start'), createColumnReference(getColumn(search.input, search.start))],
  ]);
  const [start] = starts.schema;
  const pathType: ListType = { kind: 'list', element: id.type };
  const schema = [
    start,
    names.createColumn('end', start.type),
    names.createColumn('length', INTEGER),
    names.createColumn('edges', pathType),
  ];
  const tree: PlanNode = {
    ...search,
    input: { kind: 'aggregate', input: starts, groupBy: [start.name], calls: [], schema: starts.schema },
    start: start.name,
    end: undefined,
    maxHops: maxHops === undefined ? undefined : Math.floor(maxHops / 2),
    outputs: ['end', 'length', 'edges'],
    schema,
  };
  const readTree = (): { plan: PlanNode; columns: Expression[] } => {
    const [root, vertex, depth, path] = schema.map(createColumnReference);
    const [firstEdge, lastEdge] = [0, -1].map(
      (index): Expression => ({
        kind: 'call',
        name: 'list_get',
        operands: [path, createLiteral(index, INTEGER)],
        type: id.type,
      }),
    );
    const outputs = Object.entries({ root, vertex, depth, firstEdge, lastEdge });
    const plan = createProjection(
      tree,
      outputs.map(([hint, expression]) => [names.allocate(hint), expression]),
    );
    return { plan, columns: plan.schema.map(createColumnReference) };
  };
  // The shortest paths form a tree. An edge outside it closes a cycle through the root if it joins two branches, or is
  // a loop at the root.
  const [near, far] = [readTree(), readTree()];
  const [root, nearVertex, nearDepth, nearBranch, nearEdge] = near.columns;
  const [farRoot, farVertex, farDepth, farBranch, farEdge] = far.columns;
  const depthSum: Expression = {
    kind: 'arithmetic',
    operator: '+',
    left: nearDepth,
    right: farDepth,
    type: INTEGER,
  };
  const conjuncts: Expression[] = [
    createComparison('=', root, farRoot),
    createComparison('=', target, farVertex),
    createDistinctTest(id, nearEdge),
    createDistinctTest(id, farEdge),
    {
      kind: 'or',
      operands: [
        createDistinctTest(nearBranch, farBranch),
        createComparison('=', depthSum, createLiteral(0, INTEGER)),
      ],
      type: BOOLEAN,
    },
    ...(maxHops === undefined ? [] : [createComparison('<', depthSum, createLiteral(maxHops, INTEGER))]),
  ];
  const left = createJoin(
    {
      joinType: 'inner',
      left: near.plan,
      right: edges,
      condition: createComparison('=', nearVertex, source),
    },
    names,
  );
  const closingEdges = createJoin(
    { joinType: 'semi', left, right: far.plan, condition: createConjunction(conjuncts) },
    names,
  );
  return createProjection(closingEdges, [[names.allocate('cyclic_start'), root]]);
}

function createDistinctTest(left: Expression, right: Expression): Expression {
  return { kind: 'not', operand: createEquality({ left, right, nullsEqual: true }), type: BOOLEAN };
}
