import { resolve } from 'node:path';
import { InputError } from '../../common/errors.ts';
import { checkPluginNames, loadPinnedPlugin } from '../../router/plugins/load.ts';
import { Registry } from '../../router/registry.ts';
import type { RunRecord } from '../measure/record.ts';
import { escapesDirectory } from '../measure/run-directory.ts';

export interface PluginPermission {
  /** Allows executing the plug-ins that the run or kit names, with the rights of this process. */
  readonly allowPlugins?: boolean;
}

/** The run's studies that cannot be rendered, because their plug-in is not loaded. */
export function listSkippedStudies({ info, registry }: RunRecord): string[] {
  const unloadedStudies = (info.plugins ?? []).flatMap(({ sha256, studies }) =>
    registry?.plugins.some((plugin) => plugin.sha256 === sha256) ? [] : studies,
  );
  return info.manifest.studies.map(({ name }) => name).filter((name) => unloadedStudies.includes(name));
}

/** If permitted, returns `run` with the plug-ins that define its studies. No other plug-in is needed for a report. */
export async function loadStudyPlugins(
  run: RunRecord,
  { allowPlugins }: PluginPermission,
): Promise<RunRecord> {
  if (!allowPlugins) return run;
  const skippedStudies = listSkippedStudies(run);
  const plugins = (run.info.plugins ?? [])
    .filter(({ studies }) => studies.some((name) => skippedStudies.includes(name)))
    .map(({ source, sha256 }) => loadPinnedPlugin(resolveStoredPlugin(source, run.folder), sha256));
  return { ...run, registry: new Registry(checkPluginNames(await Promise.all(plugins))) };
}

/** As `loadStudyPlugins`, for a caller that writes the whole report. */
export async function requireStudyPlugins(run: RunRecord, permission: PluginPermission): Promise<RunRecord> {
  const loadedRun = await loadStudyPlugins(run, permission);
  const [study] = listSkippedStudies(loadedRun);
  if (study === undefined) return loadedRun;
  throw createPluginPermissionError(`rendering the study "${study}" executes its plug-in`, run.folder);
}

export function createPluginPermissionError(reason: string, file: string): InputError {
  return new InputError('plugins_not_allowed', reason, {
    place: { file },
    suggestion: "Read the code in the run's inputs/ directory, and pass --allow-plugins if you trust it.",
  });
}

/** The absolute path of a plug-in that a run holds, or else the name of a package, which the reader installs. */
export function resolveStoredPlugin(source: string, runDirectory: string): string {
  if (escapesDirectory(source) || source.includes(':'))
    throw new InputError('unsafe_path', `the plug-in "${source}" is outside the run`);
  return source.startsWith('inputs/') ? resolve(runDirectory, source) : source;
}
