import { bindQuery, queriesOf } from '../../../harness/frontend/query.ts';
import type { DatasetSchema } from '../../../harness/plan/dataset-schema.ts';

/** An operation that holds its sources, in place of their ids. */
export class Step {
  readonly keys: Record<string, unknown>;

  constructor(keys: Record<string, unknown>) {
    this.keys = keys;
  }

  fields(...fields: string[]) {
    return new Step({ ...this.keys, fields });
  }
}

export type Source = string | Step;

export const filter = (source: Source, predicate?: unknown) =>
  new Step({ type: 'FILTER', source, predicate });
export const pick = (source: Source, ...fields: string[]) => new Step({ type: 'MAP', source, fields });
export const map = (source: Source, keys: object) => new Step({ type: 'MAP', source, ...keys });
export const distinct = (source: Source) => new Step({ type: 'DISTINCT', source });

export const sort = (source: Source, by: unknown[], limit?: number) =>
  new Step({ type: 'SORT', source, sort: { by, limit } });

export const union = (source: Source, sources: Source[], isDistinct?: boolean) =>
  new Step({ type: 'UNION', source, union: { sources, distinct: isDistinct } });

export const traverse = (source: string, traversal: object) =>
  new Step({ type: 'TRAVERSAL', source, traversal });

export function join(
  source: Source,
  join_type: string,
  right_source: Source,
  [left_key, right_key]: (string | string[])[] = [],
  condition?: unknown,
) {
  return new Step({
    type: 'JOIN',
    source,
    join: { right_source, join_type, left_key, right_key, condition },
  });
}

/** A function is an object of the language, or `[func, column, alias?]`. */
export function aggregate(source: Source, group_by: string[], ...calls: (string[] | object)[]) {
  const functions = calls.map((call) =>
    Array.isArray(call) ? { func: call[0], column: call[1], alias: call[2] } : call,
  );
  return new Step({ type: 'AGGREGATE', source, aggregate: { group_by, functions } });
}

export const createColumnTest = (column: string, operator: string, value?: unknown) => ({
  column,
  operator,
  value,
});

/** The query as a file would hold it. A step that is used twice is one operation. */
export function buildQuery(finalStep: Step) {
  const operations: object[] = [];
  const ids = new Map<Step, string>();
  const flatten = (value: unknown): unknown => {
    if (value instanceof Step) {
      if (!ids.has(value)) {
        const keys = flatten(value.keys) as object;
        ids.set(value, `s${operations.length + 1}`);
        operations.push({ op_id: ids.get(value), ...keys });
      }
      return ids.get(value);
    }
    if (Array.isArray(value)) return value.map(flatten);
    if (typeof value !== 'object' || value === null) return value;
    const definedEntries = Object.entries(value).filter(([, part]) => part !== undefined);
    return Object.fromEntries(definedEntries.map(([key, part]) => [key, flatten(part)]));
  };
  flatten(finalStep);
  return { query_id: 'query', operations };
}

/** The plan, as bound, of a step or of a query's content. */
export async function buildPlan(query: Step | object, dataset: DatasetSchema) {
  const [parsed] = await queriesOf(query instanceof Step ? buildQuery(query) : query);
  return bindQuery(parsed, dataset);
}
