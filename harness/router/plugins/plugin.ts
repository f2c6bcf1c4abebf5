import type { EngineDefinition } from '../../engines/engine.ts';
import type { StrategyDefinition } from '../strategies/strategy.ts';

/** The definition type of each kind. Studies belong to a later layer, which narrows their type. */
export interface Definitions {
  readonly strategies: StrategyDefinition;
  readonly engines: EngineDefinition;
  readonly studies: object;
}

export type DefinitionKind = keyof Definitions;
export type DefinitionMaps = {
  readonly [Kind in DefinitionKind]: Readonly<Record<string, Definitions[Kind]>>;
};

/** A plug-in's files, found without executing them. */
export interface PluginSource {
  /** The absolute path of the entry module. */
  readonly file: string;
  /** Present if it was named as an npm package. */
  readonly packageName?: string;
  /** The deepest directory that contains all of `files`. */
  readonly rootDirectory: string;
  /** The SHA-256 of each file, by POSIX path relative to `rootDirectory`. */
  readonly files: Readonly<Record<string, string>>;
  /** The bytes that were hashed, by the same paths. A run stores these, even if a file is edited meanwhile. */
  readonly contents: ReadonlyMap<string, Uint8Array>;
  /** The installed version of each package that the files import. */
  readonly dependencies: Readonly<Record<string, string>>;
  /** The SHA-256 of its only file, or else of `files` as JSON. */
  readonly sha256: string;
  /** Also covers package versions, and the reachable files that a run does not copy. A run does not record it. */
  readonly cacheKey: string;
}

export interface LoadedPlugin extends PluginSource, DefinitionMaps {}

/** The definitions of one kind in `plugins`, by name. */
export function getPluginDefinitions<Kind extends DefinitionKind>(
  kind: Kind,
  plugins: readonly LoadedPlugin[],
): Record<string, Definitions[Kind]> {
  return Object.assign(Object.create(null), ...plugins.map((plugin) => plugin[kind]));
}
