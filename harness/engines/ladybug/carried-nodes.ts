import {
  type Clause,
  createCall,
  createProperty,
  createVariable,
  type Item,
  listSyntaxNodes,
  rewriteSyntax,
  type Syntax,
} from '../../codegen/cypher/syntax.ts';

/**
 * COPY TO fails on a query that carries a node or relationship through WITH. This replaces each by its id and the
 * properties that are read later. Undefined if a later pattern needs one.
 */
export function rewriteCarriedNodes(clauses: readonly Clause[]): Clause[] | undefined {
  const carriedVariables = new Set<string>();
  const getCarriedName = (node?: Syntax): string | false =>
    node?.kind === 'variable' && carriedVariables.has(node.name) && node.name;
  let isRematched = false;
  const replaceReads = <Tree>(tree: Tree): Tree =>
    rewriteSyntax(tree, (node) => {
      if (node.kind === 'match')
        isRematched ||= node.patterns.some(({ nodes }) =>
          nodes.some(({ variable }) => carriedVariables.has(variable)),
        );
      if (node.kind === 'call' && node.name === 'id')
        return getCarriedName(node.operands[0]) && node.operands[0];
      const owner = node.kind === 'property' && getCarriedName(node.owner);
      return owner && createVariable(`${owner}_${node.name}`);
    });
  const rewritten = clauses.map((clause, index): Clause => {
    if (clause.kind !== 'with') return replaceReads(clause);
    const laterNodes = listSyntaxNodes([clause.where, clauses.slice(index + 1)]);
    const variables = clause.items.map(
      ({ value, alias }) => !alias && value.kind === 'variable' && /^[ne]/.test(value.name) && value.name,
    );
    const items = clause.items.flatMap((item, itemIndex) => {
      const variable = variables[itemIndex];
      return variable ? expandItem(variable, laterNodes, carriedVariables.has(variable)) : replaceReads(item);
    });
    for (const variable of variables) if (variable) carriedVariables.add(variable);
    return { ...clause, items, where: replaceReads(clause.where) };
  });
  return isRematched ? undefined : rewritten;
}

function expandItem(variable: string, laterNodes: readonly (Syntax | Clause)[], isAliased: boolean): Item[] {
  const owner = createVariable(variable);
  const properties = laterNodes.flatMap((node) =>
    node.kind === 'property' && node.owner.kind === 'variable' && node.owner.name === variable
      ? node.name
      : [],
  );
  const items = [
    { value: createCall('id', owner), alias: variable },
    ...[...new Set(properties)].map((name) => ({
      value: createProperty(owner, name),
      alias: `${variable}_${name}`,
    })),
  ];
  return isAliased ? items.map(({ alias }) => ({ value: createVariable(alias) })) : items;
}
