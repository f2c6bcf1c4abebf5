// No relationship occurs twice in one MATCH. A predicate enforces that only where nothing else implies it.
import { BOOLEAN, type Value } from '../../../common/values.ts';
import type { Expression } from '../../../plan/expression.ts';
import type { NameAllocator } from '../../binder/names.ts';
import { convertElement, convertElements, createComparison, mergeElementTypes } from '../elements.ts';
import { createLabelTest, type RowTest } from '../graph-view.ts';
import type { Term } from '../syntax.ts';
import type { RelationshipType, Typed } from '../types.ts';
import type { QueryEdge, QueryGraph, QueryNode } from './query-graph.ts';
import { getRelationshipType } from './scans.ts';

export type EdgePair = readonly [QueryEdge, QueryEdge];
type NodePair = readonly [QueryNode, QueryNode];

/** The pairs of relationship patterns that could match one edge. A shortest path is independent of the others. */
export function listConflicts(graph: QueryGraph): EdgePair[] {
  const edges = graph.edges.filter(({ path }) => !path.selector);
  const unequalPairs = graph.conjuncts.flatMap((conjunct) => matchInequality(conjunct, graph));
  return edges
    .flatMap((first, index) => edges.slice(index + 1).map((second): EdgePair => [first, second]))
    .filter(([first, second]) =>
      first.orientations.some(({ edges: table, leftEndpoint }) =>
        second.orientations.some((other) => {
          if (other.edges !== table) return false;
          if (first.hops || second.hops) return true;
          const [left, right] =
            other.leftEndpoint === leftEndpoint ? [second.left, second.right] : [second.right, second.left];
          return canUnify([first.left, left], [first.right, right], unequalPairs);
        }),
      ),
    );
}

/** Whether no match has one vertex at both ends of `edge`. */
export function hasUnequalEnds({ left, right }: QueryEdge, graph: QueryGraph): boolean {
  const unequalPairs = graph.conjuncts.flatMap((conjunct) => matchInequality(conjunct, graph));
  return !canUnify([left, right], [left, right], unequalPairs);
}

/** Matches `a <> b`, `NOT a = b`, `a.p < b.p` and `a.p > b.p` on two nodes. */
function matchInequality(conjunct: Term, { nodes }: QueryGraph): NodePair[] {
  const isNegated = conjunct.kind === 'not';
  const comparison = conjunct.kind === 'not' ? conjunct.operand : conjunct;
  if (comparison.kind !== 'compare') return [];
  let { left, right } = comparison;
  if (left.kind === 'property' && right.kind === 'property' && left.key.name === right.key.name) {
    if (isNegated || (comparison.operator !== '<' && comparison.operator !== '>')) return [];
    [left, right] = [left.operand, right.operand];
  } else if (comparison.operator !== (isNegated ? '=' : '<>')) return [];
  const [first, second] = [left, right].map((term) => term.kind === 'variable' && nodes.get(term.name));
  return first && second ? [[first, second]] : [];
}

/** Whether the nodes of `first` can be one vertex while those of `second` are too. */
function canUnify(first: NodePair, second: NodePair, unequalPairs: readonly NodePair[]): boolean {
  const groups = first.some((node) => second.includes(node)) ? [[...first, ...second]] : [first, second];
  return groups.every(
    (group) =>
      !unequalPairs.some((pair) => pair.every((node) => group.includes(node))) && canShareLabels(group),
  );
}

/** False if the labels require different values in one column. */
function canShareLabels(nodes: readonly QueryNode[]): boolean {
  return nodes[0].tables.some((table) => {
    if (!nodes.every(({ tables }) => tables.includes(table))) return false;
    const requiredValues = new Map<string, Value>();
    const isSatisfiable = (test: RowTest): boolean => {
      if (typeof test === 'boolean') return test;
      if (test.kind === 'and') return test.operands.every(isSatisfiable);
      if (
        test.kind !== 'compare' ||
        test.operator !== '=' ||
        test.left.kind !== 'column' ||
        test.right.kind !== 'literal'
      )
        return true;
      if (!requiredValues.has(test.left.name)) requiredValues.set(test.left.name, test.right.value);
      return requiredValues.get(test.left.name) === test.right.value;
    };
    return isSatisfiable(
      createLabelTest(table, { kind: 'allLabels', operands: nodes.flatMap(({ labels }) => labels) }),
    );
  });
}

/** The predicate that the edges of `pair`, whose values are in `values`, have no relationship in common. */
export function createUniquenessTest(
  pair: EdgePair,
  values: ReadonlyMap<string, Typed>,
  names: NameAllocator,
): Expression {
  const type = mergeElementTypes(pair.map(({ orientations }) => getRelationshipType(orientations)));
  const [first, second] = pair[0].hops ? pair : [pair[1], pair[0]];
  const operands = [first, second].map(({ name, hops, orientations }) => {
    const value = values.get(name) as Typed<RelationshipType>;
    return hops
      ? convertElements(value.expression, getRelationshipType(orientations), type, names.allocate('edge'))
      : convertElement(value, type).expression;
  });
  if (!first.hops) return createComparison('!=', operands[1], operands[0]);
  const operand: Expression = {
    kind: 'call',
    name: second.hops ? 'list_overlaps' : 'list_contains',
    operands,
    type: BOOLEAN,
  };
  return { kind: 'not', operand, type: BOOLEAN };
}
