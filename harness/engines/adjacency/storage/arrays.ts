import { compareValues } from '../../../common/values.ts';
import type { Dictionary } from './dictionary.ts';
import { ABSENT_CODE, NULL_CODE } from './structures.ts';

/** Codes in the narrowest type that holds them, which keeps label columns in the CPU's cache. */
export type Codes = Int8Array | Int16Array | Int32Array;

const CODE_ARRAYS = { 1: Int8Array, 2: Int16Array, 4: Int32Array };

/** Zero-filled, and readable by worker threads. */
export function allocateShared(length: number): Int32Array {
  return new Int32Array(new SharedArrayBuffer(4 * length));
}

export function allocateCodes(length: number, bytesPerCode: number): Codes {
  return viewCodes(new SharedArrayBuffer(bytesPerCode * length), length);
}

export function viewCodes(buffer: SharedArrayBuffer, length: number): Codes {
  const bytesPerCode = (buffer.byteLength / length || 4) as keyof typeof CODE_ARRAYS;
  return new (CODE_ARRAYS[bytesPerCode] as Int32ArrayConstructor)(buffer);
}

/** `codes[positions[i]]` for each i. */
export function gatherCodes(codes: Codes, positions: Int32Array): Codes {
  const gathered = allocateCodes(positions.length, codes.BYTES_PER_ELEMENT);
  for (let index = 0; index < positions.length; index++) gathered[index] = codes[positions[index]];
  return gathered;
}

export function createSequence(length: number): Int32Array {
  const sequence = allocateShared(length);
  for (let index = 0; index < length; index++) sequence[index] = index;
  return sequence;
}

export function isSequence(positions: Int32Array): boolean {
  return positions.every((position, index) => position === index);
}

/** The bucket boundaries of `codes`, which are below `codeCount`, in the layout of an `offsets` structure. */
export function computeOffsets(codes: Codes, codeCount: number): Int32Array {
  const offsets = allocateShared(codeCount + 2);
  for (let index = 0; index < codes.length; index++) offsets[codes[index] + 2]++;
  for (let index = 1; index < offsets.length; index++) offsets[index] += offsets[index - 1];
  return offsets;
}

/** A stable counting sort of `items` by `codes`, which is parallel to it. By default the items are the positions. */
export function sortByCodes(codes: Codes, offsets: Int32Array, items?: Int32Array): Int32Array {
  const nextIndexes = Int32Array.from(offsets);
  const sorted = allocateShared(codes.length);
  for (let index = 0; index < codes.length; index++)
    sorted[nextIndexes[codes[index] + 1]++] = items ? items[index] : index;
  return sorted;
}

/** The rows whose reverse is a different edge. */
export function findReversibleRows(sources: Codes, targets: Codes): Int32Array {
  const rows = new Int32Array(sources.length);
  let count = 0;
  for (let row = 0; row < sources.length; row++)
    if (sources[row] !== targets[row] && sources[row] >= 0 && targets[row] >= 0) rows[count++] = row;
  return rows.subarray(0, count);
}

export function concatCodes(first: Codes, second: Codes): Codes {
  const codes = allocateCodes(first.length + second.length, first.BYTES_PER_ELEMENT);
  codes.set(first);
  codes.set(second, first.length);
  return codes;
}

export function computeTranslation(from: Dictionary, to: Dictionary): Int32Array {
  const translation = allocateShared(from.size + 1).fill(ABSENT_CODE);
  translation[0] = NULL_CODE;
  for (let fromCode = 0, toCode = 0; fromCode < from.size && toCode < to.size; ) {
    const order = compareValues(from.decode(fromCode), to.decode(toCode));
    if (order === 0) translation[fromCode + 1] = toCode;
    if (order <= 0) fromCode++;
    if (order >= 0) toCode++;
  }
  return translation;
}
