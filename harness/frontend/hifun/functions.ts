import { createUnknownNameError, InputError } from '../../common/errors.ts';
import { isNumeric } from '../../common/values.ts';
import { collectReferencedColumns, type Expression } from '../../plan/expression.ts';
import { checkLimit } from '../../plan/limits.ts';
import { createArithmetic } from '../binder/arithmetic.ts';
import { getFunctionBuilder } from '../binder/functions.ts';
import { countTerms } from '../binder/terms.ts';
import { expectKind } from '../binder/widen.ts';
import { attachLocation } from '../json/scope.ts';
import { bindExpression } from '../sql/bind.ts';
import type { ParsedExpressions } from '../sql/parse.ts';
import type { BoundValue, RowSource } from './row-source.ts';
import { chainScopes, createCompositionScope, createValueScope, type Scope } from './scope.ts';
import type { Identifier, Term, TermOf } from './syntax.ts';

export interface Definition {
  readonly name: string;
  readonly term: Term;
  /** A definition sees only those at lower positions, so none can use itself. */
  readonly position: number;
  readonly isQuery: boolean;
  /** The table of the last preceding `from` statement. */
  readonly table?: Identifier;
}

export interface BindContext {
  readonly definitions: ReadonlyMap<string, Definition>;
  readonly expressions: ParsedExpressions;
  readonly position: number;
  readonly rows: RowSource;
  /** The subquery that the measure reads, and its aggregate results. */
  readonly subquery?: { readonly term: Term; readonly results: readonly BoundValue[] };
  readonly inGrouping?: boolean;
  /** Counts bound terms and resolved names. `terms` is limited, as nested definitions can expand exponentially. */
  readonly progress: { terms: number; names: number };
}

/** The unary functions allowed in a composition, as in `month ° ordered`. */
const BUILT_IN_FUNCTIONS = [
  'year',
  'month',
  'day',
  'lower',
  'upper',
  'length',
  'abs',
  'floor',
  'ceil',
  'round',
];

/** Binds `term` in `scope`, and adds its joins and restrictions to `context.rows`. */
export function bindTerm(term: Term, scope: Scope, context: BindContext): readonly BoundValue[] {
  try {
    checkLimit('terms in an expression', ++context.progress.terms);
    return term === context.subquery?.term ? context.subquery.results : bindTermByKind(term, scope, context);
  } catch (error) {
    throw attachLocation(error, () => term.at);
  }
}

export function bindCondition(term: Term, scope: Scope, context: BindContext): Expression {
  const { expression } = expectSingleValue(bindTerm(term, scope, context), 'a condition');
  try {
    return expectKind(expression, ['boolean'], 'a restriction');
  } catch (error) {
    throw attachLocation(error, () => term.at);
  }
}

export function expectSingleValue(values: readonly BoundValue[], usage: string): BoundValue {
  if (values.length === 1) return values[0];
  const suggestion = values.length > 1 ? `Pick one, as in proj(${values[0].name}) ° (...).` : undefined;
  throw new InputError('invalid', `${usage} takes one value, and is given ${values.length}`, { suggestion });
}

export function findDefinition(
  name: string,
  context: Pick<BindContext, 'definitions' | 'position'>,
): Definition | undefined {
  const definition = context.definitions.get(name);
  return definition && definition.position < context.position ? definition : undefined;
}

function bindTermByKind(term: Term, scope: Scope, context: BindContext): readonly BoundValue[] {
  switch (term.kind) {
    case 'name':
      return bindName(term.name, scope, context);
    case 'sql':
      return [createComputedValue(term.text, bindSql(term, scope, context))];
    case 'empty':
      return [];
    case 'pair':
      return term.parts.flatMap((part) => bindTerm(part, scope, context));
    case 'compose':
      return bindComposition(term, scope, context);
    case 'project':
      return term.picks.map((selector) => selectComponent(selector, scope.argument));
    case 'restrict':
      return bindRestriction(term, scope, context);
    case 'query':
      throw createMisplacedQueryError('a query');
  }
}

function bindName(name: string, scope: Scope, context: BindContext): readonly BoundValue[] {
  const definition = findDefinition(name, context);
  // A subquery's key can have the name of the function that computed it. The name then resolves to the key.
  const keyValue = scope.argument.find((value) => value.isKey && value.name === name);
  const resolvedValue = !definition || definition.isQuery ? scope.find(name) : keyValue;
  if (resolvedValue) {
    context.progress.names++;
    return [resolvedValue];
  }
  if (definition?.isQuery) throw createMisplacedQueryError(`the query "${name}"`);
  if (definition) return bindDefinition(definition, scope, context);
  if (BUILT_IN_FUNCTIONS.includes(name.toLowerCase()) && scope.argument.length > 0) {
    const { expression, path } = expectSingleValue(scope.argument, name);
    return [
      { name, path: [...path, name], expression: getFunctionBuilder(name.toLowerCase())([expression]) },
    ];
  }
  const laterDefinition = context.definitions.get(name);
  if (laterDefinition) {
    const reason = `"${name}" is used before its definition on line ${laterDefinition.term.at.line} is complete`;
    throw new InputError('unknown_column', reason);
  }
  const functions = [...context.definitions.keys()].slice(0, context.position);
  throw createUnknownNameError('column', name, [
    ...scope.getNames(),
    ...functions,
    ...(scope.argument.length ? BUILT_IN_FUNCTIONS : []),
  ]);
}

function bindDefinition(
  { name, term, position }: Definition,
  scope: Scope,
  context: BindContext,
): readonly BoundValue[] {
  const values = bindTerm(term, scope, { ...context, position });
  return values.length === 1
    ? [{ ...values[0], name, path: [...(scope.argument[0]?.path ?? []), name] }]
    : values;
}

function bindSql({ sql, at }: TermOf<'sql'>, scope: Scope, context: BindContext): Expression {
  return bindExpression(sql, context.expressions, (path) => {
    const steps = path.map((name): Term => ({ kind: 'name', name, at }));
    const term = steps.reduce((inner, outer) => ({ kind: 'compose', outer, inner, at }));
    return expectSingleValue(bindTerm(term, scope, context), 'an expression').expression;
  });
}

function bindComposition(
  { outer, inner, star }: TermOf<'compose'>,
  scope: Scope,
  context: BindContext,
): readonly BoundValue[] {
  const isQualifier = inner.kind === 'name' && inner.name === scope.table && !scope.find(inner.name);
  if (isQualifier && !findDefinition(inner.name, context)) return bindTerm(outer, scope, context);
  const values = bindTerm(inner, scope, context);
  const bindComposed = (): readonly BoundValue[] =>
    bindTerm(outer, createCompositionScope(values, context.rows), context);
  const [right] = values;
  if (!star || values.length !== 1 || !isNumeric(right.expression.type)) return bindComposed();

  const isReference = right.target && !right.isOwnKey;
  const composed = isReference ? bindComposed() : tryBind(bindComposed);
  const isComposition = composed?.some(
    ({ expression }) => expression !== right.expression && collectReferencedColumns(expression).size > 0,
  );
  if (composed && isComposition) {
    const factor =
      isReference || context.inGrouping ? undefined : tryBind(() => bindTerm(outer, scope, context));
    if (!factor || !isNumeric(factor[0].expression.type)) return composed;
    const suggestion = 'Write ° to compose, or 1 * in front to multiply.';
    throw new InputError('ambiguous', 'this "*" could compose or multiply', { suggestion });
  }
  const left = expectSingleValue(bindTerm(outer, scope, context), '"*"');
  const product = createArithmetic('*', left.expression, right.expression);
  countTerms(product, 0);
  return [createComputedValue(`${left.name} * ${right.name}`, product)];
}

function bindRestriction(
  restriction: TermOf<'restrict'>,
  scope: Scope,
  context: BindContext,
): readonly BoundValue[] {
  const { term, condition, quotient, bare } = restriction;
  const quotientValues = quotient && tryBind(() => bindTerm(quotient, scope, context));
  if (quotientValues && quotientValues[0].expression.type.kind !== 'boolean') return quotientValues;
  if (quotientValues && bare) {
    const suggestion = 'Write g/{condition} to restrict, or put the quotient in brackets.';
    throw new InputError('ambiguous', 'this "/" could restrict or divide', { suggestion });
  }
  const values = bindTerm(term, scope, context);
  context.rows.restrict(bindCondition(condition, chainScopes(scope, createValueScope(values)), context));
  return values;
}

function selectComponent(selector: string | number, parts: readonly BoundValue[]): BoundValue {
  const resolvedValue =
    typeof selector === 'number' ? parts[selector - 1] : parts.find(({ name }) => name === selector);
  if (resolvedValue) return resolvedValue;
  if (parts.length === 0) throw new InputError('invalid', 'proj needs a paired key, as in proj(1) ° (a ^ b)');
  if (typeof selector === 'string')
    throw createUnknownNameError('column', selector, createValueScope(parts).getNames());
  throw new InputError(
    'invalid',
    `the parts of this key count from 1 to ${parts.length}, and none is ${selector}`,
  );
}

function createComputedValue(name: string, expression: Expression): BoundValue {
  return { name, path: [name], expression };
}

/**
 * Returns undefined if `bind` throws an InputError other than `too_large`. Used to try each parse of ambiguous syntax.
 */
function tryBind<Result>(bind: () => Result): Result | undefined {
  try {
    return bind();
  } catch (error) {
    if (error instanceof InputError && error.code !== 'too_large') return undefined;
    throw error;
  }
}

function createMisplacedQueryError(description: string): InputError {
  return new InputError('invalid', `${description} can stand only as the measure of another query`);
}
