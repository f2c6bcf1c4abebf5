import type { ContainerCreateOptions } from 'dockerode';
import { Header } from 'tar/header';
import type { Resources } from '../common/resources.ts';
import type { Daemon } from './daemon.ts';
import type { Image } from './images.ts';

const TAR_BLOCK_BYTES = 512;

export interface Mount {
  /** An absolute path on this machine, which must exist. */
  readonly source: string;
  readonly target: string;
  readonly writable?: boolean;
}

export interface ContainerSpec {
  /** Unique in its group. It names the log, and is the host name on the group's network. */
  readonly name: string;
  readonly image: Image;
  readonly command?: readonly string[];
  readonly entrypoint?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** Values of `env`, other than the group's password, to redact from the container's log. */
  readonly secrets?: readonly string[];
  /** Each is published on 127.0.0.1, at a free port. */
  readonly ports?: readonly number[];
  readonly mounts?: readonly Mount[];
  /** The limits on CPU and memory. There is no swap. */
  readonly resources: Resources;
  /** With `caller`, the files that the container writes belong to the calling user. The default is the image's user. */
  readonly user?: 'caller' | 'root';
  /** A Docker network's name, such as `none`. The default is one that only the group's containers share. */
  readonly network?: string;
}

export function buildCreateOptions(
  spec: ContainerSpec,
  network: string,
  daemon: Daemon,
): ContainerCreateOptions {
  const { threads, memoryBytes } = spec.resources;
  const ports = (spec.ports ?? []).map((port) => `${port}/tcp`);
  const isGroupNetwork = spec.network === undefined;
  return {
    Cmd: spec.command && [...spec.command],
    Entrypoint: spec.entrypoint && [...spec.entrypoint],
    Env: Object.entries(spec.env ?? {}).map(([name, value]) => `${name}=${value}`),
    User: spec.user && (spec.user === 'root' ? '0:0' : getCallerUserSpec(daemon)),
    Hostname: isGroupNetwork ? spec.name : undefined,
    ExposedPorts: Object.fromEntries(ports.map((port) => [port, {}])),
    NetworkingConfig: isGroupNetwork
      ? { EndpointsConfig: { [network]: { Aliases: [spec.name] } } }
      : undefined,
    HostConfig: {
      NetworkMode: network,
      PortBindings: Object.fromEntries(ports.map((port) => [port, [{ HostIp: '127.0.0.1', HostPort: '' }]])),
      Mounts: spec.mounts?.map(({ source, target, writable }) => ({
        Type: 'bind',
        Source: source,
        Target: target,
        ReadOnly: !writable,
      })),
      NanoCpus: Math.round(Math.min(threads, daemon.cores) * 1e9),
      Memory: memoryBytes,
      MemorySwap: memoryBytes,
      // PostgreSQL's parallel joins outgrow the default of 64 MB. It counts against the memory limit.
      ShmSize: memoryBytes,
      SecurityOpt: ['no-new-privileges'],
      LogConfig: { Type: 'json-file', Config: { 'max-size': '20m', 'max-file': '2' } },
    },
  };
}

/** A tar archive with an /etc/passwd that names the calling user. Hadoop and others fail without a user name. */
export function createPasswdArchive(daemon: Daemon): Buffer {
  const accounts = `root:x:0:0::/root:/bin/sh\nhifun:x:${getCallerUserSpec(daemon)}::/tmp:/bin/sh\n`;
  const archive = Buffer.alloc(4 * TAR_BLOCK_BYTES);
  new Header({ path: 'passwd', type: 'File', mode: 0o644, size: accounts.length }).encode(archive);
  archive.write(accounts, TAR_BLOCK_BYTES);
  return archive;
}

function getCallerUserSpec({ isRootless }: Daemon): string {
  return isRootless ? '0:0' : `${process.getuid?.() ?? 0}:${process.getgid?.() ?? 0}`;
}
