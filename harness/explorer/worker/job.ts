import type { Dataset } from '../../catalog/dataset.ts';
import type { Resources } from '../../common/resources.ts';
import type { PolicyOptions } from '../../router/policy.ts';
import type { JobEvent, JobRequest } from '../messages.ts';

/** A request with its names resolved by the server. */
export interface Job extends Omit<JobRequest, 'dataset' | 'routing'> {
  readonly dataset: Dataset;
  readonly policy: PolicyOptions;
}

export type WorkerRequest = { readonly job: Job; readonly resources?: Resources } | 'cancel';

/** `server`: the job uses a server engine, whose query only the worker can cancel, so it gets a longer grace period. */
export type WorkerMessage = JobEvent | 'server' | 'done';

export interface JobChannel {
  readonly signal: AbortSignal;
  /** Resolves once `event` is sent over IPC, so that an engine that then blocks the event loop cannot delay it. */
  emit(event: WorkerMessage): Promise<void>;
}
