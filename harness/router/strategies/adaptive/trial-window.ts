import { MAX_TRIALS_PER_SHAPE } from './correction.ts';
import { computeSimilarity, type PlanPoint, type Trial } from './plan-point.ts';

/** `expected` is the log of a plan's time. `uncertainty` is 1 with no similar trial, and decreases with similarity. */
export interface LatencyEstimate {
  readonly expected: number;
  readonly uncertainty: number;
  /** Trial count, weighted by query similarity. */
  readonly runs: number;
}

interface WindowEntry {
  readonly trial: Trial;
  /** What it added to the exploration budget, or if negative took from it, in ms. */
  readonly credit: number;
  /** Its time differs from the estimate of earlier trials by more than `OUTLIER_LOG_RATIO`. */
  readonly isOutlier: boolean;
}

/** Weight of one trial of an identical query, relative to the model's prediction. */
const TRIAL_WEIGHT = 10;
/** A trial is an outlier if its log time differs by more than this from an estimate based on at least one run. */
const OUTLIER_LOG_RATIO = Math.log(2);
/** A shape has drifted if at least `minOutliers` of its latest `windowSize` trials are outliers. */
const DRIFT_DETECTION = { minOutliers: 3, windowSize: 8 };

/**
 * Sliding window of trials. It is updated after every query, so a slow plan is not retried before the next training.
 */
export class TrialWindow {
  creditMs = 0;
  readonly #size: number;
  readonly #entries: WindowEntry[] = [];
  /** Excludes the entries from before a shape's latest drift. */
  readonly #byShape = new Map<string, WindowEntry[]>();

  constructor(size: number) {
    this.#size = size;
  }

  add(trial: Trial, credit: number): void {
    const { expected, runs } = this.estimateLatency(trial, trial.prior);
    const entry = {
      trial,
      credit,
      isOutlier: runs >= 1 && Math.abs(trial.logMs - expected) > OUTLIER_LOG_RATIO,
    };
    const shapeEntries = [...(this.#byShape.get(trial.shape) ?? []), entry];
    const outliers = shapeEntries.slice(-DRIFT_DETECTION.windowSize).filter(({ isOutlier }) => isOutlier);
    const hasDrifted = outliers.length >= DRIFT_DETECTION.minOutliers && outliers[0] !== shapeEntries[0];
    this.#byShape.set(
      trial.shape,
      hasDrifted ? shapeEntries.slice(shapeEntries.indexOf(outliers[0])) : shapeEntries,
    );
    this.#entries.push(entry);
    this.creditMs += credit;
    if (this.#entries.length > this.#size) this.#evictEntry(this.#entries.shift() as WindowEntry);
  }

  /** Weighted mean of `predicted` and the trials of the same plan on similar queries. */
  estimateLatency(point: PlanPoint, predicted: number): LatencyEstimate {
    const entries = this.#byShape.get(point.shape) ?? [];
    let runs = 0;
    let maxSimilarity = 0;
    let sum = predicted;
    for (let index = Math.max(0, entries.length - MAX_TRIALS_PER_SHAPE); index < entries.length; index++) {
      const { trial } = entries[index];
      if (trial.plan !== point.plan) continue;
      const weight = computeSimilarity(trial, point);
      runs += weight;
      maxSimilarity = Math.max(maxSimilarity, weight);
      sum += TRIAL_WEIGHT * weight * (point.prior + trial.logMs - trial.prior);
    }
    return {
      expected: sum / (1 + TRIAL_WEIGHT * runs),
      uncertainty: 1 / (1 + TRIAL_WEIGHT * maxSimilarity),
      runs,
    };
  }

  /** The trials since each shape's latest drift, oldest first. The newest has age 0. */
  listCurrentTrials(): { trial: Trial; age: number }[] {
    const currentEntries = new Set([...this.#byShape.values()].flat());
    const newestIndex = this.#entries.length - 1;
    return this.#entries.flatMap((entry, index) =>
      currentEntries.has(entry) ? [{ trial: entry.trial, age: newestIndex - index }] : [],
    );
  }

  #evictEntry(oldest: WindowEntry): void {
    this.creditMs -= oldest.credit;
    const shapeEntries = this.#byShape.get(oldest.trial.shape) ?? [];
    if (shapeEntries[0] === oldest) shapeEntries.shift();
    if (shapeEntries.length === 0) this.#byShape.delete(oldest.trial.shape);
  }
}
