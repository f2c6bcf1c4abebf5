import { BOOLEAN } from '../common/values.ts';
import { createColumnReference, createConjunction, type Expression } from './expression.ts';
import type { Origin, PlanNode, UndirectedNode } from './nodes.ts';
import { getColumn } from './walk.ts';

/** `input` under the conjunction of `predicates`; `input` itself if there are none. */
export function createFilter(input: PlanNode, predicates: readonly Expression[], origin?: Origin): PlanNode {
  const predicate = createConjunction(predicates);
  return predicate ? { kind: 'filter', input, predicate, schema: input.schema, origin } : input;
}

/** Projects `input` to the columns `names`, in that order. Returns `input` if it already has that schema. */
export function selectColumns(input: PlanNode, names: readonly string[], origin = input.origin): PlanNode {
  const isUnchanged =
    names.length === input.schema.length && names.every((name, index) => input.schema[index].name === name);
  if (isUnchanged) return input;
  const schema = names.map((name) => getColumn(input, name));
  return { kind: 'project', input, schema, expressions: schema.map(createColumnReference), origin };
}

/** The union that `node` abbreviates, for a consumer with no operator of its own. Its input becomes a shared node. */
export function lowerUndirected({ input, source, target, schema, origin }: UndirectedNode): PlanNode {
  const [left, right] = [source, target].map((name) => createColumnReference(getColumn(input, name)));
  const reversed: PlanNode = {
    kind: 'project',
    input: createFilter(input, [{ kind: 'compare', operator: '!=', left, right, type: BOOLEAN }], origin),
    expressions: schema.map((column) =>
      column.name === source ? right : column.name === target ? left : createColumnReference(column),
    ),
    schema,
    origin,
  };
  return { kind: 'union', inputs: [input, reversed], schema, origin };
}

export function hasColumn({ schema }: PlanNode, name: string): boolean {
  return schema.some((column) => column.name === name);
}

/** The input column that `node` outputs unchanged as `name`, or undefined if `name` is computed. */
export function getPassThroughColumn(node: PlanNode & { kind: 'project' }, name: string): string | undefined {
  const expression = node.expressions[node.schema.findIndex((column) => column.name === name)];
  return expression.kind === 'column' ? expression.name : undefined;
}
