import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { resolvePackagePath } from './paths.ts';

/** Static and dynamic imports and re-exports of a relative path. Type-only ones match without a capture group. */
const RELATIVE_IMPORT = /^(?:import|export) type [^;]*;|(?:from |import\()['"](\.{1,2}\/[^'"]+\.[jt]s)['"]/gm;

const digests = new Map<string, string>();
const sources = new Map<string, { readonly text: string; readonly imports: readonly string[] }>();

/**
 * A hash of the module at `moduleUrl`, of all modules that it imports, directly or not, and of package.json, which
 * pins the embedded engines. In a cache key, it invalidates an entry whenever the code that builds it changes.
 * `relativeModule` selects another module, by its path from `moduleUrl` without the extension.
 */
export function getCodeDigest(moduleUrl: string, relativeModule?: string): string {
  const url = relativeModule ? new URL(relativeModule + extname(moduleUrl), moduleUrl) : moduleUrl;
  const root = fileURLToPath(url);
  let digest = digests.get(root);
  if (digest === undefined) {
    const hash = createHash('sha256');
    // Iterating a Set also visits the entries that are added meanwhile.
    const files = new Set([resolvePackagePath('package.json'), root]);
    for (const file of files) {
      const { text, imports } = readSource(file);
      hash.update(text, 'latin1');
      for (const imported of imports) files.add(imported);
    }
    digest = hash.digest('hex').slice(0, 12);
    digests.set(root, digest);
  }
  return digest;
}

function readSource(file: string): { readonly text: string; readonly imports: readonly string[] } {
  let source = sources.get(file);
  if (!source) {
    const text = readFileSync(file, 'latin1');
    const paths = [...text.matchAll(RELATIVE_IMPORT)].flatMap(([, path]) => path ?? []);
    source = { text, imports: paths.map((path) => join(dirname(file), path)) };
    sources.set(file, source);
  }
  return source;
}
