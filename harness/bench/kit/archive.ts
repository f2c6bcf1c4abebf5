import { createReadStream } from 'node:fs';
import { rename, rm, stat } from 'node:fs/promises';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { create, extract, list } from 'tar';
import { getErrorMessage, HifunError, InputError } from '../../common/errors.ts';
import { escapesDirectory } from '../measure/run-directory.ts';

const MAX_ARCHIVE_ENTRIES = 100_000;
/** An archive may unpack to this size, or to `MAX_COMPRESSION_RATIO` times its own if that is more. */
const MIN_UNPACKED_LIMIT = 256 * 2 ** 20;
const MAX_COMPRESSION_RATIO = 100;

/** Packs `paths`, relative to `directory`, into a .tar.gz file atomically, without owners or timestamps. */
export async function packArchive(
  file: string,
  directory: string,
  prefix: string,
  paths: readonly string[],
): Promise<void> {
  const temporaryFile = `${file}.draft-${process.pid}`;
  try {
    // A name that starts with @ would mean "the entries of that archive".
    const names = paths.map((path) => (path.startsWith('@') ? `./${path}` : path));
    const options = { gzip: true, portable: true, follow: true, mtime: new Date(0) };
    await create({ ...options, file: temporaryFile, cwd: directory, prefix }, names);
    await rename(temporaryFile, file);
  } finally {
    await rm(temporaryFile, { force: true });
  }
}

/** Throws if the archive is corrupt, too large, or has a link, a special file or a path that escapes its root. */
export async function listArchiveFiles(file: string): Promise<string[]> {
  const location = { file };
  const paths: string[] = [];
  const maxBytes = Math.max(MIN_UNPACKED_LIMIT, MAX_COMPRESSION_RATIO * (await stat(file)).size);
  const createLimitError = (): InputError =>
    new InputError(
      'too_large',
      `the archive unpacks to more than ${MAX_ARCHIVE_ENTRIES} entries or ${maxBytes} bytes`,
      {
        place: location,
        suggestion: 'If you trust its size, unpack it with tar and pass the directory.',
      },
    );
  let [entryCount, entryBytes, streamBytes] = [0, 0, 0];
  const parser = list({
    strict: true,
    onReadEntry: ({ path, type, size }) => {
      entryBytes += size;
      if (type === 'File') paths.push(path);
      if (escapesDirectory(path) || (type !== 'File' && type !== 'Directory')) {
        const reason = escapesDirectory(path)
          ? 'escapes the archive root'
          : `is a ${type}, not a regular file`;
        sink.destroy(new InputError('unsafe_path', `the entry "${path}" ${reason}`, { place: location }));
      } else if (++entryCount > MAX_ARCHIVE_ENTRIES || entryBytes > maxBytes) {
        sink.destroy(createLimitError());
      }
    },
  });
  // Node's own gunzip, because it checks the trailer even when the last entry has been read.
  const sink = new Writable({
    write: (chunk: Buffer, _, done) => {
      streamBytes += chunk.length;
      if (streamBytes > maxBytes) done(createLimitError());
      else parser.write(chunk, () => done());
    },
    final: (done) => void parser.end(() => done()),
  });
  parser.on('error', (error: Error) => sink.destroy(error));
  await pipeline(createReadStream(file), createGunzip(), sink).catch((cause: unknown) => {
    if (cause instanceof HifunError) throw cause;
    const reason = `the archive is truncated, corrupt or not a .tar.gz file (${getErrorMessage(cause)})`;
    throw new HifunError('damaged_kit', reason, {
      place: location,
      suggestion: 'Download or copy it again.',
      cause,
    });
  });
  return paths;
}

/** Validates the whole archive, then extracts it into `directory`, stripping the top-level directory. */
export async function unpackArchive(file: string, directory: string): Promise<void> {
  await listArchiveFiles(file);
  // Synchronous: asynchronous extraction keeps writing after an error, while `directory` is being removed.
  extract({ sync: true, file, cwd: directory, strip: 1, strict: true, preserveOwner: false, noMtime: true });
}
