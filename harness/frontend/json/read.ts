import { type Document, type Path, validateDocument } from '../../common/document.ts';
import { InputError } from '../../common/errors.ts';
import type { DatasetSchema } from '../../plan/dataset-schema.ts';
import { checkLimit } from '../../plan/limits.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { parseExpressions } from '../sql/parse.ts';
import { bindOperations } from './bind.ts';
import { checkDependencies } from './dependencies.ts';
import { collectPredicateSql } from './predicate.ts';
import { type OperationSpec, QUERY_SCHEMA, type QuerySpec } from './schema.ts';
import { attachLocation } from './scope.ts';

interface JsonQuery {
  readonly id: string;
  readonly description?: string;
  bind(dataset: DatasetSchema): PlanNode;
}

/** The parts of a query that are read before it is validated. */
interface UnvalidatedQuery {
  readonly query_id?: unknown;
  readonly description?: unknown;
  readonly operations?: readonly ({ readonly op_id?: unknown } | null)[];
}

/** An operation, and its `join` or `traversal`. */
const PREDICATE_BASE_DEPTH = 2;

/** Does all the work that needs no dataset, so that binding stays cheap. */
export async function readJsonQueries(file: Document): Promise<JsonQuery[]> {
  const documents = splitQueries(file);
  const ids = getQueryIds(documents);
  const validatedQueries: (Document<QuerySpec> | InputError)[] = [];
  for (const document of documents)
    validatedQueries.push(await validateQuery(document).catch(captureInputError));
  const operations = validatedQueries.flatMap((query) =>
    query instanceof InputError ? [] : query.content.operations,
  );
  const expressions = await parseExpressions(operations.flatMap(collectOperationSql));
  return validatedQueries.map((query, index) => {
    const { description } = documents[index].content;
    return {
      id: ids[index],
      ...(typeof description === 'string' && { description }),
      bind: (dataset) => {
        if (query instanceof InputError) throw query;
        return bindOperations(query, expressions, dataset);
      },
    };
  });
}

function splitQueries({ content, getLocation }: Document): Document<UnvalidatedQuery>[] {
  const isList = Array.isArray(content);
  const items: unknown[] = isList ? content : [content];
  if (items.length === 0 || content === null || content === undefined) {
    throw new InputError('invalid', 'the file holds no query', { place: getLocation([]) });
  }
  return items.map((item, index) => {
    const root = isList ? [index] : [];
    if (typeof item !== 'object' || item === null || Array.isArray(item)) {
      const reason = 'expected a query, which is an object with "query_id" and "operations"';
      throw new InputError('invalid', reason, { place: getLocation(root) });
    }
    const query: UnvalidatedQuery = item;
    const getOperationLabel = ([key, position]: Path): string | undefined => {
      const id = key === 'operations' ? query.operations?.[Number(position)]?.op_id : undefined;
      return typeof id === 'string' ? `operation "${id}"` : undefined;
    };
    return {
      content: query,
      getLocation: (path) => ({ ...getLocation([...root, ...path]), within: getOperationLabel(path) }),
    };
  });
}

function getQueryIds(documents: readonly Document<UnvalidatedQuery>[]): string[] {
  const ids = new Set<string>();
  for (const { content, getLocation } of documents) {
    const isNamed = typeof content.query_id === 'string' || typeof content.query_id === 'number';
    const id = isNamed ? String(content.query_id) : `query-${ids.size + 1}`;
    if (ids.has(id)) {
      throw new InputError('duplicate_query', `two queries have the id "${id}"`, {
        place: getLocation(['query_id']),
      });
    }
    ids.add(id);
  }
  return [...ids];
}

async function validateQuery(document: Document<UnvalidatedQuery>): Promise<Document<QuerySpec>> {
  const { operations } = document.content;
  try {
    if (Array.isArray(operations)) checkLimit('operations', operations.length);
    checkNesting(operations, -PREDICATE_BASE_DEPTH);
  } catch (error) {
    throw attachLocation(error, () => document.getLocation(['operations']));
  }
  const query = await validateDocument<QuerySpec>(document, QUERY_SCHEMA);
  checkDependencies(query);
  return query;
}

/** Runs before the validator, which recurses without a bound. */
function checkNesting(value: unknown, depth: number): void {
  if (typeof value !== 'object' || value === null) return;
  checkLimit('levels of nesting', depth);
  for (const part of Object.values(value)) {
    // An `and` is an object and its list, which count as one level.
    const isOperandList = Array.isArray(part) && !Array.isArray(value);
    checkNesting(part, isOperandList ? depth : depth + 1);
  }
}

function captureInputError(error: unknown): InputError {
  if (error instanceof InputError) return error;
  throw error;
}

function collectOperationSql(operation: OperationSpec): string[] {
  switch (operation.type) {
    case 'FILTER':
      return collectPredicateSql(operation.predicate);
    case 'JOIN':
      return collectPredicateSql(operation.join.condition);
    case 'TRAVERSAL':
      return collectPredicateSql(operation.traversal.start_vertex_filter);
    case 'MAP':
      return Object.values(operation.compute ?? {}).filter((value) => typeof value === 'string');
    case 'AGGREGATE':
      return (operation.aggregate.functions ?? []).flatMap(({ expression }) => expression ?? []);
    default:
      return [];
  }
}
