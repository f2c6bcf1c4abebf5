import type { Dataset } from '../catalog/dataset.ts';
import { findBaseColumn } from '../optimizer/cardinality/lineage.ts';
import { estimateRows, estimateSearch } from '../optimizer/cardinality/rows.ts';
import { type Expression, getOperands } from '../plan/expression.ts';
import type { JoinNode } from '../plan/nodes.ts';
import { getExpressions, getInputs } from '../plan/walk.ts';
import type { Fragment } from './decompose.ts';
import { UNBOUNDED_HOPS } from './features.ts';
import type { OperatorWork } from './profile.ts';

export function computeOperatorWork({ nodes }: Fragment, dataset: Dataset): OperatorWork {
  const work = {
    expected_hops: 0,
    expansions: 0,
    paths_expanded: 0,
    cyclic_joins: 0,
    rows_into_cycles: 0,
    rows_probed: 0,
    rows_hashed: 0,
    groups_created: 0,
    rows_unnested: 0,
    rows_windowed: 0,
    terms_evaluated: 0,
    string_bytes_read: 0,
  };
  for (const node of nodes) {
    const rowCount = estimateRows(node, dataset);
    const inputRowCounts = getInputs(node).map((input) => estimateRows(input, dataset));
    if (node.kind === 'traversal') {
      work.expected_hops += estimateSearch(node, dataset).frontiers.length - 1;
    } else if (node.kind === 'expand') {
      work.expected_hops += Math.min(node.maxHops ?? UNBOUNDED_HOPS, UNBOUNDED_HOPS);
      work.expansions++;
      work.paths_expanded += rowCount;
    } else if (node.kind === 'join') {
      work.rows_probed += Math.max(...inputRowCounts);
      work.rows_hashed += Math.min(...inputRowCounts);
      if (!closesCycle(node, dataset)) continue;
      work.cyclic_joins++;
      work.rows_into_cycles += Math.max(...inputRowCounts);
    } else if (node.kind === 'aggregate') {
      work.groups_created += rowCount;
    } else if (node.kind === 'unnest') {
      work.rows_unnested += rowCount;
    } else if (node.kind === 'window') {
      work.rows_windowed += rowCount;
    } else if (node.kind === 'filter' || node.kind === 'project') {
      work.terms_evaluated += inputRowCounts[0] * getExpressions(node).reduce(countOperators, 0);
    } else if (node.kind === 'scan') {
      for (const { name, type } of node.schema)
        if (type.kind === 'string')
          work.string_bytes_read +=
            rowCount * (findBaseColumn(node, name, dataset)?.column.statistics.width ?? 0);
    }
  }
  return work;
}

function countOperators(count: number, expression: Expression): number {
  const operands = getOperands(expression);
  return operands.reduce(countOperators, count + Number(operands.length > 0));
}

/** A join on several keys that are not one composite primary key connects its inputs twice, as in a triangle. */
function closesCycle({ keys, left, right }: JoinNode, dataset: Dataset): boolean {
  const hasCompositeKey = (side: 'left' | 'right'): boolean =>
    keys.every((key) => {
      const base = findBaseColumn(side === 'left' ? left : right, key[side], dataset);
      return (
        base?.table.primaryKey.length === keys.length && base.table.primaryKey.includes(base.column.name)
      );
    });
  return keys.length > 1 && !hasCompositeKey('left') && !hasCompositeKey('right');
}
