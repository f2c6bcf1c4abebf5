import assert from 'node:assert/strict';
import { queriesOf } from '../../harness/frontend/query.ts';
import { listNodes } from '../../harness/plan/walk.ts';
import type { Analysis } from '../../harness/router/analyze.ts';
import { Router } from '../../harness/router/router.ts';
import {
  aggregate,
  buildQuery,
  createColumnTest,
  filter,
  join,
  map,
  type Step,
  traverse,
} from '../engines/suite/build-query.ts';
import { openFixture } from '../engines/suite/fixture.ts';

const KNOWS = { edge_label: 'KNOWS', direction: 'OUT', max_hops: 2, return_fields: ['id', 'name', 'age'] };
const createTraversal = (id = 1) =>
  traverse('social', { ...KNOWS, start_vertex_filter: { column: 'id', value: id } });
const createPostCounts = () => aggregate('post', ['author'], ['COUNT', '*']);
/** A map with more expression terms than adjacency supports. */
const createWideMap = (source: Step, column: string) =>
  map(source, {
    compute: Object.fromEntries(
      Array.from({ length: 500 }, (_, index) => [
        `c${index}`,
        `(${column} + ${index}) * ${column} + ${column} * ${column}`,
      ]),
    ),
  });

describe('planning across engines', () => {
  let router: Router;
  before(async () => {
    router = new Router(await openFixture(), { engines: { sql: 'duckdb', graph: ['adjacency', 'ladybug'] } });
  });
  after(() => router.close());

  const analyzeQuery = async (finalStep: Step) => router.analyse((await queriesOf(buildQuery(finalStep)))[0]);
  const listFragmentOperations = ({ fragments }: Analysis) =>
    fragments.map(({ nodes }) => [...new Set(nodes.map(({ origin }) => origin?.id))].sort().join(' '));
  const getStages = (analysis: Analysis, ...assignment: string[]) =>
    router.schedule(analysis, assignment).stages;

  describe('decomposition', () => {
    const search = (source: string) => ({ ...KNOWS, start_from: { source, column: 'author' } });
    const createJoinSpec = (right_source: string) => ({
      right_source,
      left_key: 'id',
      right_key: 'author',
      join_type: 'INNER',
    });
    const CYCLE = [
      {
        op_id: 'posts',
        type: 'FILTER',
        source: 'post',
        predicate: createColumnTest('score', '>', 1),
        fields: ['author'],
      },
      { op_id: 'near', type: 'TRAVERSAL', source: 'social', traversal: search('posts') },
      {
        op_id: 'counts',
        type: 'AGGREGATE',
        source: 'post',
        aggregate: { group_by: ['author'], functions: [] },
      },
      { op_id: 'first', type: 'JOIN', source: 'near', join: createJoinSpec('posts') },
      { op_id: 'last', type: 'JOIN', source: 'first', join: createJoinSpec('counts') },
    ];
    const decomposeOperations = async (queryOperations: unknown[]) =>
      listFragmentOperations(
        router.analyse((await queriesOf({ query_id: 'q', operations: queryOperations }))[0]),
      );

    it('splits a relational group only where fragments would form a cycle', async () => {
      assert.deepEqual(await decomposeOperations(CYCLE), ['posts', 'near', 'counts first last']);
    });

    it('does not depend on the order of the operations', async () => {
      assert.deepEqual(
        await decomposeOperations([2, 0, 1, 3, 4].map((index) => CYCLE[index])),
        await decomposeOperations(CYCLE),
      );
    });

    it("keeps a traversal's own fields in its fragment", async () => {
      assert.equal((await analyzeQuery(createTraversal().fields('name', 'id'))).fragments.length, 1);
    });
  });

  describe('stages', () => {
    it('runs adjacent fragments on one engine as one statement', async () => {
      const analysis = await analyzeQuery(
        join(createTraversal(), 'LEFT', createPostCounts(), ['id', 'author']),
      );
      for (const engine of ['duckdb', 'ladybug', 'adjacency'])
        assert.equal(getStages(analysis, engine, engine).length, 1);
    });

    it('filters and projects before an exchange', async () => {
      const joinStep = join(createTraversal(), 'INNER', 'post', ['id', 'author']);
      const analysis = await analyzeQuery(
        aggregate(filter(joinStep, createColumnTest('age', '>', 18)), [], ['SUM', 'score']),
      );
      const [first] = getStages(analysis, 'ladybug', 'duckdb');
      assert.ok(listNodes(first.plan).some(({ kind }) => kind === 'filter'));
      assert.deepEqual(
        first.plan.schema.map(({ name }) => name),
        ['id'],
      );
    });

    it('pushes the first operations of a fragment to an engine with partial pushdown', async () => {
      const aggregateStep = aggregate(createTraversal(), ['age'], ['COUNT', '*']);
      const analysis = await analyzeQuery(createWideMap(aggregateStep, 'age'));
      const stages = getStages(analysis, 'adjacency', 'adjacency');
      assert.deepEqual(
        stages.map(({ engine, plan }) => [engine, plan.kind === 'aggregate']),
        [
          ['adjacency', true],
          ['duckdb', false],
        ],
      );
      assert.equal(analysis.profile[1].support.adjacency, 'part');
    });

    it('falls back to SQL, and counts it', async () => {
      const limitedRouter = new Router(router.dataset, {
        engines: router.engines,
        // Too little memory for adjacency to store any column.
        resources: { threads: 1, memoryBytes: 16 },
      });
      const analysis = limitedRouter.analyse((await queriesOf(buildQuery(createPostCounts())))[0]);
      const { stages, fallbacks, key } = limitedRouter.schedule(analysis, ['adjacency']);
      assert.deepEqual([stages[0].engine, fallbacks], ['duckdb', 1]);
      assert.equal(key, limitedRouter.schedule(analysis, ['duckdb']).key);
    });

    it("passes a traversal's keys into the aggregate that it is joined to", async () => {
      const { plan } = await analyzeQuery(
        join(createTraversal(), 'LEFT', aggregate('many', ['n'], ['SUM', 'rest']), ['id', 'n']),
      );
      const [sql] = await router.pool.statements('duckdb', plan);
      assert.match(sql, /FROM "many" \w+ SEMI JOIN .* GROUP BY/);
    });
  });

  describe('features', () => {
    it('describe a traversal by its own label and direction, and its real start', async () => {
      const [{ features }] = (await analyzeQuery(createTraversal(3))).profile;
      // Seven distinct KNOWS edges over eight people, of which three leave person 3.
      assert.deepEqual(
        [features.has_traversal, features.max_hops, features.avg_degree, features.max_degree],
        [1, 2, 7 / 8, 3],
      );
      assert.deepEqual([features.selectivity, features.start_degree_log], [1 / 8, Math.log10(4)]);
    });

    it('count the operations of a relational fragment, and take rows from upstream', async () => {
      const [search, { features }] = (
        await analyzeQuery(join(createTraversal(), 'LEFT', createPostCounts(), ['id', 'author']))
      ).profile;
      const operationCounts = [
        features.op_count_join,
        features.op_count_aggregate,
        features.op_count_map,
        features.ast_depth,
      ];
      assert.deepEqual([...operationCounts, features.num_tables_joined], [1, 1, 0, 2, 2]);
      const posts = 10 ** features.input_cardinality_log - 10 ** search.features.output_cardinality_log;
      assert.equal(Math.round(posts), 7);
    });
  });
});
