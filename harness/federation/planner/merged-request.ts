import {
  getCertainVariables,
  getVariables,
  intersectVariables,
  type Operation,
  type OperationOfKind,
} from '../algebra.ts';
import {
  type Expression,
  formatAggregate,
  formatExpression,
  getExpressionVariables,
  isVolatile,
} from '../expression.ts';
import type { Source } from '../sources/source.ts';
import { formatSelectList, type Term } from '../terms.ts';
import { estimateSize } from './cardinality.ts';
import { formatDistinct, formatRestrictedGroup, isRestricted, supportsJoin } from './restricted-pushdown.ts';

type Request = OperationOfKind<'request'>;

/** Whether all are requests to one and the same endpoint. */
export function areMergeable(operations: readonly Operation[]): operations is readonly Request[] {
  const sources = operations.flatMap((operation): readonly (Source | undefined)[] =>
    operation.kind === 'request' && !operation.isMatchOnly ? operation.sources : [undefined],
  );
  return sources.every((source) => source?.select && source === sources[0]);
}

/** Returns one request for `operation` if a single endpoint can evaluate it, else `operation`. */
export function mergeIntoRequest(operation: Operation): Operation {
  const { inputs } = operation;
  if (operation.kind === 'distinct') {
    const projected = inputs[0].kind === 'project' ? inputs[0].inputs : inputs;
    if (areMergeable(projected) && isRestricted(projected[0]) && !projected[0].closed)
      return {
        ...createMergedRequest(operation, projected, formatDistinct(projected[0], getVariables(operation))),
        closed: true,
      };
  }
  if (inputs.length === 0 || !areMergeable(inputs)) return operation;
  const text = isRestricted(inputs[0])
    ? formatRestricted(operation, inputs)
    : formatOperation(operation, inputs);
  return text === undefined ? operation : createMergedRequest(operation, inputs, text);
}

function formatRestricted(operation: Operation, inputs: readonly Request[]): string | undefined {
  if (operation.kind === 'group') return formatRestrictedGroup(operation, inputs[0]);
  return operation.kind === 'join' && supportsJoin(inputs) ? formatOperation(operation, inputs) : undefined;
}

/** The SPARQL text of `operation`, or undefined if it must be evaluated locally. */
function formatOperation(operation: Operation, inputs: readonly Request[]): string | undefined {
  const groups = inputs.map(formatGroupPattern);
  const [first] = inputs;
  switch (operation.kind) {
    case 'join':
      return inputs.map((input, index) => (input.triples ? input.text : groups[index])).join(' ');
    case 'union':
      return groups.join(' UNION ');
    case 'optional': {
      const { condition } = operation;
      if (isVolatile(condition)) return undefined;
      // The subquery keeps a FILTER of the right side from being read as the condition of the OPTIONAL.
      const right = inputs[1].triples
        ? inputs[1].text
        : `{ SELECT ${formatSelectList(inputs[1].variables)} { ${inputs[1].text} } }`;
      return `${groups[0]} OPTIONAL { ${right}${condition ? ` FILTER(${formatExpression(condition)})` : ''} }`;
    }
    case 'extend':
      return isVolatile(operation.expression)
        ? undefined
        : `${groups[0]} BIND(${formatExpression(operation.expression)} AS ${operation.variable})`;
    case 'project':
      return first.hasHiddenVariables ? groups[0] : first.text;
    case 'distinct':
      return `{ SELECT DISTINCT ${formatSelectList(first.variables)} { ${first.text} } }`;
    case 'slice': {
      const limit = operation.limit < Infinity ? ` LIMIT ${operation.limit}` : '';
      return `{ SELECT ${formatSelectList(first.variables)} { ${first.text} } OFFSET ${operation.offset}${limit} }`;
    }
    case 'group': {
      const { keys, aggregates } = operation;
      if (aggregates.some(({ operand }) => isVolatile(operand))) return undefined;
      return `{ SELECT ${formatSelectList([...keys, ...aggregates.map(formatAggregate)])} ${groups[0]}${keys.length > 0 ? ` GROUP BY ${keys.join(' ')}` : ''} }`;
    }
    default:
      return undefined;
  }
}

/** The request whose `text` answers the operation. */
export function createMergedRequest(operation: Operation, inputs: readonly Request[], text: string): Request {
  const variables = getVariables(operation);
  const derivedVariables = getDerivedVariables(operation);
  const blanks = inputs
    .flatMap((input) => input.blanks)
    .flatMap(({ source, variable }) => {
      const derivedNames = derivedVariables
        .filter(([, from]) => getExpressionVariables(from).includes(variable))
        .map(([name]) => name);
      return intersectVariables([variable, ...derivedNames], variables).map((name) => ({
        source,
        variable: name,
      }));
    });
  const isPlain = operation.kind === 'join' && inputs.every(({ triples }) => triples);
  return {
    kind: 'request',
    sources: inputs[0].sources,
    text,
    triples: isPlain ? inputs.flatMap(({ triples = [] }) => triples) : undefined,
    variables,
    certainVariables: getCertainVariables(operation),
    subjects: inputs.flatMap(({ subjects }) => subjects),
    hasVariablePredicate: inputs.some(({ hasVariablePredicate }) => hasVariablePredicate),
    hasHiddenVariables: operation.kind === 'project',
    closed: operation.kind === 'slice' || operation.kind === 'group' || inputs.some(({ closed }) => closed),
    blanks,
    size: estimateSize(operation),
    inputs: [],
  };
}

/** The variables that `operation` defines, each with the expression whose terms it may copy. */
function getDerivedVariables(operation: Operation): [Term, Expression | undefined][] {
  if (operation.kind === 'extend') return [[operation.variable, operation.expression]];
  return operation.kind === 'group'
    ? operation.aggregates
        .filter(({ name }) => name !== 'count')
        .map(({ variable, operand }) => [variable, operand])
    : [];
}

export function formatGroupPattern({ text, variables, hasHiddenVariables }: Request): string {
  return hasHiddenVariables ? `{ { SELECT ${formatSelectList(variables)} { ${text} } } }` : `{ ${text} }`;
}
