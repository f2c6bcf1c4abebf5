import { createReadStream, createWriteStream } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { win32 } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { extract, type ReadEntry } from 'tar';
import { getErrorMessage, HifunError, InputError } from '../../common/errors.ts';
import { computeFileSha256 } from '../../common/hash.ts';
import { decompressZstd } from '../decompress-zstd.ts';
import type { Generator, GeneratorOptions } from './generator.ts';

const ZSTD_MAGIC = 0xfd2fb528;
const PROGRESS_INTERVAL_BYTES = 10e6;

/** Downloads a tar archive, such as a published LDBC dataset, and extracts it only if its SHA-256 matches. */
export const archive: Generator = {
  version: 1,
  parameterNames: ['url', 'sha256'],
  getProvenance: ({ url, sha256 }) => `The files of ${url} (SHA-256 ${sha256}).`,
  async generate(directory, { url, sha256 }, options): Promise<void> {
    if (!url || !sha256) {
      throw new InputError('invalid', 'an archive needs its `url` and its `sha256`', {
        suggestion: '`sha256sum FILE` prints the checksum of a copy that you trust.',
      });
    }
    const parsedUrl = URL.parse(url);
    if (!parsedUrl || !/^https?:$/.test(parsedUrl.protocol) || parsedUrl.username || parsedUrl.password)
      throw new InputError('invalid', "an archive's `url` must be http or https, with no user or password");
    const file = `${directory}.download`;
    try {
      await downloadFile(url, file, options);
      const actualChecksum = await computeFileSha256(file);
      if (actualChecksum !== sha256.toLowerCase())
        throw new InputError(
          'bad_checksum',
          `the SHA-256 of ${url} is ${actualChecksum}, expected ${sha256}`,
        );
      options.onProgress?.(`unpacking ${url}`);
      await extractArchive(file, directory, options).catch((cause: unknown) => {
        options.signal?.throwIfAborted();
        throw new InputError('bad_file', `cannot unpack ${url}: ${getErrorMessage(cause)}`, { cause });
      });
    } finally {
      await rm(file, { force: true });
    }
  },
};

async function downloadFile(
  url: string,
  file: string,
  { onProgress, signal }: GeneratorOptions,
): Promise<void> {
  async function* reportProgress(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes % PROGRESS_INTERVAL_BYTES < chunk.length)
        onProgress?.(`downloading ${url}: ${Math.round(bytes / 1e6)} MB`);
      yield chunk;
    }
  }
  try {
    const headers = { 'accept-encoding': 'identity' };
    const { ok, status, statusText, body } = await fetch(url, { headers, signal });
    if (!ok || !body) throw new Error(`the server responded with ${status} ${statusText}`);
    await pipeline(reportProgress(body), createWriteStream(file));
  } catch (cause) {
    signal?.throwIfAborted();
    const reason = `cannot download ${url}: ${getErrorMessage((cause as Error).cause ?? cause)}`;
    throw new HifunError('download_failed', reason, { cause });
  }
}

async function extractArchive(file: string, directory: string, { signal }: GeneratorOptions): Promise<void> {
  let rejectionReason: string | undefined;
  const filter = (path: string, entry: unknown): boolean => {
    const { type } = entry as ReadEntry;
    if (win32.isAbsolute(path) || path.split(/[\\/]/).includes('..'))
      rejectionReason ??= `"${path}" is outside the output directory`;
    else if (type !== 'File' && type !== 'Directory')
      rejectionReason ??= `"${path}" is a ${type}, not a file or a directory`;
    return rejectionReason === undefined;
  };
  const chunks = createReadStream(file, { signal });
  const extractor = extract({ cwd: directory, strict: true, preserveOwner: false, filter });
  await pipeline((await isZstd(file)) ? decompressZstd(chunks) : chunks, extractor as NodeJS.WritableStream);
  if (rejectionReason) throw new Error(`its entry ${rejectionReason}`);
}

async function isZstd(file: string): Promise<boolean> {
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(4)).finally(() => handle.close());
  return buffer.readUInt32LE() === ZSTD_MAGIC;
}
