import { isAscii } from 'node:buffer';
import duckdb from '@duckdb/node-bindings';
import type { Value } from '../common/values.ts';

/** A string cell stores the length, followed by the inline bytes if they fit, or else a prefix and a pointer. */
const CELL_BYTES = 16;
const MAX_INLINE_BYTES = 12;
const POINTER_OFFSET = 8;
/** Bounds retained memory: a V8 string slice keeps its parent string from being garbage collected. */
const MAX_RUN_BYTES = 1 << 20;

/** Decodes a vector of strings. Calls into the driver and the decoder are slow, so they are batched. */
export function appendStrings(
  cells: Value[],
  view: DataView,
  rowCount: number,
  isNull: (row: number) => boolean,
): void {
  const inlineBytes = Buffer.from(view.buffer, view.byteOffset, view.byteLength);
  const inlineText = inlineBytes.toString('latin1');
  const getByteLength = (row: number): number => (isNull(row) ? 0 : view.getUint32(row * CELL_BYTES, true));
  let run: Buffer = Buffer.alloc(0);
  let runText: string | undefined;
  let runOffset = 0;
  for (let row = 0; row < rowCount; row++) {
    const length = getByteLength(row);
    if (isNull(row)) cells.push(null);
    else if (length <= MAX_INLINE_BYTES) {
      const start = row * CELL_BYTES + 4;
      let bits = 0;
      for (let byteOffset = start; byteOffset < start + length; byteOffset++) bits |= inlineBytes[byteOffset];
      cells.push(
        bits < 0x80
          ? inlineText.slice(start, start + length)
          : inlineBytes.toString('utf8', start, start + length),
      );
    } else {
      if (runOffset === run.length) {
        const pointer = view.byteOffset + row * CELL_BYTES + POINTER_OFFSET;
        run = duckdb.get_data_from_pointer(
          view.buffer as ArrayBuffer,
          pointer,
          computeRunLength(view, row, rowCount, getByteLength),
        ) as Buffer;
        runText = isAscii(run) ? run.toString('latin1') : undefined;
        runOffset = 0;
      }
      cells.push(
        runText?.slice(runOffset, runOffset + length) ?? run.toString('utf8', runOffset, runOffset + length),
      );
      runOffset += length;
    }
  }
}

/** The total byte length of the non-inline strings that are contiguous in memory, starting at `firstRow`. */
function computeRunLength(
  view: DataView,
  firstRow: number,
  rowCount: number,
  getByteLength: (row: number) => number,
): number {
  const readPointerWord = (row: number, index: number): number =>
    view.getUint32(row * CELL_BYTES + POINTER_OFFSET + 4 * index, true);
  let totalBytes = getByteLength(firstRow);
  for (let row = firstRow + 1; row < rowCount && totalBytes < MAX_RUN_BYTES; row++) {
    const length = getByteLength(row);
    if (length <= MAX_INLINE_BYTES) continue;
    if (
      readPointerWord(row, 0) !== readPointerWord(firstRow, 0) + totalBytes ||
      readPointerWord(row, 1) !== readPointerWord(firstRow, 1)
    )
      break;
    totalBytes += length;
  }
  return totalBytes;
}
