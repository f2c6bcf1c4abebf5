import type { FromSchema } from 'json-schema-to-ts';
import type { Features } from '../../profile.ts';

export const CONDITION = {
  type: 'object',
  additionalProperties: false,
  required: ['feature', 'comparison', 'value'],
  properties: {
    feature: { enum: ['avg_degree', 'max_hops', 'selectivity'] },
    comparison: { enum: ['>=', '<='] },
    value: { type: 'number' },
  },
} as const;

export type Condition = FromSchema<typeof CONDITION>;

export function matchesCondition({ feature, comparison, value }: Condition, features: Features): boolean {
  return comparison === '>=' ? features[feature] >= value : features[feature] <= value;
}

/** A feature without a condition is unconstrained. */
export function prefersGraph(conditions: readonly Condition[], features: Features): boolean {
  return features.has_traversal > 0 && conditions.every((condition) => matchesCondition(condition, features));
}
