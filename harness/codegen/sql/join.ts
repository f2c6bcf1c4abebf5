import type { JoinNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import type { SqlDialect } from './dialect.ts';
import { compilePredicate, type Scope } from './expression.ts';
import { appendColumns, createExists, getColumnSql, type Select, type StatementBuilder } from './select.ts';
import { createAnd, createCase, createInfix, createJoin, type SqlExpression } from './syntax.ts';

/** No plan has a column of this name. */
const MATCH_FLAG = '\0\0match';

export function compileJoin(
  node: JoinNode,
  leftSide: Select,
  rightSide: Select,
  statement: StatementBuilder,
): Select {
  const { joinType } = node;
  if (joinType === 'mark' && !node.condition) return compileKeyMarkJoin(node, leftSide, rightSide, statement);
  const isLeftNullExtended = joinType === 'right' || joinType === 'full';
  const canDeferRightFilter = joinType === 'inner' || joinType === 'right';
  // A side's WHERE can be applied after the join only if that side is never NULL-extended.
  const left =
    isLeftNullExtended && leftSide.where.length > 0
      ? statement.wrapInSubquery(leftSide)
      : statement.makeComposable(leftSide);
  const needsSubquery = 'keyword' in rightSide.from || (rightSide.where.length > 0 && !canDeferRightFilter);
  const right = needsSubquery ? statement.wrapInSubquery(rightSide) : statement.makeComposable(rightSide);
  const columns = new Map([...left.columns, ...right.columns]);
  const on = compileConditions(node, columns, statement.dialect);

  if (joinType === 'mark') return appendColumns(left, [getMarkName(node)], [createExists(right.from, on)]);
  if (joinType === 'semi' || joinType === 'anti') {
    const { from, where } = statement.buildExistenceJoin(joinType, left.from, right.from, ...on);
    return { columns: left.columns, from, where: [...left.where, ...where] };
  }
  const from = createJoin(left.from, `${joinType.toUpperCase()} JOIN`, right.from, ...on);
  return { columns, from, where: [...left.where, ...right.where] };
}

/** A left join with the distinct keys. Every engine hashes it, which it may not do for EXISTS in a select list. */
function compileKeyMarkJoin(
  node: JoinNode,
  leftSide: Select,
  rightSide: Select,
  statement: StatementBuilder,
): Select {
  const right = statement.makeComposable(rightSide);
  const keys = new Map(node.keys.map((key) => [key.right, getColumnSql(right, key.right)]));
  const distinctKeys = appendColumns({ ...right, columns: keys, distinct: true }, [MATCH_FLAG], [true]);
  const joined = compileJoin({ ...node, joinType: 'left' }, leftSide, distinctKeys, statement);
  const columns = new Map(node.left.schema.map(({ name }) => [name, getColumnSql(joined, name)]));
  const mark = createInfix(getColumnSql(joined, MATCH_FLAG), 'IS NOT', null);
  return appendColumns({ ...joined, columns }, [getMarkName(node)], [mark]);
}

function getMarkName({ schema }: JoinNode): string {
  return schema[schema.length - 1].name;
}

function compileConditions(node: JoinNode, columns: Scope, dialect: SqlDialect): SqlExpression[] {
  const conditions = node.keys.flatMap((key) => {
    const [left, right] = [key.left, key.right].map((name) => getColumnSql({ columns }, name));
    if (!key.nullsEqual) return [createInfix(left, '=', right)];
    const { type } = getColumn(node.left, key.left);
    return dialect.nullSafeKey?.(left, right, type) ?? [createInfix(left, 'IS NOT DISTINCT FROM', right)];
  });
  const { constantKey } = dialect;
  if (constantKey && node.joinType === 'full' && conditions.length === 0) {
    const [left, right] = [node.left, node.right].map(({ schema }) =>
      constantKey(getColumnSql({ columns }, schema[0].name)),
    );
    conditions.push(createInfix(left, '=', right));
  }
  if (!node.condition) return conditions;
  const condition = compilePredicate(node.condition, columns, dialect);
  const isGuardedByKeys = dialect.keepsEvaluationOrder && conditions.length > 0;
  return [...conditions, isGuardedByKeys ? createCase([[createAnd(conditions), condition]]) : condition];
}
