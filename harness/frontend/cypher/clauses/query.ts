import { type Column, isNested } from '../../../common/values.ts';
import { createColumnReference } from '../../../plan/expression.ts';
import { createProjection } from '../../binder/relations.ts';
import { unnestCollection } from '../collections.ts';
import { coerce, toList, unifyTypes } from '../expressions/index.ts';
import { unnestList } from '../lists.ts';
import { bindPatterns } from '../patterns/match.ts';
import type { Relation } from '../relation.ts';
import type { QueryResult, Scope, Variables } from '../scope.ts';
import type { Clause, ClauseOf, Query } from '../syntax.ts';
import { getEncoding, type Typed } from '../types.ts';
import { materializeKeys, removeDuplicates } from './distinct.ts';
import { ignoresDuplicateRows } from './grouping.ts';
import { bindProjection, removeRepeatedKeys } from './projection.ts';

interface QueryOptions {
  /** The scope in which a branch starts. */
  createScope(clauses: readonly Clause[]): Scope;
  readonly needsReturn: boolean;
  readonly needsAliases?: boolean;
  /** Whether the consumer of the result treats it as a set. */
  readonly ignoresDuplicates?: boolean;
}

export function bindQuery(query: Query, options: QueryOptions): QueryResult {
  const ignoresDuplicates = options.ignoresDuplicates || query.distinct;
  const branches = query.branches.map((clauses) => bindClauses(clauses, { ...options, ignoresDuplicates }));
  return branches.length === 1 ? branches[0] : createUnion(query, branches, options.createScope([]));
}

function bindClauses(
  clauses: readonly Clause[],
  { createScope, needsReturn, needsAliases = false, ignoresDuplicates = false }: QueryOptions,
): QueryResult {
  let scope = createScope(clauses);
  const { relation, source } = scope;
  for (const [index, clause] of clauses.entries()) {
    switch (clause.kind) {
      case 'match':
        scope = scope.withVariables(
          bindMatch(clause, scope, ignoresDuplicateRows(clauses.slice(index + 1), ignoresDuplicates)),
        );
        relation.isSorted = false;
        break;
      case 'unwind':
        scope = scope.withVariables(bindUnwind(clause, scope));
        break;
      case 'callSubquery':
        scope = scope.withVariables(bindCall(clause, scope));
        break;
      case 'with':
        scope = scope.withOnlyVariables(bindProjection(clause, scope, true));
        break;
      case 'return':
        if (index + 1 < clauses.length)
          throw source.createError(
            'syntax',
            'a clause follows RETURN',
            clauses[index + 1],
            'Separate statements by ";".',
          );
        return { relation, outputs: bindProjection(clause, scope, needsAliases) };
    }
  }
  if (needsReturn)
    throw source.createError('syntax', 'the query must end with RETURN', clauses[clauses.length - 1]);
  return { relation, outputs: new Map() };
}

function bindMatch(clause: ClauseOf<'match'>, scope: Scope, ignoresDuplicates: boolean): Variables {
  if (!clause.isOptional) return bindPatterns(clause, scope, ignoresDuplicates);
  const inner = scope.createChild();
  return joinResult(
    scope.relation,
    { relation: inner.relation, outputs: bindPatterns(clause, inner, ignoresDuplicates) },
    true,
  );
}

/** Joins a subquery to `relation`, and returns its outputs as columns. */
function joinResult(
  relation: Relation,
  { relation: inner, outputs }: QueryResult,
  isOptional: boolean,
): Variables {
  const columns = inner.materialize([...outputs.values()].map(({ expression }) => expression));
  relation.joinSubquery(inner, isOptional ? 'left' : 'inner');
  return new Map(
    [...outputs].map(([name, { type }], index) => [
      name,
      { expression: createColumnReference(columns[index]), type },
    ]),
  );
}

function bindUnwind({ list: term, variable }: ClauseOf<'unwind'>, scope: Scope): Variables {
  const { relation } = scope;
  const { names, derivations } = scope.statement;
  scope.checkUndeclared(variable);
  const list = toList(scope.bind(term));
  const collection = derivations.findCollection(list, relation);
  relation.isSorted ||= relation.hasAtMostOneRow && collection?.order.length !== 0;
  const { element, index } = collection
    ? unnestCollection(collection, relation, names)
    : unnestList(relation, list, variable.name, names);
  if (index.length > 0) {
    // These keep the elements of one row together.
    const rowKeys = [...scope.variables.values()].flatMap(({ expression }) =>
      expression.kind === 'column' && !isNested(expression.type) && relation.hasColumn(expression.name)
        ? [{ column: expression.name, descending: false }]
        : [],
    );
    relation.order = removeRepeatedKeys([...relation.order, ...rowKeys, ...index]);
  }
  return new Map([[variable.name, element]]);
}

function bindCall({ query, imports, isOptional }: ClauseOf<'callSubquery'>, scope: Scope): Variables {
  const { relation } = scope;
  const createScope = ([first]: readonly Clause[]): Scope => {
    if (imports === '*') return scope.createChild();
    if (imports)
      return scope.createChild(
        new Map(imports.map((variable) => [variable.name, scope.getVariable(variable)])),
      );
    return scope.createChild(first?.kind === 'with' ? scope.variables : new Map(), new Map());
  };
  const result = bindQuery(query, { createScope, needsReturn: true, needsAliases: true });
  for (const name of result.outputs.keys()) scope.checkUndeclared({ ...query, name });
  if (isOptional)
    for (const { expression } of result.outputs.values())
      scope.statement.derivations.removeCollection(expression);
  if (relation.hasAtMostOneRow) relation.isSorted = result.relation.isSorted;
  relation.order = [...relation.order, ...result.relation.order];
  return joinResult(relation, result, isOptional);
}

function createUnion(query: Query, branches: readonly QueryResult[], scope: Scope): QueryResult {
  const { relation, source, statement } = scope;
  const columnNames = [...branches[0].outputs.keys()];
  for (const [index, { outputs }] of branches.entries()) {
    if (outputs.size === columnNames.length && columnNames.every((name) => outputs.has(name))) continue;
    const reason = `each branch of a UNION must return the same columns, but found (${columnNames.join(', ')}) and (${[...outputs.keys()].join(', ')})`;
    throw source.createError('union_mismatch', reason, query.branches[index][0]);
  }
  if (columnNames.length === 0) {
    // A plan has at least one column.
    const outputs = new Map([
      ['unit', scope.bind({ start: query.start, end: query.end, kind: 'boolean', value: true })],
    ]);
    return createUnion(
      query,
      branches.map((branch) => ({ ...branch, outputs })),
      scope,
    );
  }
  const getValue = ({ outputs }: QueryResult, name: string): Typed => outputs.get(name) as Typed;
  const types = columnNames.map((name) => unifyTypes(branches.map((branch) => getValue(branch, name).type)));
  const schema = columnNames.map((name, index) =>
    statement.names.createColumn(name, getEncoding(types[index])),
  );
  const inputs = branches.map((branch) =>
    createProjection(
      branch.relation.plan,
      columnNames.map((name, index) => [
        schema[index].name,
        coerce(getValue(branch, name), types[index]).expression,
      ]),
    ),
  );
  relation.replace({ kind: 'union', inputs, schema });
  const toValues = (columns: readonly Column[]): Typed[] =>
    columns.map((column, index) => ({ expression: createColumnReference(column), type: types[index] }));
  const keys = query.distinct ? materializeKeys(toValues(schema), scope) : undefined;
  if (keys) removeDuplicates(keys, scope);
  return {
    relation,
    outputs: new Map(
      toValues(keys?.valueColumns ?? schema).map((value, index) => [columnNames[index], value]),
    ),
  };
}
