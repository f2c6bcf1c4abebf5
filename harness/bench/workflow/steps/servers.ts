import { mkdir } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import { InputError } from '../../../common/errors.ts';
import { resolveCachePath } from '../../../common/paths.ts';
import type { ContainerGroup } from '../../../docker/group.ts';
import { type Endpoint, resolveServerSettings } from '../../../engines/server/connect.ts';
import {
  mergeEngineSettings,
  type ServerDefinition,
  type ServerSettings,
} from '../../../engines/server/server.ts';
import { readMemo, writeMemo } from '../../../ingest/cache-entries.ts';
import type { DatasetEntry, Manifest } from '../../measure/manifest.ts';
import { listEngineNames } from '../../measure/schedules.ts';
import { scrubPaths } from '../../measure/scrub.ts';
import {
  CACHED_FORECAST,
  type Forecast,
  type PreparedDataset,
  type RunState,
  type Step,
  type StepContext,
} from './step.ts';

interface RequiredServer {
  readonly server: ServerDefinition;
  readonly settings: ServerSettings;
}

/** The servers that a manifest's engines need, by name. */
async function listServers({
  manifest: { engines },
  registry,
}: RunState): Promise<Map<string, RequiredServer>> {
  const requiredServers = new Map<string, RequiredServer>();
  for (const engine of listEngineNames(engines)) {
    const { server } = registry.getEngine(engine);
    if (!server) continue;
    const settings = await resolveServerSettings(
      server,
      mergeEngineSettings(engine, server, engines.settings),
    );
    if (
      requiredServers.has(server.name) &&
      !isDeepStrictEqual(settings, requiredServers.get(server.name)?.settings)
    )
      throw new InputError(
        'invalid',
        `${engine} shares the server ${server.name}: put its settings under that name`,
      );
    requiredServers.set(server.name, { server, settings });
  }
  return requiredServers;
}

/** The required servers that have no configured `address`. */
async function listServersToStart(state: RunState): Promise<Map<string, RequiredServer>> {
  return new Map([...(await listServers(state))].filter(([, { settings }]) => !settings.address));
}

/**
 * For a cache key: each server's settings with its address, and for one that the harness starts, the daemon and
 * the image. The image's digest is known once the steps of `createImageSteps` have run.
 */
export async function describeServers(state: RunState): Promise<unknown[]> {
  const { images } = state;
  const descriptions = [...(await listServers(state))].map(async ([name, { server, settings }]) => {
    if (settings.address) return [name, settings];
    const { resolveDaemonAddress } = await import('../../../docker/daemon.ts');
    const reference = await (await import('../../../docker/images.ts')).getImageReference(server.image);
    return [name, settings, await resolveDaemonAddress(), reference, images.get(reference)];
  });
  return Promise.all(descriptions);
}

/** Pulls or builds the servers' images, so that a missing daemon or image is found before any data is made. */
export function createImageSteps(state: RunState): Step[] {
  const { manifest, measuresRouter, images } = state;
  if (
    !measuresRouter ||
    !listEngineNames(manifest.engines).some((engine) => state.registry.getEngine(engine).server)
  )
    return [];
  const forecast = async (): Promise<Forecast> => {
    const detail = 'and the download of any that Docker lacks';
    return (await listServersToStart(state)).size > 0
      ? { cached: false, expectedMs: 1000, detail }
      : CACHED_FORECAST;
  };
  const run = async ({ signal, progress }: StepContext): Promise<string> => {
    const requiredServers = [...(await listServersToStart(state)).values()];
    if (requiredServers.length === 0) return 'every server has an address';
    const { docker } = await (await import('../../../docker/daemon.ts')).connectDaemon();
    const { ensureImage } = await import('../../../docker/images.ts');
    for (const { server } of requiredServers) {
      const { reference, digest } = await ensureImage(docker, server.image, { signal, onProgress: progress });
      images.set(reference, digest);
    }
    return [...images.keys()].join(', ');
  };
  return [{ title: 'Fetch the images', forecast, run }];
}

/**
 * Runs `callback` while the servers for one dataset are up. They belong to this process, so they outlive a worker
 * that is replaced. `callback` gets the manifest with their addresses and passwords, which must not be stored, and a
 * signal that also aborts when a server exits.
 */
export async function withServers<Result>(
  state: RunState,
  entry: DatasetEntry,
  { signal, progress }: StepContext,
  callback: (manifest: Manifest, signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const { manifest } = state;
  const { dataset } = state.prepared.get(entry) as PreparedDataset;
  const requiredServers = await listServersToStart(state);
  if (requiredServers.size === 0) return callback(manifest, signal);
  const { ContainerGroup } = await import('../../../docker/group.ts');
  const containers = await ContainerGroup.open({ signal, onProgress: progress });
  try {
    const engineSettings = { ...manifest.engines.settings };
    for (const { server, settings } of requiredServers.values()) {
      const startTime = performance.now();
      const address = await server.start({ containers, dataset, resources: manifest.resources, settings });
      const endpoint: Endpoint = {
        address,
        password: containers.password,
        isOwn: true,
        startMs: performance.now() - startTime,
      };
      engineSettings[server.name] = { ...engineSettings[server.name], started: endpoint };
    }
    return await callback(
      { ...manifest, engines: { ...manifest.engines, settings: engineSettings } },
      containers.signal,
    );
  } catch (error) {
    throw error instanceof InputError ? error : await containers.resolveErrorCause(error);
  } finally {
    await containers.close();
    await saveContainerLogs(state, entry.name, containers);
  }
}

/** A failed run writes no output directory, so the latest logs are also stored in the cache. */
async function saveContainerLogs(state: RunState, dataset: string, { logs }: ContainerGroup): Promise<void> {
  await mkdir(resolveCachePath('logs'), { recursive: true });
  for (const [container, log] of logs) {
    const file = `${dataset}.${container}.log`;
    state.logs.set(file, scrubPaths(log));
    await writeFileAtomic(resolveCachePath('logs', file), log);
  }
}

/** The versions and logs of started servers. Cached, so that a measured dataset needs no server start or import. */
interface ServerSession {
  readonly versions: readonly string[];
  readonly logs: readonly (readonly [string, string])[];
}

export async function saveServerSession(
  state: RunState,
  entry: DatasetEntry,
  versions: readonly string[],
): Promise<void> {
  const logs = [...state.logs].filter(([file]) => file.startsWith(`${entry.name}.`));
  await writeMemo(getSessionKey(state, entry), { versions, logs } satisfies ServerSession);
}

/** Undefined if the images do not determine the versions, as with an externally managed server or cluster. */
export async function loadServerSession(
  state: RunState,
  entry: DatasetEntry,
): Promise<ServerSession | undefined> {
  const managedServers = await listServersToStart(state);
  const isManagedByHarness = (engine: string): boolean => {
    const { server } = state.registry.getEngine(engine);
    return !server || (managedServers.has(server.name) && !managedServers.get(server.name)?.settings.master);
  };
  return listEngineNames(state.manifest.engines).every(isManagedByHarness)
    ? readMemo(getSessionKey(state, entry))
    : undefined;
}

function getSessionKey({ manifest, images, prepared, environment }: RunState, entry: DatasetEntry): unknown {
  const { fingerprint } = (prepared.get(entry) as PreparedDataset).dataset;
  return [
    'servers',
    environment.code.measuring,
    [...images],
    manifest.engines,
    manifest.resources,
    entry.name,
    fingerprint,
  ];
}
