import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import picomatch from 'picomatch';
import type { Dataset } from '../../catalog/dataset.ts';
import { type Document, readDocument, readText, validateDocument } from '../../common/document.ts';
import { createUnknownNameError, getErrorMessage, InputError, type Place } from '../../common/errors.ts';
import type { Registry } from '../../router/registry.ts';
import type { WorkloadQuery } from '../workload/workload.ts';
import {
  type BaselineDefinition,
  NATIVE_FILE_SCHEMA,
  type NativeBaseline,
  type NativeFile,
} from './schema.ts';

const REPOSITORIES_PREFIX = '$repositories/';

export interface BaselineOptions {
  readonly dataset: Dataset;
  readonly registry: Registry;
  /** The engines of the manifest. The baselines of others are ignored. */
  readonly engines: readonly string[];
  /** The directory that `$repositories` stands for. */
  readonly repositories?: string;
  warn(message: string): void;
}

export async function readNativeFile(file: string): Promise<Document<NativeFile>> {
  return validateDocument<NativeFile>(await readDocument(file), NATIVE_FILE_SCHEMA);
}

/** Returns `queries` with the native baselines that `files` give for them. */
export async function attachNativeBaselines(
  queries: readonly WorkloadQuery[],
  files: readonly string[],
  options: BaselineOptions,
): Promise<WorkloadQuery[]> {
  const baselines = new Map(queries.map(({ template }) => [template, [] as NativeBaseline[]]));
  for (const file of files) {
    const { content, getLocation } = await readNativeFile(file);
    for (const [index, definition] of content.baselines.entries()) {
      const locate = (key: string): Place => getLocation(['baselines', index, key]);
      const names = [...baselines.keys()].filter((name) => picomatch.isMatch(name, definition.only ?? '**'));
      for (const [name, baseline] of await loadBaselines(definition, names, { ...options, file, locate })) {
        if (baselines.get(name)?.some(({ engine }) => engine === baseline.engine))
          throw new InputError('invalid', `query "${name}" has two baselines for ${baseline.engine}`, {
            place: locate('queries'),
          });
        baselines.get(name)?.push(baseline);
      }
    }
  }
  return queries.map((query) => {
    const native = baselines.get(query.template);
    return native?.length ? { ...query, native } : query;
  });
}

interface LoadContext extends BaselineOptions {
  readonly file: string;
  locate(key: string): Place;
}

async function loadBaselines(
  definition: BaselineDefinition,
  names: readonly string[],
  context: LoadContext,
): Promise<[name: string, baseline: NativeBaseline][]> {
  const {
    engine,
    only,
    queries,
    setup: setupPaths = [],
    session = [],
    loadDataset = true,
    parameters,
    columns,
  } = definition;
  const { engines, repositories, file, locate, warn } = context;
  const { openNative } = context.registry.getEngine(engine);
  if (!engines.includes(engine) || names.length === 0) return [];
  if (!openNative)
    throw new InputError('invalid', `engine "${engine}" runs no native texts`, { place: locate('engine') });
  if (
    repositories === undefined &&
    [queries, ...setupPaths].some((path) => path.startsWith(REPOSITORIES_PREFIX))
  ) {
    warn(
      `${only ?? 'the workload'} has no native ${engine} baseline, since the manifest sets no \`repositories\``,
    );
    return [];
  }
  const resolvePath = (path: string): string =>
    path.startsWith(REPOSITORIES_PREFIX)
      ? resolve(repositories as string, path.slice(REPOSITORIES_PREFIX.length))
      : resolve(dirname(file), path);
  const scripts: string[] = [];
  for (const path of setupPaths)
    scripts.push(prepareScript(await readText(resolvePath(path)), definition, context));
  const setup = { scripts, loadDataset, session };
  const baselines: [string, NativeBaseline][] = [];
  for (const name of names) {
    const path = resolvePath(
      queries.replace(/\$query|\$number/g, (key) =>
        key === '$query' ? name : (/\d*$/.exec(name)?.[0] ?? ''),
      ),
    );
    if (existsSync(path))
      baselines.push([
        name,
        { engine, text: await readText(path), setup, parameters, columns: columns?.[name] },
      ]);
  }
  if (baselines.length > 0) return baselines;
  throw new InputError(
    'unreadable',
    `no file matches ${resolvePath(queries)} for a query such as "${names[0]}"`,
    {
      place: locate('queries'),
    },
  );
}

function prepareScript(
  script: string,
  { replace = {} }: BaselineDefinition,
  { dataset, locate }: LoadContext,
): string {
  let text = script;
  for (const [pattern, replacement] of Object.entries(replace)) {
    try {
      text = text.replace(new RegExp(pattern, 'gi'), replacement);
    } catch (cause) {
      throw new InputError('invalid', getErrorMessage(cause), { place: locate('replace'), cause });
    }
  }
  return text.replace(/\{\{([^{}\n]+)\}\}/g, (_, name) => {
    const table = dataset.tables.get(name);
    if (table) return table.file;
    throw (
      dataset.absent.get(name) ??
      createUnknownNameError('table', name, dataset.tables.keys(), locate('setup'))
    );
  });
}
