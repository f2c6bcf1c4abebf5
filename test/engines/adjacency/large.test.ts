import assert from 'node:assert/strict';
import fc from 'fast-check';
import { getColumnVector } from '../../../harness/common/batch.ts';
import { getDefaultResources } from '../../../harness/common/resources.ts';
import { adjacency } from '../../../harness/engines/adjacency/definition.ts';
import { measureAdjacencyBuild } from '../../../harness/engines/adjacency/measure-build.ts';
import { collectResult } from '../../../harness/engines/results.ts';
import { optimize } from '../../../harness/optimizer/optimize.ts';
import { createScratchDirectory } from '../../support/files.ts';
import { assertAnswer } from '../suite/answers.ts';
import { aggregate, buildPlan, buildQuery, join, type Step } from '../suite/build-query.ts';
import { EngineUnderTest } from '../suite/engine-under-test.ts';
import { getPersonKey, openLargeDataset } from './large-dataset.ts';
import { createTraversal, largeQueries } from './large-queries.ts';

const NO_INPUTS = { inputs: new Map() };

describe('adjacency on larger data', () => {
  const subject = new EngineUnderTest('adjacency', openLargeDataset);
  const crossCheckEngine = new EngineUnderTest('duckdb', async () => subject.dataset);
  const createOptimizedPlan = async (query: Step) =>
    optimize(await buildPlan(query, subject.dataset), subject.dataset);
  const wideTraversal = createTraversal({ start_vertex_filter: 'age < 3', max_hops: 4, distance_as: 'hops' });
  const postCount = aggregate(
    join(wideTraversal, 'INNER', 'post', ['id', 'author']),
    ['tag'],
    ['COUNT', '*'],
  );
  const highFanoutJoin = join(wideTraversal, 'INNER', 'post', ['hops', 'tag']);
  const createMemoryLimitOptions = (memoryBytes: number) => ({ resources: { threads: 1, memoryBytes } });

  it('equals DuckDB on random queries', async () => {
    const seed = Number(process.env.HIFUN_TEST_SEED ?? 1);
    for (const query of fc.sample(largeQueries, {
      seed,
      numRuns: Number(process.env.HIFUN_TEST_QUERIES ?? 100),
    })) {
      const plan = await createOptimizedPlan(query);
      await assert.doesNotReject(
        async () =>
          assert.ok(await subject.checkAnswer(plan, await crossCheckEngine.runPlan(plan)), 'refused'),
        JSON.stringify(buildQuery(query)),
      );
    }
  });

  it('searches a wide frontier bottom-up', async () => {
    const plan = await createOptimizedPlan(wideTraversal);
    assert.ok(((await collectResult(subject.engine, plan, NO_INPUTS)).counters?.bottomUpSteps ?? 0) > 0);
    assert.ok(await subject.checkAnswer(plan, await crossCheckEngine.runPlan(plan)));
  });

  it('gives distances of many hundred hops', async () => {
    const chain = {
      start_vertex_filter: `id = ${getPersonKey(0)}`,
      edge_label: 'NEXT',
      min_hops: 200,
      max_hops: 800,
    };
    const batch = await subject.runPlan(
      await createOptimizedPlan(createTraversal({ ...chain, distance_as: 'hops' })),
    );
    assert.equal(batch.rowCount, 601);
    assert.deepEqual(
      Array.from(getColumnVector(batch, 'id')),
      Array.from(getColumnVector(batch, 'hops') as number[], getPersonKey),
    );
  });

  it('leaves an answer untouched by later and overlapping runs', async () => {
    const [first, second] = [await createOptimizedPlan(wideTraversal), await createOptimizedPlan(postCount)];
    const [batch] = await Promise.all([first, second, second].map((plan) => subject.runPlan(plan)));
    assert.ok(await subject.checkAnswer(first, batch));
  });

  it('gives the same answers on worker threads', async () => {
    const engine = await adjacency.open(subject.dataset, {
      resources: { threads: 2, memoryBytes: 1e9 },
      settings: { maxInlineMs: 0 },
    });
    try {
      for (const query of [postCount, ...fc.sample(largeQueries, { seed: 2, numRuns: 40 })]) {
        const plan = await createOptimizedPlan(query);
        const { batch, counters } = await collectResult(engine, plan, NO_INPUTS);
        assert.ok(counters.workerRuns > 0);
        assertAnswer(batch, await crossCheckEngine.runPlan(plan), plan);
      }
    } finally {
      await engine.close();
    }
  });

  it('refuses a plan whose columns would not fit', async () => {
    const plan = await createOptimizedPlan(postCount);
    const getUnsupportedReason = (memoryBytes: number) =>
      adjacency.getUnsupportedReason(plan, subject.dataset, createMemoryLimitOptions(memoryBytes));
    assert.match(getUnsupportedReason(500_000), /edges and columns/);
    assert.equal(getUnsupportedReason(20e6), undefined);
  });

  it('stops a run that outgrows its memory, and stays usable', async () => {
    const engine = await adjacency.open(subject.dataset, createMemoryLimitOptions(16e6));
    await assert.rejects(collectResult(engine, await createOptimizedPlan(highFanoutJoin), NO_INPUTS), {
      code: 'unsupported',
      message: /intermediate result would need more than its 7.\d+ MB/,
    });
    const plan = await createOptimizedPlan(postCount);
    assert.ok(await subject.checkAnswer(plan, (await collectResult(engine, plan, NO_INPUTS)).batch));
    await engine.close();
  });

  it('estimates a shorter startup once its segments are cached', async () => {
    const dataset = { ...subject.dataset, folder: createScratchDirectory() };
    const plan = await createOptimizedPlan(postCount);
    const coldStartupMs = (await adjacency.estimateStartupMs?.(plan, dataset)) as number;
    const engine = await adjacency.open(dataset, createMemoryLimitOptions(1e9));
    await collectResult(engine, plan, NO_INPUTS);
    await engine.close();
    assert.ok(((await adjacency.estimateStartupMs?.(plan, dataset)) as number) < coldStartupMs / 2);
  });

  it('explains its steps', async () => {
    const [steps] = await adjacency.getStatements(
      await createOptimizedPlan(postCount),
      subject.dataset,
      createMemoryLimitOptions(1e9),
    );
    assert.match(steps, /^read aggregate.*read search of social.*extend post by author/s);
  });

  for (const label of ['FOLLOWS', 'NEXT', 'MENTORS']) {
    it(`holds ${label} in at most 10 bytes per edge and direction`, async () => {
      const { edges, directions, bytes } = await measureAdjacencyBuild(
        subject.dataset,
        'social',
        label,
        getDefaultResources(),
      );
      assert.ok(edges > 400 && bytes >= 4 * edges * directions && bytes <= 10 * edges * directions);
    });
  }
});
