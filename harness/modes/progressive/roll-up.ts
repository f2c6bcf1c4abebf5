import { INTEGER } from '../../common/values.ts';
import { getPassThroughColumn } from '../../plan/build.ts';
import { createColumnReference, createLiteral, type Expression } from '../../plan/expression.ts';
import type { AggregateNode, PlanNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';

/**
 * Rewrites sums of sums or of counts as one aggregate over the inner input, so that they get intervals. Returns any
 * other `node` unchanged.
 */
export function flattenNestedSums(node: AggregateNode): AggregateNode {
  let inner: PlanNode = node.input;
  let names = [
    ...node.groupBy,
    ...node.calls.map(({ func, column, distinct }) => (func === 'sum' && !distinct ? column : undefined)),
  ];
  for (; inner.kind === 'project'; inner = inner.input) {
    const project = inner;
    names = names.map((name) => (name === undefined ? undefined : getPassThroughColumn(project, name)));
  }
  if (inner.kind !== 'aggregate' || inner.groupBy.length === 0) return node;
  const { input, groupBy, calls, schema: innerSchema } = inner;

  const expressions = names.flatMap((name, index): Expression[] => {
    const columnIndex = innerSchema.findIndex((column) => column.name === name);
    const isKey = index < node.groupBy.length;
    if (columnIndex < 0 || isKey !== columnIndex < groupBy.length) return [];
    if (isKey) return [createColumnReference(innerSchema[columnIndex])];
    const { func, column, distinct } = calls[columnIndex - groupBy.length];
    if (distinct) return [];
    const operand = column === undefined ? undefined : createColumnReference(getColumn(input, column));
    if (func === 'sum') return [operand as Expression];
    return func === 'count' ? [createNotNullIndicator(operand)] : [];
  });
  if (expressions.length < names.length) return node;
  const schema = expressions.map(({ type }, index) => ({ name: node.schema[index].name, type }));
  return flattenNestedSums({
    ...node,
    input: { kind: 'project', input, schema, expressions },
    calls: schema.slice(node.groupBy.length).map(({ name }) => ({ func: 'sum', column: name })),
  });
}

function createNotNullIndicator(operand?: Expression): Expression {
  const one = createLiteral(1, INTEGER);
  if (!operand) return one;
  const when: Expression = { kind: 'isNull', operand, type: { kind: 'boolean' } };
  return {
    kind: 'case',
    branches: [{ when, result: createLiteral(0, INTEGER) }],
    otherwise: one,
    type: INTEGER,
  };
}
