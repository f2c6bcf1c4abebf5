import { getDecimalScale, type TypeKind, toExact, type ValueType } from '../../common/values.ts';
import { canExceedRange, isExactQuotient } from '../../frontend/binder/overflow.ts';
import type { ArithmeticOperator } from '../../plan/expression.ts';
import type { ScalarDialect } from './dialect.ts';
import { computeVectorShape, deriveField, type Field, INT64_SAFE_BOUND } from './field.ts';
import {
  createCall,
  createCase,
  createConditional,
  createConstant,
  createOperation,
  type Operand,
  type Syntax,
} from './syntax.ts';

export type Rounding = 'floor' | 'ceil' | 'round';

const MAX_INTEGERS = { integer: 2n ** 63n - 1n, wide: 2n ** 127n - 1n };
/** The greatest stored magnitude of the types whose range is smaller than that of their storage. */
const MAX_MAGNITUDES: Partial<Record<TypeKind, bigint>> = { decimal: 10n ** 38n - 1n, date: 2n ** 31n - 2n };

/**
 * Arithmetic on scaled integers and doubles. The fields' bounds decide where 128 bits or a check are needed. A failed
 * check raises the engine's own integer overflow, on which the engine declines the plan.
 */
export class NumericCompiler {
  readonly #dialect: ScalarDialect;

  constructor(dialect: ScalarDialect) {
    this.#dialect = dialect;
  }

  /** Casts all `operands` to 128 bits if one of them has that storage, or if `wide` is true. */
  unifyStorage(operands: readonly Field[], wide = false): readonly Field[] {
    if (!wide && operands.every(({ storage }) => storage !== 'wide')) return operands;
    return operands.map((operand) =>
      operand.storage === 'wide'
        ? operand
        : deriveField(operand, this.#dialect.compileCast(operand, 'wide'), { storage: 'wide' }),
    );
  }

  compileArithmetic(operator: ArithmeticOperator, left: Field, right: Field, type: ValueType): Field {
    const isDivision = operator === '/' || operator === '%';
    const bound = computeBound(operator, left, right);
    // The remainder of the least integer by -1 overflows.
    const isLarge = operator === '%' ? left.bound >= 2 ** 63 : bound >= INT64_SAFE_BOUND;
    const [first, second] = this.unifyStorage(
      [left, right],
      isLarge && (type.kind === 'decimal' || type.kind === 'integer'),
    );
    // The engine computes every branch of a CASE, so it is the divisor that must be guarded.
    const operand = isDivision ? guardDivisor(second) : second;
    const nullable = isDivision || left.nullable || right.nullable;
    const result = deriveField(first, createOperation(operator, first, operand), { type, nullable, bound });
    if (type.kind !== 'double') return this.checkRange(result);
    return canGiveNaN(operator, left, right) ? this.rejectNaN(result) : result;
  }

  /** Truncates toward zero. */
  divideIntegers(left: Field, right: Field): Field {
    const [first, second] = this.unifyStorage([left, right], left.bound >= 2 ** 63);
    const quotient = createOperation('/', first, guardDivisor(second));
    // Neo4j divides the least integer by -1 without an overflow, but detects one in a subtraction.
    const isChecked = this.#dialect.lacksWideColumns && left.bound >= 2 ** 63;
    const negation = [createOperation('=', second, -1), createOperation('-', 0, first)];
    return deriveField(first, isChecked ? createCase([negation], quotient) : quotient, { nullable: true });
  }

  computeAbs(field: Field): Field {
    const [operand] = this.unifyStorage(
      [field],
      field.storage === 'integer' && field.bound >= INT64_SAFE_BOUND,
    );
    return deriveField(operand, this.#dialect.compileAbs(operand));
  }

  /** `field` in 64 bits, as a value of `type`. */
  narrow(field: Field, type: ValueType): Field {
    const needsCast = field.storage === 'wide' && !this.#dialect.lacksWideColumns;
    const syntax = needsCast ? this.#dialect.compileCast(field, 'integer') : field.syntax;
    return this.checkRange(deriveField(field, syntax, { type, storage: 'integer' }));
  }

  /** `field` as an item of a list or struct. */
  narrowItem(field: Field): Field {
    return field.storage === 'wide' ? this.narrow(field, field.type) : field;
  }

  /** Adds and subtracts the distance from the end of the type's range to that of the storage, in both directions. */
  checkRange(field: Field): Field {
    const { type, storage, bound } = field;
    const maxMagnitude = MAX_MAGNITUDES[type.kind];
    if (maxMagnitude === undefined || !canExceedRange(bound, type)) return field;
    const gap =
      MAX_INTEGERS[storage === 'wide' && !this.#dialect.lacksWideColumns ? 'wide' : 'integer'] - maxMagnitude;
    if (gap < 0n) return field;
    const [up, down] = [gap, gap + 1n].map((value) => createConstant(value, storage));
    const lowered = createOperation('-', createOperation('+', field, up), up, down);
    return deriveField(field, createOperation('+', lowered, down), {
      bound: Number(maxMagnitude),
    });
  }

  /** Cypher does not compare, group or sort NaN as SQL does, so a statement that computes one must fail. */
  rejectNaN(field: Field): Field {
    const one = compileAssertion(createOperation('<>', field, field));
    return {
      ...deriveField(field, createOperation('*', field, this.#dialect.compileCast(one, 'double'))),
      unchecked: field.syntax,
    };
  }

  multiply(field: Field, factor: bigint, type: ValueType): Field {
    return this.compileArithmetic('*', field, createIntegerField(factor, type), type);
  }

  divide(field: Field, divisor: bigint, rounding: Rounding, type: ValueType): Field {
    const [dividend, unit] = this.unifyStorage([field, createIntegerField(divisor, type)]);
    const [zero, up, down, half] = [0, 1, -1, toExact((divisor + 1n) / 2n)].map((value) =>
      createConstant(value, dividend.storage),
    );
    const remainder = createOperation('%', dividend, unit);
    const corrections = {
      floor: [[createOperation('<', remainder, zero), down]],
      ceil: [[createOperation('>', remainder, zero), up]],
      round: [
        [createOperation('>=', remainder, half), up],
        [createOperation('<=', createOperation('+', remainder, half), zero), down],
      ],
    }[rounding];
    const syntax = createOperation('+', createOperation('/', dividend, unit), createCase(corrections, zero));
    return deriveField(dividend, syntax, { type, bound: field.bound / Number(divisor) + 1 });
  }

  /** From one integer or decimal type to another. */
  rescale(field: Field, type: ValueType, rounding: Rounding = 'round'): Field {
    const shift = getDecimalScale(type) - getDecimalScale(field.type);
    if (shift === 0) return deriveField(field, field.syntax, { type });
    const factor = 10n ** BigInt(Math.abs(shift));
    return shift > 0 ? this.multiply(field, factor, type) : this.divide(field, factor, rounding, type);
  }

  /** Applies the scale of `field.type`, whether `field` is stored as an integer or a double. */
  toDouble(field: Field, type: ValueType): Field {
    const scale = getDecimalScale(field.type);
    const unscaledDouble =
      field.storage === 'double' ? field.syntax : this.#dialect.compileCast(field, 'double');
    const quotient =
      scale === 0
        ? unscaledDouble
        : createOperation('/', unscaledDouble, createConstant(Number(`1e${scale}`), 'double'));
    const isNearest =
      field.storage === 'double' ||
      (field.storage === 'integer' && scale === 0) ||
      isExactQuotient(field.bound, field.type);
    const syntax = isNearest ? quotient : this.#parseLargeValues(field, unscaledDouble, quotient);
    const minMagnitude = field.storage === 'double' ? undefined : 10 ** -scale;
    return { ...deriveField(field, syntax, { type, storage: 'double' }), minMagnitude };
  }

  /** Parsing the digits rounds once, where a cast and a division round twice. It is slower, so small values skip it. */
  #parseLargeValues(field: Field, unscaledDouble: Syntax, quotient: Syntax): Syntax {
    const { compileCast } = this.#dialect;
    const limit = createConstant(isExactQuotient(0, field.type) ? Number.MAX_SAFE_INTEGER : 0, 'double');
    // Ladybug's concatenation skips NULL.
    const digits = createCall('coalesce', compileCast(field, 'string'), '0');
    const parsed = compileCast(createOperation('+', digits, `e-${getDecimalScale(field.type)}`), 'double');
    return createConditional(
      createOperation('>', createCall('abs', unscaledDouble), limit),
      parsed,
      quotient,
    );
  }
}

/** The integer 1, or an overflow where `isViolated` is true. */
export function compileAssertion(isViolated: Operand): Syntax {
  const max = MAX_INTEGERS.integer;
  return createOperation('/', createOperation('+', max, createConditional(isViolated, 1, 0)), max);
}

function guardDivisor(divisor: Field): Syntax {
  if (divisor.syntax.kind === 'constant' && !divisor.syntax.slot && divisor.bound > 0) return divisor.syntax;
  return createCall('nullif', divisor, createConstant(0, divisor.storage));
}

function createIntegerField(value: bigint, type: ValueType): Field {
  const shape = computeVectorShape(type, [toExact(value)]);
  return deriveField(shape, createConstant(toExact(value), shape.storage));
}

function computeBound(operator: ArithmeticOperator, left: Field, right: Field): number {
  if (operator === '+' || operator === '-') return left.bound + right.bound;
  if (operator === '%') return Math.min(left.bound, right.bound);
  const bound = operator === '*' ? left.bound * right.bound : left.bound / (right.minMagnitude ?? 0);
  return Number.isNaN(bound) ? 0 : bound;
}

/** The operands are not NaN, and a divisor is not zero. */
function canGiveNaN(operator: ArithmeticOperator, left: Field, right: Field): boolean {
  const [isLeftUnbounded, isRightUnbounded] = [left, right].map(
    ({ bound }) => bound === Number.POSITIVE_INFINITY,
  );
  if (operator === '%') return isLeftUnbounded;
  if (operator !== '*') return isLeftUnbounded && isRightUnbounded;
  const canBeZero = ({ constant, minMagnitude, bound }: Field): boolean =>
    !constant || !bound || minMagnitude !== bound;
  return (isLeftUnbounded && canBeZero(right)) || (isRightUnbounded && canBeZero(left));
}
