import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { InputError, suggestName } from '../common/errors.ts';
import { resolvePackagePath } from '../common/paths.ts';
import { hasCurrentMemo, loadDataset } from './load-dataset.ts';
import type { OpenedDataset, OpenOptions } from './opened-dataset.ts';
import { attachViews } from './views.ts';

export const DESCRIPTOR_FILE = 'dataset.yaml';

/** Opens a descriptor, a shipped dataset by name, or a directory of LDBC SNB or TPC-H files. */
export async function openDataset(source: string, options: OpenOptions = {}): Promise<OpenedDataset> {
  return attachViews(await loadDataset(locateDataset(source), options));
}

/** Whether `openDataset` is known to have nothing to generate or parse. */
export async function isDatasetCached(source: string, options: OpenOptions = {}): Promise<boolean> {
  return hasCurrentMemo(locateDataset(source), options);
}

export function shippedDatasets(): string[] {
  return readdirSync(resolvePackagePath('datasets')).filter((name) =>
    existsSync(resolvePackagePath('datasets', name, DESCRIPTOR_FILE)),
  );
}

/**
 * Resolves `source` to an absolute descriptor or directory path. A local path takes precedence over a shipped dataset.
 */
export function locateDataset(source: string): string {
  const path = resolve(source);
  if (existsSync(join(path, DESCRIPTOR_FILE))) return join(path, DESCRIPTOR_FILE);
  if (existsSync(path)) return path;
  const shippedNames = shippedDatasets();
  if (shippedNames.includes(source)) return resolvePackagePath('datasets', source, DESCRIPTOR_FILE);
  const reason = `"${source}" is not a file, directory or shipped dataset (${shippedNames.join(', ')})`;
  const siblingPaths = statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory()
    ? readdirSync(dirname(path)).map((name) => join(dirname(source), name))
    : [];
  throw new InputError('unknown_dataset', reason, {
    suggestion: suggestName(source, /[./\\]/.test(source) ? siblingPaths : shippedNames),
  });
}
