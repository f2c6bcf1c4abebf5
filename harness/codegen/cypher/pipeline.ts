import type { Batch } from '../../common/batch.ts';
import { UnsupportedError } from '../../common/errors.ts';
import { isNested, type Schema } from '../../common/values.ts';
import { computeVectorShape, deriveField, type Field, type Fields } from './field.ts';
import { computeSyntaxKey } from './printer.ts';
import type { ExchangeCompiler, ExchangeInput, Statement } from './statement.ts';
import {
  type Clause,
  createConditional,
  createIsNull,
  createVariable,
  createWith,
  type MatchClause,
  type Pattern,
  type RelationshipPattern,
  type Syntax,
} from './syntax.ts';

/** The clauses of one statement as they are written. Patterns and predicates gather in one open MATCH, for the engine to order. */
export class Pipeline {
  readonly #clauses: Clause[] = [];
  readonly #attachments: ExchangeInput[] = [];
  readonly #names: { next: number };
  #patterns: Pattern[] = [];
  #predicates: Syntax[] = [];
  #postFilters: Syntax[] = [];
  #scope: string[] = [];
  /** Maps a variable that is expanded from a selective source to the variable of that source. */
  readonly reachedFrom = new Map<string, string>();
  /** Node variables restricted only by a value join. Expanding from one would visit its whole table. */
  readonly joinedByValue: Set<string>;
  /** Whether no two rows agree in all the variables in scope, so that grouping by them keeps every row. */
  hasUniqueRows = true;
  /** Time spent serializing exchange inputs, in milliseconds. */
  handOverMs = 0;

  constructor(outer?: Pipeline) {
    this.#names = outer ? outer.#names : { next: 0 };
    this.joinedByValue = outer?.joinedByValue ?? new Set();
  }

  get scope(): readonly string[] {
    return this.#scope;
  }

  get openMatch(): Required<Omit<MatchClause, 'optional'>> {
    return { kind: 'match', patterns: this.#patterns, where: this.#predicates };
  }

  /** The prefix is `n` for a node and `e` for a relationship or a path. */
  createName(prefix: string): string {
    return `${prefix}${this.#names.next++}`;
  }

  /** Matches every node with `label`, and names it. */
  matchNode(label: string): string {
    const variable = this.createName('n');
    this.#scope.push(variable);
    this.#patterns.push({ nodes: [{ variable, label }] });
    return variable;
  }

  /** Connects two nodes. The patterns that have just introduced them become part of this one. */
  matchRelationship(from: string, relationship: RelationshipPattern, to: string): void {
    const nodes: Pattern['nodes'][number][] = [{ variable: from }, { variable: to }];
    for (let last = this.#patterns.at(-1); last && !last.relationship; last = this.#patterns.at(-1)) {
      const index = [from, to].indexOf(last.nodes[0].variable);
      if (index < 0) break;
      nodes[index] = last.nodes[0];
      this.#patterns.pop();
    }
    if (relationship.variable) this.#scope.push(relationship.variable);
    this.#patterns.push({ nodes, relationship });
  }

  /** Ends the open MATCH and appends `clauses`, after which only `scope` is in scope. */
  addClauses(clauses: readonly Clause[], scope = this.scope): void {
    const postFilters = this.#postFilters;
    if (this.#patterns.length > 0) this.#clauses.push(this.openMatch);
    else postFilters.push(...this.#predicates);
    if (postFilters.length > 0) this.#clauses.push({ ...createWith(this.#scope), where: postFilters });
    this.#clauses.push(...clauses);
    this.#patterns = [];
    this.#predicates = [];
    this.#postFilters = [];
    this.#scope = [...scope];
  }

  addPredicate(predicate: Syntax): void {
    this.#predicates.push(predicate);
  }

  /** Filters the rows of the open MATCH, without letting the engine start its search from this predicate. */
  addPostFilter(predicate: Syntax): void {
    this.#postFilters.push(predicate);
    if (this.#patterns.length === 0) this.addClauses([]);
  }

  /** A WITH clause that projects `keptVariables` and `computedFields`, without duplicates if `distinct`. */
  addWithClause(
    keptVariables: readonly string[],
    computedFields: readonly Field[],
    distinct = false,
  ): Field[] {
    const aliasesByKey = new Map<string, string>();
    const definitions: Record<string, Syntax> = {};
    const fields = computedFields.map((field) => {
      const key = computeSyntaxKey(field.syntax);
      const alias = aliasesByKey.get(key) ?? this.createName('c');
      aliasesByKey.set(key, alias);
      definitions[alias] = field.syntax;
      return deriveField(field, createVariable(alias));
    });
    const scope = [...keptVariables, ...aliasesByKey.values()];
    this.addClauses([createWith(keptVariables, definitions, distinct)], scope);
    return fields;
  }

  /** Gives each computed field among `fields` a variable, on which the engine can hash. */
  addAliases(fields: readonly Field[]): Field[] {
    const computed = fields.filter(
      ({ syntax, property, constant }) => syntax.kind !== 'variable' && !property && !constant,
    );
    const aliases = computed.length > 0 ? this.addWithClause(this.scope, computed) : [];
    return fields.map((field) => aliases[computed.indexOf(field)] ?? field);
  }

  /** The fields, with constants made to depend on the row: an engine may group or count a constant just once. */
  makeConstantsRowDependent(fields: Fields): Fields {
    const isUnbound = createIsNull(createVariable(this.#scope[0]));
    const makeRowDependent = (field: Field): Field =>
      deriveField(field, createConditional(isUnbound, field, field));
    return new Map(
      [...fields].map(([name, field]) => [name, field.constant ? makeRowDependent(field) : field]),
    );
  }

  /** Appends the single MATCH of `nested` as an OPTIONAL MATCH. */
  addOptionalMatch(nested: Pipeline): void {
    this.addClauses([{ ...nested.openMatch, optional: true }], [...this.#scope, ...nested.#scope]);
  }

  /** Cross-joins the current rows with `batch`, whose columns `schema` names. */
  bindBatch(
    dialect: ExchangeCompiler,
    schema: Schema,
    batch: Batch,
    outerRows = 0,
    keys: ExchangeInput['keys'] = [],
  ): Fields {
    const startTime = performance.now();
    const names = schema.map(() => this.createName('c'));
    const fields = schema.map(({ type }, index): Field => {
      const cells = batch.vectors[index];
      const shape = computeVectorShape(type, cells);
      if (Number.isNaN(shape.bound))
        throw new UnsupportedError(
          'rows with NaN were handed over, which Cypher does not compare as SQL does',
        );
      if (isNested(type) && shape.storage === 'wide')
        throw new UnsupportedError('a list or struct was handed over with a number of more than 64 bits');
      return { ...shape, syntax: createVariable(names[index]), cells };
    });
    const rows: ExchangeInput = {
      batch: { ...batch, schema: schema.map(({ type }, index) => ({ name: names[index], type })) },
      storages: fields.map(({ storage }) => storage),
      position: this.createName('i'),
      scope: this.#scope,
      outerRows,
      keys,
    };
    const { clauses, attached } = dialect.compileExchange(rows);
    this.addClauses(clauses, [...this.#scope, rows.position, ...names]);
    if (attached) this.#attachments.push(rows);
    this.handOverMs += performance.now() - startTime;
    return new Map(schema.map(({ name }, index) => [name, fields[index]]));
  }

  finishClauses(): Pick<Statement, 'clauses' | 'attachments'> {
    this.addClauses([]);
    return { clauses: this.#clauses, attachments: this.#attachments };
  }
}
