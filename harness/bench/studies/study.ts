import { setImmediate } from 'node:timers/promises';
import type { Dataset } from '../../catalog/dataset.ts';
import type { Resources } from '../../common/resources.ts';
import type { EngineDefinition } from '../../engines/engine.ts';
import type { StrategyDefinition } from '../../router/strategies/strategy.ts';
import type { RunRecord } from '../measure/record.ts';
import type { Section } from '../report/section.ts';
import type { WorkloadQuery } from '../workload/workload.ts';

/** The context of `Study.collect`. Nothing else runs concurrently, so a study may take timings. */
export interface StudyContext {
  /** The measurements so far. `observations` is empty if the router was not measured. */
  readonly run: RunRecord;
  readonly resources: Resources;
  /** The manifest's directory, against which paths in the settings are resolved. */
  readonly baseDirectory: string;
  /** One of the manifest's datasets, by its name there. */
  openDataset(name: string): Promise<Dataset>;
  /** The queries generated from the manifest's templates for dataset `name`. */
  getWorkload(name: string): readonly WorkloadQuery[];
  onProgress(message: string): void;
  readonly signal?: AbortSignal;
}

/**
 * An experiment in two phases. Whatever is slow, timed or depends on the machine happens in `collect`, whose
 * result is stored with the raw samples. `present` is pure, so a report is rebuilt to the same bytes.
 */
export interface Study<Settings = unknown, Data = unknown> {
  /** The JSON schema of its settings in a manifest: an object, with a default for all that can have one. */
  readonly settings: object;
  /** The study takes its own measurements. If all of a manifest's studies do, the router is not measured. */
  readonly standalone?: true;
  /** Versions or hashes of the external programs that the study times, other than engines. Part of the cache key. */
  describePeers?(settings: Settings, baseDirectory: string): Promise<unknown>;
  /** Returns plain JSON: no NaN, Infinity, bigint, Map or absolute path. */
  collect(context: StudyContext, settings: Settings): Promise<Data>;
  /** Uses no clock, file or unseeded random number. */
  present(data: Data, run: RunRecord, settings: Settings): Section;
}

/** The default export of a plug-in module. */
export interface Plugin {
  readonly strategies?: Readonly<Record<string, StrategyDefinition>>;
  readonly engines?: Readonly<Record<string, EngineDefinition>>;
  readonly studies?: Readonly<Record<string, Omit<Study, 'settings'> & Partial<Study>>>;
}

/** Reports `message`, yields to the event loop for Ctrl-C and the display, and throws if `signal` is aborted. */
export async function reportProgress({ onProgress, signal }: StudyContext, message: string): Promise<void> {
  onProgress(message);
  await setImmediate();
  signal?.throwIfAborted();
}
