import type { ValueType } from '../../common/values.ts';

/** A JavaScript primitive is the SQL constant of the same value, so a string is always quoted. */
export type SqlExpression =
  | string
  | number
  | boolean
  | null
  /** An exact number, or a keyword argument. Never a user's text. */
  | { readonly kind: 'token'; readonly text: string }
  | { readonly kind: 'name'; readonly parts: readonly string[] }
  /** A bound value. Equal keys share one placeholder. */
  | { readonly kind: 'placeholder'; readonly key: string }
  | { readonly kind: 'infix'; readonly operator: string; readonly operands: SqlExpressions }
  | { readonly kind: 'not'; readonly operand: SqlExpression }
  | {
      readonly kind: 'cast';
      readonly operand: SqlExpression;
      readonly type: SqlType;
      readonly isTry?: boolean;
    }
  | { readonly kind: 'case'; readonly branches: readonly SqlBranch[]; readonly otherwise: SqlExpression }
  /** The fields of a struct are named f0, f1, ... */
  | { readonly kind: 'tuple' | 'list' | 'struct'; readonly operands: SqlExpressions }
  | { readonly kind: 'lambda'; readonly variables: readonly string[]; readonly body: SqlExpression }
  | { readonly kind: 'exists'; readonly query: SqlQuery }
  | SqlCall;

export interface SqlCall extends CallClauses {
  readonly kind: 'call';
  readonly name: string;
  readonly operands: SqlExpressions;
}

export type SqlExpressions = readonly SqlExpression[];

export type SqlBranch = readonly [when: SqlExpression, result: SqlExpression];

/** A type of the plan, or the name of one of the engine's own. */
export type SqlType = ValueType | string;

export interface SqlSortKey {
  readonly operand: SqlExpression;
  readonly descending?: boolean;
  readonly nullsFirst?: boolean;
}

/** The clauses of an aggregate or window call. */
export interface CallClauses {
  readonly distinct?: boolean;
  readonly orderBy?: readonly SqlSortKey[];
  readonly filter?: SqlExpression;
  readonly over?: {
    readonly partitionBy: SqlExpressions;
    readonly orderBy: readonly SqlSortKey[];
    /** A bound is an offset from the current row, or undefined for unbounded. */
    readonly frame?: { readonly unit: 'rows' | 'range'; readonly start?: number; readonly end?: number };
  };
}

/** Expressions by output name, in order. */
export type SqlColumns = Readonly<Record<string, SqlExpression>>;

export interface SelectClauses {
  readonly distinct?: boolean;
  readonly from?: SqlRelation;
  readonly where?: SqlExpressions;
  readonly groupBy?: SqlExpressions;
  readonly having?: SqlExpressions;
  readonly orderBy?: readonly SqlSortKey[];
  readonly limit?: number;
  readonly offset?: number;
}

export type SqlQuery =
  | ({ readonly kind: 'select'; readonly columns: SqlColumns } & SelectClauses)
  | { readonly kind: 'set'; readonly operator: 'UNION ALL' | 'EXCEPT'; readonly queries: readonly SqlQuery[] }
  | { readonly kind: 'values'; readonly rows: readonly SqlExpressions[] };

/** A string is the name of a table or a CTE. `recurring` is all the rows so far of a recursive CTE with a key. */
export type SqlSource =
  | string
  | SqlQuery
  | { readonly kind: 'recurring'; readonly name: string }
  /** A relation that the caller has already printed. */
  | { readonly kind: 'printed'; readonly text: string };

export type SqlRelation =
  | { readonly source: SqlSource; readonly alias: string; readonly columnNames?: readonly string[] }
  | {
      readonly keyword: string;
      readonly left: SqlRelation;
      readonly right: SqlRelation;
      readonly on: SqlExpressions;
    };

export interface SqlCte {
  readonly name: string;
  readonly query: SqlQuery;
  /** By default the engine chooses. */
  readonly evaluation?: 'materialized' | 'inlined' | 'recursive';
  /** For a recursive CTE in which a row replaces the one with the same key. */
  readonly key?: readonly string[];
}

export function createToken(text: string): SqlExpression {
  return { kind: 'token', text };
}

/** `path` is a generated name, such as `vertex` or `e.vertex`. */
export function createName(path: string): SqlExpression {
  return { kind: 'name', parts: path.split('.') };
}

export function createCall(name: string, ...operands: SqlExpressions): SqlCall {
  return { kind: 'call', name, operands };
}

export function createInfix(left: SqlExpression, operator: string, ...others: SqlExpressions): SqlExpression {
  return others.length > 0 ? { kind: 'infix', operator, operands: [left, ...others] } : left;
}

export function createEquality(leftPath: string, rightPath: string): SqlExpression {
  return createInfix(createName(leftPath), '=', createName(rightPath));
}

export function createAnd([first = true, ...others]: SqlExpressions): SqlExpression {
  return createInfix(first, 'AND', ...others);
}

export function createIn(operand: SqlExpression, operands: SqlExpressions): SqlExpression {
  return createInfix(operand, 'IN', { kind: 'tuple', operands });
}

export function createCast(operand: SqlExpression, type: SqlType): SqlExpression {
  return { kind: 'cast', operand, type };
}

export function createCase(branches: readonly SqlBranch[], otherwise: SqlExpression = null): SqlExpression {
  return { kind: 'case', branches, otherwise };
}

export function createLambda(variables: readonly string[], body: SqlExpression): SqlExpression {
  return { kind: 'lambda', variables, body };
}

/** The columns `names` of the relation `alias`, under the same names. */
export function createColumns(alias: string, names: readonly string[]): SqlColumns {
  return Object.fromEntries(names.map((name) => [name, createName(`${alias}.${name}`)]));
}

/** Names `expressions` c0, c1, ..., so that users' names never reach a statement. */
export function numberColumns(expressions: Iterable<SqlExpression>): SqlColumns {
  return Object.fromEntries([...expressions].map((expression, index) => [`c${index}`, expression]));
}

export function createSelect(columns: SqlColumns, from?: SqlRelation, clauses?: SelectClauses): SqlQuery {
  return { ...clauses, kind: 'select', columns, from };
}

export function createUnion(queries: readonly SqlQuery[]): SqlQuery {
  return queries.length === 1 ? queries[0] : { kind: 'set', operator: 'UNION ALL', queries };
}

export function createRelation(source: SqlSource, alias: string): SqlRelation {
  return { source, alias };
}

export function createJoin(
  left: SqlRelation,
  keyword: string,
  right: SqlRelation,
  ...on: SqlExpressions
): SqlRelation {
  return { keyword, left, right, on };
}

const nodeCounts = new WeakMap<object, number>();

/** The size of a tree as printed, in which a shared subtree counts at each use. */
export function countNodes(tree: unknown): number {
  if (typeof tree !== 'object' || tree === null) return 1;
  const count =
    nodeCounts.get(tree) ?? Object.values(tree).reduce((sum, child) => sum + countNodes(child), 0);
  nodeCounts.set(tree, count);
  return count;
}
