import { compareValues, toExact, type Value } from '../../../common/values.ts';
import { ABSENT_CODE, NULL_CODE } from './structures.ts';

/** Distinct values in ascending order, in shared memory. Strings and integers beyond 2^53 are UTF-8 text. */
export type DictionaryData =
  | { readonly encoding: 'number' | 'boolean'; readonly numbers: Float64Array }
  | { readonly encoding: 'string' | 'bigint'; readonly bytes: Uint8Array; readonly offsets: Uint32Array };

/** A dictionary up to this size keeps the strings that it has decoded. */
const MAX_CACHED_STRINGS = 1 << 18;

export abstract class Dictionary {
  abstract readonly size: number;

  /** NULL for a negative code. */
  abstract decode(code: number): Value;

  /** The first code whose value is at least `value`, or greater than it if `isStrict`. */
  findBound(value: Value, isStrict: boolean): number {
    const limit = isStrict ? 1 : 0;
    let low = 0;
    for (let high = this.size; low < high; ) {
      const middle = (low + high) >>> 1;
      if (compareValues(this.decode(middle), value) < limit) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  encode(value: Value): number {
    if (value === null) return NULL_CODE;
    const code = this.findBound(value, false);
    return code < this.size && compareValues(this.decode(code), value) === 0 ? code : ABSENT_CODE;
  }
}

class NumberDictionary extends Dictionary {
  readonly size: number;
  readonly #numbers: Float64Array;

  constructor(numbers: Float64Array) {
    super();
    this.size = numbers.length;
    this.#numbers = numbers;
  }

  decode(code: number): Value {
    return code < 0 ? null : this.#numbers[code];
  }

  override encode(value: Value): number {
    // Keys are often consecutive integers.
    const guess = typeof value === 'number' ? (value - this.#numbers[0]) >>> 0 : this.size;
    return guess < this.size && this.#numbers[guess] === value ? guess : super.encode(value);
  }
}

class BooleanDictionary extends NumberDictionary {
  override decode(code: number): Value {
    return code < 0 ? null : super.decode(code) === 1;
  }
}

class TextDictionary extends Dictionary {
  readonly size: number;
  readonly #bytes: Buffer;
  readonly #offsets: Uint32Array;
  readonly #isInteger: boolean;
  readonly #decodedValues: (Value | undefined)[];

  constructor({ bytes, offsets, encoding }: DictionaryData & { encoding: 'string' | 'bigint' }) {
    super();
    this.size = offsets.length - 1;
    this.#bytes = Buffer.from(bytes.buffer, 0, bytes.length);
    this.#offsets = offsets;
    this.#isInteger = encoding === 'bigint';
    this.#decodedValues = this.size <= MAX_CACHED_STRINGS ? new Array(this.size) : [];
  }

  decode(code: number): Value {
    if (code < 0) return null;
    if (this.size > MAX_CACHED_STRINGS) return this.#readValue(code);
    this.#decodedValues[code] ??= this.#readValue(code);
    return this.#decodedValues[code];
  }

  #readValue(code: number): Value {
    const text = this.#bytes.toString('utf8', this.#offsets[code], this.#offsets[code + 1]);
    return this.#isInteger ? toExact(BigInt(text)) : text;
  }
}

const dictionaries = new WeakMap<DictionaryData, Dictionary>();

export function openDictionary(data: DictionaryData): Dictionary {
  let dictionary = dictionaries.get(data);
  if (!dictionary) {
    if ('bytes' in data) dictionary = new TextDictionary(data);
    else dictionary = new (data.encoding === 'boolean' ? BooleanDictionary : NumberDictionary)(data.numbers);
    dictionaries.set(data, dictionary);
  }
  return dictionary;
}
