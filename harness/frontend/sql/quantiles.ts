import { DOUBLE, INTEGER } from '../../common/values.ts';
import { createLiteral, type Expression } from '../../plan/expression.ts';
import { createCast } from '../binder/cast.ts';
import { createRounding } from '../binder/functions.ts';
import { expectKind, NUMERIC_KINDS, widenToType } from '../binder/widen.ts';
import type { Invocation } from './aggregate-invocation.ts';
import { createUnsupportedError } from './errors.ts';
import { add, clampToZero, compare, createIf, multiply, subtract } from './functions/build.ts';
import { getElement, getListLength } from './functions/lists.ts';

/** `percentile_cont(fraction) WITHIN GROUP (ORDER BY value)` parses as `quantile_cont(fraction ORDER BY value)`. */
export function isWithinGroup(name: string, argumentCount: number, orderCount: number): boolean {
  return name.startsWith('quantile_') && argumentCount === 1 && orderCount === 1;
}

export function lowerQuantile({ name, operands, order, distinct, aggregate }: Invocation): Expression {
  const hasOrderedValue = isWithinGroup(name, operands.length, order.length);
  const [value, fraction = createLiteral(0.5, DOUBLE)] = hasOrderedValue
    ? [order[0].value, operands[0]]
    : operands;
  const quantile = widenToType(expectKind(fraction, NUMERIC_KINDS, name), DOUBLE);
  if (
    quantile.kind !== 'literal' ||
    !((quantile.value as number) >= 0 && (quantile.value as number) <= 1) ||
    quantile.value === null
  )
    throw createUnsupportedError(`${name} with a fraction that is not a constant from 0 to 1`);
  const collectSorted = (argument: Expression): Expression =>
    aggregate({ func: 'collect', argument, distinct, order: hasOrderedValue ? order : undefined });

  if (name === 'quantile' || name === 'quantile_disc') {
    const sorted = collectSorted(value);
    const rank = createCast(createRounding('ceil', multiply(getListLength(sorted), fraction), 0), INTEGER);
    return getElement(sorted, clampToZero(subtract(rank, 1)));
  }
  if (value.type.kind === 'decimal')
    throw createUnsupportedError(`${name} of a decimal`, 'Cast it to DOUBLE.');
  const sorted = collectSorted(widenToType(expectKind(value, NUMERIC_KINDS, name), DOUBLE));
  const position = multiply(subtract(getListLength(sorted), 1), quantile);
  const [low, high] = (['floor', 'ceil'] as const).map((rounding) =>
    getElement(sorted, createCast(createRounding(rounding, position, 0), INTEGER)),
  );
  const weight = subtract(position, createRounding('floor', position, 0));
  return createIf(compare(low, '=', high), low, add(low, multiply(subtract(high, low), weight)));
}
