import type { SortKey } from '../../plan/nodes.ts';
import type { SqlDialect } from './dialect.ts';
import type { Scope } from './expression.ts';
import {
  createJoin,
  createName,
  createRelation,
  createSelect,
  numberColumns,
  type SelectClauses,
  type SqlCte,
  type SqlExpression,
  type SqlExpressions,
  type SqlQuery,
  type SqlRelation,
  type SqlSortKey,
  type SqlSource,
} from './syntax.ts';

/** The rows of a FROM clause that meet a WHERE clause. */
export interface RowSource {
  readonly from: SqlRelation;
  readonly where: SqlExpressions;
}

/** One SELECT, kept open so that the next operation can be folded into it. `groupBy` is empty for a global aggregate. */
export interface Select extends RowSource, Omit<SelectClauses, keyof RowSource> {
  /** In output order. */
  readonly columns: Scope;
  /** Whether a column is an expression. Inlining repeats its work, and an outer join would not set it to NULL. */
  readonly hasComputedColumns?: boolean;
}

/** The query of `select`, with the columns c0, c1, ... */
export function closeSelect(select: Select): SqlQuery {
  return createSelect(numberColumns(select.columns.values()), select.from, select);
}

export function getColumnSql({ columns }: Pick<Select, 'columns'>, name: string): SqlExpression {
  return columns.get(name) as SqlExpression;
}

export function compileSortKeys(keys: readonly SortKey[], input: Select): SqlSortKey[] {
  return keys.map((key) => ({ ...key, operand: getColumnSql(input, key.column) }));
}

/** Returns `select` with the computed `expressions` appended as the columns `names`. */
export function appendColumns(select: Select, names: readonly string[], expressions: SqlExpressions): Select {
  const columns = new Map(select.columns);
  for (const [index, expression] of expressions.entries()) columns.set(names[index], expression);
  return { ...select, columns, hasComputedColumns: true };
}

export function createExists(from: SqlRelation, where: SqlExpressions): SqlExpression {
  return { kind: 'exists', query: createSelect({ c0: 1 }, from, { where }) };
}

/** Generates the unique aliases of one statement, and collects its common table expressions. */
export class StatementBuilder {
  readonly dialect: SqlDialect;
  readonly ctes: SqlCte[] = [];
  #aliasCount = 0;

  constructor(dialect: SqlDialect) {
    this.dialect = dialect;
  }

  /** No stored table's name starts with an underscore. */
  createAlias(prefix: string): string {
    return `_${prefix}${++this.#aliasCount}`;
  }

  /** Defines a relation and returns its name. */
  defineCte(prefix: string, query: SqlQuery, evaluation?: SqlCte['evaluation']): string {
    const name = this.createAlias(prefix);
    this.ctes.push({ name, query, evaluation });
    return name;
  }

  /** Reads a relation whose columns are c0, c1, ... as the columns `names`. */
  readRelation(source: SqlSource, names: Iterable<string>): Select {
    const alias = this.createAlias('t');
    const columns = new Map([...names].map((name, index) => [name, createName(`${alias}.c${index}`)]));
    return { columns, from: createRelation(source, alias), where: [] };
  }

  wrapInSubquery(select: Select): Select {
    return this.readRelation(closeSelect(select), select.columns.keys());
  }

  /** Adds a no-op LIMIT or filter to `select`, below which the engine's optimizer pushes no expression. */
  addOptimizationFence(select: Select): Select {
    const { fencePredicate } = this.dialect;
    const limitedSelect = { ...select, limit: select.limit ?? Number.MAX_SAFE_INTEGER };
    // An ORDER BY does not carry out of a subquery.
    if (select.orderBy) return fencePredicate ? select : limitedSelect;
    if (!fencePredicate) return this.wrapInSubquery(limitedSelect);
    return this.wrapInSubquery({ ...this.wrapInSubquery(select), where: [fencePredicate] });
  }

  /** Wraps `select` in a subquery if a filter, join or grouping cannot be added to it directly. */
  makeComposable(select: Select): Select {
    return select.groupBy || select.orderBy || select.hasComputedColumns
      ? this.wrapInSubquery(select)
      : select;
  }

  /** The rows of `from` that have (semi) or lack (anti) a row of `other` that meets `on`. */
  buildExistenceJoin(
    kind: 'semi' | 'anti',
    from: SqlRelation,
    other: SqlRelation,
    ...on: SqlExpressions
  ): RowSource {
    const keyword = this.dialect.existenceJoins?.[kind];
    if (keyword) return { from: createJoin(from, keyword, other, ...on), where: [] };
    const exists = createExists(other, on);
    return { from, where: [kind === 'semi' ? exists : { kind: 'not', operand: exists }] };
  }
}
