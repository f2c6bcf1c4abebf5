import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

/** The version of the package that `importer`, an absolute path or a URL, would load by `name`, if it is installed. */
export function findPackageVersion(name: string, importer: string = import.meta.url): string | undefined {
  // Many packages do not export their package.json, so `require.resolve` cannot find it.
  const directories = createRequire(importer).resolve.paths(name) ?? [];
  const file = directories.map((directory) => join(directory, name, 'package.json')).find(existsSync);
  return file && JSON.parse(readFileSync(file, 'utf8')).version;
}
