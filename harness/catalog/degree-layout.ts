import type { Value } from '../common/values.ts';

/*
 * The degree file is 32-bit words: the number of slots; a hash table of vertices with linear probing; then each
 * vertex's entries, one for each label that touches it, in order of label.
 *   slot:  the key's two words, the word offset of its entries (0 in an empty slot), the entry count
 *   entry: label, three degrees, three sums of the neighbors' degrees
 */
export const DEGREE_FILE = 'degrees.bin';
export const SLOT_WORDS = 4;
export const ENTRY_WORDS = 7;
export const DEGREE_OFFSETS = { OUT: 1, IN: 2, BOTH: 3 } as const;
export const NEIGHBOR_SUM_OFFSET = 3;

/** Encodes `key` as two 32-bit words: the bits of an integer, or a 64-bit hash of a string. */
export function encodeKey(key: Value): readonly [number, number] {
  if (typeof key === 'number') return [key >>> 0, Math.floor(key / 2 ** 32) >>> 0];
  if (typeof key === 'bigint')
    return [Number(BigInt.asUintN(32, key)), Number(BigInt.asUintN(32, key >> 32n))];
  const text = String(key);
  let [low, high] = [0x811c9dc5, text.length];
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = mixBits(high + text.charCodeAt(index));
  }
  return [low >>> 0, high];
}

/** Returns the word offset of the slot that holds the key, or of the empty slot where it would be inserted. */
export function findSlot(
  [low, high]: readonly [number, number],
  readWord: (index: number) => number,
): number {
  const slotCount = readWord(0);
  for (let slot = mixBits(low ^ mixBits(high)) % slotCount; ; slot = (slot + 1) % slotCount) {
    const slotOffset = 1 + slot * SLOT_WORDS;
    if (readWord(slotOffset + 2) === 0 || (readWord(slotOffset) === low && readWord(slotOffset + 1) === high))
      return slotOffset;
  }
}

function mixBits(word: number): number {
  const firstRound = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const secondRound = Math.imul(firstRound ^ (firstRound >>> 13), 0xc2b2ae35);
  return (secondRound ^ (secondRound >>> 16)) >>> 0;
}
