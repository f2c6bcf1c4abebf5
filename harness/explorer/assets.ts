import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';
import { createFontFaceCss } from '../bench/report/font.ts';

/** Where the build puts the bundled page. */
export const ASSETS_DIRECTORY = new URL('assets/', import.meta.url);

const CONTENT_TYPES: Readonly<Record<string, string>> = {
  'index.html': 'text/html',
  'main.js': 'text/javascript',
  'main.css': 'text/css',
  'licences.txt': 'text/plain',
};

/** Serves the page's static files. When running from TypeScript sources, bundles them in memory first. */
export async function createAssetRoutes(): Promise<Hono> {
  const bundledFiles = import.meta.url.endsWith('.ts')
    ? await (await import('./bundle.ts')).bundlePage()
    : undefined;
  const routes = new Hono().get('/fonts.css', (context) =>
    context.body(createFontFaceCss(), 200, { 'content-type': 'text/css', 'cache-control': 'max-age=86400' }),
  );
  for (const [name, type] of Object.entries(CONTENT_TYPES)) {
    const content = bundledFiles?.get(name) ?? (await readFile(new URL(name, ASSETS_DIRECTORY), 'utf8'));
    routes.get(name === 'index.html' ? '/' : `/${name}`, (context) =>
      context.body(content, 200, { 'content-type': `${type}; charset=utf-8` }),
    );
  }
  return routes;
}
