// Seeded random SELECT statements whose answers SQL determines, over any tables.
import { createSeededRandom, type Random } from '../../harness/common/random.ts';
import { quoteIdentifier } from '../../harness/common/sql-text.ts';
import type { Schema } from '../../harness/common/values.ts';

type Kind = 'integer' | 'decimal' | 'string' | 'date' | 'boolean';

interface Term {
  readonly sql: string;
  readonly kind: Kind;
}

interface Source {
  readonly sql: string;
  readonly columns: readonly Term[];
}

export interface RandomSqlTable {
  readonly name: string;
  readonly schema: Schema;
}

const CONSTANTS: Record<Kind, readonly string[]> = {
  integer: ['0', '1', '2', '3', '5', '(-1)', '30'],
  decimal: ['0.5', '2.25', '10.50'],
  string: ["'Oslo'", "'KNOWS'", "'Lima'", "''"],
  date: ["DATE '1990-01-31'", "DATE '2000-03-01'"],
  boolean: ['true', 'false'],
};
const KINDS: readonly Kind[] = [
  'integer',
  'integer',
  'integer',
  'integer',
  'decimal',
  'string',
  'date',
  'boolean',
];
const COMPARISONS = ['=', '=', '<>', '<', '<=', '>', '>='];

/** The statement number `index` of `seed`. If it ends in ORDER BY, that order is total. */
export function createRandomSelect(tables: readonly RandomSqlTable[], seed: number, index: number) {
  return new SelectGenerator(tables, createSeededRandom('sql', seed, index)).createStatement();
}

class SelectGenerator {
  readonly #tables: readonly RandomSqlTable[];
  readonly #random: Random;
  readonly #ctes: { name: string; kinds: readonly Kind[] }[] = [];
  #aliasCount = 0;
  /** Bounds the size of the statement, and so of its joins. */
  #remainingQueries = 5;

  constructor(tables: readonly RandomSqlTable[], random: Random) {
    this.#tables = tables;
    this.#random = random;
  }

  createStatement() {
    let prefix = '';
    if (this.#isChosen(0.2)) {
      const kinds = this.#pickKinds();
      prefix = `WITH shared AS (${this.#createQuery(kinds, [])}) `;
      this.#ctes.push({ name: 'shared', kinds });
    }
    return prefix + this.#createQuery(this.#pickKinds(), []);
  }

  #isChosen(probability: number) {
    return this.#random() < probability;
  }

  #pick<Item>(items: readonly Item[]) {
    return items[Math.floor(this.#random() * items.length)];
  }

  #call(...options: (() => string)[]) {
    return this.#pick(options)();
  }

  #pickKinds(): Kind[] {
    return ['integer', ...Array.from({ length: this.#pick([0, 1, 2]) }, () => this.#pick(KINDS))];
  }

  #createOrder(terms: readonly string[]) {
    return terms
      .map((term) => `${term}${this.#pick(['', ' DESC'])}${this.#pick(['', '', ' NULLS FIRST'])}`)
      .join(', ');
  }

  /** Its columns are named c0, c1, ... */
  #createQuery(kinds: readonly Kind[], outer: readonly Term[]): string {
    this.#remainingQueries--;
    let query = this.#createSelect(kinds, outer);
    if (this.#remainingQueries > 0 && this.#isChosen(0.15)) {
      this.#remainingQueries--;
      const operator = this.#pick([
        'UNION',
        'UNION ALL',
        'INTERSECT',
        'INTERSECT ALL',
        'EXCEPT',
        'EXCEPT ALL',
      ]);
      query = `${query} ${operator} ${this.#createSelect(kinds, outer)}`;
    }
    if (!this.#isChosen(0.2)) return query;
    const order = this.#createOrder(kinds.map((_, index) => String(index + 1)));
    return `${query} ORDER BY ${order} LIMIT ${this.#pick([1, 2, 5])}${this.#pick(['', '', ' OFFSET 1'])}`;
  }

  #createSelect(kinds: readonly Kind[], outer: readonly Term[], isScalar = false) {
    const from = this.#createFrom(outer);
    const visible = [...from.columns, ...outer];
    const conditions = [
      ...(outer.length > 0 && this.#isChosen(0.8) ? [this.#createLink(from.columns, outer)] : []),
      ...(this.#isChosen(0.5) ? [this.#createExpression('boolean', visible, 2)] : []),
    ];
    let clauses = `FROM ${from.sql}${conditions.length > 0 ? ` WHERE ${conditions.join(' AND ')}` : ''}`;
    let items: string[];
    if (isScalar || this.#isChosen(0.25)) {
      const keys = Array.from({ length: isScalar ? 0 : this.#pick([0, 1, 1, 2]) }, () =>
        this.#pick(from.columns),
      );
      const aggregates = [...kinds, 'integer' as const].map((kind) => ({
        kind,
        sql: this.#createAggregate(kind, from.columns),
      }));
      items = kinds.map((kind, index) =>
        index === 0 ? aggregates[0].sql : this.#createExpression(kind, [...keys, ...aggregates], 1, false),
      );
      if (keys.length > 0)
        clauses += ` GROUP BY ${this.#pick(['', '', '', 'ROLLUP'])}(${keys.map(({ sql }) => sql).join(', ')})`;
      if (this.#isChosen(0.25))
        clauses += ` HAVING ${this.#createExpression('boolean', [...keys, ...aggregates], 1, false)}`;
    } else {
      items = kinds.map((kind) =>
        this.#isChosen(0.1)
          ? this.#createWindow(kind, from.columns)
          : this.#createExpression(kind, visible, this.#pick([0, 1, 2])),
      );
    }
    return `SELECT ${this.#isChosen(0.1) ? 'DISTINCT ' : ''}${items.map((item, index) => `${item} AS c${index}`).join(', ')} ${clauses}`;
  }

  #createFrom(outer: readonly Term[]): Source {
    const left = this.#createTable(outer);
    if (!this.#isChosen(0.35)) return left;
    const joinType = this.#pick(['INNER', 'INNER', 'LEFT', 'LEFT', 'RIGHT', 'FULL']);
    const isLateral = joinType === 'INNER' || joinType === 'LEFT';
    const right = this.#createTable(isLateral && this.#isChosen(0.5) ? [...left.columns, ...outer] : outer);
    const columns = [...left.columns, ...right.columns];
    const filter = this.#isChosen(0.3) ? ` AND ${this.#createExpression('boolean', columns, 1, false)}` : '';
    return {
      sql: `${left.sql} ${joinType} JOIN ${right.sql} ON ${this.#createLink(left.columns, right.columns)}${filter}`,
      columns,
    };
  }

  #createTable(outer: readonly Term[]): Source {
    const alias = `t${this.#aliasCount++}`;
    const listColumns = (kinds: readonly Kind[]) =>
      kinds.map((kind, index) => ({ kind, sql: `${alias}.c${index}` }));
    if (this.#ctes.length > 0 && this.#isChosen(0.4)) {
      const { name, kinds } = this.#pick(this.#ctes);
      return { sql: `${name} ${alias}`, columns: listColumns(kinds) };
    }
    if (this.#remainingQueries > 0 && this.#isChosen(0.3)) {
      const kinds = this.#pickKinds();
      return { sql: `(${this.#createQuery(kinds, outer)}) ${alias}`, columns: listColumns(kinds) };
    }
    const { name, schema } = this.#pick(this.#tables);
    const columns = schema.flatMap(({ name: column, type }) =>
      type.kind in CONSTANTS ? { sql: `${alias}.${quoteIdentifier(column)}`, kind: type.kind as Kind } : [],
    );
    return { sql: `${quoteIdentifier(name)} ${alias}`, columns };
  }

  #createLink(left: readonly Term[], right: readonly Term[]) {
    const operator = this.#pick(['=', '=', '=', '=', '<', 'IS NOT DISTINCT FROM']);
    return `(${this.#pickTerm('integer', left)} ${operator} ${this.#pickTerm('integer', right)})`;
  }

  #pickTerm(kind: Kind, terms: readonly Term[]) {
    const matches = terms.filter((term) => term.kind === kind);
    return matches.length > 0 ? this.#pick(matches).sql : this.#pick(CONSTANTS[kind]);
  }

  #createAggregate(kind: Kind, columns: readonly Term[]) {
    const functions =
      kind === 'integer'
        ? ['count', 'count', 'sum', 'min', 'max']
        : kind === 'decimal'
          ? ['sum', 'max']
          : ['min', 'max'];
    const argument = `${this.#pick(['', '', 'DISTINCT '])}${this.#pickTerm(kind, columns)}`;
    const call =
      kind === 'integer' && this.#isChosen(0.3) ? 'count(*)' : `${this.#pick(functions)}(${argument})`;
    return this.#isChosen(0.15)
      ? `${call} FILTER (WHERE ${this.#createExpression('boolean', columns, 1, false)})`
      : call;
  }

  /** Only functions that give tied rows equal values, or that read nothing but the order key. */
  #createWindow(kind: Kind, columns: readonly Term[]) {
    const partition = this.#isChosen(0.6) ? `PARTITION BY ${this.#pick(columns).sql} ` : '';
    const window = `OVER (${partition}ORDER BY ${this.#createOrder([this.#pick(columns).sql])}`;
    if (kind === 'integer' && this.#isChosen(0.5))
      return `${this.#pick(['rank', 'dense_rank'])}() ${window})`;
    const frame = this.#pick([
      '',
      ' RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING',
      ' ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING',
    ]);
    return `${this.#pick(kind === 'integer' ? ['sum', 'count', 'min'] : ['min', 'max'])}(${this.#pickTerm(kind, columns)}) ${window}${frame})`;
  }

  #createSubquery(kind: Kind, terms: readonly Term[]) {
    const outer = this.#isChosen(0.8) ? terms : [];
    if (kind === 'boolean') {
      const operandKind = this.#pick(['integer', 'integer', 'string'] as const);
      const query = this.#createQuery([operandKind], outer);
      const operand = this.#pickTerm(operandKind, terms);
      const test = this.#pick([
        'EXISTS',
        'NOT EXISTS',
        `${operand} IN`,
        `${operand} NOT IN`,
        `${operand} ${this.#pick(COMPARISONS)} ${this.#pick(['ANY', 'ALL'])}`,
      ]);
      return `(${test} (${query}))`;
    }
    this.#remainingQueries--;
    if (this.#isChosen(0.6)) return `(${this.#createSelect([kind], outer, true)})`;
    return `(${this.#createSelect([kind], outer)} ORDER BY ${this.#createOrder(['1'])} LIMIT 1)`;
  }

  #createExpression(kind: Kind, terms: readonly Term[], depth: number, allowsSubquery = true): string {
    if (depth === 0) return this.#isChosen(0.15) ? this.#pick(CONSTANTS[kind]) : this.#pickTerm(kind, terms);
    if (allowsSubquery && this.#remainingQueries > 0 && this.#isChosen(kind === 'boolean' ? 0.45 : 0.25))
      return this.#createSubquery(kind, terms);
    const create = (operandKind = kind) =>
      this.#createExpression(operandKind, terms, depth - 1, allowsSubquery);
    if (this.#isChosen(0.2)) {
      return this.#call(
        () => `CASE WHEN ${create('boolean')} THEN ${create()} ELSE ${create()} END`,
        () => `${this.#pick(['coalesce', 'nullif', 'greatest', 'least'])}(${create()}, ${create()})`,
      );
    }
    const other = this.#pick(KINDS);
    switch (kind) {
      case 'integer':
        return this.#call(
          () => `(${create()} ${this.#pick(['+', '-'])} ${create()})`,
          () => `(${create()} ${this.#pick(['%', '//'])} 3)`,
          () => `length(${create('string')})`,
          () => `${this.#pick(['year', 'quarter', 'dayofweek'])}(${create('date')})`,
        );
      case 'decimal':
        return this.#call(
          () => `(${create()} - ${create('integer')} % 7)`,
          () => `round(${create()}, 1)`,
        );
      case 'string':
        return this.#call(
          () => `(${create()} || ${create('integer')})`,
          () => `upper(${create()})`,
          () => `substring(${create()}, 2, 2)`,
        );
      case 'date':
        return `CAST(${create()} + INTERVAL ${this.#pick([1, 13])} ${this.#pick(['DAY', 'MONTH'])} AS DATE)`;
      case 'boolean':
        return this.#call(
          () => `(${create(other)} ${this.#pick(COMPARISONS)} ${create(other)})`,
          () =>
            `(${create(other)} ${this.#pick(['IS NULL', 'IS NOT NULL', `IS DISTINCT FROM ${create(other)}`])})`,
          () =>
            `(${create('integer')} ${this.#pick(['IN (1, 2, 30)', 'NOT IN (1, NULL)', 'BETWEEN 2 AND 12'])})`,
          () => `(${create('string')} ${this.#pick(['LIKE', 'NOT LIKE', 'ILIKE'])} '%o%')`,
          () => `(${create()} ${this.#pick(['AND', 'OR'])} ${create()})`,
          () => `(NOT ${create()})`,
        );
    }
  }
}
