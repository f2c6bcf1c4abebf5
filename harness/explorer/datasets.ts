import { readDocument } from '../common/document.ts';
import { createUnknownNameError, InputError } from '../common/errors.ts';
import { resolvePackagePath } from '../common/paths.ts';
import { formatTypeName } from '../common/values.ts';
import { isDirectory } from '../ingest/layouts/find-files.ts';
import {
  DESCRIPTOR_FILE,
  isDatasetCached,
  locateDataset,
  openDataset,
  shippedDatasets,
} from '../ingest/open-dataset.ts';
import type { OpenedDataset, OpenOptions } from '../ingest/opened-dataset.ts';
import { getVisibleSchema } from '../plan/dataset-schema.ts';
import type { Properties } from '../plan/property-graph.ts';
import type { DatasetView, ElementView } from './messages.ts';
import { loadSampleQueries } from './samples.ts';

/** The generators that need no download, container or other program. The page may start only these. */
const SELF_CONTAINED_GENERATORS = ['social', 'commerce', 'road', 'wordnet'];

/** The datasets that the server was started with. The page refers to them by name and cannot open others. */
export class DatasetRegistry {
  readonly #paths: ReadonlyMap<string, string>;
  readonly #options: OpenOptions;
  readonly #openedDatasets = new Map<string, Promise<OpenedDataset>>();
  readonly #views = new Map<string, Promise<DatasetView>>();

  private constructor(paths: ReadonlyMap<string, string>, options: OpenOptions) {
    this.#paths = paths;
    this.#options = options;
  }

  /** Eagerly opens datasets that may access external resources. Empty `sources` means the available shipped ones. */
  static async create(sources: readonly string[], options: OpenOptions): Promise<DatasetRegistry> {
    const paths =
      sources.length > 0
        ? sources.map((name) => [name, locateDataset(name)] as const)
        : await listAvailableDatasets();
    const datasets = new DatasetRegistry(new Map(paths), options);
    for (const [name, path] of paths) if (await mayAccessExternalResources(path)) await datasets.open(name);
    return datasets;
  }

  get names(): string[] {
    return [...this.#paths.keys()];
  }

  /** Preloads the view of the first dataset, if that dataset is already cached. */
  async warmUp(): Promise<void> {
    const [[name, path]] = this.#paths;
    if (await isDatasetCached(path)) await this.getView(name);
  }

  /** Reads the dataset again if its files have changed, unless that could start a download or another program. */
  async open(name: string): Promise<OpenedDataset> {
    const path = this.#paths.get(name);
    if (path === undefined) throw createUnknownNameError('dataset', name, this.names);
    const previous = this.#openedDatasets.get(name);
    if (
      previous &&
      (await previous.then(() => isOutdated(path))) &&
      this.#openedDatasets.get(name) === previous
    ) {
      this.#openedDatasets.delete(name);
      this.#views.delete(name);
    }
    return memoizePromise(this.#openedDatasets, name, () => openDataset(path, this.#options));
  }

  async getView(name: string): Promise<DatasetView> {
    const dataset = await this.open(name);
    return memoizePromise(this.#views, name, () => createDatasetView(name, dataset));
  }
}

async function listAvailableDatasets(): Promise<(readonly [string, string])[]> {
  const otherNames = shippedDatasets().filter((name) => !SELF_CONTAINED_GENERATORS.includes(name));
  const available: (readonly [string, string])[] = [];
  for (const name of [...SELF_CONTAINED_GENERATORS, ...otherNames]) {
    const path = resolvePackagePath('datasets', name, DESCRIPTOR_FILE);
    if (!otherNames.includes(name) || (await isDatasetCached(path))) available.push([name, path]);
  }
  return available;
}

async function isOutdated(path: string): Promise<boolean> {
  return !(await isDatasetCached(path)) && !(await mayAccessExternalResources(path));
}

async function mayAccessExternalResources(path: string): Promise<boolean> {
  if (isDirectory(path)) return false;
  const document = await readDocument(path).catch((error: unknown) => {
    // `openDataset` reports a more specific error, for example when `path` is a data file.
    if (!(error instanceof InputError)) throw error;
  });
  const { generator, tables } = Object(document?.content);
  return generator ? !SELF_CONTAINED_GENERATORS.includes(generator.name) : !tables;
}

/** Evicts a rejected promise from `cache`, so that the next call retries. */
function memoizePromise<Value>(
  cache: Map<string, Promise<Value>>,
  key: string,
  compute: () => Promise<Value>,
): Promise<Value> {
  const value = cache.get(key) ?? compute();
  cache.set(key, value);
  value.catch(() => cache.delete(key));
  return value;
}

async function createDatasetView(name: string, dataset: OpenedDataset): Promise<DatasetView> {
  const { vertexTables, edgeTables } = dataset.propertyGraph;
  const { samples, notes } = await loadSampleQueries(dataset);
  return {
    name,
    provenance: dataset.provenance,
    notes: [...dataset.origin.notes, ...notes],
    tables: [...dataset.tables.values()]
      .filter(({ isInternal }) => !isInternal)
      .map((table) => ({
        name: table.name,
        rowCount: table.rowCount,
        columns: getVisibleSchema(table).map(({ name, type }) => ({ name, type: formatTypeName(type) })),
      })),
    graphs: [...dataset.graphs.values()].map(({ name, vertexTable, labels }) => ({
      name,
      vertexTable,
      labels,
    })),
    vertexLabels: mergeElements(
      vertexTables.flatMap(({ labels, properties }) =>
        [...labels.keys()].map((label) => ({ name: label, properties })),
      ),
    ),
    edgeTypes: mergeElements(edgeTables.map(({ type, properties }) => ({ name: type, properties }))),
    functions: await listFunctionNames(),
    samples,
  };
}

/** A label or a type can span tables, and then has the properties of all of them. */
function mergeElements(elements: readonly { name: string; properties: Properties }[]): ElementView[] {
  return [...new Set(elements.map(({ name }) => name))].map((name) => {
    const parts = elements.filter((element) => element.name === name);
    return { name, properties: [...new Set(parts.flatMap(({ properties }) => [...properties.keys()]))] };
  });
}

async function listFunctionNames(): Promise<DatasetView['functions']> {
  const [cypher, sql] = await Promise.all([
    import('../frontend/cypher/expressions/index.ts'),
    import('../frontend/sql/function-names.ts'),
  ]);
  return { cypher: cypher.FUNCTION_NAMES, sql: sql.FUNCTION_NAMES };
}
