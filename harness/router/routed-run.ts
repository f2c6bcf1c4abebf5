import { MemoryLimitError } from '../common/memory-budget.ts';
import type { EnginePool } from './engine-pool.ts';
import { DeclinedError } from './execute.ts';
import type { EarlySwitch, Fallback } from './observation.ts';
import type { Assignment } from './profile.ts';
import type { Route } from './route.ts';
import type { Stage } from './schedule.ts';
import type { Strategy } from './strategies/strategy.ts';

/** The fallback count of `assignment` when the SQL engine ran the whole query in its place. */
export function countRunTimeFallbacks(assignment: Assignment, sqlEngine: string): number {
  return assignment.filter((engine) => engine !== sqlEngine).length;
}

function getFinalStage({ schedule, analysis }: Route): Stage {
  return { ...(schedule.stages.at(-1) as Stage), parameters: analysis.parameters };
}

/** One execution of a route: its early switches, its only fallback, and the times that the strategy observes. */
export class RoutedRun {
  /** The route of the latest attempt. */
  route: Route;
  /** The last stage of the schedule or, after a fallback, the whole query on the SQL engine. */
  finalStage: Stage;
  fallback?: Fallback;
  readonly switches: EarlySwitch[] = [];
  /** Receives the time from the start of the first attempt to the last row, unless the run falls back. */
  onLatency?: (elapsedMs: number) => void;
  readonly #strategy: Strategy;
  readonly #pool: EnginePool;
  readonly #initialEngineCount: number;
  readonly #routingMs: number;
  #declinedAfterMs = 0;
  #removeAbortListener?: () => void;

  /** `startTime` is when the query's elapsed time began, before planning. */
  constructor(route: Route, strategy: Strategy, pool: EnginePool, startTime = performance.now()) {
    this.#routingMs = performance.now() - startTime;
    this.route = route;
    this.finalStage = getFinalStage(route);
    this.#strategy = strategy;
    this.#pool = pool;
    this.#initialEngineCount = pool.size;
  }

  setRoute(route: Route): void {
    this.route = route;
    this.finalStage = getFinalStage(route);
  }

  /** Aborts `controller` when `signal` aborts, until the next call or `finish`. */
  forwardAbort(signal: AbortSignal | undefined, controller: AbortController): void {
    this.finish();
    if (!signal) return;
    signal.throwIfAborted();
    const abort = (): void => controller.abort(signal.reason);
    signal.addEventListener('abort', abort);
    this.#removeAbortListener = () => signal.removeEventListener('abort', abort);
  }

  finish(): void {
    this.#removeAbortListener?.();
  }

  /** The engine of each statement that produces the answer. */
  get engines(): string[] {
    return this.fallback ? [this.#pool.sql] : this.route.schedule.stages.map(({ engine }) => engine);
  }

  /** Fragments that the SQL engine took from another engine, at planning time or at run time. */
  get fallbacks(): number {
    const { decision, schedule } = this.route;
    return this.fallback ? countRunTimeFallbacks(decision.assignment, this.#pool.sql) : schedule.fallbacks;
  }

  /**
   * Moves the whole query to the SQL engine. Rethrows `error` if it is not a `DeclinedError`, if the query already ran
   * only on the SQL engine, or if that engine does not support the plan.
   */
  applyFallback(error: unknown, elapsedMs: number): Fallback {
    const { sql } = this.#pool;
    const { plan, profile, parameters } = this.route.analysis;
    const graphEngine = this.engines.find((engine) => engine !== sql);
    if (
      !(error instanceof DeclinedError) ||
      graphEngine === undefined ||
      this.#pool.getUnsupportedReason(sql, plan)
    )
      throw error;
    this.finalStage = {
      engine: sql,
      plan,
      inputs: new Map(),
      fragments: [...profile.keys()],
      nodes: [],
      parameters,
    };
    this.#declinedAfterMs = elapsedMs;
    // An exchange from the SQL engine that exceeds the budget is attributed to the engine that would have read it.
    const isSqlExchange = error.engine === sql && error.cause instanceof MemoryLimitError;
    this.fallback = { engine: isSqlExchange ? graphEngine : error.engine, reason: error.reason };
    return this.fallback;
  }

  /** Passes `elapsedMs` to `onLatency` and, unless it includes an engine's start or a switch, to `strategy.observe`. */
  reportLatency(elapsedMs: number): void {
    if (!this.fallback) this.onLatency?.(elapsedMs - this.#routingMs);
    if (this.#pool.size !== this.#initialEngineCount || this.switches.length > 0) return;
    const { profile } = this.route.analysis;
    const { assignment } = this.route.decision;
    if (this.fallback) {
      const sqlOnly = assignment.map(() => this.#pool.sql);
      const declined = { assignment, totalMs: elapsedMs };
      this.#strategy.observe?.(profile, sqlOnly, elapsedMs - this.#declinedAfterMs, declined);
    } else {
      this.#strategy.observe?.(profile, assignment, elapsedMs);
    }
  }
}
