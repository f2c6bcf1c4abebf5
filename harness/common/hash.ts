import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

export async function computeFileSha256(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}

/** A short hash that names a cache entry. `inputs` must include everything that the entry depends on. */
export function computeCacheKey(inputs: unknown): string {
  const text = JSON.stringify(inputs, (_, value: unknown) =>
    typeof value === 'bigint' ? `${value}n` : value,
  );
  return sha256(text).slice(0, 24);
}
