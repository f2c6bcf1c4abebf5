import type { HifunError } from '../common/errors.ts';
import type { Column, Schema } from '../common/values.ts';
import type { EdgeEndpoint, PropertyGraph } from './property-graph.ts';

/** `column` holds values of `targetColumn`, which is unique in `targetTable` and has the same type. */
export interface Reference {
  readonly column: string;
  readonly targetTable: string;
  readonly targetColumn: string;
  /** Every non-NULL value is in `targetColumn`. It holds for the stored data, and updates can invalidate it. */
  readonly isValidated?: boolean;
}

export interface TableColumn extends Column {
  /** Stored only for the property graph. Queries over tables do not see it. */
  readonly isHidden?: boolean;
}

export interface TableSchema {
  readonly name: string;
  readonly schema: readonly TableColumn[];
  /** Empty for a table without a key. */
  readonly primaryKey: readonly string[];
  readonly references: readonly Reference[];
  /** Derived for the property graph, and so not part of the dataset's fingerprint or of listings. */
  readonly isInternal?: boolean;
  /** Used only in error messages. */
  readonly rowCount?: number;
}

export interface GraphSchema {
  readonly name: string;
  readonly vertexTable: string;
  /** An integer or string column of the vertex table, unique and never NULL. */
  readonly key: string;
  readonly labels: readonly string[];
}

/** What a query is checked against. */
export interface DatasetSchema {
  readonly name: string;
  readonly tables: ReadonlyMap<string, TableSchema>;
  readonly graphs: ReadonlyMap<string, GraphSchema>;
  /** What Cypher queries read. */
  readonly propertyGraph: PropertyGraph;
  /** Views that SQL queries can read, in a form that only the SQL front end knows. */
  readonly views?: ReadonlyMap<string, unknown>;
  /** Declared tables, graphs, labels and edge types that are missing, each with the error to throw when a query uses it. */
  readonly absent: ReadonlyMap<string, HifunError>;
}

/** `dataset` without the facts that hold only for the stored data, for plans that must stay correct under updates. */
export function omitDataConstraints<Dataset extends DatasetSchema>(dataset: Dataset): Dataset {
  const tables = [...dataset.tables].map(([name, table]) => {
    const references = table.references.map((reference) => ({ ...reference, isValidated: false }));
    return [name, { ...table, references }] as const;
  });
  const omitFacts = ({ column, vertexTable }: EdgeEndpoint): EdgeEndpoint => ({ column, vertexTable });
  const edgeTables = dataset.propertyGraph.edgeTables.map((edges) => ({
    ...edges,
    source: omitFacts(edges.source),
    target: omitFacts(edges.target),
  }));
  return {
    ...dataset,
    views: dataset.views,
    tables: new Map(tables),
    propertyGraph: { ...dataset.propertyGraph, edgeTables },
  };
}

const visibleSchemas = new WeakMap<TableSchema, Schema>();

/** The columns of `SELECT *`, as names and types only. */
export function getVisibleSchema(table: TableSchema): Schema {
  let schema = visibleSchemas.get(table);
  if (!schema) {
    schema = table.schema.filter(({ isHidden }) => !isHidden).map(({ name, type }) => ({ name, type }));
    visibleSchemas.set(table, schema);
  }
  return schema;
}

/** Whether each non-NULL value of `table.column` matches exactly one row of the target, as a reference or an endpoint. */
export function isValidatedForeignKey(
  { tables, propertyGraph }: DatasetSchema,
  table: string,
  { column, targetTable, targetColumn }: Reference,
): boolean {
  const isReference = tables
    .get(table)
    ?.references.some(
      (reference) =>
        reference.isValidated &&
        reference.column === column &&
        reference.targetTable === targetTable &&
        reference.targetColumn === targetColumn,
    );
  if (isReference) return true;
  return (
    propertyGraph.vertexTables.some(
      (vertices) => vertices.table === targetTable && vertices.key === targetColumn,
    ) &&
    propertyGraph.edgeTables.some(
      (edges) =>
        edges.table === table &&
        [edges.source, edges.target].some(
          (endpoint) =>
            endpoint.isValidated && endpoint.column === column && endpoint.vertexTable === targetTable,
        ),
    )
  );
}
