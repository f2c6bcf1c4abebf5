import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Path } from '../../common/document.ts';
import { InputError } from '../../common/errors.ts';
import { mapStrings } from '../../common/map-leaves.ts';
import { resolvePackagePath } from '../../common/paths.ts';
import { readQueryDocument } from '../../frontend/query.ts';
import { DESCRIPTOR_FILE, locateDataset, shippedDatasets } from '../../ingest/open-dataset.ts';
import { loadPlugins } from '../../router/plugins/load.ts';
import { createPluginInfo, type PluginInfo } from '../measure/plugin-info.ts';
import { RUN_FILES } from '../measure/record.ts';
import {
  createPluginPermissionError,
  type PluginPermission,
  resolveStoredPlugin,
} from '../studies/run-plugins.ts';
import type { ManifestOptions } from '../workflow/manifest/load-manifest.ts';
import { getDatasetName, NATIVE_FILE, parseSourceOverrides } from '../workflow/manifest/locate-datasets.ts';
import { DATA_DIRECTORY, getShippedDatasetName } from '../workflow/manifest/portable.ts';
import { type ManifestDocument, readManifest } from '../workflow/manifest/read-manifest.ts';
import type { DeclaredManifest } from '../workflow/manifest/schema.ts';
import {
  ALLOWED_MANIFEST_SETTINGS,
  findRestrictedSettings,
  PATH_SETTINGS,
  type Setting,
  selectSettings,
} from './allowed-settings.ts';
import { checkKitDescriptor } from './kit-descriptor.ts';
import type { OpenKit } from './open-kit.ts';

const MAX_SHOWN_LENGTH = 200;

/** A file that a run copied into its own directory. */
export const INPUT_FILE = /^inputs\/[^./\\][^/\\]*$/;

/** Schema validation inserts this default, so it is allowed although its key is restricted. */
const DEFAULT_DATABASE = { path: 'engines.settings.neo4j.database', value: 'neo4j' };

export interface KitManifest {
  /** Its paths are absolute, except those of `queryFiles`. */
  readonly content: DeclaredManifest;
  /** The settings that name a template or query file of the kit, by a path relative to its run directory. */
  readonly queryFiles: readonly Setting[];
}

/**
 * Reads the manifest of a kit with the reviewer's `options` applied, and throws if the kit itself chooses anything
 * outside the allow list. The reviewer's paths are relative to the working directory, never to the kit.
 */
export async function readKitManifest(
  kit: OpenKit,
  options: ManifestOptions & PluginPermission,
): Promise<KitManifest> {
  const document = await readManifest(
    join(kit.runDirectory, RUN_FILES.manifest),
    { set: options.set },
    (specifiers, isOverridden) =>
      loadPlugins(
        specifiers.map((specifier, index) => {
          if (isOverridden(['plugins', index])) return specifier;
          if (options.allowPlugins) return resolveStoredPlugin(specifier, kit.runDirectory);
          throw createPluginPermissionError(
            `a rerun executes the plug-in ${JSON.stringify(specifier)}`,
            kit.path,
          );
        }),
      ),
  );
  const { plugins } = document.registry;
  const pluginInfos = options.allowPlugins ? plugins.map(createPluginInfo) : [];
  const restricted = findReviewerSettings(document.content, pluginInfos).find(
    ({ path }) => !document.isOverridden(path),
  );
  if (restricted) throw createRestrictionError(document, restricted);

  const content = structuredClone(document.content);
  if (plugins.length > 0) content.plugins = plugins.map(({ file }) => file);
  for (const { path, value } of listPluginSettingPaths(pluginInfos).flatMap((path) =>
    selectSettings(content, path),
  )) {
    const locateInput = (text: string): string =>
      INPUT_FILE.test(text) && kit.runFiles.includes(text) ? resolve(kit.runDirectory, text) : text;
    setValue(content, path, mapStrings(value, locateInput));
  }
  const select = (patterns: readonly string[]): Setting[] =>
    patterns.flatMap((pattern) => selectSettings(content, pattern));
  const sourceOverrides = parseSourceOverrides(content.datasets, options.dataset ?? []);
  for (const [index, entry] of content.datasets.entries()) {
    entry.name = getDatasetName(entry);
    const source = sourceOverrides.get(entry.name);
    entry.source = source ? locateDataset(source) : await locateSource(kit, document, index);
    // Otherwise a run reads the templates.yaml beside the descriptor, which is a file of the kit and is not checked.
    if (
      !entry.templates &&
      !entry.queries &&
      !getShippedDatasetName(entry.source) &&
      !document.isOverridden(['datasets', index])
    ) {
      throw new InputError(
        'restricted_setting',
        `a kit must list the templates of the dataset "${entry.name}"`,
        {
          place: document.getLocation(['datasets', index]),
          suggestion: `Pass your own with --set 'datasets.${index}.templates=[PATH]'.`,
        },
      );
    }
  }
  for (const setting of select(PATH_SETTINGS.dataset)) {
    const source = String(setting.value);
    if (document.isOverridden(setting.path) || isShippedName(source)) continue;
    throw createRestrictionError(document, setting);
  }
  // A native text can do whatever its engine can, so a kit may name only the shipped baselines.
  for (const setting of select(PATH_SETTINGS.native)) {
    const name = String(setting.value);
    const shippedFile = resolvePackagePath('datasets', name, NATIVE_FILE);
    if (/^[\w-]+$/.test(name) && existsSync(shippedFile)) setValue(content, setting.path, shippedFile);
    else if (document.isOverridden(setting.path)) setValue(content, setting.path, resolve(name));
    else throw createRestrictionError(document, setting);
  }
  for (const { path, value } of select(PATH_SETTINGS.program))
    setValue(content, path, resolve(String(value)));
  // Only the reviewer's list of parameter files may name directories. The kit's has the form of a map.
  for (const setting of select(['datasets.*.parameterFiles'])) {
    if (!Array.isArray(setting.value)) continue;
    if (!document.isOverridden(setting.path)) throw createRestrictionError(document, setting);
    setValue(
      content,
      setting.path,
      setting.value.map((path) => resolve(path)),
    );
  }
  const queryFiles: Setting[] = [];
  for (const setting of select(PATH_SETTINGS.queries)) {
    const file = String(setting.value);
    if (document.isOverridden(setting.path)) {
      if (!isShippedName(file)) setValue(content, setting.path, resolve(file));
    } else if (INPUT_FILE.test(file)) queryFiles.push(setting);
    else {
      const suggestion = `Pass your own file with --set ${setting.path.join('.')}=PATH.`;
      throw createRestrictionError(document, setting, suggestion);
    }
  }
  return { content, queryFiles };
}

/** The settings of a manifest that a rerun accepts only from the reviewer. Allowing `plugins` allows their settings. */
export function findReviewerSettings(content: unknown, plugins: readonly PluginInfo[] = []): Setting[] {
  const pluginPaths = plugins.length > 0 ? ['plugins', ...listPluginSettingPaths(plugins)] : [];
  return findRestrictedSettings(content, ALLOWED_MANIFEST_SETTINGS)
    .filter(({ path, value }) => path.join('.') !== DEFAULT_DATABASE.path || value !== DEFAULT_DATABASE.value)
    .filter(({ path }) => !pluginPaths.some((prefix) => `${path.join('.')}.`.startsWith(`${prefix}.`)));
}

/** The dotted paths of the settings of the definitions in `plugins`. */
function listPluginSettingPaths(plugins: readonly PluginInfo[]): string[] {
  return plugins.flatMap(({ strategies, engines, studies }) => [
    ...strategies.map(({ name }) => `strategies.${name}`),
    ...engines.map((name) => `engines.settings.${name}`),
    ...studies.map((name) => `studies.${name}`),
  ]);
}

/** Throws if a query in `file`, which `setting` names, has federated `sources`, which refer to network addresses. */
export async function checkQueryFile(file: string, { path, value }: Setting): Promise<void> {
  if (path[2] === 'parameterFiles') return;
  const { content } = await readQueryDocument(file);
  if (![content].flat().some((query) => (query as { sources?: unknown } | null)?.sources)) return;
  throw new InputError('restricted_setting', 'a query in a kit may not have federated `sources`', {
    place: { file: String(value) },
    suggestion: `To run it, unpack the kit, read the file, and pass it with --set ${path.join('.')}=PATH.`,
  });
}

async function locateSource(kit: OpenKit, document: ManifestDocument, index: number): Promise<string> {
  const entry = document.content.datasets[index];
  const { source = DATA_DIRECTORY } = entry;
  const name = getDatasetName(entry);
  const path = ['datasets', index, 'source'];
  if (document.isOverridden(path)) return locateDataset(source);
  const packedSource = kit.data?.sources.get(name);
  if (kit.data && packedSource) {
    await checkKitDescriptor(packedSource, kit.data.directory, name);
    return packedSource;
  }
  if (shippedDatasets().includes(source)) return resolvePackagePath('datasets', source, DESCRIPTOR_FILE);
  const suggestion = `Give it with --dataset ${name}=PATH.`;
  if (source === `${DATA_DIRECTORY}/${name}`)
    throw new InputError('no_source', `the kit does not hold the dataset "${name}"`, { suggestion });
  throw createRestrictionError(document, { path, value: source }, suggestion);
}

/** A directory of that name in the working directory, which may be the kit, would replace the shipped dataset. */
function isShippedName(source: string): boolean {
  return shippedDatasets().includes(source) && !existsSync(source);
}

function createRestrictionError(
  { getLocation }: ManifestDocument,
  { path, value }: Setting,
  suggestion = `Pass your own value with --set ${path.join('.')}=VALUE, or remove it with --set ${path.join('.')}=`,
): InputError {
  const valueText = JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? String(item) : item));
  const reason = `a kit may not set ${path.join('.')} to ${valueText.slice(0, MAX_SHOWN_LENGTH)}`;
  return new InputError('restricted_setting', reason, { place: getLocation(path), suggestion });
}

function setValue(content: object, path: Path, value: unknown): void {
  const parent = path.slice(0, -1).reduce((object, key) => Reflect.get(object, key), content);
  Reflect.set(parent, path[path.length - 1], value);
}
