import { createUnknownNameError, InputError } from '../../common/errors.ts';
import { createColumnReference, createConjunction, type Expression } from '../../plan/expression.ts';
import type { JoinType, PlanNode } from '../../plan/nodes.ts';
import { isCorrelated } from '../binder/correlation.ts';
import { createDependentJoin } from '../binder/decorrelate.ts';
import { createCoalesce } from '../binder/functions.ts';
import { createComparison } from '../binder/predicates.ts';
import { appendColumns, createJoin, type NamedExpression } from '../binder/relations.ts';
import { ClauseBinder } from './clause-binder.ts';
import type { Environment } from './environment.ts';
import { createUnsupportedFeatureError } from './errors.ts';
import type { Relation } from './relation.ts';
import { isSameName, Scope, type ScopeColumn } from './scope.ts';
import { applyFilter, hasSubquery } from './subqueries.ts';
import type { SyntaxNode, TableSyntax, TableSyntaxOf } from './syntax.ts';

type JoinSyntax = TableSyntaxOf<'JOIN'>;
type ColumnPair = readonly [left: ScopeColumn, right: ScopeColumn];

/** As in DuckDB, the right side can read the left side's columns with or without LATERAL. */
export function bindJoin(
  syntax: JoinSyntax,
  environment: Environment,
  bindTable: (table: TableSyntax, environment: Environment) => Relation,
): Relation {
  const { binding, outerScope } = environment;
  const joinType = syntax.join_type.toLowerCase() as Exclude<JoinType, 'mark'>;
  const left = bindTable(syntax.left, environment);
  const right = bindTable(syntax.right, { ...environment, outerScope: new Scope(left.columns, outerScope) });
  if ((joinType === 'right' || joinType === 'full') && isCorrelated(left.plan, right.plan))
    throw createUnsupportedFeatureError(`a lateral ${syntax.join_type} JOIN`);
  const columns = [...left.columns, ...right.columns];
  const scope = new Scope(columns, outerScope);
  const pairs = listUsingColumns(syntax, left, right);
  let plan: PlanNode;
  if (syntax.condition && hasSubquery(syntax.condition))
    plan = joinOnSubquery(joinType, left.plan, right.plan, syntax.condition, scope, environment);
  else {
    const condition = syntax.condition
      ? new ClauseBinder(left.plan, scope, environment).bindPredicate(syntax.condition)
      : createConjunction(pairs.map(([first, second]) => createComparison('=', first.value, second.value)));
    const sides = { left: left.plan, right: right.plan, condition };
    plan =
      joinType === 'right' || joinType === 'full'
        ? createJoin({ ...sides, joinType }, binding.names)
        : createDependentJoin({ ...sides, joinType }, binding.names);
  }
  if (joinType === 'semi' || joinType === 'anti') return { plan, columns: left.columns };

  const outputs: NamedExpression[] = [];
  const mergeValues = ([first, second]: ColumnPair): Expression => {
    if (joinType !== 'full') return (joinType === 'right' ? second : first).value;
    const value = createCoalesce([first.value, second.value]);
    const column = binding.names.createColumn(first.name, value.type);
    outputs.push([column.name, value]);
    return createColumnReference(column);
  };
  const mergedColumns = columns.flatMap((column): ScopeColumn[] => {
    const pair = pairs.find((candidate) => candidate.includes(column));
    if (!pair) return [column];
    const replaced = column.table === undefined ? [] : [{ ...column, isQualifiedOnly: true }];
    return column === pair[0] ? [{ name: column.name, value: mergeValues(pair) }, ...replaced] : replaced;
  });
  return { plan: appendColumns(plan, outputs), columns: mergedColumns };
}

/** The condition filters the side that is not preserved, for which the other side is an outer query. */
function joinOnSubquery(
  joinType: Exclude<JoinType, 'mark'>,
  left: PlanNode,
  right: PlanNode,
  condition: SyntaxNode,
  scope: Scope,
  environment: Environment,
): PlanNode {
  if (joinType === 'full') throw createUnsupportedFeatureError('a subquery in the condition of a FULL JOIN');
  if (joinType === 'right') return joinOnSubquery('left', right, left, condition, scope, environment);
  const { names } = environment.binding;
  const binder = new ClauseBinder(
    joinType === 'inner' ? createDependentJoin({ joinType, left, right }, names) : right,
    scope,
    environment,
  );
  applyFilter(condition, binder);
  return joinType === 'inner'
    ? binder.plan
    : createDependentJoin({ joinType, left, right: binder.plan }, names);
}

function listUsingColumns(syntax: JoinSyntax, left: Relation, right: Relation): ColumnPair[] {
  const [leftNames, rightNames] = [left, right].map(({ columns }) =>
    columns.filter((column) => !column.isQualifiedOnly).map(({ name }) => name),
  );
  const isNatural = syntax.ref_type === 'NATURAL';
  const names = isNatural
    ? leftNames.filter((name) => rightNames.some((other) => isSameName(name, other)))
    : syntax.using_columns;
  if (isNatural && names.length === 0)
    throw new InputError('invalid', 'the sides of a NATURAL JOIN share no column name', {
      suggestion: 'Use ON, or CROSS JOIN.',
    });
  const findColumn = ({ columns }: Relation, name: string): ScopeColumn => {
    const column = new Scope(columns).findLocal(name);
    if (column) return column;
    throw createUnknownNameError(
      'column',
      name,
      columns.map((candidate) => candidate.name),
    );
  };
  return names.map((name) => [findColumn(left, name), findColumn(right, name)]);
}
