import type { FromSchema } from 'json-schema-to-ts';
import { groupBy } from '../../../common/group-by.ts';
import type { Observation } from '../../../router/observation.ts';
import { PRIMARY_BASELINE } from '../baselines/tables.ts';
import {
  decideQueries,
  decideSplits,
  TRAINED_STRATEGY_SETTING,
  trainStrategy,
} from '../cross-validation/decisions.ts';
import {
  createGroupedFolds,
  FOLDS_SETTING,
  getDatasetFamily,
  type Split,
} from '../cross-validation/splits.ts';
import { createTransferSplits } from '../cross-validation/transfer-splits.ts';
import { reportProgress, type Study } from '../study.ts';
import type { HoldoutScope, ScopeData, SpeedData } from './data.ts';
import { measureOverheads, type StrategyByQuery } from './overhead.ts';
import { createSpeedSection } from './section.ts';
import { measureBuilds, measureTraining } from './setup-costs.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    strategy: { ...TRAINED_STRATEGY_SETTING, default: 'learned_cost' },
    folds: FOLDS_SETTING,
    buildDataset: {
      description: 'The shipped dataset whose largest edge label the adjacency engine builds.',
      type: 'string',
      default: 'social',
    },
    buildScales: {
      description: 'The scales at which it does so.',
      type: 'array',
      items: { type: 'number', exclusiveMinimum: 0 },
      maxItems: 20,
      uniqueItems: true,
      default: [],
    },
  },
} as const;

/** Measures the speedup of routing over each single engine, and its overhead. */
export const speedStudy: Study<FromSchema<typeof SETTINGS>, SpeedData> = {
  settings: SETTINGS,

  async collect(context, { strategy, folds, buildDataset, buildScales }): Promise<SpeedData> {
    const { run } = context;
    const { engines, seed } = run.info.manifest;
    const splitsByScope: Record<HoldoutScope, readonly Split[]> = {
      templates: createGroupedFolds(run.observations, { folds, repeats: 1, seed }),
      dataset: createLeaveOneDatasetOutSplits(run.observations),
    };
    const scopes: ScopeData[] = [];
    for (const [scope, splits] of Object.entries(splitsByScope) as [HoldoutScope, Split[]][]) {
      if (splits.length === 0 || splits.some(({ train }) => train.length === 0)) continue;
      await reportProgress(context, `holding out each ${scope === 'dataset' ? 'dataset' : 'template'}`);
      const models = splits.map(({ train }) => trainStrategy(run, strategy, train));
      const strategyByQuery: StrategyByQuery = new Map(
        splits.flatMap(({ test }, splitIndex) =>
          test.map((observation) => [observation, models[splitIndex]]),
        ),
      );
      scopes.push({
        scope,
        routed: splits.flatMap(({ test }, splitIndex) => decideQueries(models[splitIndex], test, engines)),
        baseline: decideSplits(run, PRIMARY_BASELINE, splits),
        overheads: await measureOverheads(context, strategyByQuery),
      });
    }
    const training = scopes.length > 0 ? measureTraining(run, strategy) : null;
    return { scopes, training, builds: await measureBuilds(context, buildDataset, buildScales) };
  },

  present: createSpeedSection,
};

/** Holds out one dataset family at a time. Training also excludes the shapes of the test queries. */
function createLeaveOneDatasetOutSplits(observations: readonly Observation[]): Split[] {
  const targets = groupBy(observations, getDatasetFamily);
  if (targets.size < 2) return [];
  return [...targets].flatMap(([family, target]) => {
    const source = observations.filter((observation) => getDatasetFamily(observation) !== family);
    return createTransferSplits(source, [...groupBy(target, ({ shape }) => shape).values()]);
  });
}
