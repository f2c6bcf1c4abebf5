import { findComponents } from './components.ts';
import { createComponentCount, createSubqueryMove } from './counts.ts';
import { listExpansions } from './expansion.ts';
import { chooseRead, findForcedMove, isReady, isTopKSeek, listSeeks, listUnnests } from './moves.ts';
import type { Atom, Variable } from './pattern.ts';
import type { Goal, Move, Ordering, State, SubplanPlanner } from './search-space.ts';
import type { Bindings, PatternStatistics } from './statistics.ts';
import { generatesNoCode, type TopK } from './steps.ts';

/** An atom without a bound variable may start a cross product if it has at most this many rows. */
const MAX_CROSS_PRODUCT_ROWS = 8;
/** Estimates of selective joins multiply toward zero, where every plan would look free. */
const MIN_CALLS = 4;
/** A top-k admits about this many rows for each that it keeps. */
const TOP_K_TURNOVER = 6;

/** Orders the atoms of one pattern by dynamic programming over the sets that remain, with branch and bound. */
export class AtomOrderer {
  readonly #planner: SubplanPlanner;
  readonly #atoms: readonly Atom[];
  readonly #statistics: PatternStatistics;
  readonly #maxStateCount: number;
  readonly #atomIds = new Map<Atom, number>();
  readonly #memo = new Map<Goal, Map<string, Ordering & { readonly calls: number }>>();
  #stateCount = 0;

  /** Beyond `maxStateCount` states after one first step, only the move with the fewest rows is tried. */
  constructor(
    planner: SubplanPlanner,
    atoms: readonly Atom[],
    statistics: PatternStatistics,
    maxStateCount: number,
  ) {
    this.#planner = planner;
    this.#atoms = atoms;
    this.#statistics = statistics;
    this.#maxStateCount = maxStateCount;
  }

  order(bindings: Bindings, calls: number, goal: Goal): Ordering {
    this.#stateCount = 0;
    return this.#solve({ atoms: this.#atoms, bindings, calls }, goal, false);
  }

  readonly #solve = (state: State, goal: Goal, mustEnumerate: boolean): Ordering => {
    const { atoms, bindings, calls } = state;
    if (atoms.length === 0)
      return { steps: [], bindings, cost: calls * goal.rowCost, matchCount: 1, rowCount: 1 };
    const forcedMove = findForcedMove(state, this.#statistics);
    if (forcedMove) return this.#applyMove(forcedMove, state, goal);

    const memo = this.#memo.get(goal) ?? new Map();
    this.#memo.set(goal, memo);
    const key = `${mustEnumerate}${this.#getStateKey(state)}`;
    let best = memo.get(key);
    if (!best) {
      const isFirstChoice = atoms.length === this.#atoms.length;
      this.#stateCount++;
      const getRank = ({ cost, rowCount }: Move): number => cost + 50 * calls * rowCount;
      for (const move of this.#listMoves(state, goal, mustEnumerate).sort(
        (left, right) => getRank(left) - getRank(right),
      )) {
        if (isFirstChoice) this.#stateCount = 1;
        if (best && (this.#stateCount > this.#maxStateCount || (move.degreeCost ?? move.cost) >= best.cost))
          continue;
        const ordering = this.#applyMove(move, state, goal);
        if (!best || ordering.cost < best.cost) best = { ...ordering, calls };
      }
      memo.set(key, best);
    }
    return { ...best, cost: (best.cost * calls) / best.calls };
  };

  /** It tells of each variable whether it is unbound, or bound in an outer loop, in sequence, or in an inner loop. */
  #getStateKey({ atoms, bindings, calls }: State): string {
    let key = `${Math.round(Math.log2(calls))}`;
    for (const atom of atoms) {
      if (!this.#atomIds.has(atom)) this.#atomIds.set(atom, this.#atomIds.size);
      key += `,${this.#atomIds.get(atom)}`;
      for (const name of this.#statistics.getVariables(atom)) {
        const binding = bindings.get(name);
        key += !binding ? '-' : calls > 4 * binding.assignmentCount ? 'o' : binding.isSequential ? 's' : 'i';
      }
    }
    return key;
  }

  #applyMove(move: Move, state: State, goal: Goal): Ordering {
    const calls = Math.max(state.calls * move.rowCount, Math.min(state.calls, MIN_CALLS));
    let { bindings } = state;
    if (move.bindings) {
      const updated = new Map(bindings);
      for (const [name, binding] of move.bindings) {
        const earlier = updated.get(name);
        if (!earlier) updated.set(name, { ...binding, assignmentCount: calls });
        else if (binding.distinctCount < earlier.distinctCount) {
          const sample =
            2 * binding.distinctCount < earlier.distinctCount
              ? binding.sample
              : (earlier.sample ?? binding.sample);
          updated.set(name, { ...earlier, distinctCount: binding.distinctCount, sample });
        }
      }
      bindings = updated;
    }
    const rest = this.#solve(
      { atoms: state.atoms.filter((atom) => !move.atoms.includes(atom)), bindings, calls },
      goal,
      false,
    );
    let cost = move.cost + rest.cost;
    let iterations = state.calls * (move.iterations ?? 1);
    if (move.degreeCost !== undefined && goal.variables.size === 0 && generatesNoCode(rest.steps))
      cost = move.degreeCost;
    if (isTopKSeek(move)) {
      const neededRows = (TOP_K_TURNOVER * (goal.topK as TopK).rowCount) / Math.max(rest.matchCount, 1e-9);
      const fraction = Math.min(1, neededRows / calls + state.calls / iterations);
      cost = move.cost + fraction * (rest.cost + 2 * iterations);
      iterations *= fraction;
    }
    return {
      steps: [{ ...move.operation, calls: state.calls, iterations }, ...rest.steps],
      bindings: rest.bindings,
      cost,
      matchCount: (move.matchCount ?? move.rowCount) * rest.matchCount,
      rowCount: move.rowCount * rest.rowCount,
    };
  }

  #listMoves(state: State, goal: Goal, mustEnumerate: boolean): Move[] {
    const moves: Move[] = [];
    const crossProducts: Move[] = [];
    for (const component of findComponents(state.atoms, state.bindings, this.#statistics)) {
      const isRead = [...component.unboundVariables].some((name) => goal.variables.has(name));
      const isSubquery = component.atoms.length === 1 && component.atoms[0].kind === 'subquery';

      const isEverything =
        component.atoms.length === state.atoms.length &&
        (mustEnumerate || (state.bindings.size === 0 && goal.ignoresDuplicates));
      if (!isRead && !isSubquery && !isEverything) {
        moves.push(createComponentCount(component, state, goal, this.#solve));
        continue;
      }
      for (const atom of component.atoms) {
        if (!isReady(atom, state)) continue;
        const isConnected = this.#statistics.getVariables(atom).some((name) => state.bindings.has(name));
        const isHopeless =
          atom.kind === 'table' &&
          !isConnected &&
          moves.length > 0 &&
          state.calls > MAX_CROSS_PRODUCT_ROWS &&
          this.#statistics.getTable(atom).rowCount > MAX_CROSS_PRODUCT_ROWS;
        for (const move of isHopeless ? [] : this.#listAtomMoves(atom, state, goal))
          (isConnected || move.rowCount <= MAX_CROSS_PRODUCT_ROWS ? moves : crossProducts).push(move);
      }
    }
    return moves.length === 0 || state.calls <= MAX_CROSS_PRODUCT_ROWS ? [...moves, ...crossProducts] : moves;
  }

  #listAtomMoves(atom: Atom, state: State, goal: Goal): Move[] {
    switch (atom.kind) {
      case 'table':
        return listSeeks(atom, state, goal, this.#statistics, this.#planner);
      case 'relation':
        return [chooseRead(atom, state, this.#planner)];
      case 'filter':
        return atom.generator
          ? listUnnests(atom.generator, state).map((move) => ({ ...move, atoms: [atom] }))
          : [];
      case 'equality':
        return [];
      case 'subquery': {
        if (!atom.imports.every(({ name }) => state.bindings.has(name)))
          return atom.createGenerator
            ? [{ ...chooseRead(atom.createGenerator(), state, this.#planner), atoms: [atom] }]
            : [];
        const isRead = ({ name }: Variable): boolean =>
          goal.variables.has(name) ||
          this.#atoms.some((other) => other !== atom && this.#statistics.getVariables(other).includes(name));
        return [createSubqueryMove(atom, state, goal, isRead, this.#planner)];
      }
      case 'unnest':
        return listUnnests(atom, state);
      case 'expand':
        return listExpansions(atom, state, this.#planner);
    }
  }
}
