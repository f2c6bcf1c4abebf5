import { InputError, type Place } from '../../../common/errors.ts';
import { BOOLEAN, createListType, DOUBLE, type Value, type ValueType } from '../../../common/values.ts';
import type { Expression } from '../../../plan/expression.ts';
import type { ParameterResolver } from '../../parsed-query.ts';
import type { Typed } from '../types.ts';
import { createList, liftExpression, NULL_TYPE, NULL_VALUE } from './typed.ts';

interface ParameterUse {
  readonly resolver: ParameterResolver;
  readonly name: string;
  readonly location: Place;
}

const usesByExpression = new WeakMap<Expression, ParameterUse>();

/** The parameter with the type of its value. An operator that implies another type calls `retypeParameter`. */
export function bindParameter(use: ParameterUse): Typed {
  const { resolver, name, location } = use;
  const type = resolver.inferType(name, location);
  if (type) return createReference(use, replaceDecimals(type));
  const nulls = resolver.getConstant(name, createListType(BOOLEAN), location);
  return Array.isArray(nulls)
    ? createList(
        nulls.map(() => NULL_VALUE.expression),
        NULL_TYPE,
      )
    : NULL_VALUE;
}

function createReference(use: ParameterUse, type: ValueType): Typed {
  const expression = use.resolver.createReference(use.name, type, use.location);
  usesByExpression.set(expression, use);
  return liftExpression(expression);
}

/** A number with a fraction is a float in Cypher. */
function replaceDecimals(type: ValueType): ValueType {
  if (type.kind === 'list') return createListType(replaceDecimals(type.element));
  if (type.kind === 'struct')
    return { ...type, fields: type.fields.map((field) => ({ ...field, type: replaceDecimals(field.type) })) };
  return type.kind === 'decimal' ? DOUBLE : type;
}

export function isParameter({ expression }: Typed): boolean {
  return usesByExpression.has(expression);
}

/** `value` as `type` if it is a parameter. Throws if the parameter's value does not convert. */
export function retypeParameter(value: Typed, type: ValueType): Typed {
  const use = usesByExpression.get(value.expression);
  return use ? createReference(use, type) : value;
}

/** As `retypeParameter`, but returns `value` if it does not convert. */
export function tryRetypeParameter(value: Typed, type: ValueType): Typed {
  try {
    return retypeParameter(value, type);
  } catch (error) {
    if (error instanceof InputError) return value;
    throw error;
  }
}

/** The value of a literal or parameter, on which the plan then depends. Undefined for any other expression. */
export function getConstantValue({ expression }: Typed): Value | undefined {
  if (expression.kind === 'literal') return expression.value;
  const use = usesByExpression.get(expression);
  return use?.resolver.getConstant(use.name, expression.type, use.location);
}
