import type { Assignment } from './profile.ts';
import type { Alternative } from './strategies/strategy.ts';

/** An attempt is late after this multiple of its own expected time, if it has also exceeded the other candidate's. */
const LATENESS_FACTOR = 4;
/** Shorter delays are garbage collection or scheduling. */
const MIN_BUDGET_MS = 50;
/** Added to a candidate's first budget, for JIT compilation and the start of threads. */
const FIRST_RUN_ALLOWANCE_MS = 150;
/** Each attempt of a query gets at least this multiple of the budget before it, which bounds the total loss. */
const BUDGET_GROWTH_FACTOR = 2;
/** The same factor for a candidate that is predicted to be slower than the attempt that was just abandoned. */
const UNLIKELY_BUDGET_FACTOR = 0.5;
/** The most that the other candidate's predicted time adds to a budget. */
const MAX_PREDICTED_DELAY_MS = 1000;
/** A trial is abandoned at this multiple of the preferred candidate's time. */
const TRIAL_BUDGET_FACTOR = 1.5;
/** The first trial follows this many runs, since the first run's time is not representative. */
const FIRST_TRIAL_RUN_COUNT = 2;
const TRIAL_INTERVAL_FACTOR = 4;
/** A faster plan has too little to gain from a trial. */
const MIN_TRIAL_MS = 0.3;
/** The factor by which a candidate's time may be overestimated, by attempt count: JIT compilation slows the first runs. */
const UNCERTAINTY_FACTORS = [2.5, 2.5, 2.5, 1.2];
/** From this time, the factor for an untried candidate grows with the run count, so that any prediction is checked. */
const SLOW_PLAN_MS = 20;
const RECENT_TIME_COUNT = 5;

/** One way to run a plan, with what this client has measured of it. */
export class Candidate {
  readonly assignment: Assignment;
  /** The prediction, until there is a measured time or a lower bound. */
  expectedMs: number;
  /** Its recent time or its highest lower bound. Undefined until it is attempted. */
  measuredMs?: number;
  attemptCount = 0;
  #recentTimes: number[] = [];

  constructor({ assignment, predictedMs }: Alternative) {
    this.assignment = assignment;
    this.expectedMs = predictedMs;
  }

  get allowanceMs(): number {
    return this.attemptCount === 0 ? FIRST_RUN_ALLOWANCE_MS : 0;
  }

  get hasFinished(): boolean {
    return this.#recentTimes.length > 0;
  }

  /** Uses the lower median of the recent times, which ignores an outlier. A faster second run replaces the cold one. */
  recordTime(ms: number): void {
    if (this.attemptCount === 1 && ms < this.expectedMs) this.#recentTimes = [];
    this.attemptCount++;
    if (this.#recentTimes.push(ms) > RECENT_TIME_COUNT) this.#recentTimes.shift();
    const sortedTimes = this.#recentTimes.toSorted((left, right) => left - right);
    this.expectedMs = sortedTimes[(sortedTimes.length - 1) >> 1];
    this.measuredMs = this.expectedMs;
  }

  /** Records an attempt that was abandoned after `ms`, or that failed if `ms` is infinite. */
  recordLowerBound(ms: number): void {
    // One pause or one expensive parameter value must not outweigh the earlier times.
    if (this.hasFinished && Number.isFinite(ms)) {
      this.recordTime(Math.max(this.expectedMs, ms));
      return;
    }
    this.attemptCount++;
    this.#recentTimes = [];
    this.expectedMs = Math.max(this.expectedMs, ms);
    this.measuredMs = Math.max(this.measuredMs ?? 0, ms);
  }
}

export interface Attempt {
  readonly candidate: Candidate;
  /** Infinite if there is nothing to switch to. */
  readonly budgetMs: number;
  /** It runs the candidate that is believed slower, to check that belief. */
  readonly isTrial: boolean;
}

/** Chooses between a strategy's decision and its alternative for one plan, from their measured times. */
export class PlanTimings {
  /** The time of all finished runs. */
  totalMs = 0;
  #preferred: Candidate;
  #other: Candidate;
  #runCount = 0;
  #nextTrialRunCount = FIRST_TRIAL_RUN_COUNT;

  constructor(decision: Alternative, alternative: Alternative) {
    this.#preferred = new Candidate(decision);
    this.#other = new Candidate(alternative);
  }

  getOther(candidate: Candidate): Candidate {
    return candidate === this.#preferred ? this.#other : this.#preferred;
  }

  /** Trials are at exponentially growing intervals, so their fraction of the total time tends to 0. */
  createFirstAttempt(mayTry: (candidate: Candidate) => boolean): Attempt {
    const { expectedMs } = this.#preferred;
    const other = this.#other;
    const uncertainty =
      UNCERTAINTY_FACTORS[Math.min(other.attemptCount, UNCERTAINTY_FACTORS.length - 1)] *
      (other.attemptCount === 0 && expectedMs >= SLOW_PLAN_MS ? this.#runCount : 1);
    const isTrial =
      this.#runCount >= this.#nextTrialRunCount &&
      expectedMs > MIN_TRIAL_MS &&
      (other.measuredMs ?? other.expectedMs) < uncertainty * expectedMs &&
      mayTry(other);
    if (!isTrial) return this.#createAttempt(this.#preferred, 0);
    this.#nextTrialRunCount = TRIAL_INTERVAL_FACTOR * this.#runCount;
    return { candidate: other, budgetMs: TRIAL_BUDGET_FACTOR * expectedMs, isTrial };
  }

  /** Records that `attempt` was abandoned after `elapsedMs`, which is infinite if it failed. */
  createNextAttempt({ candidate, isTrial }: Attempt, elapsedMs: number): Attempt {
    candidate.recordLowerBound(elapsedMs);
    const next = this.getOther(candidate);
    this.#prefer(next);
    if (isTrial) return this.#createAttempt(next, 0);
    if (next.hasFinished || next.expectedMs <= candidate.expectedMs || candidate.expectedMs > elapsedMs)
      return this.#createAttempt(next, BUDGET_GROWTH_FACTOR * elapsedMs);
    // Its prediction is still the worse one, and would allow it an unbounded loss.
    return { candidate: next, budgetMs: UNLIKELY_BUDGET_FACTOR * elapsedMs + next.allowanceMs, isTrial };
  }

  recordTime(candidate: Candidate, ms: number): void {
    candidate.recordTime(ms);
    this.#runCount++;
    this.totalMs += ms;
    const other = this.#other;
    if (other.hasFinished && other.expectedMs < this.#preferred.expectedMs) this.#prefer(other);
  }

  #prefer(candidate: Candidate): void {
    this.#other = this.getOther(candidate);
    this.#preferred = candidate;
  }

  #createAttempt(candidate: Candidate, minBudgetMs: number): Attempt {
    const { expectedMs, allowanceMs } = candidate;
    const other = this.getOther(candidate);
    // A prediction can be a thousand times too high, so only a measured time delays a switch without limit.
    const otherMs = Math.max(other.measuredMs ?? 0, Math.min(other.expectedMs, MAX_PREDICTED_DELAY_MS));
    const budgetMs = Math.max(MIN_BUDGET_MS, minBudgetMs, LATENESS_FACTOR * expectedMs, otherMs);
    return { candidate, budgetMs: budgetMs + allowanceMs, isTrial: false };
  }
}
