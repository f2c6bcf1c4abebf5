import { existsSync, readFileSync, statSync } from 'node:fs';
import { open, writeFile } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { getFileFingerprint, isFingerprintStable } from './file-fingerprint.ts';

const CHECKSUMS_FILE = 'sealed.json';
const VERIFIED_FILE = '.verified.json';
/** A file up to this size is read on every check, which is cheaper than caching its verification. */
const SMALL_FILE_BYTES = 128 * 1024;
const READ_BUFFER_BYTES = 1024 * 1024;
const MAX_VERIFICATION_AGE_MS = 24 * 3600 * 1000;

interface Checksums {
  /** CRC-32 by relative path. */
  readonly crc32: Readonly<Record<string, number>>;
}

/** By relative path: the checksum and fingerprint of a large file at its last full read, and the time of that read. */
type Verifications = Record<string, { readonly state: string; readonly timeMs: number } | undefined>;

/** Records the checksum of every file in `directory`. */
export async function writeChecksums(directory: string): Promise<void> {
  const { glob } = await import('tinyglobby');
  const reader = new ChecksumReader(directory);
  const entries: [string, number][] = [];
  for (const file of await glob('**', { cwd: directory, dot: true }))
    entries.push([file, await reader.getChecksum(file)]);
  const checksums: Checksums = { crc32: Object.fromEntries(entries) };
  await writeFile(join(directory, CHECKSUMS_FILE), JSON.stringify(checksums));
  await reader.saveVerifications();
}

/** Whether `writeChecksums` finished in `directory`, and every file still has its checksum. */
export async function verifyChecksums(directory: string): Promise<boolean> {
  try {
    const checksums: Checksums = JSON.parse(readFileSync(join(directory, CHECKSUMS_FILE), 'utf8'));
    const reader = new ChecksumReader(directory);
    for (const [file, expected] of Object.entries(checksums.crc32)) {
      if ((await reader.getChecksum(file, expected)) !== expected) return false;
      // A program that opened a database for writing can leave a write-ahead log, which the next open would replay.
      if (!(`${file}.wal` in checksums.crc32) && existsSync(join(directory, `${file}.wal`))) return false;
    }
    await reader.saveVerifications();
    return true;
  } catch {
    return false;
  }
}

/**
 * Rereads a large file only if its fingerprint has changed, as it does on any write. A power failure or a failing
 * disk changes no fingerprint, so a verification also expires at a reboot and after MAX_VERIFICATION_AGE_MS.
 */
class ChecksumReader {
  readonly #directory: string;
  #verifications?: Verifications;
  #hasNewVerifications = false;

  constructor(directory: string) {
    this.#directory = directory;
  }

  async getChecksum(file: string, expected?: number): Promise<number> {
    const path = join(this.#directory, file);
    if (statSync(path).size <= SMALL_FILE_BYTES) return crc32(readFileSync(path));
    this.#verifications ??= this.#readVerifications();
    const fingerprint = getFileFingerprint(path);
    const verification = this.#verifications[file];
    if (expected !== undefined && verification?.state === `${expected} ${fingerprint}`) {
      const ageMs = Date.now() - verification.timeMs;
      if (ageMs >= 0 && ageMs < Math.min(MAX_VERIFICATION_AGE_MS, uptime() * 1000)) return expected;
    }
    const isFingerprintReliable = isFingerprintStable(fingerprint);
    const checksum = await computeChecksum(path);
    if (isFingerprintReliable) {
      this.#verifications[file] = { state: `${checksum} ${fingerprint}`, timeMs: Date.now() };
      this.#hasNewVerifications = true;
    }
    return checksum;
  }

  /** A failure, as in a read-only cache, only costs another read of the files. */
  async saveVerifications(): Promise<void> {
    if (!this.#hasNewVerifications) return;
    await writeFile(join(this.#directory, VERIFIED_FILE), JSON.stringify(this.#verifications)).catch(
      () => {},
    );
  }

  #readVerifications(): Verifications {
    try {
      return { ...JSON.parse(readFileSync(join(this.#directory, VERIFIED_FILE), 'utf8')) };
    } catch {
      return {};
    }
  }
}

async function computeChecksum(path: string): Promise<number> {
  const file = await open(path);
  try {
    const buffer = Buffer.allocUnsafe(READ_BUFFER_BYTES);
    for (let checksum = 0; ; ) {
      const { bytesRead } = await file.read(buffer);
      if (bytesRead === 0) return checksum;
      checksum = crc32(buffer.subarray(0, bytesRead), checksum);
    }
  } finally {
    await file.close();
  }
}
