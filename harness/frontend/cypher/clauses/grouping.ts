import { type Column, INTEGER } from '../../../common/values.ts';
import { getAggregateType, isCount } from '../../../plan/aggregates.ts';
import { createColumnReference } from '../../../plan/expression.ts';
import type { AggregateCall } from '../../../plan/nodes.ts';
import { getColumn } from '../../../plan/walk.ts';
import { getFreeColumns } from '../../binder/correlation.ts';
import { bindAggregate, isAggregateCall } from '../expressions/index.ts';
import type { Grouping, Scope, Variables } from '../scope.ts';
import { type Clause, findVariables, getTermKey, type Term, walkSyntax } from '../syntax.ts';
import type { Typed } from '../types.ts';
import { createGroups, materializeKeys, removeDuplicates } from './distinct.ts';

export interface NamedTerm {
  readonly name: string;
  readonly term: Term;
}

/** The outermost aggregate calls of `term`. Those in a subquery or in the body of an iteration are not its own. */
export function findAggregateCalls(term: Term): Term[] {
  const calls: Term[] = [];
  walkSyntax(term, (node) => {
    const candidate = node as Term;
    if (!node.kind) return true;
    if (isAggregateCall(candidate)) calls.push(candidate);
    else if (candidate.kind === 'reduce')
      calls.push(...[candidate.initial, candidate.list].flatMap(findAggregateCalls));
    else if ('list' in candidate) calls.push(...findAggregateCalls(candidate.list));
    else return candidate.kind !== 'subquery';
    return false;
  });
  return calls;
}

/** Beside an aggregate, `term` may read only the grouping keys that are a variable or a variable's property. */
export function checkGroupingKeys(
  term: Term,
  items: readonly NamedTerm[],
  scope: Scope,
  isSortKey: boolean,
): void {
  if (findAggregateCalls(term).length === 0) return;
  const keys = new Set(
    items.filter((item) => findAggregateCalls(item.term).length === 0).map((item) => getTermKey(item.term)),
  );
  const localNames = new Set(items.flatMap(({ name }) => (isSortKey ? name : [])));
  walkSyntax(term, (node) => {
    const part = node as Term;
    if (!node.kind) return true;
    if (isAggregateCall(part) || part.kind === 'subquery') return false;
    if ('variable' in part) localNames.add(part.variable.name);
    if (part.kind === 'reduce') localNames.add(part.accumulator.name);
    const isKey = keys.has(getTermKey(part));
    if (isKey && (part.kind === 'property' ? part.operand : part).kind === 'variable') return false;
    const isRowVariable = (name: string): boolean =>
      scope.variables.has(name) && !scope.imports.has(name) && !localNames.has(name);
    const isAmbiguous = isKey
      ? [...findVariables(part)].some(isRowVariable)
      : !isSortKey && part.kind === 'variable' && isRowVariable(part.name);
    if (!isAmbiguous) return true;
    const reason = `"${scope.source.text.slice(part.start, part.end)}" is beside an aggregate, but is not a variable or property that the clause groups by`;
    throw scope.source.createError(
      'invalid_aggregation',
      reason,
      part,
      'Give it a name in an earlier WITH, and group by that name.',
    );
  });
}

/** Groups the rows by the `items` that have no aggregate. Returns the items' values, and the scope after the grouping. */
export function bindGrouping(
  items: readonly NamedTerm[],
  scope: Scope,
): { outputs: Variables; grouped: Scope } {
  const { relation } = scope;
  const { names } = scope.statement;
  const keyTerms = indexTerms(
    items.map(({ term }) => term).filter((term) => findAggregateCalls(term).length === 0),
  );
  const aggregateTerms = indexTerms(items.flatMap(({ term }) => findAggregateCalls(term)));
  const keyValues = keyTerms.map(({ term }) => scope.bind(term));
  const aggregates = aggregateTerms.map(({ term }) => bindAggregate(term, scope));
  const { groupBy, valueColumns, representatives } = materializeKeys(keyValues, scope);
  const boundCalls = aggregates.flatMap(({ calls }) => calls);
  const argumentColumns = relation.materialize(boundCalls.flatMap(({ argument }) => argument ?? []));
  const calls = boundCalls.map(({ func, argument, distinct, ignoresRowOrder }): AggregateCall => {
    const isOrdered =
      (func === 'collect' || func === 'first') && !ignoresRowOrder && relation.order.length > 0;
    const column = argument && argumentColumns.shift()?.name;
    return { func, column, ...(distinct && { distinct }), ...(isOrdered && { orderBy: relation.order }) };
  });
  const resultColumns = boundCalls.map(({ func, argument }) =>
    names.createColumn(func, getAggregateType(func, argument?.type ?? INTEGER)),
  );
  const results = resultColumns.map(createColumnReference);
  for (const [index, { func }] of calls.entries()) if (isCount(func)) relation.addNonNull(results[index]);
  const aggregateValues = aggregates.map(({ calls, finish }) => finish(results.splice(0, calls.length)));
  const distinctKeys = groupBy.map((name) => getColumn(relation.plan, name));
  for (const value of aggregateValues) {
    const { expression } = value;
    const call =
      calls[resultColumns.findIndex(({ name }) => expression.kind === 'column' && expression.name === name)];
    if (call?.func !== 'collect') continue;
    const summary = deriveFromCollect(call, value, distinctKeys, scope);
    calls.push(...summary.calls);
    resultColumns.push(...summary.columns);
  }

  if (calls.length === 0) removeDuplicates({ groupBy, representatives }, scope);
  else {
    relation.replace(
      createGroups(relation.plan, groupBy, [
        ...representatives,
        ...calls.map((call, index) => ({ call, column: resultColumns[index] })),
      ]),
    );
    relation.order = [];
    relation.isSorted = false;
  }

  const keys = keyTerms.map((entry, index) => ({
    ...entry,
    value: { ...keyValues[index], expression: createColumnReference(valueColumns[index]) },
  }));
  const terms = [
    ...keys,
    ...aggregateTerms.map((entry, index) => ({
      ...entry,
      value: aggregateValues[index],
    })),
  ];
  const keyVariables = keys.flatMap(({ term, value }): [string, Typed][] =>
    term.kind === 'variable' ? [[term.name, value]] : [],
  );
  const grouping: Grouping = { terms, hiddenVariables: scope.variables };
  const grouped = scope.withOnlyVariables(new Map(keyVariables), grouping);
  return {
    outputs: new Map(items.map(({ name, term }) => [name, grouped.materialize(grouped.bind(term))])),
    grouped,
  };
}

/** Records how `list` is collected. Returns calls for its size and head, which the optimizer removes if unused. */
function deriveFromCollect(
  call: AggregateCall,
  list: Typed,
  keys: readonly Column[],
  { relation, statement: { names, derivations } }: Scope,
): { calls: AggregateCall[]; columns: Column[] } {
  const { plan: rows, order } = relation;
  const { column, orderBy, distinct = false } = call;
  const element = getColumn(rows, column as string);
  if (list.type.kind === 'list' && getFreeColumns(rows).size === 0 && !(distinct && orderBy))
    derivations.addCollection(list.expression, {
      rows,
      keys,
      element,
      elementType: list.type.element,
      distinct,
      order,
    });
  const [size, head] = [names.createColumn('size', INTEGER), names.createColumn('head', element.type)];
  derivations.addSummary(list.expression, { size, head });
  return {
    calls: [
      { func: distinct ? 'count_distinct' : 'count', column },
      { func: 'first', column, orderBy },
    ],
    columns: [size, head],
  };
}

/** Whether the clauses after a MATCH give the same result when it repeats rows. `atEnd` answers for the query's consumer. */
export function ignoresDuplicateRows(laterClauses: readonly Clause[], atEnd: boolean): boolean {
  for (const clause of laterClauses) {
    if (clause.kind !== 'with' && clause.kind !== 'return') continue;
    const calls = clause.items.flatMap(({ term }) => findAggregateCalls(term));
    if (calls.length > 0 || clause.distinct)
      return calls.every((call) => call.kind === 'call' && (call.distinct || /^(min|max)$/i.test(call.name)));
    if (clause.skip || clause.limit) return false;
  }
  return atEnd;
}

function indexTerms(terms: readonly Term[]): { term: Term; key: string }[] {
  return [...new Map(terms.map((term) => [getTermKey(term), term]))].map(([key, term]) => ({ key, term }));
}
