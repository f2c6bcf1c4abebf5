import { dirname, join, relative, sep } from 'node:path';
import { computeCacheKey } from '../../common/hash.ts';
import { assertNotInput, resolveLinks } from '../../common/output-guard.ts';
import { resolvePackagePath } from '../../common/paths.ts';
import { assertNotDatasetInput } from '../../ingest/dataset-inputs.ts';
import { RUN_FILES } from '../measure/record.ts';
import { listWorkloadFiles } from '../workload/query-files.ts';
import { findSettingPaths } from './manifest/portable.ts';
import { isFile } from './manifest/read-manifest.ts';
import type { RunState } from './steps/step.ts';

/** Identifies the manifest that owns a run: a hash of the path of `manifestFile` relative to `outputDirectory`. */
export function getManifestId(manifestFile: string, outputDirectory: string): string | undefined {
  const [file, directory] = [resolveLinks(manifestFile), resolveLinks(outputDirectory)];
  // A run's own copy of its manifest may repeat the run.
  if (file === join(directory, RUN_FILES.manifest)) return undefined;
  const isShipped = dirname(file) === resolvePackagePath('workflows');
  return computeCacheKey(relative(isShipped ? resolvePackagePath() : directory, file).split(sep));
}

/** Throws if one of `outputPaths` is read by the run: its manifest, a file named in it, or a dataset's file. */
export function assertNotRunInput(outputPaths: readonly string[], state: RunState): void {
  const { located, baseDirectory, manifestFile, prepared } = state;
  assertNotInput(outputPaths, [
    manifestFile,
    ...state.registry.plugins.flatMap(({ rootDirectory, files }) =>
      Object.keys(files).map((path) => join(rootDirectory, path)),
    ),
    ...located.datasets.flatMap((entry) => [...listWorkloadFiles(entry), ...(entry.native ?? [])]),
    ...findSettingPaths([located.engines, located.strategies, located.studies], baseDirectory).filter(isFile),
  ]);
  for (const { dataset } of prepared.values()) assertNotDatasetInput(outputPaths, dataset);
}
