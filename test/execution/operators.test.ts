import assert from 'node:assert/strict';
import fc from 'fast-check';
import { executeOperator } from '../../harness/execution/operators.ts';
import { getInputs, listNodes } from '../../harness/plan/walk.ts';
import { assertAnswer } from '../engines/suite/answers.ts';
import { buildPlan } from '../engines/suite/build-query.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { openFixture } from '../engines/suite/fixture.ts';
import { createQueryArbitrary } from '../engines/suite/random-queries.ts';

describe('in-process operators', () => {
  const reference = new EngineUnderTest('reference', openFixture);

  it('match the reference engine on the nodes of random plans', async () => {
    const supportedKinds = new Set(['filter', 'project', 'aggregate', 'sort', 'union']);
    const testedKinds = new Set<string>();
    const property = fc.asyncProperty(createQueryArbitrary(reference.dataset), async (query) => {
      for (const node of listNodes(await buildPlan(query, reference.dataset))) {
        if (!supportedKinds.has(node.kind)) continue;
        const inputs = await Promise.all(getInputs(node).map((input) => reference.runPlan(input)));
        assertAnswer(executeOperator(node, inputs), await reference.runPlan(node), node);
        testedKinds.add(node.kind);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 150, endOnFailure: true });
    assert.deepEqual(testedKinds, supportedKinds);
  });
});
