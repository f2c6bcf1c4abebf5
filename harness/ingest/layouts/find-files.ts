import { existsSync, readdirSync, statSync } from 'node:fs';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { glob, isDynamicPattern } from 'tinyglobby';
import { InputError } from '../../common/errors.ts';
import type { FileFingerprints } from '../file-fingerprints.ts';

const MAX_ENTRIES = 200_000;

/** Sorts `part2` before `part10`, independently of the system locale. */
const compareNaturally = new Intl.Collator('en', { numeric: true }).compare;

/**
 * Lists `directory` recursively in natural order, without hidden files and markers such as `_SUCCESS`. Adds each
 * visited directory to `fileFingerprints`.
 */
export function listFiles(directory: string, fileFingerprints?: FileFingerprints, maxDepth = 12): string[] {
  const files: string[] = [];
  let entryCount = 0;
  const visitDirectory = (parent: string, depth: number): void => {
    fileFingerprints?.add(parent);
    const entries = readdirSync(parent, { withFileTypes: true }).filter(
      ({ name }) => !/^(\.|_[A-Za-z_]+$)/.test(name),
    );
    entryCount += entries.length;
    if (entryCount > MAX_ENTRIES) {
      const reason = `the directory contains more than ${MAX_ENTRIES} files, which is the limit`;
      throw new InputError('too_large', reason, { place: { file: directory } });
    }
    for (const entry of entries.sort((left, right) => compareNaturally(left.name, right.name))) {
      const path = join(parent, entry.name);
      if (!(entry.isSymbolicLink() ? isDirectory(path) : entry.isDirectory())) files.push(path);
      else if (depth < maxDepth) visitDirectory(path, depth + 1);
    }
  };
  visitDirectory(directory, 1);
  return files;
}

export function isDirectory(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

export interface FileMatch {
  readonly file: string;
  /** The suffix of `file` that a glob or a directory listing matched; empty for a literal file path. */
  readonly relativePath: string;
}

/** Expands a descriptor's path `pattern`. `baseDirectory` and any prefix that exists on disk are literal, not globs. */
export async function matchFiles(
  baseDirectory: string,
  pattern: string,
  fileFingerprints?: FileFingerprints,
): Promise<FileMatch[]> {
  const segments = pattern.split(/[\\/]/);
  let root = isAbsolute(pattern) ? resolve(`${segments.shift()}/`) : baseDirectory;
  while (segments.length > 0) {
    // macOS and some archives store file names in a different Unicode normalization form.
    const normalForms = [segments[0], segments[0].normalize('NFC'), segments[0].normalize('NFD')];
    const segment = normalForms.find((normalForm) => existsSync(join(root, normalForm)));
    if (segment === undefined) break;
    root = join(root, segment);
    segments.shift();
  }
  if (!isDirectory(root)) return segments.length === 0 ? [{ file: root, relativePath: '' }] : [];
  const globPattern = segments.join('/');
  if (globPattern && !isDynamicPattern(globPattern)) return [];
  const listedFiles = listFiles(
    root,
    fileFingerprints,
    globPattern && !globPattern.includes('**') ? segments.length : undefined,
  );
  const matchedPaths = globPattern
    ? new Set(await glob(globPattern, { cwd: root, expandDirectories: false }))
    : undefined;
  return listedFiles
    .map((file) => ({ file, relativePath: relative(root, file).replaceAll(sep, '/') }))
    .filter(({ relativePath }) => matchedPaths?.has(relativePath) ?? true);
}
