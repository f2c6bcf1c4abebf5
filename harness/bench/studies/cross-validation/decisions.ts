import { median } from 'simple-statistics';
import { createStrategy, type Model, trainModel } from '../../../router/model.ts';
import type { Observation } from '../../../router/observation.ts';
import type { Assignment, EngineChoice } from '../../../router/profile.ts';
import { BUILT_IN_REGISTRY } from '../../../router/registry.ts';
import type { Strategy, TrainingOptions } from '../../../router/strategies/strategy.ts';
import type { RunRecord } from '../../measure/record.ts';
import { createGroupedFolds, type Split } from './splits.ts';

const TIMED_PASS_COUNT = 3;

export const TRAINED_STRATEGY_SETTING = {
  description: 'The strategy that is trained and tested.',
  type: 'string',
  enum: BUILT_IN_REGISTRY.listTrainedStrategies(),
} as const;

/** A strategy's engine assignment for one query, and the time taken to compute it. */
export interface QueryDecision {
  readonly dataset: string;
  readonly queryId: string;
  readonly assignment: Assignment;
  readonly decisionMs: number;
}

/** Trains with the manifest's engines, seed and settings for that strategy. */
export function trainRunModel(
  { info: { manifest }, registry }: RunRecord,
  name: string,
  observations: readonly Observation[],
  options: Partial<TrainingOptions> = {},
): Model {
  const { sql, graph } = manifest.engines;
  const settings = manifest.strategies.find((strategy) => strategy.name === name)?.settings;
  return trainModel(
    name,
    observations,
    {
      engines: { sql, graph },
      seed: manifest.seed,
      settings,
      ...options,
    },
    registry,
  );
}

export function trainStrategy(...trainingArguments: Parameters<typeof trainRunModel>): Strategy {
  return createStrategy(trainRunModel(...trainingArguments), trainingArguments[0].registry);
}

/** The first pass decides and warms up. The time is the median of further passes over all the queries. */
export function decideQueries(
  strategy: Strategy,
  observations: readonly Observation[],
  engines: EngineChoice,
): QueryDecision[] {
  const assignments = observations.map(({ profile }) => [...strategy.decide(profile, engines).assignment]);
  const passes = Array.from({ length: TIMED_PASS_COUNT }, () =>
    observations.map(({ profile }) => {
      const startMs = performance.now();
      strategy.decide(profile, engines);
      return performance.now() - startMs;
    }),
  );
  return observations.map(({ dataset, queryId }, index) => ({
    dataset,
    queryId,
    assignment: assignments[index],
    decisionMs: median(passes.map((pass) => pass[index])),
  }));
}

/** Decisions on the test queries of all `splits`. Empty if the strategy needs training and a `train` set is empty. */
export function decideSplits(run: RunRecord, name: string, splits: readonly Split[]): QueryDecision[] {
  const { registry = BUILT_IN_REGISTRY } = run;
  if (registry.getStrategy(name).train && splits.some(({ train }) => train.length === 0)) return [];
  const { engines } = run.info.manifest;
  return splits.flatMap(({ train, test }) => decideQueries(trainStrategy(run, name, train), test, engines));
}

const crossValidationCache = new WeakMap<readonly Observation[], Map<string, QueryDecision[]>>();

/** One repeat of cross-validation. Cached per run, so that all studies report the same decisions. */
export function crossValidate(run: RunRecord, name: string, folds: number, repeat: number): QueryDecision[] {
  const decisionsByKey = crossValidationCache.get(run.observations) ?? new Map<string, QueryDecision[]>();
  crossValidationCache.set(run.observations, decisionsByKey);
  const key = `${name} ${folds} ${repeat}`;
  if (!decisionsByKey.has(key)) {
    const splits = createGroupedFolds(run.observations, {
      folds,
      repeats: repeat + 1,
      seed: run.info.manifest.seed,
    });
    decisionsByKey.set(
      key,
      decideSplits(
        run,
        name,
        splits.filter((split) => split.repeat === repeat),
      ),
    );
  }
  return decisionsByKey.get(key) as QueryDecision[];
}
