import { createCipheriv, createDecipheriv, createHmac } from 'node:crypto';
import { sha256 } from '../../common/hash.ts';
import type { OpenedDataset } from '../../ingest/opened-dataset.ts';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Derives a secret key from the content of all tables. The published fingerprint does not reveal it. */
export function computeDataKey({ origin }: OpenedDataset): string {
  const contentHashes = Object.values(origin.tables).map(({ contentHash }) => contentHash);
  return sha256(JSON.stringify(['kit key', contentHashes.sort()]));
}

/** HMAC-SHA-256 in hex. Without `dataKey`, a guess at `text` cannot be tested against it. */
export function computeKeyedDigest(dataKey: string, text: string): string {
  return computeHmac(dataKey, 'digest', text).toString('hex');
}

/** The nonce is derived from `text`, so that packing a run twice gives the same bytes. */
export function encryptText(dataKey: string, text: string): Buffer {
  const nonce = computeHmac(dataKey, 'nonce', text).subarray(0, NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, computeHmac(dataKey, 'cipher'), nonce);
  return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
}

/** Undefined if `bytes` were encrypted with another key. */
export function decryptText(dataKey: string, bytes: Buffer): string | undefined {
  try {
    const decipher = createDecipheriv(CIPHER, computeHmac(dataKey, 'cipher'), bytes.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([
      decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)),
      decipher.final(),
    ]).toString();
  } catch {
    return undefined;
  }
}

function computeHmac(dataKey: string, purpose: string, text = ''): Buffer {
  return createHmac('sha256', dataKey).update(`${purpose}\n${text}`).digest();
}
