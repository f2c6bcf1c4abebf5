import { sumSimple } from 'simple-statistics';
import type { Graph, Table } from '../catalog/dataset.ts';
import { InputError } from '../common/errors.ts';
import { computeCacheKey } from '../common/hash.ts';
import { resolveCachePath } from '../common/paths.ts';
import { getCatalogDigest } from './cache-entries.ts';
import type { DatasetDefinition } from './dataset-definition.ts';
import { storeGraph } from './graphs/store-graph.ts';
import { IngestContext } from './ingest-context.ts';
import type { OpenedDataset, OpenOptions } from './opened-dataset.ts';
import { buildPropertyGraph } from './property-graph/build-graph.ts';
import { createStoredNames } from './stored-names.ts';
import { validateReferences } from './tables/dangling-values.ts';
import { loadTables } from './tables/load-tables.ts';

/** Serializable, so that it can be stored in a memo. */
export interface PreparedDataset extends Omit<OpenedDataset, 'absent' | 'inputs'> {
  readonly absent: DatasetDefinition['absent'];
}

/** Loads the tables and graphs into the cache. Each is a separate entry, so an edit rebuilds only those it affects. */
export async function prepareDataset(
  datasetDefinition: DatasetDefinition,
  options: OpenOptions,
): Promise<PreparedDataset> {
  const ingestContext = new IngestContext(datasetDefinition, options);
  try {
    const loadedTables = await loadTables(ingestContext);
    const entries: { loadMs: number; notes: readonly string[] }[] = [...loadedTables.values()];
    const graphs = new Map<string, Graph>();
    const graphNames = createStoredNames([...datasetDefinition.graphs.keys()]);
    const absent = new Map(datasetDefinition.absent);
    for (const [index, [name, descriptor]] of [...datasetDefinition.graphs].entries()) {
      try {
        const storedGraph = await storeGraph(ingestContext, name, descriptor, loadedTables);
        graphs.set(name, { ...storedGraph.graph, storedName: graphNames[index] });
        entries.push(storedGraph);
      } catch (error) {
        const isDangling = error instanceof InputError && error.code === 'dangling_edge';
        if (!isDangling || !datasetDefinition.optionalGraphs?.includes(name)) throw error;
        absent.set(name, `graph "${name}" is absent, since the files are incomplete: ${error.reason}`);
      }
    }
    const propertyGraph = await buildPropertyGraph(ingestContext, loadedTables, graphs);
    entries.push(...propertyGraph.mappedTables, { loadMs: 0, notes: propertyGraph.notes });
    const tables = new Map<string, Table>();
    for (const { table } of [...loadedTables.values(), ...propertyGraph.mappedTables])
      tables.set(table.name, await validateReferences(ingestContext, table, loadedTables));
    const { viewScripts = [] } = datasetDefinition;
    const declaredTables = [...loadedTables].filter(([, { table }]) => !table.isInternal);
    // The dataset name is excluded: it may be a directory name, which differs between copies of the same data.
    const fingerprint = computeCacheKey([
      declaredTables.map(([name, { table, contentHash }]) => [
        name,
        contentHash,
        table.primaryKey,
        table.references,
      ]),
      [...datasetDefinition.graphs],
      ...(datasetDefinition.propertyGraph ? [datasetDefinition.propertyGraph] : []),
      ...viewScripts.map(({ text }) => text),
    ]);
    const tableOrigins = declaredTables.map(([name, { table, contentHash, loadMs }]) => [
      name,
      { contentHash, rowCount: table.rowCount, loadMs },
    ]);
    const files = datasetDefinition.tables.flatMap(({ source }) => ('files' in source ? source.files : []));
    return {
      name: datasetDefinition.name,
      tables,
      graphs,
      propertyGraph: propertyGraph.graph,
      ...(viewScripts.length > 0 && { viewScripts }),
      absent: new Map([...propertyGraph.absent, ...absent]),
      fingerprint,
      provenance: datasetDefinition.provenance,
      folder: resolveCachePath('datasets', computeCacheKey([fingerprint, getCatalogDigest()])),
      origin: {
        source: datasetDefinition.source,
        generator: datasetDefinition.generator,
        files: datasetDefinition.generator ? [] : [...new Set(files)],
        tables: Object.fromEntries(tableOrigins),
        loadMs: sumSimple(entries.map(({ loadMs }) => loadMs)),
        notes: entries.flatMap(({ notes }) => notes),
      },
    };
  } finally {
    ingestContext.close();
  }
}
