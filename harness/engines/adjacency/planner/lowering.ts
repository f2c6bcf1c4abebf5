import { type Dataset, getTable } from '../../../catalog/dataset.ts';
import { DOUBLE, getColumnNames } from '../../../common/values.ts';
import { createAggregate } from '../../../plan/aggregates.ts';
import { getPassThroughColumn, hasColumn, selectColumns } from '../../../plan/build.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  createLiteral,
  type Expression,
} from '../../../plan/expression.ts';
import type {
  AggregateCall,
  AggregateNode,
  JoinNode,
  PlanNode,
  UndirectedNode,
} from '../../../plan/nodes.ts';
import { getDomain, getKeyColumn, isSameDomain, type RowSource } from '../storage/structures.ts';

/** Whether a node with several readers is cheaper to repeat than to materialize: it only renames a table's rows. */
export function isInlined(node: PlanNode): boolean {
  if (node.kind === 'project' || node.kind === 'filter' || node.kind === 'undirected')
    return isInlined(node.input);
  return node.kind === 'scan';
}

/** Whether `node` takes its column `name` from an input or a stored row, and so can look up a given value of it. */
export function canShareVariable(node: PlanNode, name: string): boolean {
  switch (node.kind) {
    case 'project':
      return getPassThroughColumn(node, name) !== undefined;
    case 'join':
      return (
        node.joinType === 'inner' ||
        node.joinType === 'full' ||
        hasColumn(node.joinType === 'right' ? node.right : node.left, name)
      );
    case 'aggregate':
      return node.groupBy.includes(name) || node.calls.every(({ func }) => func !== 'avg');
    case 'values':
      return node.rows.length !== 1;
    default:
      return true;
  }
}

/** A right or full join in terms of left and anti joins. */
export function lowerOuterJoin(node: JoinNode): PlanNode {
  const { left, right, schema } = node;
  const keys = node.keys.map((key) => ({ ...key, left: key.right, right: key.left }));
  const swapped = { ...node, left: right, right: left, keys };
  if (node.joinType === 'right')
    return selectColumns(
      { ...swapped, joinType: 'left', schema: [...right.schema, ...left.schema] },
      getColumnNames(schema),
    );
  const unmatchedRows: PlanNode = {
    kind: 'project',
    input: { ...swapped, joinType: 'anti', schema: right.schema },
    expressions: [
      ...left.schema.map(({ type }) => createLiteral(null, type)),
      ...right.schema.map(createColumnReference),
    ],
    schema,
  };
  return { kind: 'union', inputs: [{ ...node, joinType: 'left' }, unmatchedRows], schema };
}

/** Replaces each average by a sum and a count, which threads can merge. */
export function lowerAverages({ input, groupBy, calls, schema }: AggregateNode): PlanNode {
  const partialCalls = calls.map((call): AggregateCall[] =>
    call.func === 'avg'
      ? [
          { ...call, func: 'sum' },
          { func: call.distinct ? 'count_distinct' : 'count', column: call.column },
        ]
      : [call],
  );
  const aggregate = createAggregate(input, groupBy, partialCalls.flat());
  const columns = aggregate.schema.map(createColumnReference);
  const keys = columns.splice(0, groupBy.length);
  const results = partialCalls.map(({ length }): Expression => {
    const operands = columns.splice(0, length);
    if (length === 1) return operands[0];
    const [left, right] = operands.map(
      (operand): Expression =>
        operand.type.kind === 'double' ? operand : { kind: 'cast', operand, type: DOUBLE },
    );
    return { kind: 'arithmetic', operator: '/', left, right, type: DOUBLE };
  });
  return { kind: 'project', input: aggregate, expressions: [...keys, ...results], schema };
}

/**
 * The stored rows in both directions, if they can replace the scan below `node`: only renames and filters lie between,
 * which treat a row and its reverse alike. A reference is left to a union, since one of its directions needs no index.
 * `boundColumns` must be stored too, since a projection is materialized to look up a column that it computes.
 */
export function matchUndirectedSource(
  node: UndirectedNode,
  boundColumns: readonly string[],
  dataset: Dataset,
): RowSource | undefined {
  let storedColumns = [node.source, node.target, ...boundColumns];
  let endpoints = storedColumns.slice(0, 2);
  let otherColumns = getColumnNames(node.schema).filter((name) => !endpoints.includes(name));
  for (let input = node.input; ; input = input.input) {
    if (input.kind === 'scan') {
      const { table } = input;
      const [source, target] = endpoints.toSorted();
      const isSupported =
        source !== target &&
        !otherColumns.some((name) => endpoints.includes(name)) &&
        !endpoints.includes(getKeyColumn(getTable(dataset, table))) &&
        isSameDomain(getDomain(dataset, table, source), getDomain(dataset, table, target));
      return isSupported ? { table, undirected: [source, target] } : undefined;
    }
    if (input.kind === 'filter') otherColumns.push(...collectReferencedColumns(input.predicate));
    else if (input.kind === 'project') {
      const project = input;
      const renamed = storedColumns.map((name) => getPassThroughColumn(project, name));
      if (renamed.includes(undefined)) return undefined;
      storedColumns = renamed as string[];
      endpoints = storedColumns.slice(0, 2);
      otherColumns = otherColumns.flatMap((name) => [
        ...collectReferencedColumns(project.expressions[getColumnNames(project.schema).indexOf(name)]),
      ]);
    } else return undefined;
  }
}
