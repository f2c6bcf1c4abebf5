import { INTEGER } from '../../../common/values.ts';
import { createColumnReference, getOperands } from '../../../plan/expression.ts';
import type { Component } from './components.ts';
import { COSTS } from './costs.ts';
import {
  type Atom,
  collectVariables,
  type Pattern,
  type Relation,
  type SubqueryAtom,
  type Variable,
} from './pattern.ts';
import type { Goal, Move, Ordering, State, SubplanPlanner } from './search-space.ts';
import { type Binding, type Bindings, estimateRandomReadCost } from './statistics.ts';
import type { Count } from './steps.ts';
import { createNotNull } from './substitution.ts';

/** Orders some atoms of the current pattern. With `mustEnumerate`, its first step is not another count of them all. */
export type Solver = (state: State, goal: Goal, mustEnumerate: boolean) => Ordering;

interface CountPlan {
  readonly operation: Count;
  readonly cost: number;
  readonly matchCount: number;
}

/** Each thread fills a memo of its own. */
const MEMO_DUPLICATION = 1.5;
const COUNT_GOALS = [false, true].map(
  (ignoresDuplicates): Goal => ({ variables: new Set(), ignoresDuplicates, rowCost: 0.5 }),
);

/** Counts the matches of a component that the consumer does not read. */
export function createComponentCount(
  { atoms, boundVariables }: Component,
  state: State,
  { ignoresDuplicates }: Goal,
  solve: Solver,
): Move {
  const imports = selectBindings(state.bindings, boundVariables);
  const goal = COUNT_GOALS[Number(ignoresDuplicates)];
  let best = planCount(imports, state.calls, ignoresDuplicates, (calls, bindings) =>
    solve({ atoms, bindings, calls }, goal, true),
  );
  // count(x <> y) = count(x, y not NULL) - count(x = y), and both can be cheaper than a test of every match.
  for (const atom of ignoresDuplicates || atoms.some(({ after }) => after) ? [] : atoms) {
    const inequality = matchInequality(atom, imports);
    if (!inequality) continue;
    const others = [...atoms.filter((other) => other !== atom), ...inequality.notNullFilters];
    const solveFor = (members: readonly Atom[]): Ordering =>
      solve({ atoms: members, bindings: imports, calls: state.calls }, goal, false);
    const all = solveFor(others);
    const equal = all.cost < best.cost / 2 && solveFor([...others, inequality.equality]);
    if (!equal || all.cost + equal.cost >= best.cost) continue;
    const operation: Count = {
      kind: 'count',
      steps: all.steps,
      subtractedSteps: equal.steps,
      stopsAtFirst: false,
      joinType: 'inner',
    };
    best = { operation, cost: all.cost + equal.cost, matchCount: best.matchCount };
  }
  return { ...best, atoms, rowCount: estimateMatchedFraction(best.matchCount) };
}

/** Evaluates a subquery whose imports are bound. `isRead` tells whether anything reads one of its outputs. */
export function createSubqueryMove(
  atom: SubqueryAtom,
  state: State,
  goal: Goal,
  isRead: (variable: Variable) => boolean,
  planner: SubplanPlanner,
): Move {
  const { joinType, matched } = atom;
  const imports = selectBindings(
    state.bindings,
    atom.imports.map(({ name }) => name),
  );
  const flagBinding = [matched.name, { distinctCount: 2 }] as const;
  const variables = atom.variables.filter(isRead);
  const stopsAtFirst = joinType !== 'left' || goal.ignoresDuplicates;
  const patterns = getSubqueryPatterns(atom, variables, stopsAtFirst);
  if (variables.length > 0) {
    const plan = getCheapest(patterns.map((pattern) => planner.planOptional(pattern, imports, state.calls)));
    const rowCount = plan.rowCount + Math.exp(-plan.rowCount);
    return {
      operation: { kind: 'read', plan, variables, isCorrelated: true, hashKeys: [], matched },
      atoms: [atom],
      cost: plan.cost + state.calls * rowCount * COSTS.cell,
      iterations: rowCount,
      rowCount,
      bindings: [flagBinding, ...variables.map(({ name }, index) => [name, plan.columns[index]] as const)],
    };
  }
  const plans = patterns.map((pattern) =>
    planCount(imports, state.calls, stopsAtFirst, (calls, bindings) =>
      planner.orderPattern(pattern, bindings, calls, COUNT_GOALS[Number(stopsAtFirst)]),
    ),
  );
  const { operation, cost } = getCheapest(plans);
  const [{ matchCount }] = plans;
  const matchedFraction = estimateMatchedFraction(matchCount);
  const rowCount = { left: 1, mark: 1, semi: matchedFraction, anti: Math.max(0.1, 1 - matchedFraction) }[
    joinType
  ];
  return {
    operation: { ...operation, joinType, matched },
    atoms: [atom],
    cost,
    rowCount,
    matchCount: joinType === 'left' ? matchCount + 1 - matchedFraction : rowCount,
    bindings: [flagBinding],
  };
}

const subqueryPatterns = new WeakMap<SubqueryAtom, Map<string, readonly Pattern[]>>();

/**
 * The subquery as it is, and as a lookup in its result for all values of the imports: a hash join, whose build side
 * can start anywhere. That needs the subquery's own atoms to bind every import.
 */
function getSubqueryPatterns(
  atom: SubqueryAtom,
  variables: readonly Variable[],
  stopsAtFirst: boolean,
): readonly Pattern[] {
  const cache = subqueryPatterns.get(atom) ?? new Map<string, readonly Pattern[]>();
  subqueryPatterns.set(atom, cache);
  const key = [stopsAtFirst, ...variables.map(({ name }) => name)].join();
  if (cache.has(key)) return cache.get(key) as readonly Pattern[];

  const {
    imports,
    pattern: { atoms },
  } = atom;
  const outputs = variables.map((variable) => atom.pattern.outputs[atom.variables.indexOf(variable)]);
  const patterns: Pattern[] = [{ atoms, outputs }];
  const ownVariables = new Set<string>();
  for (const inner of atoms)
    if (inner.kind === 'table' || inner.kind === 'relation') collectVariables(inner, ownVariables);
  if (!atom.after && imports.length > 0 && imports.every(({ name }) => ownVariables.has(name))) {
    const pattern = { atoms, outputs: [...imports.map(createColumnReference), ...outputs] };
    const isCounted = outputs.length === 0 && !stopsAtFirst;
    const calls = isCounted ? [{ func: 'count', columns: [] } as const] : [];
    const relation: Relation =
      outputs.length > 0
        ? { kind: 'union', branches: [pattern] }
        : { kind: 'aggregate', pattern, keyCount: imports.length, calls };
    const results = isCounted
      ? [{ name: `${atom.matched.name}.count`, type: INTEGER }]
      : variables.map(({ name, type }) => ({ name: `${name}.row`, type }));
    const weightColumn = isCounted ? imports.length : undefined;
    patterns.push({
      atoms: [
        { kind: 'relation', relation, variables: [...imports, ...results], readerCount: 1, weightColumn },
      ],
      outputs: isCounted ? [] : results.map(createColumnReference),
    });
  }
  cache.set(key, patterns);
  return patterns;
}

const inequalities = new WeakMap<
  Atom,
  Map<string, { readonly equality: Atom; readonly notNullFilters: readonly Atom[] }>
>();

/** For `x <> y` with only `y` bound: the atoms that bind `x` to `y`, and that reject NULLs as the comparison does. */
function matchInequality(
  atom: Atom,
  bindings: Bindings,
): { readonly equality: Atom; readonly notNullFilters: readonly Atom[] } | undefined {
  if (atom.kind !== 'filter') return undefined;
  const isNegated = atom.predicate.kind === 'not';
  const comparison = isNegated ? getOperands(atom.predicate)[0] : atom.predicate;
  if (comparison.kind !== 'compare' || comparison.operator !== (isNegated ? '=' : '!=')) return undefined;
  const operands = [comparison.left, comparison.right].filter((operand) => operand.kind === 'column');
  const bound = operands.find(({ name }) => bindings.has(name));
  const variable = operands.find(({ name }) => !bindings.has(name));
  if (!bound || !variable) return undefined;
  const cache = inequalities.get(atom) ?? new Map();
  inequalities.set(atom, cache);
  if (!cache.has(variable.name)) {
    cache.set(variable.name, {
      equality: { kind: 'equality', variable, expression: bound },
      notNullFilters: operands.map((operand) => ({ kind: 'filter', predicate: createNotNull(operand) })),
    });
  }
  return cache.get(variable.name);
}

/** Plans a count for every call, or once for each distinct value of `imports` if that is cheaper. */
function planCount(
  imports: Bindings,
  calls: number,
  stopsAtFirst: boolean,
  order: (calls: number, bindings: Bindings) => Ordering,
): CountPlan {
  const createPlan = (computedCalls: number, memoKeys?: readonly string[]): CountPlan => {
    const { steps, cost, matchCount } = order(computedCalls, imports);
    const [first] = steps;
    if (steps.length === 1 && first.kind === 'count' && first.joinType === 'inner' && !memoKeys)
      return { operation: first, cost, matchCount };
    const readsRelation = steps.some((step) => step.kind === 'read' && !step.isCorrelated);
    const fraction = stopsAtFirst && matchCount > 1 && !readsRelation ? Math.max(0.25, 1 / matchCount) : 1;
    return {
      operation: { kind: 'count', steps, stopsAtFirst, memoKeys, joinType: 'inner' },
      cost: cost * fraction,
      matchCount,
    };
  };
  const plain = createPlan(calls);
  let domainSize = 1;
  let maxAssignments = 1;
  for (const { distinctCount, assignmentCount } of imports.values()) {
    domainSize *= Math.min(distinctCount, Math.max(1, assignmentCount));
    maxAssignments = Math.max(maxAssignments, assignmentCount);
  }
  const distinctCalls = Math.min(maxAssignments, domainSize, calls);
  const probeCost =
    imports.size > 1
      ? COSTS.hashProbe + estimateRandomReadCost(distinctCalls)
      : 2 * estimateRandomReadCost(domainSize);
  const memoCost = calls * probeCost + distinctCalls * COSTS.hashInsert;
  if (memoCost + (plain.cost * distinctCalls) / calls >= plain.cost) return plain;
  const memoized = createPlan(distinctCalls, [...imports.keys()]);
  const cost = MEMO_DUPLICATION * memoized.cost + memoCost;
  return cost < plain.cost ? { ...memoized, cost } : plain;
}

function selectBindings(bindings: Bindings, names: Iterable<string>): Bindings {
  return new Map([...names].map((name) => [name, bindings.get(name) as Binding]));
}

function getCheapest<Plan extends { readonly cost: number }>(plans: readonly Plan[]): Plan {
  return plans.reduce((best, plan) => (plan.cost < best.cost ? plan : best));
}

/** The fraction of calls with a match, if the matches of a call follow a geometric distribution. */
function estimateMatchedFraction(matchCount: number): number {
  return Math.max(1e-6, matchCount / (1 + matchCount), matchCount <= 1 ? matchCount : 0);
}
