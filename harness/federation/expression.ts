import { isVariable, type Term } from './terms.ts';

/** `operator` is a symbol, a function's name in lower case, a cast's `<IRI>`, or `resolve` for IRI() with a base. */
export type Expression = Term | { readonly operator: string; readonly operands: readonly Expression[] };

export interface Aggregate {
  readonly variable: Term;
  readonly name: string;
  readonly distinct: boolean;
  /** Absent for `COUNT(*)`. */
  readonly operand?: Expression;
  readonly separator?: string;
}

export interface OrderKey {
  readonly expression: Expression;
  readonly descending: boolean;
}

const PREFIX_OPERATORS: Readonly<Record<string, string>> = { '!': '!', uminus: '-', uplus: '+' };
const VOLATILE_OPERATORS = new Set(['rand', 'uuid', 'struuid', 'bnode', 'resolve']);

/** SPARQL text. `replace` may give the text of any part. */
export function formatExpression(
  expression: Expression,
  replace?: (part: Expression) => string | undefined,
): string {
  const replacement = replace?.(expression);
  if (replacement !== undefined) return replacement;
  if (typeof expression === 'string') return expression;
  const { operator } = expression;
  const operands = expression.operands.map((operand) => formatExpression(operand, replace));
  if (operator in PREFIX_OPERATORS) return `(${PREFIX_OPERATORS[operator]}${operands[0]})`;
  if (operator === 'in' || operator === 'notin') {
    return `(${operands[0]} ${operator === 'in' ? 'IN' : 'NOT IN'} (${operands.slice(1).join(', ')}))`;
  }
  if (/^[^a-z]+$/.test(operator)) return `(${operands.join(` ${operator} `)})`;
  return `${operator[0] === '<' ? operator : operator.toUpperCase()}(${operands.join(', ')})`;
}

export function formatAggregate({ variable, name, distinct, operand, separator }: Aggregate): string {
  const argument = `${distinct ? 'DISTINCT ' : ''}${operand === undefined ? '*' : formatExpression(operand)}`;
  const option = separator === undefined ? '' : `; SEPARATOR=${JSON.stringify(separator)}`;
  return `(${name.toUpperCase()}(${argument}${option}) AS ${variable})`;
}

export function formatOrderBy(keys: readonly OrderKey[]): string {
  const parts = keys.map(
    ({ expression, descending }) => `${descending ? 'DESC' : 'ASC'}(${formatExpression(expression)})`,
  );
  return `ORDER BY ${parts.join(' ')}`;
}

export function getExpressionVariables(expression: Expression | undefined): Term[] {
  if (typeof expression === 'object') return expression.operands.flatMap(getExpressionVariables);
  return expression !== undefined && isVariable(expression) ? [expression] : [];
}

/** Whether the value can differ between calls or engines, so it must be evaluated locally for each row. */
export function isVolatile(expression: Expression | undefined): boolean {
  return (
    typeof expression === 'object' &&
    (VOLATILE_OPERATORS.has(expression.operator) || expression.operands.some(isVolatile))
  );
}

export function getConjuncts(expression: Expression): readonly Expression[] {
  return typeof expression === 'object' && expression.operator === '&&'
    ? expression.operands.flatMap(getConjuncts)
    : [expression];
}
