import { BOOLEAN, type Column, getColumnNames, type Schema } from '../../common/values.ts';
import { hasColumn, selectColumns } from '../../plan/build.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  createConjunction,
  createLiteral,
  type Expression,
  getConjuncts,
} from '../../plan/expression.ts';
import type { JoinKey, JoinType, PlanNode } from '../../plan/nodes.ts';
import { isSemiOrAntiJoin } from '../../plan/walk.ts';
import type { NameAllocator } from './names.ts';

/** An output column's name and value. */
export type NamedExpression = readonly [name: string, expression: Expression];

export function createProjection(input: PlanNode, outputs: readonly NamedExpression[]): PlanNode {
  const schema = outputs.map(([name, { type }]) => ({ name, type }));
  return { kind: 'project', input, schema, expressions: outputs.map(([, expression]) => expression) };
}

/** The outputs that pass `schema` through unchanged. */
export function listPassThroughOutputs(schema: Schema): NamedExpression[] {
  return schema.map((column) => [column.name, createColumnReference(column)]);
}

/** The columns of `input`, and then `outputs`. */
export function appendColumns(input: PlanNode, outputs: readonly NamedExpression[]): PlanNode {
  if (outputs.length === 0) return input;
  return createProjection(input, [...listPassThroughOutputs(input.schema), ...outputs]);
}

/** Gives the columns of `input` new names, by index. */
export function renameColumns(input: PlanNode, newNames: readonly string[]): PlanNode {
  return createProjection(
    input,
    input.schema.map((column, index) => [newNames[index], createColumnReference(column)]),
  );
}

/** Makes each of `expressions` a column of the returned plan. A reference to an input column adds none. */
export function materializeExpressions(
  input: PlanNode,
  expressions: readonly Expression[],
  names: NameAllocator,
): { plan: PlanNode; columns: Column[] } {
  const outputs: NamedExpression[] = [];
  const columns = expressions.map((expression) => {
    const { type } = expression;
    if (expression.kind === 'column' && hasColumn(input, expression.name))
      return { name: expression.name, type };
    const column = names.createColumn('value', type);
    outputs.push([column.name, expression]);
    return column;
  });
  return { plan: appendColumns(input, outputs), columns };
}

/** One row with one unused column: the input of a query that reads no table. */
export function createSingleRow(names: NameAllocator): PlanNode {
  const schema = [names.createColumn('unit', BOOLEAN)];
  return { kind: 'values', rows: [[createLiteral(true, BOOLEAN)]], schema };
}

export interface JoinOptions {
  readonly joinType: JoinType;
  readonly left: PlanNode;
  readonly right: PlanNode;
  /** Over both sides. */
  readonly condition?: Expression;
  /** The name of a mark join's result. */
  readonly markName?: string;
}

export interface Equality {
  readonly left: Expression;
  readonly right: Expression;
  readonly nullsEqual: boolean;
}

type ColumnTest = (name: string) => boolean;

/** Matches `a = b` or `is_not_distinct(a, b)` in which each operand reads the columns of one side. */
export function matchEquality(
  predicate: Expression,
  isLeft: ColumnTest,
  isRight: ColumnTest,
): Equality | undefined {
  const nullsEqual = predicate.kind === 'call' && predicate.name === 'is_not_distinct';
  if (!nullsEqual && !(predicate.kind === 'compare' && predicate.operator === '=')) return undefined;
  const [first, second] =
    predicate.kind === 'compare' ? [predicate.left, predicate.right] : predicate.operands;
  const readsOnly = (operand: Expression, test: ColumnTest): boolean => {
    const columns = [...collectReferencedColumns(operand)];
    return columns.length > 0 && columns.every(test);
  };
  if (readsOnly(first, isLeft) && readsOnly(second, isRight))
    return { left: first, right: second, nullsEqual };
  if (readsOnly(second, isLeft) && readsOnly(first, isRight))
    return { left: second, right: first, nullsEqual };
  return undefined;
}

export function createEquality({ left, right, nullsEqual }: Equality): Expression {
  return nullsEqual
    ? { kind: 'call', name: 'is_not_distinct', operands: [left, right], type: BOOLEAN }
    : { kind: 'compare', operator: '=', left, right, type: BOOLEAN };
}

export function getJoinSchema({ joinType, left, right, markName }: JoinOptions): Schema {
  if (joinType === 'mark') return [...left.schema, { name: markName as string, type: BOOLEAN }];
  return isSemiOrAntiJoin({ joinType }) ? left.schema : [...left.schema, ...right.schema];
}

/** A join whose keys are the equalities in `condition`. `right` must not read the columns of `left`. */
export function createJoin(options: JoinOptions, names: NameAllocator): PlanNode {
  const equalities: Equality[] = [];
  const residuals: Expression[] = [];
  for (const conjunct of getConjuncts(options.condition)) {
    const equality = matchEquality(
      conjunct,
      (name) => hasColumn(options.left, name),
      (name) => hasColumn(options.right, name),
    );
    if (equality) equalities.push(equality);
    else residuals.push(conjunct);
  }
  const [left, right] = (['left', 'right'] as const).map((side) =>
    materializeExpressions(
      options[side],
      equalities.map((equality) => equality[side]),
      names,
    ),
  );
  const keys = equalities.map(
    ({ nullsEqual }, index): JoinKey => ({
      left: left.columns[index].name,
      right: right.columns[index].name,
      ...(nullsEqual && { nullsEqual }),
    }),
  );
  const join: PlanNode = {
    kind: 'join',
    joinType: options.joinType,
    left: left.plan,
    right: right.plan,
    keys,
    condition: createConjunction(residuals),
    schema: getJoinSchema({ ...options, left: left.plan, right: right.plan }),
  };
  return selectColumns(join, getColumnNames(getJoinSchema(options)));
}
