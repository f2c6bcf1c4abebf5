import type { Hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { addAbortSignal, PassThrough, pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getErrorMessage, InputError, type Place } from '../../../common/errors.ts';
import type { Position } from './follower.ts';

export const STANDARD_INPUT = '-';
export const NEWLINE = 10;
const HEARTBEAT_MS = 250;
const MAX_LINE_BYTES = 16 * 1024 * 1024;

/** Yields empty chunks while a pipe is idle, so that a due checkpoint can be written. */
export async function* readChunks(file: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
  const source: Readable = file === STANDARD_INPUT ? process.stdin : createReadStream(file);
  const chunks = new PassThrough({ objectMode: true, highWaterMark: 2 });
  pipeline([source, ...(file.endsWith('.gz') ? [createGunzip()] : []), chunks], () => {});
  const heartbeat = setInterval(
    () => chunks.writable && !chunks.readableLength && chunks.write(Buffer.alloc(0)),
    HEARTBEAT_MS,
  );
  try {
    yield* signal ? addAbortSignal(signal, chunks) : chunks;
  } catch (cause) {
    signal?.throwIfAborted();
    throw new InputError('unreadable', `cannot be read: ${getErrorMessage(cause)}`, {
      place: { file },
      cause,
    });
  } finally {
    clearInterval(heartbeat);
    source.destroy();
  }
}

/** Skips the bytes up to `appliedPosition`. Throws if their hash differs from its digest. */
export async function* skipAppliedBytes(
  chunks: AsyncIterable<Buffer>,
  appliedPosition: Position | undefined,
  hash: Hash,
  file: string,
): AsyncGenerator<Buffer> {
  let remainingBytes = appliedPosition?.bytes ?? 0;
  for await (const chunk of chunks) {
    const skippedBytes = Math.min(remainingBytes, chunk.length);
    hash.update(chunk.subarray(0, skippedBytes));
    if (
      skippedBytes > 0 &&
      skippedBytes === remainingBytes &&
      hash.copy().digest('hex') !== appliedPosition?.digest
    )
      break;
    remainingBytes -= skippedBytes;
    if (remainingBytes === 0) yield chunk.subarray(skippedBytes);
  }
  if (remainingBytes === 0) return;
  throw new InputError(
    'changed_stream',
    `the stream does not start with the ${appliedPosition?.lines} lines that were applied`,
    {
      place: { file },
      suggestion: 'Give the same stream from its start, or remove the checkpoint to begin again.',
    },
  );
}

/** Chunks that end at a line break, or at the end of the stream. */
export async function* alignChunksToLines(
  chunks: AsyncIterable<Buffer>,
  getLocation: () => Place,
): AsyncGenerator<Buffer> {
  let pendingChunks: Buffer[] = [];
  let pendingBytes = 0;
  for await (const chunk of chunks) {
    if (chunk.length === 0) {
      yield chunk;
      continue;
    }
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      yield Buffer.concat([...pendingChunks, chunk.subarray(0, end)]);
      [pendingChunks, pendingBytes] = [[], 0];
    }
    pendingChunks.push(chunk.subarray(end));
    pendingBytes += chunk.length - end;
    if (pendingBytes > MAX_LINE_BYTES) {
      throw new InputError('too_large', `a line may have at most ${MAX_LINE_BYTES} bytes`, {
        place: getLocation(),
      });
    }
  }
  if (pendingBytes > 0) yield Buffer.concat(pendingChunks);
}
