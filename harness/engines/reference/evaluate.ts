import { compareValues, type Exact, type Value } from '../../common/values.ts';
import {
  type ComparisonOperator,
  collectReferencedColumns,
  type Expression,
  type ExpressionOf,
} from '../../plan/expression.ts';
import { getCastFunction, getNullAwareFunction, getScalarFunction, type NonNullValue } from './functions.ts';
import { toHashKey } from './keys.ts';
import { recordElements, resetElementCount } from './limits.ts';
import { checkRange, DOUBLE_OPERATORS, EXACT_OPERATORS } from './numbers.ts';

export type Evaluator = (row: number) => Value;

const COMPARISONS: Readonly<
  Record<ComparisonOperator, (left: NonNullValue, right: NonNullValue) => boolean>
> = {
  '=': (left, right) => compareValues(left, right) === 0,
  '!=': (left, right) => compareValues(left, right) !== 0,
  '<': (left, right) => compareValues(left, right) < 0,
  '<=': (left, right) => compareValues(left, right) <= 0,
  '>': (left, right) => compareValues(left, right) > 0,
  '>=': (left, right) => compareValues(left, right) >= 0,
};

/** Compiles `expression` to a closure. `openColumn` is called once for each column that it reads. */
export async function createEvaluator(
  expression: Expression,
  openColumn: (column: string) => Promise<Evaluator>,
): Promise<Evaluator> {
  const columns = new Map<string, Evaluator>();
  for (const name of collectReferencedColumns(expression)) columns.set(name, await openColumn(name));
  const evaluate = compileExpression(expression, columns, new Map());
  return (row) => {
    resetElementCount();
    return evaluate(row);
  };
}

/** The current value of an iteration variable. */
interface Variable {
  value: Value;
}

function compileExpression(
  expression: Expression,
  columns: ReadonlyMap<string, Evaluator>,
  variables: ReadonlyMap<string, Variable>,
): Evaluator {
  const compileOperand = (operand: Expression): Evaluator => compileExpression(operand, columns, variables);
  switch (expression.kind) {
    case 'variable': {
      const variable = variables.get(expression.name) as Variable;
      return () => variable.value;
    }
    case 'field':
      return createUnaryEvaluator(
        compileOperand(expression.operand),
        (fields) => (fields as Value[])[expression.index],
      );
    case 'comprehension': {
      const element: Variable = { value: null };
      const scope = new Map(variables).set(expression.variable, element);
      const list = compileOperand(expression.list);
      const test = expression.predicate
        ? compileExpression(expression.predicate, columns, scope)
        : () => true;
      const result = compileExpression(expression.result, columns, scope);
      return (row) =>
        (list(row) as Value[] | null)?.flatMap((value) => {
          recordElements(1);
          element.value = value;
          return test(row) === true ? [result(row)] : [];
        }) ?? null;
    }
    case 'reduce': {
      const [element, accumulator]: Variable[] = [{ value: null }, { value: null }];
      const scope = new Map(variables)
        .set(expression.variable, element)
        .set(expression.accumulator, accumulator);
      const [list, initial] = [expression.list, expression.initial].map(compileOperand);
      const result = compileExpression(expression.result, columns, scope);
      return (row) => {
        const values = list(row) as Value[] | null;
        if (values === null) return null;
        recordElements(values.length);
        accumulator.value = initial(row);
        for (element.value of values) accumulator.value = result(row);
        return accumulator.value;
      };
    }
    case 'column':
      return columns.get(expression.name) as Evaluator;
    // `execute` has already replaced parameters that the run supplies.
    case 'parameter':
    case 'literal':
      return () => expression.value;
    case 'compare':
      return createBinaryEvaluator(
        compileOperand(expression.left),
        compileOperand(expression.right),
        COMPARISONS[expression.operator],
      );
    case 'arithmetic':
      return createBinaryEvaluator(
        compileOperand(expression.left),
        compileOperand(expression.right),
        createArithmeticOperator(expression),
      );
    case 'and':
    case 'or':
      return createConnectiveEvaluator(expression.operands.map(compileOperand), expression.kind === 'or');
    case 'not':
      return createUnaryEvaluator(compileOperand(expression.operand), (value) => !value);
    case 'isNull': {
      const operand = compileOperand(expression.operand);
      return (row) => operand(row) === null;
    }
    case 'cast':
      return createUnaryEvaluator(
        compileOperand(expression.operand),
        getCastFunction(expression.operand.type, expression.type),
      );
    case 'in': {
      const values = new Set(expression.values.map(toHashKey));
      return createUnaryEvaluator(compileOperand(expression.operand), (value) =>
        values.has(toHashKey(value)),
      );
    }
    case 'like': {
      const pattern = compileLikePattern(expression.pattern);
      return createUnaryEvaluator(compileOperand(expression.operand), (value) =>
        pattern.test(value as string),
      );
    }
    case 'case': {
      const branches = expression.branches.map(({ when, result }) => ({
        when: compileOperand(when),
        result: compileOperand(result),
      }));
      const otherwise = compileOperand(expression.otherwise);
      return (row) => (branches.find(({ when }) => when(row) === true)?.result ?? otherwise)(row);
    }
    case 'call': {
      const operands = expression.operands.map(compileOperand);
      if (expression.name === 'coalesce') {
        return (row) => operands.reduce<Value>((result, operand) => result ?? operand(row), null);
      }
      const nullAware = getNullAwareFunction(expression.name);
      if (nullAware) return (row) => nullAware(operands.map((operand) => operand(row)));
      const apply = getScalarFunction(expression.name, expression.operands[0].type, expression.type);
      return (row) => {
        const values = operands.map((operand) => operand(row));
        return values.includes(null) ? null : apply(values as NonNullValue[]);
      };
    }
  }
}

function createUnaryEvaluator(operand: Evaluator, apply: (value: NonNullValue) => Value): Evaluator {
  return (row) => {
    const value = operand(row);
    return value === null ? null : apply(value);
  };
}

function createBinaryEvaluator(
  left: Evaluator,
  right: Evaluator,
  apply: (left: NonNullValue, right: NonNullValue) => Value,
): Evaluator {
  return (row) => {
    const first = left(row);
    const second = right(row);
    return first === null || second === null ? null : apply(first, second);
  };
}

/** Three-valued AND or OR. `shortCircuitValue` is false for AND, and true for OR. */
function createConnectiveEvaluator(operands: readonly Evaluator[], shortCircuitValue: boolean): Evaluator {
  return (row) => {
    let outcome: Value = !shortCircuitValue;
    for (const operand of operands) {
      const value = operand(row);
      if (value === shortCircuitValue) return shortCircuitValue;
      if (value === null) outcome = null;
    }
    return outcome;
  };
}

function createArithmeticOperator({
  operator,
  type,
}: ExpressionOf<'arithmetic'>): (left: NonNullValue, right: NonNullValue) => Value {
  const isDivision = operator === '/' || operator === '%';
  return (left, right) => {
    if (isDivision && right === 0) return null;
    if (operator === '/' || type.kind === 'double')
      return DOUBLE_OPERATORS[operator](left as number, right as number);
    return checkRange(EXACT_OPERATORS[operator](left as Exact, right as Exact), type);
  };
}

/** Each segment between `%` signs, except the last, matches atomically, which prevents catastrophic backtracking. */
function compileLikePattern(pattern: string): RegExp {
  const [first, ...rest] = pattern
    .split('%')
    .map((segment) => segment.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&').replaceAll('_', '.'));
  const last = rest.pop();
  const middle = rest.map((segment, index) => `(?=(.*?${segment}))(?:\\${index + 1})`).join('');
  return new RegExp(`^${first}${middle}${last === undefined ? '' : `.*${last}`}$`, 'su');
}
