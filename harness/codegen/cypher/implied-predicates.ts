import { ROW_ID_STORED_NAME } from '../../catalog/dataset.ts';
import type { Clause, Pattern, Syntax } from './syntax.ts';

/**
 * Removes the tests that two relationships at one node differ, where their other nodes are known to differ. Such a
 * test makes an engine enumerate matches that it could otherwise count. `loopTypes` is undefined if it is not known.
 */
export function removeImpliedPredicates(clause: Clause, loopTypes?: ReadonlySet<string>): Clause {
  if (clause.kind !== 'match' || !clause.where) return clause;
  const { patterns, where } = clause;
  const getVariables = (pattern?: Pattern): string[] => pattern?.nodes.map(({ variable }) => variable) ?? [];
  const distinctPairs = [
    ...where.map((predicate) => findUnequalVariables(predicate)),
    ...patterns
      .filter(
        ({ relationship: edge }) =>
          edge?.variable && !edge.path && edge.types.every((type) => loopTypes?.has(type) === false),
      )
      .map(getVariables),
  ];
  const isImplied = (predicate: Syntax): boolean => {
    const [first = [], second = []] = findUnequalVariables(predicate, ROW_ID_STORED_NAME).map((variable) =>
      getVariables(patterns.find(({ relationship }) => relationship?.variable === variable)),
    );
    const farNodes = [
      first.filter((name) => !second.includes(name)),
      second.filter((name) => !first.includes(name)),
    ];
    return (
      first.some((name) => second.includes(name)) &&
      farNodes.every(({ length }) => length === 1) &&
      distinctPairs.some((pair) => farNodes.every(([name]) => pair.includes(name)))
    );
  };
  return { ...clause, where: where.filter((predicate) => !isImplied(predicate)) };
}

/** The variables `a` and `b` of `a.p <> b.p`, where `p` is `property` if that is given. Otherwise none. */
function findUnequalVariables(predicate: Syntax, property?: string): string[] {
  if (predicate.kind !== 'operation' || predicate.operator !== '<>') return [];
  const [left, right] = predicate.operands;
  if (left.kind !== 'property' || right.kind !== 'property' || left.name !== right.name) return [];
  if (left.name !== (property ?? left.name)) return [];
  return [left.owner, right.owner].flatMap((owner) => (owner.kind === 'variable' ? owner.name : []));
}
