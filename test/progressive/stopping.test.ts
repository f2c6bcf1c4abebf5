import assert from 'node:assert/strict';
import fc from 'fast-check';
import { checkIntervals } from '../../harness/bench/studies/progressive/accuracy.ts';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { meetsErrorBound, type Snapshot } from '../../harness/modes/progressive/snapshot.ts';
import { isOrdered } from '../../harness/plan/walk.ts';
import {
  aggregate,
  buildPlan,
  filter,
  join,
  map,
  pick,
  type Source,
  type Step,
  sort,
  union,
} from '../engines/suite/build-query.ts';
import { computeActualError, openStoppingDataset } from './stopping-data.ts';
import { collectSnapshots } from './support.ts';

const QUERY_COUNT = Number(process.env.HIFUN_TEST_QUERIES ?? 40);
const SEED = Number(process.env.HIFUN_TEST_SEED ?? 1);
const MAX_ERROR = 0.05;

const aggregateValue = (source: Source, keys: string[], func: string, expression: string) =>
  aggregate(source, keys, { func, expression, alias: 'value' });
const sumAmount = (source: Source, ...keys: string[]) => aggregateValue(source, keys, 'SUM', 'amount');
const selectTop = (source: Source, limit?: number, direction = 'DESC') =>
  sort(source, [{ column: 'value', direction }], limit);
const compute = (source: Source, expressions: object) => map(source, { compute: expressions });
const joinAccounts = (joinType: string, accounts: Source = 'account') =>
  join('sale', joinType, accounts, ['account', 'account_id']);
const BULK_AMOUNT = "CASE WHEN kind = 'bulk' THEN amount * 10000 ELSE amount END";

describe('the stopping rule of `until`', () => {
  let dataset: Dataset;
  before(async () => {
    dataset = await openStoppingDataset();
  });

  /** Runs to the exact answer, and finds the snapshot at which `until: maxError` stops. */
  const runQuery = async (query: Step, maxError: number, seed = SEED) => {
    const snapshots = await collectSnapshots(query, dataset, { seed, partitions: 6 });
    const exact = snapshots.at(-1) as Snapshot;
    const stop = snapshots.find((snapshot) => meetsErrorBound(snapshot, maxError)) as Snapshot;
    const error = computeActualError(stop, exact, isOrdered(await buildPlan(query, dataset)));
    return { snapshots, exact, progress: stop.progress, error };
  };

  const hiddenTails = {
    'a CASE': aggregateValue('sale', [], 'AVG', BULK_AMOUNT),
    'a negative CASE': aggregateValue(
      'sale',
      [],
      'SUM',
      "CASE WHEN kind = 'bulk' THEN amount * -5000 ELSE amount END",
    ),
    'a small divisor': aggregateValue('sale', [], 'SUM', 'amount / divisor'),
    'a divisor that is a difference': aggregateValue('sale', [], 'AVG', 'amount / (divisor - 0.00002)'),
    'a lookup': aggregateValue(joinAccounts('INNER'), [], 'SUM', 'amount * factor'),
    'a lookup of a count': aggregateValue(
      join('sale', 'INNER', aggregate('payment', ['payer'], ['COUNT', '*', 'payments']), [
        'account',
        'payer',
      ]),
      [],
      'AVG',
      'payments',
    ),
    'a join with a skewed fan-out': sumAmount(join('sale', 'INNER', 'payment', ['account', 'payer'])),
    'a join to a large table with one repeated key': aggregate(
      join('sale', 'INNER', 'refund', ['id', 'refunded_id']),
      [],
      ['COUNT', '*'],
    ),
    'an inner aggregate': aggregateValue(
      aggregateValue('sale', ['basket'], 'MAX', BULK_AMOUNT),
      [],
      'AVG',
      'value',
    ),
    'a branch of a union': sumAmount(
      union(pick('sale', 'amount'), [
        map(filter('sale', "kind = 'bulk'"), { compute: { large: 'amount * 10000' }, fields: ['large'] }),
      ]),
    ),
    'a quotient of totals': map(
      aggregate('sale', [], { func: 'SUM', expression: BULK_AMOUNT, alias: 'charged' }, [
        'SUM',
        'cost',
        'spent',
      ]),
      { compute: { value: 'spent / charged' }, fields: ['value'] },
    ),
    'values that are constant in a sample': aggregateValue(
      'sale',
      [],
      'AVG',
      "CASE WHEN kind = 'bulk' THEN 10000 ELSE 1 END",
    ),
    'differences that cancel': aggregateValue('sale', [], 'SUM', 'amount - cost'),
  };
  for (const [title, query] of Object.entries(hiddenTails)) {
    it(`is not misled by ${title}, and neither are the intervals`, async () => {
      const { snapshots, exact, error } = await runQuery(query, MAX_ERROR);
      assert.ok(error <= MAX_ERROR, `the relative error is ${error}`);
      // The first three snapshots have read at most 1/4, and so have missed most of the tail.
      const intervalChecks = snapshots
        .slice(0, 3)
        .flatMap((snapshot) => checkIntervals(snapshot, exact.rows));
      assert.deepEqual(
        intervalChecks.filter(({ covers }) => !covers),
        [],
      );
    });
  }

  const tierTotals = sumAmount('sale', 'tier');
  const createRareSum = (alias: string, id: number, otherwise: string) => ({
    func: 'SUM',
    expression: `CASE WHEN id = ${id} THEN 100 ELSE ${otherwise} END`,
    alias,
  });
  const filterByRareSums = (otherwise: string, predicate: string) => {
    const rareSums = [createRareSum('a', 1001, otherwise), createRareSum('b', 2002, otherwise)];
    const totals = aggregate('sale', ['side'], ['SUM', 'amount', 'value'], ...rareSums);
    return pick(filter(totals, predicate), 'side', 'value');
  };
  const uncertainRows = {
    'a filter on a product of totals that are 0 in a sample': filterByRareSums('0', 'a * a < 1000'),
    'a filter on the defaults of totals that are NULL in a sample': filterByRareSums(
      'NULL',
      'coalesce(a, 1000000000) - coalesce(b, 1000000000) < 10000000',
    ),
    'a rare group': aggregateValue('sale', ['region'], 'AVG', 'amount'),
    'a rare NULL group': sumAmount('sale', 'channel'),
    'a rare pair of common values': sumAmount(
      compute('sale', { parity: "CASE WHEN kind = 'bulk' THEN 0 ELSE side END" }),
      'side',
      'parity',
    ),
    'a rare value of an expression': sumAmount(compute('sale', { is_first: 'id < 3' }), 'is_first'),
    'a rare group of a joined table': sumAmount(joinAccounts('INNER'), 'status'),
    'the NULL group of an outer join': sumAmount(
      joinAccounts('LEFT', filter('account', 'account_id > 0')),
      'sector',
    ),
    'a rare group that passes a filter on its average': filter(
      aggregateValue('sale', ['region'], 'AVG', 'amount'),
      'value > 50',
    ),
    'nearly equal totals under a limit': selectTop(sumAmount('sale', 'shop'), 3),
    'nearly equal totals in order': selectTop(sumAmount('sale', 'shop')),
    'tied totals': selectTop(aggregateValue('sale', ['side'], 'SUM', 'quantity'), 1),
    'the smallest total': selectTop(sumAmount('sale', 'region'), 1, 'ASC'),
    'the first group by name': sort(sumAmount(filter('sale', "region <> 'north'"), 'region'), ['region'], 1),
    'totals near a threshold': filter(sumAmount('sale', 'shop'), 'value > 2000000'),
    'totals near their mean': join(
      sumAmount('sale', 'shop'),
      'SEMI',
      aggregate('sale', [], ['SUM', 'cost', 'whole']),
      [],
      'value * 6 > whole',
    ),
    'a default that puts a rare group first': selectTop(
      map(
        aggregate('sale', ['channel'], { func: 'SUM', expression: 'channel * channel + 1', alias: 'total' }),
        { compute: { value: 'coalesce(total, 1000000000)' }, fields: ['channel', 'value'] },
      ),
      1,
    ),
    'a NaN that a sample misses': aggregateValue('sale', [], 'AVG', 'reading'),
    'a maximum': aggregate('sale', [], ['AVG', 'amount'], ['MAX', 'id']),
    'a count of groups': aggregate(sumAmount('sale', 'region'), [], ['COUNT', '*']),
    'an empty sample': sumAmount(filter('sale', "region = 'rare'"), 'side'),
    'a total of zero': aggregateValue('sale', [], 'SUM', 'side * 2 - 1'),
  };
  for (const [title, query] of Object.entries(uncertainRows)) {
    it(`reads all rows for ${title}`, async () =>
      assert.equal((await runQuery(query, MAX_ERROR)).progress, 1));
  }

  const certainRows = {
    'a sum, an average and a count': aggregate(
      'sale',
      [],
      ['SUM', 'amount'],
      ['AVG', 'cost'],
      ['COUNT', '*'],
    ),
    'the average of a constant column': aggregateValue('sale', [], 'AVG', 'quantity'),
    'a bounded CASE': aggregateValue(
      'sale',
      [],
      'SUM',
      "CASE WHEN kind = 'bulk' THEN amount * 2 ELSE amount END",
    ),
    'a small divisor that a filter excludes': aggregateValue(
      filter('sale', 'divisor > 0.1'),
      [],
      'SUM',
      'amount / divisor',
    ),
    'the length of a text': aggregateValue('sale', [], 'AVG', 'length(region)'),
    'a lookup whose large value a filter excludes': aggregateValue(
      joinAccounts('INNER', filter('account', "status = 'active'")),
      [],
      'SUM',
      'amount * factor',
    ),
    'a distinct count of keys': aggregate('sale', [], ['COUNT_DISTINCT', 'basket']),
    'an average of inner totals': aggregateValue(sumAmount('sale', 'basket'), [], 'AVG', 'value'),
    'groups on two columns': sumAmount('sale', 'side', 'tier'),
    'groups on an expression of a unique column': sumAmount(
      compute('sale', { year_sold: 'year(sold_at)' }),
      'year_sold',
    ),
    'groups without the rare one that a filter excludes': sumAmount(
      filter('sale', "region <> 'rare'"),
      'region',
    ),
    'groups that a filter on another column restricts': sumAmount(filter('sale', 'side = 0'), 'region'),
    'joined groups of which some have no rows': sumAmount(
      joinAccounts('INNER', filter('account', 'account_id > 0')),
      'status',
    ),
    'an outer join in which every row has a match': sumAmount(joinAccounts('LEFT'), 'sector'),
    'clearly different totals in order': selectTop(tierTotals),
    'the largest of many groups': selectTop(sumAmount('sale', 'brand'), 2),
    'a product of totals': map(aggregate('sale', [], ['SUM', 'amount', 'charged'], ['AVG', 'cost', 'mean']), {
      compute: { value: 'coalesce(charged, 0) * mean' },
      fields: ['value'],
    }),
    'a threshold far from every total': filter(sumAmount('sale', 'region'), 'value > 1000000'),
    'a threshold that is an estimate': join(
      tierTotals,
      'SEMI',
      aggregate('sale', [], ['SUM', 'cost', 'whole']),
      [],
      'value * 2 > whole',
    ),
  };
  for (const [title, query] of Object.entries(certainRows)) {
    it(`stops early for ${title}`, async () => {
      const { progress, error } = await runQuery(query, MAX_ERROR);
      assert.ok(
        progress <= 0.5 && error <= MAX_ERROR,
        `the relative error is ${error} at progress ${progress}`,
      );
    });
  }

  it('stops random queries at the right rows and within the bound, at 95% confidence', async function () {
    this.timeout(QUERY_COUNT * 5000);
    const sources = fc.constantFrom<Source>(
      'sale',
      filter('sale', 'amount > 95'),
      filter('sale', "kind = 'bulk' OR shop = 1"),
      joinAccounts('LEFT'),
      joinAccounts('ANTI', filter('account', 'sector = 0')),
      join('sale', 'LEFT', 'refund', ['id', 'refunded_id']),
    );
    const measures = fc.oneof(
      fc.constantFrom('amount', 'amount * cost', 'amount - cost + 3', 'amount / divisor', 'brand', 'channel'),
      fc
        .tuple(fc.constantFrom(100, 1000, 10000, 60000), fc.constantFrom(-300, 0, 5, 50, 500, 5000))
        .map(([period, factor]) => `CASE WHEN id % ${period} = 1 THEN amount * ${factor} ELSE amount END`),
    );
    const keys = fc.constantFrom(
      [],
      [],
      ['side'],
      ['tier'],
      ['shop'],
      ['region'],
      ['channel'],
      ['side', 'tier'],
      ['brand'],
    );
    const finishers = fc.constantFrom<(totals: Step) => Step>(
      (totals) => totals,
      (totals) => totals,
      (totals) => selectTop(totals, 1),
      (totals) => selectTop(totals, 2, 'ASC'),
      (totals) => filter(totals, 'value > 1950000'),
      (totals) => compute(totals, { scaled: 'round(1000000 / value, 2) * 3' }),
    );
    const samples = fc.sample(
      fc.tuple(
        sources,
        keys,
        fc.constantFrom('SUM', 'AVG', 'COUNT'),
        measures,
        finishers,
        fc.constantFrom(0.01, 0.03, 0.1, 0.3),
      ),
      { seed: SEED, numRuns: QUERY_COUNT, unbiased: true },
    );
    const errorRatios: number[] = [];
    for (const [index, [source, groupBy, func, measure, finishQuery, maxError]] of samples.entries()) {
      const query = finishQuery(aggregateValue(source, groupBy, func, measure));
      const { progress, error } = await runQuery(query, maxError, SEED * QUERY_COUNT + index);
      if (progress < 1) errorRatios.push(error / maxError);
    }
    const missCount = errorRatios.filter((ratio) => !(ratio <= 1)).length;
    const summary = `${missCount} of ${errorRatios.length} early stops miss, by up to ${Math.max(...errorRatios)} times the bound`;
    if (process.env.HIFUN_TEST_QUERIES) console.log(summary);
    assert.ok(errorRatios.length >= QUERY_COUNT / 5 && missCount <= 0.05 * errorRatios.length, summary);
  });
});
