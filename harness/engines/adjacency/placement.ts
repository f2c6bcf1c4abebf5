/** From this time a pipeline may repay the messages to the workers. */
const MIN_PARALLEL_MS = 3;
/** The first runs on a thread are slow, until V8 has optimized the code. */
const WARM_UP_RUN_COUNT = 3;
/** The weight of the latest run in a moving average. */
const SMOOTHING = 0.4;

/** Decides from its earlier runs whether a pipeline runs on the calling thread or on the workers. */
export class Placement {
  readonly #canSplit: boolean;
  readonly #maxInlineMs: number;
  readonly #inline: Timing;
  readonly #workers: Timing = { ms: 0, runCount: 0 };

  /** A pipeline that takes more than `maxInlineMs` must not block the event loop. */
  constructor(estimatedMs: number, canSplit: boolean, maxInlineMs: number) {
    this.#inline = { ms: estimatedMs, runCount: 0 };
    this.#canSplit = canSplit;
    this.#maxInlineMs = maxInlineMs;
  }

  isInline(): boolean {
    const inline = this.#inline;
    const workers = this.#workers;
    const isOverestimated = workers.runCount > 0 && workers.ms < MIN_PARALLEL_MS / 2;
    if (isOverestimated) return true;
    if (inline.ms > this.#maxInlineMs) return false;
    if (!this.#canSplit || inline.ms < MIN_PARALLEL_MS) return true;
    if (inline.runCount > 0 && inline.runCount < WARM_UP_RUN_COUNT && inline.ms < 3 * MIN_PARALLEL_MS)
      return true;
    return workers.runCount >= WARM_UP_RUN_COUNT && inline.runCount > 0 && inline.ms < workers.ms;
  }

  record(isInline: boolean, ms: number): void {
    const timing = isInline ? this.#inline : this.#workers;
    timing.ms = timing.runCount++ < WARM_UP_RUN_COUNT ? ms : timing.ms + SMOOTHING * (ms - timing.ms);
    if (isInline && ms > this.#maxInlineMs) this.#workers.ms = Math.max(this.#workers.ms, ms);
  }
}

interface Timing {
  ms: number;
  runCount: number;
}
