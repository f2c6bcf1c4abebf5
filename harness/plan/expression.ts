import { BOOLEAN, type Column, type Value, type ValueType } from '../common/values.ts';
import type { FunctionName } from './functions.ts';

export type ComparisonOperator = '=' | '!=' | '<' | '<=' | '>' | '>=';

/** The equivalent operator after swapping the operands. */
export const COMMUTED_OPERATORS = {
  '=': '=',
  '!=': '!=',
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
} as const;

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '%';

/**
 * A typed scalar expression under SQL's three-valued logic. The front end inserts every cast, so operands
 * that meet (in a comparison, `in`, `+`, `-`, `%`, `case`, `coalesce`) have the same type. `*` alone may
 * mix an integer with a decimal, or two scales, which add. `/` takes and gives doubles. `/` and `%` by zero
 * give NULL. Lists and structs compare as `compareValues` orders them, so a NULL inside one equals a NULL.
 */
export type Expression = { readonly type: ValueType } & (
  | { readonly kind: 'column'; readonly name: string }
  | { readonly kind: 'literal'; readonly value: Value }
  /**
   * A constant that each run supplies under `slot`. `value` is the one given at planning time: use it for estimates
   * only, since the plan is reused for other values.
   */
  | { readonly kind: 'parameter'; readonly slot: string; readonly value: Value }
  | ({ readonly kind: 'compare'; readonly operator: ComparisonOperator } & Operands)
  | ({ readonly kind: 'arithmetic'; readonly operator: ArithmeticOperator } & Operands)
  | { readonly kind: 'and' | 'or'; readonly operands: readonly Expression[] }
  | { readonly kind: 'not' | 'isNull' | 'cast'; readonly operand: Expression }
  /** `values` is not empty, and holds no NULL. */
  | { readonly kind: 'in'; readonly operand: Expression; readonly values: readonly Value[] }
  /** Case-sensitive, on the whole value, with `%` and `_` and no escape character. */
  | { readonly kind: 'like'; readonly operand: Expression; readonly pattern: string }
  | { readonly kind: 'case'; readonly branches: readonly Branch[]; readonly otherwise: Expression }
  | { readonly kind: 'call'; readonly name: FunctionName; readonly operands: readonly Expression[] }
  /** The field at `index` of a struct, or NULL if the struct is NULL. */
  | { readonly kind: 'field'; readonly operand: Expression; readonly index: number }
  /** The element or accumulator of an enclosing `comprehension` or `reduce`. */
  | { readonly kind: 'variable'; readonly name: string }
  /** `result` for each element of `list` for which `predicate` is true. NULL if `list` is NULL. */
  | ({ readonly kind: 'comprehension'; readonly predicate?: Expression } & ListIteration)
  /** A left fold: `accumulator` starts as `initial` and becomes `result` at each element. NULL if `list` is NULL. */
  | ({ readonly kind: 'reduce'; readonly accumulator: string; readonly initial: Expression } & ListIteration)
);

interface ListIteration {
  readonly list: Expression;
  /** Names the element. It is unique among the enclosing variables. */
  readonly variable: string;
  readonly result: Expression;
}

interface Operands {
  readonly left: Expression;
  readonly right: Expression;
}

export interface Branch {
  readonly when: Expression;
  readonly result: Expression;
}

export type ExpressionOf<Kind extends Expression['kind']> = Expression & { readonly kind: Kind };

export function createColumnReference({ name, type }: Column): Expression {
  return { kind: 'column', name, type };
}

export function createLiteral(value: Value, type: ValueType): Expression {
  return { kind: 'literal', value, type };
}

/** The conjunction of any number of predicates; undefined stands for true. */
export function createConjunction(predicates: readonly Expression[]): Expression | undefined {
  return predicates.length > 1 ? { kind: 'and', operands: predicates, type: BOOLEAN } : predicates[0];
}

export function getConjuncts(predicate: Expression | undefined): Expression[] {
  if (!predicate) return [];
  return predicate.kind === 'and' ? predicate.operands.flatMap(getConjuncts) : [predicate];
}

export function mapOperands(expression: Expression, map: (operand: Expression) => Expression): Expression {
  switch (expression.kind) {
    case 'column':
    case 'literal':
    case 'parameter':
    case 'variable':
      return expression;
    case 'compare':
    case 'arithmetic':
      return { ...expression, left: map(expression.left), right: map(expression.right) };
    case 'and':
    case 'or':
    case 'call':
      return { ...expression, operands: expression.operands.map((operand) => map(operand)) };
    case 'not':
    case 'isNull':
    case 'cast':
    case 'in':
    case 'like':
    case 'field':
      return { ...expression, operand: map(expression.operand) };
    case 'comprehension': {
      const { list, predicate, result } = expression;
      return { ...expression, list: map(list), predicate: predicate && map(predicate), result: map(result) };
    }
    case 'reduce': {
      const { list, initial, result } = expression;
      return { ...expression, list: map(list), initial: map(initial), result: map(result) };
    }
    case 'case': {
      const branches = expression.branches.map(({ when, result }) => ({
        when: map(when),
        result: map(result),
      }));
      return { ...expression, branches, otherwise: map(expression.otherwise) };
    }
  }
}

export function getOperands(expression: Expression): readonly Expression[] {
  switch (expression.kind) {
    case 'column':
    case 'literal':
    case 'parameter':
    case 'variable':
      return [];
    case 'comprehension':
      return [expression.list, ...(expression.predicate ? [expression.predicate] : []), expression.result];
    case 'reduce':
      return [expression.list, expression.initial, expression.result];
    case 'compare':
    case 'arithmetic':
      return [expression.left, expression.right];
    case 'and':
    case 'or':
    case 'call':
      return expression.operands;
    case 'case':
      return [...expression.branches.flatMap(({ when, result }) => [when, result]), expression.otherwise];
    default:
      return [expression.operand];
  }
}

/** Adds the names of the columns that `expression` reads to `names`. */
export function collectReferencedColumns(
  expression: Expression | undefined,
  names = new Set<string>(),
): Set<string> {
  if (expression?.kind === 'column') names.add(expression.name);
  else if (expression)
    for (const operand of getOperands(expression)) collectReferencedColumns(operand, names);
  return names;
}

export function substituteColumns(
  expression: Expression,
  replace: (column: ExpressionOf<'column'>) => Expression,
): Expression {
  if (expression.kind === 'column') return replace(expression);
  return mapOperands(expression, (operand) => substituteColumns(operand, replace));
}
