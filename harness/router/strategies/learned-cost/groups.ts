import type { Assignment, QueryProfile } from '../../profile.ts';

/** Adjacent fragments on one engine, which run as one statement. */
export interface FragmentGroup {
  readonly engine: string;
  /** Fragment indexes, ascending. */
  readonly members: readonly number[];
}

export function groupFragments(profile: QueryProfile, assignment: Assignment): FragmentGroup[] {
  const representatives = profile.map((_, index) => index);
  for (let index = 0; index < profile.length; index++) {
    for (const input of profile[index].inputs) {
      if (assignment[input] !== assignment[index]) continue;
      const mergedRepresentative = representatives[input];
      for (let member = 0; member < index; member++)
        if (representatives[member] === mergedRepresentative) representatives[member] = index;
    }
  }
  const groups: FragmentGroup[] = [];
  for (let representative = 0; representative < profile.length; representative++) {
    if (representatives[representative] !== representative) continue;
    const members: number[] = [];
    for (let member = 0; member <= representative; member++)
      if (representatives[member] === representative) members.push(member);
    groups.push({ engine: assignment[representative], members });
  }
  return groups;
}

/** If fragment `index` only filters or projects a traversal, returns that traversal's index. The two run together. */
export function findFusedTraversal(profile: QueryProfile, index: number): number | undefined {
  const { inputs, features } = profile[index];
  const fragmentWork =
    features.has_traversal + features.op_count_join + features.scanned_rows_log + features.grouped_rows_log;
  const readsOnlyTraversal = inputs.length === 1 && profile[inputs[0]].features.has_traversal === 1;
  return readsOnlyTraversal && fragmentWork + features.op_count_aggregate === 0 ? inputs[0] : undefined;
}
