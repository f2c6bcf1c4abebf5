import type { Dataset } from '../../catalog/dataset.ts';
import { HifunError } from '../../common/errors.ts';
import type { WorkloadQuery } from '../workload/workload.ts';
import type { EngineLoad, QueryMeasurement, Series } from './samples.ts';
import { scrubPaths } from './scrub.ts';
import type { WorkerSetup } from './worker/messages.ts';
import { TaskFailure, WorkerProcess } from './worker/worker-process.ts';

/** Matches the disk-full errors of Node and of each engine. */
export const DISK_FULL_PATTERN = /ENOSPC|EDQUOT|EFBIG|no space left|disk quota|file too large/i;

export interface SupervisorOptions {
  readonly signal?: AbortSignal;
  /** Called for each worker crash, hang or error that the supervisor recovers from. */
  readonly onError?: (message: string) => void;
}

/** Measures queries on one dataset in a worker, and replaces the worker whenever it fails. */
export class Supervisor {
  readonly #dataset: Dataset;
  readonly #setup: WorkerSetup;
  readonly #options: SupervisorOptions;
  #activeWorker?: { readonly worker: WorkerProcess; readonly opened: Promise<null> };

  constructor(
    dataset: Dataset,
    { engines, resources, protocol, seed, plugins }: WorkerSetup,
    options: SupervisorOptions = {},
  ) {
    this.#dataset = dataset;
    this.#setup = { engines, resources, protocol, seed, plugins };
    this.#options = options;
  }

  /** Starts the engines if necessary, and returns their load statistics. Throws if an engine fails to start. */
  async getEngineLoads(): Promise<readonly EngineLoad[]> {
    const { worker, opened } = this.#ensureWorker();
    await opened;
    return worker.sendRequest({ kind: 'loads' }, this.#options.signal);
  }

  /** Retries a failed task once in a new worker. A second failure, or any hang, is recorded as the task's result. */
  async measure(query: WorkloadQuery): Promise<QueryMeasurement> {
    const outcomes: Record<string, Series> = {};
    const failedTasks = new Set<string>();
    for (;;) {
      const { worker, opened } = this.#ensureWorker();
      await opened;
      try {
        return await worker.sendRequest({ kind: 'measure', query, outcomes }, this.#options.signal);
      } catch (error) {
        if (!(error instanceof TaskFailure)) throw error;
        await this.close();
        // A full disk is not an engine failure, so it must not be recorded as the task's result.
        if (DISK_FULL_PATTERN.test(error.reason)) throw error;
        const { task, reason, hungAtMs } = error;
        const message = `${query.id}, ${task}: ${reason}`;
        if (task in outcomes) throw new HifunError('worker_failed', message);
        const isFinal = failedTasks.has(task) || hungAtMs !== undefined;
        if (isFinal) outcomes[task] = this.#createFailureSeries(error);
        failedTasks.add(task);
        const outcome = hungAtMs === undefined ? 'recorded as failed' : 'kept as a lower bound';
        this.#options.onError?.(`${message} (${isFinal ? outcome : 'trying again'})`);
      }
    }
  }

  async close(): Promise<void> {
    const activeWorker = this.#activeWorker;
    this.#activeWorker = undefined;
    await activeWorker?.worker.close();
  }

  #ensureWorker(): { worker: WorkerProcess; opened: Promise<null> } {
    if (this.#activeWorker) return this.#activeWorker;
    const worker = new WorkerProcess();
    const { heartbeatFile } = worker;
    const request = { kind: 'open', dataset: this.#dataset, setup: this.#setup, heartbeatFile } as const;
    this.#activeWorker = { worker, opened: worker.sendRequest(request, this.#options.signal) };
    return this.#activeWorker;
  }

  #createFailureSeries({ reason, hungAtMs }: TaskFailure): Series {
    if (hungAtMs === undefined) return { status: 'failed', samples: [], reason: scrubPaths(reason) };
    const status = hungAtMs < this.#setup.protocol.timeoutMs ? 'cut-off' : 'timeout';
    return { status, samples: [{ phase: 'cold', ms: hungAtMs, stopped: true }], reason };
  }
}
