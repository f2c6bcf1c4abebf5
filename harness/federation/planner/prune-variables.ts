import { getVariables, intersectVariables, mapInputs, type Operation } from '../algebra.ts';
import { getExpressionVariables } from '../expression.ts';
import type { Term } from '../terms.ts';
import { areMergeable } from './merged-request.ts';
import { isRestricted } from './restricted-pushdown.ts';

/** Projection pushdown: requests return only `requiredVariables` and those that operators above use. */
export function pruneVariables(operation: Operation, requiredVariables: readonly Term[]): Operation {
  const pruneInputs = (variables: readonly Term[]): Operation =>
    mapInputs(operation, (input) => pruneVariables(input, variables));
  switch (operation.kind) {
    case 'request': {
      // Rows of several members or of a restricted endpoint are deduplicated, which needs all variables.
      if (!areMergeable([operation]) || (isRestricted(operation) && !operation.closed)) return operation;
      const blanks = operation.blanks.filter(({ variable }) => requiredVariables.includes(variable));
      return {
        ...operation,
        variables: intersectVariables(operation.variables, requiredVariables),
        certainVariables: intersectVariables(operation.certainVariables, requiredVariables),
        blanks,
      };
    }
    case 'join':
    case 'optional': {
      const inputVariables = operation.inputs.flatMap(getVariables);
      const joinVariables = inputVariables.filter((name, index) => inputVariables.indexOf(name) < index);
      return pruneInputs([
        ...requiredVariables,
        ...joinVariables,
        ...getExpressionVariables(operation.kind === 'optional' ? operation.condition : undefined),
      ]);
    }
    case 'filter':
      return pruneInputs([...requiredVariables, ...getExpressionVariables(operation.condition)]);
    case 'extend':
      return pruneInputs([...requiredVariables, ...getExpressionVariables(operation.expression)]);
    case 'order':
      return pruneInputs([
        ...requiredVariables,
        ...operation.keys.flatMap(({ expression }) => getExpressionVariables(expression)),
      ]);
    case 'project':
      return pruneInputs(intersectVariables(operation.variables, requiredVariables));
    case 'group': {
      const operandVariables = operation.aggregates.flatMap(({ operand, distinct }) =>
        distinct && !operand ? getVariables(operation.inputs[0]) : getExpressionVariables(operand),
      );
      return pruneInputs([...operation.keys, ...operandVariables]);
    }
    case 'distinct':
    case 'lateral':
      return pruneInputs(getVariables(operation));
    default:
      return pruneInputs(requiredVariables);
  }
}
