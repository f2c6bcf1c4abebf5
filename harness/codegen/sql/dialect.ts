import type { Dataset, Graph } from '../../catalog/dataset.ts';
import { getDuckdbTypeName, quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import { INTEGER, type Value, type ValueType } from '../../common/values.ts';
import type { SearchEstimate } from '../../optimizer/cardinality/search.ts';
import type { Expression, ExpressionOf } from '../../plan/expression.ts';
import type { FunctionName } from '../../plan/functions.ts';
import type { AggregateName, InputNode, TraversalNode } from '../../plan/nodes.ts';
import { createBareLiteral } from './literals.ts';
import { type SqlLexicon, SqlPrinter } from './printer.ts';
import {
  createCall,
  createCast,
  createIn,
  createInfix,
  createName,
  createToken,
  type SqlCte,
  type SqlExpression,
  type SqlExpressions,
  type SqlQuery,
  type SqlSource,
} from './syntax.ts';

/** An edge table under the alias `e`: `vertex` is matched against the frontier, and `neighbor` is the other endpoint. */
export interface EdgeSource {
  readonly table: string;
  readonly vertex: SqlExpression;
  readonly neighbor: SqlExpression;
  readonly where: SqlExpressions;
}

/** A search as one recursive query named `name`, with the columns `vertex` and `distance`. */
export interface RecursiveSearch {
  readonly name: string;
  /** Selects the starts as `vertex`. */
  readonly starts: SqlQuery;
  readonly edges: readonly EdgeSource[];
  readonly maxHops: number;
  /** Whether every edge has its reverse, so that a hop can only meet the last two frontiers again. */
  readonly isSymmetric: boolean;
  /** For a separate search from each start, which adds the column `start`. It may stop at its ends in the CTE `pairs`. */
  readonly perStart?: { readonly pairs?: string };
}

export type FunctionCompiler = (
  operands: SqlExpressions,
  types: readonly ValueType[],
  resultType: ValueType,
) => SqlExpression;

/** Calls the engine's aggregate `name` with the DISTINCT or OVER clause of the plan's call. */
export type AggregateCaller = (name: string, operand: SqlExpression) => SqlExpression;

/** How one SQL engine differs from the others. */
export interface SqlDialect extends SqlLexicon {
  cast(operand: SqlExpression, from: ValueType, to: ValueType): SqlExpression;
  /** For an engine whose own cast of a large integer or decimal misses the nearest double. */
  castToNearestDouble?(operand: SqlExpression, from: ValueType): SqlExpression;
  /** The casts of the current plan that need `castToNearestDouble`. */
  readonly largeCasts?: ReadonlySet<Expression>;
  /** For an engine in whose LIKE a backslash is an escape character. */
  readonly hasLikeEscape?: boolean;
  /** `left` and `right` are the expression's operands. A divisor is NULL where it was zero. */
  arithmetic(
    expression: ExpressionOf<'arithmetic'>,
    left: SqlExpression,
    right: SqlExpression,
  ): SqlExpression;
  /** The engine's capabilities name exactly these. */
  readonly functions: Readonly<Partial<Record<FunctionName, FunctionCompiler>>>;
  aggregate(
    func: AggregateName,
    operand: SqlExpression,
    type: ValueType,
    call: AggregateCaller,
  ): SqlExpression;
  /** Whether to keep the engine from evaluating an expression that can fail on rows that never reach it. */
  readonly keepsEvaluationOrder?: boolean;
  /** An expression that, as an unused column of a subquery, keeps the engine from reordering joins across that subquery. */
  readonly joinFence?: SqlExpression;
  /** For an engine whose LIMIT has too few bits to be a fence: a predicate that is always true, and volatile. */
  readonly fencePredicate?: SqlExpression;
  /** Join keywords; without them EXISTS is used. */
  readonly existenceJoins?: { readonly semi: string; readonly anti: string };
  /** For an engine whose FULL JOIN needs an equality: an expression over `column` that is the same in every row. */
  constantKey?(column: SqlExpression): SqlExpression;
  /** For an engine that cannot hash IS NOT DISTINCT FROM: equalities that mean the same. */
  nullSafeKey?(left: SqlExpression, right: SqlExpression, type: ValueType): SqlExpressions;
  /** A relation with the columns c0, c1, ... that holds an exchange input. A string is its printed text. */
  input(node: InputNode): SqlSource;
  /** A stored copy of `table` with each row in both directions of `columns`, as `_source` and `_target`. Names are stored names. */
  findUndirectedTable?(dataset: Dataset, table: string, columns: readonly string[]): string | undefined;
  getEdgeSources(node: TraversalNode, graph: Graph): readonly EdgeSource[];
  readonly recursion?: {
    isBetter(node: TraversalNode, search: SearchEstimate, graph: Graph): boolean;
    /** Whether a recursive CTE can have a key. If not, `define` must support `perStart`. */
    readonly hasKeys?: boolean;
    /** The last CTE gives each vertex once, with its shortest distance. */
    define(search: RecursiveSearch): readonly SqlCte[];
  };
}

export function formatBareLiteral(value: Value, type: ValueType, lexicon: SqlLexicon): string {
  return new SqlPrinter(lexicon).printExpression(createBareLiteral(value, type));
}

export function getEdgeTableName(graph: Graph): string {
  return `_edges_${graph.storedName}`;
}

/** The traversal's labels as indexes, each with the directions in which its edges must be read. */
export function getLabelDirections(
  { labels, direction }: TraversalNode,
  graph: Graph,
): [number, ('OUT' | 'IN')[]][] {
  return labels.map((label) => {
    const index = graph.labels.indexOf(label);
    if (graph.labelStatistics[index].symmetric) return [index, ['OUT']];
    return [index, direction === 'BOTH' ? ['OUT', 'IN'] : [direction]];
  });
}

/** Compilers for functions that the engine has under the same name and with the same semantics. */
export function mapNativeFunctions<Name extends FunctionName>(
  ...names: Name[]
): Record<Name, FunctionCompiler> {
  const entries = names.map((name) => [name, (operands: SqlExpressions) => createCall(name, ...operands)]);
  return Object.fromEntries(entries);
}

export function castToInt32(operand: SqlExpression): SqlExpression {
  return createCast(operand, 'INTEGER');
}

export function extractField(field: string, time: SqlExpression): SqlExpression {
  return createCast(createCall('extract', createInfix(createToken(field), 'FROM', time)), INTEGER);
}

export const STANDARD_FUNCTIONS = {
  ...mapNativeFunctions(
    'coalesce',
    'abs',
    'floor',
    'ceil',
    'length',
    'lower',
    'upper',
    'substring',
    'greatest',
    'least',
  ),
  round: ([operand, ...digits]) => createCall('round', operand, ...digits.map(castToInt32)),
  concat: ([first, ...others]) => createInfix(first, '||', ...others),
  year: ([time]) => extractField('year', time),
  month: ([time]) => extractField('month', time),
  day: ([time]) => extractField('day', time),
  add_days: ([time, days], [{ kind }]) =>
    createInfix(
      time,
      '+',
      kind === 'date' ? castToInt32(days) : createInfix(days, '*', createToken("INTERVAL '1 day'")),
    ),
  is_not_distinct: ([left, right]) => createInfix(left, 'IS NOT DISTINCT FROM', right),
} satisfies SqlDialect['functions'];

/** Standard SQL as DuckDB implements it, with one edge table per graph. Other dialects override parts of it. */
export const STANDARD_SQL: SqlDialect = {
  quote: quoteIdentifier,
  string: quoteString,
  typeName: getDuckdbTypeName,
  materialized: 'MATERIALIZED ',
  lambda: { prefix: 'lambda ', arrow: ':' },
  cast: (operand, _, to) => createCast(operand, to),
  arithmetic: ({ operator }, left, right) => createInfix(left, operator, right),
  functions: STANDARD_FUNCTIONS,
  aggregate: (func, operand, _, call) => call(func, operand),
  input: ({ slot }) => quoteIdentifier(`_${slot}`),
  getEdgeSources(node, graph): EdgeSource[] {
    const directions = getLabelDirections(node, graph);
    return (['OUT', 'IN'] as const).flatMap((direction) => {
      const labels = directions
        .filter(([, edgeDirections]) => edgeDirections.includes(direction))
        .map(([label]) => label);
      const endpoints = ['e.source', 'e.target'].map(createName);
      const [vertex, neighbor] = direction === 'OUT' ? endpoints : endpoints.reverse();
      const where = [createIn(createName('e.label'), labels)];
      return labels.length > 0 ? [{ table: getEdgeTableName(graph), vertex, neighbor, where }] : [];
    });
  },
};
