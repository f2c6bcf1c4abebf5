import type { Scalar, Value } from '../../../common/values.ts';
import { toMapKey } from '../../../execution/value-key.ts';
import type { MemoryUser, Run } from './run.ts';

/** For each key column: the bound of its codes, or null if it holds values. */
export type KeyLayout = readonly (number | null)[];

/** Numbers distinct keys from 0, in order of insertion. A key has one part, or two for `PairMap`. */
export interface KeyMap extends MemoryUser {
  readonly size: number;
  insert(first: Value, second?: Value): number;
  /** -1 if the key is absent. */
  find(first: Value, second?: Value): number;
  clear(): void;
}

/** Codes start at `ABSENT_CODE`. */
const CODE_OFFSET = 2;
const INITIAL_PAIR_CAPACITY = 64;
/** Clearing a larger table that is nearly empty takes longer than replacing it. */
const MAX_RETAINED_PAIR_CAPACITY = 1024;
/** A slot holds both parts of a key, and then its number plus one. */
const SLOT_LENGTH = 3;
const SMALL_VALUE_MASK = 4095;
const MIN_INSERTS_FOR_ARRAY = 64;
const NO_ENTRIES = new Int32Array(0);

/** Indexes an array by the code. */
export class CodeMap implements KeyMap {
  readonly operator = 'hash table';
  size = 0;
  readonly #slots: Int32Array;
  readonly #codes: number[] = [];

  constructor(bound: number, run: Run) {
    this.#slots = run.borrowArray(bound + CODE_OFFSET, () => this.clear());
  }

  get byteSize(): number {
    return 12 * this.size;
  }

  insert(code: number): number {
    const entry = this.#slots[code + CODE_OFFSET];
    if (entry !== 0) return entry - 1;
    this.#codes[this.size] = code;
    this.#slots[code + CODE_OFFSET] = ++this.size;
    return this.size - 1;
  }

  find(code: number): number {
    return this.#slots[code + CODE_OFFSET] - 1;
  }

  clear(): void {
    for (let index = 0; index < this.size; index++) this.#slots[this.#codes[index] + CODE_OFFSET] = 0;
    this.size = 0;
  }
}

export class ValueMap implements KeyMap {
  readonly operator = 'hash table';
  readonly values: Value[] = [];
  readonly #entries = new Map<Scalar, number>();
  #smallEntries = NO_ENTRIES;
  #insertCount = 0;

  get size(): number {
    return this.values.length;
  }

  get byteSize(): number {
    return 128 * this.size;
  }

  insert(value: Value): number {
    // Flags, categories and years are the usual computed keys, and an array is several times faster than a Map.
    const small = typeof value === 'boolean' ? Number(value) : value;
    const isSmall = typeof small === 'number' && (small & SMALL_VALUE_MASK) === small;
    if (isSmall && small < this.#smallEntries.length && this.#smallEntries[small] > 0)
      return this.#smallEntries[small] - 1;
    const entry = this.#insertAny(value);
    if (isSmall && this.#insertCount++ > MIN_INSERTS_FOR_ARRAY) {
      if (this.#smallEntries.length === 0) this.#smallEntries = new Int32Array(SMALL_VALUE_MASK + 1);
      this.#smallEntries[small] = entry + 1;
    }
    return entry;
  }

  #insertAny(value: Value): number {
    const key = toMapKey(value);
    const entry = this.#entries.get(key);
    if (entry !== undefined) return entry;
    this.#entries.set(key, this.values.length);
    return this.values.push(value) - 1;
  }

  find(value: Value): number {
    return this.#entries.get(toMapKey(value)) ?? -1;
  }

  clear(): void {
    this.#entries.clear();
    this.values.length = 0;
    this.#smallEntries = NO_ENTRIES;
    this.#insertCount = 0;
  }
}

/** Open addressing on two 32-bit integers. */
export class PairMap implements KeyMap {
  readonly operator = 'hash table';
  size = 0;
  #slots = new Int32Array(INITIAL_PAIR_CAPACITY * SLOT_LENGTH);
  #mask = INITIAL_PAIR_CAPACITY - 1;

  get byteSize(): number {
    return this.#slots.byteLength;
  }

  insert(first: number, second = 0): number {
    const offset = this.#findSlot(first, second);
    const slots = this.#slots;
    if (slots[offset + 2] !== 0) return slots[offset + 2] - 1;
    slots[offset] = first;
    slots[offset + 1] = second;
    slots[offset + 2] = ++this.size;
    if (2 * this.size > this.#mask) this.#grow();
    return this.size - 1;
  }

  find(first: number, second = 0): number {
    return this.#slots[this.#findSlot(first, second) + 2] - 1;
  }

  clear(): void {
    if (this.size === 0) return;
    if (this.#mask < Math.max(MAX_RETAINED_PAIR_CAPACITY, 16 * this.size)) this.#slots.fill(0);
    else {
      this.#slots = new Int32Array(INITIAL_PAIR_CAPACITY * SLOT_LENGTH);
      this.#mask = INITIAL_PAIR_CAPACITY - 1;
    }
    this.size = 0;
  }

  #findSlot(first: number, second: number): number {
    const slots = this.#slots;
    const hash = Math.imul(Math.imul(first, 0x9e3779b1) + second, 0x85ebca6b);
    for (let slot = (hash ^ (hash >>> 15)) & this.#mask; ; slot = (slot + 1) & this.#mask) {
      const offset = slot * SLOT_LENGTH;
      if (slots[offset + 2] === 0 || (slots[offset] === first && slots[offset + 1] === second)) return offset;
    }
  }

  #grow(): void {
    const oldSlots = this.#slots;
    const factor = this.size < 1 << 16 ? 4 : 2;
    this.#slots = new Int32Array(oldSlots.length * factor);
    this.#mask = (this.#mask + 1) * factor - 1;
    for (let oldOffset = 0; oldOffset < oldSlots.length; oldOffset += SLOT_LENGTH) {
      if (oldSlots[oldOffset + 2] === 0) continue;
      const offset = this.#findSlot(oldSlots[oldOffset], oldSlots[oldOffset + 1]);
      for (let part = 0; part < SLOT_LENGTH; part++) this.#slots[offset + part] = oldSlots[oldOffset + part];
    }
  }
}

/**
 * Numbers keys of any width. `encoders` turn values into integers, and each of `pairs` combines the result so far with
 * the next column. Generated code calls these maps directly, as `insertRow` does.
 */
export class KeyTable {
  readonly encoders: readonly (KeyMap | undefined)[];
  readonly pairs: readonly PairMap[];

  constructor(layout: KeyLayout, run: Run) {
    this.encoders = layout.map((bound) => {
      if (bound === null) return run.track(new ValueMap());
      return layout.length === 1 ? run.track(new CodeMap(bound, run)) : undefined;
    });
    this.pairs = layout.slice(1).map(() => run.track(new PairMap()));
  }

  insertRow(columns: readonly ArrayLike<Value>[], row: number): number {
    let entry = 0;
    for (let index = 0; index < columns.length; index++) {
      const part = this.encoders[index]?.insert(columns[index][row]) ?? (columns[index][row] as number);
      entry = index === 0 ? part : this.pairs[index - 1].insert(entry, part);
    }
    return entry;
  }

  clear(): void {
    for (const encoder of this.encoders) encoder?.clear();
    for (const pair of this.pairs) pair.clear();
  }
}
