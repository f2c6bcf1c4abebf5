import { groupBy } from '../../common/group-by.ts';
import { findColumn } from '../../frontend/binder/columns.ts';
import { getPartialFunctions } from '../../plan/aggregates.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { Flattener, Lookup } from './flatten.ts';
import { type Call, createCall, getCallArguments, getReferencedColumns, type Member } from './member.ts';
import type { Rule } from './rules.ts';

/** The queries of a pass that group the same rows by the same keys, and the roll-up that they need. */
export interface Grouping {
  readonly members: readonly Member[];
  /** Absent if these queries group by exactly the keys of the pass. */
  readonly rollUp?: { readonly lookups: readonly Lookup[]; readonly where: readonly Expression[] };
}

/** One aggregation of the base, from which several queries get their groups. */
export interface Pass {
  readonly rules: readonly Rule[];
  readonly lookups: readonly Lookup[];
  readonly where: readonly Expression[];
  readonly keys: readonly Expression[];
  readonly calls: readonly Call[];
  /** Joined to the pass's groups once, for all the roll-ups that need them. */
  readonly outerLookups?: readonly Lookup[];
  readonly groupings: readonly Grouping[];
}

/** Returns every pass that answers all `members` using only `allowedRules`. The members must share one base. */
export function enumeratePasses(
  members: readonly Member[],
  allowedRules: ReadonlySet<Rule>,
  flattener: Flattener,
): Pass[] {
  const memberGroups = partitionByGrouping(members, flattener);
  const calls = getDistinctCalls(members);
  const hasSameCalls = members.every((member) => getDistinctCalls([member]).length === calls.length);
  const hasSameMeasures = areSetsEqual(
    members.map((member) => getCallArguments(member.calls)).filter(({ length }) => length > 0),
    flattener,
  );
  const groupingRule: Rule = hasSameMeasures && allowedRules.has('CGMRR') ? 'CGMRR' : 'CGRR';
  const [{ where, keys }] = members;
  const lookups = [...new Set(members.flatMap((member) => member.lookups))];
  let passes: Pass[];
  if (memberGroups.length === 1) {
    passes = [
      {
        rules: [groupingRule],
        lookups,
        where,
        keys: deduplicateExpressions(keys, flattener),
        calls,
        groupings: [{ members }],
      },
    ];
  } else if (calls.some(({ func }) => func === 'count_distinct')) {
    passes = [];
  } else {
    const states = [
      ...new Map(
        calls.flatMap((call) => getPartialAggregates(call, flattener)).map((state) => [state.id, state]),
      ).values(),
    ];
    const rollUps = [
      ...createCombinedKeyPasses(memberGroups, lookups, flattener),
      ...createInnerKeyPasses(memberGroups, flattener),
    ];
    passes = rollUps.map((pass) => ({
      ...pass,
      calls: states,
      rules: hasSameCalls ? pass.rules : [...pass.rules, groupingRule],
    }));
  }
  return passes.filter(({ rules }) => rules.every((rule) => allowedRules.has(rule)));
}

/** The partial aggregates from which a roll-up merges `call`. */
export function getPartialAggregates(call: Call, flattener: Flattener): Call[] {
  return getPartialFunctions(call.func).map((func) => createCall(func, call.argument, flattener));
}

export function getDistinctCalls(members: readonly Member[]): Call[] {
  return [...new Map(members.flatMap(({ calls }) => calls).map((call) => [call.id, call])).values()];
}

export function deduplicateExpressions(
  expressions: readonly Expression[],
  flattener: Flattener,
): Expression[] {
  return [
    ...new Map(expressions.map((expression) => [flattener.getExpressionId(expression), expression])).values(),
  ];
}

export function partitionByGrouping(members: readonly Member[], flattener: Flattener): Member[][] {
  const groups = groupBy(
    members,
    (member) => `${getRowSetId(member, flattener)};${getExpressionSetId(member.keys, flattener)}`,
  );
  return [...groups.values()];
}

/** CMORR: groups by the union of all keys. Each grouping rolls up from a subset of them. */
function createCombinedKeyPasses(
  memberGroups: readonly Member[][],
  lookups: readonly Lookup[],
  flattener: Flattener,
): Omit<Pass, 'calls'>[] {
  if (new Set(memberGroups.map(([first]) => getRowSetId(first, flattener))).size > 1) return [];
  const keys = deduplicateExpressions(
    memberGroups.flatMap(([first]) => first.keys),
    flattener,
  );
  const groupings = memberGroups.map((members) =>
    deduplicateExpressions(members[0].keys, flattener).length === keys.length
      ? { members }
      : { members, rollUp: { lookups: [], where: [] } },
  );
  return [{ rules: ['CMORR'], lookups, where: memberGroups[0][0].where, keys, groupings }];
}

/**
 * BRR: groups by the columns from which the queries' keys are derived. Returns one candidate for each depth of the join
 * path that all the queries share.
 */
function createInnerKeyPasses(
  memberGroups: readonly Member[][],
  flattener: Flattener,
): Omit<Pass, 'calls'>[] {
  const members = memberGroups.flat();
  const measureLookups = flattener.getRequiredLookups(
    getReferencedColumns(getCallArguments(getDistinctCalls(members))),
  );
  const commonLookups = members[0].lookups.filter((lookup) =>
    members.every(({ lookups }) => lookups.includes(lookup)),
  );
  if (measureLookups.some((lookup) => !lookup.isRowPreserving && !commonLookups.includes(lookup))) return [];
  const depths = new Set([0, ...commonLookups.map(({ needs }) => needs.length + 1)]);
  return [...depths].flatMap((depth) => {
    const lookups = [
      ...new Set([...measureLookups, ...commonLookups.filter(({ needs }) => needs.length < depth)]),
    ];
    return createPassAfterLookups(lookups, memberGroups, flattener) ?? [];
  });
}

function createPassAfterLookups(
  lookups: readonly Lookup[],
  memberGroups: readonly Member[][],
  flattener: Flattener,
): Omit<Pass, 'calls'> | undefined {
  const isInner = (column: string): boolean =>
    flattener.getRequiredLookups([column]).every((item) => lookups.includes(item));
  const isInnerPredicate = (condition: Expression): boolean =>
    [...getReferencedColumns([condition])].every(isInner);
  const innerPredicates = memberGroups.map(([first]) => first.where.filter(isInnerPredicate));
  if (!areSetsEqual(innerPredicates, flattener)) return undefined;
  const schema = [...memberGroups[0][0].base.schema, ...lookups.flatMap(({ columns }) => columns)];
  const parts = memberGroups.map((members) => {
    const [{ keys, where, lookups: memberLookups }] = members;
    // The members of a grouping differ only in lookups for their measures, which are all inner ones.
    const rollUp = {
      lookups: memberLookups.filter((item) => !lookups.includes(item)),
      where: where.filter((item) => !isInnerPredicate(item)),
    };
    const referencedColumns = [
      ...getReferencedColumns([...keys, ...rollUp.where]),
      ...rollUp.lookups.flatMap((item) => item.keys.map(({ left }) => left)),
    ];
    const innerKeys = referencedColumns
      .filter(isInner)
      .map((name) => createColumnReference(findColumn(schema, name)));
    const isIdentity = rollUp.lookups.length === 0 && keys.every(({ kind }) => kind === 'column');
    return { members, rollUp, innerKeys, isIdentity };
  });
  const keys = deduplicateExpressions(
    parts.flatMap(({ innerKeys }) => innerKeys),
    flattener,
  );
  // Without keys the pass would give a row even for no input.
  if (keys.length === 0 || parts.every(({ isIdentity }) => isIdentity)) return undefined;
  const outerLookups = [...new Set(parts.flatMap(({ rollUp }) => rollUp.lookups))].filter(
    (lookup) =>
      [...lookup.needs, lookup].every((item) => item.isRowPreserving || lookups.includes(item)) &&
      parts.filter(({ rollUp }) => rollUp.lookups.includes(lookup)).length > 1,
  );
  const groupings = parts.map(({ members, rollUp, innerKeys, isIdentity }) =>
    isIdentity && areSetsEqual([innerKeys, keys], flattener)
      ? { members }
      : {
          members,
          rollUp: { ...rollUp, lookups: rollUp.lookups.filter((item) => !outerLookups.includes(item)) },
        },
  );
  const hasSameInnerKeys = areSetsEqual(
    parts.map(({ innerKeys }) => innerKeys).filter(({ length }) => length > 0),
    flattener,
  );
  return {
    rules: hasSameInnerKeys ? ['BRR'] : ['BRR', 'CMORR'],
    lookups,
    where: innerPredicates[0],
    keys,
    outerLookups,
    groupings,
  };
}

/** Equal for members of one base that group the same rows. */
function getRowSetId({ lookups, where }: Member, flattener: Flattener): string {
  const joinColumns = lookups.flatMap(({ isRowPreserving, columns }) =>
    isRowPreserving ? [] : createColumnReference(columns[0]),
  );
  return `${getExpressionSetId(joinColumns, flattener)};${getExpressionSetId(where, flattener)}`;
}

function getExpressionSetId(expressions: readonly Expression[], flattener: Flattener): string {
  return [...new Set(expressions.map((expression) => flattener.getExpressionId(expression)))].sort().join();
}

function areSetsEqual(sets: readonly (readonly Expression[])[], flattener: Flattener): boolean {
  return new Set(sets.map((set) => getExpressionSetId(set, flattener))).size <= 1;
}
