import { BOOLEAN } from '../../common/values.ts';
import { createFilter, hasColumn } from '../../plan/build.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  createLiteral,
  type Expression,
  getConjuncts,
  substituteColumns,
} from '../../plan/expression.ts';
import type { FilterNode, JoinNode, PlanNode } from '../../plan/nodes.ts';
import { findSharedNodes, getColumn, getInputs, listNodes, withInputs } from '../../plan/walk.ts';
import { getProjectedExpression, inlineProjection, isSmallExpression, padColumns } from '../rewrite.ts';
import { simplifyExpression } from '../simplify.ts';

type Side = 'left' | 'right';

/**
 * Drops an outer join's NULL padding where a filter or join above rejects the padded rows, and turns a left join into an
 * anti join where a filter accepts only those rows.
 */
export function simplifyOuterJoins(root: PlanNode): PlanNode {
  if (
    !listNodes(root).some(
      (node) => node.kind === 'join' && (isPadded(node, 'left') || isPadded(node, 'right')),
    )
  )
    return root;
  const sharedNodes = findSharedNodes(root);
  const sharedResults = new Map<PlanNode, PlanNode>();
  const visit = (node: PlanNode, predicates: readonly Expression[]): PlanNode => {
    if (!sharedNodes.has(node)) return simplify(node, predicates);
    if (!sharedResults.has(node)) sharedResults.set(node, simplify(node, []));
    return sharedResults.get(node) as PlanNode;
  };
  /** A row of `node` affects the answer only if all `predicates` are true for it. */
  const simplify = (node: PlanNode, predicates: readonly Expression[]): PlanNode => {
    switch (node.kind) {
      case 'filter': {
        const input = visit(node.input, [...predicates, ...getConjuncts(node.predicate)]);
        return (
          (!sharedNodes.has(node.input) && convertToAntiJoin({ ...node, input })) || withInputs(node, [input])
        );
      }
      case 'project': {
        const inlined = predicates
          .filter((predicate) =>
            readsOnly(predicate, (name) => isSmallExpression(getProjectedExpression(node, name))),
          )
          .map((predicate) => inlineProjection(node, predicate));
        return withInputs(node, [visit(node.input, inlined.filter(isSmallExpression))]);
      }
      case 'join': {
        const join = reduceJoinType(node, predicates);
        return withInputs(
          join,
          (['left', 'right'] as const).map((side) =>
            visit(join[side], listSidePredicates(join, side, predicates)),
          ),
        );
      }
      default:
        return withInputs(
          node,
          getInputs(node).map((input) => visit(input, [])),
        );
    }
  };
  return visit(root, []);
}

function isPadded({ joinType }: JoinNode, side: Side): boolean {
  return joinType === 'full' || joinType === (side === 'left' ? 'right' : 'left');
}

function readsOnly(predicate: Expression, test: (name: string) => boolean): boolean {
  return [...collectReferencedColumns(predicate)].every(test);
}

function reduceJoinType(node: JoinNode, predicates: readonly Expression[]): JoinNode {
  if (!isPadded(node, 'left') && !isPadded(node, 'right')) return node;
  const [padsLeft, padsRight] = (['left', 'right'] as const).map(
    (side) => isPadded(node, side) && !predicates.some((predicate) => rejectsPadding(predicate, node[side])),
  );
  return { ...node, joinType: padsLeft ? (padsRight ? 'full' : 'right') : padsRight ? 'left' : 'inner' };
}

function rejectsPadding(predicate: Expression, side: PlanNode): boolean {
  if (readsOnly(predicate, (name) => !hasColumn(side, name))) return false;
  const padded = substituteColumns(predicate, (column) =>
    hasColumn(side, column.name) ? createLiteral(null, column.type) : column,
  );
  return isNeverTrue(simplifyExpression(padded));
}

function isNeverTrue(predicate: Expression): boolean {
  if (predicate.kind === 'and') return predicate.operands.some(isNeverTrue);
  if (predicate.kind === 'or') return predicate.operands.every(isNeverTrue);
  return predicate.kind === 'literal' && predicate.value !== true;
}

/** The predicates without which a row of `side` has no effect. */
function listSidePredicates(join: JoinNode, side: Side, predicates: readonly Expression[]): Expression[] {
  const input = join[side];
  const isOutput =
    !isPadded(join, side) && (side === 'left' || join.joinType === 'inner' || join.joinType === 'right');
  const outerPredicates = isOutput
    ? predicates.filter((predicate) => readsOnly(predicate, (name) => hasColumn(input, name)))
    : [];
  const outputsUnmatched =
    isPadded(join, side === 'left' ? 'right' : 'left') ||
    (side === 'left' && (join.joinType === 'anti' || join.joinType === 'mark'));
  if (outputsUnmatched) return outerPredicates;
  const strictKeys = join.keys.filter(({ nullsEqual }) => !nullsEqual);
  return [
    ...outerPredicates,
    ...strictKeys.map((key) => createNotNull(createColumnReference(getColumn(input, key[side])))),
  ];
}

export function createNotNull(operand: Expression): Expression {
  return { kind: 'not', operand: { kind: 'isNull', operand, type: BOOLEAN }, type: BOOLEAN };
}

/** A key of the right side is NULL exactly in the padded rows. */
function convertToAntiJoin({ input: join, predicate, origin }: FilterNode): PlanNode | undefined {
  if (join.kind !== 'join' || join.joinType !== 'left') return undefined;
  const conjuncts = getConjuncts(predicate);
  const paddingTest = conjuncts.find(
    (conjunct) =>
      conjunct.kind === 'isNull' &&
      join.keys.some(
        ({ right, nullsEqual }) =>
          !nullsEqual && conjunct.operand.kind === 'column' && conjunct.operand.name === right,
      ),
  );
  if (!paddingTest) return undefined;
  const antiJoin = padColumns({ ...join, joinType: 'anti', schema: join.left.schema }, join.schema);
  return createFilter(
    antiJoin,
    conjuncts.filter((conjunct) => conjunct !== paddingTest),
    origin,
  );
}
