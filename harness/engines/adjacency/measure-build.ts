import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Dataset, getGraph } from '../../catalog/dataset.ts';
import type { Resources } from '../../common/resources.ts';
import { getEdgeListBytes } from './storage/edge-lists.ts';
import { Store } from './storage/store.ts';

export interface BuildMeasurement {
  readonly edges: number;
  /** 1 for a symmetric label, which needs only one edge list; otherwise 2. */
  readonly directions: number;
  /** The total size of the arrays of all directions, which is the same in memory and on disk. */
  readonly bytes: number;
  /** From an empty cache, and no open DuckDB session, to arrays that are cached and loaded. */
  readonly ms: number;
}

/** Builds one label's edge lists as a query would, but in a temporary cache directory. */
export async function measureAdjacencyBuild(
  dataset: Dataset,
  graphName: string,
  label: string,
  resources: Resources,
): Promise<BuildMeasurement> {
  const graph = getGraph(dataset, graphName);
  const directory = await mkdtemp(join(dataset.folder, 'adjacency-trial-'));
  const store = new Store({ ...dataset, folder: directory }, resources);
  try {
    const startTime = performance.now();
    const { outgoing, incoming } = await store.loadEdges(graph, graph.labels.indexOf(label));
    const ms = performance.now() - startTime;
    const lists = [...new Set([outgoing, incoming])];
    const bytes = lists.reduce((total, list) => total + getEdgeListBytes(list), 0);
    return { edges: outgoing.targets.length, directions: lists.length, bytes, ms };
  } finally {
    store.closeBuilder();
    await rm(directory, { recursive: true, force: true });
  }
}
