import { DOUBLE, getDecimalScale, INTEGER, toExact } from '../../common/values.ts';
import { createArithmetic } from '../../frontend/binder/arithmetic.ts';
import { computePowerOfTen } from '../../frontend/binder/constants.ts';
import { createCoalesce } from '../../frontend/binder/functions.ts';
import { widenToType } from '../../frontend/binder/widen.ts';
import { getAggregateType, getMergeFunction } from '../../plan/aggregates.ts';
import { createFilter } from '../../plan/build.ts';
import { createColumnReference, createLiteral, type Expression } from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { type Flattener, INTERNAL_PREFIX, type Lookup } from './flatten.ts';
import { type Call, createCall, getCallArguments, type Member } from './member.ts';
import { chooseKeyLayout, type Digit, packKeys, unpackKeys } from './pack-keys.ts';
import {
  deduplicateExpressions,
  type Grouping,
  getDistinctCalls,
  getPartialAggregates,
  type Pass,
} from './passes.ts';

/** An aggregation, and the expressions over it that give each key and each result. */
export interface Aggregation {
  readonly node: PlanNode;
  key(expression: Expression): Expression;
  result(call: Call): Expression;
}

/** The groups of each of a pass's groupings, and the one node that they all read. */
export function createPassAggregations(
  pass: Pass,
  flattener: Flattener,
): { source: PlanNode; groups: Aggregation[] } {
  const [{ base }] = pass.groupings[0].members;
  const rows = createFilter(joinLookups(base, pass.lookups), pass.where);
  const { digits } = chooseKeyLayout(pass.keys, base, flattener);
  const inner = digits
    ? createPackedKeyAggregation(rows, digits, pass.calls, flattener)
    : createAggregation(rows, pass.keys, pass.calls, flattener);
  const sharedAggregation = { ...inner, node: joinLookups(inner.node, pass.outerLookups ?? []) };
  const passKeyIds = new Set(pass.keys.map((key) => flattener.getExpressionId(key)));
  const isDirect = pass.groupings.length === 1;
  const groups = pass.groupings.map(({ members, rollUp }: Grouping): Aggregation => {
    if (isDirect) return sharedAggregation;
    if (!rollUp)
      return {
        ...sharedAggregation,
        result: (call) => finalizeAggregate(call, sharedAggregation.result, flattener),
      };
    const getOuterKey = (key: Expression): Expression =>
      passKeyIds.has(flattener.getExpressionId(key)) ? sharedAggregation.key(key) : key;
    const createMergeCall = (state: Call): Call =>
      createCall(getMergeFunction(state.func), sharedAggregation.result(state), flattener);
    const states = getDistinctCalls(members).flatMap((call) => getPartialAggregates(call, flattener));
    const input = createFilter(joinLookups(sharedAggregation.node, rollUp.lookups), rollUp.where);
    const outer = createAggregation(
      input,
      members[0].keys.map(getOuterKey),
      states.map(createMergeCall),
      flattener,
    );
    const getMergedValue = (state: Call): Expression => {
      const value = outer.result(createMergeCall(state));
      // SUM over zero groups is NULL, but COUNT must be 0.
      return state.func === 'count' ? createCoalesce([value, createLiteral(0, INTEGER)]) : value;
    };
    return {
      node: outer.node,
      key: (key) => outer.key(getOuterKey(key)),
      result: (call) => finalizeAggregate(call, getMergedValue, flattener),
    };
  });
  return { source: sharedAggregation.node, groups };
}

/** The columns of a member's own aggregate, in order. */
export function getOutputExpressions({ keys, calls }: Member, groups: Aggregation): Expression[] {
  return [...keys.map(groups.key), ...calls.map(groups.result)];
}

export function createExpressionProjection(
  input: PlanNode,
  expressions: readonly Expression[],
  names: readonly string[],
): PlanNode {
  return {
    kind: 'project',
    input,
    expressions,
    schema: expressions.map(({ type }, index) => ({ name: names[index], type })),
  };
}

/** A decimal average divides two integers, so that it is rounded only once, like an engine's native AVG. */
function finalizeAggregate(
  call: Call,
  getStateValue: (state: Call) => Expression,
  flattener: Flattener,
): Expression {
  const [sum, count] = getPartialAggregates(call, flattener).map(getStateValue);
  if (!count) return sum;
  const scale = getDecimalScale(sum.type);
  if (scale === 0 || scale > 18) return createArithmetic('/', sum, count);
  const unit = createLiteral(toExact(computePowerOfTen(scale)), INTEGER);
  return createArithmetic(
    '/',
    createArithmetic('*', sum, unit),
    createArithmetic('*', widenToType(count, DOUBLE), unit),
  );
}

function joinLookups(rows: PlanNode, lookups: readonly Lookup[]): PlanNode {
  return lookups.reduce((left, { joinType, scan, where, keys, columns }): PlanNode => {
    const names = columns.map(({ name }) => name);
    const right = createExpressionProjection(
      createFilter({ ...scan }, where),
      scan.schema.map(createColumnReference),
      names,
    );
    const renamedKeys = keys.map((key) => ({
      ...key,
      right: names[scan.schema.findIndex(({ name }) => name === key.right)],
    }));
    return {
      kind: 'join',
      joinType,
      left,
      right,
      keys: renamedKeys,
      schema: [...left.schema, ...right.schema],
    };
  }, rows);
}

/** A key that is a column keeps its name, so that a roll-up can reference it. */
function createAggregation(
  rows: PlanNode,
  requestedKeys: readonly Expression[],
  requestedCalls: readonly Call[],
  flattener: Flattener,
): Aggregation {
  const getColumnName = (expression: Expression): string =>
    expression.kind === 'column'
      ? expression.name
      : `${INTERNAL_PREFIX}${flattener.getExpressionId(expression)}`;
  const key = (expression: Expression): Expression =>
    createColumnReference({ name: getColumnName(expression), type: expression.type });
  const result = ({ id, func, argument }: Call): Expression =>
    createColumnReference({
      name: `${INTERNAL_PREFIX}${id}`,
      type: argument ? getAggregateType(func, argument.type) : INTEGER,
    });
  const keys = deduplicateExpressions(requestedKeys, flattener);
  const calls = [...new Map(requestedCalls.map((call) => [call.id, call])).values()];
  const inputs = deduplicateExpressions([...keys, ...getCallArguments(calls)], flattener);
  const node: PlanNode = {
    kind: 'aggregate',
    input: inputs.length > 0 ? createExpressionProjection(rows, inputs, inputs.map(getColumnName)) : rows,
    groupBy: keys.map(getColumnName),
    calls: calls.map(({ func, argument }) =>
      argument ? { func, column: getColumnName(argument) } : { func },
    ),
    schema: [...keys.map(key), ...calls.map(result)].map((column) => ({
      name: getColumnName(column),
      type: column.type,
    })),
  };
  return { node, key, result };
}

/** Equivalent to `createAggregation` on the keys of `digits`, but groups by one packed integer. */
function createPackedKeyAggregation(
  rows: PlanNode,
  digits: readonly Digit[],
  calls: readonly Call[],
  flattener: Flattener,
): Aggregation {
  const packedKey = packKeys(digits);
  const { node, key, result } = createAggregation(rows, [packedKey], calls, flattener);
  const results = node.schema.slice(1);
  const expressions = [...unpackKeys(key(packedKey), digits), ...results.map(createColumnReference)];
  const names = [...digits.map((digit) => digit.key), ...results].map(({ name }) => name);
  return { node: createExpressionProjection(node, expressions, names), key, result };
}
