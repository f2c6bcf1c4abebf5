import { getColumnNames } from '../../../common/values.ts';
import { collectReferencedColumns, createColumnReference } from '../../../plan/expression.ts';
import type { PlanNode, SortKey } from '../../../plan/nodes.ts';
import { createProjection } from '../../binder/relations.ts';
import { bindRowCount, createOutput } from '../expressions/index.ts';
import type { Relation } from '../relation.ts';
import type { Scope, Variables } from '../scope.ts';
import { type ClauseOf, findVariables, type SortItem, splitConjuncts } from '../syntax.ts';
import { bindGrouping, checkGroupingKeys, findAggregateCalls, type NamedTerm } from './grouping.ts';

type Projection = ClauseOf<'with' | 'return'>;

/** Binds WITH or RETURN, and returns its columns. Only those of the statement's answer may lack an alias. */
export function bindProjection(clause: Projection, scope: Scope, needsAliases: boolean): Variables {
  const items = listItems(clause, scope);
  for (const { term } of items) checkGroupingKeys(term, items, scope, false);
  for (const { term } of clause.orderBy) checkGroupingKeys(term, items, scope, true);
  const unnamed = needsAliases && clause.items.find(({ term, alias }) => !alias && term.kind !== 'variable');
  if (unnamed)
    throw scope.source.createError(
      'missing_alias',
      'this expression needs a name',
      unnamed.term,
      'Add AS and a name.',
    );
  const isGrouped = clause.distinct || items.some(({ term }) => findAggregateCalls(term).length > 0);
  const { outputs, grouped } = isGrouped
    ? bindGrouping(items, scope)
    : {
        outputs: new Map(items.map(({ name, term }) => [name, scope.materialize(scope.bind(term))])),
        grouped: scope,
      };
  // ORDER BY and WHERE also see what the projection reads.
  const extended = grouped.withVariables(
    new Map([...outputs].filter(([name, value]) => grouped.variables.get(name) !== value)),
  );
  if (clause.orderBy.length > 0) bindOrder(clause.orderBy, extended);
  if (clause.skip || clause.limit) {
    const constants = scope.createChild(new Map());
    const [offset, limit] = [clause.skip, clause.limit].map((term) => term && bindRowCount(term, constants));
    const columns = new Set<string>();
    const filtered = [...findVariables(clause.where ?? {})].flatMap(
      (name) => extended.variables.get(name) ?? [],
    );
    for (const { expression } of [...outputs.values(), ...filtered])
      collectReferencedColumns(expression, columns);
    limitRows(scope.relation, columns, offset, limit);
  }
  extended.filter(splitConjuncts(clause.where));
  return outputs;
}

function listItems(clause: Projection, { variables, imports, source }: Scope): NamedTerm[] {
  const { start, end } = clause;
  const starNames = clause.hasStar ? [...variables.keys()].filter((name) => !imports.has(name)).sort() : [];
  const items = starNames.map((name): NamedTerm => ({ name, term: { kind: 'variable', name, start, end } }));
  const usedNames = new Set(starNames);
  for (const { term, alias } of clause.items) {
    if (term.kind === 'subquery' && term.patternForm === 'bare')
      throw source.createError(
        'syntax',
        'a pattern is not a value',
        term,
        'Write EXISTS { pattern }, or a pattern comprehension.',
      );
    const name =
      alias?.name ?? (term.kind === 'variable' ? term.name : source.text.slice(term.start, term.end));
    if (usedNames.has(name)) {
      const suggestion = 'List it once, or give one of them another name.';
      throw source.createError(
        'duplicate_column',
        `the output has two columns named "${name}"`,
        alias ?? term,
        suggestion,
      );
    }
    items.push({ name, term });
    usedNames.add(name);
  }
  if (items.length === 0 && (clause.kind === 'return' ? imports.size === 0 : clause.distinct))
    throw source.createError(
      'unknown_variable',
      '"*" selects nothing, since no variable is declared',
      clause,
    );
  return items;
}

/** Sorting is stable, so an earlier order breaks ties. NULL is the largest value. */
function bindOrder(items: readonly SortItem[], scope: Scope): void {
  const { relation } = scope;
  const keys = items.map(({ term, descending }) => ({ expression: scope.bind(term).expression, descending }));
  const order = relation
    .materialize(keys.map(({ expression }) => expression))
    .map(({ name }, index): SortKey => {
      const { descending } = keys[index];
      return { column: name, descending, ...(descending && { nullsFirst: true }) };
    });
  relation.order = removeRepeatedKeys([...order, ...relation.order]);
  relation.isSorted = true;
}

export function removeRepeatedKeys(keys: readonly SortKey[]): SortKey[] {
  return keys.filter((key, index) => keys.findIndex(({ column }) => column === key.column) === index);
}

/** Sorts by the rows' order and then by `columns`, and drops all other columns. */
function limitRows(relation: Relation, columns: Iterable<string>, offset?: number, limit?: number): void {
  const ownColumns = [...columns].filter((name) => relation.hasColumn(name));
  relation.keepColumns([...ownColumns, ...relation.order.map(({ column }) => column)]);
  const input = relation.plan;
  const tieBreakers = getColumnNames(input.schema).map((column) => ({ column, descending: false }));
  const keys = removeRepeatedKeys([...relation.order, ...tieBreakers]);
  relation.replace({ kind: 'sort', input, keys, schema: input.schema, limit, ...(offset ? { offset } : {}) });
}

/** The plan of the statement's answer. */
export function createAnswer(outputs: Variables, scope: Scope): PlanNode {
  const { relation } = scope;
  const rows = relation.plan;
  let expressions = [...outputs.values()].map((value) => createOutput(value, scope));
  if (relation.isSorted && !(rows.kind === 'sort' && relation.plan === rows)) {
    const columns = relation.materialize(expressions);
    limitRows(relation, getColumnNames(columns));
    expressions = columns.map(createColumnReference);
  }
  return createProjection(
    relation.plan,
    [...outputs.keys()].map((name, index) => [name, expressions[index]]),
  );
}
