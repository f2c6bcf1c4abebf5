import { getPassThroughColumn, hasColumn } from '../../plan/build.ts';
import { createColumnReference } from '../../plan/expression.ts';
import type { JoinNode, PlanNode } from '../../plan/nodes.ts';
import { getColumn, withInputs } from '../../plan/walk.ts';
import { rewriteWithSharing } from '../rewrite.ts';

/**
 * Where a small result is joined to an aggregate on one of its keys, aggregates only the rows with those
 * keys: join(T, aggregate(X)) becomes join(T, aggregate(semi(X, T))), and T is shared.
 */
export function applySemiJoinReduction(plan: PlanNode, isSmall: (node: PlanNode) => boolean): PlanNode {
  return rewriteWithSharing(plan, (node, shared) => {
    if (node.kind !== 'join') return node;
    for (const { side, column, keys } of listReducibleSides(node)) {
      const reducedInput = reduceAggregateInput(node[side], column, keys, shared);
      if (reducedInput && isSmall(keys.source)) return { ...node, [side]: reducedInput };
    }
    return node;
  });
}

export interface KeySource {
  readonly source: PlanNode;
  readonly column: string;
}

/** The sides of `join` whose rows have no effect unless their `column` is among `keys`. */
export function listReducibleSides(
  join: JoinNode,
): { side: 'left' | 'right'; column: string; keys: KeySource }[] {
  const { joinType } = join;
  const sides = (['right', 'left'] as const).filter((side) =>
    side === 'right'
      ? joinType !== 'right' && joinType !== 'full'
      : joinType === 'inner' || joinType === 'right' || joinType === 'semi',
  );
  return join.keys.flatMap((key) =>
    (key.nullsEqual ? [] : sides).map((side) => {
      const otherSide = side === 'left' ? 'right' : 'left';
      return { side, column: key[side], keys: { source: join[otherSide], column: key[otherSide] } };
    }),
  );
}

/**
 * Adds a semi join on `column` with `keys` to the input of the aggregate below `node`. Returns undefined if no unshared
 * aggregate groups by `column`.
 */
export function reduceAggregateInput(
  node: PlanNode,
  column: string,
  keys: KeySource,
  shared: ReadonlySet<PlanNode>,
): PlanNode | undefined {
  if (shared.has(node)) return undefined;
  if (node.kind === 'aggregate') {
    return node.groupBy.includes(column)
      ? withInputs(node, [createSemiJoin(node.input, column, keys)])
      : undefined;
  }
  if (node.kind !== 'filter' && node.kind !== 'project') return undefined;
  const inputColumn = node.kind === 'filter' ? column : getPassThroughColumn(node, column);
  const input =
    inputColumn === undefined ? undefined : reduceAggregateInput(node.input, inputColumn, keys, shared);
  return input && withInputs(node, [input]);
}

/** The rows of `left` whose `column` is among `keys`. */
export function createSemiJoin(left: PlanNode, column: string, keys: KeySource): PlanNode {
  const key = getColumn(keys.source, keys.column);
  let name = key.name;
  while (hasColumn(left, name)) name += '_key';
  const schema = [{ name, type: key.type }];
  const right: PlanNode = {
    kind: 'project',
    input: keys.source,
    schema,
    expressions: [createColumnReference(key)],
  };
  return {
    kind: 'join',
    joinType: 'semi',
    isReduction: true,
    left,
    right,
    keys: [{ left: column, right: name }],
    schema: left.schema,
  };
}
