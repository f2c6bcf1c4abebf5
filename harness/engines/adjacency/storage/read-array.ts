import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';

const MAX_BYTES_PER_READ = 2 ** 30;

/** Reads a file into shared memory of its own, which is aligned for any typed array. */
export function readArray(directory: string, name: string): SharedArrayBuffer {
  const descriptor = openSync(join(directory, name), 'r');
  try {
    const buffer = new SharedArrayBuffer(fstatSync(descriptor).size);
    for (let offset = 0; offset < buffer.byteLength; ) {
      const chunk = new Uint8Array(buffer, offset, Math.min(MAX_BYTES_PER_READ, buffer.byteLength - offset));
      const bytesRead = readSync(descriptor, chunk);
      if (bytesRead === 0) throw new Error(`${join(directory, name)} was truncated during the read`);
      offset += bytesRead;
    }
    return buffer;
  } finally {
    closeSync(descriptor);
  }
}
