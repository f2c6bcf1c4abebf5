import { createUnknownNameError, InputError } from '../../common/errors.ts';
import { getColumnNames, INTEGER } from '../../common/values.ts';
import { selectColumns } from '../../plan/build.ts';
import type { DatasetSchema, TableSchema } from '../../plan/dataset-schema.ts';
import { createColumnReference } from '../../plan/expression.ts';
import { checkLimit } from '../../plan/limits.ts';
import type { AggregateCall, PlanNode } from '../../plan/nodes.ts';
import { allocateUniqueName, checkDistinctNames } from '../binder/columns.ts';
import { getAggregateResultType } from '../json/aggregate.ts';
import { attachLocation } from '../json/scope.ts';
import type { ParsedExpressions } from '../sql/parse.ts';
import { inferTable, resolveTable } from './base-table.ts';
import {
  type BindContext,
  bindCondition,
  bindTerm,
  type Definition,
  expectSingleValue,
  findDefinition,
} from './functions.ts';
import { type BoundValue, RowSource } from './row-source.ts';
import {
  chainScopes,
  createCompositionScope,
  createRowScope,
  createValueScope,
  type Scope,
} from './scope.ts';
import { type Identifier, type Measure, OPERATIONS, type Term, type TermOf } from './syntax.ts';

/** A query's plan, whose columns are `keys` and then `results`. */
interface BoundQuery {
  readonly node: PlanNode;
  readonly keys: readonly BoundValue[];
  readonly results: readonly (BoundValue & { readonly func: string })[];
}

interface Binding extends Pick<BindContext, 'definitions' | 'expressions' | 'position' | 'progress'> {
  readonly dataset: DatasetSchema;
  readonly name: string;
  readonly depth: number;
  readonly table?: Identifier;
  /** Caches the inferred base table of each query that has no `from`. */
  readonly inferred: Map<Term, TableSchema>;
}

export function createBinder(
  definition: Definition,
  definitions: BindContext['definitions'],
  expressions: ParsedExpressions,
): (dataset: DatasetSchema) => PlanNode {
  const inferences = new WeakMap<DatasetSchema, Binding['inferred']>();
  return (dataset) => {
    const inferred = inferences.get(dataset) ?? new Map();
    inferences.set(dataset, inferred);
    const progress = { terms: 0, names: 0 };
    const binding = { ...definition, definitions, expressions, dataset, inferred, progress, depth: 0 };
    try {
      return bindQueryTerm(definition.term, binding).node;
    } catch (error) {
      const isTooDeep = error instanceof RangeError;
      const bindError = isTooDeep
        ? new InputError('too_large', 'the definitions are nested too deeply')
        : error;
      throw attachLocation(bindError, () => definition.term.at);
    }
  };
}

function bindQueryTerm(term: Term, outer: Binding): BoundQuery {
  const binding = { ...outer, depth: outer.depth + 1 };
  checkLimit('levels of nesting', binding.depth);
  if (term.kind === 'restrict')
    return applyHaving(bindQueryTerm(term.term, binding), term.condition, binding);
  if (term.kind === 'query') {
    const boundQuery = bindQueryBody(term, { ...binding, table: term.table ?? binding.table });
    return term.having.reduce(
      (boundQuery, condition) => applyHaving(boundQuery, condition, binding),
      boundQuery,
    );
  }
  const definition = findDefinition((term as TermOf<'name'>).name, binding) as Definition;
  return bindQueryTerm(definition.term, { ...binding, ...definition });
}

/** The subquery in a measure: `term` itself, or the innermost term of its composition. */
function findSubquery(term: Term, binding: Binding): Term | undefined {
  if (term.kind === 'compose') return findSubquery(term.inner, binding);
  if (term.kind === 'restrict') return findSubquery(term.term, binding) === term.term ? term : undefined;
  const isQuery = term.kind === 'name' ? findDefinition(term.name, binding)?.isQuery : term.kind === 'query';
  return isQuery ? term : undefined;
}

function bindQueryBody(query: TermOf<'query'>, binding: Binding): BoundQuery {
  const { dataset, name, table, inferred, progress } = binding;
  const sources = query.measures.map(({ term }) => findSubquery(term, binding));
  const [source] = sources;
  const getSourceIdentity = (term?: Term): unknown => (term?.kind === 'name' ? term.name : term);
  if (sources.some((other) => getSourceIdentity(other) !== getSourceIdentity(source))) {
    const reason = 'the measures of one query must all read the same table, or the same named query';
    throw new InputError('invalid', reason, { place: query.at });
  }
  if (source) {
    const { node, keys, results } = bindQueryTerm(source, binding);
    const rows = new RowSource(node, dataset, name);
    const subqueries = sources.map((term) => ({ term: term as Term, results }));
    return bindAggregation(
      query,
      chainScopes(createCompositionScope(keys, rows), createValueScope(results)),
      { ...binding, rows },
      subqueries,
    );
  }
  const bindOnTable = (base: TableSchema): BoundQuery => {
    const [rows, values] = RowSource.fromTable(base, dataset, name);
    return bindAggregation(query, createRowScope(base, values), { ...binding, rows }, []);
  };
  if (table) return bindOnTable(resolveTable(table, dataset));
  if (!inferred.has(query)) inferred.set(query, inferTable(dataset, bindOnTable, progress, query.at));
  return bindOnTable(inferred.get(query) as TableSchema);
}

function bindAggregation(
  { grouping, measures }: TermOf<'query'>,
  scope: Scope,
  context: BindContext & Binding,
  subqueries: readonly BindContext['subquery'][],
): BoundQuery {
  const keys = disambiguateKeyNames(bindTerm(grouping, scope, { ...context, inGrouping: true }));
  const usedNames = new Set(keys.map(({ name }) => name));
  const inputs = [...keys];
  const calls: AggregateCall[] = [];
  const results = measures.flatMap(({ term, operations }, index) => {
    const value = bindMeasure(term, scope, { ...context, subquery: subqueries[index] }, measures.length > 1);
    const column = value && allocateUniqueName(value.name, '_', usedNames);
    if (value) inputs.push({ ...value, name: column as string });
    return operations.map((operation) => {
      const result = bindAggregateResult(operation, value);
      calls.push(column === undefined ? { func: result.func } : { func: result.func, column });
      return result;
    });
  });
  const origin = { id: context.name, type: 'AGGREGATE' } as const;
  const createSchema = (values: readonly BoundValue[]): PlanNode['schema'] =>
    values.map(({ name, expression }) => ({ name, type: expression.type }));
  const schema = createSchema([...keys, ...results]);
  checkDistinctNames(schema);
  const rows = context.rows.node;
  const expressions = inputs.map(({ expression }) => expression);
  const input: PlanNode =
    inputs.length > 0
      ? { kind: 'project', input: rows, expressions, schema: createSchema(inputs), origin }
      : rows;
  return {
    node: { kind: 'aggregate', input, groupBy: keys.map(({ name }) => name), calls, schema, origin },
    keys: keys.map((key, index) => ({
      ...key,
      path: [key.name],
      isKey: true,
      expression: createColumnReference(schema[index]),
    })),
    results,
  };
}

/** Returns undefined for the measure `*`. */
function bindMeasure(
  term: Term,
  scope: Scope,
  context: BindContext,
  hasSiblings: boolean,
): BoundValue | undefined {
  if (term.kind === 'empty') return undefined;
  try {
    const initialRestrictionCount = context.rows.restrictionCount;
    const value = expectSingleValue(bindTerm(term, scope, context), 'a measure');
    if (!hasSiblings || context.rows.restrictionCount === initialRestrictionCount) return value;
    const suggestion = 'Restrict the grouping, or write two queries.';
    throw new InputError('invalid', 'one measure among several cannot have a restriction', { suggestion });
  } catch (error) {
    throw attachLocation(error, () => term.at);
  }
}

function bindAggregateResult(
  operation: Measure['operations'][number],
  measure?: BoundValue,
): BoundValue & Pick<AggregateCall, 'func'> {
  try {
    const normalizedName = operation.name.toLowerCase().replace(/^(average|mean)$/, 'avg');
    const func = OPERATIONS.find((knownOperation) => knownOperation === normalizedName);
    if (!func) throw createUnknownNameError('operation', operation.name, OPERATIONS);
    if (!measure && func !== 'count')
      throw new InputError('invalid', `only count takes "*", and ${func} needs a measure`);
    const name = operation.alias ?? (measure ? `${func}_${measure.name}` : func);
    const type = measure ? getAggregateResultType(func, measure.expression) : INTEGER;
    return { func, name, path: [name], expression: createColumnReference({ name, type }) };
  } catch (error) {
    throw attachLocation(error, () => operation.at);
  }
}

/** Renames keys with conflicting names to their paths, such as `product_id.name`. */
function disambiguateKeyNames(keys: readonly BoundValue[]): BoundValue[] {
  const usedNames = new Set<string>();
  return keys.map((key) => {
    const hasNameConflict = keys.some((other) => other !== key && other.name === key.name);
    return {
      ...key,
      name: allocateUniqueName(hasNameConflict ? key.path.join('.') : key.name, '_', usedNames),
    };
  });
}

/**
 * Filters a query's result. `condition` can name an aggregate by its column, by its operation if that is unique, or as
 * `ans` if it is the only aggregate.
 */
function applyHaving(boundQuery: BoundQuery, condition: Term, binding: Binding): BoundQuery {
  const { node, keys, results } = boundQuery;
  const rows = new RowSource(node, binding.dataset, binding.name);
  const shortNames = results.flatMap((result) => {
    const byOperation = results.filter(({ func }) => func === result.func).length === 1 ? [result.func] : [];
    return [...byOperation, ...(results.length === 1 ? ['ans', binding.name] : [])].map((name) => ({
      ...result,
      name,
    }));
  });
  const scope = chainScopes(
    createValueScope([...keys, ...results, ...shortNames]),
    createCompositionScope(keys, rows),
  );
  rows.restrict(bindCondition(condition, scope, { ...binding, rows }));
  return {
    ...boundQuery,
    node: selectColumns(rows.node, getColumnNames(node.schema)),
  };
}
