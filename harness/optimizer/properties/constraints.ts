import { getGraph, getStoredColumn, getTable } from '../../catalog/dataset.ts';
import { getPassThroughColumn, hasColumn } from '../../plan/build.ts';
import { isValidatedForeignKey } from '../../plan/dataset-schema.ts';
import { type PlanNode, ROW_ID } from '../../plan/nodes.ts';
import type { OptimizerContext } from '../context.ts';
import { getOutputName } from '../expand-outputs.ts';

export interface TableColumn {
  readonly table: string;
  readonly column: string;
}

/** The column sets of `table` that are unique and never NULL. */
export function listTableKeys(
  table: string,
  { dataset, isMutable }: OptimizerContext,
): (readonly string[])[] {
  const { primaryKey } = getTable(dataset, table);
  if (primaryKey.length > 0 || isMutable) return primaryKey.length > 0 ? [primaryKey, [ROW_ID]] : [[ROW_ID]];
  const vertexKey = dataset.propertyGraph.vertexTables.find((vertices) => vertices.table === table)?.key;
  return vertexKey === undefined || vertexKey === ROW_ID ? [[ROW_ID]] : [[vertexKey], [ROW_ID]];
}

export function isNeverNull(node: PlanNode, name: string, context: OptimizerContext): boolean {
  return testSources(node, name, context, false, ({ table, column }) =>
    context.isMutable
      ? listTableKeys(table, context).some((key) => key.includes(column))
      : getStoredColumn(getTable(context.dataset, table), column).statistics.nullCount === 0,
  );
}

/** Whether every value of the column `name` that is not NULL occurs in `target`. */
export function isContainedIn(
  node: PlanNode,
  name: string,
  target: TableColumn,
  context: OptimizerContext,
): boolean {
  const { table: targetTable, column: targetColumn } = target;
  return testSources(
    node,
    name,
    context,
    true,
    ({ table, column }) =>
      (table === targetTable && column === targetColumn) ||
      (!context.isMutable &&
        isValidatedForeignKey(context.dataset, table, { column, targetTable, targetColumn })),
  );
}

/** Whether each value of the column `rootName` is copied from a table column that passes `test`, or is padding. */
function testSources(
  root: PlanNode,
  rootName: string,
  { dataset }: OptimizerContext,
  allowsPadding: boolean,
  test: (source: TableColumn) => boolean,
): boolean {
  const visitedColumns = new Map<PlanNode, Set<string>>();
  const visit = (node: PlanNode, name: string | undefined): boolean => {
    if (name === undefined || !hasColumn(node, name)) return false;
    const visitedNames = visitedColumns.get(node) ?? new Set();
    if (visitedNames.has(name)) return true;
    visitedColumns.set(node, visitedNames.add(name));
    switch (node.kind) {
      case 'scan':
        return test({ table: node.table, column: name });
      case 'traversal':
        return (
          name !== node.distanceAs && test({ table: getGraph(dataset, node.graph).vertexTable, column: name })
        );
      case 'input':
      case 'values':
        return false;
      case 'project':
        return visit(node.input, getPassThroughColumn(node, name));
      case 'aggregate':
        return node.groupBy.includes(name) && visit(node.input, name);
      case 'union':
        return node.inputs.every((input) => visit(input, name));
      case 'undirected':
        return (name === node.source || name === node.target ? [node.source, node.target] : [name]).every(
          (source) => visit(node.input, source),
        );
      case 'join': {
        const isLeft = hasColumn(node.left, name);
        const isPadded = node.joinType === 'full' || node.joinType === (isLeft ? 'right' : 'left');
        return (
          (allowsPadding || !isPadded) &&
          (isLeft ? visit(node.left, name) : node.joinType !== 'mark' && visit(node.right, name))
        );
      }
      case 'expand':
        if (name !== getOutputName(node, 'end')) return visit(node.input, name);
        // A path never ends at NULL.
        return (
          !allowsPadding ||
          (visit(node.edges, node.edgeColumns.target) && (node.minHops > 0 || visit(node.input, node.start)))
        );
      case 'filter':
      case 'sort':
      case 'unnest':
      case 'window':
        return visit(node.input, name);
    }
  };
  return visit(root, rootName);
}
