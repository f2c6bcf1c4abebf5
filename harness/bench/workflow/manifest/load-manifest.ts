import { dirname, parse, resolve } from 'node:path';
import type { Document, Path } from '../../../common/document.ts';
import { InputError } from '../../../common/errors.ts';
import { getDefaultResources } from '../../../common/resources.ts';
import { loadPlugins } from '../../../router/plugins/load.ts';
import { getPluginDefinitions } from '../../../router/plugins/plugin.ts';
import type { Registry } from '../../../router/registry.ts';
import type { ConfiguredComponent, DatasetEntry, Manifest, Settings } from '../../measure/manifest.ts';
import { type Claim, findInvalidClaim } from '../../studies/claims/evaluate.ts';
import { loadStudy } from '../../studies/registry.ts';
import { type LocatedDataset, locateDatasets } from './locate-datasets.ts';
import { isMapping, locateManifest, type Overrides, readManifest } from './read-manifest.ts';
import type { DeclaredManifest } from './schema.ts';

export interface ManifestOptions extends Overrides {
  /** Each is `[NAME=]PATH`, and replaces a dataset's source. */
  readonly dataset?: readonly string[];
  /** Plug-ins to load after the manifest's. A path is relative to the working directory. */
  readonly plugins?: readonly string[];
}

export type LocatedManifest = Omit<DeclaredManifest, 'name' | 'datasets'> & {
  readonly name: string;
  readonly datasets: readonly LocatedDataset[];
};

export interface LoadedManifest {
  readonly located: LocatedManifest;
  readonly manifest: Manifest;
  readonly baseDirectory: string;
  readonly profile?: string;
  readonly registry: Registry;
  /** False if every study takes its own measurements. */
  readonly measuresRouter: boolean;
}

/** Names become file names. */
export const INVALID_FILE_NAME = /^\.|[\p{Cc}/\\:*?"<>|]/u;
const SECRET_KEY = /password|passwd|secret|token|credential|(api|access|private)[._-]?key|auth(orization)?$/i;
const URL_WITH_PASSWORD = /:\/\/[^/\s:@]*:[^/\s]+@|[?&;]password=/i;

/** Locates, reads and validates a manifest. Performs every check that does not need the data. */
export async function loadManifest(name: string, options: ManifestOptions = {}): Promise<LoadedManifest> {
  const file = locateManifest(name);
  const baseDirectory = dirname(resolve(file));
  const document = await readManifest(file, options, async (specifiers) => [
    ...(await loadPlugins(specifiers, baseDirectory)),
    ...(await loadPlugins(options.plugins ?? [])),
  ]);
  const { content, registry } = document;
  const datasets = locateDatasets(document, baseDirectory, options.dataset ?? []);
  const repositories =
    content.repositories &&
    resolve(document.isOverridden(['repositories']) ? '.' : baseDirectory, content.repositories);
  const located = {
    ...content,
    name: content.name ?? parse(file).name,
    datasets,
    ...(repositories && { repositories }),
  };
  const studies = await Promise.all(Object.keys(content.studies).map((study) => loadStudy(study, registry)));
  const measuresRouter = studies.length === 0 || studies.some(({ standalone }) => !standalone);
  const violation = findManifestViolation(located, measuresRouter);
  if (violation)
    throw new InputError('invalid', violation.reason, { place: document.getLocation(violation.path) });
  assertNoSecrets(document, content, []);
  return {
    located,
    manifest: resolveManifest(located, registry),
    baseDirectory,
    profile: options.profile,
    registry,
    measuresRouter,
  };
}

export function resolveManifest(located: LocatedManifest, { plugins }: Registry): Manifest {
  const { name, description, seed, protocol, claims } = located;
  const partialPushdownPlugins = located.engines.graph.filter(
    (engine) => getPluginDefinitions('engines', plugins)[engine]?.supportsPartialPushdown,
  );
  const engines = {
    ...located.engines,
    ...(partialPushdownPlugins.length > 0 && { partialPushdownPlugins }),
  };
  const { threads, memoryMb } = located.resources;
  const defaults = getDefaultResources();
  const resources = {
    threads: threads ?? defaults.threads,
    memoryBytes: memoryMb ? memoryMb * 2 ** 20 : defaults.memoryBytes,
  };
  const datasets = located.datasets.flatMap((entry) => expandScales(entry, located.workload));
  const [strategies, studies] = [located.strategies, located.studies].map((settingsByName) =>
    Object.entries(settingsByName).map(([name, settings]): ConfiguredComponent => ({ name, settings })),
  );
  return { name, description, seed, engines, resources, datasets, protocol, strategies, studies, claims };
}

function expandScales(entry: LocatedDataset, workload: Settings): DatasetEntry[] {
  const { name, source, templates, queries, parameterFiles, native, parameters = {}, scales } = entry;
  const commonFields = {
    family: name,
    source,
    templates,
    queries,
    ...(parameterFiles && { parameterFiles }),
    ...(native && { native }),
    workload: { ...workload, ...entry.workload },
  };
  if (!scales) return [{ name, parameters, ...commonFields }];
  return scales.map((scale) => ({
    name: `${name}@${scale}`,
    parameters: { ...parameters, scale },
    ...commonFields,
  }));
}

function findManifestViolation(
  located: LocatedManifest,
  measuresRouter: boolean,
): { path: Path; reason: string } | undefined {
  const describeInvalidName = (name: string): string => `the name "${name}" must be usable as a file name`;
  if (INVALID_FILE_NAME.test(located.name))
    return { path: ['name'], reason: describeInvalidName(located.name) };
  if (measuresRouter && located.datasets.length === 0) {
    return { path: ['datasets'], reason: 'the manifest needs at least one dataset' };
  }
  const { sql, graph } = located.engines;
  const { routeOver } = located.protocol;
  if (routeOver && (routeOver[0] !== sql || routeOver.slice(1).some((engine) => !graph.includes(engine))))
    return {
      path: ['protocol', 'routeOver'],
      reason: `routeOver must be ${sql} followed by engines of engines.graph`,
    };
  const usedNames = new Set<string>();
  for (const [index, entry] of located.datasets.entries()) {
    const path = ['datasets', index];
    if (INVALID_FILE_NAME.test(entry.name)) return { path, reason: describeInvalidName(entry.name) };
    if (measuresRouter && entry.templates.length + entry.queries.length === 0) {
      return { path, reason: `the dataset "${entry.name}" needs templates or queries` };
    }
    for (const { name } of expandScales(entry, {})) {
      if (usedNames.has(name.toLowerCase())) return { path, reason: `two datasets have the name "${name}"` };
      usedNames.add(name.toLowerCase());
    }
  }
  const names = { strategies: Object.keys(located.strategies), studies: Object.keys(located.studies) };
  const claimViolation = findInvalidClaim(located.claims as unknown as Claim[], names);
  return claimViolation && { path: ['claims', claimViolation.index], reason: claimViolation.reason };
}

/** A manifest is copied into every run and kit, so it must not contain secrets. */
function assertNoSecrets(document: Document, value: unknown, path: Path): void {
  const key = String(path.at(-1));
  const isVariableName = /(env|variable)$/i.test(key);
  const isScalar = typeof value === 'string' || typeof value === 'number';
  if (isScalar && ((SECRET_KEY.test(key) && !isVariableName) || URL_WITH_PASSWORD.test(String(value)))) {
    throw new InputError(
      'secret',
      `${path.join('.')} holds a secret, which would be copied into runs and kits`,
      {
        place: document.getLocation(path),
        suggestion: 'Pass it in the environment.',
      },
    );
  }
  if (!isMapping(value) && !Array.isArray(value)) return;
  for (const [childKey, childValue] of Object.entries(value))
    assertNoSecrets(document, childValue, [...path, childKey]);
}
