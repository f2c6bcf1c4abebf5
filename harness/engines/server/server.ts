import type { Dataset } from '../../catalog/dataset.ts';
import type { Resources } from '../../common/resources.ts';
import type { ContainerGroup } from '../../docker/group.ts';
import type { Image } from '../../docker/images.ts';

export type ServerSettings = Readonly<Record<string, unknown>>;

export interface StartContext {
  /** Its `password` is the one that the server must ask for. */
  readonly containers: ContainerGroup;
  /** The one dataset that this server will hold. */
  readonly dataset: Dataset;
  readonly resources: Resources;
  /** Checked, with defaults filled in. */
  readonly settings: ServerSettings;
}

/** The program behind an engine that does not run in this process. Importing one loads no driver. */
export interface ServerDefinition {
  /** Names its settings in a manifest, and the variables HIFUN_NAME_ADDRESS and HIFUN_NAME_PASSWORD. */
  readonly name: string;
  readonly image: Image;
  /** A JSON schema of the engine's settings, from `serverSettings`. */
  readonly settings: object;
  /** Starts it in containers, waits until a real query answers, and returns its address. */
  start(context: StartContext): Promise<string>;
}

/** The schema of a server's settings: `address`, which is a URL with one of `schemes`, and `properties`. */
export function createServerSettingsSchema(
  name: string,
  schemes: readonly string[],
  properties: object = {},
): object {
  const address = {
    description: 'A server that is already running. Its password comes from the environment.',
    type: 'string',
    // Neither `user:password@` nor `?password=` fits, so a manifest cannot hold a password.
    pattern: `^(${schemes.join('|').replaceAll('+', '\\+')})://([^:@/]+@)?[^@?]+(\\?(?!.*pass)[^@%]*)?$`,
    patternErrorMessage: `must be a URL such as ${schemes[0]}://HOST:PORT, without the password, which comes from ${getEnvironmentVariableName(name, 'PASSWORD')}`,
  };
  return { type: 'object', additionalProperties: false, properties: { address, ...properties } };
}

export function getEnvironmentVariableName(server: string, suffix: 'ADDRESS' | 'PASSWORD'): string {
  return `HIFUN_${server.toUpperCase()}_${suffix}`;
}

/** Merges the settings under the name of `server` with those under `engine`, which take precedence. */
export function mergeEngineSettings(
  engine: string,
  server: ServerDefinition | undefined,
  settingsByName: Readonly<Record<string, ServerSettings | undefined>> = {},
): ServerSettings | undefined {
  return server ? { ...settingsByName[server.name], ...settingsByName[engine] } : settingsByName[engine];
}
