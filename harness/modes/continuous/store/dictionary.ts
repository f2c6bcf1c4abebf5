import type { Value } from '../../../common/values.ts';
import { toMapKey } from '../../../execution/value-key.ts';

export const NULL_CODE = -1;
/** The code of a value that no row holds. It equals no stored cell. */
const ABSENT_CODE = -2;
const FIRST_CODE = -3;

/**
 * Assigns reference-counted 32-bit codes to values. An integer from 0 to 2^31 - 1 is its own code, so the most common
 * keys need no lookup and no memory.
 */
export class Dictionary {
  readonly #codes = new Map<Value, number>();
  /** Lists and structs, by `toMapKey`, which may equal a string value. */
  readonly #nestedCodes = new Map<Value, number>();
  readonly #values: Value[] = [];
  readonly #referenceCounts: number[] = [];
  readonly #freeCodes: number[] = [];

  /** The number of entries. */
  get size(): number {
    return this.#codes.size + this.#nestedCodes.size;
  }

  find(value: Value): number {
    if (typeof value === 'number' && (value & 0x7fffffff) === value) return value | 0;
    return value === null ? NULL_CODE : (this.#getCodes(value).get(toMapKey(value)) ?? ABSENT_CODE);
  }

  /** Increments the reference count of `value`, and returns its code. `lookupCode` is the result of `find(value)`. */
  retain(value: Value, lookupCode: number): number {
    if (lookupCode >= NULL_CODE) return lookupCode;
    // An earlier cell of the same row may have added the value since the lookup.
    let code = lookupCode === ABSENT_CODE ? this.#getCodes(value).get(toMapKey(value)) : lookupCode;
    if (code === undefined) {
      code = this.#freeCodes.pop() ?? FIRST_CODE - this.#values.length;
      this.#getCodes(value).set(toMapKey(value), code);
      this.#values[FIRST_CODE - code] = value;
      this.#referenceCounts[FIRST_CODE - code] = 0;
    }
    this.#referenceCounts[FIRST_CODE - code]++;
    return code;
  }

  release(code: number): void {
    if (code >= NULL_CODE || --this.#referenceCounts[FIRST_CODE - code] > 0) return;
    const value = this.#values[FIRST_CODE - code];
    this.#getCodes(value).delete(toMapKey(value));
    this.#values[FIRST_CODE - code] = null;
    this.#freeCodes.push(code);
  }

  decode(code: number): Value {
    if (code >= 0) return code;
    return code === NULL_CODE ? null : this.#values[FIRST_CODE - code];
  }

  #getCodes(value: Value): Map<Value, number> {
    return typeof value === 'object' ? this.#nestedCodes : this.#codes;
  }
}
