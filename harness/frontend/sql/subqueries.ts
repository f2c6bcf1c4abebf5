import { InputError } from '../../common/errors.ts';
import { BOOLEAN, createListType, INTEGER, isNested, type ValueType } from '../../common/values.ts';
import { createFilter } from '../../plan/build.ts';
import {
  type ComparisonOperator,
  createColumnReference,
  createLiteral,
  type Expression,
} from '../../plan/expression.ts';
import type { AggregateCall, PlanNode } from '../../plan/nodes.ts';
import { UNKNOWN } from '../binder/constants.ts';
import {
  createDependentJoin,
  createScalarSubquery,
  type DependentJoinOptions,
} from '../binder/decorrelate.ts';
import { createCase } from '../binder/functions.ts';
import { createComparison, createConnective, createIsNull, createNot } from '../binder/predicates.ts';
import { createProjection, materializeExpressions } from '../binder/relations.ts';
import { expectKind } from '../binder/widen.ts';
import type { Environment } from './environment.ts';
import { createUnsupportedError, withLocation } from './errors.ts';
import { COMPARISON_OPERATORS } from './expression-binder.ts';
import { compare, createIf } from './functions/build.ts';
import { createListMembership } from './functions/lists.ts';
import { getValues, type Relation } from './relation.ts';
import type { Scope } from './scope.ts';
import { findExpressions, getArguments, isCallOf, type SyntaxNode, type SyntaxNodeOf } from './syntax.ts';

/** The clause that a subquery is in. Binding the subquery joins it to `plan`. */
export interface SubqueryHost {
  plan: PlanNode;
  readonly scope: Scope;
  readonly environment: Environment;
  bindRoot(syntax: SyntaxNode, hint?: ValueType): Expression;
  bindPredicate(syntax: SyntaxNode): Expression;
}

type SubquerySyntax = SyntaxNodeOf<'SUBQUERY'>;

/** `operands operator ANY (relation)` */
interface Quantifier {
  readonly operator: ComparisonOperator;
  readonly operands: readonly Expression[];
  readonly relation: Relation;
  readonly condition: Expression;
}

const [FALSE, TRUE] = [false, true].map((value) => createLiteral(value, BOOLEAN));

export function hasSubquery(syntax: SyntaxNode): boolean {
  return findExpressions(syntax, (node) => node.class === 'SUBQUERY').length > 0;
}

export function splitConjuncts(syntax: SyntaxNode | null): SyntaxNode[] {
  if (!syntax) return [];
  return syntax.class === 'CONJUNCTION' && syntax.type === 'CONJUNCTION_AND'
    ? syntax.children.flatMap(splitConjuncts)
    : [syntax];
}

/** Filters the host's plan. Conjuncts with subqueries come last, so that those see few rows, and become semi or anti joins. */
export function applyFilter(predicate: SyntaxNode | null, host: SubqueryHost): void {
  const conjuncts = splitConjuncts(predicate);
  const dependent = new Set(conjuncts.filter(hasSubquery));
  const filterBy = (predicates: readonly Expression[]): void => {
    host.plan = createFilter(host.plan, predicates);
  };
  filterBy(
    conjuncts.filter((conjunct) => !dependent.has(conjunct)).map((conjunct) => host.bindPredicate(conjunct)),
  );
  for (const conjunct of dependent) {
    const isNegated = conjunct.class === 'OPERATOR' && conjunct.type === 'OPERATOR_NOT';
    const test = isNegated ? conjunct.children[0] : conjunct;
    if (test.class !== 'SUBQUERY' || test.subquery_type === 'SCALAR' || getUnnestedList(test))
      filterBy([host.bindPredicate(conjunct)]);
    else
      filterBy(
        withLocation(test, host.environment.statement.locate, () => joinAsFilter(test, isNegated, host)),
      );
  }
}

/** Returns the predicates that remain after the semi or anti join. */
function joinAsFilter(syntax: SubquerySyntax, isNegated: boolean, host: SubqueryHost): Expression[] {
  const joinType = isNegated ? 'anti' : 'semi';
  if (syntax.subquery_type === 'EXISTS') {
    joinSubquery({ joinType, right: bindRelation(syntax, host).plan }, host);
    return [];
  }
  const quantifier = bindQuantifier(syntax, host);
  if (isDecidedByExtrema(quantifier)) {
    const value = evaluateQuantifier(quantifier, host);
    return [isNegated ? createNot(value) : value];
  }
  joinSubquery({ joinType, right: quantifier.relation.plan, condition: quantifier.condition }, host);
  return isNegated ? [createNot(testForUnknown(quantifier, host))] : [];
}

export function bindSubquery(syntax: SubquerySyntax, host: SubqueryHost): Expression {
  if (syntax.subquery_type === 'EXISTS') return markMatches(bindRelation(syntax, host).plan, undefined, host);
  const listSyntax = getUnnestedList(syntax);
  if (listSyntax) {
    const value = host.bindRoot(syntax.child as SyntaxNode);
    const list = expectKind(host.bindRoot(listSyntax, createListType(value.type)), ['list'], 'ANY');
    return createIf(createIsNull(list), FALSE, createListMembership(list, value));
  }
  if (syntax.subquery_type === 'ANY') return evaluateQuantifier(bindQuantifier(syntax, host), host);
  const { names } = host.environment.binding;
  const relation = bindRelation(syntax, host, 1);
  const right = createProjection(relation.plan, [[names.allocate('subquery'), relation.columns[0].value]]);
  const { plan, value } = createScalarSubquery(host.plan, right, names);
  host.plan = plan;
  return value;
}

/** The list of `= ANY(list)`, which parses as `= ANY(SELECT unnest(list))`. */
function getUnnestedList({
  subquery: { node },
  comparison_type,
  child,
}: SubquerySyntax): SyntaxNode | undefined {
  if (
    comparison_type !== 'COMPARE_EQUAL' ||
    node.type !== 'SELECT_NODE' ||
    isCallOf(child as SyntaxNode, 'row')
  )
    return undefined;
  const [item] = node.select_list;
  const isSynthesized = isCallOf(item, 'unnest') && (item.query_location as number) > Number.MAX_SAFE_INTEGER;
  return isSynthesized ? getArguments(item)[0] : undefined;
}

function bindRelation(
  syntax: SubquerySyntax,
  { environment, scope }: SubqueryHost,
  columnCount?: number,
): Relation {
  const relation = environment.binding.bindQuery(syntax.subquery.node, { ...environment, outerScope: scope });
  if (columnCount === undefined || relation.columns.length === columnCount) return relation;
  throw new InputError(
    'invalid',
    `the subquery must return ${columnCount} column(s), and returns ${relation.columns.length}`,
  );
}

function joinSubquery(options: Omit<DependentJoinOptions, 'left'>, host: SubqueryHost): void {
  host.plan = createDependentJoin({ ...options, left: host.plan }, host.environment.binding.names);
}

function markMatches(right: PlanNode, condition: Expression | undefined, host: SubqueryHost): Expression {
  const mark = host.environment.binding.names.createColumn('exists', BOOLEAN);
  joinSubquery({ joinType: 'mark', right, condition, markName: mark.name }, host);
  return createColumnReference(mark);
}

function bindQuantifier(syntax: SubquerySyntax, host: SubqueryHost): Quantifier {
  const child = syntax.child as SyntaxNode;
  const operator = COMPARISON_OPERATORS[syntax.comparison_type];
  const children = isCallOf(child, 'row') ? getArguments(child) : [child];
  if (!operator || (children.length > 1 && operator !== '='))
    throw createUnsupportedError('this comparison with ANY or ALL');
  const relation = bindRelation(syntax, host, children.length);
  const values = getValues(relation);
  const operands = children.map((operand, index) => host.bindRoot(operand, values[index].type));
  const comparisons = operands.map((operand, index) => createComparison(operator, operand, values[index]));
  return { operator, operands, relation, condition: createConnective('and', comparisons) };
}

function isDecidedByExtrema({ operator, relation }: Quantifier): boolean {
  const { type } = relation.columns[0].value;
  return operator !== '=' && !isNested(type) && type.kind !== 'boolean';
}

/** The three-valued result. */
function evaluateQuantifier(quantifier: Quantifier, host: SubqueryHost): Expression {
  const { operator, operands, relation, condition } = quantifier;
  if (!isDecidedByExtrema(quantifier)) {
    const isMatched = markMatches(relation.plan, condition, host);
    return createCase(
      [
        { when: isMatched, result: TRUE },
        { when: testForUnknown(quantifier, host), result: UNKNOWN },
      ],
      FALSE,
    );
  }
  const extrema =
    operator === '!=' ? (['min', 'max'] as const) : ([operator.startsWith('<') ? 'max' : 'min'] as const);
  const { isUnknown, results } = joinStatistics(quantifier, extrema, host);
  const isMatched = createConnective(
    'or',
    results.map((result) => createComparison(operator, operands[0], result)),
  );
  return createCase(
    [
      { when: isMatched, result: TRUE },
      { when: isUnknown, result: UNKNOWN },
    ],
    FALSE,
  );
}

/** Whether the comparison is NULL for some row. The result is never NULL. */
function testForUnknown(quantifier: Quantifier, host: SubqueryHost): Expression {
  if (quantifier.operands.length === 1) return joinStatistics(quantifier, [], host).isUnknown;
  return markMatches(quantifier.relation.plan, createIsNull(quantifier.condition), host);
}

/** Joins the counts and `extrema` of a subquery of one column. */
function joinStatistics(
  { operands, relation }: Quantifier,
  extrema: readonly ('min' | 'max')[],
  host: SubqueryHost,
): { isUnknown: Expression; results: Expression[] } {
  const { names } = host.environment.binding;
  const { plan: input, columns } = materializeExpressions(relation.plan, getValues(relation), names);
  const [{ name: column, type }] = columns;
  const calls: AggregateCall[] = [
    { func: 'count' },
    { func: 'count', column },
    ...extrema.map((func) => ({ func, column })),
  ];
  const schema = calls.map(({ func }) => names.createColumn(func, func === 'count' ? INTEGER : type));
  joinSubquery({ joinType: 'inner', right: { kind: 'aggregate', input, groupBy: [], calls, schema } }, host);
  const [rowCount, valueCount, ...results] = schema.map(createColumnReference);
  const isOperandUnknown = createConnective('and', [createIsNull(operands[0]), compare(rowCount, '>', 0)]);
  return {
    isUnknown: createConnective('or', [compare(rowCount, '>', valueCount), isOperandUnknown]),
    results,
  };
}
