// Which subplans one MATCH can compute.
import { getTable } from '../../catalog/dataset.ts';
import { getPassThroughColumn, hasColumn, lowerUndirected } from '../../plan/build.ts';
import { collectReferencedColumns } from '../../plan/expression.ts';
import type { PlanNode, UndirectedNode } from '../../plan/nodes.ts';
import { rewritePlan } from '../../plan/walk.ts';
import type { Target } from './context.ts';
import { getTableLayout } from './layout.ts';

/** Whether one MATCH can give the node's rows. A join on computed keys alone would be a cross product in it. */
export function isPattern(node: PlanNode): boolean {
  switch (node.kind) {
    case 'join': {
      const { joinType, left, right, keys } = node;
      return (
        joinType === 'inner' &&
        isPattern(left) &&
        isPattern(right) &&
        (keys.length === 0 ||
          keys.some((key) => isStoredColumn(left, key.left) && isStoredColumn(right, key.right)))
      );
    }
    case 'filter':
    case 'project':
    case 'undirected':
      return isPattern(node.input);
    default:
      return node.kind === 'scan';
  }
}

/** Whether the column `name` of `pattern` is a column of a table. */
export function isStoredColumn(pattern: PlanNode, name: string): boolean {
  switch (pattern.kind) {
    case 'join':
      return isStoredColumn(hasColumn(pattern.left, name) ? pattern.left : pattern.right, name);
    case 'project': {
      const column = getPassThroughColumn(pattern, name);
      return column !== undefined && isStoredColumn(pattern.input, column);
    }
    case 'filter':
    case 'undirected':
      return isStoredColumn(pattern.input, name);
    default:
      return true;
  }
}

/** Replaces each `undirected` node that is not an undirected relationship by its union. */
export function lowerUndirectedNodes(plan: PlanNode, target: Target): PlanNode {
  return rewritePlan(plan, (node) =>
    node.kind === 'undirected' && !isUndirectedRelationship(node, target) ? lowerUndirected(node) : node,
  );
}

/** Whether `node` swaps the endpoints of an edge table, which nothing below it reads or repeats. */
function isUndirectedRelationship(node: UndirectedNode, { dataset, loopTypes }: Target): boolean {
  let columns: (string | undefined)[] = [node.source, node.target];
  let { input } = node;
  for (; input.kind === 'filter' || input.kind === 'project'; input = input.input) {
    const current = input;
    const expressions =
      current.kind === 'filter'
        ? [current.predicate]
        : current.expressions.filter((_, index) => !columns.includes(current.schema[index].name));
    if (current.kind === 'project')
      columns = columns.map((name) => name && getPassThroughColumn(current, name));
    const readColumns = expressions.flatMap((expression) => [...collectReferencedColumns(expression)]);
    if (readColumns.some((name) => columns.includes(name))) return false;
  }
  if (input.kind !== 'scan') return false;
  const { table, endpoints } = getTableLayout(dataset, getTable(dataset, input.table));
  return (
    endpoints !== undefined &&
    !loopTypes?.has(table.storedName) &&
    endpoints.every(
      ({ column, targetTable, targetColumn }) =>
        columns.includes(column) &&
        targetTable === endpoints[0].targetTable &&
        targetColumn === endpoints[0].targetColumn,
    )
  );
}
