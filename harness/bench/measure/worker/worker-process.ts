import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ChildProcess } from '../../../common/child-process.ts';
import { getErrorMessage, HifunError, InputError } from '../../../common/errors.ts';
import { type Heartbeat, readHeartbeat } from './heartbeat.ts';
import type { WorkerReply, WorkerRequest, WorkerResults } from './messages.ts';

const POLL_INTERVAL_MS = 250;
/** How far past its limit an engine may run before its worker is killed. */
const GRACE_PERIOD_MS = 4000;
/** Time for engines to close, which may mean stopping a container. */
const CLOSE_TIMEOUT_MS = 20_000;

/** The worker crashed, hung or threw while it ran a task, which another worker can try again or leave out. */
export class TaskFailure extends HifunError {
  readonly task: string;
  /** The time limit that the task exceeded, if it hung. */
  readonly hungAtMs?: number;

  constructor(task: string, reason: string, hungAtMs?: number) {
    super('task_failed', reason);
    this.task = task;
    this.hungAtMs = hungAtMs;
  }
}

/** A process that holds the router and the engines of one dataset. It serves one request at a time. */
export class WorkerProcess {
  readonly heartbeatFile = join(tmpdir(), `hifun-heartbeat-${crypto.randomUUID()}`);
  readonly #child = new ChildProcess(import.meta.url, 'main');
  #stalledHeartbeat?: Heartbeat;

  async sendRequest<Kind extends WorkerRequest['kind']>(
    request: WorkerRequest & { kind: Kind },
    signal?: AbortSignal,
  ): Promise<WorkerResults[Kind]> {
    signal?.throwIfAborted();
    const watchdog = this.#startWatchdog();
    const onAbort = (): void => void this.close(GRACE_PERIOD_MS);
    signal?.addEventListener('abort', onAbort);
    const reply = await this.#child.sendRequest<WorkerReply>(request).catch((error: unknown): WorkerReply => {
      const message = this.#stalledHeartbeat ? 'the worker hung and was killed' : getErrorMessage(error);
      return { error: { message } };
    });
    clearInterval(watchdog);
    signal?.removeEventListener('abort', onAbort);
    signal?.throwIfAborted();
    if ('result' in reply) return reply.result as WorkerResults[Kind];
    const { message, code = 'worker_failed', exitCode } = reply.error;
    const { task, limitMs } = this.#stalledHeartbeat ?? readHeartbeat(this.heartbeatFile);
    if (request.kind === 'measure') {
      throw new TaskFailure(
        task ?? 'between two runs',
        message,
        task ? this.#stalledHeartbeat && limitMs : undefined,
      );
    }
    throw new (exitCode === 2 ? InputError : HifunError)(code, message);
  }

  async close(timeoutMs = CLOSE_TIMEOUT_MS): Promise<void> {
    await this.#child.stop(timeoutMs);
    await rm(this.heartbeatFile, { force: true });
  }

  /** Kills a hung worker. It counts polls instead of wall time, so that a system suspend is not treated as a hang. */
  #startWatchdog(): NodeJS.Timeout {
    let [count, stalledMs] = [0, 0];
    return setInterval(() => {
      const heartbeat = readHeartbeat(this.heartbeatFile);
      stalledMs = heartbeat.count === count ? stalledMs + POLL_INTERVAL_MS : 0;
      count = heartbeat.count;
      if (stalledMs <= (heartbeat.limitMs ?? Infinity) + GRACE_PERIOD_MS) return;
      this.#stalledHeartbeat = heartbeat;
      this.#child.process.kill('SIGKILL');
    }, POLL_INTERVAL_MS);
  }
}
