import type { FromSchema } from 'json-schema-to-ts';
import type { Assignment, EngineChoice, QueryProfile } from '../../profile.ts';
import type { Decision, DeclinedDecision, Strategy } from '../strategy.ts';
import { computeSquaredError, fitCorrection, type TimeModel, UNCORRECTED_MODEL } from './correction.ts';
import { createPlanPoints, type PlanEstimator, type PlanPoint, type Trial, toLogMs } from './plan-point.ts';
import { TrialWindow } from './trial-window.ts';

export const ONLINE_SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    window: {
      description: 'How many of the latest observations it keeps.',
      type: 'integer',
      minimum: 10,
      maximum: 100_000,
      default: 500,
    },
    retrainEvery: {
      description: 'Observations between two trainings.',
      type: 'integer',
      minimum: 2,
      default: 50,
    },
    minObservations: {
      description: 'The observation at which it first trains.',
      type: 'integer',
      minimum: 2,
      default: 100,
    },
    explorationBudget: {
      description:
        'The time that trying other plans may lose, as a share of the time of the queries in the window.',
      type: 'number',
      minimum: 0,
      maximum: 1,
      default: 0.03,
    },
  },
} as const;

export type OnlineSettings = FromSchema<typeof ONLINE_SETTINGS>;

/** Factor applied to an untried plan's predicted time, since a bad trial can lose more than a good one gains. */
const UNTRIED_PLAN_PENALTY = 1.2;
/** After this many similar queries, the optimism bonus halves an untried plan's estimated time. */
const RECURRENCE_SCALE = 25;
/** Every nth observation since the last training is held out to validate the next model. */
const HOLDOUT_INTERVAL = 5;

/** A query's plans, with the logarithm of the time that the model predicts for each. */
interface PlanCandidates {
  readonly points: readonly PlanPoint[];
  readonly predicted: readonly number[];
  readonly best: number;
}

/** Learns online from bandit feedback: it observes only the time of the plan that it chose. */
export class OnlineRouter implements Strategy {
  readonly counts = { observed: 0, explored: 0, lostMs: 0, trained: 0, replaced: 0 };
  readonly #estimatePlans: PlanEstimator;
  readonly #settings: OnlineSettings;
  readonly #window: TrialWindow;
  #model: TimeModel = UNCORRECTED_MODEL;
  #engines?: EngineChoice;

  constructor(estimatePlans: PlanEstimator, settings: OnlineSettings) {
    this.#estimatePlans = estimatePlans;
    this.#settings = settings;
    this.#window = new TrialWindow(settings.window);
  }

  /** Uses no random numbers, and gives the same answer until the next observation. */
  decide(profile: QueryProfile, engines: EngineChoice): Decision {
    this.#engines = engines;
    const candidates = this.#getCandidates(profile, engines);
    const mayExplore = this.#settings.explorationBudget > 0 && this.counts.observed > 0;
    const chosenIndex = mayExplore ? this.#chooseWithExploration(candidates) : candidates.best;
    return {
      assignment: candidates.points[chosenIndex].assignment,
      predictedMs: Math.exp(candidates.predicted[chosenIndex]),
    };
  }

  observe(profile: QueryProfile, assignment: Assignment, ms: number, declined?: DeclinedDecision): void {
    if (!this.#engines || !Number.isFinite(ms)) return;
    const { points, predicted, best } = this.#getCandidates(profile, this.#engines);
    const findPoint = (engines: Assignment): PlanPoint | undefined =>
      points.find(({ plan }) => plan === engines.join());
    const chosenPoint = findPoint(declined?.assignment ?? assignment);
    if (!chosenPoint) return;
    const { explorationBudget, minObservations, retrainEvery } = this.#settings;
    const totalMs = declined?.totalMs ?? ms;
    const preferredMs = Math.exp(this.#window.estimateLatency(points[best], predicted[best]).expected);
    const lostMs = chosenPoint === points[best] ? 0 : Math.max(0, totalMs - preferredMs);
    this.#window.add(
      { ...chosenPoint, logMs: toLogMs(totalMs), isDeclined: declined !== undefined },
      explorationBudget * (totalMs - lostMs) - lostMs,
    );
    const fallback = declined && findPoint(assignment);
    if (fallback) this.#window.add({ ...fallback, logMs: toLogMs(ms) }, 0);
    this.counts.explored += Number(chosenPoint !== points[best]);
    this.counts.lostMs += lostMs;
    const countSinceFirstTraining = ++this.counts.observed - minObservations;
    if (countSinceFirstTraining >= 0 && countSinceFirstTraining % retrainEvery === 0) this.#retrain();
  }

  #getCandidates(profile: QueryProfile, engines: EngineChoice): PlanCandidates {
    const points = createPlanPoints(profile, this.#estimatePlans(profile, engines), engines);
    const predicted = points.map(this.#model);
    return { points, predicted, best: predicted.indexOf(Math.min(...predicted)) };
  }

  /** Index of the plan with the lowest optimistic estimate, among those whose expected loss fits the budget. */
  #chooseWithExploration({ points, predicted, best }: PlanCandidates): number {
    const estimates = points.map((point, index) => this.#window.estimateLatency(point, predicted[index]));
    // Exploration pays off only for recurring queries, so optimism grows with the count of similar past runs.
    const optimism = Math.log((1 + (estimates[best].runs / RECURRENCE_SCALE) ** 2) / UNTRIED_PLAN_PENALTY);
    const optimisticEstimates = estimates.map(
      ({ expected, uncertainty }) => expected - optimism * uncertainty,
    );
    const preferredMs = Math.exp(estimates[best].expected);
    let chosenIndex = best;
    estimates.forEach(({ expected, uncertainty }, index) => {
      // With no budget left, only a plan that is already known to be faster may replace the preferred plan.
      const isAffordable =
        this.#window.creditMs > 0
          ? Math.exp(expected) <= preferredMs + this.#window.creditMs
          : uncertainty < 0.5 && expected < estimates[best].expected;
      if (isAffordable && optimisticEstimates[index] < optimisticEstimates[chosenIndex]) chosenIndex = index;
    });
    return chosenIndex;
  }

  /** Replaces the model atomically, unless the new one is worse on holdout trials that neither was trained on. */
  #retrain(): void {
    const holdoutTrials: Trial[] = [];
    const trainingTrials: Trial[] = [];
    for (const { trial, age } of this.#window.listCurrentTrials()) {
      if (trial.isDeclined) continue;
      (age < this.#settings.retrainEvery && age % HOLDOUT_INTERVAL === 0
        ? holdoutTrials
        : trainingTrials
      ).push(trial);
    }
    const candidate = fitCorrection(trainingTrials);
    this.counts.trained++;
    if (!(computeSquaredError(candidate, holdoutTrials) <= computeSquaredError(this.#model, holdoutTrials)))
      return;
    this.#model = candidate;
    this.counts.replaced++;
  }
}
