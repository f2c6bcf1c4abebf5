import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { build } from 'esbuild';
import { resolvePackagePath } from '../common/paths.ts';

const PAGE_DIRECTORY = 'harness/explorer/page';

/** The page's files by name. This needs the development dependencies, so a built package never imports it. */
export async function bundlePage(): Promise<Map<string, string>> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: resolvePackagePath(),
    entryPoints: [
      { in: `${PAGE_DIRECTORY}/index.html`, out: 'index' },
      { in: `${PAGE_DIRECTORY}/main.tsx`, out: 'main' },
      { in: `${PAGE_DIRECTORY}/styles/main.css`, out: 'main' },
    ],
    loader: { '.html': 'copy' },
    outdir: 'assets',
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    metafile: true,
    write: false,
  });
  const files = new Map(outputFiles.map(({ path, text }) => [basename(path), text]));
  return files.set('licences.txt', await collectLicenses(Object.keys(metafile.inputs)));
}

/** Concatenates the licenses of the bundled packages, which must be distributed with the bundle. */
async function collectLicenses(inputs: readonly string[]): Promise<string> {
  const packages = new Set(
    inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []),
  );
  const texts = [...packages].sort().map(async (directory) => {
    const name = directory.split('node_modules/').at(-1);
    return `${name}\n\n${await readFile(resolvePackagePath(directory, 'LICENSE'), 'utf8')}`;
  });
  return (await Promise.all(texts)).join('\n\n');
}
