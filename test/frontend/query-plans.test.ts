import assert from 'node:assert/strict';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { formatValue } from '../../harness/common/value-text.ts';
import { formatTypeName } from '../../harness/common/values.ts';
import type { FilterNode, JoinNode } from '../../harness/plan/nodes.ts';
import { listNodes } from '../../harness/plan/walk.ts';
import {
  aggregate,
  buildPlan,
  createColumnTest,
  filter,
  join,
  map,
  pick,
} from '../engines/suite/build-query.ts';
import { openFixture } from '../engines/suite/fixture.ts';

describe('the plan of a query', () => {
  let dataset: Dataset;
  before(async () => {
    dataset = await openFixture();
  });

  it('shares an operation that is read twice, and gives every node its origin', async () => {
    const counts = aggregate('post', ['author'], ['COUNT', '*']);
    const nodes = listNodes(await buildPlan(join(counts, 'INNER', counts, ['author', 'author']), dataset));
    assert.deepEqual(
      nodes.map(({ kind, origin }) => `${kind} ${origin?.id} ${origin?.type}`),
      ['scan s1 AGGREGATE', 'aggregate s1 AGGREGATE', 'project s2 JOIN', 'join s2 JOIN', 'project s2 JOIN'],
    );
  });

  it('adds no projection to a join whose names do not clash', async () => {
    const { kind, left, right } = (await buildPlan(
      join('person', 'LEFT', 'link', ['id', 'src']),
      dataset,
    )) as JoinNode;
    assert.deepEqual([kind, left.kind, right.kind], ['join', 'scan', 'scan']);
  });

  it('leaves out an unused operation, and prefers an earlier operation to a table', async () => {
    const operations = [
      { op_id: 'person', type: 'MAP', source: 'person', fields: ['id'], depends_on: ['unused'] },
      { op_id: 'unused', type: 'FILTER', source: 'post' },
      { op_id: 'answer', type: 'FILTER', source: 'person', fields: [], depends_on: ['unused'] },
    ];
    assert.deepEqual((await buildPlan({ operations }, dataset)).schema, [
      { name: 'id', type: { kind: 'integer' } },
    ]);
    assert.equal(listNodes(await buildPlan({ operations }, dataset)).length, 2);
  });

  it('accepts a query at the limits', async () => {
    let query = filter(
      'person',
      createColumnTest(
        'id',
        'IN',
        Array.from({ length: 100_000 }, (_, id) => id),
      ),
    );
    query = filter(query, `age${' + 1'.repeat(198)} > 0`);
    for (let count = 2; count < 500; count++) query = pick(query, 'id');
    assert.equal(listNodes(await buildPlan(query, dataset)).length, 501);
  });

  for (const [predicate, expected] of [
    ['age < 17.5', 'age <= 17'],
    ['-0.5 < age', 'age > -1'],
    ["age = '18.0'", 'age = 18'],
    ['balance = 3', 'balance = 3.00'],
    ['balance <= 0.06 + 0.01', 'balance <= 0.07'],
    ['rating > 1', 'rating > 1'],
    ["born <= DATE '1998-12-01' - INTERVAL 90 DAY", 'born <= 1998-09-02'],
    ["born < DATE '2024-02-29' + INTERVAL 1 YEAR", 'born < 2025-02-28'],
    ["seen >= DATE '2020-01-01'", 'seen >= 2020-01-01T00:00:00.000Z'],
  ]) {
    it(`turns ${predicate} into a column and a constant of its type`, async () => {
      const bound = ((await buildPlan(filter('person', predicate), dataset)) as FilterNode).predicate;
      assert.ok(bound.kind === 'compare' && bound.left.kind === 'column' && bound.right.kind === 'literal');
      assert.equal(bound.right.type.kind, bound.left.type.kind);
      const constant = formatValue(bound.right.value as number, bound.right.type);
      assert.equal(`${bound.left.name} ${bound.operator} ${constant}`, expected);
    });
  }

  for (const [expression, type] of [
    ['balance + 1', 'decimal(13,2)'],
    ['balance * balance', 'decimal(24,4)'],
    ['balance * age', 'decimal(38,2)'],
    ['round(balance, 1)', 'decimal(12,1)'],
    ['age / 2', 'double'],
    ['age * 1e0', 'double'],
    ['born + 1', 'date'],
    ['born + INTERVAL 1 DAY', 'timestamp'],
    ['coalesce(NULL, born, seen)', 'timestamp'],
  ]) {
    it(`types ${expression} as ${type}`, async () => {
      const plan = await buildPlan(
        map('person', { compute: { value: expression } }).fields('value'),
        dataset,
      );
      assert.equal(formatTypeName(plan.schema[0].type), type);
    });
  }
});
