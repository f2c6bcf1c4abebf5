import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { createBatchFromRows } from '../../harness/common/batch.ts';
import { sha256 } from '../../harness/common/hash.ts';
import { getDefaultResources } from '../../harness/common/resources.ts';
import { DOUBLE } from '../../harness/common/values.ts';
import { ladybug } from '../../harness/engines/ladybug/definition.ts';
import { collectResult } from '../../harness/engines/results.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { optimize } from '../../harness/optimizer/optimize.ts';
import type { PlanNode } from '../../harness/plan/nodes.ts';
import { createScratchDirectory } from '../support/files.ts';
import {
  aggregate,
  buildPlan,
  distinct,
  filter,
  join,
  map,
  pick,
  type Step,
  sort,
  traverse,
} from './suite/build-query.ts';
import { TRAVERSALS } from './suite/cases/traversals.ts';
import { describeEdgeCases } from './suite/edge-case-suite.ts';
import { defineEngineSuite } from './suite/engine-suite.ts';
import { EngineUnderTest } from './suite/engine-under-test.ts';
import { BIGGER_ID, openFixture } from './suite/fixture.ts';

defineEngineSuite('ladybug', { maxUnsupportedFraction: 0.02 });
describe('with Parquet exchanges and results', () => {
  const queryCount = Number(process.env.HIFUN_TEST_QUERIES ?? 60);
  const settings = { handOver: 'parquet' };
  describeEdgeCases('ladybug', { queryCount, maxDeclinedFraction: 0.2, narrowsJoins: true }, { settings });
});

const options = { resources: getDefaultResources() };
const createTraversal = (keys: object = {}) =>
  traverse('social', {
    start_vertex_filter: { column: 'id', value: 1 },
    edge_label: 'KNOWS',
    direction: 'OUT',
    max_hops: 2,
    return_fields: ['id', 'name'],
    ...keys,
  });
const postCounts = aggregate('post', ['author'], ['COUNT', '*', 'posts']);

/**
 * Regression cases for LadybugDB 0.22.0. The code comments each workaround, and these are the remaining bugs:
 * - DECIMAL fails in Parquet, SUM, AVG and MIN, so decimals are scaled integers.
 * - COPY TO merges two columns with one expression, so each expression is returned once.
 * - A WHERE after LIMIT can be ignored, so a statement ends at a limit.
 * - OPTIONAL MATCH fails on an aggregate's result, so that result is fetched and passed back as input.
 * - `round` of a huge double is infinite, so it is guarded by a CASE.
 * - A double cast to text keeps six decimals, so doubles are never exported as text.
 * - WITH DISTINCT of a constant keeps every row, so the constant is made to depend on the row.
 * - CASE evaluates untaken branches, so a divisor is wrapped in `nullif`.
 */
const WORKAROUND_CASES: Record<string, Step> = {
  'integers above 2^53': filter('person', `id = ${BIGGER_ID}`).fields('id', 'boss'),
  'decimals, and their SUM, AVG and MIN': aggregate(
    'person',
    ['active'],
    ['SUM', 'balance'],
    ['AVG', 'balance'],
    ['MIN', 'balance'],
  ),
  'a sum beyond 64 bits': aggregate('wide', ['n'], ['SUM', 'n']),
  'one column returned twice': map('person', { compute: { again: 'id' } }).fields('id', 'again'),
  'repeated rows, of one side of a cross join': join(filter('many', 'n < 3000'), 'CROSS', 'post').fields('n'),
  'repeated rows, of one end of a reference': join('person', 'INNER', 'post', ['id', 'author']).fields(
    'name',
  ),
  'repeated rows, of a constant': map('many', { compute: { one: '1' } }).fields('one'),
  'a filter after a limit': filter(sort('person', ['id'], 4), 'age > 17'),
  'a NULL outer value in the condition of a left join': join(
    pick('person', 'id', 'age'),
    'LEFT',
    'post',
    ['id', 'author'],
    'age IS NULL OR score > 2',
  ),
  'a NULL outer value in the condition of a semi join': join(
    pick('post', 'author', 'score'),
    'SEMI',
    'person',
    ['author', 'id'],
    'score IS NULL OR age < 18',
  ),
  ...Object.fromEntries(
    ['LEFT', 'SEMI', 'INNER'].map((type) => [
      `a primary key that equals an expression over both sides of a ${type} join`,
      join(
        sort(pick('person', 'id'), ['id'], 3),
        type,
        'post',
        ['id', 'author'],
        'id_right = id + "order" + 8',
      ),
    ]),
  ),
  'NULL in a list': map('person', { compute: { listed: 'age IN (30, NULL)' } }).fields('id', 'listed'),
  'doubles of many digits': map('person', { compute: { share: 'rating / 7000000' } }).fields('id', 'share'),
  'a left join on a count': join(postCounts, 'LEFT', 'person', ['posts', 'id']),
  'a distinct constant': distinct(map('person', { compute: { one: '1' } }).fields('one')),
  'a sum of a constant': aggregate(map('person', { compute: { two: '2' } }), ['two'], ['SUM', 'two']),
  'NULL in a concatenation': map('person', { compute: { both: 'name || city' } }).fields('both'),
  'a remainder by zero in a branch that is not taken': map('post', {
    compute: { rest: 'CASE WHEN id = 1 THEN 0 ELSE 100 % (id - 1) END' },
  }).fields('rest'),
  'combining marks in length and substring': map('person', {
    compute: { size: "length(name || 'e\u0301')", part: "substring('e\u0301' || name, 2, 2)" },
  }).fields('size', 'part'),
  'a node carried through WITH': filter(
    createTraversal({ distance_as: 'hops' }),
    "name <> 'WITH n0.`id`\nWITH n1'",
  ),
  'a carried node in a later pattern': join(createTraversal(), 'LEFT', postCounts, ['id', 'author']),
  'a long list of keys': filter('many', {
    column: 'n',
    operator: 'IN',
    value: [BIGGER_ID, ...Array.from({ length: 400 }, (_, index) => 13 * index - 90)],
  }),
  'a long list of keys and NULL': map('person', {
    compute: { listed: `age IN (${Array.from({ length: 400 }, (_, index) => 2 * index - 7)})` },
  }).fields('id', 'listed'),
  'the order of many rows with NULL strings': sort(
    map('many', { compute: { some: "CASE WHEN n % 3 > 0 THEN 'a long shared prefix' END" } }).fields(
      'rest',
      'some',
      'n',
      'label',
    ),
    ['rest'],
    3000,
  ),
  'the order of many rows with equal strings': sort(
    map('many', { compute: { same: 'substring(label, 1, 12)', late: '-n' } }).fields('same', 'late'),
    ['same'],
    3000,
  ),
  'the order of many rows': sort(filter('many', 'n < 9000'), ['label']),
};

describe('ladybug', () => {
  const reference = new EngineUnderTest('reference', openFixture);
  const assertMatchesReference = async (subject: EngineUnderTest, query: Step | object) => {
    const plan = await buildPlan(query, reference.dataset);
    const expected = await reference.runPlan(plan);
    // The second run prepares the statement, and the third reuses it.
    for (const _ of [1, 2, 3])
      assert.ok(await subject.checkAnswer(optimize(plan, reference.dataset), expected));
  };

  for (const handOver of ['auto', 'parquet']) {
    describe(`works around Ladybug bugs, with handOver ${handOver}`, () => {
      const subject = new EngineUnderTest('ladybug', openFixture, { settings: { handOver } });
      for (const [title, query] of Object.entries(WORKAROUND_CASES))
        it(title, () => assertMatchesReference(subject, query));
    });
  }

  for (const search of ['chain', 'shortest', 'hub', 'hop_by_hop']) {
    describe(`the search form ${search}`, () => {
      const subject = new EngineUnderTest('ladybug', openFixture, { settings: { search } });
      it('gives every traversal', async () => {
        for (const [, query] of TRAVERSALS) await assertMatchesReference(subject, query);
      });
    });
  }

  describe('the buffer pool', () => {
    const subject = new EngineUnderTest('ladybug', openFixture, {
      resources: { threads: 2, memoryBytes: 2 ** 27 },
    });

    it('is not exhausted by many prepared statements', async () => {
      for (let iteration = 0; iteration < 70; iteration++) {
        await assertMatchesReference(
          subject,
          aggregate(
            join(createTraversal(), 'INNER', filter('post', `id > ${iteration - 70}`), ['id', 'author']),
            ['city'],
            ['COUNT', '*'],
          ),
        );
      }
    });
  });

  describe('statements', () => {
    const getStatements = async (query: Step) =>
      ladybug.getStatements(
        optimize(await buildPlan(query, reference.dataset), reference.dataset),
        reference.dataset,
        options,
      );

    it('follow a reference from a traversal, and group by its vertices', async () => {
      const [statement, ...others] = await getStatements(
        join(createTraversal(), 'LEFT', postCounts, ['id', 'author']),
      );
      assert.match(statement, /OPTIONAL MATCH .*-\[:`post\/author`\]->/);
      assert.deepEqual(others, []);
    });

    it('keep a filter on the vertices reached out of a breadth-first search', async () => {
      const plan = optimize(
        await buildPlan(filter(createTraversal(), "name > 'B'"), reference.dataset),
        reference.dataset,
      );
      const [statement] = await ladybug.getStatements(plan, reference.dataset, {
        ...options,
        settings: { search: 'hub' },
      });
      assert.match(statement, /SHORTEST .*\nWITH n\d+\n/);
    });

    it('search breadth first when the search is deep', async () => {
      const [statement] = await getStatements(createTraversal({ max_hops: 7 }));
      assert.match(statement, /SHORTEST 1\.\.8/);
    });
  });

  describe('unsupported input', () => {
    const subject = new EngineUnderTest('ladybug', openFixture);

    it('names a column that holds NaN', async () => {
      const descriptor = 'name: odd\ntables:\n  reading: { path: reading.csv, columns: { level: double } }\n';
      const directory = createScratchDirectory({
        'dataset.yaml': descriptor,
        'reading.csv': 'id,level\n1,NaN\n2,1.5\n',
      });
      const dataset = await openDataset(joinPath(directory, 'dataset.yaml'));
      const plan = await buildPlan(filter('reading', 'level > 1'), dataset);
      assert.match(ladybug.getUnsupportedReason(plan, dataset, options) ?? '', /"level" holds NaN/);
    });

    it('does not take NaN from another engine', async () => {
      const schema = [{ name: 'level', type: DOUBLE }];
      const input: PlanNode = { kind: 'input', slot: 'rows', schema, estimatedRows: 1 };
      const plan: PlanNode = { kind: 'aggregate', input, schema, groupBy: ['level'], calls: [] };
      const inputs = new Map([['rows', createBatchFromRows(schema, [[Number.NaN]])]]);
      await assert.rejects(subject.runPlan(plan, { inputs }), { code: 'unsupported' });
    });

    it('suggests the setting that was meant', () =>
      assert.rejects(ladybug.open(subject.dataset, { ...options, settings: { serach: 'hub' } }), /"search"/));
  });

  describe('with little memory', () => {
    const tables = Array.from({ length: 10 }, (_, index) => `t${index}: { path: ids.csv, primaryKey: id }`);
    const openLarge = () => {
      const directory = createScratchDirectory({
        'dataset.yaml': `name: large\ntables: { ${tables.join(', ')} }`,
        'ids.csv': `id\n${Array.from({ length: 250_000 }, (_, id) => id).join('\n')}\n`,
      });
      return openDataset(joinPath(directory, 'dataset.yaml'));
    };
    const createMemoryLimitOptions = (megabytes: number) => ({
      resources: { threads: 2, memoryBytes: megabytes * 2 ** 20 },
    });

    it('reports the memory limit, and loads data larger than its buffer pool', async () => {
      const dataset = await openLarge();
      await assert.rejects(
        ladybug.open(dataset, createMemoryLimitOptions(12)),
        /cannot load large in 12 MB.*--memory/s,
      );
      const engine = await ladybug.open(dataset, createMemoryLimitOptions(64));
      const plan = optimize(await buildPlan(aggregate('t9', [], ['COUNT', '*']), dataset), dataset);
      const { batch } = await collectResult(engine, plan, { inputs: new Map() }).finally(() =>
        engine.close(),
      );
      assert.equal(batch.vectors[0][0], 250_000);
    });
  });

  describe('the cached database', () => {
    const first = new EngineUnderTest('ladybug', openFixture, { settings: { handOver: 'parquet' } });
    const second = new EngineUnderTest('ladybug', openFixture);

    it('serves two engines at once, and no query changes it', async () => {
      const [name] = readdirSync(first.dataset.folder).filter((entry) => entry.startsWith('ladybug-'));
      const directory = joinPath(first.dataset.folder, name);
      const hashFiles = () =>
        readdirSync(directory).map((file) => [file, sha256(readFileSync(joinPath(directory, file)))]);
      const initialHashes = hashFiles();
      const query = join(createTraversal(), 'FULL', postCounts, ['id', 'author']);
      await Promise.all([assertMatchesReference(first, query), assertMatchesReference(second, query)]);
      assert.deepEqual(hashFiles(), initialHashes);
    });

    it('stops a long query at a signal that has no deadline', async () => {
      const pairs = join('many', 'INNER', 'many', ['rest', 'rest'], '(n * n_right + n) % 1000003 = 1000002');
      const plan = optimize(
        await buildPlan(aggregate(pairs, [], ['COUNT', '*']), second.dataset),
        second.dataset,
      );
      const context = { inputs: new Map(), signal: AbortSignal.timeout(20) };
      await assert.rejects(second.runPlan(plan, context), { name: 'TimeoutError' });
    });
  });
});
