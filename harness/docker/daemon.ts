import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type Docker from 'dockerode';
import { getErrorMessage, HifunError } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';

// Node's type declarations omit WebAssembly.
declare const WebAssembly: { Memory: new (descriptor: { initial: number }) => unknown };

const INFO_TIMEOUT_MS = 30_000;
const SOCKET = /^(?:unix|npipe):\/\/(.+)/;
const LOOPBACK = /^(?:\w+:\/\/)?(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?\/?$/;

export interface Daemon {
  readonly docker: Docker;
  readonly version: string;
  readonly cores: number;
  readonly memoryBytes: number;
  /** Whether root inside a container maps to the calling user. */
  readonly isRootless: boolean;
}

/** Resolves like the `docker` command: DOCKER_HOST, then the active context. Undefined means the default socket. */
export async function resolveDaemonAddress(env = process.env): Promise<string | undefined> {
  if (env.DOCKER_HOST) return env.DOCKER_HOST;
  const configDirectory = env.DOCKER_CONFIG || join(homedir(), '.docker');
  const config = await readFile(join(configDirectory, 'config.json'), 'utf8').catch(() => '');
  const context: string = env.DOCKER_CONTEXT || JSON.parse(config.trim() || '{}').currentContext || 'default';
  if (context === 'default') return undefined;
  const file = join(configDirectory, 'contexts', 'meta', sha256(context), 'meta.json');
  const meta = await readFile(file, 'utf8').catch((cause: unknown) => {
    const suggestion = '`docker context ls` lists those that exist.';
    throw new HifunError('no_docker', `the Docker context "${context}" does not exist`, {
      suggestion,
      cause,
    });
  });
  return JSON.parse(meta).Endpoints.docker.Host;
}

export async function connectDaemon(): Promise<Daemon> {
  const address = await resolveDaemonAddress();
  const docker = await createDockerClient(address);
  try {
    // The type declarations omit `abortSignal`.
    const fetchInfo = docker.info as (options: object) => Promise<unknown>;
    const info = (await fetchInfo.call(docker, {
      abortSignal: AbortSignal.timeout(INFO_TIMEOUT_MS),
    })) as DaemonInfo;
    const isRootless = info.SecurityOptions?.includes('name=rootless') ?? false;
    return { docker, version: info.ServerVersion, cores: info.NCPU, memoryBytes: info.MemTotal, isRootless };
  } catch (cause) {
    const suggestion =
      (cause as NodeJS.ErrnoException).code === 'EACCES'
        ? 'Join the group "docker" and log in again, or use rootless Docker.'
        : 'Install or start Docker (https://docs.docker.com/get-docker/), or set DOCKER_HOST.';
    const reason = `no Docker daemon answers at ${address ?? 'the usual socket'} (${getErrorMessage(cause)})`;
    throw new HifunError('no_docker', reason, { suggestion, cause });
  }
}

interface DaemonInfo {
  readonly ServerVersion: string;
  readonly NCPU: number;
  readonly MemTotal: number;
  readonly SecurityOptions?: readonly string[];
}

async function createDockerClient(address: string | undefined): Promise<Docker> {
  const Docker = await importDockerClient();
  if (address === undefined) return new Docker();
  const socketPath = SOCKET.exec(address)?.[1];
  if (socketPath) return new Docker({ socketPath });
  if (!LOOPBACK.test(address)) {
    const reason = `the Docker daemon at ${address} is on another machine, so its ports and mounts are inaccessible`;
    const suggestion = "Run hifun there, or start the servers yourself and give each engine's address.";
    throw new HifunError('no_docker', reason, { suggestion });
  }
  const { hostname, port } = new URL(address.includes('//') ? address : `tcp://${address}`);
  return new Docker({ host: hostname, port });
}

/** dockerode instantiates WebAssembly on import, and crashes the process unless it can reserve 10 GB of addresses. */
async function importDockerClient(): Promise<typeof Docker> {
  try {
    new WebAssembly.Memory({ initial: 1 });
  } catch (cause) {
    const reason = 'the Docker client cannot reserve its 10 GB of address space';
    throw new HifunError('no_docker', reason, { suggestion: 'Raise `ulimit -v`.', cause });
  }
  return (await import('dockerode')).default;
}
