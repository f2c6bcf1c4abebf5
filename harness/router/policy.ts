import { InputError } from '../common/errors.ts';
import { createStrategy, loadDefaultStrategy, readModel } from './model.ts';
import type { EngineChoice } from './profile.ts';
import { loadRegistry, type Registry } from './registry.ts';
import type { Strategy } from './strategies/strategy.ts';

export interface PolicyOptions {
  /** Runs every query whole on this engine. */
  readonly engine?: string;
  /** `learned_cost` unless `model` names another. */
  readonly strategy?: string;
  /** A model file from a run's models/ directory, used instead of the shipped model. */
  readonly model?: string;
  /** The engines that the strategy chooses among, the SQL engine first. */
  readonly engines?: readonly string[];
  /** Plug-ins to load: paths of ES modules, or names of npm packages. */
  readonly plugins?: readonly string[];
}

/** One engine for everything, or a strategy that routes. */
export type Policy = { readonly engines: EngineChoice; readonly registry?: Registry } & (
  | { readonly engine: string }
  | { readonly engine?: undefined; readonly strategy: Strategy; readonly strategyName: string }
);

const DEFAULT_STRATEGY = 'learned_cost';
/** LadybugDB is opt-in, because its load time rarely pays off when `adjacency` is available. */
const DEFAULT_ENGINES: EngineChoice = { sql: 'duckdb', graph: ['adjacency'] };
/** The pair on which the shipped classifiers are trained. */
const CLASSIFIER_ENGINES: EngineChoice = { sql: 'duckdb', graph: ['ladybug'] };

/** With `oneOff`, no time is spent on calibrating a shipped model. */
export async function resolvePolicy(options: PolicyOptions, oneOff = false): Promise<Policy> {
  const { engine, strategy, model, engines, plugins } = options;
  const registry = await loadRegistry(plugins);
  if (engine !== undefined) {
    if (strategy ?? model ?? engines)
      throw new InputError(
        'invalid',
        'the option "engine" cannot be combined with "strategy", "model" or "engines"',
      );
    registry.getEngine(engine);
    return { registry, engine, engines: { sql: engine, graph: [] } };
  }
  const requestedEngines = engines && parseEngineChoice(engines, registry);
  if (model === undefined) {
    const strategyName = strategy ?? DEFAULT_STRATEGY;
    const defaultEngines =
      strategyName === DEFAULT_STRATEGY || strategyName === 'adaptive' ? DEFAULT_ENGINES : CLASSIFIER_ENGINES;
    return {
      registry,
      strategyName,
      strategy: await loadDefaultStrategy(strategyName, registry, oneOff),
      engines: requestedEngines ?? defaultEngines,
    };
  }
  const storedModel = await readModel(model, registry);
  if (strategy !== undefined && strategy !== storedModel.strategy) {
    throw new InputError('invalid', `the model's strategy is ${storedModel.strategy}, not ${strategy}`, {
      place: { file: model },
    });
  }
  return {
    registry,
    strategyName: storedModel.strategy,
    strategy: createStrategy(storedModel, registry),
    engines: requestedEngines ?? storedModel.engines,
  };
}

function parseEngineChoice([sql, ...graph]: readonly string[], registry: Registry): EngineChoice {
  if (registry.getEngine(sql).role !== 'sql' || graph.length === 0) {
    throw new InputError(
      'invalid',
      'the engines must be an SQL engine followed by at least one other engine',
      {
        suggestion: 'For example: duckdb,adjacency.',
      },
    );
  }
  return { sql, graph };
}
