import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, resolve } from 'node:path';
import { MAX_DOCUMENT_BYTES } from '../../../common/document.ts';
import { mapStrings } from '../../../common/map-leaves.ts';
import { resolvePackagePath } from '../../../common/paths.ts';
import { DESCRIPTOR_FILE } from '../../../ingest/open-dataset.ts';
import { createPluginInfo } from '../../measure/plugin-info.ts';
import { getInputName } from '../../workload/query-files.ts';
import type { LoadedManifest, LocatedManifest } from './load-manifest.ts';
import { omitLocalSettings } from './local-settings.ts';
import { NATIVE_FILE } from './locate-datasets.ts';
import { isFile } from './read-manifest.ts';

/** Where a run expects the data that does not ship with the harness, and where a kit puts it on request. */
export const DATA_DIRECTORY = 'data';

export interface PortableManifest {
  /** The manifest with machine-independent paths, relative to the run directory. */
  readonly located: LocatedManifest;
  /** The files to copy into the run directory, as a map from destination path to local path. */
  readonly inputs: ReadonlyMap<string, string>;
  /** The dotted paths of the settings that were left out, as they name a server or a program. */
  readonly omitted: readonly string[];
}

export function createPortableManifest({
  located: original,
  baseDirectory,
  registry: { plugins },
}: LoadedManifest): PortableManifest {
  const { settings: located, omitted } = omitLocalSettings(original);
  const inputs = new Map<string, string>();
  const registerInput = (file: string): string => {
    const existingPath = [...inputs].find(([, source]) => source === file)?.[0];
    const path = existingPath ?? `inputs/${inputs.size + 1}-${getInputName(file)}`;
    inputs.set(path, file);
    return path;
  };
  const datasets = located.datasets.map((entry, index) => ({
    ...entry,
    source: getShippedDatasetName(entry.source) ?? `${DATA_DIRECTORY}/${entry.name}`,
    templates: entry.templates.map(registerInput),
    queries: entry.queries.map(registerInput),
    ...(entry.parameterFiles && { parameterFiles: mapStrings(entry.parameterFiles, registerInput) }),
    // A user's baselines are code for an engine, in files of this machine, so a run records only their hashes.
    ...(entry.native && {
      native: entry.native.flatMap((file) => {
        const name = basename(dirname(file));
        if (file === resolvePackagePath('datasets', name, NATIVE_FILE)) return name;
        omitted.push(`datasets.${index}.native`);
        return [];
      }),
    }),
  }));
  const relocatePaths = <Value>(settings: Value): Value =>
    mapStrings(settings, (text) => {
      const path = resolveSettingPath(text, baseDirectory);
      if (path && isFile(path) && statSync(path).size <= MAX_DOCUMENT_BYTES) return registerInput(path);
      return path || isAbsolute(text) ? `${DATA_DIRECTORY}/${basename(text)}` : text;
    });
  const [engines, strategies, studies] = [located.engines, located.strategies, located.studies].map(
    relocatePaths,
  );
  const withParameters = datasets.map((entry) => ({ ...entry, parameters: relocatePaths(entry.parameters) }));
  return {
    located: {
      ...located,
      datasets: withParameters,
      engines,
      strategies,
      studies,
      ...(plugins.length > 0 && { plugins: plugins.map(createPluginInfo).map(({ source }) => source) }),
    } as LocatedManifest,
    inputs,
    omitted: [...new Set(omitted)],
  };
}

/** The existing files and directories that string values in `settings` refer to. */
export function findSettingPaths(settings: unknown, baseDirectory: string): string[] {
  const paths: string[] = [];
  mapStrings(settings, (text) => {
    const path = resolveSettingPath(text, baseDirectory);
    if (path) paths.push(path);
    return text;
  });
  return paths;
}

/** Treats `text` as a path if it exists and has a directory component or an extension. */
function resolveSettingPath(text: string, baseDirectory: string): string | undefined {
  const path = resolve(baseDirectory, text);
  return /\w[./\\]\w|^\.*[/\\]\w/.test(text) && existsSync(path) ? path : undefined;
}

/** Undefined unless `source` is a shipped descriptor. One without a generator was added to the package by a user. */
export function getShippedDatasetName(source: string): string | undefined {
  const name = basename(dirname(source));
  const isInPackage = source === resolvePackagePath('datasets', name, DESCRIPTOR_FILE);
  return isInPackage && /^generator:/m.test(readFileSync(source, 'utf8')) ? name : undefined;
}
