import type { Random } from '../../../common/random.ts';
import { DEGREE, SELECTIVITY, Statistic } from './statistic.ts';

/** One direction of an edge of the join graph. */
export interface Link {
  readonly from: number;
  readonly to: number;
}

/** Binds one more alias. */
export interface JoinMove {
  readonly alias: number;
  /** A bitmask of the aliases that are already bound. */
  readonly boundAliases: number;
  /** The indexes of the links from `boundAliases` to `alias`. */
  readonly links: readonly number[];
  readonly selectivity: Statistic;
}

interface Transition extends JoinMove {
  readonly from: State;
  readonly to: State;
}

/** A connected set of aliases. */
interface State {
  /** The cost of binding all remaining aliases. It is only a lower bound unless `isExact`. */
  cost: number;
  isExact: boolean;
  bestMove?: Transition;
  readonly moves: Transition[];
  readonly incomingMoves: Transition[];
}

/**
 * AJOSC's join orders (Ye, Gou, Zou and Zhang, SIGMOD 2025). The orders from all aliases share the states of one
 * dynamic program, and a statistic that moves revises only the costs that it can have changed.
 */
export class JoinOrders {
  /** One for each link. */
  readonly degrees: readonly Statistic[];
  readonly #links: readonly Link[];
  readonly #aliasCount: number;
  readonly #states = new Map<number, State>();
  readonly #dependentMoves = new Map<Statistic, Transition[]>();
  readonly #changedStatistics: Statistic[] = [];

  /** The links connect all aliases. */
  constructor(aliasCount: number, links: readonly Link[]) {
    this.#links = links;
    this.#aliasCount = aliasCount;
    this.degrees = links.map(() => new Statistic(DEGREE, this.#changedStatistics));
    for (const degree of this.degrees) this.#dependentMoves.set(degree, []);
    for (let alias = 0; alias < aliasCount; alias++) this.#getState(1 << alias);
  }

  /** Whether a statistic has changed since the last `revise`. */
  get needsRevision(): boolean {
    return this.#changedStatistics.length > 0;
  }

  revise(): void {
    for (const statistic of this.#changedStatistics.splice(0)) {
      statistic.resetPlannedValue();
      for (const move of this.#dependentMoves.get(statistic) ?? []) this.#updateCost(move);
    }
  }

  getCheapestOrder(start: number): JoinMove[] {
    return this.#buildOrder(start, (state) => this.#resolveCost(state).bestMove as Transition);
  }

  getRandomOrder(start: number, random: Random): JoinMove[] {
    return this.#buildOrder(start, ({ moves }) => moves[Math.floor(random() * moves.length)]);
  }

  /** Each step binds the adjacent alias that comes first in `ranking`. */
  getRankedOrder(start: number, ranking: readonly number[]): JoinMove[] {
    const getRank = ({ alias }: JoinMove): number =>
      ranking.includes(alias) ? ranking.indexOf(alias) : ranking.length;
    return this.#buildOrder(
      start,
      ({ moves }) => moves.toSorted((left, right) => getRank(left) - getRank(right))[0],
    );
  }

  #buildOrder(start: number, chooseMove: (state: State) => Transition): JoinMove[] {
    const order: Transition[] = [];
    for (let state = this.#getState(1 << start); state.moves.length > 0; state = order[order.length - 1].to) {
      order.push(chooseMove(state));
    }
    return order;
  }

  /** Creates a state's successors recursively, so that costs are computed bottom-up in one pass. */
  #getState(boundAliases: number): State {
    const existingState = this.#states.get(boundAliases);
    if (existingState) return existingState;
    const state: State = { cost: 0, isExact: false, bestMove: undefined, moves: [], incomingMoves: [] };
    this.#states.set(boundAliases, state);
    for (let alias = 0; alias < this.#aliasCount; alias++) {
      if (boundAliases & (1 << alias)) continue;
      const links: number[] = [];
      this.#links.forEach(({ from, to }, link) => {
        if (to === alias && boundAliases & (1 << from)) links.push(link);
      });
      if (links.length === 0) continue;
      const to = this.#getState(boundAliases | (1 << alias));
      const move: Transition = {
        alias,
        boundAliases,
        links,
        selectivity: new Statistic(SELECTIVITY, this.#changedStatistics),
        from: state,
        to,
      };
      state.moves.push(move);
      to.incomingMoves.push(move);
      this.#dependentMoves.set(move.selectivity, [move]);
      for (const link of links) this.#dependentMoves.get(this.degrees[link])?.push(move);
    }
    state.isExact = state.moves.length === 0;
    return this.#resolveCost(state);
  }

  #computeCost({ links, selectivity, to }: Transition): number {
    let candidates = 0;
    for (const link of links) candidates += this.degrees[link].plannedValue;
    return candidates + candidates * selectivity.plannedValue * to.cost;
  }

  /** A cost decrease propagates immediately. An increase on a best move only marks its state as inexact. */
  #updateCost(move: Transition): void {
    const { from } = move;
    const cost = this.#computeCost(move);
    if (cost < from.cost) {
      from.cost = cost;
      from.bestMove = move;
      from.isExact = move.to.isExact;
      for (const incomingMove of from.incomingMoves) this.#updateCost(incomingMove);
    } else if (from.bestMove === move && (cost > from.cost || !move.to.isExact)) this.#markInexact(from);
  }

  #markInexact(state: State): void {
    if (!state.isExact) return;
    state.isExact = false;
    for (const incomingMove of state.incomingMoves)
      if (incomingMove.from.bestMove === incomingMove) this.#markInexact(incomingMove.from);
  }

  /** Resolves moves in order of their lower bounds until the cheapest is exact. The others stay unresolved. */
  #resolveCost(state: State): State {
    while (!state.isExact) {
      const bestMove = state.moves.reduce((cheapestMove, move) =>
        this.#computeCost(move) < this.#computeCost(cheapestMove) ? move : cheapestMove,
      );
      state.bestMove = bestMove;
      state.cost = this.#computeCost(bestMove);
      state.isExact = bestMove.to.isExact;
      this.#resolveCost(bestMove.to);
    }
    return state;
  }
}
