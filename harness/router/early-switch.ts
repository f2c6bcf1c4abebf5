import { getOrInsert } from '../common/get-or-insert.ts';
import type { EnginePool } from './engine-pool.ts';
import { DeclinedError, type Limits, prepareStages } from './execute.ts';
import type { EarlySwitch } from './observation.ts';
import { type Attempt, type Candidate, PlanTimings } from './plan-timings.ts';
import type { Assignment, QueryProfile } from './profile.ts';
import type { Route } from './route.ts';
import type { RoutedRun } from './routed-run.ts';

/** An engine may build a store when it starts, so it is started only for a plan that has taken this long. */
const MIN_MS_BEFORE_ENGINE_START = 500;
/** The longest delay that `setTimeout` accepts. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Runs routes under time budgets, and keeps each plan's measured times for the life of the client. */
export class EarlySwitcher {
  readonly #pool: EnginePool;
  readonly #reroute: (route: Route, candidate: Candidate) => Route;
  readonly #timings = new WeakMap<QueryProfile, Map<string, PlanTimings>>();
  #activeCount = 0;
  #startCount = 0;

  constructor(pool: EnginePool, reroute: (route: Route, candidate: Candidate) => Route) {
    this.#pool = pool;
    this.#reroute = reroute;
  }

  /**
   * Calls `start`, which must resolve with the first output of `run.finalStage`. While attempts are late or fail, it
   * moves `run` to the other candidate and calls `start` again. A signal given to `start` aborts with that of `limits`
   * until `run.finish` is called.
   */
  async runAttempts<Output>(
    run: RoutedRun,
    limits: Limits | undefined,
    start: (limits?: Limits) => Promise<Output>,
  ): Promise<Output> {
    const timings = this.#getTimings(run.route);
    if (!timings) return start(limits);
    const isAlone = this.#activeCount++ === 0;
    const startCount = ++this.#startCount;
    try {
      let attempt = timings.createFirstAttempt(
        ({ assignment }) =>
          isAlone && (this.#isStarted(assignment) || timings.totalMs >= MIN_MS_BEFORE_ENGINE_START),
      );
      const runStartTime = performance.now();
      for (;;) {
        const { candidate, isTrial } = attempt;
        if (candidate.assignment.join() !== run.route.decision.assignment.join())
          run.setRoute(this.#reroute(run.route, candidate));
        const controller = new AbortController();
        run.forwardAbort(limits?.signal, controller);
        const attemptStartTime = performance.now();
        let startTime = attemptStartTime;
        let cancelTimer: (() => void) | undefined;
        try {
          await prepareStages(this.#pool, run.route, limits?.signal);
          startTime = performance.now();
          cancelTimer = this.#startTimer(this.#getBudgetMs(attempt, timings), controller);
          const output = await start({ ...limits, signal: controller.signal });
          const overheadMs = startTime - runStartTime;
          // The time of a run that overlapped another says little about its engine.
          if (isAlone && startCount === this.#startCount)
            run.onLatency = (ms) => timings.recordTime(candidate, Math.max(ms - overheadMs, 0));
          return output;
        } catch (error) {
          limits?.signal?.throwIfAborted();
          const isLate = controller.signal.aborted;
          const isSpeculative = isTrial || run.switches.length > 0;
          if (!isLate && !(isSpeculative && Number.isFinite(timings.getOther(candidate).expectedMs))) {
            // The caller falls back to the SQL engine, and later runs start there.
            if (error instanceof DeclinedError && run.engines.some((engine) => engine !== this.#pool.sql))
              timings.createNextAttempt(attempt, Number.POSITIVE_INFINITY);
            throw error;
          }
          const endTime = performance.now();
          const reason: EarlySwitch['reason'] = !isLate ? 'failed' : isTrial ? 'trial' : 'late';
          run.switches.push({ engines: run.engines, reason, elapsedMs: endTime - attemptStartTime });
          attempt = timings.createNextAttempt(
            attempt,
            isLate ? endTime - startTime : Number.POSITIVE_INFINITY,
          );
        } finally {
          cancelTimer?.();
        }
      }
    } finally {
      this.#activeCount--;
    }
  }

  #getTimings({ analysis, decision }: Route): PlanTimings | undefined {
    const { assignment, predictedMs, alternative } = decision;
    if (!alternative || predictedMs === undefined) return undefined;
    return getOrInsert(
      getOrInsert(this.#timings, analysis.profile, () => new Map<string, PlanTimings>()),
      `${assignment} ${alternative.assignment}`,
      () => new PlanTimings({ assignment, predictedMs }, alternative),
    );
  }

  #isStarted(assignment: Assignment): boolean {
    return assignment.every((engine) => this.#pool.isStarted(engine));
  }

  #getBudgetMs({ candidate, budgetMs }: Attempt, timings: PlanTimings): number {
    const isOtherStarted = this.#isStarted(timings.getOther(candidate).assignment);
    return isOtherStarted ? budgetMs : Math.max(budgetMs, MIN_MS_BEFORE_ENGINE_START);
  }

  /** Returns a function that cancels the timer. Concurrent runs share the CPU, so each extends the budget. */
  #startTimer(budgetMs: number, controller: AbortController): (() => void) | undefined {
    if (!(budgetMs <= MAX_TIMER_MS)) return undefined;
    let periodCount = 0;
    const timer = setInterval(() => {
      if (++periodCount >= this.#activeCount) controller.abort();
    }, Math.ceil(budgetMs));
    return () => clearInterval(timer);
  }
}
