import { createUnknownNameError } from '../common/errors.ts';
import type { EngineDefinition } from '../engines/engine.ts';
import { ENGINES } from '../engines/registry.ts';
import { getPluginDefinitions, type LoadedPlugin } from './plugins/plugin.ts';
import { STRATEGIES } from './strategies/registry.ts';
import type { StrategyDefinition } from './strategies/strategy.ts';

/** The built-in definitions and those of some plug-ins, by name. It is built once at start, and passed down. */
export class Registry {
  readonly plugins: readonly LoadedPlugin[];
  readonly engines: Readonly<Record<string, EngineDefinition>>;
  readonly strategies: Readonly<Record<string, StrategyDefinition>>;

  /** The names in `plugins` must be unique, which `checkPluginNames` ensures. */
  constructor(plugins: readonly LoadedPlugin[]) {
    this.plugins = plugins;
    this.engines = { ...ENGINES, ...getPluginDefinitions('engines', plugins) };
    this.strategies = { ...STRATEGIES, ...getPluginDefinitions('strategies', plugins) };
  }

  getEngine(name: string): EngineDefinition {
    if (Object.hasOwn(this.engines, name)) return this.engines[name];
    throw createUnknownNameError('engine', name, Object.keys(this.engines));
  }

  getStrategy(name: string): StrategyDefinition {
    if (Object.hasOwn(this.strategies, name)) return this.strategies[name];
    throw createUnknownNameError('strategy', name, Object.keys(this.strategies));
  }

  /** The strategies that have a model, unlike fixed rules. */
  listTrainedStrategies(): string[] {
    return Object.keys(this.strategies).filter((name) => this.strategies[name].train !== undefined);
  }
}

export const BUILT_IN_REGISTRY = new Registry([]);

/** Loads `plugins`, which are paths of ES modules or names of npm packages. */
export async function loadRegistry(plugins: readonly string[] = []): Promise<Registry> {
  if (plugins.length === 0) return BUILT_IN_REGISTRY;
  return new Registry(await (await import('./plugins/load.ts')).loadPlugins(plugins));
}
