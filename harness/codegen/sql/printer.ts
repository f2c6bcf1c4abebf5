import type { ValueType } from '../../common/values.ts';
import {
  type CallClauses,
  createAnd,
  type SqlCte,
  type SqlExpression,
  type SqlExpressions,
  type SqlQuery,
  type SqlRelation,
  type SqlSortKey,
  type SqlSource,
} from './syntax.ts';

/** How one engine spells the tokens of a statement. */
export interface SqlLexicon {
  quote(identifier: string): string;
  string(text: string): string;
  typeName(type: ValueType): string;
  /** The keyword after AS that materializes a CTE. Empty for an engine that has none. */
  readonly materialized: string;
  /** What follows the variables of a lambda, and what precedes them. */
  readonly lambda: { readonly prefix: string; readonly arrow: string };
  /** The collation of string constants. */
  readonly collation?: string;
}

/** Engines rank comparisons, IS, IN and LIKE differently, so they share one level and never associate. */
const PREDICATE_PRECEDENCE = 4;
const PRECEDENCES: Readonly<Record<string, number>> = {
  OR: 1,
  AND: 2,
  NOT: 3,
  '||': 5,
  '+': 6,
  '-': 6,
  '*': 7,
  '/': 7,
  '//': 7,
  '%': 7,
  COLLATE: 8,
};
/** Generated names that no engine reserves or folds to another spelling. */
const BARE_NAME_PATTERN = /^(?:_[a-z]+\d*|[a-z]\d*)$/;

/** Renders syntax trees as text. It alone quotes names and strings, and adds parentheses. */
export class SqlPrinter {
  /** The keys of the placeholders printed so far: $1, $2, ... */
  readonly placeholderKeys: string[] = [];
  readonly #lexicon: SqlLexicon;

  constructor(lexicon: SqlLexicon) {
    this.#lexicon = lexicon;
  }

  printStatement(ctes: readonly SqlCte[], query: SqlQuery): string {
    if (ctes.length === 0) return this.printQuery(query);
    const keyword = ctes.some(({ evaluation }) => evaluation === 'recursive') ? 'WITH RECURSIVE' : 'WITH';
    return `${keyword} ${ctes.map((cte) => this.#printCte(cte)).join(',\n')}\n${this.printQuery(query)}`;
  }

  printQuery(query: SqlQuery): string {
    if (query.kind === 'values')
      return `VALUES ${query.rows.map((row) => `(${this.#printList(row)})`).join(', ')}`;
    if (query.kind === 'set')
      return query.queries.map((part) => `(${this.printQuery(part)})`).join(` ${query.operator} `);
    const { distinct, from, where, groupBy, having, orderBy, limit, offset } = query;
    const columns = Object.entries(query.columns).map(
      ([name, column]) => `${this.printExpression(column)} AS ${this.#printName(name)}`,
    );
    return joinClauses(
      'SELECT',
      distinct && 'DISTINCT',
      columns.join(', '),
      from && `FROM ${this.#printRelation(from)}`,
      where?.length && `WHERE ${this.printExpression(createAnd(where))}`,
      groupBy?.length && `GROUP BY ${this.#printList(groupBy)}`,
      having?.length && `HAVING ${this.printExpression(createAnd(having))}`,
      this.#printOrderBy(orderBy),
      limit !== undefined && `LIMIT ${limit}`,
      offset && `OFFSET ${offset}`,
    );
  }

  /** Parenthesizes `node` unless it binds more tightly than `outerPrecedence`. */
  printExpression(node: SqlExpression, outerPrecedence = 0): string {
    const lexicon = this.#lexicon;
    if (typeof node === 'string')
      return lexicon.collation ? `(${lexicon.string(node)} ${lexicon.collation})` : lexicon.string(node);
    if (typeof node !== 'object' || node === null) return String(node).toUpperCase();
    const parenthesize = (text: string, precedence: number): string =>
      precedence > outerPrecedence ? text : `(${text})`;
    switch (node.kind) {
      case 'token':
        return node.text;
      case 'name':
        return node.parts.map((part) => this.#printName(part)).join('.');
      case 'placeholder':
        return `$${this.placeholderKeys.indexOf(node.key) + 1 || this.placeholderKeys.push(node.key)}`;
      case 'infix': {
        const precedence = PRECEDENCES[node.operator] ?? PREDICATE_PRECEDENCE;
        const firstPrecedence = precedence === PREDICATE_PRECEDENCE ? precedence : precedence - 1;
        const operands = node.operands.map((operand, index) =>
          this.printExpression(operand, index === 0 ? firstPrecedence : precedence),
        );
        return parenthesize(operands.join(` ${node.operator} `), precedence);
      }
      case 'not':
        return parenthesize(
          `NOT ${this.printExpression(node.operand, PREDICATE_PRECEDENCE)}`,
          PRECEDENCES.NOT,
        );
      case 'cast': {
        const { operand, type, isTry } = node;
        const text = typeof operand === 'string' ? lexicon.string(operand) : this.printExpression(operand);
        return `${isTry ? 'TRY_' : ''}CAST(${text} AS ${typeof type === 'string' ? type : lexicon.typeName(type)})`;
      }
      case 'case': {
        const branches = node.branches.map(
          ([when, result]) => `WHEN ${this.printExpression(when)} THEN ${this.printExpression(result)}`,
        );
        return `CASE ${branches.join(' ')} ELSE ${this.printExpression(node.otherwise)} END`;
      }
      case 'tuple':
        return `(${this.#printList(node.operands)})`;
      case 'list':
        return `ARRAY[${this.#printList(node.operands)}]`;
      case 'struct':
        return `{${node.operands.map((field, index) => `f${index}: ${this.printExpression(field)}`).join(', ')}}`;
      case 'lambda':
        return `${lexicon.lambda.prefix}${node.variables.join(', ')}${lexicon.lambda.arrow} ${this.printExpression(node.body)}`;
      case 'exists':
        return `EXISTS (${this.printQuery(node.query)})`;
      case 'call':
        return this.#printCall(node.name, node.operands, node);
    }
  }

  #printCall(
    name: string,
    operands: SqlExpressions,
    { distinct, orderBy, filter, over }: CallClauses,
  ): string {
    return joinClauses(
      `${name}(${joinClauses(distinct && 'DISTINCT', this.#printList(operands), this.#printOrderBy(orderBy))})`,
      filter !== undefined && `FILTER (WHERE ${this.printExpression(filter)})`,
      over &&
        `OVER (${joinClauses(
          over.partitionBy.length && `PARTITION BY ${this.#printList(over.partitionBy)}`,
          this.#printOrderBy(over.orderBy),
          over.frame &&
            `${over.frame.unit.toUpperCase()} BETWEEN ${printBound(over.frame.start, 'PRECEDING')} AND ${printBound(over.frame.end, 'FOLLOWING')}`,
        )})`,
    );
  }

  #printCte({ name, query, evaluation, key }: SqlCte): string {
    const { materialized } = this.#lexicon;
    const keyword =
      evaluation === 'materialized'
        ? materialized
        : evaluation === 'inlined' && materialized && `NOT ${materialized}`;
    const keyClause = key ? ` USING KEY (${key.map((column) => this.#printName(column)).join(', ')})` : '';
    return `${name}${keyClause} AS ${keyword || ''}(${this.printQuery(query)})`;
  }

  #printRelation(relation: SqlRelation): string {
    if ('source' in relation) {
      const { source, alias, columnNames } = relation;
      return `${this.#printSource(source)} ${alias}${columnNames ? `(${columnNames.join(', ')})` : ''}`;
    }
    const { left, keyword, right, on } = relation;
    return `${this.#printRelation(left)} ${keyword} ${this.#printRelation(right)} ON ${this.printExpression(createAnd(on))}`;
  }

  #printSource(source: SqlSource): string {
    if (typeof source === 'string') return this.#printName(source);
    if (source.kind === 'printed') return source.text;
    return source.kind === 'recurring' ? `recurring.${source.name}` : `(${this.printQuery(source)})`;
  }

  #printOrderBy(keys: readonly SqlSortKey[] = []): string {
    const printKey = ({ operand, descending, nullsFirst }: SqlSortKey): string =>
      `${this.printExpression(operand)}${descending ? ' DESC' : ''} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`;
    return keys.length > 0 ? `ORDER BY ${keys.map(printKey).join(', ')}` : '';
  }

  #printList(expressions: SqlExpressions): string {
    return expressions.map((expression) => this.printExpression(expression)).join(', ');
  }

  #printName(name: string): string {
    return BARE_NAME_PATTERN.test(name) ? name : this.#lexicon.quote(name);
  }
}

function printBound(offset: number | undefined, unboundedDirection: string): string {
  if (offset === undefined) return `UNBOUNDED ${unboundedDirection}`;
  return offset === 0 ? 'CURRENT ROW' : `${Math.abs(offset)} ${offset < 0 ? 'PRECEDING' : 'FOLLOWING'}`;
}

function joinClauses(...clauses: unknown[]): string {
  return clauses.filter(Boolean).join(' ');
}
