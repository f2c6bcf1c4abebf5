import { BOOLEAN, type Column, createListType, type Schema, type ValueType } from '../../common/values.ts';
import { createColumnReference, createLiteral, type Expression } from '../../plan/expression.ts';
import type { ExpandNode, PlanNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import type { NameAllocator } from './names.ts';
import {
  createProjection,
  listPassThroughOutputs,
  materializeExpressions,
  type NamedExpression,
} from './relations.ts';

/**
 * Restricts each path of `node` to the edges whose `keys` equal its input row's. A vertex becomes a struct of itself
 * and the keys, so the partitions are disjoint graphs.
 */
export function expandPartitions(node: ExpandNode, keys: Schema, names: NameAllocator): PlanNode {
  const vertexType = getColumn(node.input, node.start).type;
  const type: ValueType = { kind: 'struct', fields: [{ name: 'vertex', type: vertexType }, ...keys] };
  const wrapVertices = (
    plan: PlanNode,
    columns: readonly string[],
  ): { plan: PlanNode; columns: Column[] } => {
    const structs = columns.map((name): Expression => {
      const operands = [getColumn(plan, name), ...keys].map(createColumnReference);
      const when: Expression = { kind: 'isNull', operand: operands[0], type: BOOLEAN };
      const otherwise: Expression = { kind: 'call', name: 'struct', operands, type };
      return { kind: 'case', branches: [{ when, result: createLiteral(null, type) }], otherwise, type };
    });
    return materializeExpressions(plan, structs, names);
  };
  const unwrapVertex = (operand: Expression): Expression => ({
    kind: 'field',
    operand,
    index: 0,
    type: vertexType,
  });

  const input = wrapVertices(node.input, node.end === undefined ? [node.start] : [node.start, node.end]);
  const edges = wrapVertices(node.edges, [node.edgeColumns.source, node.edgeColumns.target]);
  const columns = node.schema.slice(node.input.schema.length);
  const wrappedColumns = columns.map((column, index) => {
    const output = node.outputs[index];
    return names.createColumn(
      column.name,
      output === 'end' ? type : output === 'vertices' ? createListType(type) : column.type,
    );
  });
  const expand: PlanNode = {
    ...node,
    input: input.plan,
    start: input.columns[0].name,
    end: input.columns[1]?.name,
    edges: edges.plan,
    edgeColumns: { ...node.edgeColumns, source: edges.columns[0].name, target: edges.columns[1].name },
    schema: [...input.plan.schema, ...wrappedColumns],
  };
  const outputs = columns.map((column, index): NamedExpression => {
    const value = createColumnReference(wrappedColumns[index]);
    if (node.outputs[index] !== 'vertices')
      return [column.name, node.outputs[index] === 'end' ? unwrapVertex(value) : value];
    const variable = names.allocate('vertex');
    const result = unwrapVertex({ kind: 'variable', name: variable, type });
    return [column.name, { kind: 'comprehension', list: value, variable, result, type: column.type }];
  });
  return createProjection(expand, [...listPassThroughOutputs(node.input.schema), ...outputs]);
}
