import { type Booster, parseForest } from '../../../learn/booster.ts';
import { trainBooster } from '../../../learn/boosting.ts';
import { computeLinearCost, fitCostCoefficients } from '../../../learn/cost-coefficients.ts';
import { createPredictor } from '../../../learn/predictor.ts';
import { computeWeightedMean } from '../../../learn/samples.ts';
import { computeTreeShap } from '../../../learn/tree-shap.ts';
import type { Attribution } from '../strategy.ts';
import type { TrainingRow } from './training-rows.ts';
import {
  ENGINE_ESTIMATE_INDEX,
  ESTIMATE_MODEL_MASK,
  EXCHANGED_ROWS_INDEX,
  PRIOR_COST_COEFFICIENTS,
  PRIOR_EXCHANGE_COEFFICIENTS,
  TRAVERSALS_INDEX,
  WORK_KINDS,
} from './work.ts';

/** One engine's latency model: a linear cost model, times a correction factor learned by boosted trees. */
export interface EngineParameters {
  /** Cost coefficients: milliseconds per unit of each of `WORK_KINDS`. */
  readonly prices: readonly number[];
  readonly correction: Booster;
  /** Exchange cost coefficients: milliseconds per exchange, and per exchanged row. */
  readonly handOverPrices: readonly number[];
  /** Weighted RMS error of the linear model, in natural log space. */
  readonly spread: number;
  /** Maximum of each kind of work in the training data. */
  readonly largest: readonly number[];
  readonly runsWithoutTraversal: boolean;
  /** The model for statements that the engine's own cost model has estimated. */
  readonly withEstimate?: EngineParameters;
}

export interface CostSettings {
  readonly trees: number;
  readonly depth: number;
  readonly rate: number;
}

const MIN_MS = 0.005;
/** Regret is heavy-tailed, so it is clamped to keep a few rows from dominating the training weights. */
const REGRET_BOUNDS_MS = { min: 0.5, max: 50 };

/** A model needs this many measured statements. */
export const MIN_TRAINING_ROWS = 5;

export function trainEngineModel(rows: readonly TrainingRow[], settings: CostSettings): EngineParameters {
  const rowsWithoutEstimate = rows.map((row) => ({ ...row, work: row.work.with(ENGINE_ESTIMATE_INDEX, 0) }));
  const mask = WORK_KINDS.map((_, kind) => Number(kind !== ENGINE_ESTIMATE_INDEX));
  const parameters = fitParameters(rowsWithoutEstimate, settings, mask);
  const estimatedRows = rows.filter(({ work }) => work[ENGINE_ESTIMATE_INDEX] > 0);
  if (estimatedRows.length < MIN_TRAINING_ROWS) return parameters;
  return { ...parameters, withEstimate: fitParameters(estimatedRows, settings, ESTIMATE_MODEL_MASK) };
}

/** A kind of work whose entry in `mask` is 0 gets no cost coefficient, but the trees still read it. */
function fitParameters(
  trainingRows: readonly TrainingRow[],
  settings: CostSettings,
  mask: readonly number[],
): EngineParameters {
  const applyMask = (values: readonly number[]): number[] => values.map((value, kind) => value * mask[kind]);
  const rows = trainingRows.map(({ work }) => work);
  const logTimes = trainingRows.map(({ ms }) => Math.log(Math.max(ms, MIN_MS)));
  const lowerBounds = trainingRows.map(({ lowerBound }) => lowerBound);
  const rawWeights = trainingRows.map(({ regretMs }) =>
    Math.sqrt(Math.min(Math.max(regretMs, REGRET_BOUNDS_MS.min), REGRET_BOUNDS_MS.max)),
  );
  const meanWeight = rawWeights.reduce((total, weight) => total + weight, 0) / rawWeights.length;
  const weights = rawWeights.map((weight) => weight / meanWeight);

  const prices = applyMask(
    fitCostCoefficients(
      { rows: rows.map(applyMask), targets: logTimes, weights },
      PRIOR_COST_COEFFICIENTS,
      lowerBounds,
    ),
  );
  const targets = rows.map((work, index) => logTimes[index] - Math.log(computeLinearCost(prices, work)));
  const correction = trainBooster(
    { rows, targets, weights },
    {
      ...settings,
      objective: 'reg:squarederror',
      lambda: 5,
      minChildWeight: 6,
      featureNames: WORK_KINDS,
      lowerBounds,
    },
  );
  const exchanges = trainingRows.flatMap(({ handOver }) => handOver ?? []);
  return {
    prices,
    correction,
    handOverPrices:
      exchanges.length > 0
        ? fitCostCoefficients(
            {
              rows: exchanges.map((exchange) => [1, exchange.rows]),
              targets: exchanges.map(({ ms }) => Math.log(ms)),
            },
            PRIOR_EXCHANGE_COEFFICIENTS,
          )
        : [],
    spread: Math.sqrt(
      computeWeightedMean(
        targets.map((error) => error ** 2),
        weights,
      ),
    ),
    largest: WORK_KINDS.map((_, kind) => rows.reduce((max, work) => Math.max(max, work[kind]), 0)),
    runsWithoutTraversal: rows.some((work) => work[TRAVERSALS_INDEX] === 0),
  };
}

export function scaleEngineTimes(parameters: EngineParameters, factor: number): EngineParameters {
  const { prices, handOverPrices, withEstimate } = parameters;
  return {
    ...parameters,
    prices: prices.map((price) => price * factor),
    handOverPrices: handOverPrices.map((price) => price * factor),
    withEstimate: withEstimate && scaleEngineTimes(withEstimate, factor),
  };
}

/** Work above this multiple of the training maximum is out of the model's range. */
const MAX_EXTRAPOLATION_FACTOR = 100;

export class EngineModel {
  readonly parameters: EngineParameters;
  readonly #predictCorrection: (work: readonly number[]) => number;
  readonly #estimateModel?: EngineModel;

  constructor(parameters: EngineParameters) {
    this.#estimateModel = parameters.withEstimate && new EngineModel(parameters.withEstimate);
    this.parameters = parameters;
    this.#predictCorrection = createPredictor(parseForest(parameters.correction));
  }

  /** The model that applies to `work`, which depends on whether the engine has estimated it. */
  selectModel(work: readonly number[]): EngineModel {
    return (work[ENGINE_ESTIMATE_INDEX] > 0 && this.#estimateModel) || this;
  }

  /** Predicted time of the statement, including the exchange of its inputs. */
  predictMs(work: readonly number[]): number {
    const { prices, handOverPrices } = this.parameters;
    const exchangeMs =
      work[EXCHANGED_ROWS_INDEX] > 0 ? computeLinearCost(handOverPrices, [1, work[EXCHANGED_ROWS_INDEX]]) : 0;
    return computeLinearCost(prices, work) * Math.exp(this.#predictCorrection(work)) + exchangeMs;
  }

  isInTrainingRange(work: readonly number[]): boolean {
    const { largest, runsWithoutTraversal } = this.parameters;
    // An engine's own estimate holds at any size.
    if (largest[ENGINE_ESTIMATE_INDEX] > 0) return true;
    if (work[TRAVERSALS_INDEX] === 0 && !runsWithoutTraversal) return false;
    for (let kind = 0; kind < work.length; kind++) {
      if (largest[kind] > 0 && work[kind] > largest[kind] * MAX_EXTRAPOLATION_FACTOR) return false;
    }
    return true;
  }

  /** The trees' exact SHAP values, plus the linear model's log-ratio to an empty statement, apportioned by cost. */
  attribute(work: readonly number[]): Attribution {
    const { prices, correction } = this.parameters;
    const { baseline, values } = computeTreeShap(parseForest(correction), work);
    const total = computeLinearCost(prices, work);
    const [fixedMs] = prices;
    const contributionPerMs = total > fixedMs ? Math.log(total / fixedMs) / (total - fixedMs) : 0;
    const contributions = WORK_KINDS.slice(0, prices.length).map((name, kind) => [
      name,
      values[kind] + (kind > 0 ? prices[kind] * work[kind] * contributionPerMs : 0),
    ]);
    return {
      unit: 'ln ms',
      baseline: baseline + Math.log(fixedMs),
      contributions: Object.fromEntries(contributions),
    };
  }
}
