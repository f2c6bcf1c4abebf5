import { compareValues, type Value } from '../common/values.ts';
import type { SortKey } from '../plan/nodes.ts';

export type SortOrder = Omit<SortKey, 'column'>;

/** 1 for a minimum and -1 for a maximum. */
export type Sign = 1 | -1;

/** Ignores NULLs. */
export function pickExtreme(sign: Sign, left: Value, right: Value): Value {
  if (left === null || right === null) return left ?? right;
  return sign * compareValues(left, right) <= 0 ? left : right;
}

export function compareInOrder(left: Value, right: Value, { descending, nullsFirst }: SortOrder): number {
  const order = compareValues(left, right);
  return (left === null || right === null ? nullsFirst : descending) ? -order : order;
}
