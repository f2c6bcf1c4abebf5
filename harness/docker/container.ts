import { setTimeout } from 'node:timers/promises';
import type Docker from 'dockerode';
import { getErrorMessage, HifunError } from '../common/errors.ts';
import type { ContainerSpec } from './container-spec.ts';

const TAIL_LINES = 15;
const MAX_LOG_LINE_LENGTH = 300;
const READY_TIMEOUT_MS = 300_000;
const POLL_INTERVAL_MS = 200;
const SIGKILL_EXIT_CODE = 137;
const FRAME_HEADER_BYTES = 8;

export interface ContainerContext {
  /** Aborts with the caller's signal, or when a server of the group exits. */
  readonly signal: AbortSignal;
  redact(text: string): string;
}

/** A container that has been started. Its group removes it. */
export class Container {
  readonly name: string;
  /** Resolves on exit: to undefined for exit code 0, or else to an error with the cause and the log tail. */
  readonly ended: Promise<HifunError | undefined>;
  readonly #handle: Docker.Container;
  readonly #spec: ContainerSpec;
  readonly #context: ContainerContext;

  constructor(handle: Docker.Container, spec: ContainerSpec, context: ContainerContext) {
    this.name = spec.name;
    this.#handle = handle;
    this.#spec = spec;
    this.#context = context;
    this.ended = this.#waitForExit().catch((cause: unknown) =>
      this.createError(`is gone (${getErrorMessage(cause)})`),
    );
  }

  /** The host port on 127.0.0.1 at which the container's `port` is published. */
  async getHostPort(port: number): Promise<number> {
    const { NetworkSettings } = await this.#handle.inspect();
    const portBinding = NetworkSettings.Ports[`${port}/tcp`]?.[0];
    if (portBinding) return Number(portBinding.HostPort);
    throw (await this.ended) ?? (await this.createError('exited immediately'));
  }

  /** Calls `probe`, which should run a real query, until it succeeds. */
  async waitUntilReady(probe: () => Promise<unknown>, timeoutMs = READY_TIMEOUT_MS): Promise<void> {
    const { signal } = this.#context;
    const deadline = performance.now() + timeoutMs;
    for (;;) {
      try {
        await raceWithAbort(probe(), AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]));
        return;
      } catch (error) {
        signal.throwIfAborted();
        if (performance.now() > deadline)
          throw await this.createError(`gave no answer in ${timeoutMs / 1000} s (${getErrorMessage(error)})`);
      }
      await setTimeout(POLL_INTERVAL_MS);
    }
  }

  /** The container's stdout and stderr so far, with secrets redacted. */
  async readLog(): Promise<string> {
    const frames = await this.#handle.logs({ stdout: true, stderr: true }).catch(() => undefined);
    if (!Buffer.isBuffer(frames)) return '';
    const parts: Buffer[] = [];
    for (let offset = 0; offset + FRAME_HEADER_BYTES <= frames.length; ) {
      const end = offset + FRAME_HEADER_BYTES + frames.readUInt32BE(offset + 4);
      parts.push(frames.subarray(offset + FRAME_HEADER_BYTES, end));
      offset = end;
    }
    return this.#context.redact(Buffer.concat(parts).toString());
  }

  /** Creates an error with the message "the container NAME `description`", followed by the log tail. */
  async createError(description: string, code = 'container_failed'): Promise<HifunError> {
    return this.#createErrorWithLog(await this.readLog(), description, code);
  }

  #createErrorWithLog(log: string, description: string, code: string): HifunError {
    const lines = log.split('\n').filter((line) => line.trim() && !/^\s+(at |\.\.\. \d+ more)/.test(line));
    const tail = lines.slice(-TAIL_LINES).map((line) => `\n  ${line.slice(0, MAX_LOG_LINE_LENGTH)}`);
    const logSummary = tail.length > 0 ? `Its log ends:${tail.join('')}` : 'It left no log.';
    return new HifunError(
      code,
      `the container ${this.name} ${this.#context.redact(description)}. ${logSummary}`,
    );
  }

  async #waitForExit(): Promise<HifunError | undefined> {
    const { StatusCode } = await this.#handle.wait();
    if (StatusCode === 0) return undefined;
    const [{ State }, log] = await Promise.all([this.#handle.inspect(), this.readLog()]);
    if (State.OOMKilled || log.includes('java.lang.OutOfMemoryError')) {
      const limitMb = Math.round(this.#spec.resources.memoryBytes / 2 ** 20);
      const description = `ran out of memory at its limit of ${limitMb} MB, which resources.memoryMb sets`;
      return this.#createErrorWithLog(log, description, 'out_of_memory');
    }
    const description =
      StatusCode === SIGKILL_EXIT_CODE ? 'was killed' : `ended with exit code ${StatusCode}`;
    return this.#createErrorWithLog(log, description, 'container_failed');
  }
}

/** Settles like `work`, or rejects with `signal.reason` if `signal` aborts first. */
export function raceWithAbort<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
