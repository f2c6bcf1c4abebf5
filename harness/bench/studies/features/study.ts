import type { FromSchema } from 'json-schema-to-ts';
import {
  computeCorrelationMatrix,
  computeVarianceInflation,
  selectCollinearFeaturesToDrop,
} from '../../../learn/collinearity.ts';
import { fillHeldOutHistory } from '../../../router/history.ts';
import { BASE_FEATURES, FEATURES, type FeatureName, FRONTIER_FEATURES } from '../../../router/profile.ts';
import { TRAINED_STRATEGY_SETTING, trainStrategy } from '../cross-validation/decisions.ts';
import { createGroupedFolds, FOLDS_SETTING, REPEATS_SETTING } from '../cross-validation/splits.ts';
import { computeOutcome, computeTemplateTotals, type ScoreTotals } from '../scoring/outcomes.ts';
import { reportProgress, type Study } from '../study.ts';
import { type Ablation, createFeaturesSection, type FeatureAnalysis } from './section.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    // The cost models use work estimates, not a feature list, so they do not support ablation.
    strategy: {
      ...TRAINED_STRATEGY_SETTING,
      enum: ['threshold', 'logreg', 'learned_dt', 'learned_xgb'],
      default: 'learned_xgb',
    },
    folds: FOLDS_SETTING,
    repeats: { ...REPEATS_SETTING, default: 1 },
    maxInflation: {
      description: 'Removals are suggested until no variance inflation factor is above this.',
      type: 'number',
      exclusiveMinimum: 1,
      default: 10,
    },
  },
} as const;

/** Each feature is in exactly one. */
export const FEATURE_GROUPS: Readonly<Record<string, readonly FeatureName[]>> = {
  // Operation counts, plan depth, and the presence and hop count of a traversal.
  structure: [...BASE_FEATURES.slice(0, 8), 'num_projected_columns', 'num_tables_joined'],
  cardinality: ['input_cardinality_log', 'output_cardinality_log', 'selectivity', 'join_fanout'],
  degree: ['avg_degree', 'max_degree', 'degree_skew'],
  cost: ['has_index', 'estimated_shuffle_bytes_log', 'estimated_traversal_ops'],
  history: ['hist_avg_runtime_ms', 'hist_runtime_variance'],
  frontier: FRONTIER_FEATURES,
};

/** Measures feature collinearity, and the effect on routing of ablating each feature or group. */
export const featuresStudy: Study<FromSchema<typeof SETTINGS>, FeatureAnalysis> = {
  settings: SETTINGS,

  async collect(context, { strategy, folds, repeats, maxInflation }): Promise<FeatureAnalysis> {
    const { run } = context;
    const { engines, seed } = run.info.manifest;
    const fragments = fillHeldOutHistory(run.observations).flatMap(({ profile }) => profile);
    const correlation = computeCorrelationMatrix(
      fragments.map((fragment) => FEATURES.map((name) => fragment.features[name])),
    );
    const inflation = computeVarianceInflation(correlation);
    const removals = selectCollinearFeaturesToDrop(correlation, maxInflation).map((index) => FEATURES[index]);

    const splits = createGroupedFolds(run.observations, { folds, repeats, seed });
    const crossValidateWithout = (removed: readonly FeatureName[]): ScoreTotals[] => {
      const remainingFeatures = FEATURES.filter((name) => !removed.includes(name));
      const outcomes = splits.flatMap(({ train, test }) => {
        const trainedStrategy = trainStrategy(run, strategy, train, { features: remainingFeatures });
        return test.map((query) =>
          computeOutcome(
            query,
            { ...trainedStrategy.decide(query.profile, engines), decisionMs: 0 },
            engines,
          ),
        );
      });
      return computeTemplateTotals(outcomes, repeats);
    };
    const nonConstantFeatures = FEATURES.filter((_, index) => inflation[index]?.kind !== 'constant');
    const plannedAblations: Omit<Ablation, 'templates'>[] = [
      { kind: 'none', name: 'nothing', removed: [] },
      { kind: 'suggested', name: 'suggested removals', removed: removals },
      ...Object.entries(FEATURE_GROUPS).map(([name, removed]) => ({ kind: 'group' as const, name, removed })),
      ...nonConstantFeatures.map((name) => ({ kind: 'feature' as const, name, removed: [name] })),
    ];
    const canValidate = splits.length > 0 && splits.every(({ train }) => train.length > 0);
    const ablations: Ablation[] = [];
    for (const ablation of canValidate ? plannedAblations : []) {
      await reportProgress(context, `training without ${ablation.name}`);
      ablations.push({ ...ablation, templates: crossValidateWithout(ablation.removed) });
    }
    const nullableCorrelation = correlation.map((row) =>
      row.map((value) => (Number.isNaN(value) ? null : value)),
    );
    return { fragments: fragments.length, correlation: nullableCorrelation, inflation, removals, ablations };
  },

  present: createFeaturesSection,
};
