import { register } from 'node:module';
import { extname, isAbsolute, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { getErrorMessage } from '../../common/errors.ts';
import { ENGINES } from '../../engines/registry.ts';
import { STRATEGIES } from '../strategies/registry.ts';
import { createPluginError, KINDS, parseDefinitions } from './definitions.ts';
import type { DefinitionKind, LoadedPlugin, PluginSource } from './plugin.ts';
import { createPackageSpecifier } from './resolve-hook.ts';
import { isRegularFile, readPluginSource } from './source.ts';

/** Reports also use `oracle` as a strategy, and a run lists its engines' versions beside those of the harness. */
const RESERVED_NAMES: Readonly<Record<DefinitionKind, readonly string[]>> = {
  strategies: [...Object.keys(STRATEGIES), 'oracle'],
  engines: [...Object.keys(ENGINES), 'hifun-bench', 'code', 'commit', 'node'],
  studies: [],
};

let isHookRegistered = false;
/** The hash of each plug-in file when it was imported, by absolute path. Node never imports a file again. */
const importedHashes = new Map<string, string>();
/** By hash. Importing a plug-in makes it visible only to the registries that list it. */
const importedPlugins = new Map<string, LoadedPlugin>();

/** Imports plug-ins. Each specifier is a path relative to `baseDirectory`, or an npm package's name. */
export async function loadPlugins(
  specifiers: readonly string[],
  baseDirectory = '.',
): Promise<LoadedPlugin[]> {
  const plugins: LoadedPlugin[] = [];
  for (const specifier of specifiers)
    plugins.push(await importPlugin(locatePlugin(specifier, baseDirectory)));
  return checkPluginNames(plugins);
}

/** Returns `plugins` without repeats. Throws if two define one name, or if one defines a built-in name. */
export function checkPluginNames(plugins: readonly LoadedPlugin[]): LoadedPlugin[] {
  const distinctPlugins = [...new Map(plugins.map((plugin) => [plugin.sha256, plugin])).values()];
  for (const [index, plugin] of distinctPlugins.entries()) {
    for (const kind of Object.keys(KINDS) as DefinitionKind[]) {
      assertNamesUnused(plugin, kind, RESERVED_NAMES[kind], 'hifun-bench');
      for (const other of distinctPlugins.slice(0, index))
        assertNamesUnused(plugin, kind, Object.keys(other[kind]), other.file);
    }
  }
  return distinctPlugins;
}

/** As `loadPlugins` for one plug-in, but throws before executing it unless its hash is `sha256`. */
export function loadPinnedPlugin(
  specifier: string,
  sha256: string,
  baseDirectory = '.',
): Promise<LoadedPlugin> {
  const source = locatePlugin(specifier, baseDirectory);
  if (source.sha256 === sha256) return importPlugin(source);
  throw createPluginError(
    source.file,
    `the plug-in's hash is ${source.sha256}, but the run expects ${sha256}`,
  );
}

function locatePlugin(specifier: string, baseDirectory: string): PluginSource {
  const path = specifier.startsWith('file:') ? fileURLToPath(specifier) : resolve(baseDirectory, specifier);
  if (isRegularFile(path)) return readPluginSource(path);
  if (isAbsolute(specifier) || !/^[@\w][^:]*$/.test(specifier))
    throw createPluginError(path, 'no such plug-in file');
  registerResolveHook();
  try {
    const url = import.meta.resolve(createPackageSpecifier(specifier, resolve(baseDirectory)));
    return readPluginSource(fileURLToPath(url), specifier);
  } catch (cause) {
    const reason = `no such plug-in file, and no package "${specifier}" can be loaded: ${getErrorMessage(cause)}`;
    throw createPluginError(path, reason, cause);
  }
}

async function importPlugin(source: PluginSource): Promise<LoadedPlugin> {
  const { file, rootDirectory } = source;
  const loadedPlugin = importedPlugins.get(source.sha256);
  if (loadedPlugin?.file === file && loadedPlugin.cacheKey !== source.cacheKey) {
    const reason = 'a file or package that the plug-in imports changed after this process loaded it';
    throw createPluginError(file, reason, undefined, 'Restart it.');
  }
  if (loadedPlugin) return { ...loadedPlugin, ...source };
  for (const [relativePath, hash] of Object.entries(source.files)) {
    const path = resolve(rootDirectory, relativePath);
    if ((importedHashes.get(path) ?? hash) !== hash)
      throw createPluginError(
        path,
        'the file changed after this process loaded it',
        undefined,
        'Restart it.',
      );
    importedHashes.set(path, hash);
  }
  registerResolveHook();
  const module = await import(pathToFileURL(file).href).catch((cause: unknown) => {
    throw createPluginError(file, `the plug-in cannot be loaded: ${String(cause)}`, cause);
  });
  const plugin = { ...source, ...parseDefinitions(module.default, file) };
  importedPlugins.set(source.sha256, plugin);
  return plugin;
}

/** Ignores case, because a name becomes a file name. `owner` is what defines `usedNames`. */
export function assertNamesUnused(
  plugin: LoadedPlugin,
  kind: DefinitionKind,
  usedNames: readonly string[],
  owner: string,
): void {
  const duplicate = Object.keys(plugin[kind]).find((name) =>
    usedNames.some((usedName) => usedName.toLowerCase() === name.toLowerCase()),
  );
  if (duplicate)
    throw createPluginError(
      plugin.file,
      `the ${KINDS[kind].noun} name "${duplicate}" is already used by ${owner}`,
    );
}

function registerResolveHook(): void {
  if (!isHookRegistered) register(`./resolve-hook${extname(import.meta.url)}`, import.meta.url);
  isHookRegistered = true;
}
