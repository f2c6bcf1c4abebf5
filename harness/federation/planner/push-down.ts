import {
  EMPTY_SOLUTION,
  getCertainVariables,
  getVariables,
  intersectVariables,
  mapInputs,
  NO_SOLUTION,
  type Operation,
} from '../algebra.ts';
import {
  type Expression,
  formatExpression,
  formatOrderBy,
  getConjuncts,
  getExpressionVariables,
  isVolatile,
} from '../expression.ts';
import { areMergeable, createMergedRequest, formatGroupPattern, mergeIntoRequest } from './merged-request.ts';
import { pruneVariables } from './prune-variables.ts';
import { formatRecheckTests, formatRestrictedCondition } from './restricted-filters.ts';
import { formatRestrictedLimit, isRestricted } from './restricted-pushdown.ts';

/** Pushes operators and projections down to the endpoints that can evaluate them. */
export function pushDown(plan: Operation): Operation {
  return pruneVariables(mergeRequests(plan), getVariables(plan));
}

const isEmpty = (operation: Operation): boolean => operation.kind === 'values' && operation.rows.length === 0;

function mergeRequests(original: Operation): Operation {
  const operation = mapInputs(original, mergeRequests);
  const { inputs } = operation;
  switch (operation.kind) {
    case 'join':
      return mergeJoin(inputs.flatMap((input) => (input.kind === 'join' ? input.inputs : [input])));
    case 'filter':
      return getConjuncts(operation.condition).reduce(pushFilter, inputs[0]);
    case 'union': {
      const branches = inputs.filter((input) => !isEmpty(input));
      return branches.length > 1
        ? mergeIntoRequest({ kind: 'union', inputs: branches })
        : (branches[0] ?? NO_SOLUTION);
    }
    case 'optional': {
      if (inputs.some(isEmpty)) return inputs[0];
      const { condition } = operation;
      if (!condition || !canEvaluate(inputs[1], condition)) return mergeIntoRequest(operation);
      return mergeIntoRequest({
        kind: 'optional',
        inputs: [inputs[0], getConjuncts(condition).reduce(pushFilter, inputs[1])],
      });
    }
    case 'slice':
      return mergeIntoRequest(
        mapInputs(operation, (input) => pushLimit(input, operation.offset + operation.limit)),
      );
    default:
      return mergeIntoRequest(operation);
  }
}

/** Requests to one endpoint are merged only if they share a variable, so that no product is shipped. */
function mergeJoin(inputs: readonly Operation[]): Operation {
  if (inputs.some(isEmpty)) return NO_SOLUTION;
  let parts: Operation[] = [];
  for (const input of inputs) {
    if (input.kind === 'values' && input.variables.length === 0 && input.rows.length === 1) continue;
    let joined = input;
    const unmerged: Operation[] = [];
    for (const part of parts) {
      const isConnected = intersectVariables(getVariables(part), getVariables(input)).length > 0;
      const candidate = isConnected ? mergeIntoRequest({ kind: 'join', inputs: [part, joined] }) : undefined;
      if (candidate?.kind === 'request') joined = candidate;
      else unmerged.push(part);
    }
    parts = [...unmerged, joined];
  }
  return parts.length > 1 ? { kind: 'join', inputs: parts } : (parts[0] ?? EMPTY_SOLUTION);
}

/** Whether `condition` is deterministic and `input` always binds all its variables. */
function canEvaluate(input: Operation, condition: Expression): boolean {
  const certain = getCertainVariables(input);
  return !isVolatile(condition) && getExpressionVariables(condition).every((name) => certain.includes(name));
}

function pushFilter(input: Operation, condition: Expression): Operation {
  const pushIntoInputs = (targets: readonly Operation[]): Operation =>
    mapInputs(input, (part) => (targets.includes(part) ? pushFilter(part, condition) : part));
  if (input.kind === 'union') return pushIntoInputs(input.inputs);
  if (['join', 'optional', 'extend', 'filter', 'lateral'].includes(input.kind)) {
    const eligibleInputs = input.inputs
      .slice(0, input.kind === 'join' ? undefined : 1)
      .filter((part) => canEvaluate(part, condition));
    if (eligibleInputs.length > 0) return pushIntoInputs(eligibleInputs);
  }
  const filter: Operation = { kind: 'filter', condition, inputs: [input] };
  if (
    input.kind !== 'request' ||
    input.isMatchOnly ||
    !input.sources.every(({ select }) => select) ||
    isVolatile(condition)
  )
    return filter;
  const text = isRestricted(input)
    ? formatRestrictedCondition(condition, input.closed ? [] : input.variables)
    : formatExpression(condition);
  if (text === undefined) return filter;
  const recheckTests = isRestricted(input) ? formatRecheckTests(condition, input.subjects) : [];
  const pushedText = recheckTests.reduce((otherwise, test) => `IF(${test}, true, ${otherwise})`, text);
  const request = createMergedRequest(filter, [input], `${formatGroupPattern(input)} FILTER(${pushedText})`);
  return recheckTests.length > 0 ? { ...filter, inputs: [request] } : request;
}

/** Pushes LIMIT `count` to an endpoint that has all input rows. They are sorted and sliced again locally. */
function pushLimit(operation: Operation, count: number): Operation {
  if (count === Infinity) return operation;
  if (operation.kind === 'project' || operation.kind === 'extend')
    return mapInputs(operation, (input) => pushLimit(input, count));
  const [keys, inputs] = operation.kind === 'order' ? [operation.keys, operation.inputs] : [[], [operation]];
  if (!areMergeable(inputs) || keys.some(({ expression }) => isVolatile(expression))) return operation;
  // For a standard endpoint, `mergeIntoRequest` pushes down a slice without ORDER BY.
  const text = isRestricted(inputs[0])
    ? formatRestrictedLimit(inputs[0], keys, count)
    : keys.length > 0 &&
      `{ SELECT * ${formatGroupPattern(inputs[0])} ${formatOrderBy(keys)} LIMIT ${count} }`;
  if (!text) return operation;
  const limitedRequest = createMergedRequest(
    { kind: 'slice', offset: 0, limit: count, inputs },
    inputs,
    text,
  );
  return operation.kind === 'order' ? { ...operation, inputs: [limitedRequest] } : limitedRequest;
}
