import { INTEGER, STRING, type ValueType } from '../../../common/values.ts';
import { type ComparisonOperator, createLiteral, type Expression } from '../../../plan/expression.ts';
import { createArithmetic } from '../../binder/arithmetic.ts';
import { createCall, createCase } from '../../binder/functions.ts';
import { createComparison, createConnective, createIsNull } from '../../binder/predicates.ts';

// Shorthand for the formulas with which SQL's functions lower to the plan's.

type Term = Expression | number;

/** What an argument must be. It is also the type that a parameter takes there. A `constant` is a string literal. */
export type ArgumentKind = 'any' | 'number' | 'integer' | 'double' | 'string' | 'constant' | 'time' | 'list';

export interface SqlFunction {
  readonly argumentKinds: readonly ArgumentKind[];
  readonly minArguments: number;
  /** If true, the last of `argumentKinds` repeats. */
  readonly isVariadic: boolean;
  build(...operands: Expression[]): Expression;
}

export type FunctionEntries = readonly (readonly [name: string, definition: SqlFunction])[];

/** `names` and `signature` are separated by spaces. In `signature`, `?` marks an optional argument and `*` a repeated one. */
export function defineFunction(
  names: string,
  signature: string,
  build: SqlFunction['build'],
): FunctionEntries {
  const kinds = signature.split(' ').filter(Boolean);
  const definition = {
    argumentKinds: kinds.map((kind) => kind.replace(/[?*]$/, '') as ArgumentKind),
    minArguments: kinds.filter((kind) => !/[?*]$/.test(kind)).length,
    isVariadic: signature.endsWith('*'),
    build,
  };
  return names.split(' ').map((name) => [name, definition]);
}

export function toExpression(term: Term | string): Expression {
  if (typeof term === 'object') return term;
  return createLiteral(term, typeof term === 'string' ? STRING : INTEGER);
}

export function add(left: Term, right: Term): Expression {
  return createArithmetic('+', toExpression(left), toExpression(right));
}

export function subtract(left: Term, right: Term): Expression {
  return createArithmetic('-', toExpression(left), toExpression(right));
}

export function multiply(left: Term, right: Term): Expression {
  return createArithmetic('*', toExpression(left), toExpression(right));
}

export function divide(left: Term, right: Term): Expression {
  return createArithmetic('/', toExpression(left), toExpression(right));
}

/** Has the sign of `left`. */
export function computeRemainder(left: Term, right: Term): Expression {
  return createArithmetic('%', toExpression(left), toExpression(right));
}

/** Truncates toward zero. */
export function divideIntegers(left: Term, right: Term): Expression {
  return right === 1
    ? toExpression(left)
    : createCall('integer_divide', [left, right].map(toExpression), INTEGER);
}

/** From 0 to `divisor` - 1, also for a negative `dividend`. */
export function computeModulus(dividend: Expression, divisor: number): Expression {
  return computeRemainder(add(computeRemainder(dividend, divisor), divisor), divisor);
}

export function compare(left: Term, operator: ComparisonOperator, right: Term): Expression {
  return createComparison(operator, toExpression(left), toExpression(right));
}

/** CASE with one branch, which is decided at once if `when` compares two integer constants. */
export function createIf(when: Expression, result: Term, otherwise: Term): Expression {
  if (
    when.kind === 'compare' &&
    when.operator === '<' &&
    when.left.kind === 'literal' &&
    when.right.kind === 'literal' &&
    when.left.type.kind === 'integer'
  )
    return toExpression((when.left.value as number) < (when.right.value as number) ? result : otherwise);
  return createCase([{ when, result: toExpression(result) }], toExpression(otherwise));
}

/** The larger of `value` and 0, or NULL. */
export function clampToZero(value: Expression): Expression {
  return createIf(compare(value, '<', 0), 0, value);
}

/** `result`, or NULL if one of `operands` is. */
export function propagateNulls(operands: readonly Expression[], result: Expression): Expression {
  const nullable = operands.filter((operand) => operand.kind !== 'literal' || operand.value === null);
  if (nullable.length === 0) return result;
  return createIf(
    createConnective('or', nullable.map(createIsNull)),
    createLiteral(null, result.type),
    result,
  );
}

export function createRaise(code: string, message: string, type: ValueType): Expression {
  return createCall('raise', [code, message].map(toExpression), type);
}
