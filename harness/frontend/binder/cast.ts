import { InputError } from '../../common/errors.ts';
import {
  DATE,
  formatTypeName,
  getDecimalScale,
  INTEGER,
  toExact,
  type ValueType,
} from '../../common/values.ts';
import { createLiteral, type Expression } from '../../plan/expression.ts';
import {
  fits64Bits,
  floorDivide,
  isNullConstant,
  isTextConstant,
  MICROS_PER_DAY,
  NULL,
  parseConstant,
} from './constants.ts';
import { castToText, createCase, createRounding } from './functions.ts';
import { createNot } from './predicates.ts';
import {
  createBoundedDecimalType,
  createTypeMismatchError,
  describeExpression,
  getIntegerDigitCount,
  unwrapDateCast,
  widenToType,
} from './widen.ts';

/** An explicit CAST. Accepts only conversions whose result is identical on every engine. */
export function createCast(input: Expression, type: ValueType): Expression {
  if (isNullConstant(input)) return createLiteral(null, type);
  const operand = isTextConstant(input) ? parseConstant(input.value, type) : input;
  if (operand.type.kind === type.kind && type.kind !== 'decimal') return operand;
  switch (`${operand.type.kind} to ${type.kind}`) {
    case 'integer to double':
    case 'decimal to double':
    case 'date to timestamp':
      return widenToType(operand, type);
    case 'integer to decimal':
    case 'decimal to decimal': {
      const roundedOperand = createRounding('round', operand, getDecimalScale(type));
      return widenToType(
        roundedOperand,
        createBoundedDecimalType(getIntegerDigitCount(roundedOperand), getDecimalScale(type)),
      );
    }
    case 'decimal to integer':
      return castIntegralToInteger(createRounding('round', operand, 0));
    case 'double to integer':
      if (isIntegral(operand)) return { kind: 'cast', operand, type };
      throw createUnsupportedCastError(
        operand,
        type,
        'Engines round halves differently: apply floor, ceil or round first.',
      );
    case 'boolean to integer': {
      const branches = [createNot(operand), operand].map((when, value) => ({
        when,
        result: createLiteral(value, INTEGER),
      }));
      return createCase(branches, NULL);
    }
    case 'integer to string':
      return castToText(operand);
    case 'timestamp to date':
      return truncateToDate(unwrapDateCast(operand));
    default:
      throw createUnsupportedCastError(
        operand,
        type,
        'docs/query-language.md lists the casts on which all engines agree.',
      );
  }
}

function castIntegralToInteger(operand: Expression): Expression {
  if (operand.kind !== 'literal') return { kind: 'cast', operand, type: INTEGER };
  if (fits64Bits(BigInt(operand.value as number))) return createLiteral(operand.value, INTEGER);
  throw createTypeMismatchError(`${describeExpression(operand)} does not fit an integer`);
}

function isIntegral(operand: Expression): boolean {
  if (operand.kind !== 'call') return false;
  const [, digits] = operand.operands;
  if (operand.name === 'round') return digits.kind === 'literal' && digits.value === 0;
  return operand.name === 'floor' || operand.name === 'ceil';
}

function truncateToDate(operand: Expression): Expression {
  if (operand.type.kind === 'date') return operand;
  if (operand.kind !== 'literal') return { kind: 'cast', operand, type: DATE };
  return createLiteral(toExact(floorDivide(BigInt(operand.value as number), MICROS_PER_DAY)), DATE);
}

function createUnsupportedCastError(operand: Expression, type: ValueType, suggestion: string): InputError {
  const reason = `${describeExpression(operand)} cannot be cast to ${formatTypeName(type)}`;
  return new InputError('unsupported_expression', reason, { suggestion });
}
