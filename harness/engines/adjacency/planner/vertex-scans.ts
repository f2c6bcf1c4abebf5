import { type Dataset, getStoredColumn, getTable } from '../../../catalog/dataset.ts';
import { type Domain, getDomain, getKeyColumn } from '../storage/structures.ts';
import { findDomain, isNeverNull } from './domains.ts';
import { type Atom, collectVariables, type TableAtom, type Variable } from './pattern.ts';

/**
 * Scans of vertex tables that the plan lacks. One changes no result and costs nothing as a lookup, but a pattern that
 * starts with it reads each index in sequence, and can compute an aggregate for one vertex at a time in a small table.
 */
export function createVertexScans(atoms: readonly Atom[], dataset: Dataset): TableAtom[] {
  const scans = new Map<string, TableAtom>();
  const scannedVariables = new Set<string>();
  const addScan = (variable: Variable, { table, column }: Domain): void => {
    if (column === getKeyColumn(getTable(dataset, table)))
      scans.set(variable.name, {
        kind: 'table',
        source: { table },
        variables: new Map([[column, variable]]),
      });
  };
  for (const atom of atoms) {
    if (atom.kind === 'table') {
      const table = getTable(dataset, atom.source.table);
      for (const [column, variable] of atom.variables) {
        if (column === getKeyColumn(table)) scannedVariables.add(variable.name);
        const isJoined = atoms.some(
          (other) => other !== atom && other.kind !== 'filter' && collectVariables(other).has(variable.name),
        );
        if (isJoined && getStoredColumn(table, column).statistics.nullCount === 0)
          addScan(variable, getDomain(dataset, table.name, column));
      }
    } else if (
      atom.kind === 'relation' &&
      atom.relation.kind === 'aggregate' &&
      atom.relation.keyCount > 1 &&
      !atom.readerCount
    ) {
      const { pattern, keyCount } = atom.relation;
      for (const [index, key] of pattern.outputs.slice(0, keyCount).entries()) {
        const domain = findDomain(pattern, key, dataset);
        if (domain && isNeverNull(key, pattern, dataset)) addScan(atom.variables[index], domain);
      }
    }
  }
  return [...scans].flatMap(([name, scan]) => (scannedVariables.has(name) ? [] : scan));
}
