import { readdirSync, statSync } from 'node:fs';
import { parse } from 'node:path';
import {
  type Document,
  type Path,
  parseDocument,
  readDocument,
  validateDocument,
} from '../../../common/document.ts';
import { createUnknownNameError, InputError, type Place, suggestName } from '../../../common/errors.ts';
import { resolvePackagePath } from '../../../common/paths.ts';
import { checkPluginNames } from '../../../router/plugins/load.ts';
import type { LoadedPlugin } from '../../../router/plugins/plugin.ts';
import { BUILT_IN_REGISTRY, Registry } from '../../../router/registry.ts';
import { buildManifestSchema, type DeclaredManifest, PLUGINS_SCHEMA } from './schema.ts';

const DEFAULT_STUDIES = ['baselines', 'correctness'];

export interface Overrides {
  readonly profile?: string;
  /** Each is `PATH=VALUE`, with a dotted path and a YAML value. */
  readonly set?: readonly string[];
}

export interface ManifestDocument extends Document<DeclaredManifest> {
  /** Whether `--set` gave the whole value at `path`. */
  isOverridden(path: Path): boolean;
  readonly registry: Registry;
}

/** Loads the plug-ins that a manifest names, or throws if they may not be executed. */
export type PluginLoader = (
  specifiers: readonly string[],
  isOverridden: ManifestDocument['isOverridden'],
) => Promise<LoadedPlugin[]>;

type Mapping = Record<string, unknown>;

/** `name` is a path, or a bare name that is looked up in the working directory and then in the shipped manifests. */
export function locateManifest(name: string): string {
  const isBare = parse(name).dir === '';
  const candidates = isBare ? [name, resolvePackagePath('workflows', name)] : [name];
  const file = candidates.flatMap((candidate) => [candidate, `${candidate}.yaml`]).find(isFile);
  if (file) return file;
  const suggestion = isBare ? suggestName(name, readdirSync(resolvePackagePath('workflows'))) : undefined;
  throw new InputError('unreadable', 'no such manifest', { place: { file: name }, suggestion });
}

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Reads a manifest, applies the profile and then the --set assignments, and validates the result. */
export async function readManifest(
  file: string,
  overrides: Overrides,
  loadPlugins: PluginLoader,
): Promise<ManifestDocument> {
  const document = await readDocument(file);
  if (!isMapping(document.content)) {
    const reason = 'a manifest is a map with keys such as datasets, engines and studies';
    throw new InputError('invalid', reason, { place: document.getLocation([]) });
  }
  const { profile, set = [] } = overrides;
  const profileOverrides =
    profile === undefined ? undefined : getProfile(document as Document<Mapping>, profile);
  // A key whose items are all commented out has no value, and means the default.
  const declared = Object.fromEntries(Object.entries(document.content).filter(([, value]) => value !== null));
  const assignments: { path: string[]; value: unknown; text: string }[] = [];
  for (const text of set) assignments.push({ ...(await parseAssignment(text)), text });
  const setPaths = assignments.map(({ path }) => path);
  const buildContent = ({ strategies }: Registry): Mapping => {
    const defaults = { strategies: Object.keys(strategies), studies: DEFAULT_STUDIES };
    let content = expandShorthands({ ...defaults, ...declared });
    if (profileOverrides) content = expandShorthands(mergeDeep(content, profileOverrides) as Mapping);
    for (const { path, value, text } of assignments)
      content = expandShorthands(withValue(content, path, value, text) as Mapping);
    return content;
  };
  const getLocation = (path: Path): Place => {
    const index = setPaths.findLastIndex((setPath) => pathsOverlap(setPath, path));
    if (index >= 0) return { within: `--set ${setPaths[index].join('.')}` };
    return document.getLocation(
      profileOverrides && overridesPath(profileOverrides, path)
        ? ['profiles', profile as string, ...path]
        : path,
    );
  };
  const isOverridden = (path: Path): boolean =>
    setPaths.some((setPath) => setPath.length <= path.length && pathsOverlap(setPath, path));
  // The plug-ins determine the rest of the schema and the default strategies, so they are validated and loaded first.
  const specifiers = (buildContent(BUILT_IN_REGISTRY).plugins ?? []) as string[];
  await validateDocument(
    { content: { plugins: specifiers }, getLocation },
    { type: 'object', properties: { plugins: PLUGINS_SCHEMA } },
  );
  const registry = new Registry(checkPluginNames(await loadPlugins(specifiers, isOverridden)));
  const { plugins: _specifiers, ...content } = buildContent(registry);
  const schema = await buildManifestSchema(Object.keys(content.studies ?? {}), registry);
  await validateDocument({ content, getLocation }, schema);
  const { profiles: _, ...manifest } = content;
  return { content: manifest as DeclaredManifest, getLocation, isOverridden, registry };
}

function getProfile({ content, getLocation }: Document<Mapping>, name: string): Mapping {
  const profiles = isMapping(content.profiles) ? content.profiles : {};
  if (!Object.hasOwn(profiles, name)) {
    throw createUnknownNameError('profile', name, Object.keys(profiles), getLocation(['profiles']));
  }
  return isMapping(profiles[name]) ? profiles[name] : {};
}

/** Turns a list of names into a map of settings, a dataset's name into an entry, and one engine into a list. */
function expandShorthands(content: Mapping): Mapping {
  const result = { ...content };
  for (const key of ['strategies', 'studies']) {
    const value = result[key];
    const isNameList = Array.isArray(value) && value.every((name) => typeof name === 'string');
    const entries = isNameList ? value.map((name) => [name, {}]) : isMapping(value) && Object.entries(value);
    if (entries) result[key] = Object.fromEntries(entries.map(([name, settings]) => [name, settings ?? {}]));
  }
  if (Array.isArray(result.datasets)) {
    result.datasets = result.datasets.map((entry) => (typeof entry === 'string' ? { source: entry } : entry));
  }
  if (isMapping(result.engines) && typeof result.engines.graph === 'string') {
    result.engines = { ...result.engines, graph: [result.engines.graph] };
  }
  return result;
}

function mergeDeep(base: unknown, override: unknown): unknown {
  if (!isMapping(base) || !isMapping(override)) return override;
  const mergedEntries = Object.entries(override).map(([key, value]) => [key, mergeDeep(base[key], value)]);
  return { ...base, ...Object.fromEntries(mergedEntries) };
}

async function parseAssignment(assignment: string): Promise<{ path: string[]; value: unknown }> {
  const [, path, text] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
  if (!path) {
    const suggestion = 'Write it as in --set protocol.repetitions=5.';
    throw new InputError('invalid', `--set ${assignment} has no value`, { suggestion });
  }
  const { content } = await parseDocument(text, `--set ${path}`);
  // Without a value, a study or strategy is added with its defaults, and any other nested key is removed.
  const isRemoval = content === null && !/^((studies|strategies)\.)?[^.]*$/.test(path);
  return { path: path.split('.'), value: isRemoval ? undefined : content };
}

function withValue(
  base: unknown,
  [key, ...rest]: readonly string[],
  value: unknown,
  assignment: string,
): unknown {
  if (key === undefined) return value;
  if (!Array.isArray(base)) {
    const mapping = isMapping(base) ? base : {};
    const { [key]: _, ...others } = mapping;
    const child = withValue(mapping[key], rest, value, assignment);
    return child === undefined ? others : { ...mapping, [key]: child };
  }
  if (!/^\d+$/.test(key) || Number(key) >= base.length) {
    throw new InputError(
      'invalid',
      `--set ${assignment}: "${key}" is not a valid index in a list of length ${base.length}`,
    );
  }
  return base.with(Number(key), withValue(base[Number(key)], rest, value, assignment));
}

function overridesPath(override: unknown, [key, ...rest]: Path): boolean {
  if (!isMapping(override)) return true;
  return key !== undefined && key in override && (rest.length === 0 || overridesPath(override[key], rest));
}

function pathsOverlap(setPath: readonly string[], path: Path): boolean {
  return (
    path.length > 0 && setPath.every((key, index) => index >= path.length || key === String(path[index]))
  );
}

export function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
