import { readFileSync, realpathSync, statSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import { sha256 } from '../../common/hash.ts';
import { findPackageVersion } from '../../common/package-version.ts';
import type { PluginSource } from './plugin.ts';

const MODULE_FILE = /\.[cm]?[jt]s$/;
const IMPORT_SPECIFIER = /\b(?:from|import(?:\.meta\.resolve)?|require)\s*\(?\s*['"`]([^'"`\n]+)['"`]/g;
const ASSET_SPECIFIER = /\bnew URL\(\s*['"`]([^'"`\n/][^'"`\n]*)['"`]\s*,\s*import\.meta\.url/g;
const PACKAGE_NAME = /^(@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/;
const HIDDEN_PATH = /(^|\/)\.(?!\.\/)/;

/**
 * Finds and hashes the files that `entryFile` reaches through relative imports and `new URL(path, import.meta.url)`.
 * Hidden files and directories affect only `cacheKey`, because a run copies `contents` and they may hold secrets.
 */
export function readPluginSource(entryFile: string, packageName?: string): PluginSource {
  const file = realpathSync(entryFile);
  const { contentByPath, dependencies } = readReachableFiles(file, (path, specifier) =>
    isAbsolute(specifier) || HIDDEN_PATH.test(toPosixPath(dirname(file), path)) ? undefined : path,
  );
  // Node resolves the imports of a symbolic link from its target.
  const allFiles = readReachableFiles(file, (path) => realpathSync(path));
  const cacheKey = sha256(
    JSON.stringify([
      [...allFiles.contentByPath.values()].map((content) => sha256(content)),
      allFiles.dependencies,
    ]),
  );
  let rootDirectory = dirname(file);
  while ([...contentByPath.keys()].some((path) => relative(rootDirectory, path).startsWith(`..${sep}`)))
    rootDirectory = dirname(rootDirectory);
  const contents = new Map(
    [...contentByPath].map(([path, content]) => [toPosixPath(rootDirectory, path), content]),
  );
  const files = Object.fromEntries([...contents].map(([path, content]) => [path, sha256(content)]));
  const hash = contents.size === 1 ? Object.values(files)[0] : sha256(JSON.stringify(files));
  return { file, packageName, rootDirectory, files, contents, dependencies, sha256: hash, cacheKey };
}

/** `selectPath` returns the path to read for a file that `specifier` names, or undefined to skip it. */
function readReachableFiles(
  file: string,
  selectPath: (path: string, specifier: string) => string | undefined,
): { contentByPath: Map<string, Buffer>; dependencies: Record<string, string> } {
  const contentByPath = new Map<string, Buffer>();
  const dependencies: Record<string, string> = {};
  // Iterating a Set also visits the entries that are added meanwhile.
  const paths = new Set([file]);
  for (const path of paths) {
    const content = readFileSync(path);
    contentByPath.set(path, content);
    if (!MODULE_FILE.test(path)) continue;
    const findSpecifiers = (pattern: RegExp): string[] =>
      [...content.toString().matchAll(pattern)].map(([, specifier]) => specifier);
    const imports = findSpecifiers(IMPORT_SPECIFIER);
    const fileSpecifiers = [
      ...imports.filter((name) => name.startsWith('.') || isAbsolute(name)),
      ...findSpecifiers(ASSET_SPECIFIER),
    ];
    for (const specifier of fileSpecifiers) {
      // `require` also accepts a path without its extension.
      const target = ['', '.js', '.json', '/index.js']
        .map((suffix) => resolve(dirname(path), specifier + suffix))
        .find(isRegularFile);
      const selectedPath = target && selectPath(target, specifier);
      if (selectedPath) paths.add(selectedPath);
    }
    for (const specifier of imports) {
      const name = PACKAGE_NAME.exec(specifier)?.[0];
      const version = name && name !== 'hifun-bench' && !isBuiltin(name) && findPackageVersion(name, path);
      if (version) dependencies[name] = version;
    }
  }
  return { contentByPath, dependencies };
}

/** The path of `file` relative to `directory`, with forward slashes. */
export function toPosixPath(directory: string, file: string): string {
  return relative(directory, file).replaceAll(sep, '/');
}

export function isRegularFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
