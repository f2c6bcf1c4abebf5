import { extname } from 'node:path';
import { Worker } from 'node:worker_threads';
import { HifunError, UnsupportedError } from '../../common/errors.ts';
import type { PipelineStage } from './compiler/program.ts';
import { Control, type RowData, type RunInput } from './runtime/run.ts';
import type { WorkerReply, WorkerRequest } from './runtime/worker.ts';

export type SharedModule = { readonly id: number } & NonNullable<WorkerRequest['definition']>;

const WORKER_URL = new URL(`./runtime/worker${extname(import.meta.url)}`, import.meta.url);
const CLOSED_REASON = 'adjacency was closed before the query finished';

/** A thread that runs one pipeline at a time. It keeps the process alive only while it works. */
class PipelineWorker {
  readonly #worker: Worker;
  readonly #moduleIds = new Set<number>();
  readonly #releasedIds: number[] = [];
  #resolve?: (reply: WorkerReply) => void;
  hasFailed = false;

  constructor() {
    // A loader's hooks do not apply to a worker thread, so sources are imported through the loader's API.
    this.#worker = WORKER_URL.href.endsWith('.ts')
      ? new Worker(
          `import(${JSON.stringify(import.meta.resolve('tsx/esm/api'))}).then(({ register }) => { register(); return import(${JSON.stringify(WORKER_URL)}); })`,
          { eval: true, execArgv: [] },
        )
      : new Worker(WORKER_URL, { execArgv: [] });
    this.#worker.on('message', (reply: WorkerReply) => this.#resolve?.(reply));
    this.#worker.on('error', (error) => {
      this.hasFailed = true;
      this.#resolve?.({
        error: { code: 'unsupported', reason: `a thread of adjacency failed: ${error.message}` },
      });
    });
    this.#worker.unref();
  }

  async run(
    { id, module, structures }: SharedModule,
    request: Pick<WorkerRequest, 'pipeline' | 'input' | 'isAlone' | 'isEncoded'>,
  ): Promise<WorkerReply> {
    const definition = this.#moduleIds.has(id) ? undefined : { module, structures };
    this.#moduleIds.add(id);
    this.#worker.ref();
    const reply = await new Promise<WorkerReply>((resolve) => {
      this.#resolve = resolve;
      this.#worker.postMessage({
        ...request,
        moduleId: id,
        definition,
        releasedIds: this.#releasedIds.splice(0),
      } satisfies WorkerRequest);
    });
    this.#worker.unref();
    return reply;
  }

  release(moduleId: number): void {
    if (this.#moduleIds.delete(moduleId)) this.#releasedIds.push(moduleId);
  }

  async terminate(): Promise<void> {
    this.hasFailed = true;
    this.#resolve?.({ error: { code: 'engine_failed', reason: CLOSED_REASON } });
    await this.#worker.terminate();
  }
}

/** Up to `threads` workers, started on first use. A pipeline takes those that are idle, and waits if none is. */
export class WorkerPool {
  readonly #threads: number;
  readonly #workers = new Set<PipelineWorker>();
  readonly #idleWorkers: PipelineWorker[] = [];
  readonly #waiters: (() => void)[] = [];
  #isClosed = false;

  constructor(threads: number) {
    this.#threads = threads;
  }

  /** Returns one finished result, or several partial ones to merge. */
  async run(
    module: SharedModule,
    { pipeline, canSplit, isEncoded }: PipelineStage,
    input: RunInput,
    signal?: AbortSignal,
  ): Promise<RowData[]> {
    const workers = await this.#acquire(canSplit ? this.#threads : 1, signal);
    const control = new Int32Array(new SharedArrayBuffer(4 * Object.keys(Control).length));
    const abort = (): void => void Atomics.store(control, Control.isAborted, 1);
    signal?.addEventListener('abort', abort);
    if (signal?.aborted) abort();
    const request = {
      pipeline,
      isEncoded,
      input: { ...input, control, limitBytes: input.limitBytes / workers.length },
      isAlone: workers.length === 1,
    };
    const replies = await Promise.all(
      workers.map(async (worker) => {
        const reply = await worker.run(module, request);
        if (reply.error) abort();
        if (worker.hasFailed) this.#workers.delete(worker);
        else this.#idleWorkers.push(worker);
        for (const wake of this.#waiters.splice(0)) wake();
        return reply;
      }),
    );
    signal?.removeEventListener('abort', abort);
    signal?.throwIfAborted();
    const error = replies.find((reply) => reply.error)?.error;
    if (!error) return replies.map(({ rows }) => rows as RowData);
    throw error.code === 'unsupported'
      ? new UnsupportedError(error.reason)
      : new HifunError(error.code ?? 'engine_failed', error.reason);
  }

  release(moduleId: number): void {
    for (const worker of this.#workers) worker.release(moduleId);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const workers = [...this.#workers];
    this.#workers.clear();
    this.#idleWorkers.length = 0;
    await Promise.all(workers.map((worker) => worker.terminate()));
  }

  async #acquire(count: number, signal?: AbortSignal): Promise<PipelineWorker[]> {
    signal?.throwIfAborted();
    while (this.#idleWorkers.length === 0 && this.#workers.size === this.#threads) {
      const { promise, resolve } = createDeferred();
      this.#waiters.push(resolve);
      signal?.addEventListener('abort', resolve);
      await promise;
      signal?.removeEventListener('abort', resolve);
      signal?.throwIfAborted();
    }
    if (this.#isClosed) throw new HifunError('engine_failed', CLOSED_REASON);
    while (this.#idleWorkers.length < count && this.#workers.size < this.#threads) {
      const worker = new PipelineWorker();
      this.#workers.add(worker);
      this.#idleWorkers.push(worker);
    }
    return this.#idleWorkers.splice(-count);
  }
}

function createDeferred(): { readonly promise: Promise<void>; readonly resolve: () => void } {
  let resolve = (): void => {};
  const promise = new Promise<void>((resolvePromise) => {
    resolve = resolvePromise;
  });
  return { promise, resolve };
}
