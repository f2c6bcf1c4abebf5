// The parts of every path search. In its queries, `p` is a path so far and `e` the edge that extends it.
import { createListType, DOUBLE, INTEGER, type ValueType } from '../../common/values.ts';
import type { ExpandNode, PathOutput } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import type { StatementBuilder } from './select.ts';
import {
  createCast,
  createEquality,
  createInfix,
  createJoin,
  createName,
  createRelation,
  createSelect,
  createUnion,
  type SqlColumns,
  type SqlExpression,
  type SqlExpressions,
  type SqlQuery,
  type SqlRelation,
} from './syntax.ts';

export interface PathSearch {
  readonly node: ExpandNode;
  /** Each `start` once. */
  readonly starts: SqlQuery;
  /** If the end is bound, a CTE with each `start` and `end` once. */
  readonly pairs?: string;
  /** The columns `source`, `target` and `weight`, and `id` if the node has one. */
  readonly edges: SqlQuery;
  /** Whether `edges` is cheaper to repeat at each hop than to materialize. */
  readonly canRepeatEdges: boolean;
  /** Whether no two edges share a target, nor for trails an id, as when a reference is followed backward. */
  readonly hasUniqueTargets: boolean;
}

/** A search whose edges are defined as the CTE `edgeName`. */
export interface SearchContext extends PathSearch {
  readonly edgeName: string;
  readonly statement: StatementBuilder;
}

export function defineRecursion(
  { statement }: SearchContext,
  seed: SqlQuery,
  buildStep: (name: string) => SqlQuery,
  key?: readonly string[],
): string {
  const name = statement.createAlias('search');
  statement.ctes.push({ name, query: createUnion([seed, buildStep(name)]), evaluation: 'recursive', key });
  return name;
}

export function selectEmptyPaths(
  context: SearchContext,
  outputs: readonly PathOutput[],
  otherColumns?: SqlColumns,
): SqlQuery {
  return createSelect(
    { ...createEmptyPath(context, outputs), ...otherColumns },
    createRelation(context.starts, 's'),
  );
}

export function createEmptyPath(
  { node, statement }: SearchContext,
  outputs: readonly PathOutput[],
  start = createName('s.start'),
): SqlColumns {
  const { id } = node.edgeColumns;
  const createEmptyList = (type: ValueType): SqlExpression =>
    statement.dialect.cast({ kind: 'list', operands: [] }, type, type);
  return {
    start,
    end: start,
    length: createCast(0, INTEGER),
    ...(outputs.includes('cost') && { cost: createCast(0, DOUBLE) }),
    ...(outputs.includes('vertices') && { vertices: { kind: 'list', operands: [start] } }),
    ...(outputs.includes('edges') && {
      edges: createEmptyList(createListType(getColumn(node.edges, id as string).type)),
    }),
  };
}

/** The path `p` with the edge `e` after it, or before it if `isBackward`. The columns are those of `createEmptyPath`. */
export function extendPath(outputs: readonly PathOutput[], isBackward = false): SqlColumns {
  return {
    start: createName('p.start'),
    end: createName('e.target'),
    length: createInfix(createName('p.length'), '+', 1),
    ...(outputs.includes('cost') && { cost: createInfix(createName('p.cost'), '+', createName('e.weight')) }),
    ...(outputs.includes('vertices') && {
      vertices: addElement(createName('p.vertices'), isBackward ? 'e.source' : 'e.target', isBackward),
    }),
    ...(outputs.includes('edges') && { edges: addElement(createName('p.edges'), 'e.id', isBackward) }),
  };
}

export function addElement(list: SqlExpression, column: string, isPrepended: boolean): SqlExpression {
  const element: SqlExpression = { kind: 'list', operands: [createName(column)] };
  return isPrepended ? createInfix(element, '||', list) : createInfix(list, '||', element);
}

export function joinEdges({ edgeName }: SearchContext, paths: string): SqlRelation {
  return createJoin(
    createRelation(paths, 'p'),
    'JOIN',
    createRelation(edgeName, 'e'),
    createEquality('e.source', 'p.end'),
  );
}

export function limitHops({ maxHops }: ExpandNode): SqlExpressions {
  return maxHops === undefined ? [] : [createInfix(createName('p.length'), '<', maxHops)];
}
