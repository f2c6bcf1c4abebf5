import { type Dataset, type DegreeStatistics, getGraph, getStoredColumn } from '../../catalog/dataset.ts';
import { getNeighborDegreeSum, getVertexDegree } from '../../catalog/degrees.ts';
import type { Value } from '../../common/values.ts';
import { getConjuncts } from '../../plan/expression.ts';
import type { TraversalNode } from '../../plan/nodes.ts';
import { type BaseColumn, getVertexTable } from './lineage.ts';
import { estimateSelectivity, matchValueList } from './selectivity.ts';

export interface SearchEstimate {
  readonly starts: number;
  /** Whether the start vertices are looked up by key, with no scan of the vertex table. */
  readonly startsByKey: boolean;
  /** The total degree of the start vertices; read from the degree file if the query has literal keys. */
  readonly startDegree: number;
  /** The number of vertices first reached at hop 0, 1, ... It ends once the frontier is estimated to be empty. */
  readonly frontiers: readonly number[];
  readonly reached: number;
  readonly edgesVisited: number;
}

const MAX_SAMPLED_KEYS = 8;
/** A smaller estimated frontier is treated as empty. */
const MIN_FRONTIER_SIZE = 0.05;

/** Degree statistics for the traversal's labels and direction. */
export function getTraversalDegrees(
  { graph, labels, direction }: TraversalNode,
  dataset: Dataset,
): DegreeStatistics {
  const { labels: graphLabels, labelStatistics } = getGraph(dataset, graph);
  if (labels.length === 1) return labelStatistics[graphLabels.indexOf(labels[0])].degrees[direction];
  return labels
    .map((label) => labelStatistics[graphLabels.indexOf(label)].degrees[direction])
    .reduce(combineLabels);
}

/** The literal keys of an `=` or `IN` conjunct of `startFilter`, if there is one. */
function findStartKeys(
  { graph, startFilter }: TraversalNode,
  dataset: Dataset,
): readonly Value[] | undefined {
  const { key } = getGraph(dataset, graph);
  for (const conjunct of getConjuncts(startFilter)) {
    const list = matchValueList(conjunct);
    if (list?.column === key) return list.values;
  }
  return undefined;
}

/**
 * Scales the frontier growth sampled from single vertices to the traversal's start vertices. Overlap between searches
 * is modeled as uniform draws from n vertices, so the additive quantity is -n ln(1 - reach / n).
 */
export function simulateSearch(
  node: TraversalNode,
  dataset: Dataset,
  inputStartCount?: number,
): SearchEstimate {
  const vertices = getVertexTable(node.graph, dataset);
  const vertexCount = Math.max(vertices.rowCount, 1);
  const { mean, activeShare, growth } = getTraversalDegrees(node, dataset);
  const keys = findStartKeys(node, dataset);
  const lookUpColumn = (name: string): BaseColumn => ({
    table: vertices,
    column: getStoredColumn(vertices, name),
  });
  const selectivity = node.startFilter ? estimateSelectivity(node.startFilter, lookUpColumn) : 1;
  const startCount = Math.min(selectivity * (inputStartCount ?? vertexCount), vertexCount);
  const actualDegrees = keys && sampleStartDegrees(node, keys, startCount, dataset);
  const startDegree = actualDegrees?.firstHop ?? startCount * mean;

  const frontiers = [startCount];
  let drawCount = startCount;
  let reachedCount = startCount;
  let sampledReach = 1;
  let effectiveStartCount = startDegree / (growth[0] || 1);
  for (let hop = 1; hop <= node.maxHops && frontiers[hop - 1] >= MIN_FRONTIER_SIZE; hop++) {
    const sampledGrowth = growth[Math.min(hop, growth.length) - 1] ?? 0;
    const isPastSample = hop > growth.length && sampledGrowth < 1;
    const previousDrawCount = estimateDrawCount(sampledReach, vertexCount);
    sampledReach = Math.min(sampledReach + (isPastSample ? 0 : sampledGrowth), vertexCount - 0.5);
    const addedDrawCount = estimateDrawCount(sampledReach, vertexCount) - previousDrawCount;
    if (hop === 2 && actualDegrees && addedDrawCount > 0)
      effectiveStartCount = estimateEffectiveStartCount(
        actualDegrees.secondHop,
        effectiveStartCount,
        node,
        dataset,
      );
    drawCount += addedDrawCount * effectiveStartCount;
    const total = Math.max(reachedCount, -vertexCount * Math.expm1(-drawCount / vertexCount));
    frontiers.push(total - reachedCount);
    reachedCount = total;
  }
  const laterFrontierSize = frontiers.slice(1, node.maxHops).reduce((total, size) => total + size, 0);
  const firstHopEdges = node.maxHops > 0 ? startDegree : 0;
  const laterEdges = Math.max(
    laterFrontierSize * mean,
    reachedCount - startCount - firstHopEdges,
    node.maxHops > 1 ? (actualDegrees?.secondHop ?? 0) : 0,
  );
  const edgesVisited = Math.min(firstHopEdges + (activeShare > 0 ? laterEdges : 0), mean * vertexCount);
  const startsByKey = keys !== undefined || inputStartCount !== undefined;
  return { starts: startCount, startsByKey, startDegree, frontiers, reached: reachedCount, edgesVisited };
}

function estimateDrawCount(reach: number, vertexCount: number): number {
  return -vertexCount * Math.log1p(-Math.min(reach / vertexCount, 0.999));
}

/** The number of average start vertices whose searches would visit `secondHopEdges` edges at hop 2. */
function estimateEffectiveStartCount(
  secondHopEdges: number,
  firstHopEstimate: number,
  node: TraversalNode,
  dataset: Dataset,
): number {
  const { mean, deviation, growth } = getTraversalDegrees(node, dataset);
  const { labels, labelStatistics } = getGraph(dataset, node.graph);
  if (node.labels.length > 1 || !growth[1]) return firstHopEstimate;
  const isUndirected = node.direction === 'BOTH' || labelStatistics[labels.indexOf(node.labels[0])].symmetric;
  // In an undirected graph, the mean degree of a neighbor is size-biased, and includes the edge back.
  return (
    secondHopEdges /
    (isUndirected ? growth[0] * (mean + deviation ** 2 / mean) : Math.max(growth[1], growth[0] * mean))
  );
}

/** Estimates the edges visited at hops 1 and 2 from the actual degrees of up to `MAX_SAMPLED_KEYS` of `keys`. */
function sampleStartDegrees(
  { graph, labels, direction }: TraversalNode,
  keys: readonly Value[],
  startCount: number,
  dataset: Dataset,
): { firstHop: number; secondHop: number } {
  const graphLabels = getGraph(dataset, graph).labels;
  const sampleSize = Math.min(keys.length, MAX_SAMPLED_KEYS);
  let firstHop = 0;
  let secondHop = 0;
  for (const label of labels) {
    const labelIndex = graphLabels.indexOf(label);
    for (let sampleIndex = 0; sampleIndex < sampleSize; sampleIndex++) {
      const key = keys[Math.floor((sampleIndex * keys.length) / sampleSize)];
      firstHop += getVertexDegree(dataset, graph, labelIndex, direction, key) ?? 0;
      secondHop += getNeighborDegreeSum(dataset, graph, labelIndex, direction, key) ?? 0;
    }
  }
  return { firstHop: (firstHop * startCount) / sampleSize, secondHop: (secondHop * startCount) / sampleSize };
}

/** Paths may change label at every hop, so growth rates add, not the frontiers. */
function combineLabels(left: DegreeStatistics, right: DegreeStatistics): DegreeStatistics {
  const mean = left.mean + right.mean;
  const activeShare = 1 - (1 - left.activeShare) * (1 - right.activeShare);
  const getGrowthRate = ({ growth, mean: labelMean }: DegreeStatistics, hop: number): number =>
    growth[hop] && growth[hop - 1] ? (growth[hop] / growth[hop - 1]) * (labelMean / mean) : 0;
  const getMaxGrowth = (hop: number): number => Math.max(left.growth[hop] ?? 0, right.growth[hop] ?? 0);
  const growth = [activeShare > 0 ? mean / activeShare : 0];
  for (let hop = 1; hop < Math.max(left.growth.length, right.growth.length); hop++) {
    const labelSwitchRate =
      2 * Math.min(left.mean, right.mean) * Math.min(left.activeShare, right.activeShare) ** 0.5;
    growth.push(
      Math.max(
        getMaxGrowth(hop),
        growth[hop - 1] * (getGrowthRate(left, hop) + getGrowthRate(right, hop) + labelSwitchRate / 2),
      ),
    );
  }
  const deviation = Math.hypot(left.deviation, right.deviation);
  return { mean, max: Math.max(left.max, right.max), deviation, activeShare, growth };
}
