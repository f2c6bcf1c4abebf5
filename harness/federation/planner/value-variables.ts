import { listOperations, type Operation } from '../algebra.ts';
import type { ValueVariables } from '../canonical.ts';
import { type Expression, getExpressionVariables } from '../expression.ts';
import type { Dialect } from '../sources/dialect.ts';
import { isVariable, type Term } from '../terms.ts';

/**
 * The variables whose literals are compared by value: the `objects` that an endpoint of such a dialect binds, and
 * the variables that `root` computes from them. The endpoint has lost the lexical form, so no other comparison finds its matches.
 */
export function findValueVariables(
  root: Operation,
  objects: readonly (readonly [Term, Dialect])[],
): ValueVariables {
  const valueVariables = new Map<Term, boolean>();
  const addVariable = (name: Term, mergesIntegerTypes: boolean): void => {
    valueVariables.set(name, mergesIntegerTypes || valueVariables.get(name) === true);
  };
  const addDerivedVariable = (name: Term, expression?: Expression): void => {
    for (const operand of getExpressionVariables(expression))
      if (valueVariables.has(operand)) addVariable(name, valueVariables.get(operand) === true);
  };
  for (const [object, { storesValues, mergesIntegerTypes }] of objects)
    if (storesValues && isVariable(object)) addVariable(object, mergesIntegerTypes);
  for (const operation of listOperations(root).reverse()) {
    if (operation.kind === 'extend') addDerivedVariable(operation.variable, operation.expression);
    if (operation.kind === 'group')
      for (const { variable, operand } of operation.aggregates) addDerivedVariable(variable, operand);
  }
  return valueVariables;
}
