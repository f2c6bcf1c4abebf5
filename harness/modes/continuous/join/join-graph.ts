import {
  collectReferencedColumns,
  type Expression,
  getConjuncts,
  substituteColumns,
} from '../../../plan/expression.ts';
import type { PlanNode } from '../../../plan/nodes.ts';
import { getInputs } from '../../../plan/walk.ts';

/** A star join of this many aliases has 131,000 planner states. A larger join is split into several. */
const MAX_ALIASES = 18;

export interface Field {
  readonly alias: number;
  readonly column: string;
}

/** An equi-join between two aliases, or a cross join if `columns` are empty. */
export interface JoinEdge {
  readonly aliases: readonly [number, number];
  readonly columns: readonly [string[], string[]];
}

/** A multi-way inner join, whatever tree it was written as. */
export interface JoinGraph<Input> {
  readonly inputs: readonly Input[];
  readonly edges: readonly JoinEdge[];
  /** By the names that the conditions and the readers use. */
  readonly fields: ReadonlyMap<string, Field>;
  readonly conditions: readonly Expression[];
}

type Scope = ReadonlyMap<string, string>;

/** Whether `node` is an inner join, or only filters and renames one. */
function isJoinTree(node: PlanNode): boolean {
  if (node.kind === 'join') return node.joinType === 'inner';
  const isPassThrough =
    node.kind === 'filter' ||
    (node.kind === 'project' && node.expressions.every(({ kind }) => kind === 'column'));
  return isPassThrough && isJoinTree(node.input);
}

function countAliases(node: PlanNode): number {
  if (!isJoinTree(node)) return 1;
  let count = 0;
  for (const input of getInputs(node)) if (count <= MAX_ALIASES) count += countAliases(input);
  return count;
}

/** Flattens the inner joins at and below `root`. `outputs` gives the field of each of its columns. */
export function buildJoinGraph(root: PlanNode): { graph: JoinGraph<PlanNode>; outputs: Scope } {
  const inputs: PlanNode[] = [];
  const edges: JoinEdge[] = [];
  const allFields = new Map<string, Field>();
  const conditions: Expression[] = [];
  const flattens = countAliases(root) <= MAX_ALIASES;

  const ensureEdge = (leftAlias: number, rightAlias: number): JoinEdge => {
    const existingEdge = edges.find(({ aliases }) => aliases[0] === leftAlias && aliases[1] === rightAlias);
    return existingEdge ?? edges[edges.push({ aliases: [leftAlias, rightAlias], columns: [[], []] }) - 1];
  };
  const addConditions = (predicate: Expression | undefined, scope: Scope): void => {
    for (const conjunct of getConjuncts(predicate)) {
      conditions.push(
        substituteColumns(conjunct, (column) => ({ ...column, name: scope.get(column.name) as string })),
      );
    }
  };
  const addInput = (node: PlanNode): Scope => {
    const alias = inputs.push(node) - 1;
    for (const { name } of node.schema) allFields.set(`${alias}.${name}`, { alias, column: name });
    return new Map(node.schema.map(({ name }) => [name, `${alias}.${name}`]));
  };
  const visitNode = (node: PlanNode): Scope => {
    if (node !== root && !(flattens && isJoinTree(node))) return addInput(node);
    const firstLeft = inputs.length;
    const left = visitNode(getInputs(node)[0]);
    if (node.kind === 'filter') addConditions(node.predicate, left);
    if (node.kind === 'project') {
      const sources = node.expressions.map(
        (expression) => left.get([...collectReferencedColumns(expression)][0]) as string,
      );
      return new Map(node.schema.map(({ name }, index) => [name, sources[index]]));
    }
    if (node.kind !== 'join') return left;
    const firstRight = inputs.length;
    const scope = new Map([...left, ...visitNode(node.right)]);
    if (node.keys.length === 0) ensureEdge(firstLeft, firstRight);
    for (const key of node.keys) {
      const [leftField, rightField] = [key.left, key.right].map(
        (name) => allFields.get(scope.get(name) as string) as Field,
      );
      const { columns } = ensureEdge(leftField.alias, rightField.alias);
      columns[0].push(leftField.column);
      columns[1].push(rightField.column);
    }
    addConditions(node.condition, scope);
    return scope;
  };

  const outputs = visitNode(root);
  const usedFields = new Set(outputs.values());
  for (const condition of conditions) collectReferencedColumns(condition, usedFields);
  const fields = new Map([...allFields].filter(([name]) => usedFields.has(name)));
  return { graph: { inputs, edges, fields, conditions }, outputs };
}
