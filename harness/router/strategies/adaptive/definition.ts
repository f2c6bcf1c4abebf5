import type { FromSchema } from 'json-schema-to-ts';
import {
  COST_SETTINGS,
  type CostParameters,
  learnedCost,
  scaleCostTimes,
} from '../learned-cost/definition.ts';
import { resolveSettings } from '../settings.ts';
import type { StrategyDefinition } from '../strategy.ts';
import { ONLINE_SETTINGS, OnlineRouter, type OnlineSettings } from './online-router.ts';
import { createPlanEstimator } from './plan-estimator.ts';

const SETTINGS = {
  ...ONLINE_SETTINGS,
  properties: {
    ...ONLINE_SETTINGS.properties,
    start: {
      ...COST_SETTINGS,
      description: 'The settings of the learned_cost model that it starts from.',
      default: {},
      // Lower `caution`: online learning corrects errors, and a high value would delay a switch to a faster engine.
      properties: {
        ...COST_SETTINGS.properties,
        caution: { ...COST_SETTINGS.properties.caution, default: 0.1 },
      },
    },
  },
} as const;

export interface AdaptiveParameters {
  readonly online: OnlineSettings;
  readonly start: CostParameters;
}

export function createOnlineRouter({ online, start }: AdaptiveParameters): OnlineRouter {
  return new OnlineRouter(createPlanEstimator(start), online);
}

/** Starts from the `learned_cost` model, and corrects it online. */
export const adaptive: StrategyDefinition<AdaptiveParameters> = {
  settings: SETTINGS,
  learnsOnline: true,
  parameters: {
    type: 'object',
    required: ['online', 'start'],
    properties: { online: ONLINE_SETTINGS, start: learnedCost.parameters },
  },
  train(observations, options): AdaptiveParameters {
    const { start: settings, ...online } = resolveSettings<FromSchema<typeof SETTINGS>>(SETTINGS, options);
    return { online, start: learnedCost.train?.(observations, { ...options, settings }) as CostParameters };
  },
  scaleTimes: ({ online, start }, getFactor) => ({ online, start: scaleCostTimes(start, getFactor) }),
  create: createOnlineRouter,
};
