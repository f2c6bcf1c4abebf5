import { getColumnNames } from '../../common/values.ts';
import { OverflowAnalysis } from '../../frontend/binder/overflow.ts';
import { createFilter, hasColumn } from '../../plan/build.ts';
import {
  collectReferencedColumns,
  createConjunction,
  type Expression,
  getConjuncts,
  getOperands,
} from '../../plan/expression.ts';
import type { JoinKey, JoinNode, JoinType, Origin, PlanNode, ProjectNode } from '../../plan/nodes.ts';
import { findSharedNodes, getInputs, isSemiOrAntiJoin, withInputs } from '../../plan/walk.ts';
import { getProjectedExpression, inlineProjection, isSmallExpression } from '../rewrite.ts';
import { isLiteral, simplifyExpression } from '../simplify.ts';

/** A conjunct that is being pushed down, with its source operation. */
interface PendingConjunct {
  readonly predicate: Expression;
  readonly origin?: Origin;
}

type Push = (node: PlanNode, pending: readonly PendingConjunct[]) => PlanNode;

export interface PushdownOptions {
  readonly overflow?: OverflowAnalysis;
  /** Whether a disjunction over both sides of a join gives each side a weaker filter. */
  readonly derivesFilters?: boolean;
  /** Whether a conjunct on a computed column moves below its projection. */
  readonly inlinesColumns?: boolean;
}

/** Predicate pushdown. A conjunct that can fail is not moved, since it would be evaluated on additional rows. */
export function pushFilters(
  root: PlanNode,
  { overflow = new OverflowAnalysis(), derivesFilters = true, inlinesColumns = true }: PushdownOptions = {},
): PlanNode {
  const options = { overflow, derivesFilters, inlinesColumns };
  const shared = findSharedNodes(root);
  const rewrittenNodes = new Map<PlanNode, PlanNode>();
  const push: Push = (node, pending) => {
    if (!shared.has(node)) return pushInto(node, pending, push, options);
    const result = rewrittenNodes.get(node) ?? pushInto(node, [], push, options);
    rewrittenNodes.set(node, result);
    return applyPendingFilters(result, pending);
  };
  return push(root, []);
}

function pushInto(
  node: PlanNode,
  pending: readonly PendingConjunct[],
  push: Push,
  options: Required<PushdownOptions>,
): PlanNode {
  switch (node.kind) {
    case 'filter': {
      const [movable, pinned] = splitByOverflow(node.predicate, node, options.overflow);
      return applyPendingFilters(push(node.input, [...movable, ...pending]), pinned);
    }
    case 'project':
      return pushIntoProject(node, pending, push, options);
    case 'join':
      return pushIntoJoin(node, pending, push, options);
    case 'union':
      return withInputs(
        node,
        node.inputs.map((input) => push(input, pending)),
      );
    default: {
      const commutingColumns = listCommutingColumns(node);
      const [pushable, remaining] = partitionByColumns(
        pending,
        (name) => commutingColumns.includes(name),
        commutingColumns.length > 0,
      );
      const inputs = getInputs(node).map((input, index) => push(input, index === 0 ? pushable : []));
      return applyPendingFilters(withInputs(node, inputs), remaining);
    }
  }
}

/** The columns on which a filter gives the same result above `node` and on its first input. */
function listCommutingColumns(node: PlanNode): readonly string[] {
  switch (node.kind) {
    case 'aggregate':
      return node.groupBy;
    case 'window':
      return node.partitionBy;
    case 'unnest':
    case 'expand':
      return getColumnNames(node.input.schema);
    case 'undirected':
      return getColumnNames(node.schema).filter((name) => name !== node.source && name !== node.target);
    default:
      return [];
  }
}

function pushIntoProject(
  node: ProjectNode,
  pending: readonly PendingConjunct[],
  push: Push,
  { overflow, inlinesColumns }: Required<PushdownOptions>,
): PlanNode {
  const pushable: PendingConjunct[] = [];
  const remaining: PendingConjunct[] = [];
  for (const conjunct of pending) {
    const { predicate, origin } = conjunct;
    const computations = [...collectReferencedColumns(predicate)]
      .map((name) => getProjectedExpression(node, name))
      .filter(({ kind }) => kind !== 'column');
    const inlined = inlineProjection(node, predicate);
    // A traversal's own projection stays next to it, in its fragment.
    if (node.origin?.type === 'TRAVERSAL') remaining.push(conjunct);
    else if (computations.length === 0) pushable.push({ predicate: inlined, origin });
    else if (inlinesColumns && isSmallExpression(inlined) && !overflow.canFail(inlined, node)) {
      for (const part of getConjuncts(simplifyExpression(inlined)))
        if (!isLiteral(part, true)) pushable.push({ predicate: part, origin });
    } else remaining.push(conjunct);
  }
  return applyPendingFilters(withInputs(node, [push(node.input, pushable)]), remaining);
}

function pushIntoJoin(
  node: JoinNode,
  pending: readonly PendingConjunct[],
  push: Push,
  options: Required<PushdownOptions>,
): PlanNode {
  const isLeftColumn = (name: string): boolean => hasColumn(node.left, name);
  const isRightColumn = (name: string): boolean => hasColumn(node.right, name);
  const joinType = simplifyOuterJoinType(node, pending);
  const preservesLeft =
    joinType === 'left' || joinType === 'full' || joinType === 'anti' || joinType === 'mark';
  const preservesRight = joinType === 'right' || joinType === 'full';

  const [whereLeft, whereOthers] = partitionByColumns(pending, isLeftColumn, !preservesRight);
  const [whereRight, aboveJoin] = partitionByColumns(
    whereOthers,
    isRightColumn,
    !preservesLeft && !isSemiOrAntiJoin(node),
  );
  const [movable, pinned] = splitByOverflow(node.condition, node, options.overflow);
  const [onLeft, onOthers] = partitionByColumns(movable, isLeftColumn, !preservesLeft);
  const [onRight, onBoth] = partitionByColumns(onOthers, isRightColumn, !preservesRight);

  const keys = [...node.keys];
  const isNotKey = ({ predicate }: PendingConjunct): boolean => {
    const key = toJoinKey(predicate, isLeftColumn);
    if (key) keys.push(key);
    return !key;
  };
  const condition = createConjunction(
    [...onBoth.filter(isNotKey), ...pinned].map(({ predicate }) => predicate),
  );
  const remaining = joinType === 'inner' ? aboveJoin.filter(isNotKey) : aboveJoin;
  const crossSideConjuncts = options.derivesFilters
    ? [...onBoth, ...(joinType === 'inner' ? remaining : [])]
    : [];
  const left = push(node.left, [
    ...onLeft,
    ...whereLeft,
    ...(preservesLeft ? [] : deriveImpliedFilters(crossSideConjuncts, isLeftColumn)),
  ]);
  const right = push(node.right, [
    ...onRight,
    ...whereRight,
    ...(preservesRight ? [] : deriveImpliedFilters(crossSideConjuncts, isRightColumn)),
  ]);
  return applyPendingFilters({ ...node, joinType, left, right, keys, condition }, remaining);
}

/** Derives filters on the columns that pass `isAvailable`: (a AND x) OR (b AND y) implies a OR b. */
function deriveImpliedFilters(
  pending: readonly PendingConjunct[],
  isAvailable: (name: string) => boolean,
): PendingConjunct[] {
  const canMove = (conjunct: Expression): boolean =>
    [...collectReferencedColumns(conjunct)].every(isAvailable);
  return pending.flatMap(({ predicate, origin }) => {
    if (predicate.kind !== 'or') return [];
    const operands = predicate.operands.flatMap(
      (branch) => createConjunction(getConjuncts(branch).filter(canMove)) ?? [],
    );
    return operands.length < predicate.operands.length
      ? []
      : [{ predicate: { ...predicate, operands }, origin }];
  });
}

/** Reduces an outer join to a stricter type if a conjunct in `pending` rejects its NULL-padded rows. */
function simplifyOuterJoinType(
  { joinType, left, right }: JoinNode,
  pending: readonly PendingConjunct[],
): JoinType {
  if (joinType !== 'left' && joinType !== 'right' && joinType !== 'full') return joinType;
  const isPadded = (side: PlanNode): boolean =>
    !pending.some(({ predicate }) => isNullRejecting(predicate, side));
  const padsLeft = joinType !== 'left' && isPadded(left);
  const padsRight = joinType !== 'right' && isPadded(right);
  if (padsLeft) return padsRight ? 'full' : 'right';
  return padsRight ? 'left' : 'inner';
}

const NULL_PROPAGATING_KINDS = new Set<Expression['kind']>([
  'compare',
  'arithmetic',
  'in',
  'like',
  'not',
  'cast',
]);

function isNullRejecting(expression: Expression, side: PlanNode): boolean {
  if (expression.kind === 'column') return hasColumn(side, expression.name);
  return (
    NULL_PROPAGATING_KINDS.has(expression.kind) &&
    getOperands(expression).some((part) => isNullRejecting(part, side))
  );
}

function toJoinKey(predicate: Expression, isLeftColumn: (name: string) => boolean): JoinKey | undefined {
  if (predicate.kind !== 'compare' || predicate.operator !== '=') return undefined;
  const { left, right } = predicate;
  if (
    left.kind !== 'column' ||
    right.kind !== 'column' ||
    isLeftColumn(left.name) === isLeftColumn(right.name)
  )
    return undefined;
  return isLeftColumn(left.name)
    ? { left: left.name, right: right.name }
    : { left: right.name, right: left.name };
}

/** The conjuncts of the predicate of `node` that cannot fail, and those that can. */
function splitByOverflow(
  predicate: Expression | undefined,
  node: PlanNode,
  overflow: OverflowAnalysis,
): [PendingConjunct[], PendingConjunct[]] {
  const parts: [PendingConjunct[], PendingConjunct[]] = [[], []];
  for (const conjunct of getConjuncts(predicate))
    parts[Number(overflow.canFail(conjunct, node))].push({ predicate: conjunct, origin: node.origin });
  return parts;
}

/** Splits `pending` into the conjuncts whose columns all pass `isAvailable` (none unless `mayMove`), and the rest. */
function partitionByColumns(
  pending: readonly PendingConjunct[],
  isAvailable: (name: string) => boolean,
  mayMove: boolean,
): [PendingConjunct[], PendingConjunct[]] {
  const parts: [PendingConjunct[], PendingConjunct[]] = [[], []];
  for (const conjunct of pending)
    parts[mayMove && [...collectReferencedColumns(conjunct.predicate)].every(isAvailable) ? 0 : 1].push(
      conjunct,
    );
  return parts;
}

/** Adds the `pending` conjuncts above `node`, as one filter per source operation. */
function applyPendingFilters(node: PlanNode, pending: readonly PendingConjunct[]): PlanNode {
  if (pending.length === 0) return node;
  const { origin } = pending[0];
  const predicates = pending
    .filter((conjunct) => conjunct.origin === origin)
    .map(({ predicate }) => predicate);
  return applyPendingFilters(
    createFilter(node, predicates, origin),
    pending.filter((conjunct) => conjunct.origin !== origin),
  );
}
