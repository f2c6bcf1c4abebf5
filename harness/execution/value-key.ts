import type { Scalar, Value } from '../common/values.ts';

/** A key for a Map or Set of values of one type. Two keys are the same exactly if `compareValues` gives 0. */
export function toMapKey(value: Value): Scalar {
  return typeof value === 'object' && value !== null ? encodeValue(value) : value;
}

function encodeValue(value: Value): string {
  if (typeof value === 'string') return `${value.length}:${value}`;
  return typeof value === 'object' && value !== null ? `[${value.map(encodeValue).join()}]` : String(value);
}
