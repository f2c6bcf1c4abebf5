import { extname } from 'node:path';
import { execaNode, type ResultPromise } from 'execa';
import { HifunError } from './errors.ts';

/** Only selected `execArgv` options are inherited: with `-e`, the child would run the caller's script again. */
const NODE_OPTIONS = [
  ...(import.meta.url.endsWith('.ts') ? ['--import', import.meta.resolve('tsx')] : []),
  ...process.execArgv.filter((option) => option.startsWith('--max-old-space-size=')),
];
const STDERR_TAIL_LENGTH = 1000;

export interface ChildProcessOptions {
  readonly env?: Readonly<Record<string, string>>;
  /** Whether the child writes to this process's standard error. Otherwise `exited` reports the end of that output. */
  readonly inheritStderr?: boolean;
  /** Aborting it terminates the child, and rejects a pending request with its reason. */
  readonly signal?: AbortSignal;
}

/** A Node process that runs a module of this package. The module calls `serveParent` to receive messages. */
export class ChildProcess {
  readonly process: ResultPromise<{ ipc: true; reject: false }>;
  /** Resolves on exit to its cause, such as "ended with exit code 1". */
  readonly exited: Promise<string>;
  readonly #signal?: AbortSignal;

  /** The entry module is `relativeModule`, a path from `moduleUrl` without the extension. */
  constructor(
    moduleUrl: string,
    relativeModule: string,
    { env, inheritStderr, signal }: ChildProcessOptions = {},
  ) {
    this.#signal = signal;
    this.process = execaNode(new URL(relativeModule + extname(moduleUrl), moduleUrl), {
      nodeOptions: NODE_OPTIONS,
      env,
      cancelSignal: signal,
      reject: false,
      buffer: false,
      stdio: ['ignore', 'ignore', inheritStderr ? 'inherit' : 'pipe'],
    }) as never;
    let stderrTail = '';
    this.process.stderr?.on('data', (chunk: Buffer) => {
      stderrTail = `${stderrTail}${chunk}`.slice(-STDERR_TAIL_LENGTH);
    });
    this.exited = this.process.then((result) =>
      [describeExit(result), stderrTail.trim()].filter(Boolean).join(': '),
    );
  }

  /** Sends `request` and returns the child's next message. Throws `worker_failed` if the child exits first. */
  async sendRequest<Reply>(request: unknown): Promise<Reply> {
    try {
      const [reply] = await Promise.all([
        this.process.getOneMessage(),
        this.process.sendMessage(request as never),
      ]);
      return reply as Reply;
    } catch {
      const exitDescription = await this.exited;
      this.#signal?.throwIfAborted();
      throw new HifunError('worker_failed', `the worker ${exitDescription}`);
    }
  }

  /** Disconnects, which tells the child to exit, and kills it if it still runs after `timeoutMs`. */
  async stop(timeoutMs: number): Promise<void> {
    if (this.process.connected) this.process.disconnect();
    const timer = setTimeout(() => this.process.kill('SIGKILL'), timeoutMs);
    await this.exited;
    clearTimeout(timer);
  }
}

function describeExit({
  signal,
  exitCode,
}: {
  readonly signal?: string;
  readonly exitCode?: number;
}): string {
  if (signal === 'SIGKILL') return 'was killed, perhaps for lack of memory';
  if (signal === 'SIGABRT') return 'aborted, perhaps for lack of memory';
  return `ended with ${signal ?? `exit code ${exitCode}`}`;
}
