import { inspect } from 'node:util';
import type { Batch } from '../../common/batch.ts';
import { getErrorMessage, HifunError, InputError, suggestName } from '../../common/errors.ts';
import type { Engine, EngineDefinition } from '../../engines/engine.ts';
import type { Strategy, StrategyDefinition } from '../strategies/strategy.ts';
import type { DefinitionKind, DefinitionMaps } from './plugin.ts';

/** Names become file names, dotted setting paths and items of comma-separated lists. */
const DEFINITION_NAME = /^[a-z][\w-]{0,59}$/i;

export const KINDS = {
  strategies: { noun: 'strategy', requiredMethods: ['create'] },
  engines: { noun: 'engine', requiredMethods: ['getUnsupportedReason', 'getStatements', 'open'] },
  studies: { noun: 'study', requiredMethods: ['collect', 'present'] },
} as const;

/** Converts an error thrown by a plug-in's `method` into one that names the plug-in. */
type ErrorWrapper = (method: string, cause: unknown) => unknown;

export function createPluginError(
  file: string,
  reason: string,
  cause?: unknown,
  suggestion?: string,
): InputError {
  return new InputError('bad_plugin', reason, { place: { file }, cause, suggestion });
}

/** Validates the default export of the plug-in at `file`, and wraps its definitions so that their errors name `file`. */
export function parseDefinitions(exported: unknown, file: string): DefinitionMaps {
  if (!isRecord(exported) || Object.keys(exported).length === 0)
    throw createPluginError(file, 'the default export must be an object with strategies, engines or studies');
  for (const key of Object.keys(exported)) {
    if (Object.hasOwn(KINDS, key)) continue;
    const reason = `the default export has the unknown key "${key}"`;
    throw createPluginError(file, reason, undefined, suggestName(key, Object.keys(KINDS)));
  }
  const parseKind = <Definition>(
    kind: DefinitionKind,
    wrap: (definition: Definition, wrapError: ErrorWrapper) => Definition,
  ): Record<string, Definition> => {
    const definitions = exported[kind] ?? {};
    if (!isRecord(definitions)) throw createPluginError(file, `"${kind}" must map names to definitions`);
    const entries = Object.entries(definitions).map(([name, definition]) => {
      const subject = `the ${KINDS[kind].noun} "${name}"`;
      const violation = findViolation(kind, name, definition);
      if (violation) throw createPluginError(file, `${subject} ${violation}`);
      // A HifunError keeps its code, which the router reads to fall back.
      const wrapError: ErrorWrapper = (method, cause) =>
        cause instanceof HifunError || (cause instanceof Error && /^(Abort|Timeout)Error$/.test(cause.name))
          ? cause
          : new HifunError('plugin_failed', `${subject} failed in ${method}: ${getErrorMessage(cause)}`, {
              place: { file },
              cause,
            });
      return [name, wrap(definition as Definition, wrapError)];
    });
    return Object.fromEntries(entries);
  };
  return {
    strategies: parseKind('strategies', wrapStrategyDefinition),
    engines: parseKind('engines', wrapEngineDefinition),
    studies: parseKind<object>('studies', (study, wrapError) => ({
      settings: { type: 'object', additionalProperties: false, properties: {} },
      ...wrapMethods(study, ['describePeers', 'collect', 'present'], wrapError),
    })),
  };
}

function findViolation(kind: DefinitionKind, name: string, definition: unknown): string | undefined {
  if (!DEFINITION_NAME.test(name) || name in Object.prototype)
    return 'needs another name: up to 60 letters, digits, "_" and "-", starting with a letter';
  if (!isRecord(definition)) return 'must be an object';
  const missingMethod = KINDS[kind].requiredMethods.find(
    (method) => typeof definition[method] !== 'function',
  );
  if (missingMethod) return `lacks the function "${missingMethod}"`;
  if (kind === 'engines' && definition.role !== 'sql' && definition.role !== 'graph')
    return 'must have the role "sql" or "graph"';
  return undefined;
}

function wrapStrategyDefinition(definition: StrategyDefinition, wrapError: ErrorWrapper): StrategyDefinition {
  const { create, train, ...fields } = wrapMethods(definition, ['create', 'train'], wrapError);
  return {
    ...fields,
    train:
      train &&
      ((observations, options) => {
        const parameters = train(observations, options);
        if (!(parameters instanceof Promise)) return parameters;
        parameters.catch(() => {});
        throw wrapError('train', 'it returned a promise, and must be synchronous');
      }),
    create(parameters): Strategy {
      const created = create(parameters);
      if (typeof created?.decide !== 'function')
        throw wrapError('create', 'it must return an object with the function "decide"');
      const strategy = wrapMethods(created, ['decide', 'attribute', 'observe'], wrapError);
      return {
        ...strategy,
        decide: (profile, engines) => {
          const decision = strategy.decide(profile, engines);
          const assignment = decision?.assignment;
          const isChoice = (name: string): boolean => name === engines.sql || engines.graph.includes(name);
          if (Array.isArray(assignment) && assignment.length === profile.length && assignment.every(isChoice))
            return decision;
          const expected = `one of ${[engines.sql, ...engines.graph].join(', ')} for each of ${profile.length} fragments`;
          throw wrapError('decide', `"assignment" must have ${expected}, and is ${inspect(assignment)}`);
        },
      };
    },
  };
}

function wrapEngineDefinition(definition: EngineDefinition, wrapError: ErrorWrapper): EngineDefinition {
  const methods = [...KINDS.engines.requiredMethods, 'estimateStartupMs', 'loadCostEstimator'];
  const wrapped = wrapMethods(definition, methods, wrapError);
  return {
    ...wrapped,
    async open(dataset, options): Promise<Engine> {
      const engine = await wrapped.open(dataset, options);
      const { version, execute, close } = engine ?? {};
      if (typeof version !== 'string' || typeof execute !== 'function' || typeof close !== 'function')
        throw wrapError('open', 'it must return a string "version" and the functions "execute" and "close"');
      return {
        ...wrapMethods(engine, ['prepare', 'materialize', 'close'], wrapError),
        version,
        get indexMs(): number | undefined {
          return engine.indexMs;
        },
        async *execute(plan, context): AsyncGenerator<Batch> {
          try {
            for await (const batch of engine.execute(plan, context)) {
              const { vectors, rowCount } = batch;
              if (vectors?.length !== plan.schema.length || vectors.some(({ length }) => length !== rowCount))
                throw new Error(
                  `a batch must have ${plan.schema.length} "vectors" of "rowCount" values each`,
                );
              yield batch;
            }
          } catch (error) {
            throw context.signal?.aborted ? context.signal.reason : wrapError('execute', error);
          }
        },
      };
    },
  };
}

/** A copy of `target` in which those of `methods` that exist throw or reject with `wrapError`'s result. */
function wrapMethods<Target extends object>(
  target: Target,
  methods: readonly string[],
  wrapError: ErrorWrapper,
): Target {
  const copy = { ...target };
  for (const method of methods) {
    const original: unknown = Reflect.get(target, method);
    if (typeof original !== 'function') continue;
    const rethrow = (error: unknown): never => {
      throw wrapError(method, error);
    };
    Reflect.set(copy, method, (...args: unknown[]) => {
      try {
        const result = original.apply(target, args);
        return result instanceof Promise ? result.catch(rethrow) : result;
      } catch (error) {
        return rethrow(error);
      }
    });
  }
  return copy;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
