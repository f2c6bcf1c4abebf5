import { createLiteral } from '../../../plan/expression.ts';
import { checkLimit } from '../../../plan/limits.ts';
import { bindRowCount, coerce } from '../expressions/index.ts';
import { createLabelTest, type Edges, type Endpoint, type Vertices } from '../graph-view.ts';
import type { Scope } from '../scope.ts';
import {
  type ClauseOf,
  type Identifier,
  type LabelExpression,
  type NodePattern,
  type PathPattern,
  type RelationshipPattern,
  type Span,
  splitConjuncts,
  type Term,
} from '../syntax.ts';
import { getEncoding, type NodeType, type Typed } from '../types.ts';

/** A fixed length up to this becomes joins. */
const MAX_UNROLLED_HOPS = 4;
/** Uniqueness needs a predicate for each pair. */
const MAX_EDGES = 64;

export const SIDES = ['left', 'right'] as const;

export type Side = (typeof SIDES)[number];

export interface QueryNode {
  /** The variable. A generated one starts with NUL. */
  readonly name: string;
  /** Its value, if an earlier clause declares the variable. */
  readonly earlierValue?: Typed<NodeType>;
  readonly labels: LabelExpression[];
  tables: readonly Vertices[];
}

/** One way for a table's edges to match a relationship pattern. */
export interface Orientation {
  readonly edges: Edges;
  /** The endpoints at the pattern's left and right nodes, and their tables. */
  readonly leftEndpoint: Endpoint;
  readonly rightEndpoint: Endpoint;
  readonly left: Vertices;
  readonly right: Vertices;
}

export interface QueryEdge {
  readonly name: string;
  readonly pattern: RelationshipPattern;
  readonly path: PathPattern;
  readonly left: QueryNode;
  readonly right: QueryNode;
  /** Present if the edge is an expansion. */
  readonly hops?: { readonly min: number; readonly max?: number };
  orientations: readonly Orientation[];
  /**
   * Set where only the distinct ends of the expansion matter, so that a search finds them. With `cyclic`, the start is
   * an end too if it lies on a cycle.
   */
  readonly search?: 'plain' | 'cyclic';
}

export interface QueryPath {
  readonly pattern: PathPattern;
  readonly first: QueryNode;
  readonly edges: readonly QueryEdge[];
}

/** The patterns of one MATCH, with each variable once. */
export class QueryGraph {
  readonly nodes = new Map<string, QueryNode>();
  edges: QueryEdge[] = [];
  readonly paths: readonly QueryPath[];
  /** The conjuncts of WHERE, and those that the patterns contain. */
  readonly conjuncts: Term[] = [];
  readonly #scope: Scope;
  /** The relationship and path variables. */
  readonly #otherNames = new Set<string>();

  constructor({ paths, where }: ClauseOf<'match'>, scope: Scope) {
    this.#scope = scope;
    this.paths = paths.map((path) => this.#addPath(path));
    for (const conjunct of splitConjuncts(where)) this.conjuncts.push(conjunct);
  }

  /** A node without a variable or labels. */
  addAnonymousNode({ start, end }: Span): QueryNode {
    return this.#addNode({ start, end, properties: [] });
  }

  #addPath(pattern: PathPattern): QueryPath {
    if (pattern.selector && pattern.relationships.length !== 1)
      throw this.#scope.source.createError(
        'syntax',
        'a shortest path has exactly one relationship pattern',
        pattern,
      );
    if (pattern.variable) {
      this.#scope.checkUndeclared(pattern.variable);
      this.#declare(pattern.variable);
    }
    const nodes = pattern.nodes.map((node) => this.#addNode(node));
    const edges = pattern.relationships.flatMap((relationship, index) =>
      this.#addRelationship(relationship, pattern, nodes[index], nodes[index + 1]),
    );
    return { pattern, first: nodes[0], edges };
  }

  #declare(variable: Identifier): void {
    if (this.#otherNames.has(variable.name) || this.nodes.has(variable.name))
      throw this.#createConflictError(variable);
    this.#otherNames.add(variable.name);
  }

  #createConflictError(variable: Identifier): Error {
    const reason = `the variable "${variable.name}" already names another part of this MATCH`;
    return this.#scope.source.createError('duplicate_variable', reason, variable);
  }

  #addNode(pattern: NodePattern): QueryNode {
    const { graph } = this.#scope.statement;
    const { variable, labels } = pattern;
    if (variable && this.#otherNames.has(variable.name)) throw this.#createConflictError(variable);
    const name = variable?.name ?? this.#scope.createName('\0node');
    let node = this.nodes.get(name);
    if (!node) {
      const earlierValue = variable && this.#getEarlierNode(variable);
      node = { name, earlierValue, labels: [], tables: earlierValue?.type.tables ?? graph.vertexTables };
      this.nodes.set(name, node);
    }
    if (labels) {
      graph.checkLabels(labels, 'node');
      node.labels.push(labels);
      node.tables = node.tables.filter((table) => createLabelTest(table, labels));
    }
    this.conjuncts.push(...listInlinePredicates(pattern, name));
    return node;
  }

  #getEarlierNode(variable: Identifier): Typed<NodeType> | undefined {
    const value = this.#scope.variables.get(variable.name);
    if (!value || value.type.kind === 'node') return value as Typed<NodeType> | undefined;
    this.#checkKind(variable, value, 'node');
    const type: NodeType = {
      kind: 'node',
      tables: value.type.kind === 'null' ? [] : this.#scope.statement.graph.vertexTables,
    };
    const expression =
      value.type.kind === 'null' ? createLiteral(null, getEncoding(type)) : coerce(value, type).expression;
    return this.#scope.materialize({ expression, type });
  }

  #checkKind(variable: Identifier, { type }: Typed, expectedKind: string): void {
    if ([expectedKind, 'null', 'variant'].includes(type.kind)) return;
    const reason = `the pattern needs a ${expectedKind}, but "${variable.name}" has the type ${type.kind}`;
    throw this.#scope.source.createError('type_mismatch', reason, variable);
  }

  #addRelationship(
    pattern: RelationshipPattern,
    path: PathPattern,
    left: QueryNode,
    right: QueryNode,
  ): QueryEdge[] {
    const hops = this.#bindHops(pattern, path);
    const isFixed = hops && hops.min === hops.max && hops.min > 0 && hops.min <= MAX_UNROLLED_HOPS;

    if (!isFixed || pattern.variable || path.selector)
      return [this.#addEdge({ pattern, path, left, right, hops })];
    const nodes = [
      left,
      ...Array.from({ length: hops.min - 1 }, () => this.addAnonymousNode(pattern)),
      right,
    ];
    return nodes
      .slice(1)
      .map((node, index) => this.#addEdge({ pattern, path, left: nodes[index], right: node }));
  }

  #bindHops({ hops }: RelationshipPattern, path: PathPattern): QueryEdge['hops'] {
    if (!hops) return path.selector && { min: 1, max: 1 };
    const [min = 1, max] = [hops.min, hops.max].map((term) => term && bindRowCount(term, this.#scope));
    checkLimit('hops', Math.max(min, max ?? 0));
    if (path.selector && min > 1)
      throw this.#scope.source.createUnsupportedError(
        'a shortest path with a minimum length above 1',
        path,
        'Filter its length after a WITH.',
      );
    return { min, max };
  }

  #addEdge(edge: Omit<QueryEdge, 'name' | 'orientations'>): QueryEdge {
    const { graph } = this.#scope.statement;
    const { variable, labels, direction, hops } = edge.pattern;
    if (this.edges.length === MAX_EDGES)
      throw this.#scope.source.createLimitError(`${MAX_EDGES} relationships in a MATCH`, edge.pattern);
    if (labels) graph.checkLabels(labels, 'relationship');
    if (variable) this.#declare(variable);
    const earlierValue = variable && this.#scope.variables.get(variable.name);
    const name = variable && !earlierValue ? variable.name : this.#scope.createName('\0edge');
    let tables = graph.edgeTables.filter((table) => createLabelTest(table, labels));
    if (variable && earlierValue) {
      const { type } = earlierValue;
      this.#checkKind(variable, earlierValue, hops ? 'list' : 'relationship');
      if (type.kind === 'relationship') tables = tables.filter((table) => type.tables.includes(table));
      this.conjuncts.push(
        createEqualityTerm({ ...variable, kind: 'variable', name }, { ...variable, kind: 'variable' }),
      );
    }
    const orientations = tables.flatMap((edges) => {
      const orient = (leftEndpoint: Endpoint, rightEndpoint: Endpoint): Orientation => {
        const [left, right] = [leftEndpoint, rightEndpoint].map((endpoint) =>
          graph.getEndpointTable(edges, endpoint),
        );
        return { edges, leftEndpoint, rightEndpoint, left, right };
      };
      return [
        ...(direction === 'left' ? [] : [orient('source', 'target')]),
        ...(direction === 'right' ? [] : [orient('target', 'source')]),
      ];
    });
    if (!edge.hops) this.conjuncts.push(...listInlinePredicates(edge.pattern, name));
    const queryEdge = { ...edge, name, orientations };
    this.edges.push(queryEdge);
    return queryEdge;
  }
}

/** The property map and the WHERE inside `pattern`, as predicates on the variable `name`. */
export function listInlinePredicates({ properties, where }: NodePattern, name: string): Term[] {
  const equalities = properties.map(({ key, value }) => {
    const { start, end } = key;
    return createEqualityTerm(
      { kind: 'property', operand: { kind: 'variable', name, start, end }, key, start, end },
      value,
    );
  });
  return [...equalities, ...splitConjuncts(where)];
}

function createEqualityTerm(left: Term, right: Term): Term {
  return { kind: 'compare', operator: '=', left, right, start: left.start, end: right.end };
}

/** The start of the column names for a variable. */
export function getNameHint({ name }: QueryNode | QueryEdge): string {
  return name.replace(/^\0(\w+).*/, '$1');
}
