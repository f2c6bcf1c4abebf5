import type { FromSchema } from 'json-schema-to-ts';
import { groupBy } from '../../../common/group-by.ts';
import { createSeededRandom } from '../../../common/random.ts';
import type { Observation } from '../../../router/observation.ts';
import type { Strategy } from '../../../router/strategies/strategy.ts';
import type { RunRecord } from '../../measure/record.ts';
import {
  decideQueries,
  type QueryDecision,
  TRAINED_STRATEGY_SETTING,
  trainStrategy,
} from '../cross-validation/decisions.ts';
import { excludeTestShapes, getDatasetFamily, REPEATS_SETTING } from '../cross-validation/splits.ts';
import { createTransferSplits, splitTarget, type TargetSplit } from '../cross-validation/transfer-splits.ts';
import { getQueryKey } from '../scoring/outcomes.ts';
import { reportProgress, type Study } from '../study.ts';
import { createCrossDatasetSection, type TransferResult } from './section.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    strategy: { ...TRAINED_STRATEGY_SETTING, default: 'learned_xgb' },
    fineTuneShare: {
      description: "The fraction of the target's templates that is added to training. The rest is scored.",
      type: 'number',
      exclusiveMinimum: 0,
      exclusiveMaximum: 1,
      default: 0.2,
    },
    repeats: { ...REPEATS_SETTING, default: 3 },
  },
} as const;

type Settings = FromSchema<typeof SETTINGS>;

/** Trains on each dataset and tests on each, before and after some of the target's templates are added. */
export const crossDatasetStudy: Study<Settings, TransferResult[]> = {
  settings: SETTINGS,

  async collect(context, { strategy, fineTuneShare, repeats }): Promise<TransferResult[]> {
    const { run } = context;
    const datasets = groupBy(run.observations, getDatasetFamily);
    const transfers: TransferResult[] = [];
    for (const [train, source] of datasets) {
      const trainer = createCachingTrainer(run, strategy);
      for (const [test, target] of datasets) {
        await reportProgress(context, `training on ${train}, testing on ${test}`);
        const results = Array.from({ length: repeats }, (_, repeat) => {
          const random = createSeededRandom(run.info.manifest.seed, 'target', test, repeat);
          return evaluateTransfer(run, source, splitTarget(target, fineTuneShare, random), trainer);
        });
        const [base, fineTuned] = [
          results.flatMap((result) => result.base),
          results.flatMap((result) => result.fineTuned),
        ];
        transfers.push({ train, test, base, fineTuned });
      }
    }
    return transfers;
  },

  present: createCrossDatasetSection,
};

type Trainer = (observations: readonly Observation[]) => Strategy;

/** Returns a trainer that caches one strategy per distinct list of training queries. */
function createCachingTrainer(run: RunRecord, name: string): Trainer {
  const strategyCache = new Map<string, Strategy>();
  return (observations) => {
    const key = observations.map(getQueryKey).join();
    if (!strategyCache.has(key)) strategyCache.set(key, trainStrategy(run, name, observations));
    return strategyCache.get(key) as Strategy;
  };
}

/** Decides `scored` with the base and the fine-tuned model. The base model never trains on `added`. */
function evaluateTransfer(
  run: RunRecord,
  source: readonly Observation[],
  { added, scored }: TargetSplit,
  trainer: Trainer,
): Pick<TransferResult, 'base' | 'fineTuned'> {
  const { engines } = run.info.manifest;
  const [base, fineTuned]: QueryDecision[][] = [[], []];
  const addedQueries = new Set(added);
  const withoutAdded = source.filter((query) => !addedQueries.has(query));
  for (const { train, test } of createTransferSplits(withoutAdded, scored)) {
    if (train.length === 0) continue;
    base.push(...decideQueries(trainer(train), test, engines));
    fineTuned.push(...decideQueries(trainer([...train, ...excludeTestShapes(added, test)]), test, engines));
  }
  return { base, fineTuned };
}
