import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ensureCachedStore } from '../../catalog/cached-store.ts';
import {
  type Dataset,
  type Graph,
  getStoredColumn,
  getTable,
  type StoredColumn,
  type Table,
} from '../../catalog/dataset.ts';
import { getColumnShape } from '../../codegen/cypher/field.ts';
import {
  computeLayoutKey,
  getEdgeType,
  getKeyColumn,
  listRelationshipTables,
  listTableLayouts,
  type RelationshipTable,
  type TableLayout,
} from '../../codegen/cypher/layout.ts';
import { quoteName, quoteText } from '../../codegen/cypher/printer.ts';
import {
  formatTableSql,
  getRelationshipRowsSql,
  getStoredValueSql,
} from '../../codegen/cypher/stored-rows.ts';
import { getCodeDigest } from '../../common/code-digest.ts';
import { getErrorMessage, HifunError } from '../../common/errors.ts';
import type { Resources } from '../../common/resources.ts';
import { type DuckDBSession, withSession } from '../../duckdb/session.ts';
import { escapeGlob, formatParquetScan } from '../../ingest/readers/scan-sql.ts';
import { getTypeName } from './constants.ts';
import { Database, LADYBUG_VERSION } from './database.ts';
import { writeParquet } from './parquet.ts';
import { type AuxiliaryTable, findRareLabels, getAuxiliaryTableName } from './search-forms.ts';

const DATABASE_FILE = 'graph.lbdb';
const FACTS_FILE = 'facts.json';

/**
 * Builds a database in the dataset's cache directory `name` on first use, with the `facts` that `load` returns. It is only
 * read after that, so processes can share it.
 */
export async function ensureDatabase<Facts>(
  dataset: Dataset,
  name: string,
  resources: Resources,
  load: (database: Database, temporaryDirectory: string) => Promise<Facts>,
): Promise<{ file: string; facts: Facts }> {
  const directory = join(dataset.folder, `${name}-${LADYBUG_VERSION}-${getCodeDigest(import.meta.url)}`);
  await ensureCachedStore(dataset, directory, async (temporaryDirectory) => {
    const database = await Database.create(join(temporaryDirectory, DATABASE_FILE), resources);
    try {
      await writeFile(
        join(temporaryDirectory, FACTS_FILE),
        JSON.stringify(await load(database, temporaryDirectory)),
      );
    } catch (cause) {
      if (getErrorMessage(cause).includes('Maximum database size')) {
        const reason = `ladybug cannot load ${dataset.name} in the address space that it could reserve`;
        throw new HifunError('engine_failed', reason, {
          suggestion: 'Raise `ulimit -v`, or lower --memory.',
          cause,
        });
      }
      if (!getErrorMessage(cause).includes('buffer pool is full')) throw cause;
      const reason = `ladybug cannot load ${dataset.name} in ${Math.round(resources.memoryBytes / 2 ** 20)} MB`;
      const suggestion = 'Raise --memory, or resources.memoryMb in a manifest.';
      throw new HifunError('engine_failed', reason, { suggestion, cause });
    } finally {
      await database.close();
    }
  });
  return {
    file: join(directory, DATABASE_FILE),
    facts: JSON.parse(await readFile(join(directory, FACTS_FILE), 'utf8')),
  };
}

/** The database for generated statements, with the relationship types that have a self-loop. */
export async function ensureStore(
  dataset: Dataset,
  resources: Resources,
): Promise<{ file: string; loopTypes: ReadonlySet<string> }> {
  const { file, facts } = await ensureDatabase(
    dataset,
    `ladybug-${computeLayoutKey(dataset)}`,
    resources,
    (database, directory) =>
      withSession((session) => new Loader(dataset, database, session, directory).load(), { resources }),
  );
  return { file, loopTypes: new Set(facts) };
}

/** DuckDB exports each table as Parquet, and Ladybug bulk-loads it. */
class Loader {
  readonly #dataset: Dataset;
  readonly #database: Database;
  readonly #session: DuckDBSession;
  readonly #file: string;

  constructor(dataset: Dataset, database: Database, session: DuckDBSession, directory: string) {
    this.#dataset = dataset;
    this.#database = database;
    this.#session = session;
    this.#file = join(directory, 'rows.parquet');
  }

  /** Returns the edge tables that have a self-loop. */
  async load(): Promise<string[]> {
    const loopTypes: string[] = [];
    for (const layout of listTableLayouts(this.#dataset))
      if (!layout.endpoints) await this.#loadNodes(layout);
    for (const relationships of listRelationshipTables(this.#dataset))
      if (await this.#loadRelationshipTable(relationships)) loopTypes.push(relationships.type);
    for (const graph of this.#dataset.graphs.values()) await this.#loadGraph(graph);
    await rm(this.#file, { force: true });
    return loopTypes;
  }

  async #loadNodes({ table, properties }: TableLayout): Promise<void> {
    const { declarations, items } = describeProperties(table, properties, 'node');
    declarations.push(`PRIMARY KEY (${quoteName(getKeyColumn(this.#dataset, table).storedName)})`);
    await this.#loadTable(
      'NODE',
      table.storedName,
      declarations,
      `SELECT ${items.join(', ')} FROM ${formatTableSql(table, 'node')}`,
    );
  }

  /** Returns whether it is an edge table with a self-loop. */
  async #loadRelationshipTable(relationships: RelationshipTable): Promise<boolean> {
    const { type, table, endpoints, properties } = relationships;
    const [from, to] = endpoints.map(({ nodes }) => nodes.storedName);
    const { declarations, items } = describeProperties(table, properties, 'edge');
    const query = getRelationshipRowsSql(relationships, (nodes) => getKeyColumn(this.#dataset, nodes), items);
    await this.#loadTable('REL', type, [formatConnection(from, to), ...declarations], query);
    if (from !== to || properties.length === 0) return false;
    return (await this.#session.fetch(`SELECT 1 FROM (${query}) WHERE source = target LIMIT 1`)).rowCount > 0;
  }

  async #loadGraph(graph: Graph): Promise<void> {
    const vertices = getTable(this.#dataset, graph.vertexTable);
    const vertex = vertices.storedName;
    const [id, key] = [getKeyColumn(this.#dataset, vertices), getStoredColumn(vertices, graph.key)].map(
      (column) => getStoredValueSql(column, 'node'),
    );
    const rows = formatTableSql(vertices, 'node');
    const ids = `(SELECT ${id} AS id, ${key} AS key FROM ${rows})`;
    const edges = `${formatParquetScan([graph.edgeFile])} e`;
    const edgesSql =
      id === key
        ? edges
        : `(SELECT label, a.id AS source, b.id AS target FROM ${edges} JOIN ${ids} a ON e.source = a.key JOIN ${ids} b ON e.target = b.key)`;
    const loadEdges = (type: string, labels: readonly number[], hasLabel: boolean): Promise<void> =>
      this.#loadTable(
        'REL',
        type,
        [formatConnection(vertex, vertex), ...(hasLabel ? ['label INT64'] : [])],
        `SELECT source, target${hasLabel ? ', label::BIGINT' : ''} FROM ${edgesSql} WHERE label IN (${labels}) AND source <> target`,
      );
    const rareLabels = findRareLabels(graph);
    const getName = (table: AuxiliaryTable): string => getAuxiliaryTableName(graph, table);
    for (const index of graph.labels.keys())
      if (!rareLabels.has(index)) await loadEdges(getEdgeType(graph, index), [index], false);
    if (rareLabels.size > 0) await loadEdges(getName('rare'), [...rareLabels], true);

    const keyDeclaration = `key ${getTypeName(getColumnShape(vertices, graph.key).storage)}`;
    const [door, hub] = [getName('door'), getName('hub')];
    await this.#loadTable('NODE', door, [`${keyDeclaration} PRIMARY KEY`], `SELECT key FROM ${ids}`);
    await this.#loadTable('NODE', hub, ['id INT64 PRIMARY KEY'], 'SELECT 0::BIGINT AS id');
    const relationshipTables = [
      ['stay', vertex, vertex, 'id AS source, id AS target'],
      ['door-out', door, vertex, 'key AS source, id AS target'],
      ['door-in', vertex, door, 'id AS source, key AS target'],
      ['hub-out', hub, vertex, '0::BIGINT AS source, id AS target, key'],
      ['hub-in', vertex, hub, 'id AS source, 0::BIGINT AS target, key'],
    ] as const;
    for (const [table, from, to, items] of relationshipTables) {
      const declarations = [formatConnection(from, to), ...(table.startsWith('hub') ? [keyDeclaration] : [])];
      await this.#loadTable('REL', getName(table), declarations, `SELECT ${items} FROM ${ids}`);
    }
  }

  async #loadTable(
    kind: 'NODE' | 'REL',
    name: string,
    declarations: readonly string[],
    query: string,
  ): Promise<void> {
    await this.#database.run(`CREATE ${kind} TABLE ${quoteName(name)} (${declarations.join(', ')})`);
    const rowCount = await writeParquet(this.#session, query, this.#file);
    if (rowCount > 0)
      await this.#database.run(`COPY ${quoteName(name)} FROM ${quoteText(escapeGlob(this.#file))}`);
    // The buffer pool holds copied pages until a checkpoint, so without one a dataset larger than the pool cannot load.
    await this.#database.run('CHECKPOINT');
  }
}

function formatConnection(from: string, to: string): string {
  return `FROM ${quoteName(from)} TO ${quoteName(to)}`;
}

/** Ladybug's declarations of `columns`, and DuckDB's select items for them, which read the table `alias`. */
function describeProperties(
  table: Table,
  columns: readonly StoredColumn[],
  alias: string,
): { declarations: string[]; items: string[] } {
  const storages = columns.map(({ name }) => getColumnShape(table, name).storage);
  return {
    declarations: columns.map(
      ({ storedName }, index) => `${quoteName(storedName)} ${getTypeName(storages[index])}`,
    ),
    items: columns.map(
      (column, index) => `${getStoredValueSql(column, alias, storages[index] === 'wide')} AS c${index}`,
    ),
  };
}
