import type { LoadedPlugin } from '../../router/plugins/plugin.ts';
import { toPosixPath } from '../../router/plugins/source.ts';

/** What a run records of a plug-in: enough to identify it, and to score the run without executing it. */
export interface PluginInfo extends Pick<LoadedPlugin, 'sha256' | 'files' | 'dependencies'> {
  /** A package name, or the path of the entry module's copy relative to the run directory. */
  readonly source: string;
  readonly strategies: readonly {
    readonly name: string;
    readonly isTrained: boolean;
    readonly learnsOnline: boolean;
  }[];
  readonly engines: readonly string[];
  readonly studies: readonly string[];
}

/** The directory, relative to a run directory, of the copy of the manifest's plug-in at `index`. */
export function getStoredPluginDirectory(index: number): string {
  return `inputs/plugin-${index + 1}`;
}

export function createPluginInfo(plugin: LoadedPlugin, index: number): PluginInfo {
  const { packageName, rootDirectory, file, sha256, files, dependencies } = plugin;
  return {
    source: packageName ?? `${getStoredPluginDirectory(index)}/${toPosixPath(rootDirectory, file)}`,
    sha256,
    files,
    dependencies,
    strategies: Object.entries(plugin.strategies).map(([name, { train, learnsOnline }]) => ({
      name,
      isTrained: train !== undefined,
      learnsOnline: Boolean(learnsOnline),
    })),
    engines: Object.keys(plugin.engines),
    studies: Object.keys(plugin.studies),
  };
}
