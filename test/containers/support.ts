import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { connectDaemon } from '../../harness/docker/daemon.ts';

export const SMALL_RESOURCES = { threads: 1, memoryBytes: 256 * 2 ** 20 };

/** The containers and networks that a process has made and that still exist. */
export async function listDockerResources(pid = process.pid) {
  const { docker } = await connectDaemon();
  const isOwn = ({ Labels }: { Labels?: Record<string, string> }) =>
    Labels?.['hifun-bench.process']?.startsWith(`${pid} `);
  const containers = (await docker.listContainers({ all: true })).filter(isOwn);
  return { docker, containers, networks: (await docker.listNetworks()).filter(isOwn) };
}

export async function assertNoDockerResources(pid = process.pid) {
  const { containers, networks } = await listDockerResources(pid);
  assert.deepEqual([...containers.map(({ Names }) => Names[0]), ...networks.map(({ Name }) => Name)], []);
}

export async function waitUntilRunning(pid: number | undefined) {
  while (!(await listDockerResources(pid)).containers.some(({ State }) => State === 'running'))
    await setTimeout(100);
}

/** Runs `work` with some environment variables changed. */
export async function withEnvironment<Result>(changes: Record<string, string>, work: () => Promise<Result>) {
  const originalEnvironment = { ...process.env };
  Object.assign(process.env, changes);
  try {
    return await work();
  } finally {
    for (const name in changes) delete process.env[name];
    Object.assign(process.env, originalEnvironment);
  }
}
