import type { Dataset } from '../../catalog/dataset.ts';
import { HifunError } from '../../common/errors.ts';
import { groupBy } from '../../common/group-by.ts';
import type { ParsedQuery } from '../../frontend/parsed-query.ts';
import { bindQuery } from '../../frontend/query.ts';
import { estimateRows } from '../../optimizer/cardinality/rows.ts';
import { estimatePassCost, estimateStandaloneCost } from './cost.ts';
import { Flattener } from './flatten.ts';
import { createMember, type Member } from './member.ts';
import { enumeratePasses, type Pass, partitionByGrouping } from './passes.ts';
import { parseRules, type RewriteOptions, type Rule } from './rules.ts';

/** Queries that one pass can answer, with the estimated nanoseconds of the pass and of running them separately. */
export interface Rewrite {
  readonly members: readonly Member[];
  readonly pass: Pass;
  readonly cost: number;
  readonly costAlone: number;
  readonly isApplied: boolean;
  readonly flattener: Flattener;
}

/** Estimates are rough, so a rewrite is applied only below this fraction of the cost of the separate queries. */
const MAX_RELATIVE_COST = 0.75;
/** Below this row count, fixed costs dominate, and roll-up estimates are too imprecise to act on. */
const MIN_INPUT_ROWS = 10_000;
const MAX_MEMBERS = 32;
/** A query is tried against only this many of the latest sets, so that planning time is linear in the query count. */
const MAX_SETS_TRIED = 16;
/** Shared results are materialized in memory, whereas a single query's result is streamed. */
const MAX_RESULT_ROWS = 1_000_000;

type Candidate = Pick<Rewrite, 'members' | 'cost' | 'costAlone'> & { readonly pass?: Pass };

/** Returns the rewrites to apply. `includeRejected` adds those that the rules allow but the cost model rejects. */
export function chooseRewrites(
  queries: readonly ParsedQuery[],
  dataset: Dataset,
  options: RewriteOptions,
  includeRejected = false,
): Rewrite[] {
  const rules = parseRules(options.rules);
  if (queries.length < 2 || rules.size === 0) return [];
  const { force = false } = options;
  const flattener = new Flattener(dataset);
  const candidates = queries.flatMap((query) => createEligibleMember(query, flattener) ?? []);
  const byBase = groupBy(candidates, ({ base }) => flattener.getPlanId(base));
  return [...byBase.values()].flatMap((members) => {
    const isLarge = ({ rowsRead }: Member): boolean => force || rowsRead >= MIN_INPUT_ROWS;
    const smallMembers = members.filter((member) => !isLarge(member));
    const parts = [members.filter(isLarge), ...partitionByGrouping(smallMembers, flattener)];
    const sets = parts
      .flatMap((part) => mergeMembers(part, rules, force, flattener))
      .map((set) => ({
        ...set,
        isApplied: force || isBeneficial(set),
        flattener,
      }));
    if (!includeRejected) return sets.filter(({ isApplied }) => isApplied);
    const assignedMembers = new Set(sets.flatMap((set) => set.members));
    const rejectedSets = mergeMembers(
      members.filter((member) => !assignedMembers.has(member)),
      rules,
      true,
      flattener,
    );
    return [...sets, ...rejectedSets.map((set) => ({ ...set, isApplied: false, flattener }))];
  });
}

function isBeneficial({ cost, costAlone }: Candidate): boolean {
  return cost < MAX_RELATIVE_COST * costAlone;
}

/** Total cost of `sets`, where the queries of a set that is not beneficial run separately. */
function computeEffectiveCost(sets: readonly Candidate[]): number {
  return sets.reduce((sum, set) => sum + (isBeneficial(set) ? set.cost : set.costAlone), 0);
}

/** Returns undefined for an invalid query, so that it runs separately and reports its own error. */
function createEligibleMember(query: ParsedQuery, flattener: Flattener): Member | undefined {
  try {
    const member = createMember(query, bindQuery(query, flattener.dataset), flattener);
    return member && estimateRows(member.plan, flattener.dataset) <= MAX_RESULT_ROWS ? member : undefined;
  } catch (error) {
    if (error instanceof HifunError) return undefined;
    throw error;
  }
}

/** Merges greedily: first queries with the same grouping, whose gain is most certain, then the resulting sets. */
function mergeMembers(
  members: readonly Member[],
  rules: ReadonlySet<Rule>,
  force: boolean,
  flattener: Flattener,
): Required<Candidate>[] {
  const combineCandidates = (parts: readonly Candidate[]): Candidate | undefined => {
    const combinedMembers = parts.flatMap((part) => part.members);
    if (combinedMembers.length > MAX_MEMBERS) return undefined;
    const [best] = enumeratePasses(combinedMembers, rules, flattener)
      .map((pass) => ({ pass, cost: estimatePassCost(pass, flattener) }))
      .sort((left, right) => left.cost - right.cost);
    return (
      best && {
        ...best,
        members: combinedMembers,
        costAlone: parts.reduce((sum, part) => sum + part.costAlone, 0),
      }
    );
  };
  const mergeGreedily = (parts: readonly Candidate[]): Candidate[] => {
    const fullMerge = parts.length > 2 ? combineCandidates(parts) : undefined;
    // If the full merge costs under twice the most expensive part, no other partition can be much cheaper.
    if (
      fullMerge &&
      (force || (isBeneficial(fullMerge) && fullMerge.cost < 2 * Math.max(...parts.map(({ cost }) => cost))))
    )
      return [fullMerge];
    const sets: Candidate[] = [];
    for (const part of parts) {
      let best: { at: number; joined: Candidate; gain: number } | undefined;
      for (let at = Math.max(0, sets.length - MAX_SETS_TRIED); at < sets.length; at++) {
        const joined = combineCandidates([sets[at], part]);
        const gain = joined ? sets[at].cost + part.cost - joined.cost : 0;
        // Reject a merge that would turn a beneficial set into one that is no longer beneficial.
        const isBetter =
          joined && gain > 0 && computeEffectiveCost([joined]) <= computeEffectiveCost([sets[at], part]);
        if (joined && (force || isBetter) && gain > (best?.gain ?? -Infinity)) best = { at, joined, gain };
      }
      sets[best?.at ?? sets.length] = best?.joined ?? part;
    }
    return fullMerge && computeEffectiveCost([fullMerge]) < computeEffectiveCost(sets) ? [fullMerge] : sets;
  };
  const createSingleCandidate = (member: Member): Candidate => {
    const cost = estimateStandaloneCost(member, flattener);
    return { members: [member], cost, costAlone: cost };
  };
  const sets = mergeGreedily(
    partitionByGrouping(members, flattener).flatMap((groupingMembers) =>
      mergeGreedily(groupingMembers.map(createSingleCandidate)),
    ),
  );
  return sets.filter((set): set is Required<Candidate> => set.pass !== undefined);
}
