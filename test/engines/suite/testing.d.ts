import type { EngineOptions } from 'hifun-bench';

export interface SuiteOptions extends Partial<EngineOptions> {
  /** The maximum fraction of the plans that the engine may decline. A wrong result is never allowed. */
  readonly maxUnsupportedFraction?: number;
  /** The same for the queries on extreme values. */
  readonly maxDeclinedEdgeCaseFraction?: number;
  readonly randomQueries?: number;
  /** For a slow engine: runs only every nth fixed case. */
  readonly caseStride?: number;
}

/** Defines Mocha tests of `engine`, which `plugin` (a path or a package name) defines. */
export function definePluginEngineSuite(plugin: string, engine: string, options?: SuiteOptions): void;
