import type { Search } from '../../codegen/cypher/dialect.ts';

import { MAX_PLAIN_LIST_LENGTH } from './functions.ts';

/** The deepest variable-length pattern that the connection allows. */
export const MAX_PATTERN_DEPTH = 250;
/** Planning a longer fixed pattern takes more time than it saves. */
const MAX_CHAIN_HOPS = 4;

/**
 * Rough milliseconds for each form of a search, and infinity for one that cannot run it. The constants were
 * fitted on the shipped datasets; only their ratios matter.
 */
export function estimateSearchCosts(
  search: Search,
): Record<'chain' | 'shortest' | 'hub' | 'hop_by_hop', number> {
  const { graph, labelIndexes, direction, maxHops, starts, frontiers, vertices } = search;
  const degrees = labelIndexes.map((index) => graph.labelStatistics[index].degrees[direction]);
  const degree = degrees.reduce((sum, { mean }) => sum + mean, 0);
  // An edge leads to a vertex in proportion to that vertex's degree.
  const neighborDegree = degrees.reduce(
    (sum, { mean, deviation }) => sum + mean + deviation ** 2 / (mean || 1),
    0,
  );
  const firstHop = Math.max(starts * degree, frontiers[1] ?? 0);
  const reachedCount = Math.min(
    frontiers.reduce((sum, size) => sum + size, 0),
    vertices.rowCount,
  );
  const walkCount = Math.max(
    reachedCount,
    (starts + firstHop) * (neighborDegree + 1) ** Math.max(0, maxHops - 1),
  );
  const hops = Math.min(maxHops, frontiers.length);
  const getGrowth = (hop: number): number =>
    degrees.reduce((sum, statistics) => sum + (statistics.growth[hop] ?? 0), 0);
  const reachedFromOne = Array.from({ length: hops }, (_, hop) => getGrowth(hop)).reduce(
    (sum, size) => sum + size,
    1,
  );
  const reachedFromEach = Math.max(reachedCount, starts * Math.min(reachedFromOne, reachedCount));
  const comparisons =
    typeof search.keys?.[0] === 'string' ? 10 * starts : Math.min(starts, MAX_PLAIN_LIST_LENGTH);
  const listTestCost = starts > 1 ? vertices.rowCount * (1.5e-5 + comparisons * 2.5e-7) : 0;
  const costIfFeasible = (isInfeasible: boolean, cost: number): number =>
    isInfeasible ? Number.POSITIVE_INFINITY : cost;
  // From three steps on, the planner may start a chain from whatever follows it, and scan the graph.
  const badPlanPenalty = Math.max(maxHops - 2, 0);
  const isTooDeep = maxHops >= MAX_PATTERN_DEPTH;
  return {
    chain: costIfFeasible(
      maxHops > MAX_CHAIN_HOPS,
      0.1 * maxHops + badPlanPenalty + walkCount * 3e-4 + (search.keys ? listTestCost : 0),
    ),
    shortest: costIfFeasible(
      isTooDeep,
      0.3 + starts * 0.1 * (hops + 1) + reachedFromEach * 7e-4 + listTestCost,
    ),
    hub: costIfFeasible(
      isTooDeep,
      0.5 + 0.1 * hops + vertices.rowCount * 1.5e-4 + reachedCount * 7e-4 + listTestCost,
    ),
    hop_by_hop: (hops + 1) * (1.5 + vertices.rowCount * 1e-4) + reachedCount * (5e-3 + degree * 3e-4),
  };
}
