import { readFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import { ensureCachedDirectory } from '../common/cached-directory.ts';
import { getCodeDigest } from '../common/code-digest.ts';
import { computeCacheKey } from '../common/hash.ts';
import { type CacheSection, resolveCachePath } from '../common/paths.ts';
import { ensurePrivateCache } from '../common/private-cache.ts';

const SUMMARY_FILE = 'summary.v8';
const CHECKSUM_BYTES = 4;

/** Changes with any code that finds, generates, parses or summarizes a dataset's files. */
export function getCatalogDigest(): string {
  return getCodeDigest(import.meta.url, './load-dataset');
}

/** Summaries use V8's serialization format, which preserves bigints and NaN, so the key includes the V8 version. */
function getEntryPath(section: CacheSection, inputs: unknown): string {
  return resolveCachePath(
    section,
    computeCacheKey([getCatalogDigest(), process.versions.v8.split('.')[0], inputs]),
  );
}

export interface CacheEntry<Summary> {
  readonly directory: string;
  readonly summary: Summary;
  readonly loadMs: number;
}

/** Runs `build` on a cache miss. Returns the entry's directory, the result of `build` and its duration. */
export async function ensureCacheEntry<Summary>(
  section: CacheSection,
  inputs: unknown,
  build: (temporaryDirectory: string) => Promise<Summary>,
): Promise<CacheEntry<Summary>> {
  const directory = await ensureCachedDirectory(getEntryPath(section, inputs), async (temporaryDirectory) => {
    const start = performance.now();
    const summary = await build(temporaryDirectory);
    await writeFile(
      join(temporaryDirectory, SUMMARY_FILE),
      serialize({ summary, loadMs: performance.now() - start }),
    );
  });
  return { directory, ...deserialize(readFileSync(join(directory, SUMMARY_FILE))) };
}

/** A memo only saves time, so one that is missing or damaged is not an error. */
export function readMemo<Memo>(inputs: unknown): Memo | undefined {
  try {
    const content = readFileSync(getEntryPath('memos', inputs));
    const body = content.subarray(CHECKSUM_BYTES);
    return content.readUInt32LE() === crc32(body) ? deserialize(body) : undefined;
  } catch {
    return undefined;
  }
}

export async function writeMemo(inputs: unknown, memo: unknown): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  const file = getEntryPath('memos', inputs);
  const body = serialize(memo);
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(body));
  ensurePrivateCache();
  await mkdir(dirname(file), { recursive: true });
  await writeFileAtomic(file, Buffer.concat([checksum, body]), { fsync: false });
}
