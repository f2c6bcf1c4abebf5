import type { Schema, Value } from '../common/values.ts';
import { type Expression, type ExpressionOf, getOperands } from '../plan/expression.ts';
import type { SlotValues } from '../plan/parameters.ts';
import { createScalarFunction, type ScalarFunction } from './scalar-function.ts';

/** A predicate keeps a row only if this gives `true`. */
export type Evaluator<Row> = (row: Row) => Value;

/** Evaluates an expression over rows that are arrays in the order of `schema`. */
export function createRowEvaluator(
  expression: Expression,
  schema: Schema,
  parameters?: SlotValues,
): Evaluator<readonly Value[]> {
  return createEvaluator(
    expression,
    (name) => {
      const index = schema.findIndex((column) => column.name === name);
      return (row) => row[index];
    },
    parameters,
  );
}

/** The current value of a variable of a `comprehension` or `reduce`. */
interface Binding {
  value: Value;
}

/**
 * Turns an expression into closures, with DuckDB's results. A row is any value from which `createColumnReader`
 * can read a column: a row index, a tuple, or the tuples of a join. `parameters` is read at each evaluation, and
 * without it a parameter has its planning value.
 */
export function createEvaluator<Row>(
  root: Expression,
  createColumnReader: (column: string) => Evaluator<Row>,
  parameters?: SlotValues,
): Evaluator<Row> {
  const bindings = new Map<string, Binding>();
  const getBinding = (name: string): Binding =>
    bindings.get(name) ?? (bindings.set(name, { value: null }).get(name) as Binding);

  const compileComprehension = (expression: ExpressionOf<'comprehension'>): Evaluator<Row> => {
    const [list, result] = [compile(expression.list), compile(expression.result)];
    const predicate = expression.predicate && compile(expression.predicate);
    const element = getBinding(expression.variable);
    return (row) => {
      const values = list(row) as readonly Value[] | null;
      if (values === null) return null;
      const results: Value[] = [];
      for (element.value of values) if (!predicate || predicate(row) === true) results.push(result(row));
      return results;
    };
  };

  const compileReduce = (expression: ExpressionOf<'reduce'>): Evaluator<Row> => {
    const [list, initial, result] = getOperands(expression).map(compile);
    const [element, accumulator] = [getBinding(expression.variable), getBinding(expression.accumulator)];
    return (row) => {
      const values = list(row) as readonly Value[] | null;
      if (values === null) return null;
      accumulator.value = initial(row);
      for (element.value of values) accumulator.value = result(row);
      return accumulator.value;
    };
  };

  const compile = (expression: Expression): Evaluator<Row> => {
    switch (expression.kind) {
      case 'column':
        return createColumnReader(expression.name);
      case 'literal': {
        const { value } = expression;
        return () => value;
      }
      case 'parameter': {
        const { slot, value } = expression;
        return parameters ? () => parameters.get(slot) as Value : () => value;
      }
      case 'variable': {
        const binding = getBinding(expression.name);
        return () => binding.value;
      }
      case 'and':
      case 'or':
        return createConnectiveEvaluator(expression.operands.map(compile), expression.kind === 'or');
      case 'case':
        return expression.branches.reduceRight((otherwise: Evaluator<Row>, branch) => {
          const [when, result] = [compile(branch.when), compile(branch.result)];
          return (row) => (when(row) === true ? result(row) : otherwise(row));
        }, compile(expression.otherwise));
      case 'comprehension':
        return compileComprehension(expression);
      case 'reduce':
        return compileReduce(expression);
      default: {
        const operands = getOperands(expression).map(compile);
        if (expression.kind === 'call' && expression.name === 'coalesce')
          return operands.reduceRight((fallback, first) => (row) => first(row) ?? fallback(row));
        return createCallEvaluator(createScalarFunction(expression), operands);
      }
    }
  };
  return compile(root);
}

/** Three-valued AND or OR: `shortCircuitValue` if an operand equals it, otherwise NULL if an operand is NULL. */
function createConnectiveEvaluator<Row>(
  operands: readonly Evaluator<Row>[],
  shortCircuitValue: boolean,
): Evaluator<Row> {
  return (row) => {
    let result: Value = !shortCircuitValue;
    for (const operand of operands) {
      const value = operand(row);
      if (value === shortCircuitValue) return shortCircuitValue;
      if (value === null) result = null;
    }
    return result;
  };
}

function createCallEvaluator<Row>(
  apply: ScalarFunction,
  operands: readonly Evaluator<Row>[],
): Evaluator<Row> {
  const [first, second] = operands;
  if (operands.length === 1) return (row) => apply(first(row));
  if (operands.length === 2) return (row) => apply(first(row), second(row));
  return (row) => apply(...operands.map((operand) => operand(row)));
}
