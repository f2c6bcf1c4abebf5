import type { Path } from '../../common/document.ts';
import { InputError } from '../../common/errors.ts';
import type { Schema } from '../../common/values.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import { createConstant } from '../binder/constants.ts';
import {
  createBetween,
  createComparison,
  createConnective,
  createIn,
  createIsNull,
  createLike,
  createNot,
} from '../binder/predicates.ts';
import { expectKind } from '../binder/widen.ts';
import type { PredicateSpec } from './schema.ts';
import type { Scope } from './scope.ts';

type Operator = NonNullable<Exclude<PredicateSpec, string>['operator']>;

/** The SQL strings in a valid predicate, which may be absent. */
export function collectPredicateSql(predicate: unknown): string[] {
  const spec = predicate as PredicateSpec | undefined;
  if (spec === undefined) return [];
  if (typeof spec === 'string') return [spec];
  return [...(spec.and ?? []), ...(spec.or ?? []), spec.not].flatMap(collectPredicateSql);
}

export function bindPredicate(predicate: unknown, schema: Schema, scope: Scope, path: Path): Expression {
  const spec = predicate as PredicateSpec;
  if (typeof spec === 'string') {
    const expression = scope.bindExpression(spec, schema, path);
    return scope.withLocation(path, () => expectKind(expression, ['boolean'], 'a predicate'));
  }
  const { column, value, and, or } = spec;
  const isColumnTest = column !== undefined || spec.operator !== undefined || value !== undefined;
  if (Number(isColumnTest) + Number(!!and) + Number(!!or) + Number(spec.not !== undefined) !== 1) {
    throw scope.createInvalidError(path, 'a predicate has exactly one of "column", "and", "or" and "not"');
  }
  if (spec.not !== undefined) return createNot(bindPredicate(spec.not, schema, scope, [...path, 'not']));
  const parts = and ?? or;
  if (parts) {
    const kind = and ? 'and' : 'or';
    const operands = parts.map((part, index) => bindPredicate(part, schema, scope, [...path, kind, index]));
    return createConnective(kind, operands);
  }
  const operator = spec.operator ?? (scope.origin.type === 'TRAVERSAL' ? '=' : undefined);
  if (column === undefined || operator === undefined) {
    throw scope.createInvalidError(
      path,
      `the predicate lacks its "${column === undefined ? 'column' : 'operator'}"`,
    );
  }
  const operand = createColumnReference(scope.resolveColumn(schema, column, [...path, 'column']));
  return scope.withLocation([...path, 'value'], () => bindColumnTest(operand, operator, value));
}

function bindColumnTest(operand: Expression, operator: Operator, value: unknown): Expression {
  const takesValue = operator !== 'IS NULL' && operator !== 'IS NOT NULL';
  if (takesValue ? value === undefined : value !== undefined && value !== null) {
    throw new InputError('invalid', `${operator} ${takesValue ? 'needs a' : 'takes no'} "value"`);
  }
  switch (operator) {
    case 'IS NULL':
      return createIsNull(operand);
    case 'IS NOT NULL':
      return createNot(createIsNull(operand));
    case 'IN':
      if (!Array.isArray(value)) throw new InputError('invalid', 'IN needs a list of values');
      return createIn(operand, value.map(createConstant));
    case 'BETWEEN':
      if (!Array.isArray(value) || value.length !== 2) {
        throw new InputError('invalid', 'BETWEEN needs a list of two values');
      }
      return createBetween(operand, createConstant(value[0]), createConstant(value[1]));
    case 'LIKE':
      return createLike(operand, createConstant(value));
    case 'NOT IN':
    case 'NOT BETWEEN':
    case 'NOT LIKE':
      return createNot(bindColumnTest(operand, operator.slice('NOT '.length) as Operator, value));
    default:
      return createComparison(operator === '<>' ? '!=' : operator, operand, createConstant(value));
  }
}
