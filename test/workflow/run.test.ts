import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRun } from '../../harness/bench/measure/record.ts';
import { getFileHashes, readFileList } from '../../harness/bench/measure/run-directory.ts';
import { forecastWorkflow } from '../../harness/bench/workflow/run-workflow.ts';
import { readModel } from '../../harness/router/model.ts';
import {
  createProject,
  type Project,
  QUERIES,
  readTextFile,
  runProject,
  WINDOW_QUERY_FILES,
} from './project.ts';

describe('a run', () => {
  let tinyProject: Project;
  let firstRun: Awaited<ReturnType<typeof runProject>>;
  const listUncachedSteps = async (options = {}) =>
    (await forecastWorkflow(tinyProject.manifest, { out: tinyProject.out, ...options }))
      .filter(({ cached }) => !cached)
      .map(({ title }) => title);

  before(async () => {
    tinyProject = createProject(21);
    assert.deepEqual((await listUncachedSteps()).slice(-4), [
      'Prepare ring',
      'Measure ring',
      'Train the models',
      'Write the report',
    ]);
    assert.equal(existsSync(tinyProject.out), false);
    firstRun = await runProject(tinyProject);
  });

  it('times every plan and fragment on both engines, and checks each against the reference', async () => {
    const { queries, observations, info } = await readRun(tinyProject.out);
    assert.deepEqual(
      queries.map(({ queryId, plans, fragments, judge }) => [
        queryId,
        plans.length,
        fragments.length,
        judge?.engines,
        judge?.checksum.rowCount,
      ]),
      [
        ['reach', 2, 1, ['reference'], 3],
        ['mean-age', 4, 2, ['reference'], 1],
        ['adults', 2, 1, ['reference'], 4],
      ],
    );
    for (const { plans } of queries) assert.ok(plans.every(({ check }) => check?.verdict !== 'wrong'));
    assert.ok(observations.every(({ fragments }) => fragments.every(({ label }) => label)));
    assert.deepEqual(observations, firstRun.record.observations);
    assert.deepEqual(
      info.datasets[0].loads.map(({ engine, cached }) => [engine, cached]),
      [
        ['duckdb', false],
        ['ladybug', false],
      ],
    );
  });

  it('writes no path of this machine', async () => {
    for (const path of Object.keys(getFileHashes(await readFileList(tinyProject.out)))) {
      for (const directory of [process.env.HIFUN_TEST_SCRATCH as string, process.cwd()]) {
        assert.ok(!readTextFile(tinyProject.out, path).includes(directory), path);
      }
    }
  });

  it('measures nothing when unchanged, and leaves the same bytes', async () => {
    const before = readTextFile(tinyProject.out, 'files.json');
    assert.deepEqual(await listUncachedSteps(), []);
    assert.deepEqual(await listUncachedSteps({ fresh: true }), [
      'Measure ring',
      'Train the models',
      'Write the report',
    ]);
    const secondRun = await runProject(tinyProject);
    assert.deepEqual([secondRun.measured, secondRun.summaries.get('Write the report')], ['cached', 'cached']);
    assert.equal(readTextFile(tinyProject.out, 'files.json'), before);
  });

  it('shares its measurements with another manifest, which may train and study more', async () => {
    const other = createProject(21);
    const { measured } = await runProject(other, {
      set: ['name=other', 'strategies=[learned_dt]', 'studies=[correctness]'],
    });
    assert.equal(measured, 'cached');
    assert.equal((await readModel(join(other.out, 'models', 'learned_dt.json'))).strategy, 'learned_dt');
  });

  it('reuses no timing under other resources, engines or protocol', async () => {
    for (const change of [
      'resources.threads=2',
      'engines.graph=adjacency',
      'protocol.warmUps=3',
      'engines.settings.duckdb={a: 1}',
    ]) {
      assert.ok((await listUncachedSteps({ set: [change] })).includes('Measure ring'), change);
    }
  });

  it('measures only the query that changed', async () => {
    const edited = createProject(21, { 'queries.yaml': QUERIES.replace('value: 30', 'value: 50') });
    assert.equal((await runProject(edited)).measured, '1 query measured, 2 cached');
  });

  it('measures again when the data was edited, and verifies larger data by cross-checking engines', async () => {
    const edited = createProject(21);
    await runProject(edited);
    writeFileSync(join(edited.directory, 'my data', 'person.csv'), 'id,age\n1,99\n2,31\n3,42\n4,53\n5,64\n');
    assert.ok(
      (await forecastWorkflow(edited.manifest, { out: edited.out })).some(
        ({ title, cached }) => title === 'Measure ring' && !cached,
      ),
    );
    const { measured, record } = await runProject(edited, { set: ['protocol.referenceRows=0'] });
    assert.equal(measured, '3 queries measured');
    assert.deepEqual(
      [record.queries[2].judge?.checksum.rowCount, record.queries[2].judge?.engines],
      [5, ['duckdb', 'ladybug']],
    );
  });

  it('records the status unsupported, and uses the reference if only one engine can run a query', async () => {
    const { record } = await runProject(createProject(21, WINDOW_QUERY_FILES), {
      set: ['engines.graph=ladybug', 'protocol.referenceRows=0'],
    });
    const { fragments, plans, judge } = record.queries[3];
    assert.deepEqual(
      [fragments[0].ladybug.status, plans.length, judge?.engines],
      ['unsupported', 1, ['reference']],
    );
    assert.deepEqual(
      plans[0].assignments.map(({ fallbacks }) => fallbacks),
      [0, 1],
    );
    assert.equal(record.observations[3].fragments[0].label, undefined);
  });

  const errorCases: [string, Record<string, string>, RegExp][] = [
    [
      'query',
      { 'queries.yaml': QUERIES.replace('column: age, op', 'column: aeg, op') },
      /queries\.yaml:\d+.*Did you mean "age"/,
    ],
    ['data file', { 'my data/link.csv': 'from,to\n1,9\n' }, /link/],
    ['output directory', { 'out/tables/mine.csv': 'mine' }, /no run wrote this/],
  ];
  for (const [kind, files, message] of errorCases) {
    it(`stops at a bad ${kind} before it measures`, async () => {
      const invalidProject = createProject(22, files);
      const progressMessages: string[] = [];
      await assert.rejects(
        runProject(invalidProject, {}, (line) => progressMessages.push(line)),
        { exitCode: 2, message },
      );
      assert.ok(!progressMessages.includes('loading the engines'));
      assert.equal(existsSync(join(invalidProject.out, 'run.json')), false);
    });
  }
});
