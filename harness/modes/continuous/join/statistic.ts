export interface StatisticKind {
  readonly initial: number;
  /** The weight of the latest observation in the moving average. */
  readonly weight: number;
  /** The number of consecutive observations outside the thresholds that triggers a revision. */
  readonly minConsecutiveDeviations: number;
}

/** deg(v, u): the size of the bucket of u that a row of v finds. */
export const DEGREE: StatisticKind = { initial: 1, weight: 0.04, minConsecutiveDeviations: 200 };
/** w(P, u): the size of the intersection over the summed sizes of the buckets. */
export const SELECTIVITY: StatisticKind = { initial: 0.4, weight: 0.05, minConsecutiveDeviations: 1 };

const MIN_DIFFERENCE = 0.4;
const MIN_RATIO = 1.5;
/** Keeps an average of zeros from decaying into subnormal numbers, which are slow. */
const EPSILON = 1e-9;

/** A moving average that triggers replanning only when it deviates far from `plannedValue`. */
export class Statistic {
  // A field that starts undefined would box every number that is stored in it.
  /** The value that the costs were computed with. */
  plannedValue = 0;
  #average = 0;
  /** An average outside these thresholds counts as a deviation. */
  #lowerThreshold = 0;
  #upperThreshold = 0;
  #deviationCount = 0;
  readonly #kind: StatisticKind;
  readonly #changedStatistics: Statistic[];

  /** The statistic appends itself to `changedStatistics` when it triggers a revision. */
  constructor(kind: StatisticKind, changedStatistics: Statistic[]) {
    this.#average = kind.initial;
    this.#kind = kind;
    this.#changedStatistics = changedStatistics;
    this.resetPlannedValue();
  }

  observe(value: number): void {
    const average = this.#average + this.#kind.weight * (value + EPSILON - this.#average);
    this.#average = average;
    if (average >= this.#lowerThreshold && average <= this.#upperThreshold) this.#deviationCount = 0;
    else if (++this.#deviationCount === this.#kind.minConsecutiveDeviations)
      this.#changedStatistics.push(this);
  }

  observeRatio(numerator: number, denominator: number): void {
    // EPSILON avoids integer quotients, for which V8 would specialize the caller and then deoptimize it.
    this.observe((numerator + EPSILON) / denominator);
  }

  resetPlannedValue(): void {
    const average = this.#average;
    this.plannedValue = average;
    this.#lowerThreshold = Math.min(average - MIN_DIFFERENCE, average / MIN_RATIO);
    this.#upperThreshold = Math.max(average + MIN_DIFFERENCE, average * MIN_RATIO);
    this.#deviationCount = 0;
  }
}
