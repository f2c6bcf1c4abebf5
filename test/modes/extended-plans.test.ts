import assert from 'node:assert/strict';
import { join } from 'node:path';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { createBatchFromRows, getBatchRows } from '../../harness/common/batch.ts';
import { UnsupportedError } from '../../harness/common/errors.ts';
import { createSeededRandom } from '../../harness/common/random.ts';
import { bindQuery, parseQueries } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { watch } from '../../harness/modes/continuous/open-watcher.ts';
import type { Update } from '../../harness/modes/continuous/sources/json-updates.ts';
import { progressiveAnswers } from '../../harness/modes/progressive/progressive.ts';
import { chooseRewrites } from '../../harness/modes/rewriting/choose.ts';
import { createSharedStatement } from '../../harness/modes/rewriting/statement.ts';
import { optimize } from '../../harness/optimizer/optimize.ts';
import { omitDataConstraints } from '../../harness/plan/dataset-schema.ts';
import type { PlanNode } from '../../harness/plan/nodes.ts';
import { formatPlan } from '../../harness/plan/print.ts';
import { isOrdered } from '../../harness/plan/walk.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { FILES, listRows, openOptimizerFixture, SEED } from '../optimizer/fixture.ts';
import { RandomPlans, STEPS } from '../optimizer/random-plans.ts';
import { createScratchDirectory } from '../support/files.ts';

const SCALE = Number(process.env.HIFUN_TEST_QUERIES ?? 100) / 100;

/** The deletion of person 3 leaves references to it dangling. */
const UPDATES: Update[] = [
  { op: 'delete', table: 'link', row: [1, 2] },
  { op: 'insert', table: 'link', row: [2, 5] },
  { op: 'insert', table: 'link', row: [4, 4] },
  { op: 'delete', table: 'person', key: 3 },
  { op: 'update', table: 'person', row: [2, null, 5, 2] },
  { op: 'insert', table: 'note', row: [2, 1, 3] },
];
const UPDATED_FILES = {
  ...FILES,
  'dataset.yaml': FILES['dataset.yaml'].replace('from:', 'dangling: drop, from:'),
  'person.csv': 'id,city,boss,age\n1,1,,3\n2,,5,2\n4,2,3,3\n5,1,,2\n',
  'link.csv': 'src,dst\n2,3\n3,1\n1,2\n4,4\n3,4\n2,5\n4,4\n',
  'note.csv': `${FILES['note.csv']}2,1,3\n`,
};

const toQuery = (plan: PlanNode, index = 0) => ({ id: `q${index}`, bind: () => plan });
const createGenerator = (dataset: Dataset, index: number, steps: readonly (typeof STEPS)[number][] = STEPS) =>
  new RandomPlans(createSeededRandom(SEED, 'modes', index), dataset, steps);

describe('the modes, on plans of Cypher and SQL', () => {
  const reference = new EngineUnderTest('reference', openOptimizerFixture);
  const updated = new EngineUnderTest('reference', () =>
    openDataset(join(createScratchDirectory(UPDATED_FILES), 'dataset.yaml')),
  );

  async function assertAnswer(
    engine: EngineUnderTest,
    plan: PlanNode,
    actual: Parameters<typeof listRows>[0],
  ) {
    const expected = listRows(await engine.runPlan(plan), isOrdered(plan));
    assert.deepEqual(listRows(actual, isOrdered(plan)), expected, formatPlan(plan).join('\n'));
  }

  async function assertMaintained(plans: PlanNode[]) {
    const watcher = await watch(await openOptimizerFixture(), plans.map(toQuery));
    const initialAnswers = watcher.snapshot();
    for (const update of UPDATES) watcher.apply(update);
    const changes = await watcher.commit();
    for (const [index, plan] of plans.entries()) {
      await assertAnswer(reference, plan, initialAnswers[index]);
      await assertAnswer(updated, plan, watcher.snapshot()[index]);
      const { rows, diffs } = changes[index];
      const listChanged = (sign: number) =>
        getBatchRows(rows).flatMap((row, position) => Array(Math.max(sign * diffs[position], 0)).fill(row));
      assert.deepEqual(
        listRows(
          createBatchFromRows(plan.schema, [...getBatchRows(initialAnswers[index]), ...listChanged(1)]),
        ),
        listRows(
          createBatchFromRows(plan.schema, [
            ...getBatchRows(await updated.runPlan(plan)),
            ...listChanged(-1),
          ]),
        ),
      );
    }
  }

  it('watch maintains random plans', async () => {
    const steps = STEPS.filter((step) => step !== 'sort' && step !== 'window');
    const plans = Array.from({ length: 200 * SCALE }, (_, index) =>
      createGenerator(reference.dataset, index, steps).createQuery(),
    );
    const maintainable = plans.filter((plan) => !/all_shortest|vertices/.test(formatPlan(plan).join()));
    assert.ok(maintainable.length > plans.length / 2);
    for (let index = 0; index < maintainable.length; index += 20)
      await assertMaintained(maintainable.slice(index, index + 20));
  });

  it('watch maintains Cypher patterns', async () => {
    const dataset = omitDataConstraints(reference.dataset);
    const queries = await parseQueries(
      `MATCH (a:person)-[:LINK]-(b)-[:LINK]-(c) RETURN a.id, count(*);
       MATCH (a:person {id: 2})-[:LINK*0..]->(b) RETURN DISTINCT b.id;
       MATCH (a:person {id: 1}), (b:person {id: 5}), p = shortestPath((a)-[:LINK*]->(b)) RETURN length(p);
       MATCH (a:person) OPTIONAL MATCH (a)-[:LINK]->(b) RETURN a, b.id, EXISTS { (b)-[:LINK]->(a) };
       UNWIND [1, 2, 3] AS age MATCH (a:person {age: age}) RETURN [a.id, age], sqrt(age)`,
      'queries.cypher',
    );
    await assertMaintained(queries.map((query) => bindQuery(query, dataset)));
  });

  it('watch refuses the rest by name', async () => {
    const refusals = {
      'MATCH (a:person) RETURN collect(a.age)': /aggregate collect/,
      'MATCH (a:person) RETURN a.age ORDER BY a.age': /ORDER BY or LIMIT/,
      'MATCH (a:person)-[:LINK*]->(b) RETURN count(*)': /paths of more than 8 hops/,
      'MATCH (a:person)-[link:LINK]->(b) RETURN id(link)': /position of a row/,
    };
    for (const [text, message] of Object.entries(refusals)) {
      const isRefusal = (error: Error) => error instanceof UnsupportedError && message.test(error.message);
      await assert.rejects(
        watch(await openOptimizerFixture(), await parseQueries(text, 'query.cypher')),
        isRefusal,
        text,
      );
    }
  });

  it('a progressive query ends with the exact answer', async () => {
    let estimatedCount = 0;
    for (let index = 0; index < 20 * SCALE; index++) {
      const generator = createGenerator(reference.dataset, index);
      const groups = generator.aggregate(generator.createQuery());
      const plan = generator[(['sort', 'window', 'filter', 'unnest'] as const)[index % 4]](groups);
      const snapshots = [];
      for await (const snapshot of progressiveAnswers(reference.dataset, toQuery(plan), { partitions: 3 }))
        snapshots.push(snapshot);
      estimatedCount += Number(snapshots.length > 1);
      const rows = (snapshots.at(-1) as (typeof snapshots)[0]).rows.map((row) => JSON.stringify(row));
      assert.deepEqual(
        isOrdered(plan) ? rows : rows.sort(),
        listRows(await reference.runPlan(plan), isOrdered(plan))[1],
        formatPlan(plan).join('\n'),
      );
    }
    assert.ok(estimatedCount >= 3);
  });

  it('a shared statement gives each query its own answer', async () => {
    let sharedCount = 0;
    for (let index = 0; index < 40 * SCALE; index++) {
      const generator = createGenerator(reference.dataset, index, [
        'lookup',
        'filter',
        'project',
        'undirected',
        'join',
      ]);
      const base = generator.createQuery();
      const plans = (['sort', 'window', 'filter'] as const).map((step) =>
        generator[step](generator.aggregate(base)),
      );
      const queries = plans.map(toQuery);
      for (const rewrite of chooseRewrites(queries, reference.dataset, { force: true })) {
        const { plan, split } = createSharedStatement(rewrite);
        const answers = split(await reference.runPlan(optimize(plan, reference.dataset)));
        for (const [position, { query }] of rewrite.members.entries())
          await assertAnswer(
            reference,
            plans[queries.indexOf(query as (typeof queries)[0])],
            answers[position],
          );
        sharedCount++;
      }
    }
    assert.ok(sharedCount >= 10);
  });
});
