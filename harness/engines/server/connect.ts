import type { Dataset } from '../../catalog/dataset.ts';
import { type Path, validateDocument } from '../../common/document.ts';
import { getErrorMessage, HifunError, InputError, type Place } from '../../common/errors.ts';
import type { EngineOptions } from '../engine.ts';
import { getEnvironmentVariableName, type ServerDefinition, type ServerSettings } from './server.ts';

export interface Endpoint {
  readonly address: string;
  readonly password?: string;
  /**
   * Whether the harness started it for this dataset. On any other server, modify only objects that the harness created.
   */
  readonly isOwn: boolean;
  /** How long a workflow waited for it to start. */
  readonly startMs?: number;
}

/** A server that an engine may use until it calls `release`. */
export interface ServerHandle extends Endpoint {
  /** Checked, with defaults filled in. */
  readonly settings: ServerSettings;
  /** Returns the error to throw for a failed connection, with the container's exit status if it has stopped. */
  wrapConnectionError(error: unknown): Promise<unknown>;
  /** Removes the containers, if they were started for this engine. */
  release(): Promise<void>;
}

/** The settings with their defaults, and with the environment's address if they give none. */
export async function resolveServerSettings(
  { name, settings: schema }: ServerDefinition,
  userSettings: ServerSettings = {},
): Promise<ServerSettings> {
  const address = userSettings.address ?? process.env[getEnvironmentVariableName(name, 'ADDRESS')];
  const content = structuredClone({ ...userSettings, ...(address ? { address } : {}) });
  const getLocation = ([key]: Path): Place => ({
    within:
      key === 'address' && !userSettings.address
        ? getEnvironmentVariableName(name, 'ADDRESS')
        : `the settings of ${name}`,
  });
  await validateDocument({ content, getLocation }, schema);
  return content;
}

/**
 * Runs `open` with the server that a workflow has started (`settings.started`), or the one at the given address,
 * or else a new one. If `open` fails, the server is released.
 */
export async function connectToServer<Opened>(
  server: ServerDefinition,
  dataset: Dataset,
  options: EngineOptions,
  open: (handle: ServerHandle) => Promise<Opened>,
): Promise<Opened> {
  const handle = await acquireServer(server, dataset, options);
  try {
    return await open(handle);
  } catch (error) {
    const wrappedError = error instanceof HifunError ? error : await handle.wrapConnectionError(error);
    await handle.release();
    throw wrappedError;
  }
}

async function acquireServer(
  server: ServerDefinition,
  dataset: Dataset,
  options: EngineOptions,
): Promise<ServerHandle> {
  const { started, ...userSettings } = options.settings ?? {};
  const settings = await resolveServerSettings(server, userSettings);
  const createConnectionError = ({ address, password, isOwn }: Endpoint, error: unknown): HifunError => {
    const cause = getErrorMessage(error) || String((error as NodeJS.ErrnoException).code);
    const reason = `${server.name}${isOwn ? '' : ` at ${address}`}: ${password ? cause.replaceAll(password, '<password>') : cause}`;
    if (isOwn || !/password|auth/i.test(cause)) return new HifunError('engine_failed', reason);
    const suggestion = `The password comes from ${getEnvironmentVariableName(server.name, 'PASSWORD')}.`;
    return new InputError('engine_failed', reason, { suggestion });
  };

  if (started || settings.address) {
    const password = process.env[getEnvironmentVariableName(server.name, 'PASSWORD')];
    const endpoint = (started as Endpoint) ?? { address: settings.address, password, isOwn: false };
    return {
      ...endpoint,
      settings,
      wrapConnectionError: async (error) => createConnectionError(endpoint, error),
      release: async () => {},
    };
  }

  const containers = await (await import('../../docker/group.ts')).ContainerGroup.open({
    onProgress: createPullProgressReporter(),
  });
  try {
    const address = await server.start({ containers, dataset, resources: options.resources, settings });
    const endpoint = { address, password: containers.password, isOwn: true };
    const wrapConnectionError = (error: unknown): Promise<unknown> =>
      containers.resolveErrorCause(createConnectionError(endpoint, error));
    return { ...endpoint, settings, wrapConnectionError, release: () => containers.close() };
  } catch (error) {
    await containers.close();
    throw error;
  }
}

/** A first pull takes minutes, which must not look like a hang. */
function createPullProgressReporter(): (message: string) => void {
  let nextReportTime = 0;
  return (message) => {
    if (message.startsWith('starting') || performance.now() < nextReportTime) return;
    nextReportTime = performance.now() + 5000;
    process.stderr.write(`${message}\n`);
  };
}
