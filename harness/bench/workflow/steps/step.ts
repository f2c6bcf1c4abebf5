import type { Shell } from 'zx/core';
import type { OpenedDataset } from '../../../ingest/opened-dataset.ts';
import type { DatasetEntry } from '../../measure/manifest.ts';
import type { DatasetInfo } from '../../measure/record.ts';
import type { PublishOptions } from '../../measure/run-directory.ts';
import type { EngineLoad, QueryMeasurement } from '../../measure/samples.ts';
import type { WorkloadQuery } from '../../workload/workload.ts';
import type { Environment } from '../environment.ts';
import type { LoadedManifest } from '../manifest/load-manifest.ts';

export interface StepContext {
  readonly signal: AbortSignal;
  /** A zx shell in quiet mode, whose processes are killed when `signal` aborts. */
  readonly $: Shell;
  /** Reports the step's progress. */
  progress(message: string): void;
  /** Reports a non-fatal problem to the user. */
  warn(message: string): void;
}

export interface Forecast {
  readonly cached: boolean;
  readonly expectedMs: number;
  readonly detail?: string;
}

export interface Step {
  readonly title: string;
  /** For a dry run, after the forecasts of the earlier steps. It may read the cache into the state. */
  forecast(): Promise<Forecast>;
  /** Returns a short summary for the progress display. */
  run(context: StepContext): Promise<string>;
}

export interface PreparedDataset {
  readonly dataset: OpenedDataset;
  readonly queries: readonly WorkloadQuery[];
  readonly skipped: DatasetInfo['skipped'];
}

export interface DatasetMeasurements {
  /** Every attempt at each query, in the workload's order. */
  readonly samples: readonly QueryMeasurement[];
  readonly loads: readonly EngineLoad[];
  /** The time of the last measurement, in milliseconds since 1970. */
  readonly at: number;
}

export interface StudyResult {
  readonly data: unknown;
  readonly at: number;
  readonly wallMs: number;
}

/** State shared by the steps of one run. Each step adds its results for later steps. */
export interface RunState extends LoadedManifest {
  readonly manifestFile: string;
  readonly output: PublishOptions;
  readonly environment: Environment;
  /** Cached measurements from before this time are not used. */
  readonly freshSince: number;
  readonly prepared: Map<DatasetEntry, PreparedDataset>;
  readonly measured: Map<DatasetEntry, DatasetMeasurements>;
  readonly collected: Map<string, StudyResult>;
  /** Digests of the container images that steps have used, by image name. */
  readonly images: Map<string, string>;
  /** The containers' logs, by file name. */
  readonly logs: Map<string, string>;
}

export const CACHED_FORECAST: Forecast = { cached: true, expectedMs: 0 };
