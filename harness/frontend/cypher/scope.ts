import { createUnknownNameError } from '../../common/errors.ts';

import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { NameAllocator } from '../binder/names.ts';
import { countTerms } from '../binder/terms.ts';
import type { ParameterResolver } from '../parsed-query.ts';
import { filterByMembership, iterateCollection } from './collections.ts';
import type { ExpressionContext } from './context.ts';
import { type Derivations, matchSummaryUse } from './derivations.ts';
import { readEndpoint, readProperties, readProperty, testLabels } from './element-access.ts';
import { createGuard, createNotNull } from './elements.ts';
import { bindPredicate, bindTerm, isAggregateCall } from './expressions/index.ts';
import type { Endpoint, GraphView } from './graph-view.ts';
import { unnestList } from './lists.ts';
import type { Source } from './parse.ts';
import { Relation } from './relation.ts';
import { joinCount, joinExistence, joinList } from './subqueries.ts';
import {
  findVariables,
  getTermKey,
  type Identifier,
  type LabelExpression,
  type Query,
  type Term,
  type TermOf,
} from './syntax.ts';
import type { ElementType, NodeType, RelationshipType, Typed } from './types.ts';

export type Variables = ReadonlyMap<string, Typed>;

/** A query's rows, and the values that it returns. */
export interface QueryResult {
  readonly relation: Relation;
  readonly outputs: Variables;
}

/** What all the scopes of one statement share. */
export interface Statement {
  readonly source: Source;
  readonly parameters: ParameterResolver;
  readonly graph: GraphView;
  readonly names: NameAllocator;
  readonly derivations: Derivations;

  /** Binds a subquery in which all variables of `scope` are visible. Without RETURN it has no outputs. */
  bindSubquery(query: Query, scope: Scope, ignoresDuplicates: boolean): QueryResult;
}

/** After a grouping, the terms that remain available, and the variables that do not. */
export interface Grouping {
  readonly terms: readonly { readonly term: Term; readonly key: string; readonly value: Typed }[];
  readonly hiddenVariables: Variables;
}

/** The variables at one point of a query, over the rows at that point. */
export class Scope implements ExpressionContext {
  readonly statement: Statement;
  readonly relation: Relation;
  readonly variables: Variables;
  /** The variables of an enclosing query that no WITH hides. */
  readonly imports: Variables;
  readonly #grouping?: Grouping;
  /** An operand that is bound already, for the call that binds its operator. */
  readonly #boundOperands = new Map<Term, Typed>();

  constructor(
    statement: Statement,
    relation: Relation,
    variables: Variables,
    imports: Variables,
    grouping?: Grouping,
  ) {
    this.statement = statement;
    this.relation = relation;
    this.variables = variables;
    this.imports = imports;
    this.#grouping = grouping;
  }

  get source(): Source {
    return this.statement.source;
  }

  get parameters(): ParameterResolver {
    return this.statement.parameters;
  }

  withVariables(variables: Variables): Scope {
    const grouping = this.#grouping && {
      ...this.#grouping,
      terms: this.#grouping.terms.filter(
        ({ term }) => isAggregateCall(term) || ![...findVariables(term)].some((name) => variables.has(name)),
      ),
    };
    return new Scope(
      this.statement,
      this.relation,
      new Map([...this.variables, ...variables]),
      this.imports,
      grouping,
    );
  }

  /** The scope after a projection, in which only `variables` and the imports are visible. */
  withOnlyVariables(variables: Variables, grouping?: Grouping): Scope {
    return new Scope(
      this.statement,
      this.relation,
      new Map([...this.imports, ...variables]),
      this.imports,
      grouping,
    );
  }

  /** The scope at the start of a subquery. */
  createChild(variables = this.variables, imports = variables): Scope {
    const { graph, names } = this.statement;
    return new Scope(this.statement, new Relation(graph, names, this.relation), variables, imports);
  }

  createName(hint: string): string {
    return this.statement.names.allocate(hint);
  }

  materialize<Value extends Typed>(value: Value): Value {
    const { kind } = value.expression;
    if (kind === 'column' || kind === 'literal' || kind === 'parameter') return value;
    return { ...value, expression: createColumnReference(this.relation.materialize([value.expression])[0]) };
  }

  getVariable(variable: Identifier): Typed {
    const { name } = variable;
    const value = this.variables.get(name);
    if (value) return value;
    if (this.#grouping?.hiddenVariables.has(name)) {
      const reason = `"${name}" is not a grouping key, so it is not available after the aggregation or DISTINCT`;
      throw this.source.createError(
        'unknown_variable',
        reason,
        variable,
        'Add the expression as an item of its own.',
      );
    }
    const knownNames = [...this.variables.keys()].filter((known) => !known.startsWith('\0'));
    throw createUnknownNameError('variable', name, knownNames, this.source.getLocation(variable));
  }

  /** Throws if a clause declares `variable` again. */
  checkUndeclared(variable: Identifier): void {
    if (this.variables.has(variable.name))
      throw this.source.createError(
        'duplicate_variable',
        `the variable "${variable.name}" is already declared`,
        variable,
      );
  }

  bind(term: Term): Typed {
    const bound = this.#boundOperands.get(term) ?? this.#findGroupedTerm(term);
    if (bound) return bound;
    if (term.kind === 'variable') return this.getVariable(term);
    if (term.kind === 'subquery') return this.#bindSubquery(term);
    if (isAggregateCall(term)) {
      if (this.#grouping && term.kind === 'call') for (const operand of term.operands) this.bind(operand);
      const reason = 'an aggregate is allowed only in an item of WITH or RETURN, outside other aggregates';
      throw this.source.createError('invalid_aggregation', reason, term);
    }
    const value = this.#bindOperation(term);
    countTerms(value.expression, 0);
    return value;
  }

  /** Keeps the rows for which all `conjuncts` are true. Tests of existence and membership become joins. */
  filter(conjuncts: readonly Term[]): void {
    const getTest = (conjunct: Term): Term => (conjunct.kind === 'not' ? conjunct.operand : conjunct);
    const isJoin = (test: Term): boolean =>
      test.kind === 'subquery'
        ? test.mode === 'exists' && !this.#findGroupedTerm(test)
        : test.kind === 'binary' && test.operator === 'IN' && test.right.kind === 'variable';
    const joins = new Set(conjuncts.filter((conjunct) => isJoin(getTest(conjunct))));
    this.relation.filter(
      conjuncts.filter((conjunct) => !joins.has(conjunct)).map((conjunct) => bindPredicate(conjunct, this)),
    );
    for (const conjunct of joins) {
      const test = getTest(conjunct);
      if (test.kind === 'subquery')
        this.relation.joinSubquery(this.#bindQuery(test).relation, conjunct === test ? 'semi' : 'anti');
      else if (!this.#joinMembership(test as TermOf<'binary'>, conjunct !== test))
        this.relation.filter([bindPredicate(conjunct, this)]);
    }
  }

  #joinMembership({ left, right }: TermOf<'binary'>, isNegated: boolean): boolean {
    const { derivations, names } = this.statement;
    const collection = derivations.findCollection(this.bind(right), this.relation);
    if (!collection || (left.kind !== 'variable' && left.kind !== 'property')) return false;
    return filterByMembership(this.relation, this.bind(left), collection, isNegated, names);
  }

  getProperty(element: Typed<ElementType>, key: Identifier): Typed {
    this.statement.graph.checkProperty(key, element.type);
    return readProperty(this.relation, element, key.name);
  }

  getProperties(element: Typed<ElementType>): Map<string, Typed> {
    return readProperties(this.relation, element);
  }

  testLabels(element: Typed<ElementType>, labels: LabelExpression): Expression {
    this.statement.graph.checkLabels(labels, element.type.kind);
    return testLabels(this.relation, element, labels);
  }

  getLabels(node: Typed<NodeType>): Map<string, Expression> {
    const names = new Set(node.type.tables.flatMap(({ labels }) => [...labels.keys()]));
    return new Map(
      [...names].map((name) => [
        name,
        testLabels(this.relation, node, { kind: 'label', name, start: 0, end: 0 }),
      ]),
    );
  }

  getEndpoint(relationship: Typed<RelationshipType>, endpoint: Endpoint): Typed<NodeType> {
    return readEndpoint(this.relation, this.statement.graph, relationship, endpoint);
  }

  mapList(list: Typed, bindBody: Parameters<ExpressionContext['mapList']>[1]): Typed {
    const { derivations, names } = this.statement;
    const collection = derivations.findCollection(list, this.relation);
    const input = collection ? list : this.materialize(list);
    const { relation } = this.createChild();
    const { element, index } = collection
      ? iterateCollection(collection, relation, names)
      : unnestList(relation, input, 'element', names);
    relation.order = index;
    const variables = new Map(
      [...this.variables].map(([name, value]) => [
        name,
        { ...value, expression: relation.getLocalAlias(value.expression) },
      ]),
    );
    const { result, predicate } = bindBody(
      element,
      new Scope(this.statement, relation, variables, this.imports, this.#grouping),
    );
    relation.filter(predicate ? [predicate] : []);
    const output = joinList(this.relation, relation, result, this.statement);
    return collection
      ? output
      : { ...output, expression: createGuard(createNotNull(input.expression), output.expression) };
  }

  #findGroupedTerm(term: Term): Typed | undefined {
    const candidates = this.#grouping?.terms.filter((grouped) => grouped.term.kind === term.kind);
    if (!candidates?.length) return undefined;
    const key = getTermKey(term);
    return candidates.find((grouped) => grouped.key === key)?.value;
  }

  #bindOperation(term: Term): Typed {
    const use = matchSummaryUse(term);
    if (!use) return bindTerm(term, this);
    const operand = this.bind(use.operand);
    const summary = this.statement.derivations.readSummary(operand, use.operation, this.relation);
    if (summary) return summary;
    this.#boundOperands.set(use.operand, operand);
    const value = bindTerm(term, this);
    this.#boundOperands.delete(use.operand);
    return value;
  }

  #bindQuery({ query, mode, patternForm }: TermOf<'subquery'>): QueryResult {
    const [[clause]] = query.branches;
    if (patternForm && clause.kind === 'match') {
      // A pattern predicate cannot declare variables.
      const [{ nodes, relationships }] = clause.paths;
      for (const { variable } of [...nodes, ...relationships]) if (variable) this.getVariable(variable);
    }
    return this.statement.bindSubquery(query, this, mode === 'exists');
  }

  #bindSubquery(term: TermOf<'subquery'>): Typed {
    const { names } = this.statement;
    const { relation, outputs } = this.#bindQuery(term);
    if (term.mode === 'exists') return joinExistence(this.relation, relation, names);
    if (term.mode === 'count') return joinCount(this.relation, relation, names);
    if (outputs.size !== 1)
      throw this.source.createError('syntax', 'COLLECT {} must return exactly one column', term);
    return joinList(this.relation, relation, [...outputs.values()][0], this.statement);
  }
}
