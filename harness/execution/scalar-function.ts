import { compareValues, type Exact, type Value } from '../common/values.ts';
import type { ComparisonOperator, ExpressionOf } from '../plan/expression.ts';
import { createConverter, type NonNullValue } from './cast.ts';
import { getNullableFunction, getOperator, getStrictFunction, isNullable } from './functions.ts';
import { createLikeMatcher } from './text.ts';
import { toMapKey } from './value-key.ts';

/** Takes the values of `getOperands(expression)`, in order. Any may be NULL. */
export type ScalarFunction = (...operands: Value[]) => Value;

/** An expression that is a function of its operands' values. */
export type ScalarExpression = ExpressionOf<
  'compare' | 'arithmetic' | 'not' | 'isNull' | 'cast' | 'in' | 'like' | 'call' | 'field'
>;

/** Whether the operator holds when the left operand is less, equal and greater. */
export const COMPARISON_OUTCOMES: Record<ComparisonOperator, readonly [boolean, boolean, boolean]> = {
  '=': [false, true, false],
  '!=': [true, false, true],
  '<': [true, false, false],
  '<=': [true, true, false],
  '>': [false, false, true],
  '>=': [false, true, true],
};

/** The operation at the root of `expression`. A caller that must not evaluate unused operands handles `coalesce` itself. */
export function createScalarFunction(expression: ScalarExpression): ScalarFunction {
  switch (expression.kind) {
    case 'compare': {
      const outcomes = COMPARISON_OUTCOMES[expression.operator];
      return (left, right) =>
        left === null || right === null ? null : outcomes[Math.sign(compareValues(left, right)) + 1];
    }
    case 'arithmetic': {
      const apply = getOperator(expression.operator, expression.type);
      const isDivision = expression.operator === '/' || expression.operator === '%';
      return (left, right) =>
        left === null || right === null || (isDivision && right === 0)
          ? null
          : apply(left as Exact, right as Exact);
    }
    case 'not':
      return (value) => (value === null ? null : !value);
    case 'isNull':
      return (value) => value === null;
    case 'cast': {
      const convert = createConverter(expression.operand.type, expression.type);
      return (value) => (value === null ? null : convert(value));
    }
    case 'in': {
      const keys = new Set(expression.values.map(toMapKey));
      return (value) => (value === null ? null : keys.has(toMapKey(value)));
    }
    case 'like': {
      const matches = createLikeMatcher(expression.pattern);
      return (value) => (value === null ? null : matches(value as string));
    }
    case 'field': {
      const { index } = expression;
      return (value) => (value === null ? null : (value as readonly Value[])[index]);
    }
    case 'call': {
      const { name, operands, type } = expression;
      if (isNullable(name)) return getNullableFunction(name);
      const apply = getStrictFunction(name, operands[0].type, type);
      return (...values) => (values.includes(null) ? null : apply(values as NonNullValue[]));
    }
  }
}
