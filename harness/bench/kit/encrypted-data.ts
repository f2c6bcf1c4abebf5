import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { RunRecord } from '../measure/record.ts';
import type { Checksum } from '../measure/samples.ts';
import { decryptText } from './data-key.ts';

/** What a redacted run encrypts for one dataset, because a rerun needs more than its digest. */
export interface EncryptedData {
  /** The text of each template or query file that contains a cell value, by its path in the run. */
  readonly inputs: Readonly<Record<string, string>>;
  /** By query id, as the redacted samples have it. */
  readonly doubleSums: Readonly<Record<string, Checksum['doubleSums']>>;
}

export function getEncryptedDataPath(dataset: string): string {
  return `queries/encrypted/${dataset}.bin`;
}

/** The encoding in which an input's bytes are a string. */
export function getInputEncoding(path: string): BufferEncoding {
  return /\.(parquet|[ctp]sv|tbl)$/i.test(path) ? 'base64' : 'utf8';
}

export function isRedacted({ folder: directory, info }: RunRecord): boolean {
  return info.datasets.some(({ name }) => existsSync(join(directory, getEncryptedDataPath(name))));
}

/** Undefined if the run has nothing encrypted for `dataset`, or `dataKey` was derived from different data. */
export async function readEncryptedData(
  { folder: directory }: RunRecord,
  dataset: string,
  dataKey: string | undefined,
): Promise<EncryptedData | undefined> {
  const file = join(directory, getEncryptedDataPath(dataset));
  const text = dataKey && existsSync(file) && decryptText(dataKey, await readFile(file));
  return text ? JSON.parse(text) : undefined;
}
