import { getColumnNames } from '../../common/values.ts';
import type { Expression } from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';

export interface NamedExpression {
  readonly name: string;
  readonly expression: Expression;
}

export function createProjection(input: PlanNode, outputs: readonly NamedExpression[]): PlanNode {
  const schema = outputs.map(({ name, expression }) => ({ name, type: expression.type }));
  return { kind: 'project', input, schema, expressions: outputs.map(({ expression }) => expression) };
}

export function limitRows(input: PlanNode, limit: number): PlanNode {
  const keys = getColumnNames(input.schema).map((column) => ({ column, descending: false }));
  return { kind: 'sort', input, keys, limit, schema: input.schema };
}
