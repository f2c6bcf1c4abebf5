import { InputError } from '../../common/errors.ts';
import { INTEGER, type Schema } from '../../common/values.ts';
import { createFilter, hasColumn } from '../../plan/build.ts';
import {
  COMMUTED_OPERATORS,
  collectReferencedColumns,
  createColumnReference,
  type Expression,
  type ExpressionOf,
  substituteColumns,
} from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { getInputs, listNodes, rewritePlan } from '../../plan/walk.ts';
import { readsColumnOf } from '../binder/correlation.ts';
import { PredicatePullUp, type PulledPlan } from '../binder/pull-up.ts';
import { createProjection, createSingleRow, matchEquality } from '../binder/relations.ts';
import type { Binding } from './environment.ts';

/** A step that moves a key column along edges, and reads no other column that changes but the counter. */
export interface Traversal {
  readonly keyIndex: number;
  /** It may read the anchor's columns that the step copies. */
  readonly edges: PlanNode;
  readonly source: Expression;
  readonly target: Expression;
  readonly anchorPredicates: readonly Expression[];
}

export interface Step {
  /** A column that starts as a constant and grows by 1. */
  readonly counter?: { readonly index: number; readonly initialValue: number };
  /** The number of times that the step can apply, if it bounds the counter. */
  readonly maxLevels?: number;
  /** Or else the reason that the step is not one. */
  readonly traversal: Traversal | string;
}

export function createRecursionError(reason: string): InputError {
  return new InputError('unsupported_recursion', `a recursive CTE that ${reason} is not supported`, {
    suggestion: 'Recursion must follow edges, to compute reachability, hop distance or ancestors.',
  });
}

/** Analyzes the step as a subquery that is correlated with one row of the CTE, whose columns are those of `anchor`. */
export function analyzeStep(
  anchor: PlanNode,
  applyStep: (states: PlanNode, target: Schema) => PlanNode,
  keepsDuplicates: boolean,
  binding: Binding,
): Step {
  const { names } = binding;
  const { schema } = anchor;
  const allocateSchema = (): Schema => schema.map(({ name, type }) => names.createColumn(name, type));
  const stateSchema = allocateSchema();
  const placeholder: PlanNode = { kind: 'values', rows: [], schema: stateSchema };
  const stepPlan = applyStep(placeholder, allocateSchema());
  const row = createProjection(
    createSingleRow(names),
    schema.map((column, index) => [stateSchema[index].name, createColumnReference(column)]),
  );
  const pulled = new PredicatePullUp(anchor, names).pull(
    substituteRow(stepPlan, placeholder, row, keepsDuplicates),
  );
  if (!pulled) throw createRecursionError('reads its own columns in a subquery or an outer join');
  const outputs = stepPlan.schema.map(
    (column) => pulled.deferred.get(column.name) ?? createColumnReference(column),
  );
  if (!pulled.predicates.some((predicate) => readsColumnOf(pulled.plan, predicate)))
    throw createRecursionError('joins no table in its step');

  const counters = schema.flatMap(({ name }, index) => {
    const initialValue =
      getCounterOffset(outputs[index], name) === 1 ? findConstant(anchor, name) : undefined;
    return initialValue === undefined ? [] : [{ index, initialValue }];
  });
  const [counter] = counters;
  const bounds = pulled.predicates.map(
    (predicate) => counter && getCounterLimit(predicate, schema[counter.index].name, binding),
  );
  const limits = bounds.filter((bound) => bound !== undefined);
  const maxLevels = limits.length > 0 ? Math.max(0, Math.min(...limits) - counter.initialValue) : undefined;
  const predicates = pulled.predicates.filter((_, index) => bounds[index] === undefined);
  return {
    counter,
    maxLevels,
    traversal: matchTraversal(anchor, { ...pulled, predicates }, outputs, counter?.index),
  };
}

/** Replaces `placeholder` by `row`. Throws unless each result row of `step` depends on one row of `placeholder`. */
function substituteRow(
  step: PlanNode,
  placeholder: PlanNode,
  row: PlanNode,
  keepsDuplicates: boolean,
): PlanNode {
  const dependents = new Set([placeholder]);
  for (const node of listNodes(step)) {
    const inputs = getInputs(node).filter((input) => dependents.has(input));
    if (inputs.length === 0) continue;
    dependents.add(node);
    if (inputs.length > 1) throw createRecursionError('reads itself more than once');
    const isLinearJoin =
      node.kind === 'join' &&
      (node.joinType === 'inner' ||
        (inputs[0] === node.left && node.joinType !== 'right' && node.joinType !== 'full'));
    const isRedundantDistinct = node.kind === 'aggregate' && node.calls.length === 0 && !keepsDuplicates;
    if (
      !isLinearJoin &&
      !isRedundantDistinct &&
      node.kind !== 'project' &&
      node.kind !== 'filter' &&
      node.kind !== 'unnest'
    )
      throw createRecursionError(
        `has ${node.kind === 'join' ? 'a subquery or an outer join on itself' : 'an aggregate, window, set operation or LIMIT'} in its step`,
      );
  }
  return rewritePlan(step, (node, original) => {
    if (original === placeholder) return row;
    if (node.kind !== 'aggregate' || !dependents.has(original)) return node;
    return createProjection(
      node.input,
      node.schema.map((column) => [column.name, createColumnReference(column)]),
    );
  });
}

function matchTraversal(
  anchor: PlanNode,
  { plan, predicates }: PulledPlan,
  outputs: readonly Expression[],
  counterIndex?: number,
): Traversal | string {
  const isCopied = (name: string): boolean => {
    const output = outputs[anchor.schema.findIndex((column) => column.name === name)];
    return output.kind === 'column' && output.name === name;
  };
  const listChangingColumns = (expression: Expression): string[] =>
    [...collectReferencedColumns(expression)].filter((name) => hasColumn(anchor, name) && !isCopied(name));
  const links = predicates.map((predicate) =>
    matchEquality(
      predicate,
      (name) => hasColumn(anchor, name),
      (name) => !hasColumn(anchor, name),
    ),
  );
  const linkIndex = links.findIndex(
    (link) => link?.left.kind === 'column' && !link.nullsEqual && !isCopied(link.left.name),
  );
  const link = links[linkIndex];
  if (!link) return 'has no depth bound, and no equality between one of its columns and an edge';
  const key = link.left as ExpressionOf<'column'>;
  const keyIndex = anchor.schema.findIndex(({ name }) => name === key.name);
  const conditions = predicates.filter((_, index) => index !== linkIndex);
  const accumulator = [...conditions, ...outputs.filter((_, index) => index !== counterIndex)]
    .flatMap(listChangingColumns)
    .find((name) => name !== key.name);
  if (accumulator !== undefined || keyIndex === counterIndex)
    return 'has no small depth bound, and accumulates a value other than the depth';
  const readSource = (expression: Expression): Expression =>
    substituteColumns(expression, (column) => (column.name === key.name ? link.right : column));
  const edgePredicates = conditions.map(readSource);
  const anchorPredicates = edgePredicates.filter((predicate) => !readsColumnOf(plan, predicate));
  const edges = createFilter(
    plan,
    edgePredicates.filter((predicate) => !anchorPredicates.includes(predicate)),
  );
  return { keyIndex, edges, source: link.right, target: readSource(outputs[keyIndex]), anchorPredicates };
}

/** The constant `n` if `expression` is the integer column `name` plus `n`. */
function getCounterOffset(expression: Expression, name: string): number | undefined {
  if (expression.type.kind !== 'integer') return undefined;
  if (expression.kind === 'column') return expression.name === name ? 0 : undefined;
  if (expression.kind !== 'arithmetic' || expression.operator !== '+') return undefined;
  const [column, constant] =
    expression.left.kind === 'literal'
      ? [expression.right, expression.left]
      : [expression.left, expression.right];
  return column.kind === 'column' &&
    column.name === name &&
    constant.kind === 'literal' &&
    typeof constant.value === 'number'
    ? constant.value
    : undefined;
}

/** The least value of the counter `name` that `predicate` rejects, if it is an upper bound on it. */
function getCounterLimit(predicate: Expression, name: string, { parameters }: Binding): number | undefined {
  if (predicate.kind !== 'compare') return undefined;
  const isCommuted = getCounterOffset(predicate.left, name) === undefined;
  const [counter, bound] = isCommuted ? [predicate.right, predicate.left] : [predicate.left, predicate.right];
  const operator = isCommuted ? COMMUTED_OPERATORS[predicate.operator] : predicate.operator;
  const offset = getCounterOffset(counter, name);
  if (offset === undefined || (operator !== '<' && operator !== '<=')) return undefined;
  const value =
    bound.kind === 'parameter'
      ? parameters?.getConstant(bound.slot.slice(0, bound.slot.indexOf(':')), INTEGER, {})
      : bound.kind === 'literal' && bound.value;
  return typeof value === 'number' ? value - offset + Number(operator === '<=') : undefined;
}

/** The value of the column `name`, if `node` computes it as one integer constant. */
function findConstant(node: PlanNode, name: string): number | undefined {
  const index = node.schema.findIndex((column) => column.name === name);
  const evaluate = (expression: Expression): number | undefined => {
    if (expression.kind === 'literal')
      return typeof expression.value === 'number' ? expression.value : undefined;
    return expression.kind === 'column' && node.kind === 'project'
      ? findConstant(node.input, expression.name)
      : undefined;
  };
  if (index < 0) return undefined;
  if (node.kind === 'project') return evaluate(node.expressions[index]);
  if (node.kind === 'filter' || node.kind === 'sort' || node.kind === 'aggregate')
    return findConstant(node.input, name);
  const values =
    node.kind === 'values'
      ? node.rows.map((row) => evaluate(row[index]))
      : node.kind === 'union'
        ? node.inputs.map((input) => findConstant(input, name))
        : [];
  return values.every((value) => value === values[0]) ? values[0] : undefined;
}
