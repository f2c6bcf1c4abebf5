import { getTable } from '../../catalog/dataset.ts';
import { InputError } from '../../common/errors.ts';
import { resolveCachePath } from '../../common/paths.ts';
import { getDefaultResources, type Resources } from '../../common/resources.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { withSession } from '../../duckdb/session.ts';
import type { Engine } from '../../engines/engine.ts';
import type { ParsedQuery } from '../../frontend/parsed-query.ts';
import { bindQuery } from '../../frontend/query.ts';
import { FileFingerprints } from '../../ingest/file-fingerprints.ts';
import { loadDatasetDefinition } from '../../ingest/layouts/load-definition.ts';
import type { OpenedDataset } from '../../ingest/opened-dataset.ts';
import { formatParquetScan } from '../../ingest/readers/scan-sql.ts';
import { omitDataConstraints } from '../../plan/dataset-schema.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { EMPTY_PROPERTY_GRAPH } from '../../plan/property-graph.ts';
import { applyVersion1Rules } from './checkpoint-migration.ts';
import { createWatchPlan } from './lower-plan.ts';
import { createNullRow } from './operators/change-stream.ts';
import type { CircuitCatalog } from './operators/circuit.ts';
import { createLdbcTablePlan } from './sources/ldbc-message.ts';
import { type WatchedPlan, Watcher } from './watcher.ts';

export interface WatchOptions {
  /** A SQL engine that aggregates each batch. Without one, that is done in process. */
  readonly engine?: string;
  /** Settings for `engine`, as in a manifest. */
  readonly settings?: Readonly<Record<string, unknown>>;
  readonly resources?: Resources;
  /** Plug-ins to load, one of which may define `engine`. */
  readonly plugins?: readonly string[];
}

/**
 * Loads the tables that `queries` read, and returns a watcher that accepts updates. Throws for an unsupported query.
 */
export async function watch(
  dataset: OpenedDataset,
  queries: readonly ParsedQuery[],
  options: WatchOptions = {},
): Promise<Watcher> {
  const watcher = await createEmptyWatcher(dataset, bindQueries(queries, dataset), options);
  await loadTables(watcher, dataset, options.resources);
  watcher.start();
  return watcher;
}

export function bindQueries(queries: readonly ParsedQuery[], dataset: OpenedDataset): WatchedPlan[] {
  const mutableDataset = omitDataConstraints(dataset);
  return queries.map((query) => ({ id: query.id, plan: bindQuery(query, mutableDataset) }));
}

/** A watcher that stores the columns of a version 1 checkpoint, in the same order. */
export async function createVersion1Watcher(
  dataset: OpenedDataset,
  boundPlans: readonly WatchedPlan[],
): Promise<Watcher> {
  const plans = boundPlans.map(({ id, plan }) => ({ id, plan: applyVersion1Rules(plan) }));
  return new Watcher(await createCatalog(dataset, plans), plans);
}

export async function createEmptyWatcher(
  dataset: OpenedDataset,
  boundPlans: readonly WatchedPlan[],
  options: WatchOptions,
): Promise<Watcher> {
  const plans = boundPlans.map(({ id, plan }) => ({ id, plan: createWatchPlan(plan, dataset) }));
  const catalog = await createCatalog(dataset, plans);
  const inProcessWatcher = new Watcher(catalog, plans);
  // An engine may take long to start, so it starts only once the queries have been accepted.
  const engine = await openSqlEngine(dataset, options);
  return engine ? new Watcher(catalog, plans, { engine }) : inProcessWatcher;
}

export function loadTables(
  { circuit }: Watcher,
  dataset: OpenedDataset,
  resources?: Resources,
): Promise<void> {
  return withSession(
    async (session) => {
      for (const [name, table] of circuit.getTablesInLoadOrder((name) => getTable(dataset, name).rowCount)) {
        const { schema, file } = getTable(dataset, name);
        const { storedPositions } = table;
        const columns = storedPositions.map((position) => quoteIdentifier(schema[position].storedName));
        const row = createNullRow(schema.length);
        for await (const { rowCount, vectors } of session.stream(
          `SELECT ${columns.join()} FROM ${formatParquetScan([file])}`,
        )) {
          for (let rowIndex = 0; rowIndex < rowCount; rowIndex++) {
            for (let columnIndex = 0; columnIndex < storedPositions.length; columnIndex++)
              row[storedPositions[columnIndex]] = vectors[columnIndex][rowIndex];
            table.insert(row);
          }
        }
      }
    },
    { resources },
  );
}

async function createCatalog(dataset: OpenedDataset, plans: readonly WatchedPlan[]): Promise<CircuitCatalog> {
  const { source, generator } = dataset.origin;
  const { graphs, tables: tableDefinitions } = await loadDatasetDefinition(source, new FileFingerprints(), {
    parameters: generator?.parameters,
  });
  const derived = new Map<string, PlanNode | undefined>();
  for (const { name, isInternal } of dataset.tables.values()) if (isInternal) derived.set(name, undefined);
  for (const { name, source: rows } of tableDefinitions)
    if ('sql' in rows)
      derived.set(
        name,
        await createLdbcTablePlan(
          dataset,
          name,
          rows.sql,
          plans.map(({ plan }) => plan),
        ),
      );
  const tables = [...dataset.tables.values()].map(({ name, schema, primaryKey }) => {
    const vertexKey = [...dataset.graphs.values()].find(({ vertexTable }) => vertexTable === name)?.key;
    return [
      name,
      { name, schema, key: primaryKey.length === 0 && vertexKey ? [vertexKey] : primaryKey },
    ] as const;
  });
  return { tables: new Map(tables), graphs, derived };
}

async function openSqlEngine(
  dataset: OpenedDataset,
  { engine, settings, plugins, resources = getDefaultResources() }: WatchOptions,
): Promise<Engine | undefined> {
  if (engine === undefined) return undefined;
  const { loadRegistry } = await import('../../router/registry.ts');
  const definition = (await loadRegistry(plugins)).getEngine(engine);
  if (definition.role !== 'sql') throw new InputError('invalid', `engine "${engine}" is not a SQL engine`);
  // It sees only the batches, so it is given no table to load.
  const emptyDataset = {
    ...dataset,
    tables: new Map(),
    graphs: new Map(),
    propertyGraph: EMPTY_PROPERTY_GRAPH,
    fingerprint: 'empty',
    folder: resolveCachePath('datasets', 'empty'),
  };
  return definition.open(emptyDataset, { resources, settings, oneOff: true });
}
