import {
  type Clause,
  createVariable,
  type MatchClause,
  type Pattern,
  rewriteSyntax,
} from '../../codegen/cypher/syntax.ts';

/** One MATCH never uses a relationship twice, whereas a join may. This gives each repeat of a type its own MATCH. */
export function separateRelationships(clauses: readonly Clause[]): Clause[] {
  const boundVariables = new Set<string>();
  const separated: Clause[] = [];
  for (const clause of clauses) {
    const parts = rewriteSyntax([clause], (node) => node.kind === 'match' && splitMatch(node));
    if (clause.kind === 'with')
      for (const { value } of clause.items) if (value.kind === 'variable') boundVariables.add(value.name);
    if (clause.kind !== 'match') {
      separated.push(...parts);
      continue;
    }
    const variables = new Set(
      clause.patterns.flatMap(({ nodes, relationship }) =>
        [...nodes, relationship].flatMap((each) => each?.variable ?? []),
      ),
    );
    const items = [...variables]
      .filter((name) => !boundVariables.has(name))
      .map((name) => ({ value: createVariable(name) }));
    for (const variable of variables) boundVariables.add(variable);
    if (!clause.optional || parts.length === 1) separated.push(...parts);
    else {
      const matches = parts.map((part) => ({ ...part, optional: false }));
      separated.push({ kind: 'optionalCall', clauses: [...matches, { kind: 'return', items }] });
    }
  }
  return separated;
}

function splitMatch(match: MatchClause): MatchClause[] {
  const groups: Pattern[][] = [[]];
  for (const pattern of match.patterns) {
    const types = groups[groups.length - 1].flatMap(({ relationship }) => relationship?.types ?? []);
    if (pattern.relationship?.types.some((type) => types.includes(type))) groups.push([]);
    groups[groups.length - 1].push(pattern);
  }
  const where = rewriteSyntax(match.where, (node) => node.kind === 'match' && splitMatch(node));
  return groups.map((patterns, index) => ({
    ...match,
    patterns,
    where: index === groups.length - 1 ? where : [],
  }));
}
