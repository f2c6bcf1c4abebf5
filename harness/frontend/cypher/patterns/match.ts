import { INTEGER } from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import { testLabels } from '../element-access.ts';
import { convertElement, createComparison, createNotNull, encodeKey } from '../elements.ts';
import { createLabelTest, listEdgeColumns } from '../graph-view.ts';
import type { Scope, Variables } from '../scope.ts';
import { type ClauseOf, findTerms, findVariables, type Term } from '../syntax.ts';
import type { NodeType, Typed } from '../types.ts';
import { type Expansion, expandEdge } from './expansion.ts';
import { getUnprovenLabels, inferTables } from './inference.ts';
import { extractStepPredicates } from './path-predicates.ts';
import { createPathValue } from './path-value.ts';
import { getNameHint, type QueryEdge, QueryGraph, type QueryNode, type Side } from './query-graph.ts';
import { convertToSearches } from './reachability.ts';
import { getNodeType, getRelationshipType, listEdgePredicates, scanEdges, scanNodes } from './scans.ts';
import { chooseEdge, chooseStartNode, findStoringSide, isAnchored } from './step-order.ts';
import { createUniquenessTest, type EdgePair, listConflicts } from './uniqueness.ts';

/** Joins the matches of the patterns and WHERE of `clause` to the rows of `scope`. Returns the new variables. */
export function bindPatterns(clause: ClauseOf<'match'>, scope: Scope, ignoresDuplicates: boolean): Variables {
  const graph = new QueryGraph(clause, scope);
  inferTables(graph);
  const conflicts = listConflicts(graph);
  if (ignoresDuplicates) {
    convertToSearches(graph, conflicts, scope.statement.names);
    inferTables(graph);
  }
  return new PatternJoiner(graph, conflicts, scope).joinAll();
}

class PatternJoiner {
  readonly #graph: QueryGraph;
  readonly #scope: Scope;
  readonly #conflicts: readonly EdgePair[];
  readonly #pendingConjuncts: Set<Term>;
  /** The variables that this MATCH has declared so far, with the generated ones. */
  readonly #values = new Map<string, Typed>();
  /** For each node that has a value, what an edge joins to. A column of this relation replaces an outer one. */
  readonly #joinKeys = new Map<QueryNode, Expression>();
  readonly #expansions = new Map<QueryEdge, Expansion>();

  constructor(graph: QueryGraph, conflicts: readonly EdgePair[], scope: Scope) {
    this.#graph = graph;
    this.#scope = scope;
    this.#conflicts = conflicts;
    this.#pendingConjuncts = new Set(graph.conjuncts);
  }

  joinAll(): Variables {
    const { relation, statement } = this.#scope;
    const nodes = [...this.#graph.nodes.values()];
    for (const node of nodes) if (node.earlierValue) this.#restrictEarlierNode(node, node.earlierValue);
    const pendingEdges = new Set(this.#graph.edges);
    while (pendingEdges.size > 0) {
      const edge = chooseEdge(pendingEdges, (node) => this.#getAvailability(node), statement.graph);
      if (!edge) this.#joinNode(chooseStartNode(pendingEdges, this.#graph, statement.graph));
      else {
        pendingEdges.delete(edge);
        if (edge.hops) this.#joinExpansion(edge);
        else this.#joinEdge(edge);
      }
    }
    for (const node of nodes) if (!this.#joinKeys.has(node)) this.#joinNode(node);
    relation.filter(this.#conflicts.map((pair) => createUniquenessTest(pair, this.#values, statement.names)));
    const nodeValues = new Map(nodes.map((node) => [node.name, this.#getNode(node)]));
    for (const path of this.#graph.paths) {
      const { variable } = path.pattern;
      if (variable)
        this.#values.set(
          variable.name,
          createPathValue(path, this.#expansions, this.#getScope().withVariables(nodeValues)),
        );
    }
    this.#getScope().filter([...this.#pendingConjuncts]);
    return new Map([...this.#values].filter(([name]) => !name.startsWith('\0')));
  }

  #getScope(): Scope {
    return this.#scope.withVariables(this.#values);
  }

  #getAvailability(node: QueryNode): 'local' | 'outer' | undefined {
    const key = this.#joinKeys.get(node);
    return key && (this.#scope.relation.isOuter(key) ? 'outer' : 'local');
  }

  #getNode(node: QueryNode): Typed<NodeType> {
    return { expression: this.#joinKeys.get(node) as Expression, type: getNodeType(node) };
  }

  #listEdges(node: QueryNode): QueryEdge[] {
    return this.#graph.edges.filter(({ left, right }) => left === node || right === node);
  }

  #restrictEarlierNode(node: QueryNode, value: Typed<NodeType>): void {
    const { relation } = this.#scope;
    const { expression } = convertElement(value, getNodeType(node));
    this.#joinKeys.set(node, expression);
    const labels = getUnprovenLabels(node, this.#graph);
    if (node.tables.some((table) => createLabelTest(table, labels) !== true))
      relation.filter([testLabels(relation, this.#getNode(node), labels)]);
    // A join with an edge rejects NULL too.
    else if (this.#listEdges(node).length === 0 && !relation.isNonNull(expression))
      relation.filter([createNotNull(expression)]);
  }

  /** Scans the vertices of `node`, or only the one that has `key`. */
  #joinNode(node: QueryNode, key?: Expression): void {
    const { graph } = this.#scope.statement;
    const columns = this.#listEdges(node).flatMap((edge) => {
      const side = !edge.hops && findStoringSide(edge, graph);
      return side && edge[side] === node ? listEdgeColumns(edge.orientations[0].edges) : [];
    });
    const { plan, value } = scanNodes(node, getUnprovenLabels(node, this.#graph), this.#scope, columns);
    this.#scope.relation.join(plan, key ? [createComparison('=', key, value.expression)] : []);
    this.#joinKeys.set(node, value.expression);
    if (node.earlierValue) this.#scope.relation.addAlias(key as Expression, value.expression);
    else this.#values.set(node.name, value);
  }

  /** The predicate that `node`, if it has a value, equals `key`. */
  #equateNode(node: QueryNode, key: Expression): Expression[] {
    const current = this.#joinKeys.get(node);
    return current ? [createComparison('=', current, key)] : [];
  }

  /** After the predicates of `#equateNode` have been applied, gives `node` the value `key`. */
  #assignNode(node: QueryNode, key: Expression): void {
    const availability = this.#getAvailability(node);
    if (!availability) this.#joinNode(node, key);
    else if (availability === 'outer') {
      this.#scope.relation.addAlias(this.#joinKeys.get(node) as Expression, key);
      this.#scope.relation.addNonNull(key);
      this.#joinKeys.set(node, key);
    }
  }

  #connectNode(node: QueryNode, key: Expression): void {
    this.#scope.relation.filter(this.#equateNode(node, key));
    this.#assignNode(node, key);
  }

  #joinEdge(edge: QueryEdge): void {
    const storingSide = findStoringSide(edge, this.#scope.statement.graph);
    if (storingSide) {
      this.#joinReference(edge, storingSide);
      return;
    }
    const { plan, value, left, right } = scanEdges(edge.orientations, this.#scope, {
      hint: getNameHint(edge),
      leftType: getNodeType(edge.left),
      rightType: getNodeType(edge.right),
    });
    this.#scope.relation.join(plan, [
      ...this.#equateNode(edge.left, left),
      ...this.#equateNode(edge.right, right),
    ]);
    this.#assignNode(edge.left, left);
    this.#assignNode(edge.right, right);
    this.#values.set(edge.name, value);
  }

  /** Reads the edge from the row of the node that stores it. */
  #joinReference(edge: QueryEdge, side: Side): void {
    const { relation } = this.#scope;
    const [orientation] = edge.orientations;
    const { edges } = orientation;
    const otherSide = side === 'left' ? 'right' : 'left';
    const [owner, other] = [edge[side], edge[otherSide]];
    const availability = this.#getAvailability(owner);
    // An outer row cannot connect several edges: inside the subquery they would be a cross product.
    if (availability === 'outer' && this.#listEdges(owner).length > 1)
      this.#joinNode(owner, this.#joinKeys.get(owner));
    const scan = availability
      ? undefined
      : scanNodes(owner, getUnprovenLabels(owner, this.#graph), this.#scope, listEdgeColumns(edges));
    const ownerKey = scan?.value.expression ?? (this.#joinKeys.get(owner) as Expression);
    const row = relation.getRow(orientation[side], ownerKey, listEdgeColumns(edges));
    const otherKey = encodeKey(
      row.get(edges[orientation[`${otherSide}Endpoint`]].column) as Expression,
      orientation[otherSide],
      getNodeType(other),
    );
    const predicates = [...listEdgePredicates(edges, { row }), ...this.#equateNode(other, otherKey)];
    if (scan) {
      relation.join(scan.plan, predicates);
      this.#joinKeys.set(owner, ownerKey);
      this.#values.set(owner.name, scan.value);
    } else relation.filter(predicates);
    this.#assignNode(other, otherKey);
    this.#values.set(edge.name, {
      expression: row.get(edges.key) as Expression,
      type: getRelationshipType(edge.orientations),
    });
  }

  #joinExpansion(edge: QueryEdge): void {
    const { graph } = this.#scope.statement;
    const { predicates, replaced } = extractStepPredicates(edge, this.#graph, this.#scope);
    for (const conjunct of replaced) this.#pendingConjuncts.delete(conjunct);
    const stepVariables = findVariables([predicates.map(({ term }) => term), edge.pattern, edge.path.cost]);
    for (const node of this.#graph.nodes.values())
      if (!this.#joinKeys.has(node) && stepVariables.has(node.name)) this.#joinNode(node);
    // A search for one target can stop early.
    for (const node of edge.path.selector ? [edge.left, edge.right] : [])
      if (!this.#joinKeys.has(node) && isAnchored(node, this.#graph)) this.#joinNode(node);
    this.#applyAvailableConjuncts();
    const isReversed =
      !this.#joinKeys.has(edge.left) ||
      (this.#joinKeys.has(edge.right) && findStoringSide(edge, graph) === 'right');
    const [from, to] = isReversed ? [edge.right, edge.left] : [edge.left, edge.right];
    const needsEdges =
      Boolean(edge.pattern.variable ?? edge.path.variable) ||
      this.#conflicts.some((pair) => pair.includes(edge));
    const end = this.#joinKeys.has(to) ? this.#getNode(to) : undefined;
    const expansion = expandEdge(edge, this.#getScope(), {
      start: this.#getNode(from),
      end,
      isReversed,
      needsEdges,
      predicates,
    });
    this.#expansions.set(edge, expansion);
    if (expansion.end)
      this.#connectNode(
        to,
        convertElement({ expression: expansion.end, type: expansion.nodeType }, getNodeType(to)).expression,
      );
    const { edges: list, relationshipType: element } = expansion;
    if (!list) return;
    const first: Expression = {
      kind: 'call',
      name: 'list_get',
      operands: [list, createLiteral(0, INTEGER)],
      type: (list.type as { element: Expression['type'] }).element,
    };
    this.#values.set(
      edge.name,
      edge.pattern.hops
        ? { expression: list, type: { kind: 'list', element } }
        : { expression: first, type: element },
    );
  }

  /** Filters the rows before an expansion multiplies them. */
  #applyAvailableConjuncts(): void {
    const scope = this.#getScope();
    const conjuncts = [...this.#pendingConjuncts].filter(
      (conjunct) =>
        findTerms(conjunct, 'subquery').length === 0 &&
        [...findVariables(conjunct)].every((name) => scope.variables.has(name)),
    );
    for (const conjunct of conjuncts) this.#pendingConjuncts.delete(conjunct);
    scope.filter(conjuncts);
  }
}
