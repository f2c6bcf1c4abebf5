import type { Dataset } from '../../../catalog/dataset.ts';
import type { PluginSource } from '../../../router/plugins/plugin.ts';
import type { WorkloadQuery } from '../../workload/workload.ts';
import type { Manifest } from '../manifest.ts';
import type { EngineLoad, QueryMeasurement, Series } from '../samples.ts';

export type WorkerSetup = Pick<Manifest, 'engines' | 'resources' | 'protocol' | 'seed'> & {
  /** The plug-ins that define its engines. */
  readonly plugins?: readonly Pick<PluginSource, 'file' | 'sha256'>[];
};

/** Results of the tasks that crashed or hung an earlier worker, by task name. These tasks are not run again. */
export type TaskOutcomes = Readonly<Record<string, Series>>;

export type WorkerRequest =
  | {
      readonly kind: 'open';
      readonly dataset: Dataset;
      readonly setup: WorkerSetup;
      readonly heartbeatFile: string;
    }
  | { readonly kind: 'loads' }
  | { readonly kind: 'measure'; readonly query: WorkloadQuery; readonly outcomes: TaskOutcomes };

export interface WorkerResults {
  readonly open: null;

  readonly loads: readonly EngineLoad[];
  readonly measure: QueryMeasurement;
}

export type WorkerReply =
  | { readonly result: WorkerResults[keyof WorkerResults] }
  | { readonly error: { readonly message: string; readonly code?: string; readonly exitCode?: number } };
