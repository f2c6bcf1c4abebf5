import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { readText, validateDocument } from '../common/document.ts';
import { getErrorMessage, HifunError, InputError } from '../common/errors.ts';
import { resolvePackagePath } from '../common/paths.ts';
import { formatXgboostJson } from '../learn/booster.ts';
import { loadTimeFactors } from './calibration.ts';
import { computeHistory, createHistoryFiller, fillHeldOutHistory, type History } from './history.ts';
import type { Observation } from './observation.ts';
import type { EngineChoice } from './profile.ts';
import { BUILT_IN_REGISTRY, type Registry } from './registry.ts';
import { resolveSettings } from './strategies/settings.ts';
import type { Strategy, TrainingOptions } from './strategies/strategy.ts';

const FORMAT = 'hifun-model';
const FORMAT_VERSION = 1;

/** A strategy's name and trained parameters, as plain JSON. */
export interface Model {
  readonly format: typeof FORMAT;
  readonly formatVersion: number;
  readonly strategy: string;
  /** The engines whose times it learned from. */
  readonly engines: EngineChoice;
  readonly training: {
    readonly seed: number;
    readonly settings: Readonly<Record<string, unknown>>;
    readonly datasets: readonly string[];
    readonly templates: number;
    readonly queries: number;
  };
  readonly history: History;
  /** In a shipped model: by engine, the time of its speed probe on the machine that trained the model. */
  readonly probeMs?: Readonly<Record<string, number>>;
  /** Null for a fixed rule. */
  readonly parameters: unknown;
}

export function trainModel(
  strategy: string,
  observations: readonly Observation[],
  options: TrainingOptions,
  registry = BUILT_IN_REGISTRY,
): Model {
  const definition = registry.getStrategy(strategy);
  const settings = resolveSettings<Record<string, unknown>>(definition.settings, options);
  const trainingObservations = definition.train ? observations : [];
  return {
    format: FORMAT,
    formatVersion: FORMAT_VERSION,
    strategy,
    engines: { sql: options.engines.sql, graph: options.engines.graph },
    training: {
      seed: options.seed,
      settings,
      datasets: [...new Set(trainingObservations.map(({ dataset }) => dataset))],
      templates: new Set(
        trainingObservations.map(({ dataset, template }) => JSON.stringify([dataset, template])),
      ).size,
      queries: trainingObservations.length,
    },
    history: definition.readsHistory ? computeHistory(trainingObservations) : [],
    parameters:
      definition.train?.(
        definition.readsHistory ? fillHeldOutHistory(trainingObservations) : trainingObservations,
        {
          ...options,
          settings,
        },
      ) ?? null,
  };
}

/** The model's strategy, which sees the history features filled from the model's own history. */
export function createStrategy(model: Model, registry = BUILT_IN_REGISTRY): Strategy {
  const definition = registry.getStrategy(model.strategy);
  const strategy = definition.create(model.parameters);
  if (!definition.readsHistory) return strategy;
  const fillHistory = createHistoryFiller(model.history);
  const attribute = strategy.attribute?.bind(strategy);
  const observe = strategy.observe?.bind(strategy);
  return {
    decide: (profile, engines) => strategy.decide(fillHistory(profile), engines),
    attribute: attribute && ((profile, engines) => attribute(fillHistory(profile), engines)),
    observe: observe && ((profile, ...outcome) => observe(fillHistory(profile), ...outcome)),
  };
}

/** A fixed rule, or a learned strategy with the model that ships with the package, calibrated to this machine. */
export async function loadDefaultStrategy(
  name: string,
  registry = BUILT_IN_REGISTRY,
  oneOff = false,
): Promise<Strategy> {
  const definition = registry.getStrategy(name);
  if (!definition.train) return definition.create(null);
  const model = await readShippedModel(name);
  if (!model.probeMs || !definition.scaleTimes) return createStrategy(model, registry);
  const getFactor = await loadTimeFactors(model.probeMs, registry, oneOff);
  return createStrategy(
    { ...model, parameters: definition.scaleTimes(model.parameters, getFactor) },
    registry,
  );
}

/** Skips the validation of `readModel` to keep one-off queries fast. The tests validate the shipped models. */
export async function readShippedModel(strategy: string): Promise<Model> {
  const file = resolvePackagePath('harness', 'router', 'models', `${strategy}.json`);
  if (existsSync(file)) return JSON.parse(await readText(file));
  throw new InputError('no_model', `no model of "${strategy}" ships with the package`, {
    suggestion: `Give one with --model: a run writes models/${strategy}.json.`,
  });
}

export async function writeModel(file: string, model: Model): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  await mkdir(dirname(file), { recursive: true });
  await writeFileAtomic(file, `${formatXgboostJson(model)}\n`);
}

export async function readModel(file: string, registry = BUILT_IN_REGISTRY): Promise<Model> {
  const text = await readText(file);
  const location = { file };
  const throwCorruptModel = (cause: unknown): never => {
    const reason = cause instanceof HifunError ? cause.reason : getErrorMessage(cause);
    const suggestion = 'Copy it again, or run the workflow that wrote it.';
    throw new InputError('bad_model', `the model is damaged: ${reason}`, {
      place: location,
      suggestion,
      cause,
    });
  };
  let content: Partial<Model> | null = null;
  try {
    content = JSON.parse(text);
  } catch (cause) {
    throwCorruptModel(cause);
  }
  if (content?.format !== FORMAT) {
    const suggestion = "Models are in a run's models/ directory.";
    throw new InputError('bad_model', `not a model file: it lacks "format": "${FORMAT}"`, {
      place: location,
      suggestion,
    });
  }
  if (Number(content.formatVersion) > FORMAT_VERSION) {
    const reason = `the model has format version ${content.formatVersion}, and this release reads version ${FORMAT_VERSION}`;
    throw new InputError('newer_format', reason, { place: location, suggestion: 'Update hifun-bench.' });
  }
  if (typeof content.strategy === 'string' && !Object.hasOwn(registry.strategies, content.strategy)) {
    const reason = `the model's strategy is "${content.strategy}", which is neither built in nor in a loaded plug-in`;
    throw new InputError('bad_model', reason, {
      place: location,
      suggestion: 'Load its plug-in with --plugin.',
    });
  }
  try {
    const document = { content, getLocation: () => location };
    const { content: model } = await validateDocument<Model>(document, createModelSchema(registry));
    await validateDocument(document, {
      properties: { parameters: registry.getStrategy(model.strategy).parameters ?? {} },
    });
    createStrategy(model, registry);
    return model;
  } catch (cause) {
    return throwCorruptModel(cause);
  }
}

function createModelSchema(registry: Registry): object {
  const stringSchema = { type: 'string' };
  const nonNegativeSchema = { type: 'number', minimum: 0 };
  return {
    required: ['formatVersion', 'strategy', 'engines', 'training', 'history', 'parameters'],
    properties: {
      formatVersion: { enum: [FORMAT_VERSION] },
      strategy: { enum: Object.keys(registry.strategies) },
      engines: {
        type: 'object',
        required: ['sql', 'graph'],
        properties: { sql: stringSchema, graph: { type: 'array', items: stringSchema } },
      },
      training: { type: 'object' },
      history: {
        type: 'array',
        items: {
          type: 'object',
          required: ['shape', 'meanMs', 'variance'],
          properties: { shape: stringSchema, meanMs: nonNegativeSchema, variance: nonNegativeSchema },
        },
      },
    },
  };
}
