import { getColumnNames, isSameType } from '../../common/values.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { JoinKey, JoinNode, JoinType, PlanNode } from '../../plan/nodes.ts';
import { isSemiOrAntiJoin } from '../../plan/walk.ts';
import { allocateUniqueName } from '../binder/columns.ts';
import { createCoalesce } from '../binder/functions.ts';
import { unifyOperands } from '../binder/widen.ts';
import { bindPredicate } from './predicate.ts';
import {
  createOutputColumn,
  createOutputColumns,
  type OutputColumn,
  projectIfChanged,
  selectFields,
} from './project.ts';
import type { OperationOf } from './schema.ts';
import type { Scope } from './scope.ts';

type JoinSpec = OperationOf<'JOIN'>['join'];

export function bindJoin({ source, join, fields }: OperationOf<'JOIN'>, scope: Scope): PlanNode {
  const joinType = (
    join.join_type === 'CROSS' ? 'inner' : (join.join_type?.toLowerCase() ?? 'inner')
  ) as JoinType;
  const left = scope.resolveSource(source, ['source']);
  const right = scope.resolveSource(join.right_source, ['join', 'right_source']);
  const pairs = getKeyPairs(join, scope).map((pair, index) => ({
    left: scope.resolveColumn(left.schema, pair.left, ['join', 'left_key', index]),
    right: scope.resolveColumn(right.schema, pair.right, ['join', 'right_key', index]),
  }));
  const mergedKeyNames = new Set(
    pairs.filter((pair) => pair.left.name === pair.right.name).map((pair) => pair.left.name),
  );

  const usedNames = new Set(getColumnNames(left.schema));
  const renamedColumns = renameConflictingColumns(right, mergedKeyNames, usedNames);
  const leftSide = createOutputColumns(left.schema);
  const rightSide = right.schema.map((column) =>
    createOutputColumn(renamedColumns.get(column.name) ?? column.name, createColumnReference(column)),
  );
  const getRightOutput = (name: string): OutputColumn =>
    rightSide[right.schema.findIndex((column) => column.name === name)];
  const condition =
    join.condition === undefined
      ? undefined
      : bindPredicate(join.condition, [...leftSide, ...rightSide], scope, ['join', 'condition']);

  const outputColumns = leftSide.map((column) =>
    mergedKeyNames.has(column.name)
      ? scope.withLocation(['join', 'right_key'], () =>
          mergeKeyColumns(column, getRightOutput(column.name), joinType),
        )
      : column,
  );
  if (!isSemiOrAntiJoin({ joinType })) {
    outputColumns.push(
      ...createOutputColumns(rightSide.filter((_, index) => !mergedKeyNames.has(right.schema[index].name))),
    );
  }

  const keys = pairs.map((pair): JoinKey => {
    const rightName = getRightOutput(pair.right.name).name;
    if (isSameType(pair.left.type, pair.right.type)) return { left: pair.left.name, right: rightName };
    const { operands } = scope.withLocation(['join', 'right_key'], () =>
      unifyOperands([pair.left, pair.right].map(createColumnReference)),
    );
    return {
      left: ensureKeyColumn(pair.left.name, operands[0], leftSide, usedNames),
      right: ensureKeyColumn(rightName, operands[1], rightSide, usedNames),
    };
  });
  const sides = {
    left: projectIfChanged(left, leftSide, scope),
    right: projectIfChanged(right, rightSide, scope),
  };
  const schema = isSemiOrAntiJoin({ joinType })
    ? sides.left.schema
    : [...sides.left.schema, ...sides.right.schema];
  const node: JoinNode = { kind: 'join', joinType, ...sides, keys, condition, schema, origin: scope.origin };
  return projectIfChanged(node, selectFields(outputColumns, fields, scope), scope);
}

function getKeyPairs(join: JoinSpec, scope: Scope): JoinKey[] {
  const [left, right] = [join.left_key, join.right_key].map((key = []) =>
    typeof key === 'string' ? [key] : key,
  );
  if (left.length !== right.length) {
    throw scope.createInvalidError(
      ['join'],
      `left_key names ${left.length} column(s), and right_key ${right.length}`,
    );
  }
  const hasKeysOrCondition = left.length > 0 || join.condition !== undefined;
  if (join.join_type === 'CROSS' && hasKeysOrCondition) {
    throw scope.createInvalidError(
      ['join', 'join_type'],
      'a CROSS join takes no keys and no condition',
      'Use INNER.',
    );
  }
  if (join.join_type !== 'CROSS' && !hasKeysOrCondition) {
    const suggestion = 'To pair every row with every row, set join_type to CROSS.';
    throw scope.createInvalidError(
      ['join'],
      'the join needs left_key and right_key, or a condition',
      suggestion,
    );
  }
  return left.map((name, index) => ({ left: name, right: right[index] }));
}

/** Renames the right columns that conflict with `usedNames`. Merged keys come last, as the output omits them. */
function renameConflictingColumns(
  right: PlanNode,
  mergedKeyNames: ReadonlySet<string>,
  usedNames: Set<string>,
): Map<string, string> {
  const conflictingNames = getColumnNames(right.schema).filter(
    (name) => usedNames.has(name) && !mergedKeyNames.has(name),
  );
  for (const { name } of right.schema) usedNames.add(name);
  return new Map(
    [...conflictingNames, ...mergedKeyNames].map((name) => [
      name,
      allocateUniqueName(name, '_right', usedNames),
    ]),
  );
}

function mergeKeyColumns(left: OutputColumn, right: OutputColumn, joinType: JoinType): OutputColumn {
  if (joinType === 'right') return createOutputColumn(left.name, createColumnReference(right));
  if (joinType !== 'full') return left;
  return createOutputColumn(left.name, createCoalesce([left.expression, createColumnReference(right)]));
}

/** Returns the name of the join key's column. A key that needs a cast is appended to `side` as a new column. */
function ensureKeyColumn(
  name: string,
  key: Expression,
  side: OutputColumn[],
  usedNames: Set<string>,
): string {
  if (key.kind === 'column') return name;
  const widenedKeyName = allocateUniqueName(name, '_key', usedNames);
  side.push(createOutputColumn(widenedKeyName, key));
  return widenedKeyName;
}
