import type { FromSchema } from 'json-schema-to-ts';
import { shuffle } from 'simple-statistics';
import { createSeededRandom } from '../../../common/random.ts';
import type { Observation } from '../../observation.ts';
import { FEATURES } from '../../profile.ts';
import { createFragmentStrategy } from '../fixed-rules.ts';
import { resolveSettings } from '../settings.ts';
import type { StrategyDefinition, TrainingOptions } from '../strategy.ts';
import { CONDITION, type Condition, prefersGraph } from './rule.ts';
import { createRuleScorer, type RuleScore } from './scorer.ts';

const VALUES = { type: 'array', maxItems: 32, items: { type: 'number', minimum: 0 } } as const;

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    degrees: { ...VALUES, default: [2, 5, 10, 20] },
    hops: { ...VALUES, default: [1, 2, 3, 4] },
    selectivities: { ...VALUES, default: [0.001, 0.01, 0.05, 0.1] },
    quantiles: {
      description: 'How many more thresholds each grid takes from the training data.',
      type: 'integer',
      minimum: 0,
      maximum: 32,
      default: 10,
    },
    validationShare: { type: 'number', exclusiveMinimum: 0, exclusiveMaximum: 1, default: 0.2 },
    objective: {
      description: 'Tunes for just one of these.',
      enum: ['both', 'f1', 'regret'],
      default: 'both',
    },
    tuneOn: {
      description:
        'The rows on which the final thresholds are chosen: all training rows, or the validation split alone.',
      enum: ['all', 'validation'],
      default: 'all',
    },
  },
} as const;

const PARAMETERS = {
  type: 'object',
  additionalProperties: false,
  required: ['conditions'],
  properties: { conditions: { type: 'array', items: CONDITION }, tunedFor: { enum: ['f1', 'regret'] } },
} as const;

type Settings = FromSchema<typeof SETTINGS>;
type Objective = 'f1' | 'regret';
type Rule = Condition[];

/** Negative if the left is better. Each objective breaks its ties by the other. */
const COMPARATORS: Record<Objective, (left: RuleScore, right: RuleScore) => number> = {
  f1: (left, right) => right.f1 - left.f1 || left.totalMs - right.totalMs,
  regret: (left, right) => left.totalMs - right.totalMs || right.f1 - left.f1,
};

/** The primary baseline: a traversal goes to the graph engine if degree, hops and selectivity each pass a threshold. */
export const threshold: StrategyDefinition<FromSchema<typeof PARAMETERS>> = {
  settings: SETTINGS,
  parameters: PARAMETERS,

  train(observations, options): FromSchema<typeof PARAMETERS> {
    const settings = resolveSettings<Settings>(SETTINGS, options);
    const rules = enumerateRules(observations, settings, options);
    const createTuner = (rows: readonly Observation[]): ((objective: Objective) => Rule) => {
      const scores = rules.map(createRuleScorer(rows, options.engines));
      return (objective) =>
        rules[
          scores.reduce(
            (best, score, index) => (COMPARATORS[objective](score, scores[best]) < 0 ? index : best),
            0,
          )
        ];
    };
    const { rest, validation } = splitForValidation(observations, settings.validationShare, options.seed);
    const chooseObjective = (): Objective => {
      const tune = createTuner(rest);
      const validate = createRuleScorer(validation, options.engines);
      return COMPARATORS.regret(validate(tune('f1')), validate(tune('regret'))) < 0 ? 'f1' : 'regret';
    };
    const tunedFor = settings.objective === 'both' ? chooseObjective() : settings.objective;
    return {
      conditions: createTuner(settings.tuneOn === 'all' ? observations : validation)(tunedFor),
      tunedFor,
    };
  },

  create: ({ conditions }) => createFragmentStrategy((features) => prefersGraph(conditions, features)),
};

/** Every combination of thresholds and directions, simplest first, as the first of equal rules is kept. */
function enumerateRules(
  observations: readonly Observation[],
  settings: Settings,
  { features = FEATURES }: TrainingOptions,
): Rule[] {
  const traversals = observations
    .flatMap(({ profile }) => profile)
    .filter((fragment) => fragment.features.has_traversal > 0);
  const grids = {
    avg_degree: settings.degrees,
    max_hops: settings.hops,
    selectivity: settings.selectivities,
  };
  let rules: Rule[] = [[]];
  for (const feature of CONDITION.properties.feature.enum.filter((name) => features.includes(name))) {
    const observedValues = traversals.map((fragment) => fragment.features[feature]);
    const values = new Set([...grids[feature], ...computeCutPoints(observedValues, settings.quantiles)]);
    const conditions = [...values].flatMap((value) =>
      CONDITION.properties.comparison.enum.map((comparison) => ({ feature, comparison, value })),
    );
    rules = rules.flatMap((rule) => [rule, ...conditions.map((condition) => [...rule, condition])]);
  }
  // No selectivity is negative: this rule is for a graph engine that never wins.
  rules.push([{ feature: 'selectivity', comparison: '<=', value: -1 }]);
  return rules.sort((left, right) => left.length - right.length);
}

/** Returns `count` midpoints between adjacent distinct `values`, evenly spaced by rank. */
function computeCutPoints(values: readonly number[], count: number): number[] {
  const distinctValues = [...new Set(values)].sort((left, right) => left - right);
  if (distinctValues.length < 2) return [];
  return Array.from({ length: count }, (_, step) => {
    const lowerIndex = Math.floor(((step + 0.5) / count) * (distinctValues.length - 1));
    return (distinctValues[lowerIndex] + distinctValues[lowerIndex + 1]) / 2;
  });
}

/** Puts all observations of a shape in the same split. With only one shape, both splits contain all observations. */
function splitForValidation(
  observations: readonly Observation[],
  fraction: number,
  seed: number,
): Record<'rest' | 'validation', readonly Observation[]> {
  const shapes = shuffle(
    [...new Set(observations.map(({ shape }) => shape))].sort(),
    createSeededRandom(seed, 'threshold'),
  );
  if (shapes.length < 2) return { rest: observations, validation: observations };
  const validationShapes = new Set(
    shapes.slice(0, Math.min(Math.ceil(fraction * shapes.length), shapes.length - 1)),
  );
  return {
    rest: observations.filter(({ shape }) => !validationShapes.has(shape)),
    validation: observations.filter(({ shape }) => validationShapes.has(shape)),
  };
}
