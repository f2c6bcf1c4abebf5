import type { Scope } from '../scope.ts';
import { findVariables, matchCall, type Term } from '../syntax.ts';
import type { QueryEdge, QueryGraph } from './query-graph.ts';

/** A predicate that holds for each node or each relationship of a path. */
export interface StepPredicate {
  readonly element: 'node' | 'relationship';
  readonly variable: string;
  readonly term: Term;
}

/**
 * A shortest path is the shortest of those that meet the WHERE of its MATCH, so a filter on the result would be wrong.
 * Returns the predicates that the search must apply at each step, and the conjuncts that they replace.
 */
export function extractStepPredicates(
  edge: QueryEdge,
  { conjuncts }: QueryGraph,
  { source }: Scope,
): { predicates: StepPredicate[]; replaced: Term[] } {
  const predicates: StepPredicate[] = [];
  const replaced: Term[] = [];
  const isVariable = (term: Term | undefined, name: string | undefined): boolean =>
    term?.kind === 'variable' && term.name === name;
  const pathName = edge.path.variable?.name;
  const readsPath = (term: Term): boolean =>
    [...findVariables(term)].some((name) => name === pathName || name === edge.name);
  for (const conjunct of edge.path.selector ? conjuncts.filter(readsPath) : []) {
    if (
      conjunct.kind === 'quantifier' &&
      ['all', 'none'].includes(conjunct.quantifier) &&
      !readsPath(conjunct.where)
    ) {
      const { list, where, start, end } = conjunct;
      const isOnNodes = isVariable(matchCall(list, 'nodes'), pathName);
      if (
        isOnNodes ||
        isVariable(matchCall(list, 'relationships'), pathName) ||
        isVariable(list, edge.name)
      ) {
        const term: Term =
          conjunct.quantifier === 'all' ? where : { kind: 'not', operand: where, start, end };
        predicates.push({
          element: isOnNodes ? 'node' : 'relationship',
          variable: conjunct.variable.name,
          term,
        });
        // A path of no hops has a node but no step.
        if (!isOnNodes || edge.hops?.min !== 0) replaced.push(conjunct);
        continue;
      }
    }
    const measure = edge.path.selector === 'cheapest' ? 'cost' : 'length';
    const isUpperBound =
      conjunct.kind === 'compare' &&
      conjunct.operator.match(/^<=?$/) &&
      isVariable(matchCall(conjunct.left, measure), pathName) &&
      !readsPath(conjunct.right);
    if (isUpperBound || (conjunct.kind === 'isNotNull' && conjunct.operand.kind === 'variable')) continue;
    const suggestion =
      'Use all() or none() on its nodes or relationships, or filter the paths found after a WITH.';
    throw source.createUnsupportedError('this predicate on a shortest path', conjunct, suggestion);
  }
  return { predicates, replaced };
}
