import {
  type Dataset,
  getGraph,
  getStoredColumn,
  getTable,
  type StoredColumn,
  type Table,
} from '../../catalog/dataset.ts';
import { getPassThroughColumn, hasColumn } from '../../plan/build.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { getOutputName } from '../expand-outputs.ts';

export interface BaseColumn {
  readonly table: Table;
  readonly column: StoredColumn;
}

/** Traces the column `name` of `node` to its base table column. Undefined for a computed or `input` column. */
export function findBaseColumn(node: PlanNode, name: string, dataset: Dataset): BaseColumn | undefined {
  switch (node.kind) {
    case 'scan':
      return createBaseColumn(getTable(dataset, node.table), name);
    case 'unnest':
    case 'window':
      return hasColumn(node.input, name) ? findBaseColumn(node.input, name, dataset) : undefined;
    case 'expand':
      if (hasColumn(node.input, name)) return findBaseColumn(node.input, name, dataset);
      return name === getOutputName(node, 'end')
        ? findBaseColumn(node.edges, node.edgeColumns.target, dataset)
        : undefined;
    case 'traversal':
      return name === node.distanceAs
        ? undefined
        : createBaseColumn(getVertexTable(node.graph, dataset), name);
    case 'input':
    case 'values':
      return undefined;
    case 'filter':
    case 'sort':
    case 'undirected':
      return findBaseColumn(node.input, name, dataset);
    case 'project': {
      const inputColumn = getPassThroughColumn(node, name);
      return inputColumn === undefined ? undefined : findBaseColumn(node.input, inputColumn, dataset);
    }
    case 'aggregate':
      return node.groupBy.includes(name) ? findBaseColumn(node.input, name, dataset) : undefined;
    case 'join':
      if (hasColumn(node.left, name)) return findBaseColumn(node.left, name, dataset);
      return node.joinType === 'mark' ? undefined : findBaseColumn(node.right, name, dataset);
    case 'union':
      return findBaseColumn(node.inputs[0], name, dataset);
  }
}

export function getVertexTable(graph: string, dataset: Dataset): Table {
  return getTable(dataset, getGraph(dataset, graph).vertexTable);
}

/** Whether engines have an index on `base`: it is a primary key, a vertex key or a declared reference. */
export function isIndexed(base: BaseColumn | undefined, dataset: Dataset): boolean {
  if (!base) return false;
  const { table, column } = base;
  if (table.primaryKey.length === 1 && table.primaryKey[0] === column.name) return true;
  if (table.references.some((reference) => reference.column === column.name)) return true;
  for (const graph of dataset.graphs.values()) {
    if (graph.vertexTable === table.name && graph.key === column.name) return true;
  }
  return false;
}

function createBaseColumn(table: Table, name: string): BaseColumn {
  return { table, column: getStoredColumn(table, name) };
}
