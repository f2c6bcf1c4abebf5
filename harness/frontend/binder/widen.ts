import { InputError } from '../../common/errors.ts';
import { formatValue } from '../../common/value-text.ts';
import {
  createDecimalType,
  createListType,
  DOUBLE,
  type Exact,
  formatTypeName,
  getDecimalScale,
  isNumeric,
  isSameType,
  type ListType,
  TIMESTAMP,
  type TypeKind,
  toExact,
  type ValueType,
} from '../../common/values.ts';
import { createLiteral, type Expression, type ExpressionOf } from '../../plan/expression.ts';
import { MAX_PRECISION } from '../../plan/limits.ts';
import {
  computePowerOfTen,
  countDigits,
  isNullConstant,
  isTextConstant,
  MICROS_PER_DAY,
  NULL,
  parseConstant,
} from './constants.ts';

export const NUMERIC_KINDS: readonly TypeKind[] = ['integer', 'decimal', 'double'];
export const TEMPORAL_KINDS: readonly TypeKind[] = ['date', 'timestamp'];

export function describeExpression(expression: Expression): string {
  const type = formatTypeName(expression.type);
  if (expression.kind === 'column') return `the ${type} column "${expression.name}"`;
  if (expression.kind !== 'literal' || expression.value === null) return `an expression of type ${type}`;
  const text = formatValue(expression.value, expression.type);
  return `the ${expression.type.kind} ${isTextConstant(expression) ? `"${text}"` : text}`;
}

export function createTypeMismatchError(reason: string, suggestion?: string): InputError {
  return new InputError('type_mismatch', reason, { suggestion });
}

/**
 * Returns `operand` if its type is in `kinds`. An untyped NULL gets `kinds[0]`. `usage` names the context in the error.
 */
export function expectKind(operand: Expression, kinds: readonly TypeKind[], usage: string): Expression {
  if (kinds.includes(operand.type.kind)) return operand;
  if (operand === NULL) return createLiteral(null, { kind: kinds[0] } as ValueType);
  throw createTypeMismatchError(
    `${usage} needs the type ${kinds.join(' or ')}, and got ${describeExpression(operand)}`,
  );
}

/** A bound on the digits before the point. An integer that is not a constant may be a 128-bit sum. */
export function getIntegerDigitCount(expression: Expression): number {
  const { type } = expression;
  if (type.kind === 'decimal') return type.precision - type.scale;
  return expression.kind === 'literal' ? countDigits((expression.value ?? 0) as Exact) : MAX_PRECISION;
}

export function createBoundedDecimalType(integerDigits: number, scale: number): ValueType {
  if (scale > MAX_PRECISION) {
    const reason = `the result would have ${scale} decimal places, and the limit is ${MAX_PRECISION}`;
    throw createTypeMismatchError(reason, 'Round an operand, or cast it to DOUBLE.');
  }
  return createDecimalType(Math.max(1, Math.min(MAX_PRECISION, integerDigits + scale)), scale);
}

/** The narrowest type that holds every operand. */
export function getCommonType(operands: readonly Expression[]): ValueType {
  const typedOperands = operands.filter((operand) => operand !== NULL);
  const [first = NULL] = typedOperands;
  const { kind } = first.type;
  if (typedOperands.every(({ type }) => type.kind === 'list') && kind === 'list')
    return createListType(getCommonType(typedOperands.flatMap(listElements)));
  if (kind !== 'decimal' && typedOperands.every(({ type }) => isSameType(type, first.type)))
    return first.type;
  if (typedOperands.every(({ type }) => TEMPORAL_KINDS.includes(type.kind))) return TIMESTAMP;
  if (typedOperands.every(({ type }) => isNumeric(type))) {
    if (typedOperands.some(({ type }) => type.kind === 'double')) return DOUBLE;
    const scale = Math.max(...typedOperands.map(({ type }) => getDecimalScale(type)));
    return createBoundedDecimalType(Math.max(...typedOperands.map(getIntegerDigitCount)), scale);
  }
  const family = [NUMERIC_KINDS, TEMPORAL_KINDS].find((kinds) => kinds.includes(kind)) ?? [kind];
  const other = typedOperands.find(({ type }) => !family.includes(type.kind)) ?? typedOperands[1];
  const needsQuotes = kind === 'string' && other.kind === 'literal';
  throw createTypeMismatchError(
    `${describeExpression(first)} does not go with ${describeExpression(other)}`,
    needsQuotes ? 'Put the value in quotes to make it a string.' : undefined,
  );
}

/** The elements of a list constructor, or else a variable that stands for any element. */
function listElements(list: Expression): readonly Expression[] {
  if (list.kind === 'call' && list.name === 'list')
    return list.operands.map((element) => (isNullConstant(element) ? NULL : element));
  const type = (list.type as ListType).element;
  return [{ kind: 'variable', name: `\0${formatTypeName(type)}`, type }];
}

function widenList(list: Expression, type: ListType): Expression {
  const elements = listElements(list);
  const operands = elements.map((element) => widenToType(element, type.element));
  if (list.kind === 'call' && list.name === 'list') return { ...list, operands, type };
  const variable = (elements[0] as ExpressionOf<'variable'>).name;
  return { kind: 'comprehension', list, variable, result: operands[0], type };
}

/** Converts `expression` to `type`, which comes from `getCommonType`. Constants are converted at bind time. */
export function widenToType(expression: Expression, type: ValueType): Expression {
  if (expression.kind !== 'literal') {
    if (isSameType(expression.type, type)) return expression;
    return type.kind === 'list' ? widenList(expression, type) : { kind: 'cast', operand: expression, type };
  }
  const { value, type: from } = expression;
  if (value === null || isSameType(from, type)) return createLiteral(value, type);
  if (type.kind === 'double') return createLiteral(Number(formatValue(value, from)), type);
  if (type.kind === 'timestamp') return createLiteral(toExact(BigInt(value as Exact) * MICROS_PER_DAY), type);
  const digits = BigInt(value as Exact) * computePowerOfTen(getDecimalScale(type) - getDecimalScale(from));
  if (countDigits(digits) > MAX_PRECISION) {
    throw createTypeMismatchError(`${describeExpression(expression)} does not fit ${formatTypeName(type)}`);
  }
  return createLiteral(toExact(digits), type);
}

/** Parses string constants as the type of the first operand that is neither a string constant nor NULL. */
export function coerceStringConstants(operands: readonly Expression[]): readonly Expression[] {
  const typedOperand = operands.find((operand) => operand !== NULL && !isTextConstant(operand));
  if (!typedOperand || typedOperand.type.kind === 'string') return operands;
  return operands.map((operand) =>
    isTextConstant(operand) ? parseConstant(operand.value, typedOperand.type) : operand,
  );
}

/** Coerces `inputs` to their common type. */
export function unifyOperands(inputs: readonly Expression[]): { operands: Expression[]; type: ValueType } {
  const coercedOperands = coerceStringConstants(inputs);
  const type = getCommonType(coercedOperands);
  return { operands: coercedOperands.map((operand) => widenToType(operand, type)), type };
}

/** Removes a date-to-timestamp cast from `expression`, if it has one. */
export function unwrapDateCast(expression: Expression): Expression {
  return expression.kind === 'cast' && expression.operand.type.kind === 'date'
    ? expression.operand
    : expression;
}
