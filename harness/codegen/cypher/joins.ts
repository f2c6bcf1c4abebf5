import { BOOLEAN, isNested } from '../../common/values.ts';
import { createAggregate } from '../../plan/aggregates.ts';
import { hasColumn } from '../../plan/build.ts';
import { collectReferencedColumns, type Expression, getConjuncts } from '../../plan/expression.ts';
import type { JoinNode, PlanNode } from '../../plan/nodes.ts';
import { getColumn, getInputs } from '../../plan/walk.ts';
import type { Context, Relation, Steps } from './context.ts';
import { type Field, getDistinctValues, getField, getStorage } from './field.ts';
import { compileGroupedJoin } from './grouped-join.ts';
import { runNumberedJoin } from './numbered-join.ts';
import { isPattern, isStoredColumn } from './pattern-plans.ts';
import { getKeyBindings, PatternBuilder } from './patterns.ts';
import { compileCorrelatableLeft, compileOptionalMatch, compileSubquery } from './subqueries.ts';
import { createIsNull, createOperation, type Syntax } from './syntax.ts';

/** Up to this many rows are fetched before a join on computed keys, so that the next pattern starts from their list. */
const MAX_RESTARTED_ROWS = 2000;

export function* compileJoin(context: Context, node: JoinNode): Steps<Relation> {
  const { joinType, left, right, keys, condition } = node;
  if (joinType === 'right') return yield* compileJoin(context, { ...swapSides(node), joinType: 'left' });
  const groupedRelation =
    (yield* compileGroupedJoin(context, node)) ??
    (joinType === 'inner' ? yield* compileGroupedJoin(context, swapSides(node)) : undefined);
  if (groupedRelation) return groupedRelation;
  if (joinType === 'inner') return yield* compileInnerJoin(context, node);
  if (joinType !== 'full' && keys.length > 0 && canAttach(node, right)) {
    const relation = yield* compileSubqueryJoin(context, node);
    if (relation) return relation;
  }
  if (joinType !== 'left' && joinType !== 'full' && keys.length === 1 && !keys[0].nullsEqual && !condition) {
    const relation = yield* compileInListJoin(context, node);
    if (relation) return relation;
  }
  if (joinType === 'semi' && keys.length > 0 && !condition) {
    const distinctKeys = createAggregate(right, [...new Set(keys.map((key) => key.right))]);
    const { pipeline, fields } = yield* compileInnerJoin(context, { ...node, right: distinctKeys });
    return { pipeline, fields: new Map(left.schema.map(({ name }) => [name, getField(fields, name)])) };
  }
  return yield* context.compileRelation(context.materialize(yield* runNumberedJoin(context, node)));
}

function swapSides(node: JoinNode): JoinNode {
  const keys = node.keys.map((key) => ({ ...key, left: key.right, right: key.left }));
  return { ...node, left: node.right, right: node.left, keys };
}

/** Whether `side` is a pattern that the engine can join by a hash or a relationship, which needs a stored key. */
function canAttach({ left, keys }: JoinNode, side: PlanNode): boolean {
  return (
    isPattern(side) &&
    (keys.length === 0 || keys.some((key) => isStoredColumn(side, side === left ? key.left : key.right)))
  );
}

/** A statement is one chain of clauses, so one side must be attached as a pattern, or else be materialized first. */
function* compileInnerJoin(context: Context, node: JoinNode): Steps<Relation> {
  const { left, right } = node;
  const { dialect } = context;
  const getAttachPriority = (side: PlanNode): number =>
    canAttach(node, side) ? 2 : Number(context.isMaterialized(side));
  const isRightLast =
    getAttachPriority(right) === getAttachPriority(left)
      ? context.getRowCount(right) <= context.getRowCount(left)
      : getAttachPriority(right) > getAttachPriority(left);
  const [first, second] = isRightLast ? [left, right] : [right, left];
  const batch = canAttach(node, second) ? undefined : yield* context.evaluate(second);
  if (!batch && dialect.restartsAfter(getMaxTraversalHops(context, first), context.getRowCount(first)))
    yield* context.evaluate(first);
  let relation = yield* context.compileRelation(first);
  let rows = context.getRowCount(first);
  const isAnchor = ({ field }: { field: Field }): boolean => Boolean(field.property ?? field.cells);
  const isRestarted = context.readsEdgeTable && !batch && !dialect.plansJoins && rows <= MAX_RESTARTED_ROWS;
  if (isRestarted && node.keys.length > 0 && !getKeyBindings(node, relation.fields, rows).some(isAnchor)) {
    const firstRows = yield* context.fetch(relation, first);
    relation = yield* context.compileRelation(context.materialize(firstRows));
    rows = firstRows.rowCount;
  }
  const { pipeline } = relation;
  const computedBindings = getKeyBindings(node, relation.fields, rows);
  const keyFields = pipeline.addAliases(computedBindings.map(({ field }) => field));
  const bindings = computedBindings.map((binding, index) => ({ ...binding, field: keyFields[index] }));
  const patterns = new PatternBuilder(context, pipeline);
  const exchangeKeys = bindings
    .filter(({ nullsEqual, field }) => !nullsEqual && !isNested(field.type))
    .map(({ column, field }) => ({ index: second.schema.findIndex(({ name }) => name === column), field }));
  const secondFields = batch
    ? pipeline.bindBatch(dialect, second.schema, batch, Math.max(1, rows), exchangeKeys)
    : patterns.attach(second, bindings);
  if (batch) patterns.scans.addEqualities(bindings, secondFields);
  const fields = new Map([...relation.fields, ...secondFields]);
  patterns.addFilter(node.condition, fields);
  return { pipeline, fields };
}

/** The most hops of a traversal in the statement that gives the node's rows. */
function getMaxTraversalHops(context: Context, node: PlanNode): number {
  if (context.isMaterialized(node) || node.kind === 'join') return 0;
  if (node.kind === 'traversal') return node.maxHops;
  return Math.max(0, ...getInputs(node).map((input) => getMaxTraversalHops(context, input)));
}

/** OPTIONAL MATCH or EXISTS. */
function* compileSubqueryJoin(context: Context, node: JoinNode): Steps<Relation | undefined> {
  if (hasMixedEquality(node)) return undefined;
  const outer = yield* compileCorrelatableLeft(context, node);
  const bindings = getKeyBindings(node, outer.fields, context.getRowCount(node.left));
  // Ladybug fails to evaluate a mark later on, if its subquery has read a variable that is no node.
  const outerFields = [
    ...bindings.map(({ field }) => field),
    ...[...collectReferencedColumns(node.condition)].flatMap((name) => outer.fields.get(name) ?? []),
  ];
  if (
    node.joinType === 'mark' &&
    !context.dialect.plansJoins &&
    outerFields.some(({ property }) => !property)
  )
    return undefined;
  const subquery = compileSubquery(context, outer, node.right, bindings, node.condition);
  if (!subquery) return undefined;
  if (node.joinType !== 'left')
    return applyExistenceTest(node, outer, { kind: 'exists', clauses: [subquery.pipeline.openMatch] });
  const { pipeline, fields } = compileOptionalMatch(context, outer.pipeline, subquery);
  return { pipeline, fields: new Map([...outer.fields, ...fields]) };
}

/** Completes a semi, anti or mark join from `hasMatch`, which is never NULL. */
function applyExistenceTest(
  { joinType, schema }: JoinNode,
  { pipeline, fields }: Relation,
  hasMatch: Syntax,
): Relation {
  if (joinType !== 'mark') {
    pipeline.addPredicate(joinType === 'semi' ? hasMatch : createOperation('NOT', hasMatch));
    return { pipeline, fields };
  }
  const [mark] = pipeline.addAliases([
    { syntax: hasMatch, type: BOOLEAN, storage: 'boolean', nullable: false, bound: 0 },
  ]);
  return { pipeline, fields: new Map([...fields, [schema[schema.length - 1].name, mark]]) };
}

/** In a subquery Ladybug takes an equality with a primary key for a lookup, and fails if the value reads both sides. */
function hasMixedEquality({ left, condition }: JoinNode): boolean {
  const readsBothSides = (operand: Expression): boolean =>
    new Set([...collectReferencedColumns(operand)].map((name) => hasColumn(left, name))).size > 1;
  return getConjuncts(condition).some(
    (each) =>
      each.kind === 'compare' && each.operator === '=' && [each.left, each.right].some(readsBothSides),
  );
}

/** A semi, anti or mark join with a few keys is a test against their list. */
function* compileInListJoin(context: Context, node: JoinNode): Steps<Relation | undefined> {
  const [{ left, right }] = node.keys;
  const { type } = getColumn(node.left, left);
  if (isNested(type)) return undefined;
  const { vectors } = yield* context.evaluate(node.right);
  const values = getDistinctValues(vectors[node.right.schema.findIndex(({ name }) => name === right)]);
  if (
    values.length === 0 ||
    !context.dialect.listsKeys(values.length, getStorage(type), context.getRowCount(node.left))
  )
    return undefined;
  const relation = yield* context.compileRelation(node.left);
  const key = getField(relation.fields, left);
  const isListed = context.expressions.compileInList(key, values);
  const needsNullTest = key.nullable && node.joinType !== 'semi';
  const hasMatch = needsNullTest
    ? createOperation('AND', createOperation('NOT', createIsNull(key)), isListed)
    : isListed;
  return applyExistenceTest(node, relation, hasMatch);
}
