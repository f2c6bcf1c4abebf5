import { getColumnNames } from '../../common/values.ts';
import { appendColumns } from '../../frontend/binder/relations.ts';
import { hasColumn, selectColumns } from '../../plan/build.ts';
import { collectReferencedColumns, createColumnReference, type Expression } from '../../plan/expression.ts';
import type { JoinNode, PlanNode, SortKey, SortNode } from '../../plan/nodes.ts';
import { getColumn, withInputs } from '../../plan/walk.ts';
import { findBaseColumn } from '../cardinality/lineage.ts';
import { estimateRows } from '../cardinality/rows.ts';
import type { OptimizerContext } from '../context.ts';
import { isContainedIn, isNeverNull } from '../properties/constraints.ts';
import { FunctionalDependencies, isUniqueKey } from '../properties/dependencies.ts';
import { inlineProjection, isSmallExpression, rewriteWithSharing } from '../rewrite.ts';

/** An earlier sort must discard all but this fraction of the rows. */
const MAX_RETAINED_FRACTION = 1 / 4;

/**
 * Applies a sort's limit before the joins that only look up further columns. The leading sort keys must determine all
 * the others, so that the looked-up columns break no tie.
 */
export function pushTopK(root: PlanNode, context: OptimizerContext): PlanNode {
  return rewriteWithSharing(root, (node, sharedNodes) => {
    if (node.kind !== 'sort' || node.limit === undefined) return node;
    const names = node.keys.map(({ column }) => column);
    const dependencies = new FunctionalDependencies(node.input, context);
    const keyCount =
      1 + names.findIndex((_, index) => dependencies.determines(names.slice(0, index + 1), names));
    const limit = node.limit + (node.offset ?? 0);

    /** Returns undefined if no lookup lies at or below `input`. `values` are the leading keys, over its columns. */
    const pushBelowLookup = (input: PlanNode, values: readonly Expression[]): PlanNode | undefined => {
      if (sharedNodes.has(input) || !values.every(isSmallExpression)) return undefined;
      if (input.kind === 'project') {
        const limited = pushBelowLookup(
          input.input,
          values.map((value) => inlineProjection(input, value)),
        );
        return limited && withInputs(input, [limited]);
      }
      if (input.kind !== 'join' || limit > estimateRows(input, context.dataset) * MAX_RETAINED_FRACTION)
        return undefined;
      const usedNames = values.flatMap((value) => [...collectReferencedColumns(value)]);
      const side = (['left', 'right'] as const).find(
        (candidate) =>
          usedNames.every((name) => hasColumn(input[candidate], name)) &&
          preservesRows(input, candidate, context),
      );
      return (
        side && {
          ...input,
          [side]: pushBelowLookup(input[side], values) ?? createTopK(input[side], values, node, limit),
        }
      );
    };
    const leadingValues = names
      .slice(0, keyCount)
      .map((name) => createColumnReference(getColumn(node, name)));
    return withInputs(node, [pushBelowLookup(node.input, leadingValues) ?? node.input]);
  });
}

/** Whether `join` outputs each row of `side` exactly once. */
function preservesRows(join: JoinNode, side: 'left' | 'right', context: OptimizerContext): boolean {
  if (join.joinType === 'mark') return side === 'left';
  const otherSide = side === 'left' ? 'right' : 'left';
  if (join.joinType !== side) {
    if (
      join.joinType !== 'inner' ||
      join.condition ||
      join.keys.length !== 1 ||
      !isWholeTable(join[otherSide])
    )
      return false;
    const [key] = join.keys;
    const base = findBaseColumn(join[otherSide], key[otherSide], context.dataset);
    const target = base && { table: base.table.name, column: base.column.name };
    if (
      !target ||
      !isNeverNull(join[side], key[side], context) ||
      !isContainedIn(join[side], key[side], target, context)
    )
      return false;
  }
  return isUniqueKey(
    join[otherSide],
    join.keys.map((key) => key[otherSide]),
    context,
  );
}

function isWholeTable(node: PlanNode): boolean {
  return node.kind === 'project' ? isWholeTable(node.input) : node.kind === 'scan';
}

/** The first `limit` rows of `input` by `values`, in the directions of the leading keys of `sort`. */
function createTopK(input: PlanNode, values: readonly Expression[], sort: SortNode, limit: number): PlanNode {
  const keys: SortKey[] = [];
  let rows = input;
  const addKey = (key: SortKey): unknown =>
    keys.some(({ column }) => column === key.column) || keys.push(key);
  for (const [index, value] of values.entries()) {
    let column = value.kind === 'column' ? value.name : 'sort_key';
    if (value.kind !== 'column') {
      while (hasColumn(rows, column)) column += '_';
      rows = appendColumns(rows, [[column, value]]);
    }
    addKey({ ...sort.keys[index], column });
  }
  for (const { name } of input.schema) addKey({ column: name, descending: false });
  return selectColumns(
    { kind: 'sort', input: rows, keys, limit, schema: rows.schema, origin: sort.origin },
    getColumnNames(input.schema),
  );
}
