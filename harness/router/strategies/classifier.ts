import type { Row, Samples } from '../../learn/samples.ts';
import type { ShapValues } from '../../learn/tree-shap.ts';
import type { Observation } from '../observation.ts';
import { FEATURES, type FeatureName } from '../profile.ts';
import { createAttribution, createRowReader } from './feature-rows.ts';
import { createFragmentStrategy } from './fixed-rules.ts';
import type { Strategy, TrainingOptions } from './strategy.ts';

export const LOG_ODDS = 'log-odds of GRAPH';

export const WEIGHTING = {
  description: 'What a training row counts for: 1, or the logarithm of how much faster its winner was.',
  enum: ['equal', 'speed-up'],
  default: 'equal',
} as const;

export const FEATURE_LIST = { type: 'array', items: { enum: FEATURES } } as const;

/** A model of the label. It chooses GRAPH when its output is above `boundary`. */
export interface Classifier {
  readonly features: readonly string[];
  readonly unit: string;
  readonly boundary: number;
  output(row: Row): number;
  shap(row: Row): ShapValues;
}

/** Training samples from the fragments labeled SQL (target 0) or GRAPH (target 1). The mean weight is 1. */
export function createLabeledSamples(
  observations: readonly Observation[],
  { engines, features = FEATURES }: TrainingOptions,
  weighting: (typeof WEIGHTING.enum)[number],
): Samples & { readonly features: readonly FeatureName[] } {
  const readRow = createRowReader(features);
  const labeledRows = observations.flatMap(({ profile, fragments }) =>
    fragments.flatMap(({ label, timings }, index) => {
      if (label !== 'SQL' && label !== 'GRAPH') return [];
      const weight =
        weighting === 'equal'
          ? 1
          : Math.abs(Math.log(timings[engines.sql].ms / timings[engines.graph[0]].ms));
      return [{ row: readRow(profile[index].features).slice(), target: Number(label === 'GRAPH'), weight }];
    }),
  );
  const meanWeight = labeledRows.reduce((sum, { weight }) => sum + weight, 0) / labeledRows.length;
  return {
    features,
    rows: labeledRows.map(({ row }) => row),
    targets: labeledRows.map(({ target }) => target),
    weights: labeledRows.map(({ weight }) => weight / meanWeight),
  };
}

export function createClassifierStrategy({
  features: names,
  unit,
  boundary,
  output,
  shap,
}: Classifier): Strategy {
  const readRow = createRowReader(names);
  return {
    ...createFragmentStrategy((features) => output(readRow(features)) > boundary),
    attribute: (profile) =>
      profile.map(({ features }) => createAttribution(unit, names, shap(readRow(features)))),
  };
}
