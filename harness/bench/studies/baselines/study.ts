import type { FromSchema } from 'json-schema-to-ts';
import { shuffle } from 'simple-statistics';
import { formatCountWithNoun } from '../../../common/format-count.ts';
import { createSeededRandom, type Random } from '../../../common/random.ts';
import type { Observation } from '../../../router/observation.ts';
import type { RunRecord } from '../../measure/record.ts';
import { formatConjunctionList, formatNumber } from '../../report/format.ts';
import type { Section } from '../../report/section.ts';
import { serializeFeatureVectors } from '../common-sections/labels.ts';
import { crossValidate, decideSplits, type QueryDecision } from '../cross-validation/decisions.ts';
import { createGroupedFolds, FOLDS_SETTING, REPEATS_SETTING } from '../cross-validation/splits.ts';
import {
  computeStrategyScore,
  computeStrategyScores,
  type HeldOutDecisions,
} from '../scoring/strategy-scores.ts';
import { reportProgress, type Study } from '../study.ts';
import { createBaselineFigures } from './figures.ts';
import { createBaselineFindings } from './findings.ts';
import { computeRanking, createBaselineHeadlines, createBaselineTables } from './tables.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    folds: FOLDS_SETTING,
    repeats: REPEATS_SETTING,
    control: {
      description: 'The classifier that is also trained on shuffled labels.',
      enum: ['logreg', 'learned_dt', 'learned_xgb'],
      default: 'learned_xgb',
    },
  },
} as const;

type Settings = FromSchema<typeof SETTINGS>;

export interface BaselineData {
  readonly heldOut: readonly HeldOutDecisions[];
  /** The control's decisions on the first repeat's folds, with the true labels and with shuffled ones. */
  readonly control: {
    readonly trained: readonly QueryDecision[];
    readonly shuffled: readonly QueryDecision[];
  };
}

/** Cross-validates every strategy of the manifest by template, and compares it with the oracle. */
export const baselinesStudy: Study<Settings, BaselineData> = {
  settings: SETTINGS,

  async collect(context, { folds, repeats, control }): Promise<BaselineData> {
    const { run } = context;
    const { strategies, seed } = run.info.manifest;
    const heldOut: HeldOutDecisions[] = [];
    for (const { name } of strategies) {
      await reportProgress(context, `cross-validating ${name}`);
      const decisions = Array.from({ length: repeats }, (_, repeat) =>
        crossValidate(run, name, folds, repeat),
      );
      heldOut.push({ strategy: name, repeats: decisions });
    }
    const random = createSeededRandom(seed, 'control');
    const splits = createGroupedFolds(run.observations, { folds, repeats: 1, seed });
    const shuffledSplits = splits.map(({ train, test }) => ({ train: shuffleLabels(train, random), test }));
    const trueLabelDecisions = crossValidate(run, control, folds, 0);
    return {
      heldOut,
      control: { trained: trueLabelDecisions, shuffled: decideSplits(run, control, shuffledSplits) },
    };
  },

  present({ heldOut, control }, run, settings): Section {
    const title = 'Strategies';
    if (run.observations.length === 0) return { title, notes: ['No query has a confirmed answer.'] };
    const ranking = computeRanking(computeStrategyScores(run, heldOut), run.info.manifest.seed);
    const controls = [
      computeStrategyScore(run, { strategy: 'true', repeats: [control.trained] }),
      computeStrategyScore(run, { strategy: 'shuffled', repeats: [control.shuffled] }),
    ].filter(({ outcomes }) => outcomes.length > 0);
    const untrainedStrategies = heldOut
      .filter(({ repeats }) => repeats[0].length === 0)
      .map(({ strategy }) => strategy);
    const omissionNote = `All the templates have one shape, so nothing can be held out. Left out: ${formatConjunctionList(untrainedStrategies)}.`;
    return {
      title,
      findings: createBaselineFindings(ranking, run),
      notes: [formatMethodNote(run, settings), ...(untrainedStrategies.length > 0 ? [omissionNote] : [])],
      figures: createBaselineFigures(ranking),
      tables: createBaselineTables(ranking, { name: settings.control, standings: controls }, run),
      headlines: createBaselineHeadlines(ranking),
    };
  },
};

/** Permutes the labels and timings among the labeled fragments, so that features no longer predict them. */
function shuffleLabels(observations: readonly Observation[], random: Random): Observation[] {
  const labeledFragments = observations.flatMap(({ fragments }) => fragments.filter(({ label }) => label));
  const shuffledFragments = shuffle(labeledFragments, random);
  let nextIndex = 0;
  return observations.map((observation) => ({
    ...observation,
    fragments: observation.fragments.map((fragment) =>
      fragment.label ? shuffledFragments[nextIndex++] : fragment,
    ),
  }));
}

function formatMethodNote({ observations, info }: RunRecord, { folds, repeats }: Settings): string {
  const splits = createGroupedFolds(observations, { folds, repeats: 1, seed: info.manifest.seed });
  const isInTraining = splits.flatMap(({ train, test }) => {
    const trainingVectors = new Set(serializeFeatureVectors(train));
    return serializeFeatureVectors(test).map((vector) => trainingVectors.has(vector));
  });
  const overlapPercentage = formatNumber(
    isInTraining.filter(Boolean).length / isInTraining.length,
    'percent',
  );
  return (
    `Cross-validation in ${formatCountWithNoun(splits.length, 'fold')}, with ${formatCountWithNoun(repeats, 'repeat')}. No test template, and no ` +
    'template of the same shape, is in training, tuning or history. Different templates can still share a simple ' +
    `fragment: ${overlapPercentage} of the labelled test fragments have a feature vector that is also in training. ` +
    "A query's time is the measured time of the chosen plan plus that of the decision. The oracle chooses on one half " +
    'of the samples and is scored on the other, so a regret can be slightly below zero. Intervals are 95% bootstrap ' +
    'intervals over templates.'
  );
}
