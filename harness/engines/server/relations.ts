import { type Dataset, type Graph, getStoredColumn, getTable, type Table } from '../../catalog/dataset.ts';
import { getEdgeTableName } from '../../codegen/sql/dialect.ts';
import { INTEGER, type Schema } from '../../common/values.ts';
import { isIndexed } from '../../optimizer/cardinality/lineage.ts';
import { ROW_ID } from '../../plan/nodes.ts';

/** A table that the SQL compiler's statements read, under its stored names. */
export interface Relation {
  readonly name: string;
  /** Parquet that has at least these columns. */
  readonly file: string;
  readonly columns: Schema;
  /** The columns of each of its natural indexes. */
  readonly indexes: readonly (readonly string[])[];
}

/** With `withRowIds`, a table's last column is its row id, which DuckDB's Parquet reader supplies. */
export function listRelations(dataset: Dataset, withRowIds = false): Relation[] {
  return [
    ...[...dataset.tables.values()].map((table) => describeTableRelation(table, dataset, withRowIds)),
    ...[...dataset.graphs.values()].map((graph) => describeEdgeRelation(graph, dataset)),
  ];
}

function describeTableRelation(table: Table, dataset: Dataset, withRowIds: boolean): Relation {
  const indexedColumns = table.schema.filter((column) => isIndexed({ table, column }, dataset));
  const key = table.primaryKey.map((name) => getStoredColumn(table, name).storedName);
  return {
    name: table.storedName,
    file: table.file,
    columns: [...table.schema, ...(withRowIds ? [getStoredColumn(table, ROW_ID)] : [])].map(
      ({ storedName, type }) => ({ name: storedName, type }),
    ),
    indexes: [...indexedColumns.map(({ storedName }) => [storedName]), ...(key.length > 1 ? [key] : [])],
  };
}

function describeEdgeRelation(graph: Graph, dataset: Dataset): Relation {
  const { type } = getStoredColumn(getTable(dataset, graph.vertexTable), graph.key);
  const isSymmetric = graph.labelStatistics.every(({ symmetric }) => symmetric);
  return {
    name: getEdgeTableName(graph),
    file: graph.edgeFile,
    columns: [
      { name: 'label', type: INTEGER },
      { name: 'source', type },
      { name: 'target', type },
    ],
    indexes: [['source', 'label', 'target'], ...(isSymmetric ? [] : [['target', 'label', 'source']])],
  };
}
