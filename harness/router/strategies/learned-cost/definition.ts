import type { FromSchema } from 'json-schema-to-ts';
import { BOOSTER_SCHEMA } from '../../../learn/booster-schema.ts';
import type { EngineChoice, QueryProfile } from '../../profile.ts';
import { resolveSettings } from '../settings.ts';
import type { Attribution, Decision, Strategy, StrategyDefinition } from '../strategy.ts';
import { findCheapestAssignment } from './assignment-search.ts';
import {
  EngineModel,
  type EngineParameters,
  MIN_TRAINING_ROWS,
  scaleEngineTimes,
  trainEngineModel,
} from './engine-model.ts';
import { groupFragments } from './groups.ts';
import { MAX_FRAGMENTS, PlanCosts } from './plan-costs.ts';
import { createTrainingRows } from './training-rows.ts';
import { MIN_WORK_KIND_COUNT, WORK_KINDS } from './work.ts';

export const COST_SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    trees: { type: 'integer', minimum: 0, maximum: 5000, default: 60 },
    depth: { type: 'integer', minimum: 1, maximum: 12, default: 4 },
    rate: { type: 'number', exclusiveMinimum: 0, maximum: 1, default: 0.1 },
    caution: {
      description:
        "The share of its typical error by which another engine must beat the SQL engine's prediction",
      type: 'number',
      minimum: 0,
      default: 0.4,
    },
  },
} as const;

const NUMBER_ARRAY = { type: 'array', items: { type: 'number' } } as const;
const WORK_VECTOR = { ...NUMBER_ARRAY, minItems: MIN_WORK_KIND_COUNT, maxItems: WORK_KINDS.length } as const;

const ENGINE_PARAMETERS = {
  type: 'object',
  required: ['prices', 'correction', 'handOverPrices', 'spread', 'largest', 'runsWithoutTraversal'],
  properties: {
    prices: WORK_VECTOR,
    correction: BOOSTER_SCHEMA,
    handOverPrices: NUMBER_ARRAY,
    spread: { type: 'number' },
    largest: WORK_VECTOR,
  },
} as const;

const PARAMETERS = {
  type: 'object',
  required: ['caution', 'engines'],
  properties: {
    caution: { type: 'number' },
    engines: {
      type: 'object',
      additionalProperties: {
        ...ENGINE_PARAMETERS,
        properties: { ...ENGINE_PARAMETERS.properties, withEstimate: ENGINE_PARAMETERS },
      },
    },
  },
} as const;

export interface CostParameters {
  readonly caution: number;
  readonly engines: Readonly<Record<string, EngineParameters>>;
}

/** Predicts the cost of each statement and exchange on each engine, and chooses the cheapest whole plan. */
export const learnedCost: StrategyDefinition<CostParameters> = {
  settings: COST_SETTINGS,
  parameters: PARAMETERS,
  train(observations, options): CostParameters {
    const { caution, ...settings } = resolveSettings<FromSchema<typeof COST_SETTINGS>>(
      COST_SETTINGS,
      options,
    );
    const rows = observations.flatMap(createTrainingRows);
    const engines = [options.engines.sql, ...options.engines.graph].flatMap((engine) => {
      const engineRows = rows.filter((row) => row.engine === engine);
      return engineRows.length < MIN_TRAINING_ROWS ? [] : [[engine, trainEngineModel(engineRows, settings)]];
    });
    return { caution, engines: Object.fromEntries(engines) };
  },
  scaleTimes: scaleCostTimes,
  create: (parameters) => new LearnedCost(parameters),
};

export function scaleCostTimes(
  { caution, engines }: CostParameters,
  getFactor: (engine: string) => number,
): CostParameters {
  const entries = Object.entries(engines).map(([engine, parameters]) => [
    engine,
    scaleEngineTimes(parameters, getFactor(engine)),
  ]);
  return { caution, engines: Object.fromEntries(entries) };
}

class LearnedCost implements Strategy {
  readonly #caution: number;
  readonly #models: ReadonlyMap<string, EngineModel>;

  constructor({ caution, engines }: CostParameters) {
    this.#caution = caution;
    this.#models = new Map(
      Object.entries(engines).map(([engine, parameters]) => [engine, new EngineModel(parameters)]),
    );
  }

  decide(profile: QueryProfile, engines: EngineChoice): Decision {
    const costs = this.#createPlanCosts(profile, engines);
    if (!costs) return { assignment: profile.map(() => engines.sql) };
    const assignment = costs.normalizeAssignment(
      findCheapestAssignment(costs.getEngineOptions(), (candidate) =>
        costs.computeTotal(costs.normalizeAssignment(candidate), 'cost'),
      ),
    );
    return {
      assignment,
      predictedMs: costs.computeTotal(assignment, 'ms'),
      alternative: costs.findAlternative(assignment),
    };
  }

  /** For each fragment, the predicted time of the statement that it is part of. */
  attribute(profile: QueryProfile, engines: EngineChoice): Attribution[] {
    const costs = this.#createPlanCosts(profile, engines);
    if (!costs) return [];
    const attributions = new Array<Attribution>(profile.length);
    for (const group of groupFragments(profile, this.decide(profile, engines).assignment)) {
      const work = costs.getGroupWork(group);
      const attribution = (this.#models.get(group.engine) as EngineModel).selectModel(work).attribute(work);
      for (const member of group.members) attributions[member] = attribution;
    }
    return attributions;
  }

  #createPlanCosts(profile: QueryProfile, { sql, graph }: EngineChoice): PlanCosts | undefined {
    if (!this.#models.has(sql) || profile.length > MAX_FRAGMENTS) return undefined;
    return new PlanCosts(
      profile,
      [sql, ...graph.filter((engine) => this.#models.has(engine))],
      this.#models,
      this.#caution,
    );
  }
}
