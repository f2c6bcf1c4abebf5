import { mkdir, open, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { sha256 } from '../../common/hash.ts';

const CHECKSUM_LENGTH = 16;

/** Returns the valid entries and the count of lines with a bad checksum. A missing file is an empty log. */
export async function readLog<Entry>(file: string): Promise<{ entries: Entry[]; damaged: number }> {
  const text = await readFile(file, 'utf8').catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return '';
    throw error;
  });
  const lines = text.split('\n').filter(Boolean);
  const validLines = lines.filter((line) =>
    line.startsWith(computeLineChecksum(line.slice(CHECKSUM_LENGTH))),
  );
  return {
    entries: validLines.map((line) => JSON.parse(line.slice(CHECKSUM_LENGTH))),
    damaged: lines.length - validLines.length,
  };
}

/** Resolves once `entry` is synced to disk. The leading newline isolates it from a truncated previous entry. */
export async function appendToLog(file: string, entry: unknown): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  const json = JSON.stringify(entry);
  const handle = await open(file, 'a');
  try {
    await handle.writeFile(`\n${computeLineChecksum(json)}${json}`);
    await handle.datasync();
  } finally {
    await handle.close();
  }
}

function computeLineChecksum(json: string): string {
  return sha256(json).slice(0, CHECKSUM_LENGTH);
}
