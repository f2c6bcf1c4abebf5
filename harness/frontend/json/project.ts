import type { Column, Schema } from '../../common/values.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { PlanNode, ProjectNode } from '../../plan/nodes.ts';
import { checkDistinctNames } from '../binder/columns.ts';
import type { Scope } from './scope.ts';

/** An output column of a projection, with its expression. */
export interface OutputColumn extends Column {
  readonly expression: Expression;
}

export function createOutputColumn(name: string, expression: Expression): OutputColumn {
  return { name, type: expression.type, expression };
}

export function createOutputColumns(schema: Schema): OutputColumn[] {
  return schema.map((column) => createOutputColumn(column.name, createColumnReference(column)));
}

export function createProjectNode(
  input: PlanNode,
  outputs: readonly OutputColumn[],
  { origin }: Scope,
): ProjectNode {
  const schema = outputs.map(({ name, type }) => ({ name, type }));
  return { kind: 'project', input, expressions: outputs.map(({ expression }) => expression), schema, origin };
}

/** A projection, unless it would change nothing. */
export function projectIfChanged(input: PlanNode, outputs: readonly OutputColumn[], scope: Scope): PlanNode {
  const isUnchanged = ({ name, expression }: OutputColumn, index: number): boolean =>
    expression.kind === 'column' && expression.name === name && input.schema[index].name === name;
  if (outputs.length === input.schema.length && outputs.every(isUnchanged)) return input;
  return createProjectNode(input, outputs, scope);
}

/** The columns that an operation's `fields` lists, or all of them. */
export function selectFields<Selected extends Column>(
  columns: readonly Selected[],
  fields: readonly string[] | undefined,
  scope: Scope,
): readonly Selected[] {
  if (!fields?.length) return columns;
  const selectedColumns = fields.map((name, index) => scope.resolveColumn(columns, name, ['fields', index]));
  scope.withLocation(['fields'], () => checkDistinctNames(selectedColumns));
  return selectedColumns;
}

export function applyFields(node: PlanNode, fields: readonly string[] | undefined, scope: Scope): PlanNode {
  return fields?.length
    ? projectIfChanged(node, createOutputColumns(selectFields(node.schema, fields, scope)), scope)
    : node;
}
