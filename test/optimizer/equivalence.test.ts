import assert from 'node:assert/strict';
import { createSeededRandom } from '../../harness/common/random.ts';
import { getColumnNames } from '../../harness/common/values.ts';
import { applyRule, OPTIMIZER_RULES, selectRules } from '../../harness/optimizer/optimize.ts';
import type { PlanNode } from '../../harness/plan/nodes.ts';
import { formatPlan } from '../../harness/plan/print.ts';
import { isOrdered, listNodes } from '../../harness/plan/walk.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { listRows, openOptimizerFixture, pickItem, SEED, scaleStatistics } from './fixture.ts';
import { RandomPlans } from './random-plans.ts';

const PLAN_COUNT = Number(process.env.HIFUN_TEST_QUERIES ?? 400);

/** Checks the schema invariants that `reference` does not depend on, and other engines do. */
function assertWellFormed(plan: PlanNode) {
  for (const node of listNodes(plan)) {
    const names = getColumnNames(node.schema);
    assert.ok(
      names.length > 0 && new Set(names).size === names.length,
      `columns of a ${node.kind}: ${names}`,
    );
    if (node.kind === 'sort')
      assert.deepEqual(node.keys.map(({ column }) => column).sort(), names.toSorted());
    if (node.kind === 'join') {
      const inputNames = getColumnNames([...node.left.schema, ...node.right.schema]);
      assert.equal(new Set(inputNames).size, inputNames.length);
      const sharedLength = node.joinType === 'mark' ? names.length - 1 : names.length;
      assert.deepEqual(names.slice(0, sharedLength), inputNames.slice(0, sharedLength));
    }
    if (node.kind === 'filter' || node.kind === 'sort')
      assert.deepEqual(names, getColumnNames(node.input.schema));
    if (node.kind === 'union')
      for (const input of node.inputs) assert.deepEqual(getColumnNames(input.schema), names);
  }
}

describe('the optimizer', () => {
  const reference = new EngineUnderTest('reference', openOptimizerFixture);

  it('preserves the answer of a random plan after each rule, whatever the statistics', async () => {
    const effectiveRules = new Set<string>();
    for (let index = 0; index < PLAN_COUNT; index++) {
      const random = createSeededRandom(SEED, index);
      const dataset = scaleStatistics(reference.dataset, () => pickItem(random, [1, 100, 10_000, 1e6]));
      let plan = new RandomPlans(random, dataset).createQuery();
      const [expected, wasOrdered] = [await reference.runPlan(plan), isOrdered(plan)];
      const isMutable = random() < 0.1;
      for (const rule of selectRules(plan)) {
        const { name } = rule;
        const before = formatPlan(plan).join('\n');
        let after = '';
        try {
          plan = applyRule(rule, plan, { dataset, isMutable });
          after = formatPlan(plan).join('\n');
          if (after === before) continue;
          effectiveRules.add(name);
          assertWellFormed(plan);
          assert.equal(isOrdered(plan), wasOrdered);
          assert.deepEqual(
            listRows(await reference.runPlan(plan), wasOrdered),
            listRows(expected, wasOrdered),
          );
        } catch (error) {
          throw new Error(`${name} changed plan ${index} from\n${before}\nto\n${after}`, { cause: error });
        }
      }
    }
    assert.deepEqual(effectiveRules, new Set(OPTIMIZER_RULES.map(({ name }) => name)));
  });
});
