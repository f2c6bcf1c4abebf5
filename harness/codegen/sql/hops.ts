import type { SearchEstimate } from '../../optimizer/cardinality/search.ts';
import type { EdgeSource, RecursiveSearch } from './dialect.ts';
import type { StatementBuilder } from './select.ts';
import {
  createColumns,
  createEquality,
  createInfix,
  createName,
  createRelation,
  createSelect,
  createUnion,
  type SqlExpression,
  type SqlQuery,
} from './syntax.ts';

export interface HopSearch extends Omit<RecursiveSearch, 'name'> {
  /** The start key, if it is one constant. */
  readonly startKey?: SqlExpression;
  readonly estimate: SearchEstimate;
}

/** Cost of deduplicating a frontier, in equivalent edges visited. */
const DEDUPLICATION_COST_IN_EDGES = 6000;
/** Duplicates multiply with each hop, so this limits the cost of a wrong estimate. */
const MAX_HOPS_WITHOUT_DEDUPLICATION = 2;

/**
 * Defines one CTE per hop, which lets the engine skip the edges that a small frontier does not
 * touch. Returns their names. A vertex may appear more than once, but its first hop is its distance.
 */
export function defineHops(search: HopSearch, statement: StatementBuilder): string[] {
  const { starts, startKey, maxHops, isSymmetric } = search;
  const hops = [statement.defineCte('hop', starts, startKey === undefined ? 'materialized' : undefined)];
  let hopsSinceDeduplication = 0;
  for (let hop = 1; hop <= maxHops; hop++) {
    let query = buildNeighborQuery(hops[hop - 1], hop === 1 ? startKey : undefined, search.edges, statement);
    if (
      hop < maxHops &&
      (hopsSinceDeduplication === MAX_HOPS_WITHOUT_DEDUPLICATION || shouldDeduplicate(hop, search))
    ) {
      query = buildUnvisitedQuery(
        query,
        isSymmetric ? hops.slice(-2 - 2 * hopsSinceDeduplication) : hops,
        statement,
      );
      hopsSinceDeduplication = 0;
    } else hopsSinceDeduplication++;
    hops.push(statement.defineCte('hop', query, hop < maxHops ? 'materialized' : undefined));
  }
  return hops;
}

export function buildHopUnion(hops: readonly string[]): SqlQuery {
  return createUnion(
    hops.map((hop) => createSelect(createColumns('h', ['vertex']), createRelation(hop, 'h'))),
  );
}

function shouldDeduplicate(hop: number, { estimate }: HopSearch): boolean {
  const { frontiers, reached, edgesVisited } = estimate;
  const frontierFraction = (frontiers[hop] ?? 0) / Math.max(reached - (frontiers.at(-1) ?? 0), 1);
  return hop > 1
    ? edgesVisited * frontierFraction > DEDUPLICATION_COST_IN_EDGES
    : estimate.startDegree > DEDUPLICATION_COST_IN_EDGES;
}

function buildNeighborQuery(
  frontier: string,
  startKey: SqlExpression | undefined,
  edges: readonly EdgeSource[],
  statement: StatementBuilder,
): SqlQuery {
  const parts = edges.map(({ table, vertex, neighbor, where }) => {
    const from = createRelation(table, 'e');
    const isMatch = createInfix(vertex, '=', startKey ?? createName('f.vertex'));
    const source =
      startKey === undefined
        ? statement.buildExistenceJoin('semi', from, createRelation(frontier, 'f'), isMatch)
        : { from, where: [isMatch] };
    return createSelect({ vertex: neighbor }, source.from, { where: [...source.where, ...where] });
  });
  return createUnion(parts);
}

function buildUnvisitedQuery(
  candidates: SqlQuery,
  previousHops: readonly string[],
  statement: StatementBuilder,
): SqlQuery {
  const { from, where } = statement.buildExistenceJoin(
    'anti',
    createRelation(candidates, 'n'),
    createRelation(buildHopUnion(previousHops), 's'),
    createEquality('n.vertex', 's.vertex'),
  );
  return createSelect(createColumns('n', ['vertex']), from, { where, distinct: true });
}
