import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { withKit } from '../../harness/bench/kit/open-kit.ts';
import { checkNativeAnswer } from '../../harness/bench/measure/answers/native-answer.ts';
import type { RunRecord } from '../../harness/bench/measure/record.ts';
import { substituteParameters } from '../../harness/bench/measure/worker/native-tasks.ts';
import { loadManifest } from '../../harness/bench/workflow/manifest/load-manifest.ts';
import { failedQueries } from '../../harness/bench/workflow/query-failures.ts';
import { createListType, DOUBLE, INTEGER, STRING, TIMESTAMP } from '../../harness/common/values.ts';
import { makeKit, verifyKit } from '../../harness/index.ts';
import { createProject, readTextFile, runProject } from './project.ts';

const MANIFEST = `name: tiny
resources: { threads: 1, memoryMb: 512 }
engines: { graph: [adjacency] }
datasets:
  - { name: ring, source: my data/dataset.yaml, queries: [queries], parameterFiles: [sets], native: [native.yaml] }
workload: { queriesPerTemplate: 2 }
protocol: { routeOver: [duckdb, adjacency], repetitions: 2, warmUps: 1, repeatForMs: 0, remeasureShare: 0 }
strategies: []
studies: [standard]
`;
const NEXT = 'MATCH (a:person {id: $id})-[:NEXT]->(b) RETURN collect(b.age) AS ages';
const FILES = {
  'tiny.yaml': MANIFEST,
  'queries/next-1.cypher': NEXT,
  'sets/next_1_param.txt': 'id|secret\n3|x\n4|x\n5|x\n',
  'queries/next-2.cypher': NEXT,
  'queries/next-2.params.sql': 'SELECT id FROM person WHERE age = 31;',
  'queries/drawn.cypher': 'MATCH (p:person) WHERE p.age >= $age RETURN count(*) AS n; RETURN 1 AS one',
  'native.yaml': 'baselines: [{ engine: duckdb, queries: native/$number.sql, setup: [native/setup.sql] }]',
  'native/setup.sql': 'CREATE TABLE successor AS SELECT "from" AS id, age FROM link JOIN person ON id = "to"',
  'native/1.sql': 'SELECT list(age) FROM successor WHERE id = $id',
};

describe('a workload of statements', () => {
  const project = createProject(77, {
    ...FILES,
    'native.yaml': FILES['native.yaml'].replace('queries:', 'only: next-*, queries:'),
  });
  let record: RunRecord;
  before(async () => {
    ({ record } = await runProject(project));
  });

  it('takes parameters from files, from a SELECT and from compared columns', () => {
    const queries = JSON.parse(readTextFile(project.out, 'queries', 'ring.json'));
    const getParameters = (template: string) =>
      queries
        .filter((_, index) => record.queries[index].template === template)
        .map(({ parameters }) => parameters);
    assert.deepEqual(getParameters('next-1'), [{ id: { $text: '3' } }, { id: { $text: '4' } }]);
    assert.deepEqual(getParameters('next-2'), [{ id: 2 }]);
    assert.ok([31, 42, 53].includes(getParameters('drawn-1')[0].age));
    assert.deepEqual(getParameters('drawn-2'), [undefined]);
    assert.deepEqual(failedQueries(record), []);
  });

  it('times the routed query and the native text, and checks both', () => {
    const { routed, native } = record.queries.find(({ queryId }) => queryId === 'next-1-1');
    assert.deepEqual([routed.check.verdict, native.duckdb.check.verdict], ['exact', 'exact']);
    assert.match(readTextFile(project.out, 'tables', 'standard-summary.csv'), /^ring,4,1,/m);
  });

  it('keeps parameter values out of a redacted kit, whose rerun gives the same answers', async () => {
    const out = join(project.directory, 'kit.tgz');
    await makeKit(project.out, { out });
    await withKit(out, async ({ runDirectory }) => {
      assert.ok(!readdirSync(join(runDirectory, 'inputs')).some((name) => name.endsWith('_param.txt')));
      assert.doesNotMatch(readTextFile(runDirectory, 'queries', 'ring.json'), /parameters/);
      assert.ok(existsSync(join(runDirectory, 'queries', 'encrypted', 'ring.bin')));
    });
    const dataset = [join(project.directory, 'my data')];
    assert.deepEqual(
      (await verifyKit(out, { rerun: true, dataset, out: join(project.directory, 'rerun') })).failures,
      [],
    );
  });

  it('fails the run if a native text has another answer', async () => {
    const files = { ...FILES, 'native/1.sql': 'SELECT [age + 1] FROM successor WHERE id = $id' };
    const outcome = await runProject(createProject(77, files), {
      set: ['workload={only: [next-1], queriesPerTemplate: 1}'],
    });
    assert.match(
      failedQueries(outcome.record).join(),
      /next-1-1: the native text on duckdb .* differs .* in ages/,
    );
  });

  it('has the 72 standard queries in standard.yaml', async () => {
    const { manifest } = await loadManifest('standard.yaml');
    assert.deepEqual(
      manifest.datasets.map(({ queries }) => queries.length),
      [50, 22],
    );
  });
});

describe('a native text', () => {
  const createBatch = (...columns) => ({
    schema: columns.map(([type], index) => ({ name: `c${index}`, type })),
    rowCount: columns[0][1].length,
    vectors: columns.map(([, cells]) => cells),
  });
  const expected = createBatch([createListType(INTEGER), [[1, 2], []]], [DOUBLE, [1 / 3, 2]]);
  const check = (lists, numbers) => {
    const actual = createBatch([DOUBLE, numbers], [createListType(STRING), lists]);
    const { verdict, isComplete } = checkNativeAnswer(expected, true, actual, [2, 1]);
    return [verdict, isComplete];
  };

  it('is compared by value, and confirms an answer only in its order', () => {
    assert.deepEqual(check([['2', '1'], null], [Math.fround(1 / 3), 2]), ['exact', true]);
    assert.deepEqual(check([null, ['2', '1']], [2, 1 / 3]), ['exact', false]);
    assert.deepEqual(check([['2', '2'], null], [1 / 3, 2]), ['wrong', false]);
    assert.deepEqual(check([['1', '2'], null], [0.3333, 2]), ['wrong', false]);
  });

  it('gets literals for :name, and keeps casts', () => {
    const parameters = new Map([
      ['date', { value: 0, type: TIMESTAMP }],
      ['names', { value: ["O'Neil", ':date'], type: createListType(STRING) }],
    ]);
    assert.equal(
      substituteParameters('x::date = :date AND n IN :names', parameters),
      "x::date = '1970-01-01T00:00:00.000'::timestamp AND n IN ('O''Neil', ':date')",
    );
  });
});
