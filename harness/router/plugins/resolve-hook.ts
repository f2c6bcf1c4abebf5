import type { ResolveHook } from 'node:module';
import { extname } from 'node:path';
import { pathToFileURL } from 'node:url';

/** `SCHEME + JSON.stringify([name, parentUrl])`, URI-encoded, resolves the package `name` from `parentUrl`. */
const PACKAGE_SCHEME = 'hifun-plugin-package:';
const API_URL = new URL(`../../index${extname(import.meta.url)}`, import.meta.url).href;
/** A plug-in's copy in a run or kit, which has no node_modules of its own. */
const STORED_PLUGIN_URL = /\/inputs\/plugin-\d+\//;

export function createPackageSpecifier(name: string, directory: string): string {
  return PACKAGE_SCHEME + encodeURIComponent(JSON.stringify([name, pathToFileURL(`${directory}/`).href]));
}

/** Node's resolve hook. A plug-in that imports hifun-bench gets the running copy, wherever the plug-in is. */
export const resolve: ResolveHook = async (specifier, context, nextResolve) => {
  if (specifier === 'hifun-bench') return nextResolve(API_URL, context);
  if (specifier.startsWith(PACKAGE_SCHEME)) {
    const [name, parentURL] = JSON.parse(decodeURIComponent(specifier.slice(PACKAGE_SCHEME.length)));
    return nextResolve(name, { ...context, parentURL });
  }
  if (/^[@\w]/.test(specifier) && STORED_PLUGIN_URL.test(context.parentURL ?? ''))
    return nextResolve(specifier, { ...context, parentURL: pathToFileURL('./').href });
  return nextResolve(specifier, context);
};
