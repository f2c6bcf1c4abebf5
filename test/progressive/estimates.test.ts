import assert from 'node:assert/strict';
import { checkIntervals } from '../../harness/bench/studies/progressive/accuracy.ts';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { queriesOf } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import type { Interval } from '../../harness/modes/progressive/jackknife.ts';
import { progressiveAnswers } from '../../harness/modes/progressive/progressive.ts';
import type { Snapshot } from '../../harness/modes/progressive/snapshot.ts';
import { aggregate, buildQuery, filter, join, map, sort } from '../engines/suite/build-query.ts';
import { collectSnapshots, getSalesDescriptor } from './support.ts';

const TRIAL_COUNT = Number(process.env.HIFUN_TEST_TRIALS ?? 3);

describe('progressive estimates on sorted, skewed data', () => {
  let dataset: Dataset;
  before(async () => {
    dataset = await openDataset(await getSalesDescriptor());
  });
  const createTotalsQuery = (key: string, column: string) =>
    aggregate('sale', [key], ['SUM', column, 'total'], ['AVG', column, 'mean'], ['COUNT', '*', 'sales']);
  const byDay = createTotalsQuery('day', 'amount');
  const bySeason = createTotalsQuery('season', 'amount');
  const visits = aggregate(
    join('customer', 'LEFT', 'sale', ['id', 'customer']),
    ['id'],
    ['COUNT', 'day', 'visits'],
  );
  const fractionsQuery = map(join(byDay, 'CROSS', aggregate(byDay, [], ['SUM', 'total', 'whole'])), {
    compute: { share: '100 * total / whole' },
    fields: ['day', 'share'],
  });
  const cases = {
    'groups that are runs of the file': { query: byDay },
    'rare groups': { query: createTotalsQuery('shop', 'amount') },
    'a long-tailed measure': {
      query: aggregate(
        map('sale', { compute: { part: 'day % 20' } }),
        ['part'],
        ['SUM', 'claim'],
        ['AVG', 'claim'],
      ),
    },
    'a join': {
      query: aggregate(
        join('sale', 'INNER', 'customer', ['customer', 'id']),
        ['segment', 'season'],
        ['SUM', 'amount'],
      ),
    },
    'an aggregate of an aggregate': { query: aggregate(visits, ['visits'], ['COUNT', '*']) },
    'a distinct count of keys': {
      query: aggregate('sale', ['season'], ['COUNT_DISTINCT', 'customer'], ['COUNT', '*']),
    },
    'shares of a total': { query: fractionsQuery },
    'the groups that look largest': {
      query: sort(byDay, [{ column: 'sales', direction: 'DESC' }], 5),
      truth: byDay,
    },
  };
  for (const [title, { query, ...rest }] of Object.entries(cases)) {
    it(`have intervals that cover for ${title}`, async () => {
      const expected = (
        await collectSnapshots('truth' in rest ? rest.truth : query, dataset, { partitions: 6 })
      ).at(-1) as Snapshot;
      const intervalChecks = [];
      for (let seed = 1; seed <= TRIAL_COUNT; seed++) {
        for (const snapshot of await collectSnapshots(query, dataset, { seed, partitions: 6 })) {
          intervalChecks.push(...checkIntervals(snapshot, expected.rows));
        }
      }
      const coverage = intervalChecks.filter(({ covers }) => covers).length / intervalChecks.length;
      if (process.env.HIFUN_TEST_TRIALS) console.log(`${coverage.toFixed(3)} of ${intervalChecks.length}`);
      assert.ok(
        intervalChecks.length >= 50 && coverage >= 0.9,
        `${coverage} of ${intervalChecks.length} intervals cover`,
      );
    });
  }

  it('come eleven times, tighten, and reuse the shuffled copy', async () => {
    const first = await collectSnapshots(bySeason, dataset, { seed: 99 });
    const second = await collectSnapshots(sort(bySeason, ['season']), dataset, { seed: 99 });
    assert.equal(second.length, 11);
    assert.ok(first[0].stageMs.shuffle > 0 && second[0].stageMs.shuffle === 0);
    assert.deepEqual(second[4].rows.map((row) => row[1]).sort(), first[4].rows.map((row) => row[1]).sort());
    const [early, late] = [second[0], second[6]].map(({ relativeError }) => relativeError as number);
    assert.ok(late > 0 && late < early / 5, `${early} fell to ${late}`);
  });

  it('come at doubling fractions where each must merge many groups', async () => {
    const snapshots = await collectSnapshots(
      aggregate(map('sale', { compute: { card: 'customer * day' } }), ['card'], ['COUNT', '*']),
      dataset,
    );
    assert.deepEqual(
      snapshots.map(({ progress }) => 1 / progress),
      [512, 256, 128, 64, 32, 16, 8, 4, 2, 1],
    );
  });

  it('stop at the first snapshot that meets `until`', async () => {
    const snapshots = await collectSnapshots(bySeason, dataset, { until: 0.05 });
    const meetsBound = snapshots.map(({ relativeError }) => relativeError !== null && relativeError <= 0.05);
    assert.equal(meetsBound.indexOf(true), snapshots.length - 1);
    assert.ok((snapshots.at(-1) as Snapshot).progress < 0.5);
  });

  it('give extremes and several distinct counts no interval, and so do not stop early', async () => {
    const query = aggregate(
      'sale',
      [],
      ['MAX', 'amount'],
      ['COUNT_DISTINCT', 'customer'],
      ['COUNT_DISTINCT', 'day'],
    );
    const snapshots = await collectSnapshots(query, dataset, { until: 0.5 });
    assert.equal(snapshots.at(-1)?.progress, 1);
    assert.ok(snapshots.every(({ intervals }) => intervals[0].every((interval) => interval === null)));
    assert.match(snapshots[0].note as string, /no honest interval exists for "MAX_amount", /);
    const [, customers, days] = snapshots[5].rows[0] as number[];
    assert.ok(Math.abs(customers / 20000 - 1) < 0.2 && days === 200, `${customers} customers, ${days} days`);
  });

  it('count the distinct values of a column whose few values hold most rows', async () => {
    const snapshots = await collectSnapshots(aggregate('sale', [], ['COUNT_DISTINCT', 'product']), dataset);
    const [[expected]] = (snapshots.at(-1) as Snapshot).rows as number[][];
    const [low, high] = snapshots[3].intervals[0][0] as Interval;
    assert.ok(
      low < expected && expected < high && high < 1.5 * low,
      `${expected} is not well within ${[low, high]}`,
    );
  });

  it('do not scale the extreme rows that are read first into a distinct count', async () => {
    const query = aggregate('sale', [], ['MAX', 'claim'], ['COUNT_DISTINCT', 'claim']);
    const snapshots = await collectSnapshots(query, dataset, { partitions: 2 });
    const [estimate, expected] = snapshots.map(({ rows }) => rows[0][1] as number);
    assert.ok(Math.abs(estimate / expected - 1) < 0.25, `${estimate} for ${expected}`);
  });

  it('do not overestimate small groups', async () => {
    const ranking = sort(
      aggregate(map('sale', { compute: { card: 'customer + 1' } }), ['card'], ['COUNT', '*', 'sales']),
      [{ column: 'sales', direction: 'DESC' }],
      1,
    );
    const largest = (await collectSnapshots(ranking, dataset)).map(({ rows }) => rows[0][1] as number);
    assert.ok(Math.max(...largest) < 3 * (largest.at(-1) as number), `${largest}`);
  });

  it('give a quotient an interval that is wide only if its divisor comes near zero', async () => {
    const createSum = (expression: string) => ({ func: 'SUM', expression, alias: expression });
    const query = aggregate(
      'sale',
      [],
      createSum('1 / (customer + 0.01)'),
      createSum('customer / (day + 50)'),
    );
    const snapshots = await collectSnapshots(query, dataset);
    const [exactValues] = (snapshots.at(-1) as Snapshot).rows as number[][];
    const [heavyTailedWidth, boundedWidth] = (snapshots[2].intervals[0] as Interval[]).map(
      ([low, high], index) => {
        assert.ok(low < exactValues[index] && exactValues[index] < high);
        return (high - low) / exactValues[index];
      },
    );
    assert.ok(
      heavyTailedWidth > 1 && boundedWidth < 0.1,
      `relative widths ${heavyTailedWidth} and ${boundedWidth}`,
    );
  });

  it('give no interval to the group that equals the largest estimate', async () => {
    const maxTotal = aggregate(byDay, [], ['MAX', 'total', 'most']);
    const [first, ...rest] = await collectSnapshots(
      join(byDay, 'SEMI', maxTotal, ['total', 'most']),
      dataset,
    );
    assert.match(first.note as string, /no honest interval exists for "total"/);
    assert.ok(rest.every(({ intervals }) => intervals.flat().every((interval) => interval === null)));
  });

  it('give no interval to a sum whose few rows have not been seen', async () => {
    const rare = { func: 'SUM', expression: 'CASE WHEN shop > 50000 THEN 1 ELSE 0 END', alias: 'rare' };
    for (const { intervals } of await collectSnapshots(aggregate('sale', [], rare), dataset))
      assert.deepEqual(intervals, [[null]]);
  });

  it('count as a miss in a row that the answer lacks', () => {
    const snapshot = { columns: ['key', 'total'], estimated: ['total'], rows: [['a', 5]] };
    const intervalChecks = checkIntervals({ ...snapshot, intervals: [[null, [4, 6]]] }, [['b', 5]]);
    assert.deepEqual(intervalChecks, [{ column: 'total', covers: false }]);
  });

  it('say so where a query cannot be estimated', async () => {
    const [only, ...others] = await collectSnapshots(filter('sale', 'shop > 50000'), dataset);
    assert.deepEqual([only.progress, others.length], [1, 0]);
    assert.match(only.note as string, /cannot be estimated, as it has no aggregate/);
  });

  it('end with the reason of an abort', async () => {
    const controller = new AbortController();
    const [query] = await queriesOf(buildQuery(bySeason));
    const snapshots = progressiveAnswers(dataset, query, { signal: controller.signal });
    await snapshots.next();
    controller.abort(new Error('enough'));
    await assert.rejects(snapshots.next(), /enough/);
  });

  it('refuse settings out of range', async () => {
    await assert.rejects(collectSnapshots(bySeason, dataset, { partitions: 101 }), /from 2 to 100/);
    await assert.rejects(collectSnapshots(bySeason, dataset, { until: 5 }), /between 0 and 1/);
  });
});
