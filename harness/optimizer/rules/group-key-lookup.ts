import { getTable } from '../../catalog/dataset.ts';
import { getColumnNames } from '../../common/values.ts';
import { createProjection } from '../../frontend/binder/relations.ts';
import { getPassThroughColumn, hasColumn, selectColumns } from '../../plan/build.ts';
import { createColumnReference } from '../../plan/expression.ts';
import type { AggregateNode, PlanNode, ScanNode } from '../../plan/nodes.ts';
import { getColumn, getInputs, withInputs } from '../../plan/walk.ts';
import { estimateRows } from '../cardinality/rows.ts';
import type { OptimizerContext } from '../context.ts';
import { rewriteWithSharing } from '../rewrite.ts';

/** Fewer bytes of a group's keys cost less to carry than to look up. */
const MIN_LOOKED_UP_BYTES = 64;
const MIN_GROUP_COUNT = 1000;

interface ScanColumn {
  readonly scan: ScanNode;
  /** The input indexes that lead to `scan`, which tell two uses of a shared node apart. */
  readonly path: string;
  readonly column: string;
}

/**
 * Under a limit, groups by a table's primary key without its other wide columns, and looks those up afterwards. Top-k
 * pushdown then limits the groups before the lookup.
 */
export function lookUpGroupKeys(root: PlanNode, context: OptimizerContext): PlanNode {
  return rewriteWithSharing(root, (node, sharedNodes) => {
    const rewriteInput = (parent: PlanNode & { kind: 'sort' | 'project' }): PlanNode => {
      const { input } = parent;
      if (sharedNodes.has(input)) return parent;
      if (input.kind === 'project') return withInputs(parent, [rewriteInput(input)]);
      return input.kind === 'aggregate' ? withInputs(parent, [addLookup(input, context)]) : parent;
    };
    return node.kind === 'sort' && node.limit !== undefined ? rewriteInput(node) : node;
  });
}

function addLookup(node: AggregateNode, { dataset }: OptimizerContext): PlanNode {
  const sources = node.groupBy.flatMap((name) => {
    const source = findScanColumn(node.input, name);
    return source ? [{ ...source, name }] : [];
  });
  for (const key of sources) {
    const { primaryKey, schema: columns } = getTable(dataset, key.scan.table);
    if (primaryKey.length !== 1 || primaryKey[0] !== key.column) continue;
    const dependents = sources.filter(({ path, column }) => path === key.path && column !== key.column);
    const usedColumns = columns.filter(({ name }) => dependents.some(({ column }) => column === name));
    const byteCount = usedColumns.reduce((total, { statistics }) => total + statistics.width, 0);
    if (byteCount < MIN_LOOKED_UP_BYTES || estimateRows(node, dataset) < MIN_GROUP_COUNT) continue;

    const isRetained = (name: string): boolean => !dependents.some((dependent) => dependent.name === name);
    const left = {
      ...node,
      groupBy: node.groupBy.filter(isRetained),
      schema: node.schema.filter(({ name }) => isRetained(name)),
    };
    let keyName = key.name;
    while (hasColumn(node, keyName)) keyName += '_key';
    const right = createProjection(
      { ...key.scan },
      [{ ...key, name: keyName }, ...dependents].map(({ name, column }) => [
        name,
        createColumnReference(getColumn(key.scan, column)),
      ]),
    );
    const keys = [{ left: key.name, right: keyName }];
    const join: PlanNode = {
      kind: 'join',
      joinType: 'left',
      left,
      right,
      keys,
      schema: [...left.schema, ...right.schema],
    };
    return selectColumns(join, getColumnNames(node.schema), node.origin);
  }
  return node;
}

function findScanColumn(node: PlanNode, name: string | undefined, path = ''): ScanColumn | undefined {
  if (name === undefined) return undefined;
  if (node.kind === 'scan') return { scan: node, path, column: name };
  if (node.kind === 'project') return findScanColumn(node.input, getPassThroughColumn(node, name), path);
  if (node.kind !== 'filter' && node.kind !== 'join') return undefined;
  const inputs = getInputs(node);
  const index = inputs.findIndex((input) => hasColumn(input, name));
  return index < 0 ? undefined : findScanColumn(inputs[index], name, `${path}${index}`);
}
