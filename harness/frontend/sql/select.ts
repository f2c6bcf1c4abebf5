import { INTEGER } from '../../common/values.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { SortKey } from '../../plan/nodes.ts';
import { checkArgumentCount, createCall, createCoalesce } from '../binder/functions.ts';
import { expectKind } from '../binder/widen.ts';
import { isAggregateCall } from './aggregates.ts';
import { ClauseBinder } from './clause-binder.ts';
import type { Environment } from './environment.ts';
import { createUnsupportedError, withLocation } from './errors.ts';
import { ExpressionKeys } from './expression-keys.ts';
import { toExpression } from './functions/build.ts';
import { applyScalarFunction } from './functions/call.ts';
import { getElement, getElementType, getListLength } from './functions/lists.ts';
import { bindGrouping, type Grouping } from './grouping.ts';
import { bindResult, listModifierExpressions, resolveModifiers } from './modifiers.ts';
import type { Relation } from './relation.ts';
import { Scope } from './scope.ts';
import { SelectList } from './select-list.ts';
import { applyFilter } from './subqueries.ts';
import {
  findExpressions,
  getArguments,
  isCallOf,
  type QuerySyntaxOf,
  type SyntaxNode,
  type SyntaxNodeOf,
  walkSyntax,
} from './syntax.ts';
import { WindowBinder } from './windows.ts';

type SelectSyntax = QuerySyntaxOf<'SELECT_NODE'>;

/** The clauses that follow FROM. */
export type SelectClauses = Pick<SelectSyntax, 'select_list' | 'modifiers'> & Partial<SelectSyntax>;

/** Binds the clauses of a SELECT over its bound FROM clause, in their order of evaluation. */
export function bindSelect(select: SelectClauses, from: Relation, environment: Environment): Relation {
  const scope = new Scope(from.columns, environment.outerScope);
  const keys = new ExpressionKeys(scope);
  const list = new SelectList(select.select_list, scope, environment.statement);
  const modifiers = resolveModifiers(select.modifiers, list);
  const [where, qualify] = [select.where_clause, select.qualify].map((clause) =>
    clause ? list.inlineAliases(clause) : null,
  );
  const consumers = [
    ...list.items.map(({ syntax }) => syntax),
    ...listModifierExpressions(modifiers),
    ...(qualify ? [qualify] : []),
  ];

  let binder = new ClauseBinder(from.plan, scope, environment);
  let { ordering } = from;
  applyFilter(where, binder);
  const { expressions, sets } = resolveGroupBy(select, list);
  const having = select.having ? inlineHavingAliases(select.having, list, expressions, keys) : null;
  if (having || sets.length > 0 || findExpressions(consumers, isAggregateCall).length > 0) {
    const grouping = {
      expressions,
      sets: sets.length > 0 ? sets : [[]],
      consumers: having ? [...consumers, having] : consumers,
      inputOrdering: ordering,
    };
    binder = bindGrouping(grouping, binder, keys);
    ordering = undefined;
    applyFilter(having, binder);
  }
  bindWindows(consumers, binder, keys, ordering);
  applyFilter(qualify, binder);
  bindUnnests(consumers, binder, keys);
  return bindResult(list.items, modifiers, binder, keys, ordering);
}

function resolveGroupBy(select: SelectClauses, list: SelectList): Pick<Grouping, 'expressions' | 'sets'> {
  if (select.aggregate_handling !== 'FORCE_AGGREGATES') {
    const expressions = (select.group_expressions ?? []).map(
      (syntax) => list.findByOrdinal(syntax)?.syntax ?? list.inlineAliases(syntax),
    );
    return { expressions, sets: select.group_sets ?? [] };
  }
  const expressions = list.items
    .map(({ syntax }) => syntax)
    .filter(
      (syntax) =>
        findExpressions(syntax, (node) => isAggregateCall(node) || node.class === 'WINDOW').length === 0,
    )
    .filter(
      (syntax) =>
        findExpressions(syntax, (node) => ['COLUMN_REF', 'RESOLVED', 'SUBQUERY'].includes(node.class))
          .length > 0,
    );
  return { expressions, sets: [expressions.map((_, index) => index)] };
}

/** Outside an aggregate, an alias hides a column that is not part of a group key. */
function inlineHavingAliases(
  having: SyntaxNode,
  list: SelectList,
  groupKeys: readonly SyntaxNode[],
  keys: ExpressionKeys,
): SyntaxNode {
  const isGroupKey = (syntax: SyntaxNode): boolean =>
    groupKeys.some((key) => key.class === syntax.class && keys.getKey(key) === keys.getKey(syntax));
  const ungrouped = findExpressions(
    having,
    (node) => isAggregateCall(node) || isGroupKey(node) || node.class === 'COLUMN_REF',
  );
  return list.inlineAliases(having, (column) => ungrouped.includes(column) && !isGroupKey(column));
}

function addComputedValues(
  binder: ClauseBinder,
  keys: ExpressionKeys,
  values: ReadonlyMap<number, Expression>,
): void {
  const { findComputed } = binder;
  binder.findComputed = (syntax) => values.get(keys.getKey(syntax)) ?? findComputed?.(syntax);
}

function bindWindows(
  consumers: readonly SyntaxNode[],
  binder: ClauseBinder,
  keys: ExpressionKeys,
  ordering?: readonly SortKey[],
): void {
  const calls = findExpressions(consumers, (node) => node.class === 'WINDOW') as SyntaxNodeOf<'WINDOW'>[];
  if (calls.length === 0) return;
  const usedNames = new Set<string>();
  let usesPositions = false;
  walkSyntax(consumers, (node) => {
    if (node.class === 'COLUMN_REF')
      for (const name of node.column_names ?? []) usedNames.add(name.toLowerCase());
    if (node.class === 'RESOLVED' && node.column) usedNames.add(node.column.name.toLowerCase());
    usesPositions ||= node.class === 'POSITIONAL_REFERENCE';
  });
  const listPlanColumns = (isUsed: boolean): string[] =>
    binder.scope.columns.flatMap(({ name, value }) =>
      value.kind === 'column' && (usesPositions || usedNames.has(name.toLowerCase())) === isUsed
        ? value.name
        : [],
    );
  const unusedColumns = new Set(listPlanColumns(false));
  for (const name of listPlanColumns(true)) unusedColumns.delete(name);
  addComputedValues(binder, keys, new WindowBinder(binder, keys, ordering).bind(calls, unusedColumns));
}

/** Several calls of `unnest` in a SELECT list advance together, and a shorter list is padded with NULLs. */
function bindUnnests(consumers: readonly SyntaxNode[], binder: ClauseBinder, keys: ExpressionKeys): void {
  const { binding, statement } = binder.environment;
  const lists = new Map<number, Expression>();
  for (const syntax of findExpressions(consumers, (node) =>
    isCallOf(node, 'unnest'),
  ) as SyntaxNodeOf<'FUNCTION'>[]) {
    withLocation(syntax, statement.locate, () => {
      const key = keys.getKey(syntax);
      if (!lists.has(key) && !binder.findComputed?.(syntax))
        lists.set(key, bindUnnestArgument(syntax, binder));
    });
  }
  if (lists.size === 0) return;
  const lengths = [...lists.values()].map((list) => createCoalesce([getListLength(list), toExpression(0)]));
  const list =
    lists.size === 1
      ? [...lists.values()][0]
      : applyScalarFunction('range', [createCall('greatest', lengths, INTEGER)]);
  const column = binding.names.createColumn('unnest', getElementType(list));
  binder.plan = { kind: 'unnest', input: binder.plan, list, schema: [...binder.plan.schema, column] };
  const element = createColumnReference(column);
  addComputedValues(
    binder,
    keys,
    new Map(
      [...lists].map(([key, source]) => [key, lists.size === 1 ? element : getElement(source, element)]),
    ),
  );
}

export function bindUnnestArgument(syntax: SyntaxNodeOf<'FUNCTION'>, binder: ClauseBinder): Expression {
  if (
    syntax.distinct ||
    syntax.filter ||
    syntax.order_bys.orders.length > 0 ||
    syntax.arguments.some(({ name }) => name !== '')
  )
    throw createUnsupportedError('a modifier or named argument on unnest');
  checkArgumentCount('unnest', syntax.arguments.length, 1, 1);
  return expectKind(binder.bindRoot(getArguments(syntax)[0]), ['list'], 'unnest');
}
