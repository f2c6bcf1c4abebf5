import type { Resources } from '../../common/resources.ts';
import type { EngineChoice } from '../../router/profile.ts';
import type { ParameterFiles } from '../workload/query-files.ts';
import type { Protocol } from './protocol-settings.ts';

export type Settings = Readonly<Record<string, unknown>>;

/** A strategy or a study, with the manifest's settings for it. */
export interface ConfiguredComponent {
  readonly name: string;
  readonly settings: Settings;
}

export interface DatasetEntry {
  /** Unique in the manifest. A dataset at several scales gives `NAME@SCALE` for each. */
  readonly name: string;
  /** The name without the scale. */
  readonly family: string;
  /** A shipped dataset's name, a descriptor file or a generator's output directory. */
  readonly source: string;
  readonly parameters: Settings & { readonly scale?: number };
  /** Template files. */
  readonly templates: readonly string[];
  /** Files of queries. Each query counts as one template. */
  readonly queries: readonly string[];
  /** By query name. Absent if `queries` has no Cypher or SQL file. */
  readonly parameterFiles?: ParameterFiles;
  /** Files of native baselines. */
  readonly native?: readonly string[];
  readonly workload: Settings;
}

export interface PluginEngineTraits {
  /** The plug-in engines with `supportsPartialPushdown`, stored so that scoring a run needs no plug-in. */
  readonly partialPushdownPlugins?: readonly string[];
}

/** A manifest with its profile applied, its defaults filled in and its shorthands expanded. */
export interface Manifest {
  readonly name: string;
  readonly description: string;
  readonly seed: number;
  readonly engines: EngineChoice & {
    readonly settings: Readonly<Record<string, Settings>>;
  } & PluginEngineTraits;
  readonly resources: Resources;
  readonly datasets: readonly DatasetEntry[];
  readonly protocol: Protocol;
  readonly strategies: readonly ConfiguredComponent[];
  readonly studies: readonly ConfiguredComponent[];
  /** Unvalidated here; the studies layer validates and evaluates them. */
  readonly claims: readonly Settings[];
}
