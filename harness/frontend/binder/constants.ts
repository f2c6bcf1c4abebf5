import { InputError } from '../../common/errors.ts';
import { parseValue } from '../../common/value-text.ts';
import {
  BOOLEAN,
  createDecimalType,
  DOUBLE,
  type Exact,
  INTEGER,
  isNumeric,
  STRING,
  TIMESTAMP,
  toExact,
  type ValueType,
} from '../../common/values.ts';
import { createLiteral, type Expression } from '../../plan/expression.ts';
import { MAX_PRECISION } from '../../plan/limits.ts';

export const MICROS_PER_DAY = 86_400_000_000n;

/** The untyped NULL literal. It is compared by identity, and takes the type of the other operands. */
export const NULL = createLiteral(null, INTEGER);
export const UNKNOWN = createLiteral(null, BOOLEAN);

const NUMBER_TEXT = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;

/** `digits` times 10^-`scale`. */
export interface ScaledDecimal {
  readonly digits: bigint;
  readonly scale: number;
}

export function parseScaledDecimal(text: string): ScaledDecimal | undefined {
  const match = NUMBER_TEXT.exec(text);
  if (!match) return undefined;
  const [, sign, integerDigits, fraction = '', exponent = '0'] = match;
  const digits = BigInt(`${sign}0${integerDigits}${fraction}`);
  const scale = fraction.length - Number(exponent);
  return scale < 0 ? { digits: digits * computePowerOfTen(-scale), scale: 0 } : { digits, scale };
}

export function computePowerOfTen(exponent: number): bigint {
  return 10n ** BigInt(exponent);
}

export function floorDivide(dividend: bigint, divisor: bigint): bigint {
  return dividend / divisor - (dividend % divisor < 0n ? 1n : 0n);
}

export function countDigits(value: Exact): number {
  return String(value < 0 ? -value : value).length;
}

export function fits64Bits(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

/** A decimal of the least precision, or the nearest double if it has too many digits. */
export function createDecimalConstant({ digits, scale }: ScaledDecimal): Expression {
  const precision = Math.max(countDigits(digits), scale);
  if (precision > MAX_PRECISION) return createDoubleConstant(Number(`${digits}e-${scale}`));
  return createLiteral(toExact(digits), createDecimalType(precision, scale));
}

/** The first of integer, decimal and double that holds the number. */
export function createNumberConstant(number: ScaledDecimal): Expression {
  if (number.scale === 0 && fits64Bits(number.digits)) return createLiteral(toExact(number.digits), INTEGER);
  return createDecimalConstant(number);
}

export function createDoubleConstant(value: number): Expression {
  if (!Number.isFinite(value))
    throw new InputError('invalid', `a number must be finite, and this is ${value}`);
  return createLiteral(value, DOUBLE);
}

/** The constant for a scalar of a JSON or YAML file. */
export function createConstant(value: unknown): Expression {
  if (value === null) return NULL;
  if (typeof value === 'string') {
    // UTF-8 cannot encode a lone surrogate, so engines would receive different strings.
    if (/\p{Surrogate}/u.test(value))
      throw new InputError('invalid', 'the string holds half of a surrogate pair');
    return createLiteral(value, STRING);
  }
  if (typeof value === 'boolean') return createLiteral(value, BOOLEAN);
  if (Number.isSafeInteger(value)) return createLiteral((value as number) + 0, INTEGER);
  if (typeof value !== 'number' && typeof value !== 'bigint') {
    throw new InputError('invalid', 'expected a single value: a number, a string, a boolean or null');
  }
  const fraction = parseScaledDecimal(String(value));
  return fraction ? createNumberConstant(fraction) : createDoubleConstant(Number(value));
}

/** Parses `text` for use with an operand of `type`. The result's type can be wider, such as 1.5 for an integer. */
export function parseConstant(text: string, type: ValueType): Expression {
  const fraction = isNumeric(type) ? parseScaledDecimal(text) : undefined;
  if (fraction) return createNumberConstant(fraction);
  for (const candidate of type.kind === 'date' ? [type, TIMESTAMP] : [type]) {
    const value = parseValue(text, candidate);
    if (value !== undefined) return createLiteral(value, candidate);
  }
  const isTime = type.kind === 'date' || type.kind === 'timestamp';
  throw new InputError('type_mismatch', `"${text}" is not a valid ${type.kind}`, {
    suggestion: isTime ? 'Write it in ISO 8601, as 2024-02-29 or 2024-02-29T12:00:00Z.' : undefined,
  });
}

export function isTextConstant(
  expression: Expression,
): expression is Expression & { readonly kind: 'literal'; readonly value: string } {
  return expression.kind === 'literal' && typeof expression.value === 'string';
}

export function isNullConstant(expression: Expression): boolean {
  return expression.kind === 'literal' && expression.value === null;
}
