import { join } from 'node:path';
import type { Graph, LabelStatistics } from '../../catalog/dataset.ts';
import { DEGREE_FILE } from '../../catalog/degree-layout.ts';
import { InputError } from '../../common/errors.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { formatTypeName } from '../../common/values.ts';
import type { DuckDBSession } from '../../duckdb/session.ts';
import { ensureCacheEntry } from '../cache-entries.ts';
import type { GraphDescriptor } from '../descriptor.ts';
import type { IngestContext } from '../ingest-context.ts';
import { formatParquetScan } from '../readers/scan-sql.ts';
import { requireColumn } from '../tables/keys.ts';
import type { LoadedTable } from '../tables/store-table.ts';
import { buildLabelGraph } from './adjacency.ts';
import { computeDegreeStatistics } from './degree-statistics.ts';
import { computeLabelDegrees, type LabelDegrees, writeDegrees } from './write-degrees.ts';
import { type Vertices, writeEdges } from './write-edges.ts';

const EDGE_FILE = 'edges.parquet';
const MAX_VERTICES = 50_000_000;

export interface StoredGraph {
  readonly graph: Omit<Graph, 'storedName'>;
  readonly loadMs: number;
  readonly notes: readonly string[];
}

/** Builds a graph's edge file, statistics and degree file, unless the cache has them. */
export async function storeGraph(
  ingestContext: IngestContext,
  name: string,
  descriptor: GraphDescriptor,
  loadedTables: ReadonlyMap<string, LoadedTable>,
): Promise<StoredGraph> {
  const { getLocation } = ingestContext.datasetDefinition;
  const entries = [descriptor.vertices, ...descriptor.edges].map(
    ({ table }) => loadedTables.get(table) as LoadedTable,
  );
  const [table, ...edgeTables] = entries.map((entry) => entry.table);
  const location = getLocation(['graphs', name, 'vertices', 'key']);
  const key = requireColumn(table, descriptor.vertices.key, location);
  if (key.type.kind !== 'integer' && key.type.kind !== 'string') {
    const reason = `the vertex key "${key.name}" has the type ${formatTypeName(key.type)}, and must be a 64-bit integer or a string`;
    const suggestion = `Give table "${table.name}" \`columns: { ${JSON.stringify(key.name)}: string }\`.`;
    throw new InputError('type_mismatch', reason, { place: location, suggestion });
  }
  if (table.rowCount > MAX_VERTICES) {
    throw new InputError(
      'too_large',
      `the graph has ${table.rowCount} vertices, and the limit is ${MAX_VERTICES}`,
      { place: location },
    );
  }
  const inputs = [descriptor, entries.map(({ contentHash }) => contentHash)];
  const { directory, summary, loadMs } = await ensureCacheEntry(
    'graphs',
    inputs,
    async (temporaryDirectory) => {
      ingestContext.reportProgress(`building graph ${name}`);
      const session = await ingestContext.getSession();
      const edgeSets = descriptor.edges.map((edges, index) => ({
        descriptor: edges,
        table: edgeTables[index],
        place: getLocation(['graphs', name, 'edges', index]),
      }));
      const notes: string[] = [];
      const labels = await writeEdges(
        session,
        { table, key },
        edgeSets,
        join(temporaryDirectory, EDGE_FILE),
        (note) => notes.push(note),
      );
      return {
        labels,
        notes,
        labelStatistics: await summarizeDegrees(session, { table, key }, labels.length, temporaryDirectory),
      };
    },
  );
  const { labels, labelStatistics, notes } = summary;
  return {
    graph: {
      name,
      vertexTable: table.name,
      key: key.name,
      labels,
      labelStatistics,
      edgeFile: join(directory, EDGE_FILE),
    },
    loadMs,
    notes: notes.map((note) => `graph "${name}": ${note}`),
  };
}

/** Writes the degree file, and returns each label's statistics. */
async function summarizeDegrees(
  session: DuckDBSession,
  { table, key }: Vertices,
  labelCount: number,
  temporaryDirectory: string,
): Promise<LabelStatistics[]> {
  const edges = formatParquetScan([join(temporaryDirectory, EDGE_FILE)]);
  const edgeCounts = new Array<number>(labelCount).fill(0);
  let totalEdgeCount = 0;
  const countSql = `SELECT label, count(*) AS count FROM ${edges} GROUP BY label`;
  for (const { label, count } of await session.records<{ label: number; count: number }>(countSql)) {
    edgeCounts[label] = count;
    totalEdgeCount += count;
  }
  const [sources, targets] = [new Int32Array(totalEdgeCount), new Int32Array(totalEdgeCount)];
  let offset = 0;
  for await (const { vectors, rowCount } of session.stream(`SELECT source_row, target_row FROM ${edges}`)) {
    sources.set(vectors[0] as ArrayLike<number>, offset);
    targets.set(vectors[1] as ArrayLike<number>, offset);
    offset += rowCount;
  }

  const vertexIdsByRow = new Int32Array(table.rowCount);
  const degrees: LabelDegrees[] = [];
  let end = 0;
  const statistics = edgeCounts.map((edgeCount, label): LabelStatistics => {
    end += edgeCount;
    const graph = buildLabelGraph(
      sources.subarray(end - edgeCount, end),
      targets.subarray(end - edgeCount, end),
      vertexIdsByRow,
    );
    degrees.push(computeLabelDegrees(label, graph));
    const symmetric = graph.adjacency.IN === graph.adjacency.OUT;
    const OUT = computeDegreeStatistics(graph.adjacency.OUT, table.rowCount);
    const [IN, BOTH] = [graph.adjacency.IN, graph.adjacency.BOTH].map((adjacency) =>
      symmetric ? OUT : computeDegreeStatistics(adjacency, table.rowCount),
    );
    return { edgeCount, symmetric, degrees: { OUT, IN, BOTH } };
  });
  const keys = session.stream(
    `SELECT ${quoteIdentifier(key.storedName)} FROM ${formatParquetScan([table.file])}`,
  );
  await writeDegrees(join(temporaryDirectory, DEGREE_FILE), degrees, keys, table.rowCount);
  return statistics;
}
