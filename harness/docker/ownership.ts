import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import type Docker from 'dockerode';
import { isProcessAlive } from '../common/is-process-alive.ts';

const GROUP_LABEL = 'hifun-bench.group';
const HOST_LABEL = 'hifun-bench.host';
const PROCESS_LABEL = 'hifun-bench.process';

type Labels = Readonly<Record<string, string>>;

/** A container or a network that the harness created. */
export interface ManagedResource {
  readonly kind: 'container' | 'network';
  readonly name: string;
  readonly group: string;
  /** The status of the creating process: `elsewhere` if it is on another host or in another PID namespace. */
  readonly owner: 'alive' | 'gone' | 'elsewhere';
  remove(): Promise<void>;
}

export function createOwnerLabels(group: string): Labels {
  return {
    [GROUP_LABEL]: group,
    [HOST_LABEL]: getHostKey(),
    [PROCESS_LABEL]: `${process.pid} ${getProcessStartTime(process.pid)}`,
  };
}

/** Containers come first, as a network can only be removed once it is empty. */
export async function listManagedResources(docker: Docker, group?: string): Promise<ManagedResource[]> {
  const filters = { label: [group ? `${GROUP_LABEL}=${group}` : GROUP_LABEL] };
  const [containers, networks] = await Promise.all([
    docker.listContainers({ all: true, filters }),
    docker.listNetworks({ filters }),
  ]);
  const createResource = (
    kind: ManagedResource['kind'],
    name: string,
    labels: Labels,
    remove: () => Promise<unknown>,
  ): ManagedResource => ({
    kind,
    name,
    group: labels[GROUP_LABEL],
    owner: getOwnerStatus(labels),
    remove: () => remove().then(() => {}, ignoreAlreadyRemoved),
  });
  return [
    ...containers.map(({ Id, Names, Labels }) =>
      createResource('container', Names[0]?.slice(1) ?? Id, Labels, () =>
        docker.getContainer(Id).remove({ force: true, v: true }),
      ),
    ),
    ...networks.map(({ Id, Name, Labels = {} }) =>
      createResource('network', Name, Labels, () => docker.getNetwork(Id).remove()),
    ),
  ];
}

export async function removeManagedResources(resources: readonly ManagedResource[]): Promise<void> {
  for (const requestedKind of ['container', 'network'])
    await Promise.all(
      resources.filter(({ kind }) => kind === requestedKind).map((resource) => resource.remove()),
    );
}

/** Rethrows `error` unless another process has removed the resource or is removing it. */
function ignoreAlreadyRemoved(error: Error & { statusCode?: number }): void {
  if (error.statusCode !== 404 && !/already in progress/.test(error.message)) throw error;
}

function getOwnerStatus(labels: Labels): ManagedResource['owner'] {
  if (labels[HOST_LABEL] !== getHostKey()) return 'elsewhere';
  const [pid, startTime] = (labels[PROCESS_LABEL] ?? '').split(' ');
  return isProcessAlive(Number(pid)) && [startTime, 'unknown'].includes(getProcessStartTime(Number(pid)))
    ? 'alive'
    : 'gone';
}

/** Identifies the host and PID namespace, within which a PID is valid. */
function getHostKey(): string {
  return process.platform === 'linux' ? `${hostname()} ${readlinkSync('/proc/self/ns/pid')}` : hostname();
}

/** On Linux, the start time distinguishes a live process from a zombie and from a later one that reuses `pid`. */
function getProcessStartTime(pid: number): string {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
    return fields[0] === 'Z' ? 'ended' : fields[19];
  } catch {
    return 'unknown';
  }
}
