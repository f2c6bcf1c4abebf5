import { INTEGER } from '../../common/values.ts';
import { createArithmetic } from '../../frontend/binder/arithmetic.ts';
import { createCast } from '../../frontend/binder/cast.ts';
import { createCase, createCoalesce, createRounding } from '../../frontend/binder/functions.ts';
import { createComparison } from '../../frontend/binder/predicates.ts';
import { createLiteral, type Expression, type ExpressionOf } from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { Flattener } from './flatten.ts';

/** DuckDB groups in an array, with no hashing, if the ranges of integer keys take at most this many bits together. */
const MAX_DIRECT_BITS = 12;
const MAX_PACKED_VALUES = 2 ** 31;

/** An integer key as a zero-based digit of a mixed-radix number. NULL is encoded as `radix - 1`. */
export interface Digit {
  readonly key: ExpressionOf<'column'>;
  readonly min: number;
  readonly radix: number;
  readonly isNullable: boolean;
}

/** How an engine finds the group of a row. */
export interface KeyLayout {
  readonly isDirect: boolean;
  /** Set if the keys are better grouped as the digits of one integer. */
  readonly digits?: readonly Digit[];
}

export function chooseKeyLayout(
  keys: readonly Expression[],
  base: PlanNode,
  flattener: Flattener,
): KeyLayout {
  const digits = keys.flatMap((key) => createDigit(key, base, flattener) ?? []);
  if (digits.length < keys.length) return { isDirect: false };
  // DuckDB adds a slot for NULL and a spare slot to each key's range, and rounds up to whole bits.
  const countBits = (values: number): number => Math.ceil(Math.log2(values + 2));
  if (digits.reduce((bits, { radix }) => bits + countBits(radix), 0) <= MAX_DIRECT_BITS)
    return { isDirect: true };
  const values = digits.reduce((product, digit) => product * digit.radix, 1);
  if (keys.length < 2 || values > MAX_PACKED_VALUES) return { isDirect: false };
  return { isDirect: countBits(values) <= MAX_DIRECT_BITS, digits };
}

/** Encodes the keys as one integer expression, which is injective and never NULL. */
export function packKeys([{ key, min, radix, isNullable }, ...rest]: readonly Digit[]): Expression {
  const shifted = min === 0 ? key : createArithmetic('-', key, createIntegerLiteral(min));
  const digit = isNullable ? createCoalesce([shifted, createIntegerLiteral(radix - 1)]) : shifted;
  return rest.length === 0
    ? digit
    : createArithmetic('+', digit, createArithmetic('*', packKeys(rest), createIntegerLiteral(radix)));
}

/** Decodes `packedKey` into its keys, in order. The division uses doubles, which represent a packed key exactly. */
export function unpackKeys(packedKey: Expression, digits: readonly Digit[]): Expression[] {
  let divisor = 1;
  return digits.map(({ min, radix, isNullable }) => {
    const quotient = createCast(
      createRounding('floor', createArithmetic('/', packedKey, createIntegerLiteral(divisor)), 0),
      INTEGER,
    );
    divisor *= radix;
    const digit = createArithmetic('%', quotient, createIntegerLiteral(radix));
    const key = createArithmetic('+', digit, createIntegerLiteral(min));
    return isNullable
      ? createCase(
          [
            {
              when: createComparison('=', digit, createIntegerLiteral(radix - 1)),
              result: createLiteral(null, INTEGER),
            },
          ],
          key,
        )
      : key;
  });
}

/** Column statistics give an exact minimum and maximum, but they are only valid if `base` is a table scan. */
function createDigit(key: Expression, base: PlanNode, flattener: Flattener): Digit | undefined {
  if (key.kind !== 'column' || key.type.kind !== 'integer' || base.kind !== 'scan') return undefined;
  const statistics = flattener.findStoredColumn(key.name, base)?.statistics;
  const [min, max] = [statistics?.quantiles[0], statistics?.quantiles.at(-1)];
  if (typeof min !== 'number' || typeof max !== 'number') return undefined;
  const isNullable = statistics?.nullCount !== 0 || flattener.findColumnLookup(key.name)?.joinType === 'left';
  return { key, min, radix: max - min + 1 + Number(isNullable), isNullable };
}

function createIntegerLiteral(value: number): Expression {
  return createLiteral(value, INTEGER);
}
