import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { Snapshot } from '../../harness/modes/progressive/snapshot.ts';
import { assertAnswer } from '../engines/suite/answers.ts';
import {
  aggregate,
  buildPlan,
  filter,
  join,
  pick,
  type Step,
  sort,
  union,
} from '../engines/suite/build-query.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { openFixture } from '../engines/suite/fixture.ts';
import { createQueryArbitrary } from '../engines/suite/random-queries.ts';
import { collectSnapshots } from './support.ts';

const QUERY_COUNT = Number(process.env.HIFUN_TEST_QUERIES ?? 60);

describe('the last progressive snapshot', () => {
  const reference = new EngineUnderTest('reference', openFixture);
  const assertExactAnswer = async (query: Step | object) => {
    const plan = await buildPlan(query, reference.dataset);
    const snapshots = await collectSnapshots(query, reference.dataset, { partitions: 3 });
    const last = snapshots.at(-1) as Snapshot;
    assert.equal(last.progress, 1);
    assert.ok(last.intervals.flat().every((interval) => interval === null));
    assertAnswer(last.batch, await reference.runPlan(plan), plan);
    return snapshots.length;
  };

  it('is the batch answer to random queries', async function () {
    this.timeout(QUERY_COUNT * 3000);
    let partitionedCount = 0;
    const queries = createQueryArbitrary(reference.dataset).filter((query) =>
      fc.stringify(query).includes('AGGREGATE'),
    );
    const property = fc.asyncProperty(queries, async (query) => {
      if ((await assertExactAnswer(query)) > 1) partitionedCount++;
    });
    await fc.assert(property, { seed: 8, numRuns: QUERY_COUNT, endOnFailure: true });
    assert.ok(partitionedCount > QUERY_COUNT / 3, `only ${partitionedCount} queries ran in partitions`);
  });

  it('is exact for an expression that overflows 64 bits', async () => {
    await assertExactAnswer(
      aggregate('wide', [], { func: 'SUM', expression: 'n + 9223372036854775807', alias: 'total' }),
    );
  });

  const posts = aggregate('post', ['author'], ['COUNT', '*', 'posts'], ['SUM', 'price', 'spent']);
  const cities = aggregate(
    'person',
    ['city', 'active'],
    ['COUNT', 'age', 'known'],
    ['SUM', 'balance', 'held'],
  );
  const cases = {
    'sums beyond 64 bits': aggregate('wide', [], ['SUM', 'n'], ['SUM', 'amount'], ['MIN', 'n']),
    'several distinct counts beside sums': aggregate(
      'post',
      ['city'],
      ['COUNT_DISTINCT', 'author'],
      ['COUNT_DISTINCT', 'city'],
      ['AVG', 'price'],
    ),
    'a distinct count of the sampling unit': aggregate('many', [], ['COUNT_DISTINCT', 'n'], ['SUM', 'rest']),
    'distinct counts of the unit and of another column': aggregate(
      'many',
      [],
      ['COUNT_DISTINCT', 'n'],
      ['COUNT_DISTINCT', 'rest'],
    ),
    'an aggregate of no rows': aggregate(
      filter('person', 'age > 999'),
      [],
      ['COUNT', '*'],
      ['SUM', 'age'],
      ['AVG', 'age'],
    ),
    'an aggregate of an outer join to an aggregate': aggregate(
      join('person', 'LEFT', posts, ['id', 'author']),
      ['posts'],
      ['COUNT', '*'],
    ),
    'NULL keys under an anti join': aggregate(
      join('post', 'ANTI', 'person', ['author', 'id']),
      [],
      ['COUNT', '*'],
    ),
    'sums of sums and counts': aggregate(cities, ['city'], ['SUM', 'known'], ['SUM', 'held']),
    'a union': aggregate(union(pick('post', 'city'), [pick('person', 'city')]), ['city'], ['COUNT', '*']),
    'the order of a projected sort': pick(
      sort(aggregate('many', ['n'], ['SUM', 'rest', 'total']), ['total', 'n']),
      'n',
    ),
    'a filter on an average that is on its boundary': filter(
      aggregate('person', ['city'], ['AVG', 'balance', 'mean']),
      'mean = 5.3',
    ),
  };
  for (const [title, query] of Object.entries(cases)) {
    it(`is exact for ${title}`, async () => assert.equal(await assertExactAnswer(query), 3));
  }
});
