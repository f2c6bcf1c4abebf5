import type { Batch } from '../../../common/batch.ts';
import { getErrorMessage, UnsupportedError } from '../../../common/errors.ts';
import { getOrInsert } from '../../../common/get-or-insert.ts';
import { computeCacheKey } from '../../../common/hash.ts';
import { quoteString } from '../../../common/sql-text.ts';
import { formatValue } from '../../../common/value-text.ts';
import { INTEGER, isNumeric, type Schema, type Value, type ValueType } from '../../../common/values.ts';
import type { EngineOptions } from '../../../engines/engine.ts';
import type { NativeDatabase, NativeParameters } from '../../../engines/native.ts';
import { mergeEngineSettings } from '../../../engines/server/server.ts';
import { ValueResolver } from '../../../frontend/parameters/resolver.ts';
import { convertValue, inferValueType } from '../../../frontend/parameters/values.ts';
import type { ParsedQuery } from '../../../frontend/parsed-query.ts';
import type { DatasetSchema } from '../../../plan/dataset-schema.ts';
import type { Router } from '../../../router/router.ts';
import type { NativeBaseline } from '../../native/schema.ts';
import { formatNativeName } from '../task-names.ts';
import type { WorkerSetup } from './messages.ts';
import type { Task } from './tasks.ts';

/** The databases of a worker's native baselines. Each is opened once, and so is the error of one that fails. */
export class NativeDatabases {
  readonly #router: Router;
  readonly #setup: WorkerSetup;
  readonly #databases = new Map<string, Promise<NativeDatabase>>();

  constructor(router: Router, setup: WorkerSetup) {
    this.#router = router;
    this.#setup = setup;
  }

  open({ engine, setup }: NativeBaseline): Promise<NativeDatabase> {
    return getOrInsert(this.#databases, computeCacheKey([engine, setup]), async () => {
      const { engines, resources } = this.#setup;
      const definition = this.#router.registry.getEngine(engine);
      const options: EngineOptions = {
        resources,
        settings: mergeEngineSettings(engine, definition.server, engines.settings),
      };
      if (!definition.openNative) throw new UnsupportedError(`engine "${engine}" runs no native texts`);
      return definition.openNative(this.#router.dataset, setup, options);
    });
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#databases.values()].map(async (database) => (await database).close()));
  }
}

/** The values of the parameters of `query`, each with the type of its first use there. */
export function getTypedParameters(query: ParsedQuery, dataset: DatasetSchema): NativeParameters {
  const { template = query, parameters = {} } = query;
  const types = new Map<string, ValueType>();
  const resolver = new ValueResolver(parameters);
  template.bind(dataset, {
    inferType: (name, location) => resolver.inferType(name, location),
    getConstant: (name, type, location) => resolver.getConstant(name, type, location),
    createReference(name, type, location) {
      if (!types.has(name)) types.set(name, type);
      return resolver.createReference(name, type, location);
    },
  });
  return new Map(
    Object.entries(parameters).map(([name, value]) => {
      const type = types.get(name) ?? inferValueType(value) ?? INTEGER;
      return [name, { value: convertValue(value, type), type }];
    }),
  );
}

/** Replaces each `:name` by a literal, also inside quotes, as LDBC's SQL drivers do. */
export function substituteParameters(text: string, parameters: NativeParameters): string {
  return text.replace(/(?<!:):(\w+)/g, (placeholder, name) => {
    const parameter = parameters.get(name);
    return parameter ? formatLiteral(parameter.value, parameter.type) : placeholder;
  });
}

function formatLiteral(value: Value, type: ValueType): string {
  if (value === null) return 'NULL';
  if (type.kind === 'list')
    return `(${(value as readonly Value[]).map((item) => formatLiteral(item, type.element)).join(', ')})`;
  const text = formatValue(value, type);
  if (isNumeric(type) || type.kind === 'boolean') return text.startsWith('-') ? `(${text})` : text;
  return type.kind === 'string' ? quoteString(text) : `${quoteString(text.replace(/Z$/, ''))}::${type.kind}`;
}

/** A text that its engine rejects has the status `unsupported`. */
export function createNativeTask(
  baseline: NativeBaseline,
  database: NativeDatabase,
  parameters: NativeParameters,
  expectedSchema: Schema,
): Task {
  const isSubstituted = baseline.parameters === 'substitute';
  const text = isSubstituted ? substituteParameters(baseline.text, parameters) : baseline.text;
  const boundParameters: NativeParameters = isSubstituted ? new Map() : parameters;
  return {
    name: formatNativeName(baseline.engine),
    mayDecline: true,
    async run(limits): Promise<{ batches: Batch[] }> {
      try {
        return { batches: [await database.query(text, boundParameters, expectedSchema, limits)] };
      } catch (cause) {
        throw new UnsupportedError(getErrorMessage(cause).split('\n')[0], { cause });
      }
    },
  };
}
