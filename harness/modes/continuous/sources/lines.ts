import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { type Stats, statSync } from 'node:fs';
import { InputError, type Place } from '../../../common/errors.ts';
import { alignChunksToLines, NEWLINE, readChunks, STANDARD_INPUT, skipAppliedBytes } from './chunks.ts';
import { attachUpdateLocation, type BatchFileState, type Follower } from './follower.ts';

const SHORT_LINE_BYTES = 48;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

export type LineKind = 'update' | 'commit' | 'snapshot' | 'blank';

/** Applies the line from `start` up to its line break. If it throws an InputError, nothing has changed. */
export type LineReader = (bytes: Buffer, start: number, end: number) => LineKind;

export interface LineSource {
  readonly file: string;
  readonly read: LineReader;
  /** The number of updates per batch. */
  readonly batchSize: number;
  /** The name of its position in a checkpoint. */
  readonly name: string;
  readonly batchFile?: BatchFileState;
}

/** Returns the stats of `path`, or undefined for standard input. Throws if it does not exist. */
export function requireStream(path: string): Stats | undefined {
  if (path === STANDARD_INPUT) return undefined;
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats) return stats;
  throw new InputError('unreadable', 'no such file', { place: { file: path } });
}

/** Applies all lines of a file, outside any batch. */
export function readLines(file: string, read: LineReader): Promise<void> {
  const follower: Follower = {
    positions: new Map(),
    pendingUpdateCount: 0,
    endBatch: () => undefined,
    snapshot: () => {},
    pause: async () => {},
    invalidateCheckpoint: () => {},
    rejectUpdate(error, location): never {
      throw attachUpdateLocation(error, location);
    },
  };
  return followLines(follower, { file, name: file, read, batchSize: Number.POSITIVE_INFINITY });
}

/** Applies a file's lines, starting at the position that `follower` has recorded for it. */
export async function followLines(follower: Follower, source: LineSource): Promise<void> {
  const cursor = new LineCursor(follower, source);
  for await (const chunk of cursor.chunks()) {
    // A checkpoint needs the end of a batch, and the last chunk ended within one.
    let isPauseDue = follower.pendingUpdateCount > 0;
    cursor.setChunk(chunk);
    for (let stop = cursor.applyLines(isPauseDue); stop; stop = cursor.applyLines(isPauseDue)) {
      await stop.settling;
      if (stop.kind === 'snapshot') follower.snapshot();
      if (isPauseDue) await cursor.pause();
      isPauseDue = false;
    }
    await cursor.pause();
  }
  await follower.endBatch();
}

/** A position in a stream of lines. Its loop is synchronous, since V8 would compile an async one several times. */
class LineCursor {
  readonly #follower: Follower;
  readonly #source: LineSource;
  readonly #file: string;
  readonly #hash = createHash('sha256');
  /** The bytes that have been hashed, and the lines that have been read. */
  #byteCount = 0;
  #lineCount = 0;
  #chunk: Buffer = Buffer.alloc(0);
  #isValidUtf8 = true;
  /** In the chunk: where the next line starts, and how much has been hashed. */
  #start = 0;
  #hashedOffset = 0;

  constructor(follower: Follower, source: LineSource) {
    this.#follower = follower;
    this.#source = source;
    this.#file = source.file === STANDARD_INPUT ? 'standard input' : source.file;
  }

  chunks(): AsyncIterable<Buffer> {
    const { positions, signal } = this.#follower;
    const appliedPosition = positions.get(this.#source.name);
    if (appliedPosition) [this.#byteCount, this.#lineCount] = [appliedPosition.bytes, appliedPosition.lines];
    const chunks = skipAppliedBytes(
      readChunks(this.#source.file, signal),
      appliedPosition,
      this.#hash,
      this.#file,
    );
    return alignChunksToLines(chunks, () => this.#getLocation());
  }

  setChunk(chunk: Buffer): void {
    this.#chunk = chunk;
    this.#isValidUtf8 = isUtf8(chunk);
    this.#start = this.#byteCount === 0 && chunk.subarray(0, 3).equals(BYTE_ORDER_MARK) ? 3 : 0;
    this.#hashedOffset = 0;
  }

  /** Applies the chunk's lines. Returns after a batch that needs a flush or a snapshot, or any if `stopsAfterBatch`. */
  applyLines(stopsAfterBatch: boolean): { kind: LineKind; settling?: Promise<void> } | undefined {
    const follower = this.#follower;
    const chunk = this.#chunk;
    const { read, batchSize } = this.#source;
    while (this.#start < chunk.length) {
      const end = findLineEnd(chunk, this.#start);
      let kind: LineKind = 'blank';
      try {
        if (!this.#isValidUtf8) requireUtf8(chunk.subarray(this.#start, end));
        kind = read(chunk, this.#start, end);
      } catch (error) {
        this.#recordPosition(this.#lineCount === 0 ? 0 : this.#start);
        follower.rejectUpdate(
          addLineEndingHint(error, chunk.subarray(this.#start, end)),
          this.#getLocation(),
        );
      }
      this.#lineCount++;
      this.#start = Math.min(end + 1, chunk.length);
      if (kind === 'blank' || (kind === 'update' && ++follower.pendingUpdateCount < batchSize)) continue;
      const settling = follower.endBatch();
      if (settling || stopsAfterBatch || kind === 'snapshot') return { kind, settling };
    }
    return undefined;
  }

  pause(): Promise<void> {
    this.#recordPosition(this.#start);
    return this.#follower.pause();
  }

  #getLocation(): Place {
    return { file: this.#file, line: this.#lineCount + 1 };
  }

  #recordPosition(end: number): void {
    this.#hash.update(this.#chunk.subarray(this.#hashedOffset, end));
    this.#byteCount += end - this.#hashedOffset;
    this.#hashedOffset = end;
    const digest = this.#hash.copy().digest('hex');
    const { name, batchFile } = this.#source;
    this.#follower.positions.set(name, { bytes: this.#byteCount, lines: this.#lineCount, digest, batchFile });
  }
}

/** A file whose lines end in CR alone reads as one long line. */
function addLineEndingHint(error: unknown, line: Buffer): unknown {
  if (!(error instanceof InputError) || !line.subarray(0, -1).includes('\r')) return error;
  const suggestion = 'The line has a carriage return within it: save the file with LF or CRLF line ends.';
  return new InputError(error.code, error.reason, { suggestion });
}

function requireUtf8(line: Buffer): void {
  if (!isUtf8(line)) throw new InputError('bad_encoding', 'the line is not UTF-8 text');
}

/** A loop is faster than a call into `indexOf` for a short line. */
function findLineEnd(chunk: Buffer, start: number): number {
  const limit = Math.min(start + SHORT_LINE_BYTES, chunk.length);
  for (let end = start; end < limit; end++) if (chunk[end] === NEWLINE) return end;
  const end = chunk.indexOf(NEWLINE, limit);
  return end < 0 ? chunk.length : end;
}
