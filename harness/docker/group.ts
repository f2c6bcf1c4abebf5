import { randomBytes } from 'node:crypto';
import { extname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { execaSync } from 'execa';
import { onExit } from 'signal-exit';
import { getErrorMessage, HifunError } from '../common/errors.ts';
import { Container, raceWithAbort } from './container.ts';
import { buildCreateOptions, type ContainerSpec, createPasswdArchive } from './container-spec.ts';
import { connectDaemon, type Daemon } from './daemon.ts';
import { ensureImage, type ImageOptions } from './images.ts';
import { createOwnerLabels, listManagedResources, removeManagedResources } from './ownership.ts';

const CLEANUP_SCRIPT_URL = new URL(`remove-group${extname(import.meta.url)}`, import.meta.url);
/** A client loses its connection shortly before the daemon reports the container's exit. */
const EXIT_DETECTION_TIMEOUT_MS = 4000;

/** The containers of one task. They are removed by `close`, or else when this process exits. */
export class ContainerGroup {
  /** A random password for this group's servers. It is redacted from their logs. */
  readonly password = randomBytes(24).toString('hex');
  /** The digests of the images used, by reference. */
  readonly images = new Map<string, string>();
  /** The logs by container name, filled when the group is closed. */
  readonly logs = new Map<string, string>();
  /** Aborts with the caller's signal, or with the cause when a server exits before the group is closed. */
  readonly signal: AbortSignal;
  readonly #id = randomBytes(6).toString('hex');
  readonly #daemon: Daemon;
  readonly #options: ImageOptions;
  readonly #abortController = new AbortController();
  readonly #containers: Promise<Container>[] = [];
  readonly #removeExitHandler: () => void;
  #network?: Promise<unknown>;
  #closed?: Promise<void>;

  private constructor(daemon: Daemon, options: ImageOptions) {
    this.#daemon = daemon;
    this.signal = AbortSignal.any([
      this.#abortController.signal,
      ...(options.signal ? [options.signal] : []),
    ]);
    this.#options = { ...options, signal: this.signal };
    this.#removeExitHandler = onExit(() => {
      execaSync(CLEANUP_SCRIPT_URL, [this.#id], { node: true, reject: false, stdio: 'ignore' });
    });
  }

  static async open(options: ImageOptions = {}): Promise<ContainerGroup> {
    return new ContainerGroup(await connectDaemon(), options);
  }

  /** The Docker network that its containers share, unless they name another. */
  get network(): string {
    return `hifun-${this.#id}`;
  }

  /** Starts a server, which is meant to run until the group is closed. */
  async start(spec: ContainerSpec): Promise<Container> {
    const container = await this.#launch(spec);
    void container.ended.then(async (failure) => {
      if (!this.#closed) this.#abortController.abort(failure ?? (await container.createError('was stopped')));
    });
    return container;
  }

  /** Runs a container to completion, and throws unless its exit code is 0. */
  async run(spec: ContainerSpec): Promise<Container> {
    const container = await this.#launch(spec);
    const failure = await raceWithAbort(container.ended, this.signal);
    if (failure) throw failure;
    return container;
  }

  /** Returns the cause of a server's exit if one is detected within EXIT_DETECTION_TIMEOUT_MS, or else `error`. */
  async resolveErrorCause(error: unknown): Promise<unknown> {
    await setTimeout(EXIT_DETECTION_TIMEOUT_MS, undefined, { signal: this.signal }).catch(() => {});
    return this.signal.aborted ? this.signal.reason : error;
  }

  close(): Promise<void> {
    this.#closed ??= this.#removeResources();
    return this.#closed;
  }

  #launch(spec: ContainerSpec): Promise<Container> {
    const container = this.#createContainer(spec);
    this.#containers.push(container);
    return container;
  }

  async #createContainer(spec: ContainerSpec): Promise<Container> {
    const { docker } = this.#daemon;
    const { reference, digest } = await ensureImage(docker, spec.image, this.#options);
    this.images.set(reference, digest);
    this.signal.throwIfAborted();
    this.#options.onProgress?.(`starting ${spec.name}`);
    const Labels = createOwnerLabels(this.#id);
    try {
      if (spec.network === undefined) {
        this.#network ??= docker.createNetwork({ Name: this.network, Labels });
        await this.#network;
      }
      const options = buildCreateOptions(spec, spec.network ?? this.network, this.#daemon);
      const name = `${this.network}-${spec.name}`;
      const handle = await docker.createContainer({ ...options, name, Image: reference, Labels });
      if (spec.user === 'caller')
        await handle.putArchive(createPasswdArchive(this.#daemon), { path: '/etc' });
      await handle.start();
      const redact = (text: string): string =>
        [this.password, ...(spec.secrets ?? [])].reduce(
          (redactedText, secret) => redactedText.replaceAll(secret, '<password>'),
          text,
        );
      return new Container(handle, spec, { signal: this.signal, redact });
    } catch (cause) {
      const reason = `the container ${spec.name} did not start: ${getErrorMessage(cause).trim()}`;
      throw new HifunError('container_failed', reason, { cause });
    }
  }

  async #removeResources(): Promise<void> {
    this.#abortController.abort(new HifunError('container_failed', 'the containers have been removed'));
    for (const launchResult of await Promise.allSettled(this.#containers)) {
      if (launchResult.status === 'fulfilled')
        this.logs.set(launchResult.value.name, await launchResult.value.readLog());
    }
    this.#removeExitHandler();
    try {
      await removeManagedResources(await listManagedResources(this.#daemon.docker, this.#id));
    } catch (cause) {
      const suggestion = 'Run `hifun clean` once Docker answers again.';
      throw new HifunError('no_docker', `cannot remove the containers (${getErrorMessage(cause)})`, {
        suggestion,
        cause,
      });
    }
  }
}

/** Runs `work` with a group of containers, and removes them whether it succeeds or throws. */
export async function withContainers<Result>(
  work: (containers: ContainerGroup) => Promise<Result>,
  options?: ImageOptions,
): Promise<Result> {
  const containers = await ContainerGroup.open(options);
  try {
    return await work(containers);
  } finally {
    await containers.close();
  }
}
