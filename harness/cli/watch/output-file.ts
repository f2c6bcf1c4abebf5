import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { InputError } from '../../common/errors.ts';
import type { LockOptions } from '../../common/lock.ts';
import { createForeignFileError } from '../../common/output-guard.ts';
import { WriterLock } from '../../common/writer-lock.ts';
import type { OutputPosition } from '../../modes/continuous/checkpoint.ts';
import { NEWLINE } from '../../modes/continuous/sources/chunks.ts';

/** The prefix length passed to `isOutputLine`. A snapshot line can exceed the maximum string length. */
const LINE_PREFIX_BYTES = 1 << 16;

export interface OutputFileOptions extends LockOptions {
  /** Whether a line that starts with `linePrefix` is output of this watch. */
  readonly isOutputLine: (linePrefix: string) => boolean;
  /** From the checkpoint of a resumed run. */
  readonly position?: OutputPosition;
  /** Discards content that is not this watch's output. */
  readonly force?: boolean;
}

/** The file of `watch --out`. Opening it truncates it to the checkpoint, or to nothing without one. */
export class OutputFile {
  readonly #path: string;
  readonly #lock: WriterLock;
  readonly #handle: FileHandle;
  readonly #hash = createHash('sha256');
  #byteCount = 0;

  private constructor(path: string, lock: WriterLock, handle: FileHandle) {
    this.#path = path;
    this.#lock = lock;
    this.#handle = handle;
  }

  static async open(path: string, options: OutputFileOptions): Promise<OutputFile> {
    const lock = await WriterLock.acquire(path, options);
    const file = new OutputFile(path, lock, await open(path, 'a'));
    try {
      await file.#truncate(options);
      return file;
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  async append(bytes: Buffer): Promise<void> {
    this.#lock.assertHeld();
    this.#hash.update(bytes);
    this.#byteCount += bytes.length;
    await this.#handle.appendFile(bytes);
  }

  /** Returns once the output is on disk. */
  async sync(): Promise<OutputPosition> {
    await this.#handle.sync();
    this.#lock.assertHeld();
    return { outputBytes: this.#byteCount, outputDigest: this.#hash.copy().digest('hex') };
  }

  async close(): Promise<void> {
    await this.#handle.close();
    await this.#lock.release();
  }

  async #truncate({ position = { outputBytes: 0 }, force, isOutputLine }: OutputFileOptions): Promise<void> {
    const { outputBytes, outputDigest } = position;
    const createMismatchError = (reason: string): InputError =>
      new InputError('bad_checkpoint', reason, {
        place: { file: this.#path },
        suggestion: 'Give the same --out as before, or remove the checkpoint to begin again.',
      });
    if (outputBytes === undefined) throw createMismatchError('the checkpoint is of a watch without --out');
    const { size } = await this.#handle.stat();
    if (size < outputBytes)
      throw createMismatchError(
        `the file has ${size} bytes, but the checkpoint expects at least ${outputBytes}`,
      );
    if (outputBytes > 0) {
      for await (const chunk of createReadStream(this.#path, { end: outputBytes - 1 }))
        this.#hash.update(chunk);
      // A checkpoint without a digest is validated by the format of the lines.
      const isSameOutput = outputDigest
        ? outputDigest === this.#hash.copy().digest('hex')
        : await hasOnlyOutputLines(this.#path, { start: 0, end: outputBytes - 1 }, isOutputLine);
      if (!isSameOutput)
        throw createMismatchError(
          `the first ${outputBytes} bytes are not the output that the checkpoint records`,
        );
    }
    if (!force && !(await hasOnlyOutputLines(this.#path, { start: outputBytes }, isOutputLine)))
      throw createForeignFileError(this.#path, 'the file has lines that are not output of these queries');
    this.#lock.assertHeld();
    await this.#handle.truncate(outputBytes);
    this.#byteCount = outputBytes;
  }
}

async function hasOnlyOutputLines(
  path: string,
  range: { readonly start: number; readonly end?: number },
  isOutputLine: OutputFileOptions['isOutputLine'],
): Promise<boolean> {
  let linePrefix = '';
  let followsOutput = range.start > 0;
  for await (const chunk of createReadStream(path, range) as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start);
      if (linePrefix.length < LINE_PREFIX_BYTES)
        linePrefix += chunk.toString('latin1', start, end < 0 ? chunk.length : end);
      if (end < 0) break;
      if (!isOutputLine(linePrefix)) return false;
      [linePrefix, followsOutput, start] = ['', true, end + 1];
    }
  }
  // A killed process can leave the last line truncated at any byte.
  return linePrefix === '' || isOutputLine(linePrefix) || (followsOutput && linePrefix.startsWith('{'));
}
