import type { Neo4jError } from 'neo4j-driver';
import type { Dataset } from '../../catalog/dataset.ts';
import type { Search } from '../../codegen/cypher/dialect.ts';
import { getEdgeType, getTableLayout, isUnique } from '../../codegen/cypher/layout.ts';
import { quoteName } from '../../codegen/cypher/printer.ts';
import { computeCacheKey } from '../../common/hash.ts';
import type { Resources } from '../../common/resources.ts';
import { type BaseColumn, findBaseColumn, isIndexed } from '../../optimizer/cardinality/lineage.ts';
import { collectReferencedColumns, getConjuncts } from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { listNodes } from '../../plan/walk.ts';
import type { Connection } from './connection.ts';
import { getDatasetPrefix } from './graph-rows.ts';

/** A table this small is scanned as fast as its index is searched. */
const MIN_INDEXED_ROWS = 100;
const INDEX_BUILD_TIMEOUT_SECONDS = 86_400n;
/** The Community edition's limit. */
const MAX_GDS_THREADS = 4;
const ORIENTATIONS = { OUT: 'NATURAL', IN: 'REVERSE', BOTH: 'UNDIRECTED' } as const;

export function formatProjectionName({ graph, labelIndexes, direction }: Search, owner: string): string {
  return `${graph.storedName}_${direction}_${computeCacheKey([labelIndexes, owner]).slice(0, 12)}`;
}

/** The range indexes and the projections for Graph Data Science. Each is built once, when it is first needed. */
export class Indexes {
  elapsedMs = 0;
  readonly #connection: Connection;
  readonly #dataset: Dataset;
  readonly #resources: Resources;
  readonly #builds = new Map<string, Promise<void>>();
  readonly #projections = new Set<string>();

  constructor(connection: Connection, dataset: Dataset, resources: Resources) {
    this.#connection = connection;
    this.#dataset = dataset;
    this.#resources = resources;
  }

  /** Indexes the key and reference columns. */
  async ensureDatasetIndexes(): Promise<void> {
    const dataset = this.#dataset;
    for (const table of dataset.tables.values()) {
      for (const column of table.schema) {
        const isKey = table.primaryKey[0] === column.name || isUnique(dataset, table, column.name);
        if (isKey || isIndexed({ table, column }, dataset)) await this.#ensureIndex({ table, column });
      }
    }
  }

  /** The columns that a plan joins on, or compares with a parameter. Without an index, Neo4j would scan for each value. */
  async ensurePlanIndexes(plan: PlanNode): Promise<void> {
    for (const node of listNodes(plan)) {
      for (const conjunct of node.kind === 'filter' ? getConjuncts(node.predicate) : []) {
        const isLookup =
          conjunct.kind === 'compare' &&
          conjunct.operator === '=' &&
          [conjunct.left.kind, conjunct.right.kind].sort().join() === 'column,parameter';
        const base =
          isLookup && findBaseColumn(node, [...collectReferencedColumns(conjunct)][0], this.#dataset);
        if (base) await this.#ensureIndex(base);
      }
      if (node.kind !== 'join' || node.keys.length === 0) continue;
      for (const side of ['left', 'right'] as const) {
        const columns = node.keys.flatMap(
          (key) => findBaseColumn(node[side], key[side], this.#dataset) ?? [],
        );
        const [best] = columns.sort(
          (a, b) => b.column.statistics.distinctCount - a.column.statistics.distinctCount,
        );
        if (best) await this.#ensureIndex(best);
      }
    }
  }

  ensureProjection(name: string, { graph, vertices, labelIndexes, direction }: Search): Promise<void> {
    return this.#buildOnce(name, async () => {
      if (await this.#connection.queryValue('RETURN gds.graph.exists($name)', { name })) return;
      const label = vertices.storedName;
      const types = labelIndexes.map((index) => getEdgeType(graph, index));
      // A projection fails on a label or relationship type that has never been used.
      await this.#connection.queryRows(
        'CALL db.createLabel($label) UNWIND $types AS type CALL db.createRelationshipType(type) RETURN type',
        { label, types },
      );
      const edges = Object.fromEntries(types.map((type) => [type, { orientation: ORIENTATIONS[direction] }]));
      const options = { readConcurrency: BigInt(Math.min(this.#resources.threads, MAX_GDS_THREADS)) };
      const text = 'CALL gds.graph.project($name, $label, $edges, $options) YIELD nodeCount';
      await this.#connection.queryRows(text, { name, label, edges, options });
      this.#projections.add(name);
    });
  }

  /** Projections live in the server's heap, so those that this engine has made are not left there. */
  async dropProjections(): Promise<void> {
    for (const name of this.#projections)
      await this.#connection.queryRows('CALL gds.graph.drop($name, false) YIELD graphName', { name });
  }

  async #ensureIndex({ table, column }: BaseColumn): Promise<void> {
    const { endpoints, properties } = getTableLayout(this.#dataset, table);
    if (table.rowCount < MIN_INDEXED_ROWS || properties.every(({ name }) => name !== column.name)) return;
    const [label, property] = [table.storedName, column.storedName].map(quoteName);
    const pattern = endpoints ? `()-[row:${label}]-()` : `(row:${label})`;
    const name = `${getDatasetPrefix(this.#dataset)}_${computeCacheKey([label, property])}`;
    await this.#buildOnce(name, async () => {
      await this.#connection.createIfAbsent(
        `CREATE INDEX ${name} IF NOT EXISTS FOR ${pattern} ON (row.${property})`,
      );
      const wait = this.#connection.queryRows('CALL db.awaitIndex($name, $seconds)', {
        name,
        seconds: INDEX_BUILD_TIMEOUT_SECONDS,
      });
      // An index cannot hold text of more than 8 kB. The planner then does without it.
      await wait.catch((error: Neo4jError) => {
        if (!error.code?.endsWith('IndexCreationFailed')) throw error;
      });
    });
  }

  #buildOnce(name: string, build: () => Promise<void>): Promise<void> {
    const runTimedBuild = async (): Promise<void> => {
      const startTime = performance.now();
      await build().catch((error: unknown) => {
        this.#builds.delete(name);
        throw error;
      });
      this.elapsedMs += performance.now() - startTime;
    };
    const buildPromise = this.#builds.get(name) ?? runTimedBuild();
    this.#builds.set(name, buildPromise);
    return buildPromise;
  }
}
