import { HifunError } from '../common/errors.ts';
import { compareValues, type Exact, type Value } from '../common/values.ts';
import { addExact, multiplyExact } from './exact.ts';
import { toMapKey } from './value-key.ts';

export type List = readonly Value[];

const MAX_RANGE_LENGTH = 10_000_000;

/** SQL's three-valued `value IN list`. */
export function containsValue(list: List, value: Value): boolean | null {
  if (value === null) return list.length === 0 ? false : null;
  const isFound =
    typeof value === 'object'
      ? list.some((element) => compareValues(element, value) === 0)
      : list.includes(value);
  return isFound || (list.includes(null) ? null : false);
}

export function hasCommonElement(left: List, right: List): boolean {
  const keys = new Set(left.map(toMapKey));
  return right.some((element) => element !== null && keys.has(toMapKey(element)));
}

/** `end` is inclusive. */
export function createRange(start: Exact, end: Exact, step: Exact): Exact[] {
  if (step === 0) throw new HifunError('invalid_argument', 'the step of a range is 0');
  const distance = BigInt(end) - BigInt(start);
  const length = distance !== 0n && distance < 0n !== step < 0 ? 0 : Number(distance / BigInt(step)) + 1;
  if (length > MAX_RANGE_LENGTH)
    throw new HifunError('too_large', `a range has ${length} elements, and the limit is ${MAX_RANGE_LENGTH}`);
  return Array.from({ length }, (_, index) => addExact(start, multiplyExact(index, step)));
}
