import { mkdir, readFile, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { $ } from 'zx/core';
import { computeCacheKey } from '../../common/hash.ts';
import { resolveCachePath } from '../../common/paths.ts';
import { ensurePrivateCache } from '../../common/private-cache.ts';
import type { RunRecord } from '../measure/record.ts';
import { checkWritable } from '../measure/run-directory.ts';
import { readEnvironment } from './environment.ts';
import { loadManifest, type ManifestOptions } from './manifest/load-manifest.ts';
import { createPortableManifest } from './manifest/portable.ts';
import { locateManifest } from './manifest/read-manifest.ts';
import { type Display, showNothing } from './progress.ts';
import { createRecordFromState } from './run-content.ts';
import { getManifestId } from './run-ownership.ts';
import { createCheckStep } from './steps/check-step.ts';
import { createMeasureStep } from './steps/measure-step.ts';
import { createPrepareStep } from './steps/prepare-step.ts';
import { createReportStep } from './steps/report-step.ts';
import { createImageSteps } from './steps/servers.ts';
import type { Forecast, RunState, Step } from './steps/step.ts';
import { createStudyStep } from './steps/study-step.ts';
import { createTrainStep } from './steps/train-step.ts';
import { wrapWorkflowError } from './workflow-errors.ts';

export interface WorkflowOptions extends ManifestOptions {
  /** The run's output directory. The default is reports/runs/NAME. */
  readonly out?: string;
  /** A suffix for the default output directory's name. The default is the profile. */
  readonly variant?: string;
  /** Ignores cached measurements and measures again. */
  readonly fresh?: boolean;
  /** Replaces another manifest's run in `out`. A run's own inputs are never replaced. */
  readonly force?: boolean;
  /** Identifies the manifest to an earlier run in `out`, for one whose path changes between runs. */
  readonly manifestId?: string;
  readonly signal?: AbortSignal;
  readonly display?: Display;
  readonly onWarning?: (message: string) => void;
}

export interface WorkflowResult {
  /** Check `failedQueries(record)` before using it. */
  readonly record: RunRecord;
  readonly findings: readonly string[];
}

/** Runs a manifest, resuming an earlier interrupted run if there is one. */
export async function runWorkflow(manifest: string, options: WorkflowOptions = {}): Promise<WorkflowResult> {
  const {
    signal = new AbortController().signal,
    display = showNothing,
    onWarning: warn = () => {},
  } = options;
  const { state, outputDirectory, freshMarkerFile } = await initializeRun(manifest, options);
  const shell = $({ signal, quiet: true });
  let findings: readonly string[] = [];
  const steps = createSteps(state, outputDirectory, (newFindings) => {
    findings = newFindings;
  });
  try {
    ensurePrivateCache();
    if (options.fresh) {
      await mkdir(dirname(freshMarkerFile), { recursive: true });
      await writeFileAtomic(freshMarkerFile, String(state.freshSince));
    }
    await display(
      steps.map((step) => ({
        title: step.title,
        run: (progress) => {
          signal.throwIfAborted();
          return step.run({ signal, $: shell, progress, warn });
        },
      })),
    );
  } catch (error) {
    throw signal.aborted ? signal.reason : wrapWorkflowError(error);
  }
  await rm(freshMarkerFile, { force: true });
  // The caller gets plain data, as from `readRun`.
  const { registry: _, ...record } = createRecordFromState(state, outputDirectory);
  return { record, findings };
}

/** The steps that `runWorkflow` would take. Nothing is generated, measured or written. */
export async function forecastWorkflow(
  manifest: string,
  options: WorkflowOptions = {},
): Promise<(Forecast & { title: string })[]> {
  const { state, outputDirectory } = await initializeRun(manifest, options);
  const forecasts = [];
  for (const step of createSteps(state, outputDirectory, () => {}))
    forecasts.push({ title: step.title, ...(await step.forecast()) });
  return forecasts;
}

async function initializeRun(
  manifest: string,
  options: WorkflowOptions,
): Promise<{ state: RunState; outputDirectory: string; freshMarkerFile: string }> {
  const loaded = await loadManifest(manifest, options);
  const outputDirectory =
    options.out ?? getDefaultOutputDirectory(loaded.manifest.name, options.variant ?? options.profile);
  const manifestFile = locateManifest(manifest);
  const source = options.manifestId ?? getManifestId(manifestFile, outputDirectory);
  const output = { owner: { name: loaded.manifest.name, source }, force: options.force };
  await checkWritable(outputDirectory, output);
  // While a fresh run is unfinished, this file stores its start time, so that the run can resume.
  const freshMarkerFile = resolveCachePath(
    'fresh',
    computeCacheKey([resolve(outputDirectory), createPortableManifest(loaded).located]),
  );
  const freshStartTime = Number(await readFile(freshMarkerFile, 'utf8').catch(() => 0));
  const state = {
    ...loaded,
    manifestFile,
    output,
    environment: readEnvironment(loaded),
    freshSince: freshStartTime || (options.fresh ? Date.now() : 0),
    prepared: new Map(),
    measured: new Map(),
    collected: new Map(),
    images: new Map(),
    logs: new Map(),
  };
  return { state, outputDirectory, freshMarkerFile };
}

function getDefaultOutputDirectory(name: string, variant?: string): string {
  return join('reports', 'runs', variant ? `${name}-${variant}` : name);
}

function createSteps(
  state: RunState,
  outputDirectory: string,
  onFindings: (findings: string[]) => void,
): Step[] {
  const { datasets, studies } = state.manifest;
  let record: RunRecord | undefined;
  const getSharedRecord = (): RunRecord => {
    record ??= createRecordFromState(state, outputDirectory);
    return record;
  };
  const routerSteps = [
    ...datasets.map((entry) => createMeasureStep(state, entry)),
    createTrainStep(state, getSharedRecord),
  ];
  return [
    ...(datasets.length > 0 ? [createCheckStep(state)] : []),
    ...createImageSteps(state),
    ...datasets.map((entry) => createPrepareStep(state, entry)),
    ...(state.measuresRouter ? routerSteps : []),
    ...studies.map((study) => createStudyStep(state, study, getSharedRecord)),
    createReportStep(state, outputDirectory, onFindings),
  ];
}
