import assert from 'node:assert/strict';
import fc from 'fast-check';
import { queriesOf } from '../../harness/frontend/query.ts';
import { watch } from '../../harness/modes/continuous/open-watcher.ts';
import { listNodes } from '../../harness/plan/walk.ts';
import { assertAnswer } from './suite/answers.ts';
import { buildPlan } from './suite/build-query.ts';
import { openEdgeCaseFixture } from './suite/edge-case-fixture.ts';
import { ignoreOverflow, ignoreRangeError } from './suite/edge-case-suite.ts';
import { EngineUnderTest } from './suite/engine-under-test.ts';
import { createQueryArbitrary } from './suite/random-queries.ts';

describe('continuous mode on edge cases', () => {
  const seed = Number(process.env.HIFUN_TEST_SEED ?? 1);
  const numRuns = Number(process.env.HIFUN_TEST_QUERIES ?? 60);
  const reference = new EngineUnderTest('reference', async () => (await openEdgeCaseFixture(seed)).dataset);

  it('equals the reference on random queries', async () => {
    const { dataset, profile } = await openEdgeCaseFixture(seed);
    let checkedCount = 0;
    const property = fc.asyncProperty(createQueryArbitrary(dataset, profile), async (query) => {
      const plan = await buildPlan(query, dataset).catch(ignoreRangeError);
      if (!plan || listNodes(plan).some(({ kind }) => kind === 'sort')) return;
      const expected = await reference.runPlan(plan).catch(ignoreOverflow);
      if (!expected) return;
      const watcher = await watch(dataset, await queriesOf(query));
      const [snapshot] = watcher.snapshot();
      await watcher.close();
      assertAnswer(snapshot, expected, plan);
      checkedCount++;
    });
    await fc.assert(property, { seed, numRuns, endOnFailure: true });
    assert.ok(checkedCount > numRuns / 2, `only ${checkedCount} queries were checked`);
  });
});
