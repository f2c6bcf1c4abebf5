import assert from 'node:assert/strict';
import fc from 'fast-check';
import { createGroupedFolds, type Split } from '../../harness/bench/studies/cross-validation/splits.ts';
import {
  createTransferSplits,
  splitTarget,
} from '../../harness/bench/studies/cross-validation/transfer-splits.ts';
import { createSeededRandom } from '../../harness/common/random.ts';
import type { Observation } from '../../harness/router/observation.ts';
import { createSyntheticObservation } from '../router/observations.ts';

const PROPERTY_OPTIONS = { seed: 1, numRuns: 100 };

/** Each template's shape and number of queries. */
const templatesArbitrary = fc.array(fc.tuple(fc.nat(11), fc.integer({ min: 1, max: 4 })), {
  minLength: 1,
  maxLength: 25,
});

function createWorkload(
  dataset: string,
  templateSpecs: readonly (readonly [number, number])[],
): Observation[] {
  return templateSpecs.flatMap(([shape, count], template) =>
    Array.from({ length: count }, (_, query) => ({
      ...createSyntheticObservation(`t${template}`, [], `${dataset}-${template}-${query}`),
      dataset,
      shape: `s${shape}`,
    })),
  );
}

const getSortedQueryIds = (observations: readonly Observation[]) =>
  observations.map(({ queryId }) => queryId).sort();

function assertDisjointShapes({ train, test }: Split) {
  const shapes = new Set(test.map(({ shape }) => shape));
  assert.deepEqual(getSortedQueryIds(train.filter(({ shape }) => shapes.has(shape))), []);
}

describe('splits', () => {
  const createDistinctShapes = (count: number) =>
    Array.from({ length: count }, (_, shape) => [shape, 2] as const);

  it('tests every query once a repeat, and never a shape that any dataset trained on', () => {
    fc.assert(
      fc.property(
        templatesArbitrary,
        templatesArbitrary,
        fc.integer({ min: 2, max: 6 }),
        (left, right, folds) => {
          const observations = [...createWorkload('a', left), ...createWorkload('b', right)];
          const splits = createGroupedFolds(observations, { folds, repeats: 2, seed: 1 });
          for (const split of splits) {
            assertDisjointShapes(split);
            assert.deepEqual(
              getSortedQueryIds([...split.train, ...split.test]),
              getSortedQueryIds(observations),
            );
          }
          assert.deepEqual(
            getSortedQueryIds(splits.filter(({ repeat }) => repeat === 1).flatMap(({ test }) => test)),
            getSortedQueryIds(observations),
          );
        },
      ),
      PROPERTY_OPTIONS,
    );
  });

  it('depends on the seed and the repeat, and not on the order of the queries', () => {
    const observations = createWorkload('a', createDistinctShapes(20));
    const getTestFolds = (queries: Observation[], seed: number) =>
      createGroupedFolds(queries, { folds: 5, repeats: 2, seed }).map(({ test }) => getSortedQueryIds(test));
    assert.deepEqual(getTestFolds(observations.toReversed(), 1), getTestFolds(observations, 1));
    assert.notDeepEqual(getTestFolds(observations, 2), getTestFolds(observations, 1));
    assert.notDeepEqual(getTestFolds(observations, 1).slice(0, 5), getTestFolds(observations, 1).slice(5));
  });

  it("adds a fifth of the target's templates and scores the others", () => {
    const { added, scored } = splitTarget(
      createWorkload('a', createDistinctShapes(20)),
      0.2,
      createSeededRandom(1),
    );
    assert.deepEqual([new Set(added.map(({ template }) => template)).size, scored.length], [4, 16]);
  });

  it('tests each remaining target query once, with no shape in the source or added queries', () => {
    fc.assert(
      fc.property(templatesArbitrary, templatesArbitrary, (left, right) => {
        const target = createWorkload('b', right);
        const { added, scored } = splitTarget(target, 0.2, createSeededRandom(1));
        const splits = createTransferSplits(createWorkload('a', left), scored);
        for (const { train, test } of splits) assertDisjointShapes({ train: [...train, ...added], test });
        assert.ok(scored.length > 0);
        assert.deepEqual(
          getSortedQueryIds([...added, ...splits.flatMap(({ test }) => test)]),
          getSortedQueryIds(target),
        );
      }),
      PROPERTY_OPTIONS,
    );
  });

  it('trains on most of a source that has all the shapes of the target', () => {
    const { scored } = splitTarget(createWorkload('b', createDistinctShapes(20)), 0.2, createSeededRandom(1));
    for (const { train } of createTransferSplits(createWorkload('a', createDistinctShapes(20)), scored))
      assert.ok(train.length > 20);
  });
});
