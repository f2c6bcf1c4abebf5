import assert from 'node:assert/strict';
import { join as joinPath } from 'node:path';
import fc from 'fast-check';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createProgressivePlan } from '../../harness/modes/progressive/progressive-plan.ts';
import type { Snapshot } from '../../harness/modes/progressive/snapshot.ts';
import { optimize } from '../../harness/optimizer/optimize.ts';
import { assertAnswer } from '../engines/suite/answers.ts';
import { aggregate, buildPlan, filter, join, type Source, type Step } from '../engines/suite/build-query.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { collectSnapshots, createParquetDirectory } from './support.ts';

const QUERY_COUNT = Number(process.env.HIFUN_TEST_QUERIES ?? 40);

/** Some orders have no items, and some items have no order or a NULL one. */
async function openShop() {
  const directory = await createParquetDirectory(
    {
      orders: `SELECT n AS id, nullif(floor(draw(n, 1) * 50)::BIGINT, 7) AS day, 'it''s ' || n % 5 AS kind FROM range(1500) t(n)`,
      item: `SELECT nullif(floor(draw(n, 1) * 1400)::BIGINT + 200, 300) AS of_order, n % 7 AS amount, n % 100 AS product,
          n % 3 AS size FROM range(4000) t(n)`,
      note: 'SELECT floor(draw(n, 3) * 1600)::BIGINT AS on_order, n % 4 AS mood FROM range(2000) t(n)',
      price: 'SELECT n // 2 AS of_product, n % 2 AS of_size, n AS cost FROM range(200) t(n)',
    },
    {
      'dataset.yaml': `name: shop
tables:
  orders: { path: orders.parquet, primaryKey: id }
  item: { path: item.parquet }
  note: { path: note.parquet }
  price: { path: price.parquet }`,
    },
  );
  return openDataset(joinPath(directory, 'dataset.yaml'));
}

describe('joins in a progressive answer', () => {
  const reference = new EngineUnderTest('reference', openShop);
  const planProgressively = async (query: Step) =>
    createProgressivePlan(
      optimize(await buildPlan(query, reference.dataset), reference.dataset),
      reference.dataset,
      true,
    );
  const getTransferredColumns = async (query: Step) =>
    [...(await planProgressively(query)).sources.values()].flatMap(({ table, transferredColumns }) =>
      transferredColumns.map(({ column }) => `${table.name} ${column.name}`),
    );
  const assertExactAnswer = async (query: Step) => {
    const plan = await buildPlan(query, reference.dataset);
    const last = (await collectSnapshots(query, reference.dataset, { partitions: 3 })).at(-1) as Snapshot;
    assertAnswer(last.batch, await reference.runPlan(plan), plan);
  };
  const createCountQuery = (rows: Source) => aggregate(rows, [], ['COUNT', '*']);
  const earlyOrders = filter('orders', 'day < 10');

  it('transfer a predicate only to a side whose unmatched rows are dropped', async () => {
    const borrowed = (type: string) =>
      getTransferredColumns(createCountQuery(join(earlyOrders, type, 'item', ['id', 'of_order'])));
    for (const type of ['INNER', 'LEFT', 'SEMI', 'ANTI'])
      assert.deepEqual(await borrowed(type), ['item day']);
    assert.deepEqual(await borrowed('RIGHT'), []);
  });

  it('give the batch answer with any transferred predicates', async function () {
    this.timeout(QUERY_COUNT * 3000);
    const types = fc.constantFrom('INNER', 'LEFT', 'RIGHT', 'SEMI', 'ANTI');
    const orders = fc
      .constantFrom(
        'day < 10',
        "kind = 'it''s 2'",
        'day BETWEEN 5 AND 9 AND id > 900',
        'day IN (1, 2) OR day IS NULL',
      )
      .map((predicate) => filter('orders', predicate));
    const items = fc.constantFrom<Source>(
      'item',
      filter('item', 'amount > 2'),
      aggregate('item', ['of_order'], ['SUM', 'amount', 'total']),
    );
    const queries = fc
      .tuple(orders, items, types, fc.boolean(), fc.option(types), fc.boolean())
      .map(([parent, child, type, isChildFirst, nextType, readsChildAgain]) => {
        const first = isChildFirst
          ? join(child, type, parent, ['of_order', 'id'])
          : join(parent, type, child, ['id', 'of_order']);
        const key = isChildFirst ? 'of_order' : 'id';
        if (!nextType) return createCountQuery(first);
        return createCountQuery(
          join(first, nextType, readsChildAgain ? child : 'note', [
            key,
            readsChildAgain ? 'of_order' : 'on_order',
          ]),
        );
      });
    let transferCount = 0;
    const property = fc.asyncProperty(queries, async (query) => {
      await assertExactAnswer(query);
      if ((await getTransferredColumns(query)).length > 0) transferCount++;
    });
    await fc.assert(property, { seed: 8, numRuns: QUERY_COUNT, endOnFailure: true });
    assert.ok(transferCount > QUERY_COUNT / 5, `only ${transferCount} queries transferred a predicate`);
  });

  it('semi-join on the more selective of two keys first, without losing rows', async () => {
    const offers = filter('price', 'cost < 40');
    const keys = [
      ['product', 'size'],
      ['of_product', 'of_size'],
    ];
    const query = aggregate(join('item', 'INNER', offers, keys), ['size'], ['SUM', 'cost']);
    assert.equal((await planProgressively(query)).materializedPlans.size, 2);
    await assertExactAnswer(query);
  });
});
