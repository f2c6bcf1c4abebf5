import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import envPaths from 'env-paths';

const PACKAGE_ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Resolves `segments` against the package root, which is treated as read-only. */
export function resolvePackagePath(...segments: readonly string[]): string {
  return join(PACKAGE_ROOT, ...segments);
}

/** The file that marks a directory as a run's. */
export const RUN_INFO_FILE = 'run.json';

/** The directories at the top of the cache. */
export const CACHE_SECTIONS = [
  'datasets',
  'drafts',
  'fresh',
  'generated',
  'graphs',
  'locks',
  'logs',
  'measurements',
  'memos',
  'models',
  'reports',
  'studies',
  'tables',
  'workloads',
] as const;

export type CacheSection = (typeof CACHE_SECTIONS)[number];

/** Resolves `segments` against the cache root. Call `ensurePrivateCache` before writing to the path. */
export function resolveCachePath(...segments: [] | [section: CacheSection, ...names: string[]]): string {
  return resolve(process.env.HIFUN_CACHE || envPaths('hifun-bench', { suffix: '' }).cache, ...segments);
}
