import { formatValue } from '../../common/value-text.ts';
import { isNested, type Value, type ValueType } from '../../common/values.ts';
import { createCast, createToken, type SqlExpression, type SqlExpressions } from './syntax.ts';

/** The shortest constant that compares correctly with a column of `type`. */
export function createBareLiteral(value: Value, type: ValueType): SqlExpression {
  if (value === null) return createCast(null, type);
  if (isNested(type)) {
    const operands = (value as readonly Value[]).map((item, index) =>
      createTypedLiteral(item, type.kind === 'list' ? type.element : type.fields[index].type),
    );
    return type.kind === 'list' ? createList(operands, type) : { kind: 'struct', operands };
  }
  if (type.kind === 'string' || type.kind === 'boolean') return value as string | boolean;
  if (type.kind === 'double') return createCast(Object.is(value, -0) ? '-0' : String(value), type);
  const text = formatValue(value, type);
  const isTime = type.kind === 'date' || type.kind === 'timestamp';
  return isTime ? createCast(text.replace('T', ' ').replace(/^\+|Z/g, ''), type) : createToken(text);
}

/** A constant that has `type` in any context: a bare 5 would be a 32-bit integer. */
export function createTypedLiteral(value: Value, type: ValueType): SqlExpression {
  const bare = createBareLiteral(value, type);
  const needsCast =
    type.kind === 'decimal' ? type.scale === 0 : type.kind === 'integer' && typeof value === 'number';
  return needsCast && value !== null ? createCast(bare, type) : bare;
}

/** Only an empty list is cast to `type`, since an element may be an integer beyond 64 bits. */
export function createList(operands: SqlExpressions, type: ValueType): SqlExpression {
  return operands.length > 0 ? { kind: 'list', operands } : createCast({ kind: 'list', operands }, type);
}
