// Cypher's expressions, lowered to the plan's statically typed ones. The clause binder imports only this module.
import { InputError } from '../../../common/errors.ts';
import { BOOLEAN, INTEGER, type ScalarType, toExact } from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import { checkLimit } from '../../../plan/limits.ts';
import { createConstant, fits64Bits } from '../../binder/constants.ts';
import type { BoundAggregate, ExpressionContext } from '../context.ts';
import { findTerms, type MapEntry, type Span, type Term, type TermOf } from '../syntax.ts';
import type { CypherType, Typed } from '../types.ts';
import { COUNT_ROWS } from './aggregates.ts';
import {
  createCase,
  createConnective,
  createInteger,
  createIsNotNull,
  createIsNull,
  createNot,
} from './build.ts';
import { bindAggregateCall, bindCall } from './calls.ts';
import { dispatch, dispatchTo, shareValues, unifyValues } from './coercion.ts';
import { compareOperands, compareScalars } from './comparison.ts';
import {
  createMap,
  getEntries,
  getProperty,
  type MapEntryValue,
  propagateNullOwner,
  requireRowValue,
} from './graph.ts';
import { bindComprehension, bindQuantifier, bindReduce } from './iteration.ts';
import { createListOfValues, getSubscript, sliceList } from './lists.ts';
import { testListMembership, testMembership } from './membership.ts';
import { createFloat } from './numbers.ts';
import { applyArithmetic, testString, toPredicate } from './operators.ts';
import { bindParameter, getConstantValue, tryRetypeParameter } from './parameters.ts';
import {
  createUnsupportedError,
  expectKind,
  getMemberTypes,
  liftExpression,
  NULL_VALUE,
  NUMBER_KINDS,
} from './typed.ts';

export { FUNCTION_NAMES, isAggregateCall } from './calls.ts';
export { coerce } from './coercion.ts';
export { getGroupingKey } from './equivalence.ts';
export { toList } from './lists.ts';
export { createOutput } from './output.ts';
export { liftExpression } from './typed.ts';
export { unifyTypes } from './unification.ts';

/** Bounds the size of a type, which a chain of clauses can double at each step. */
const MAX_TYPE_SIZE = 2000;

/** Binds any term but a variable, a subquery or an aggregate. Operands are bound by `context.bind`. */
export function bindTerm(term: Term, context: ExpressionContext): Typed {
  return withLocation(term, context, () => {
    const value = lowerTerm(term, context);
    if (measureType(value.type, 0) > MAX_TYPE_SIZE)
      throw context.source.createLimitError(`${MAX_TYPE_SIZE} fields in a value`, term);
    return value;
  });
}

export function bindPredicate(term: Term, context: ExpressionContext): Expression {
  return withLocation(term, context, () => toPredicate(context.bind(term), 'a condition'));
}

export function bindAggregate(term: Term, context: ExpressionContext): BoundAggregate {
  return term.kind === 'call'
    ? withLocation(term, context, () => bindAggregateCall(term, context))
    : COUNT_ROWS;
}

/** Binds SKIP, LIMIT or a number of hops, which must be known when the query is planned. */
export function bindRowCount(term: Term, context: ExpressionContext): number {
  return withLocation(term, context, () => {
    if (findTerms(term, 'variable').length > 0)
      throw new InputError('not_constant', 'a count of rows or hops cannot use a variable');
    const value = expectKind(
      tryRetypeParameter(context.bind(term), INTEGER),
      'a count of rows or hops',
      'integer',
    );
    const count =
      getConstantValue(value) ?? getConstantValue(bindTerm(term, withConstantParameters(context)));
    if (count === undefined)
      throw createUnsupportedError('a count of rows or hops that is not arithmetic on constants');
    if (count === null || (count as number) < 0)
      throw new InputError(
        'invalid_argument',
        `a count of rows or hops must not be negative or null, and is ${count}`,
      );
    return Math.min(Number(count), Number.MAX_SAFE_INTEGER);
  });
}

/** A context in which parameters are literals, so that arithmetic on them is folded. */
function withConstantParameters(context: ExpressionContext): ExpressionContext {
  const bind = (term: Term): Typed => {
    if (term.kind !== 'parameter')
      return term.kind === 'subquery' ? context.bind(term) : bindTerm(term, constantContext);
    const value = context.bind(term);
    return { ...value, expression: createLiteral(getConstantValue(value) ?? null, value.expression.type) };
  };
  const constantContext: ExpressionContext = Object.create(context, { bind: { value: bind } });
  return constantContext;
}

function withLocation<Result>(span: Span, { source }: ExpressionContext, bind: () => Result): Result {
  try {
    return bind();
  } catch (error) {
    if (!(error instanceof InputError) || error.place) throw error;
    throw source.createError(error.code, error.reason, span, error.suggestion);
  }
}

function measureType(type: CypherType, depth: number): number {
  checkLimit('levels of nesting', depth);
  return getMemberTypes(type).reduce((size, member) => size + measureType(member, depth + 1), 1);
}

function lowerTerm(term: Term, context: ExpressionContext): Typed {
  const bindCondition = (operand: Term, usage: string): Expression =>
    withLocation(operand, context, () => toPredicate(context.bind(operand), usage));
  switch (term.kind) {
    case 'null':
      return NULL_VALUE;
    case 'boolean':
    case 'string':
      return liftExpression(createConstant(term.value));
    case 'integer':
      if (!fits64Bits(term.value))
        throw new InputError('overflow', `the integer ${term.value} does not fit 64 bits`);
      return liftExpression(createLiteral(toExact(term.value), INTEGER));
    case 'float':
      if (!Number.isFinite(term.value))
        throw new InputError('overflow', 'the number is too large for a float');
      return liftExpression(createFloat(term.value));
    case 'parameter':
      return bindParameter({
        resolver: context.parameters,
        name: term.name,
        location: context.source.getLocation(term),
      });
    case 'list':
      return createListOfValues(term.elements.map((element) => context.bind(element)));
    case 'map':
      return createMap(new Map(bindEntries(term.entries, context)));
    case 'mapProjection':
      return dispatch([context.bind(term.operand)], (owner) => {
        expectKind(owner, 'a map projection', 'map', 'node', 'relationship');
        const inherited = term.hasAllProperties ? getEntries(owner, 'a map projection', context) : [];
        return propagateNullOwner(
          owner,
          createMap(new Map([...inherited, ...bindEntries(term.entries, context)])),
        );
      });
    case 'property':
      return getProperty(context.bind(term.operand), term.key, context);
    case 'index':
      return getSubscript([context.bind(term.operand), context.bind(term.index)], term.index, context);
    case 'slice':
      return sliceList(
        context.bind(term.operand),
        term.from && context.bind(term.from),
        term.to && context.bind(term.to),
      );
    case 'hasLabels':
      return liftExpression(
        dispatchTo(BOOLEAN as ScalarType, [context.bind(term.operand)], (element) =>
          context.testLabels(
            requireRowValue(expectKind(element, 'a label test', 'node', 'relationship')),
            term.labels,
          ),
        ),
      );
    case 'not':
      return liftExpression(createNot(bindCondition(term.operand, 'NOT')));
    case 'negate':
    case 'unaryPlus':
      return dispatch([context.bind(term.operand)], (value) =>
        applyArithmetic(
          '*',
          expectKind(value, 'a sign', ...NUMBER_KINDS, 'duration'),
          liftExpression(createInteger(term.kind === 'negate' ? -1 : 1)),
        ),
      );
    case 'isNull':
    case 'isNotNull':
      return liftExpression(
        (term.kind === 'isNull' ? createIsNull : createIsNotNull)(context.bind(term.operand).expression),
      );
    case 'and':
    case 'or':
      return liftExpression(
        createConnective(
          term.kind,
          term.operands.map((operand) => bindCondition(operand, term.kind.toUpperCase())),
        ),
      );
    case 'compare':
      return liftExpression(
        compareOperands(
          term.operator === '<>' ? '!=' : term.operator,
          context.bind(term.left),
          context.bind(term.right),
        ),
      );
    case 'binary': {
      const { operator, left, right } = term;
      switch (operator) {
        case 'XOR':
          return liftExpression(
            compareScalars('!=', bindCondition(left, operator), bindCondition(right, operator)),
          );
        case 'IN':
          return liftExpression(
            right.kind === 'list'
              ? testMembership(
                  context.bind(left),
                  right.elements.map((element) => context.bind(element)),
                )
              : testListMembership(context.bind(left), context.bind(right)),
          );
        case 'STARTS WITH':
        case 'ENDS WITH':
        case 'CONTAINS':
        case '=~':
          return liftExpression(testString(operator, context.bind(left), context.bind(right)));
        default:
          return applyArithmetic(operator, context.bind(left), context.bind(right));
      }
    }
    case 'case':
      return bindCase(term, context);
    case 'call':
      return bindCall(term, context);
    case 'comprehension':
      return bindComprehension(term, context);
    case 'quantifier':
      return liftExpression(bindQuantifier(term, context));
    case 'reduce':
      return bindReduce(term, context);
    default:
      throw new Error(`The clause binder binds a term of the kind "${term.kind}"`);
  }
}

function bindEntries(entries: readonly MapEntry[], context: ExpressionContext): [string, MapEntryValue][] {
  return entries.map(({ key, value }) => [key.name, { value: context.bind(value) }]);
}

function bindCase({ operand, branches, otherwise }: TermOf<'case'>, context: ExpressionContext): Typed {
  return shareValues(operand ? [context.bind(operand)] : [], (subject) => {
    const conditions = branches.map(({ when }) =>
      subject ? compareOperands('=', subject, context.bind(when)) : bindPredicate(when, context),
    );
    const results = [
      ...branches.map(({ result }) => context.bind(result)),
      otherwise ? context.bind(otherwise) : NULL_VALUE,
    ];
    const { expressions, type } = unifyValues(results);
    const cases = conditions.map((when, index) => ({ when, result: expressions[index] }));
    return { expression: createCase(cases, expressions[branches.length]), type };
  });
}
