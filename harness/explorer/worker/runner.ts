import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { ChildProcess } from '../../common/child-process.ts';
import type { Resources } from '../../common/resources.ts';
import type { JobEvent } from '../messages.ts';
import type { Job, WorkerMessage, WorkerRequest } from './job.ts';

/** How long a cancelled job may take to stop before its process is killed. */
const GRACE_MS = { embedded: 300, server: 20_000 };

interface Worker {
  readonly child: ChildProcess;
  /** Resolves to a description of the process's exit, after its temporary directory is removed. */
  readonly ended: Promise<string>;
}

/**
 * Runs jobs in another process, because an in-process engine blocks the event loop and a native one may crash it.
 * They run one at a time, so that none disturbs another's timing.
 */
export class JobRunner {
  readonly #resources?: Resources;
  readonly #enqueue = pLimit(1);
  #worker?: Worker;
  #graceMs = GRACE_MS.embedded;
  #isClosed = false;

  constructor(resources?: Resources) {
    this.#resources = resources;
  }

  /** Starts the process before the first job needs it. */
  warmUp(): void {
    if (!this.#isClosed) this.#worker ??= this.#startWorker();
  }

  /** Resolves when `job` has finished or, if `signal` aborts, when it has stopped executing. */
  run(job: Job, emit: (event: JobEvent) => void, signal: AbortSignal): Promise<void> {
    if (this.#enqueue.activeCount > 0) emit({ status: 'Waiting for another query' });
    return this.#enqueue(() =>
      signal.aborted || this.#isClosed ? undefined : this.#runJob(job, emit, signal),
    );
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const worker = this.#worker;
    await worker?.child.stop(this.#graceMs);
    await worker?.ended;
  }

  async #runJob(job: Job, emit: (event: JobEvent) => void, signal: AbortSignal): Promise<void> {
    this.warmUp();
    const { child, ended } = this.#worker as Worker;
    const worker = child.process;
    const send = (message: WorkerRequest): void => void worker.send(message, () => {});
    let timer: NodeJS.Timeout | undefined;
    const cancel = (): void => {
      send('cancel');
      timer = setTimeout(() => worker.kill('SIGKILL'), this.#graceMs);
    };
    const done = new Promise<undefined>((resolve) => {
      worker.on('message', (message: WorkerMessage) => {
        if (message === 'done') resolve(undefined);
        else if (message === 'server') this.#graceMs = GRACE_MS.server;
        else emit(message);
      });
    });
    signal.addEventListener('abort', cancel);
    send({ job, resources: this.#resources });
    const exitDescription = await Promise.race([done, ended]);
    clearTimeout(timer);
    signal.removeEventListener('abort', cancel);
    worker.removeAllListeners('message');
    // The job may have finished just as it was killed.
    if (worker.killed) await ended;
    if (exitDescription)
      emit({
        error: { code: 'worker_failed', message: `The process that ran the query ${exitDescription}.` },
      });
    this.warmUp();
  }

  #startWorker(): Worker {
    // A killed process cannot remove its temporary files, so the parent creates and removes its TMPDIR.
    const temporaryDirectory = mkdtempSync(join(tmpdir(), 'hifun-explorer-'));
    const child = new ChildProcess(import.meta.url, 'main', {
      env: { TMPDIR: temporaryDirectory },
      inheritStderr: true,
    });
    const ended = child.exited.then(async (exitDescription) => {
      this.#worker = undefined;
      this.#graceMs = GRACE_MS.embedded;
      await rm(temporaryDirectory, { recursive: true, force: true });
      return exitDescription;
    });
    return { child, ended };
  }
}
