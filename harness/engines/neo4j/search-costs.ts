import { sumSimple } from 'simple-statistics';
import type { Search } from '../../codegen/cypher/dialect.ts';

/** Planning a statement with more hops than this takes longer than sending one for each. */
const MAX_UNROLLED_HOPS = 12;

export type FormName = 'per_start' | 'levels' | 'hop_by_hop' | 'gds';

/**
 * Milliseconds for each form of a search, and infinity for one that cannot run it. Only the constants' ratios matter.
 *
 * They are a least-squares fit to the logarithm of each form's time, forced by the setting `search`, on 42 searches:
 * 1, 12 and 200 starts, with and without distances, for 1 to 5 hops on `social` and 3 to 30 on `road`, at scale 1 on
 * 2 cores. With 0.1.0 the chosen forms took 1.03 times the total of the fastest, and 1.5 times at worst. Fitted on one
 * graph and evaluated on the other, they took 1.04 and 3.5 times. GDS costs about 0.7 ms per start plus 1/17 of
 * Cypher's time per edge, so it wins only where a start reaches about 800 vertices.
 */
export function estimateSearchCosts(search: Search): Record<FormName, number> {
  const { graph, labelIndexes, direction, maxHops, starts, frontiers, vertices, needsDistance } = search;
  const degrees = labelIndexes.map((index) => graph.labelStatistics[index].degrees[direction]);
  const degree = sumSimple(degrees.map(({ mean }) => mean));
  const hops = Math.min(maxHops, frontiers.length);
  const reachedCount = Math.min(sumSimple(frontiers), vertices.rowCount);
  const expandedCount = Math.min(sumSimple(frontiers.slice(0, maxHops)), vertices.rowCount);
  const estimateReachedWithin = (depth: number): number =>
    1 + sumSimple(degrees.flatMap(({ growth }) => growth.slice(0, Math.max(0, depth))));
  const reachedPerStartTotal = Math.max(
    reachedCount,
    starts * Math.min(estimateReachedWithin(maxHops), reachedCount),
  );
  const edgesPerStartTotal =
    degree * Math.max(expandedCount, starts * Math.min(estimateReachedWithin(maxHops - 1), expandedCount));
  const edgeCount = degree * expandedCount;
  // GDS returns no distances, so it searches once for each depth.
  const [calls, repeats] = needsDistance ? [maxHops + 1, 1 + maxHops - hops + hops / 3] : [1, 1];
  return {
    per_start: reachedPerStartTotal * 3e-4 + edgesPerStartTotal * 1.2e-3,
    levels:
      maxHops > MAX_UNROLLED_HOPS
        ? Number.POSITIVE_INFINITY
        : 0.35 * maxHops + (reachedCount + (expandedCount * hops) / 3) * 1.4e-3 + edgeCount * 1.1e-3,
    hop_by_hop: 4.4 * (hops + 1) + reachedCount * 1.5e-2 + edgeCount * 2.3e-3,
    gds:
      starts * calls * (0.7 + vertices.rowCount * 5e-6) +
      repeats * (reachedPerStartTotal * 6e-4 + edgesPerStartTotal * 7e-5),
  };
}
