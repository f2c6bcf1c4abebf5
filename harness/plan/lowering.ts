import { BOOLEAN, isNested, type Value, type ValueType } from '../common/values.ts';
import { hasColumn, lowerUndirected, selectColumns } from './build.ts';
import { createColumnReference, createLiteral, type Expression } from './expression.ts';
import type { JoinKey, JoinNode, PlanNode } from './nodes.ts';
import { getColumn, isSemiOrAntiJoin } from './walk.ts';

/** Expresses an `undirected` node, a mark join or a null-safe key by core nodes. Returns any other node unchanged. */
export function lowerToCoreNodes(node: PlanNode): PlanNode {
  if (node.kind === 'undirected') return lowerUndirected(node);
  if (node.kind !== 'join') return node;
  if (node.joinType !== 'mark') return lowerNullSafeKeys(node);
  const { left, schema, origin } = node;
  const inputs = [true, false].map(
    (exists): PlanNode => ({
      kind: 'project',
      input: lowerNullSafeKeys({ ...node, joinType: exists ? 'semi' : 'anti', schema: left.schema }),
      expressions: [...left.schema.map(createColumnReference), createLiteral(exists, BOOLEAN)],
      schema,
    }),
  );
  return { kind: 'union', inputs, schema, origin };
}

/** Each null-safe key becomes two plain ones: whether the value is NULL, and the value or else a constant. */
function lowerNullSafeKeys(node: JoinNode): PlanNode {
  if (!node.keys.some(({ nullsEqual }) => nullsEqual)) return node;
  const sides = { left: node.left, right: node.right };
  const appendColumn = (side: 'left' | 'right', expression: Expression): string => {
    let name = `${side}_key`;
    while (hasColumn(sides.left, name) || hasColumn(sides.right, name)) name += '_';
    const input = sides[side];
    const expressions = [...input.schema.map(createColumnReference), expression];
    sides[side] = {
      kind: 'project',
      input,
      expressions,
      schema: [...input.schema, { name, type: expression.type }],
    };
    return name;
  };
  const keys = node.keys.flatMap((key): JoinKey[] => {
    if (!key.nullsEqual) return [key];
    const [left, right] = (['left', 'right'] as const).map((side) => {
      const operand = createColumnReference(getColumn(node[side], key[side]));
      const { type } = operand;
      return [
        appendColumn(side, {
          kind: 'call',
          name: 'coalesce',
          operands: [operand, createLiteral(getAnyValue(type), type)],
          type,
        }),
        appendColumn(side, { kind: 'isNull', operand, type: BOOLEAN }),
      ];
    });
    return left.map((name, index) => ({ left: name, right: right[index] }));
  });
  const schema = isSemiOrAntiJoin(node) ? sides.left.schema : [...sides.left.schema, ...sides.right.schema];
  return selectColumns(
    { ...node, ...sides, keys, schema },
    node.schema.map(({ name }) => name),
  );
}

function getAnyValue(type: ValueType): Value {
  if (isNested(type)) return type.kind === 'list' ? [] : type.fields.map(() => null);
  return type.kind === 'string' ? '' : type.kind === 'boolean' ? false : 0;
}
