import type { FromSchema } from 'json-schema-to-ts';
import { groupBy } from '../../../common/group-by.ts';
import type { DatasetInfo, RunRecord } from '../../measure/record.ts';
import { decideSplits, TRAINED_STRATEGY_SETTING } from '../cross-validation/decisions.ts';
import { createGroupedFolds, FOLDS_SETTING, type Split } from '../cross-validation/splits.ts';
import { reportProgress, type Study } from '../study.ts';
import { createScaleSection, type ScalePoint } from './section.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    strategy: {
      ...TRAINED_STRATEGY_SETTING,
      description: 'The strategy that is trained at the smallest scale and tested at the others.',
      default: 'learned_xgb',
    },
    folds: FOLDS_SETTING,
  },
} as const;

/** Measures how times, memory and decisions change with size, for each dataset that has several scales. */
export const scaleStudy: Study<FromSchema<typeof SETTINGS>, ScalePoint[]> = {
  settings: SETTINGS,

  async collect(context, { strategy, folds }): Promise<ScalePoint[]> {
    const { run } = context;
    const { seed, strategies } = run.info.manifest;
    const names = new Set([...strategies.map(({ name }) => name), strategy]);
    const points: ScalePoint[] = [];
    for (const family of findScaledFamilies(run)) {
      const datasetNames = family.map(({ name }) => name);
      const observations = run.observations.filter(({ dataset }) => datasetNames.includes(dataset));
      // One set of folds serves every scale, so a template is held out of all sizes together.
      const splits = createGroupedFolds(observations, { folds, repeats: 1, seed });
      const createScaleSplits = (trainDataset: string, testDataset: string): Split[] =>
        splits.map(({ train, test }) => ({
          train: train.filter(({ dataset }) => dataset === trainDataset),
          test: test.filter(({ dataset }) => dataset === testDataset),
        }));
      for (const dataset of datasetNames) {
        await reportProgress(context, `routing ${dataset}`);
        const heldOut = [...names].map((name) => ({
          strategy: name,
          repeats: [decideSplits(run, name, createScaleSplits(dataset, dataset))],
        }));
        // Reuse the decisions at the smallest scale: timing them again would report two different regrets.
        const [sameScaleDecisions] = heldOut[[...names].indexOf(strategy)].repeats;
        const trainedSmall =
          dataset === datasetNames[0]
            ? sameScaleDecisions
            : decideSplits(run, strategy, createScaleSplits(datasetNames[0], dataset));
        points.push({ dataset, smallest: datasetNames[0], heldOut, trainedSmall });
      }
    }
    return points;
  },

  present: createScaleSection,
};

/** Dataset families measured at two or more scales, each sorted by ascending scale. */
function findScaledFamilies({ info, observations }: RunRecord): DatasetInfo[][] {
  const measuredNames = new Set(observations.map(({ dataset }) => dataset));
  const scaledDatasets = info.datasets.filter(
    ({ name, scale }) => scale !== undefined && measuredNames.has(name),
  );
  return [...groupBy(scaledDatasets, ({ family }) => family).values()]
    .filter((family) => family.length > 1)
    .map((family) => family.toSorted((left, right) => Number(left.scale) - Number(right.scale)));
}
