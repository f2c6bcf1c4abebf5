import type { Random } from '../../../common/random.ts';
import type { Observation } from '../../../router/observation.ts';
import {
  excludeTestShapes,
  getTemplateKey,
  partitionGroups,
  type Split,
  shuffleShapeGroups,
} from './splits.ts';

/** The approximate maximum fraction of source queries that one split excludes for sharing a shape with its test set. */
const MAX_WITHHELD_FRACTION = 0.45;

/** A target's queries, in whole shapes: those that are added to training, and those that are scored. */
export interface TargetSplit {
  readonly added: readonly Observation[];
  readonly scored: readonly (readonly Observation[])[];
}

/** Puts about `fraction` of the templates in `added`, in whole shapes: never all, and at least one if there are two. */
export function splitTarget(target: readonly Observation[], fraction: number, random: Random): TargetSplit {
  const countTemplates = (queries: readonly Observation[]): number =>
    new Set(queries.map(getTemplateKey)).size;
  const targetCount = fraction * countTemplates(target);
  const shapes = shuffleShapeGroups(target, random);
  const added: Observation[][] = [];
  for (const shape of shapes) {
    const isCloserToTarget = countTemplates(added.flat()) + countTemplates(shape) / 2 <= targetCount;
    if (isCloserToTarget && added.length < shapes.length - 1) added.push(shape);
  }
  if (added.length === 0 && shapes.length > 1) added.push(shapes[0]);
  return { added: added.flat(), scored: shapes.filter((shape) => !added.includes(shape)) };
}

/**
 * Splits that test each group of `scored` once, and train on `source` without the test shapes. If many shapes are
 * shared, the test set is partitioned, so that each split still trains on most of `source`.
 */
export function createTransferSplits(
  source: readonly Observation[],
  scored: readonly (readonly Observation[])[],
): Split[] {
  const shapes = new Set(source.map(({ shape }) => shape));
  const sharedShapeGroups = scored.filter(([{ shape }]) => shapes.has(shape));
  const withheldFraction = 1 - excludeTestShapes(source, sharedShapeGroups.flat()).length / source.length;
  const partitions = partitionGroups(sharedShapeGroups, Math.ceil(withheldFraction / MAX_WITHHELD_FRACTION));
  const targetOnlyQueries = scored.filter((group) => !sharedShapeGroups.includes(group)).flat();
  const [first = [], ...rest] = partitions;
  return [[...first, ...targetOnlyQueries], ...rest].map((test) => ({
    train: excludeTestShapes(source, test),
    test,
  }));
}
