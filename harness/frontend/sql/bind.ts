import { InputError } from '../../common/errors.ts';
import type { Schema } from '../../common/values.ts';
import { createColumnReference, type Expression, getOperands } from '../../plan/expression.ts';
import { findColumn } from '../binder/columns.ts';
import { checkSyntax } from './check-syntax.ts';
import { createUnsupportedError } from './errors.ts';
import { ExpressionBinder } from './expression-binder.ts';
import type { ParsedExpressions } from './parse.ts';
import type { SyntaxNode, SyntaxNodeOf } from './syntax.ts';

/** Gives the value of a name, which has several parts if it was written with dots. */
type Resolver = (path: readonly string[]) => Expression;

const AGGREGATES = new Set(['sum', 'count', 'count_star', 'avg', 'min', 'max']);

/** Binds an expression of a JSON or HIFUN query. `text` is a key of `parsed`. The caller attaches the location to errors. */
export function bindExpression(
  text: string,
  parsed: ParsedExpressions,
  names: Schema | Resolver,
): Expression {
  const root = parsed.get(text) as SyntaxNode | InputError;
  if (root instanceof InputError) throw root;
  checkSyntax(root, () => undefined);
  const expression = new EmbeddedExpressionBinder(names).bindRoot(root);
  checkIntervalArithmetic(expression);
  return expression;
}

/** Not every engine has the functions that other units than days need. */
function checkIntervalArithmetic(expression: Expression): void {
  if (
    expression.kind === 'call' &&
    (expression.name === 'add_months' || expression.name === 'epoch_micros')
  ) {
    const suggestion = 'Move the INTERVAL to the constant side of the comparison, or count in days.';
    throw createUnsupportedError('adding other units than days and weeks to a column', suggestion);
  }
  getOperands(expression).forEach(checkIntervalArithmetic);
}

class EmbeddedExpressionBinder extends ExpressionBinder {
  readonly #names: Schema | Resolver;

  constructor(names: Schema | Resolver) {
    super();
    this.#names = names;
  }

  protected override bindColumn(path: readonly string[]): Expression {
    if (typeof this.#names === 'function') return this.#names(path);
    if (path.length === 1) return createColumnReference(findColumn(this.#names, path[0]));
    throw createUnsupportedError(
      `the qualified name ${path.join('.')}`,
      'Name the column alone, in double quotes if it has a dot.',
    );
  }

  protected override bindFunction(name: string, syntax: SyntaxNodeOf<'FUNCTION'>): Expression {
    if (AGGREGATES.has(name))
      throw createUnsupportedError(`the aggregate ${name} in an expression`, 'Use an AGGREGATE operation.');
    return super.bindFunction(name, syntax);
  }
}
