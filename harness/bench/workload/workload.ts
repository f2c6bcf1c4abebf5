import type { Dataset } from '../../catalog/dataset.ts';
import { createUnknownNameError, HifunError, InputError, type Place } from '../../common/errors.ts';
import { withSession } from '../../duckdb/session.ts';
import { bindQuery, parseDocumentQueries, readQueryDocument } from '../../frontend/query.ts';
import { type DrawSource, EmptyDrawError } from './draw.ts';
import type { WorkloadEntry, WorkloadOptions, WorkloadQuery } from './entry.ts';
import { expandTemplate } from './expand-template.ts';
import { isStatementFile } from './query-files.ts';
import { createRandomEntries } from './random/entries.ts';
import { Rankings } from './rankings.ts';
import { computePlanShape } from './shape.ts';
import { createStatementEntries } from './statement-entries.ts';
import { hasTemplates, parseTemplates, type Template } from './templates.ts';

export type { WorkloadQuery };

const MAX_QUERIES = 20_000;

export interface Workload {
  readonly queries: readonly WorkloadQuery[];
  readonly skipped: readonly { readonly template: string; readonly reason: string }[];
}

/** Turns template files and plain query files into queries, each checked against the dataset. */
export async function expandWorkload(
  files: readonly string[],
  dataset: Dataset,
  options: WorkloadOptions,
): Promise<Workload> {
  const allEntries: WorkloadEntry[] = [];
  for (const file of files) allEntries.push(...(await parseEntries(file, options)));
  const entries = [...selectEntries(allEntries, options.only), ...createRandomEntries(options)];
  checkEntries(entries);
  const queries = new Map<string, WorkloadQuery>();
  const skipped: Workload['skipped'][number][] = [];
  await withSession(
    async (session) => {
      const source = { dataset, rankings: new Rankings(session) };
      for (const entry of entries) {
        try {
          for (const query of await entry.queries(source)) {
            if (queries.has(query.id)) throw createDuplicateError('query', query.id, entry.location);
            if (queries.set(query.id, query).size > MAX_QUERIES) throw createLimitError(entry.location);
          }
        } catch (error) {
          if (!isMissingDataError(error, dataset)) throw error;
          skipped.push({ template: entry.id, reason: error.reason });
        }
      }
    },
    { resources: options.resources },
  );
  return { queries: [...queries.values()], skipped };
}

async function parseEntries(file: string, options: WorkloadOptions): Promise<WorkloadEntry[]> {
  const document = await readQueryDocument(file);
  if (isStatementFile(file)) return createStatementEntries(file, document, options);
  if (hasTemplates(document)) {
    return (await parseTemplates(document)).map((template) => createTemplateEntry(template, options));
  }
  const contents = [document.content].flat() as object[];
  return (await parseDocumentQueries(document)).map((query, index) => {
    const { id } = query;
    const content = { ...contents[index], query_id: id };
    return {
      id,
      location: document.getLocation([index]),
      count: 1,
      queries: async ({ dataset }) => [
        { id, template: id, shape: computePlanShape(bindQuery(query, dataset)), content },
      ],
    };
  });
}

function createTemplateEntry(
  template: Template,
  { seed, queriesPerTemplate }: WorkloadOptions,
): WorkloadEntry {
  const { id, description } = template;
  const count = queriesPerTemplate ?? template.count;
  const location = template.getLocation([]);
  const queries = async (source: DrawSource): Promise<WorkloadQuery[]> => {
    const contents = (await expandTemplate(template, count, seed, source)).map((operations, index) => ({
      query_id: `${id}-${index + 1}`,
      ...(description && { description }),
      operations,
    }));
    const parsedQueries = await parseDocumentQueries({
      content: contents,
      getLocation: (path) => template.getLocation(path.slice(1)),
    });
    const [shape, otherShape] = new Set(
      parsedQueries.map((query) => computePlanShape(bindQuery(query, source.dataset))),
    );
    if (otherShape) {
      const suggestion = 'Vary the structure with followed_by, or in another template.';
      throw new InputError('invalid', `the sweep gives two shapes, ${shape} and ${otherShape}`, {
        place: location,
        suggestion,
      });
    }
    return contents.map((content) => ({ id: content.query_id, template: id, shape, content }));
  };
  return { id, location, count, queries };
}

function selectEntries(
  entries: readonly WorkloadEntry[],
  only?: readonly string[],
): readonly WorkloadEntry[] {
  if (!only) return entries;
  const ids = entries.map(({ id }) => id);
  const unknownId = only.find((id) => !ids.includes(id));
  if (unknownId !== undefined)
    throw createUnknownNameError('template', unknownId, ids, { within: 'workload.only' });
  return entries.filter(({ id }) => only.includes(id));
}

function checkEntries(entries: readonly WorkloadEntry[]): void {
  const ids = new Set<string>();
  let queryCount = 0;
  for (const { id, location, count } of entries) {
    if (ids.has(id)) throw createDuplicateError('template', id, location);
    ids.add(id);
    queryCount += count;
    if (queryCount > MAX_QUERIES) throw createLimitError(location);
  }
}

function createLimitError(location: Place): InputError {
  return new InputError('too_large', `the workload exceeds the limit of ${MAX_QUERIES} queries`, {
    place: location,
    suggestion: 'Lower queriesPerTemplate.',
  });
}

function createDuplicateError(kind: string, id: string, location: Place): InputError {
  return new InputError(`duplicate_${kind}`, `the workload already has a ${kind} "${id}"`, {
    place: location,
  });
}

/** Matches errors by `reason`, since the binder may have copied an absent table's error to attach a location. */
function isMissingDataError(error: unknown, { absent }: Dataset): error is HifunError {
  if (error instanceof EmptyDrawError) return true;
  return error instanceof HifunError && [...absent.values()].some(({ reason }) => reason === error.reason);
}
