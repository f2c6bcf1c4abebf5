import assert from 'node:assert/strict';
import { optimize } from '../../harness/optimizer/optimize.ts';
import { collectReferencedColumns } from '../../harness/plan/expression.ts';
import { listNodes } from '../../harness/plan/walk.ts';
import { assertAnswer } from '../engines/suite/answers.ts';
import { buildPlan, filter, join, type Step } from '../engines/suite/build-query.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { openFixture } from '../engines/suite/fixture.ts';

describe('a disjunction over both sides of a join', () => {
  const reference = new EngineUnderTest('reference', openFixture);
  const KEYS = ['id', 'author'];
  const CROSS_SIDE_PREDICATE = '(age < 30 AND price > 5) OR (age > 40 AND price IS NULL)';

  /** Also checks the optimized plan's result. */
  const getColumnsFilteredBeforeJoin = async (query: Step) => {
    const plan = await buildPlan(query, reference.dataset);
    const optimizedPlan = optimize(plan, reference.dataset);
    assertAnswer(await reference.runPlan(optimizedPlan), await reference.runPlan(plan), plan);
    return listNodes(optimizedPlan).flatMap((node) =>
      node.kind === 'filter' && node.input.kind === 'scan'
        ? [...collectReferencedColumns(node.predicate)]
        : [],
    );
  };

  const expected = {
    INNER: ['age', 'price'],
    SEMI: ['age', 'price'],
    LEFT: ['price'],
    ANTI: ['price'],
    RIGHT: ['age'],
    FULL: [],
  };
  for (const [type, columns] of Object.entries(expected)) {
    it(`filters the sides of a ${type} join that need a match`, async () =>
      assert.deepEqual(
        await getColumnsFilteredBeforeJoin(join('person', type, 'post', KEYS, CROSS_SIDE_PREDICATE)),
        columns,
      ));
  }

  it('does so from above an inner join, and not from above an outer one', async () => {
    assert.deepEqual(
      await getColumnsFilteredBeforeJoin(filter(join('person', 'INNER', 'post', KEYS), CROSS_SIDE_PREDICATE)),
      ['age', 'price'],
    );
    assert.deepEqual(
      await getColumnsFilteredBeforeJoin(filter(join('person', 'LEFT', 'post', KEYS), CROSS_SIDE_PREDICATE)),
      [],
    );
  });

  it('does not push a predicate that could overflow', async () => {
    const query = join(
      'person',
      'ANTI',
      'post',
      KEYS,
      '(age < 30 AND price * age * age > 5) OR (age > 40 AND price > 1)',
    );
    assert.deepEqual(await getColumnsFilteredBeforeJoin(query), []);
  });

  it('derives no filter for a side that one branch omits', async () => {
    const query = join('person', 'INNER', 'post', KEYS, '(age < 30 AND price > 5) OR age > 40');
    assert.deepEqual(await getColumnsFilteredBeforeJoin(query), ['age']);
  });
});
