import type { FromSchema } from 'json-schema-to-ts';
import type { EngineDefinition } from '../../../engines/engine.ts';
import { PARAMETER_PROPERTIES } from '../../../ingest/generators/parameters.ts';
import { BUILT_IN_REGISTRY, type Registry } from '../../../router/registry.ts';
import { NO_SETTINGS } from '../../../router/strategies/settings.ts';
import type { Settings } from '../../measure/manifest.ts';
import { PROTOCOL_SCHEMA } from '../../measure/protocol-settings.ts';
import { CLAIM_SCHEMA } from '../../studies/claims/evaluate.ts';
import { TRAINED_STRATEGY_SETTING } from '../../studies/cross-validation/decisions.ts';
import { getStudyLoaders } from '../../studies/registry.ts';
import { WORKLOAD_SETTINGS_SCHEMA } from '../../workload/settings.ts';

const MAX_DATASETS = 100;
const MAX_SCALES = 20;
const MAX_CLAIMS = 1000;

const NAME_SCHEMA = { type: 'string', minLength: 1, maxLength: 80 } as const;
const FILE_LIST_SCHEMA = { type: 'array', items: { type: 'string', minLength: 1 }, maxItems: 1000 } as const;

export const PLUGINS_SCHEMA = {
  ...FILE_LIST_SCHEMA,
  description: 'ES modules or npm packages that define strategies, engines and studies.',
} as const;

const DATASET_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  properties: {
    name: { ...NAME_SCHEMA, description: 'Its name in the report. The default comes from the source.' },
    source: {
      description:
        "A shipped name, a descriptor or a generator's output directory. Without it, --dataset must give it.",
      type: 'string',
      minLength: 1,
    },
    parameters: {
      description: 'For its generator.',
      type: 'object',
      additionalProperties: false,
      properties: PARAMETER_PROPERTIES,
    },
    scales: {
      description: 'Measures it at each of these scales, as NAME@SCALE.',
      type: 'array',
      items: PARAMETER_PROPERTIES.scale,
      minItems: 1,
      maxItems: MAX_SCALES,
      uniqueItems: true,
    },
    templates: {
      ...FILE_LIST_SCHEMA,
      description: 'Files or shipped names. The default is templates.yaml beside the source.',
    },
    queries: {
      ...FILE_LIST_SCHEMA,
      description: 'Files, directories or shipped names of queries in any language.',
    },
    parameterFiles: {
      description:
        'Files and directories of parameter sets that are named after their queries, or files by query name.',
      anyOf: [FILE_LIST_SCHEMA, { type: 'object', additionalProperties: FILE_LIST_SCHEMA }],
    },
    native: {
      ...FILE_LIST_SCHEMA,
      description: "Files or shipped names of native baselines: engines' own texts.",
    },
    workload: WORKLOAD_SETTINGS_SCHEMA,
  },
} as const;

function createEnginesSchema(engines: Readonly<Record<string, EngineDefinition>>): object {
  const listEngineNames = (role: string): string[] =>
    Object.keys(engines).filter((name) => engines[name].role === role);
  return {
    type: 'object',
    additionalProperties: false,
    properties: {
      sql: { type: 'string', enum: listEngineNames('sql'), default: 'duckdb' },
      graph: {
        description: 'Labels, and strategies that know only SQL and GRAPH, use the first.',
        type: 'array',
        items: { type: 'string', enum: listEngineNames('graph') },
        minItems: 1,
        uniqueItems: true,
        default: ['ladybug'],
      },
      settings: {
        description: 'By engine name. Passwords come from the environment.',
        type: 'object',
        additionalProperties: false,
        properties: Object.fromEntries(
          Object.keys(engines).map((name) => [name, engines[name].server?.settings ?? { type: 'object' }]),
        ),
        default: {},
      },
    },
    default: {},
  };
}

/** The parts whose shape does not depend on a registry. */
const FIXED_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  properties: {
    name: { ...NAME_SCHEMA, description: "Names the run's directory. The default is the file's name." },
    description: { type: 'string', default: '' },
    repositories: {
      description: 'The directory that $repositories stands for in files of native baselines.',
      type: 'string',
      minLength: 1,
    },
    seed: { type: 'integer', default: 1 },
    resources: {
      description: 'What each engine may use. The default is every core and a third of the memory.',
      type: 'object',
      additionalProperties: false,
      properties: {
        threads: { type: 'integer', minimum: 1, maximum: 1024 },
        memoryMb: { type: 'integer', minimum: 64 },
      },
      default: {},
    },
    workload: { ...WORKLOAD_SETTINGS_SCHEMA, default: {} },
    datasets: { type: 'array', items: DATASET_SCHEMA, maxItems: MAX_DATASETS, default: [] },
    protocol: { ...PROTOCOL_SCHEMA, default: {} },
  },
} as const;

export type DeclaredDataset = FromSchema<typeof DATASET_SCHEMA>;

/** A manifest after validation, with shorthands expanded and without its profiles. */
export type DeclaredManifest = FromSchema<typeof FIXED_SCHEMA> & {
  engines: { sql: string; graph: string[]; settings: Record<string, Settings> };
  strategies: Record<string, Settings>;
  studies: Record<string, Settings>;
  claims: Settings[];
  plugins?: string[];
};

/** The whole schema. Only the studies in `studyNames` are imported and have their settings validated. */
export async function buildManifestSchema(
  studyNames?: readonly string[],
  registry = BUILT_IN_REGISTRY,
): Promise<object> {
  const studies = await Promise.all(
    Object.entries(getStudyLoaders(registry)).map(async ([name, load]) => [
      name,
      (studyNames?.includes(name) ?? true) ? addPluginStrategies((await load()).settings, registry) : {},
    ]),
  );
  const strategies = Object.entries(registry.strategies).map(([name, { settings }]) => [
    name,
    settings ?? NO_SETTINGS,
  ]);
  const { datasets } = FIXED_SCHEMA.properties;
  const properties = {
    ...FIXED_SCHEMA.properties,
    datasets: { ...datasets, items: { ...DATASET_SCHEMA, type: ['object', 'string'] } },
    engines: createEnginesSchema(registry.engines),
    plugins: PLUGINS_SCHEMA,
    strategies: createNamesOrSettingsSchema(Object.fromEntries(strategies)),
    studies: createNamesOrSettingsSchema(Object.fromEntries(studies)),
    claims: { type: 'array', items: CLAIM_SCHEMA, maxItems: MAX_CLAIMS, default: [] },
  };
  const profiles = {
    description:
      'Each overrides parts of the manifest when --profile names it: maps merge, and lists replace.',
    type: 'object',
    additionalProperties: {
      type: 'object',
      additionalProperties: false,
      properties: Object.fromEntries(Object.keys(properties).map((key) => [key, {}])),
    },
  };
  return { ...FIXED_SCHEMA, title: 'hifun-bench manifest', properties: { ...properties, profiles } };
}

/** Lets a study's `strategy` setting, which lists the trained strategies, also name those of plug-ins. */
function addPluginStrategies(
  schema: { properties?: { strategy?: { enum?: readonly string[] } } },
  registry: Registry,
): object {
  const strategy = schema.properties?.strategy;
  if (strategy?.enum !== TRAINED_STRATEGY_SETTING.enum) return schema;
  const names = registry.listTrainedStrategies();
  return { ...schema, properties: { ...schema.properties, strategy: { ...strategy, enum: names } } };
}

function createNamesOrSettingsSchema(properties: Readonly<Record<string, object>>): object {
  return {
    description: 'A list of names, or a map from names to settings.',
    type: ['object', 'array'],
    items: { enum: Object.keys(properties) },
    additionalProperties: false,
    properties,
  };
}
