import { shuffle } from 'simple-statistics';
import { groupBy } from '../../../common/group-by.ts';
import { createSeededRandom, type Random } from '../../../common/random.ts';
import type { Observation } from '../../../router/observation.ts';

export interface Split {
  readonly train: readonly Observation[];
  readonly test: readonly Observation[];
}

export interface FoldOptions {
  readonly folds: number;
  readonly repeats: number;
  readonly seed: number;
}

export const FOLDS_SETTING = {
  description: 'Parts into which the templates are cut. Each is tested on models trained on the others.',
  type: 'integer',
  minimum: 2,
  maximum: 100,
  default: 5,
} as const;

export const REPEATS_SETTING = {
  description: 'How often the split is drawn again.',
  type: 'integer',
  minimum: 1,
  maximum: 100,
  default: 2,
} as const;

/** A dataset's name without the `@SCALE` that a manifest's `scales` add. */
export function getDatasetFamily({ dataset }: Pick<Observation, 'dataset'>): string {
  return dataset.replace(/@[\d.e+-]+$/, '');
}

/** Omits the scale, so that a template measured at several scales counts as one sampling unit. */
export function getTemplateKey(query: Pick<Observation, 'dataset' | 'template'>): string {
  return JSON.stringify([getDatasetFamily(query), query.template]);
}

/** Groups queries by shape, which keeps templates whole, and shuffles the groups independently of input order. */
export function shuffleShapeGroups(observations: readonly Observation[], random: Random): Observation[][] {
  const groups = groupBy(observations, ({ shape }) => shape);
  return shuffle([...groups.keys()].sort(), random).map((shape) => groups.get(shape) as Observation[]);
}

/** Assigns whole `groups` greedily to at most `partitionCount` partitions of similar size. */
export function partitionGroups<Item>(
  groups: readonly (readonly Item[])[],
  partitionCount: number,
): Item[][] {
  const partitions = Array.from({ length: Math.min(partitionCount, groups.length) }, (): Item[] => []);
  for (const group of groups) {
    partitions
      .reduce((smallest, partition) => (partition.length < smallest.length ? partition : smallest))
      .push(...group);
  }
  return partitions;
}

/** The `candidates` whose shape is not in `test`. A template has one shape, so no test template remains. */
export function excludeTestShapes(
  candidates: readonly Observation[],
  test: readonly Observation[],
): Observation[] {
  const shapes = new Set(test.map(({ shape }) => shape));
  return candidates.filter(({ shape }) => !shapes.has(shape));
}

/** Grouped k-fold splits: each repeat tests every query once, and no shape is in both `train` and `test`. */
export function createGroupedFolds(
  observations: readonly Observation[],
  { folds, repeats, seed }: FoldOptions,
): (Split & { readonly repeat: number })[] {
  return Array.from({ length: repeats }, (_, repeat) => {
    const partitions = partitionGroups(
      shuffleShapeGroups(observations, createSeededRandom(seed, 'folds', repeat)),
      folds,
    );
    return partitions.map((test) => ({ train: excludeTestShapes(observations, test), test, repeat }));
  }).flat();
}
