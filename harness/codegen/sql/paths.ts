import type { PathOutput } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import {
  createEmptyPath,
  defineRecursion,
  extendPath,
  joinEdges,
  limitHops,
  type PathSearch,
  type SearchContext,
  selectEmptyPaths,
} from './path-steps.ts';
import type { StatementBuilder } from './select.ts';
import {
  buildAllShortestPaths,
  buildBestPaths,
  buildDistances,
  buildTreePaths,
  buildUnrolledDistances,
} from './shortest-paths.ts';
import {
  createCall,
  createColumns,
  createInfix,
  createName,
  createRelation,
  createSelect,
  createUnion,
  type SqlQuery,
} from './syntax.ts';

/** Up to this many hops, a join for each hop reads only the edges that it needs. A recursive CTE hashes them all. */
const MAX_UNROLLED_HOPS = 3;

/**
 * A query with a row for each path: `start`, `end`, `length`, and the node's other outputs.
 */
export function buildPathQuery(search: PathSearch, statement: StatementBuilder): SqlQuery {
  const { mode, minHops, maxHops = Number.POSITIVE_INFINITY, outputs } = search.node;
  const needsPath = outputs.some((output) => output !== 'end' && output !== 'length');
  const isUnrolled =
    maxHops <= MAX_UNROLLED_HOPS && (mode === 'trail' || (mode === 'shortest' && !needsPath));
  const isInlined = search.canRepeatEdges && mode !== 'cheapest';
  const edgeName = statement.defineCte('edges', search.edges, isInlined ? 'inlined' : 'materialized');
  const context = { ...search, edgeName, statement };
  const builders = {
    trail: isUnrolled ? buildUnrolledTrails : buildRecursiveTrails,
    shortest: isUnrolled
      ? buildUnrolledDistances
      : statement.dialect.recursion?.hasKeys
        ? buildBestPaths
        : buildDistances,
    all_shortest: buildAllShortestPaths,
    cheapest: buildBestPaths,
  };
  const columns = createColumns('p', [...new Set(['start', 'end', ...outputs])]);
  const where = minHops > 0 ? [createInfix(createName('p.length'), '>=', minHops)] : [];
  return createSelect(
    columns,
    createRelation(
      (search.hasUniqueTargets && mode !== 'trail' && !isUnrolled ? buildTreePaths : builders[mode])(context),
      'p',
    ),
    { where },
  );
}

/** Keeps the edge ids in the columns e1, e2, ..., which compare faster than a list. */
function buildUnrolledTrails(context: SearchContext): SqlQuery {
  const { node, statement } = context;
  const { minHops, maxHops = 0, outputs } = node;
  const names = Object.keys(createEmptyPath(context, outputs));
  const hops = [statement.defineCte('hop', selectEmptyPaths(context, outputs))];
  const edgeIds: string[] = [];
  while (hops.length <= maxHops) {
    const previousIds = createColumns('p', edgeIds);
    const where = Object.values(previousIds).map((id) => createInfix(createName('e.id'), '!=', id));
    edgeIds.push(`e${hops.length}`);
    const columns = { ...extendPath(outputs), ...previousIds, [`e${hops.length}`]: createName('e.id') };
    hops.push(
      statement.defineCte('hop', createSelect(columns, joinEdges(context, hops[hops.length - 1]), { where })),
    );
  }
  return createUnion(
    hops
      .slice(Math.min(minHops, maxHops))
      .map((hop) => createSelect(createColumns('p', names), createRelation(hop, 'p'))),
  );
}

function buildRecursiveTrails(context: SearchContext): string {
  const { node, hasUniqueTargets } = context;
  const [id, firstId] = ['e.id', 'p.first'].map(createName);
  // With one edge into each vertex, a walk must repeat its first edge before any other, so no list is needed.
  const outputs: readonly PathOutput[] = hasUniqueTargets ? node.outputs : [...node.outputs, 'edges'];
  const isNewEdge = hasUniqueTargets
    ? createInfix(id, 'IS DISTINCT FROM', firstId)
    : createInfix(createCall('array_position', createName('p.edges'), id), 'IS', null);
  const idType = getColumn(node.edges, node.edgeColumns.id as string).type;
  const seed = selectEmptyPaths(
    context,
    outputs,
    hasUniqueTargets ? { first: context.statement.dialect.cast(null, idType, idType) } : {},
  );
  const columns = {
    ...extendPath(outputs),
    ...(hasUniqueTargets && { first: createCall('coalesce', firstId, id) }),
  };
  return defineRecursion(context, seed, (name) =>
    createSelect(columns, joinEdges(context, name), { where: [isNewEdge, ...limitHops(node)] }),
  );
}
