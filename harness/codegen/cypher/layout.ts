// How a dataset is stored as a graph. A row of an edge table is a relationship, and any other row is a node, with a
// relationship for each reference. Stored names hold only letters, digits and `_`, so the names made here are unique.
import {
  type Dataset,
  type Graph,
  getStoredColumn,
  getTable,
  type StoredColumn,
  type Table,
} from '../../catalog/dataset.ts';
import { computeCacheKey } from '../../common/hash.ts';
import type { Reference } from '../../plan/dataset-schema.ts';
import { ROW_ID } from '../../plan/nodes.ts';
import type { EdgeEndpoint } from '../../plan/property-graph.ts';

export interface TableLayout {
  readonly table: Table;
  /** For a table of relationships, its source and target. Their columns are read from the nodes. */
  readonly endpoints?: readonly Reference[];
  /** For a table of nodes, the references that are stored as relationships. */
  readonly references: readonly Reference[];
  /** The columns that are stored as properties, and `ROW_ID`. */
  readonly properties: readonly StoredColumn[];
}

const layouts = new WeakMap<Table, TableLayout>();

export function getTableLayout(dataset: Dataset, table: Table): TableLayout {
  let layout = layouts.get(table);
  if (!layout) {
    layout = computeTableLayout(dataset, table);
    layouts.set(table, layout);
  }
  return layout;
}

export function listTableLayouts(dataset: Dataset): TableLayout[] {
  return [...dataset.tables.values()].map((table) => getTableLayout(dataset, table));
}

/** A hash of the layout, which a descriptor's property graph can change while the data stays the same. */
export function computeLayoutKey(dataset: Dataset): string {
  const tables = listTableLayouts(dataset).map(({ table, endpoints = [], references }) => [
    getKeyColumn(dataset, table).name,
    endpoints,
    references,
  ]);
  return computeCacheKey(tables).slice(0, 12);
}

function computeTableLayout(dataset: Dataset, table: Table): TableLayout {
  const { vertexTables, edgeTables } = dataset.propertyGraph;
  const toReference = ({ column, vertexTable, isValidated }: EdgeEndpoint): Reference => {
    const targetColumn = vertexTables.find((vertices) => vertices.table === vertexTable)?.key as string;
    return { column, targetTable: vertexTable, targetColumn, isValidated };
  };
  const edgeEndpoints = edgeTables
    .filter((edges) => edges.table === table.name)
    .flatMap(({ source, target }) => [source, target].map(toReference))
    .filter(({ column, targetTable, targetColumn }) => targetTable !== table.name || targetColumn !== column);
  const references = [...edgeEndpoints, ...table.references].filter(
    ({ column }, index, all) => all.findIndex((other) => other.column === column) === index,
  );
  const hasNodes =
    [...dataset.graphs.values()].some(({ vertexTable }) => vertexTable === table.name) ||
    [...dataset.tables.values()].some((other) =>
      other.references.some(({ targetTable }) => targetTable === table.name),
    ) ||
    vertexTables.some((vertices) => vertices.table === table.name);
  const isEdgeTable =
    !hasNodes &&
    references.length === 2 &&
    references.every(
      ({ column, isValidated }) => isValidated && getStoredColumn(table, column).statistics.nullCount === 0,
    );
  const columns = [...table.schema, getStoredColumn(table, ROW_ID)];
  if (!isEdgeTable) return { table, references, properties: columns };
  const properties = columns.filter(({ name }) => references.every(({ column }) => column !== name));
  return { table, endpoints: references, references: [], properties };
}

/** The type of the relationships from the rows of `table` to the rows that `column` refers to. */
export function getReferenceType(table: Table, column: string): string {
  return `${table.storedName}/${getStoredColumn(table, column).storedName}`;
}

/** The relationship type of one label's edges, for traversals. Self-loops are omitted, since they change no distance. */
export function getEdgeType(graph: Graph, labelIndex: number): string {
  return `${graph.storedName}#${labelIndex}`;
}

/** The indexed column that identifies a table's nodes. */
export function getKeyColumn(dataset: Dataset, table: Table): StoredColumn {
  for (const graph of dataset.graphs.values()) {
    if (graph.vertexTable === table.name) return getStoredColumn(table, graph.key);
  }
  const key = table.schema.find(
    ({ name, type, statistics }) =>
      (type.kind === 'integer' || type.kind === 'string') &&
      statistics.nullCount === 0 &&
      isUnique(dataset, table, name),
  );
  return key ?? getStoredColumn(table, ROW_ID);
}

export function isUnique(dataset: Dataset, table: Table, column: string): boolean {
  return (
    column === ROW_ID ||
    (table.primaryKey.length === 1 && table.primaryKey[0] === column) ||
    dataset.propertyGraph.vertexTables.some(
      ({ table: name, key }) => name === table.name && key === column,
    ) ||
    [...dataset.graphs.values()].some(
      ({ vertexTable, key }) => vertexTable === table.name && key === column,
    ) ||
    [...dataset.tables.values()].some(({ references }) =>
      references.some(
        ({ targetTable, targetColumn }) => targetTable === table.name && targetColumn === column,
      ),
    )
  );
}

/** A relationship type, with one relationship for each row of `table` whose two columns identify nodes. */
export interface RelationshipTable {
  readonly type: string;
  readonly table: Table;
  /** The source and the target. */
  readonly endpoints: readonly { readonly reference: Reference; readonly nodes: Table }[];
  readonly properties: readonly StoredColumn[];
}

export function listRelationshipTables(dataset: Dataset): RelationshipTable[] {
  const resolveEndpoints = (references: readonly Reference[]): RelationshipTable['endpoints'] =>
    references.map((reference) => ({ reference, nodes: getTable(dataset, reference.targetTable) }));
  return listTableLayouts(dataset).flatMap(({ table, endpoints, references, properties }) => {
    if (endpoints)
      return { type: table.storedName, table, endpoints: resolveEndpoints(endpoints), properties };
    const { name: column } = getKeyColumn(dataset, table);
    const rowItself = { column, targetTable: table.name, targetColumn: column, isValidated: true };
    return references.map((reference) => ({
      type: getReferenceType(table, reference.column),
      table,
      endpoints: resolveEndpoints([rowItself, reference]),
      properties: [],
    }));
  });
}
