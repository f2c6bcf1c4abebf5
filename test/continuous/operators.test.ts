import assert from 'node:assert/strict';
import { createSeededRandom } from '../../harness/common/random.ts';
import { DOUBLE, INTEGER, type Value } from '../../harness/common/values.ts';
import { createAggregateState } from '../../harness/execution/aggregate-state.ts';
import { type JoinMove, JoinOrders, type Link } from '../../harness/modes/continuous/join/orders.ts';
import { DEGREE, Statistic } from '../../harness/modes/continuous/join/statistic.ts';
import { IncrementalBfs, ROLES } from '../../harness/modes/continuous/operators/incremental-bfs.ts';
import { Dictionary } from '../../harness/modes/continuous/store/dictionary.ts';
import { NO_ROW } from '../../harness/modes/continuous/store/row-index.ts';
import { RowStore } from '../../harness/modes/continuous/store/row-store.ts';
import { createLiteral } from '../../harness/plan/expression.ts';

function createRandomInteger(name: string) {
  const random = createSeededRandom(name);
  return (limit: number) => Math.floor(random() * limit);
}

describe('the store of a watch', () => {
  it('matches a list scan through a lazily built index, and frees deleted rows and values', () => {
    const randomInteger = createRandomInteger('store');
    const dictionary = new Dictionary();
    const store = new RowStore(dictionary, [0, 1]);
    const index = store.reserveIndex([1]);
    const liveRows: Value[][] = [];
    for (let step = 0; step < 30_000; step++) {
      const row = [
        `row ${step}`,
        [null, -randomInteger(90), randomInteger(90), `row ${step}`, 2n ** 60n][randomInteger(5)],
      ];
      liveRows.push(row);
      store.addWeightOrRemove(store.intern(row), 1);
      if (liveRows.length > 300)
        store.addWeightOrRemove(store.find(liveRows.splice(randomInteger(300), 1)[0]), -1);
      if (step < 1000) continue;
      store.buildIndex(index);
      let matchCount = 0;
      const first = index.findJoinMatch(Int32Array.of(dictionary.find(row[1])), 0, Int32Array.of(0));
      for (let id = first; id !== NO_ROW; id = index.getNextRow(id)) matchCount++;
      assert.equal(matchCount, liveRows.filter((other) => other[1] !== null && other[1] === row[1]).length);
      assert.equal(index.getBucketSize(first), matchCount);
    }
    assert.equal(store.rowIdLimit, 301);
    for (const row of liveRows) store.addWeightOrRemove(store.find(row), -1);
    assert.equal(dictionary.size, 0);
  });
});

describe('a retractable sum of doubles', () => {
  it('depends only on the values that it holds', () => {
    const state = createAggregateState('sum', DOUBLE, { retractable: true });
    const retractedValues = [1e308, 1e308, 1e150, -3e40, Number.NaN, 0.1];
    for (const value of [0.1, ...retractedValues, 0.2, 0.3]) state.add(0, value, 3);
    for (const value of retractedValues) for (let copy = 0; copy < 3; copy++) state.retract(0, value);
    assert.equal(state.finalize(0), 1.8);
  });
});

describe('join orders', () => {
  it('are revised only after 200 consecutive deviations of a degree', () => {
    const changedStatistics: Statistic[] = [];
    const degree = new Statistic(DEGREE, changedStatistics);
    for (let step = 0; step < 1000; step++) degree.observe(1.45);
    for (let step = 0; step < 199; step++) degree.observe(50);
    assert.equal(changedStatistics.length, 0);
    degree.observe(50);
    assert.deepEqual(changedStatistics, [degree]);
  });

  it('cost no more after lazy revision than any other order', () => {
    const randomInteger = createRandomInteger('orders');
    const random = createSeededRandom('other orders');
    const pairs = [
      [0, 1],
      [1, 2],
      [2, 0],
      [2, 3],
      [3, 4],
      [1, 4],
    ];
    const links: Link[] = pairs.flatMap(([from, to]) => [
      { from, to },
      { from: to, to: from },
    ]);
    const orders = new JoinOrders(5, links);
    const computeCost = (order: JoinMove[]) =>
      order.reduceRight((rest, move) => {
        const candidates = move.links.reduce((sum, link) => sum + orders.degrees[link].plannedValue, 0);
        return candidates + candidates * move.selectivity.plannedValue * rest;
      }, 0);
    for (let round = 0; round < 150; round++) {
      const [degree, size] = [orders.degrees[randomInteger(links.length)], randomInteger(40) / 4];
      const [{ selectivity }, selectivityValue] = [
        orders.getRandomOrder(randomInteger(5), random)[randomInteger(4)],
        randomInteger(2),
      ];
      for (let step = 0; step < 400; step++) degree.observe(size);
      for (let step = 0; step < 100; step++) selectivity.observe(selectivityValue);
      orders.revise();
      const start = randomInteger(5);
      const cheapest = computeCost(orders.getCheapestOrder(start));
      for (let other = 0; other < 60; other++)
        assert.ok(cheapest <= computeCost(orders.getRandomOrder(start, random)) + 1e-9);
    }
  });
});

describe('a maintained traversal', () => {
  it('has the distances of a fresh search while edges, vertices and starts come and go', () => {
    const randomInteger = createRandomInteger('reach');
    const maxHops = 4;
    const shape = {
      kind: 'traversal',
      graph: 'g',
      labels: [],
      direction: 'OUT',
      fields: [],
      schema: [],
    } as const;
    const bfs = new IncrementalBfs(new Dictionary(), {
      ...shape,
      minHops: 0,
      maxHops,
      distanceAs: 'd',
      startFilter: createLiteral(1, INTEGER),
    });
    const emittedDistances = new Map<Value, Value>();
    bfs.subscribe(([vertex, distance], weight) =>
      weight > 0 ? emittedDistances.set(vertex, distance) : emittedDistances.delete(vertex),
    );
    const [vertices, starts, edges] = [new Set<number>(), new Set<number>(), [] as number[][]];
    const toggleMember = (members: Set<number>, role: number, vertex: number) => {
      bfs.updateRoleCount(role, vertex, members.has(vertex) ? -1 : 1);
      if (!members.delete(vertex)) members.add(vertex);
    };
    for (let vertex = 0; vertex < 25; vertex++) toggleMember(vertices, ROLES.vertex, vertex);
    for (let batch = 0; batch < 3000; batch++) {
      for (let remaining = randomInteger(8); remaining >= 0; remaining--) {
        const kind = randomInteger(10);
        if (kind === 0) toggleMember(vertices, ROLES.vertex, randomInteger(10));
        else if (kind === 1) toggleMember(starts, ROLES.filtered, randomInteger(4));
        else if (randomInteger(100) < edges.length)
          bfs.updateEdge(...(edges.splice(randomInteger(edges.length), 1)[0] as [number, number]), -1);
        else
          bfs.updateEdge(
            ...(edges[edges.push([randomInteger(27), randomInteger(27)]) - 1] as [number, number]),
            1,
          );
      }
      bfs.flush();
      const expected = new Map([...starts].filter((start) => vertices.has(start)).map((start) => [start, 0]));
      for (const [vertex, distance] of expected) {
        for (const [from, to] of edges) {
          if (from === vertex && distance < maxHops && vertices.has(to) && !expected.has(to))
            expected.set(to, distance + 1);
        }
      }
      assert.deepEqual(emittedDistances, expected);
    }
  });
});
