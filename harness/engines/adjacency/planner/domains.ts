import { type Dataset, getGraph, getStoredColumn, getTable } from '../../../catalog/dataset.ts';
import type { Expression } from '../../../plan/expression.ts';
import type { TraversalNode } from '../../../plan/nodes.ts';
import { type Domain, getDomain, getKeyColumn, isSameDomain } from '../storage/structures.ts';
import { matchNotNull, type Pattern, type Relation } from './pattern.ts';

/** A domain that holds every value that `output` takes in `pattern`, whatever the order of its atoms. */
export function findDomain({ atoms }: Pattern, output: Expression, dataset: Dataset): Domain | undefined {
  if (output.kind !== 'column') return undefined;
  for (const atom of atoms) {
    if (atom.kind === 'table') {
      for (const [column, { name }] of atom.variables)
        if (name === output.name) return getDomain(dataset, atom.source.table, column);
    } else if (atom.kind === 'relation') {
      const index = atom.variables.findIndex(({ name }) => name === output.name);
      const domain = index >= 0 && findRelationDomain(atom.relation, index, dataset);
      if (domain) return domain;
    }
  }
  return undefined;
}

export function findRelationDomain(relation: Relation, index: number, dataset: Dataset): Domain | undefined {
  if (relation.kind === 'union') {
    const domains = relation.branches.map((branch) => findDomain(branch, branch.outputs[index], dataset));
    return domains.every((domain) => isSameDomain(domain, domains[0])) ? domains[0] : undefined;
  }
  const isPassedThrough =
    relation.kind === 'sort' || (relation.kind === 'aggregate' && index < relation.keyCount);
  return isPassedThrough ? findDomain(relation.pattern, relation.pattern.outputs[index], dataset) : undefined;
}

/** A search's vertices are the stored positions of the vertex table. */
export function getSearchDomain({ graph }: TraversalNode, dataset: Dataset): Domain {
  const table = getTable(dataset, getGraph(dataset, graph).vertexTable);
  return { table: table.name, column: getKeyColumn(table) };
}

export function isNeverNull(expression: Expression, { atoms }: Pattern, dataset: Dataset): boolean {
  if (expression.kind !== 'column') return expression.kind === 'literal' && expression.value !== null;
  return atoms.some((atom) => {
    if (atom.kind === 'filter') return matchNotNull(atom.predicate) === expression.name;
    if (atom.kind !== 'table') return false;
    const table = getTable(dataset, atom.source.table);
    return [...atom.variables].some(
      ([column, { name }]) =>
        name === expression.name && getStoredColumn(table, column).statistics.nullCount === 0,
    );
  });
}
