import { basename } from 'node:path';
import {
  type Dataset,
  getStoredColumn,
  getTable,
  ROW_ID_STORED_NAME,
  type StoredColumn,
  type Table,
} from '../../catalog/dataset.ts';
import { getColumnShape } from '../../codegen/cypher/field.ts';
import {
  computeLayoutKey,
  getEdgeType,
  listRelationshipTables,
  listTableLayouts,
} from '../../codegen/cypher/layout.ts';
import {
  formatTableSql,
  getRelationshipRowsSql,
  getStoredValueSql,
} from '../../codegen/cypher/stored-rows.ts';
import type { Storage } from '../../codegen/cypher/syntax.ts';
import { getCodeDigest } from '../../common/code-digest.ts';
import { computeCacheKey } from '../../common/hash.ts';
import { formatParquetScan } from '../../ingest/readers/scan-sql.ts';
import { ROW_ID } from '../../plan/nodes.ts';

const LOADER_MODULES = ['./load', './import-files'];

const prefixes = new WeakMap<Dataset, string>();

/** The nodes of one label, or the relationships of one type. */
export interface ElementRows {
  readonly name: string;
  readonly properties: readonly { readonly name: string; readonly storage: Storage }[];
  /** DuckDB's SELECT of row numbers, and then of the properties as `p0`, `p1`, ... */
  readonly select: string;
}

/** Its row number is `id`. */
export interface NodeRows extends ElementRows {
  readonly table: Table;
}

/** Its row numbers are `source` in `from` and `target` in `to`. */
export interface RelationshipRows extends ElementRows {
  readonly from: Table;
  readonly to: Table;
}

/**
 * The name prefix of every object that the harness creates on a server for this dataset. It is also the label of the
 * marker node, which identifies the data as the harness's and records whether the load completed.
 */
export function getDatasetPrefix(dataset: Dataset): string {
  let prefix = prefixes.get(dataset);
  if (prefix === undefined) {
    const digests = LOADER_MODULES.map((module) => getCodeDigest(import.meta.url, module));
    prefix = `hifun_${computeCacheKey([basename(dataset.folder), computeLayoutKey(dataset), ...digests]).slice(0, 12)}`;
    prefixes.set(dataset, prefix);
  }
  return prefix;
}

/** Prefixes the stored names of `dataset`, since all users of a server may share one database. */
export function prefixStoredNames(dataset: Dataset): Dataset {
  const addPrefix = <Stored extends { storedName: string }>(
    entries: ReadonlyMap<string, Stored>,
  ): Map<string, Stored> =>
    new Map(
      [...entries].map(([name, entry]) => [
        name,
        { ...entry, storedName: `${getDatasetPrefix(dataset)}_${entry.storedName}` },
      ]),
    );
  return { ...dataset, tables: addPrefix(dataset.tables), graphs: addPrefix(dataset.graphs) };
}

/** Omits the columns that exceed 64 bits. `items` read the table `alias`. */
function selectProperties(
  table: Table,
  columns: readonly StoredColumn[],
  alias: string,
): Pick<ElementRows, 'properties'> & { items: string[] } {
  const getColumnStorage = ({ name }: StoredColumn): Storage => getColumnShape(table, name).storage;
  const storedColumns = columns.filter((column) => getColumnStorage(column) !== 'wide');
  return {
    properties: storedColumns.map((column) => ({
      name: column.storedName,
      storage: getColumnStorage(column),
    })),
    items: storedColumns.map((column, index) => `${getStoredValueSql(column, alias)} AS p${index}`),
  };
}

export function listNodeRows(dataset: Dataset): NodeRows[] {
  return listTableLayouts(dataset).flatMap(({ table, endpoints, properties: columns }) => {
    if (endpoints) return [];
    const { properties, items } = selectProperties(table, columns, 'node');
    const select = `SELECT ${ROW_ID_STORED_NAME} AS id, ${items.join(', ')} FROM ${formatTableSql(table, 'node')}`;
    return { table, name: table.storedName, properties, select };
  });
}

export function listRelationshipRows(dataset: Dataset): RelationshipRows[] {
  const tables = listRelationshipTables(dataset).map((relationships) => {
    const { properties, items } = selectProperties(relationships.table, relationships.properties, 'edge');
    const [from, to] = relationships.endpoints.map(({ nodes }) => nodes);
    const select = `${getRelationshipRowsSql(relationships, (nodes) => getStoredColumn(nodes, ROW_ID), items)} ORDER BY 1`;
    return { name: relationships.type, from, to, properties, select };
  });
  const edges = [...dataset.graphs.values()].flatMap((graph) =>
    graph.labels.map((_, index) => {
      const vertices = getTable(dataset, graph.vertexTable);
      const select = `SELECT source_row::BIGINT AS source, target_row::BIGINT AS target FROM ${formatParquetScan([graph.edgeFile])}
        WHERE label = ${index} AND source_row <> target_row`;
      return { name: getEdgeType(graph, index), from: vertices, to: vertices, properties: [], select };
    }),
  );
  return [...edges, ...tables];
}
