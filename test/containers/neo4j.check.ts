import assert from 'node:assert/strict';
import { join as joinPath } from 'node:path';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { getBatchRows } from '../../harness/common/batch.ts';
import { TIMESTAMP } from '../../harness/common/values.ts';
import { ContainerGroup } from '../../harness/docker/group.ts';
import { Connection } from '../../harness/engines/neo4j/connection.ts';
import { neo4j } from '../../harness/engines/neo4j/definition.ts';
import { getDatasetPrefix } from '../../harness/engines/neo4j/graph-rows.ts';
import { collectResult } from '../../harness/engines/results.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import {
  bindCypher,
  defineGraphPatternTests,
  openRandomGraph,
  queryNatively,
} from '../engines/graph-patterns.ts';
import { createBatchFromLiterals } from '../engines/suite/answers.ts';
import {
  aggregate,
  buildPlan,
  filter,
  join,
  map,
  type Step,
  sort,
  traverse,
} from '../engines/suite/build-query.ts';
import { TRAVERSALS } from '../engines/suite/cases/traversals.ts';
import { defineEngineSuite } from '../engines/suite/engine-suite.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { openFixture } from '../engines/suite/fixture.ts';
import { createScratchDirectory } from '../support/files.ts';
import { defineDialectEdgeCaseTests } from './dialect-edge-cases.ts';
import { withEnvironment } from './support.ts';

const resources = { threads: 2, memoryBytes: 2 * 2 ** 30 };

const SEARCHES = ['gds', 'per_start', 'levels', 'hop_by_hop'];
const lowered = map('person', { compute: { small: "lower(name || 'A')" } }).fields('small');
const CYPHER_EDGE_CASES: Record<string, Step> = {
  'two patterns of one reference, which may be one relationship': join(
    join('post', 'INNER', 'person', ['author', 'id']).fields('author', 'id_right'),
    'INNER',
    'post',
    ['id_right', 'author'],
  ),
  'zeros of both signs': sort(
    map('person', {
      compute: { below: 'rating * 0 < 0', zero: 'rating * 0', same: 'rating * 0 = 0' },
    }).fields('below', 'zero', 'same', 'id'),
    ['zero', 'id'],
  ),
  'strings in byte order': aggregate(
    filter(lowered, "small >= '～'"),
    [],
    ['MIN', 'small'],
    ['MAX', 'small'],
  ),
  'computed strings in order': sort(lowered, ['small']),
  'a join on columns without an index': join(
    sort('many', ['n'], 5000).fields('label'),
    'INNER',
    filter('many').fields('n', 'label'),
    ['label', 'label'],
  ),
};

// All tests share one server, as startup is slow. The bulk importer loads the fixture, and Bolt the other datasets.
describe('neo4j', () => {
  let containers: ContainerGroup;
  let admin: Connection;
  const runQuery = async (dataset: Dataset, query: Step) => {
    const engine = await neo4j.open(dataset, { resources });
    try {
      return getBatchRows(
        (await collectResult(engine, await buildPlan(query, dataset), { inputs: new Map() })).batch,
      );
    } finally {
      await engine.close();
    }
  };
  const openCsvDataset = (csv: string) =>
    openDataset(
      joinPath(
        createScratchDirectory({ 'd.yaml': '{ name: d, tables: { t: { path: t.csv } } }', 't.csv': csv }),
        'd.yaml',
      ),
    );

  before(async () => {
    containers = await ContainerGroup.open();
    const settings = { database: 'neo4j', search: 'auto' };
    const address =
      (await neo4j.server?.start({ containers, dataset: await openFixture(), resources, settings })) ?? '';
    admin = new Connection({ address, password: containers.password }, settings.database);
    Object.assign(process.env, { HIFUN_NEO4J_ADDRESS: address, HIFUN_NEO4J_PASSWORD: containers.password });
    assert.equal(await admin.queryValue('MATCH (node) RETURN count(node) > 60000'), true);
  });
  after(async () => {
    delete process.env.HIFUN_NEO4J_ADDRESS;
    delete process.env.HIFUN_NEO4J_PASSWORD;
    await admin?.close();
    await containers?.close();
  });

  defineGraphPatternTests('neo4j');

  it('runs a native text on the property graph, after its set-up', async () => {
    const dataset = await openRandomGraph();
    const setup = {
      loadDataset: true,
      session: [],
      scripts: ["// Two; statements\nMATCH (a:A) SET a.note = ';'; RETURN 1;"],
    };
    const database = await neo4j.openNative?.(dataset, setup, { resources });
    assert.ok(database);
    try {
      const text = 'MATCH (a:Item:A)-[r:R|PARENT]->(b) RETURN count(*), sum(r.weight + b.uid)';
      const engine = await neo4j.open(dataset, { resources });
      const { batch } = await collectResult(engine, bindCypher(text, dataset), { inputs: new Map() }).finally(
        () => engine.close(),
      );
      assert.deepEqual(await queryNatively(database, text), getBatchRows(batch));
      const parameters = new Map([['time', { value: -1_500_000, type: TIMESTAMP }]]);
      assert.deepEqual(
        await queryNatively(database, 'MATCH (a:Item {uid: 0}) RETURN a.note, $time.year, $time', parameters),
        [[';', 1969, '1969-12-31T23:59:58.500Z']],
      );
    } finally {
      await database.close();
    }
  });

  defineEngineSuite('neo4j', {
    resources,
    maxUnsupportedFraction: 0.1,
    maxDeclinedEdgeCaseFraction: 0.6,
    randomQueries: 15,
    caseStride: 3,
  });

  describe('where Cypher is not SQL', () => {
    const [subject, reference] = [
      new EngineUnderTest('neo4j', openFixture),
      new EngineUnderTest('reference', openFixture),
    ];
    defineDialectEdgeCaseTests(subject, reference);
    for (const [title, query] of Object.entries(CYPHER_EDGE_CASES)) {
      it(`equals the reference on ${title}`, async () => {
        const plan = await buildPlan(query, subject.dataset);
        assert.ok(await subject.checkAnswer(subject.preparePlan(plan), await reference.runPlan(plan)));
      });
    }

    it('refuses a number beyond 64 bits, and never rounds it', async () => {
      const queries = [
        aggregate(filter('wide', 'n > 0'), [], ['SUM', 'n']),
        ...['abs(n)', 'n + 1', 'CAST(floor(n * 1e3) AS INTEGER)'].map((x) =>
          map('wide', { compute: { x } }).fields('x'),
        ),
      ];
      for (const query of queries) {
        const plan = subject.preparePlan(await buildPlan(query, subject.dataset));
        await assert.rejects(subject.runPlan(plan), { code: 'unsupported' });
      }
    });
  });

  for (const [searchIndex, search] of SEARCHES.entries()) {
    describe(`with the search ${search}`, () => {
      const subject = new EngineUnderTest('neo4j', openFixture, { settings: { search } });
      it('answers its subset of the traversals, or all with HIFUN_TEST_WHOLE', async () => {
        const cases = TRAVERSALS.filter(
          (_, index) => process.env.HIFUN_TEST_WHOLE || index % SEARCHES.length === searchIndex,
        );
        for (const [rule, query, rows] of cases) {
          const plan = await buildPlan(query, subject.dataset);
          assert.ok(
            await subject.checkAnswer(subject.preparePlan(plan), createBatchFromLiterals(plan.schema, rows)),
            rule,
          );
        }
      });

      it('uses Graph Data Science only if it is asked to', async () => {
        const traversal = traverse('social', {
          edge_label: 'KNOWS',
          direction: 'OUT',
          max_hops: 2,
          start_vertex_filter: 'id = 1',
        });
        const { counters } = await collectResult(
          subject.engine,
          await buildPlan(traversal, subject.dataset),
          {
            inputs: new Map(),
          },
        );
        assert.equal(counters?.gdsSearches, Number(search === 'gds'));
      });
    });
  }

  describe("on someone else's server", () => {
    it('loads a dataset once, and leaves their nodes alone', async () => {
      await admin.queryRows("CREATE (:t {name: 'theirs'})");
      const dataset = await openCsvDataset('name\nours\n');
      const answers = await Promise.all([1, 2].map(() => runQuery(dataset, filter('t'))));
      assert.deepEqual(answers, [[['ours']], [['ours']]]);
      assert.deepEqual(await admin.queryRows('MATCH (node:t) RETURN node.name AS name'), [
        { name: 'theirs' },
      ]);
    });

    it('refuses nodes under its labels that it did not make', async () => {
      const dataset = await openCsvDataset('a\n1\n');
      await admin.queryRows(`CREATE (:${getDatasetPrefix(dataset)}_t {a: 7})`);
      await assert.rejects(runQuery(dataset, filter('t')), { code: 'foreign_data' });
      assert.deepEqual(
        await admin.queryRows(`MATCH (node:${getDatasetPrefix(dataset)}_t) RETURN node.a AS a`),
        [{ a: 7n }],
      );
    });

    it('restarts an interrupted load', async () => {
      const dataset = await openCsvDataset('a\n1\n2\n');
      await admin.queryRows(
        `CREATE (:${getDatasetPrefix(dataset)} {id: 0, loaded: false}), (:${getDatasetPrefix(dataset)}_t {a: 1})`,
      );
      assert.deepEqual(await runQuery(dataset, sort('t', ['a'])), [[1], [2]]);
    });

    it('joins on text that is too long for an index', async () => {
      const dataset = await openCsvDataset(
        `a\n${Array.from({ length: 100 }, (_, row) => 'x'.repeat(100 * row + 1)).join('\n')}`,
      );
      assert.deepEqual(
        await runQuery(dataset, aggregate(join('t', 'INNER', 't', ['a', 'a']), [], ['COUNT', '*'])),
        [[100]],
      );
    });

    it('leaves no projection behind', async () =>
      assert.deepEqual(await admin.queryRows('CALL gds.graph.list() YIELD graphName'), []));

    it('says where the password comes from, and does not show it', () =>
      withEnvironment({ HIFUN_NEO4J_PASSWORD: 'hunter2' }, async () => {
        const isExpectedError = ({ message }: Error) =>
          /HIFUN_NEO4J_PASSWORD/.test(message) && !/hunter2/.test(message);
        await assert.rejects(runQuery(await openFixture(), filter('person')), isExpectedError);
      }));
  });
});
