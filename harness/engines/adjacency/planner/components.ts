import type { Atom } from './pattern.ts';
import type { Bindings, PatternStatistics } from './statistics.ts';

/** Atoms that are independent of all others, given the bound variables. */
export interface Component {
  readonly atoms: readonly Atom[];
  readonly unboundVariables: ReadonlySet<string>;
  readonly boundVariables: ReadonlySet<string>;
}

export function findComponents(
  atoms: readonly Atom[],
  bindings: Bindings,
  statistics: PatternStatistics,
): Component[] {
  const components: Component[] = [];
  const unassigned = new Set(atoms);
  for (const first of unassigned) {
    const members = new Set([first]);
    const unboundVariables = new Set<string>();
    const boundVariables = new Set<string>();
    // Iterating a Set also visits the entries that are added meanwhile.
    for (const member of members) {
      unassigned.delete(member);
      const variables = statistics.getVariables(member);
      for (const name of variables) (bindings.has(name) ? boundVariables : unboundVariables).add(name);
      for (const other of unassigned) {
        let isConnected = member.after?.includes(other) || other.after?.includes(member);
        for (const name of statistics.getVariables(other)) isConnected ||= unboundVariables.has(name);
        if (isConnected) members.add(other);
      }
    }
    components.push({ atoms: atoms.filter((atom) => members.has(atom)), unboundVariables, boundVariables });
  }
  return components;
}
