import assert from 'node:assert/strict';
import { readFileSync, rmSync, statSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { globSync } from 'tinyglobby';
import { computeTiming, listSeries } from '../../harness/bench/measure/observe.ts';
import { readRun } from '../../harness/bench/measure/record.ts';
import { readLog } from '../../harness/bench/measure/sample-log.ts';
import { Supervisor } from '../../harness/bench/measure/supervisor.ts';
import { loadManifest } from '../../harness/bench/workflow/manifest/load-manifest.ts';
import { failedQueries } from '../../harness/bench/workflow/query-failures.ts';
import { expandWorkload } from '../../harness/bench/workload/workload.ts';
import { writeChecksums } from '../../harness/common/checksums.ts';
import { resolveCachePath } from '../../harness/common/paths.ts';
import { withSession } from '../../harness/duckdb/session.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createScratchDirectory } from '../support/files.ts';
import { CLI, createProject, findWorkerPid, LOADER, type Project, runHifun, runProject } from './project.ts';

/** Keeps a query busy for a while, so that a failure can be injected during a run. */
const SLOW_PROTOCOL = ['protocol.repetitions=30', 'protocol.loserFloorMs=1000'];

const listSampleLogs = () =>
  globSync('measurements/*.log', { cwd: resolveCachePath(), absolute: true, ignore: ['**/load-*'] });

const formatResumedSummary = (finishedCount: number) =>
  finishedCount === 3
    ? 'cached'
    : `${finishedCount === 2 ? '1 query' : '2 queries'} measured, ${finishedCount} cached`;

async function countFinishedQueries() {
  const logs = await Promise.all(listSampleLogs().map((file) => readLog<object>(file)));
  return logs.flatMap(({ entries }) => entries).filter((entry) => 'measurement' in entry).length;
}

describe('fault tolerance', () => {
  const sharedCache = process.env.HIFUN_CACHE;
  let tinyProject: Project;
  const createRunArguments = (...set: string[]) => [
    'run',
    tinyProject.manifest,
    '--out',
    tinyProject.out,
    ...set.flatMap((assignment) => ['--set', assignment]),
  ];

  before(async () => {
    process.env.HIFUN_CACHE = createScratchDirectory();
    tinyProject = createProject();
    await runProject(tinyProject);
  });
  after(() => {
    process.env.HIFUN_CACHE = sharedCache;
  });

  /** Starts a fresh run of the command line, and signals it once it has finished a query. */
  async function interruptRun(signal: NodeJS.Signals) {
    const before = await countFinishedQueries();
    const child = runHifun([...createRunArguments(...SLOW_PROTOCOL), '--fresh'], { detached: true });
    while ((await countFinishedQueries()) === before && child.exitCode === null) await setTimeout(10);
    // A terminal sends Ctrl-C to the whole group; kill -9 hits the one process.
    process.kill(signal === 'SIGINT' ? -(child.pid as number) : (child.pid as number), signal);
    return { ...(await child), finished: (await countFinishedQueries()) - before };
  }

  /** Measures one query, and calls `injectFailure` with the worker's PID during the measurement. */
  async function measureWithWorkerFailure(injectFailure: (workerPid: number) => void, set: string[] = []) {
    const { manifest } = await loadManifest(tinyProject.manifest, { set: [...SLOW_PROTOCOL, ...set] });
    const dataset = await openDataset(manifest.datasets[0].source);
    const { queries } = await expandWorkload(manifest.datasets[0].queries, dataset, { seed: 1 });
    const warnings: string[] = [];
    const supervisor = new Supervisor(dataset, manifest, { onError: (warning) => warnings.push(warning) });
    try {
      // A worker that has warmed up spends nearly all its time inside the engines.
      await supervisor.measure(queries[2]);
      const workerPid = findWorkerPid() as number;
      const pendingMeasurement = supervisor.measure(queries[1]);
      await setTimeout(40);
      injectFailure(workerPid);
      return { warnings, measurement: await pendingMeasurement };
    } finally {
      await supervisor.close();
    }
  }

  it('replaces a worker that crashes, and loses nothing', async () => {
    const { warnings, measurement } = await measureWithWorkerFailure((workerPid) =>
      process.kill(workerPid, 'SIGKILL'),
    );
    assert.match(warnings.join('\n'), /^mean-age, .*the worker was killed.*trying again\)$/);
    assert.deepEqual(
      measurement.plans.map(({ status }) => status),
      ['ok', 'ok', 'ok', 'ok'],
    );
  });

  it('kills a worker that hangs, and loses only its current task', async () => {
    const { warnings, measurement } = await measureWithWorkerFailure(
      (workerPid) => process.kill(workerPid, 'SIGSTOP'),
      // A hang in a first round is charged the cut-off, so that is made the same as the timeout.
      ['protocol.timeoutMs=1000', 'protocol.cutOffFloorMs=1000'],
    );
    assert.match(warnings[0], /the worker hung and was killed/);
    const failedSeries = listSeries(measurement).filter(({ status }) => status !== 'ok');
    // A hang while a fragment's inputs are computed costs that fragment on both engines.
    assert.ok(failedSeries.length <= 2);
    for (const series of failedSeries.filter(({ status }) => status !== 'skipped')) {
      assert.deepEqual(computeTiming(series), { ms: 1000, lowerBound: true });
    }
  });

  it('records an error that a new worker repeats, and fails a query that no plan can answer', async () => {
    const overflow = `{ query_id: overflow, operations: [{ op_id: big, type: MAP, source: person, compute: { big: "age * 9223372036854775807 * 9223372036854775807 * 4" } }] }`;
    const set = ['protocol.referenceRows=0', 'protocol.witnessRows=0', 'engines.graph=adjacency'];
    const { record, warnings } = await runProject(createProject(20, { 'queries.yaml': overflow }), { set });
    assert.deepEqual(
      warnings.map((warning) => /\(([^(]*)\)$/.exec(warning)?.[1]),
      ['duckdb', 'adjacency'].flatMap(() => ['trying again', 'recorded as failed']),
    );
    assert.match(failedQueries(record).join(), /^ring, overflow: every plan failed: .*overflow/i);
    assert.deepEqual(record.observations, []);
  });

  it('shuts down gracefully on Ctrl-C, and resumes the same fresh run', async () => {
    const { exitCode, stderr, finished: finishedCount } = await interruptRun('SIGINT');
    assert.equal(exitCode, 130);
    assert.match(String(stderr), /interrupted\. Completed work is cached/);
    assert.doesNotMatch(String(stderr), /warning/);
    assert.equal(
      (await runProject(tinyProject, { set: SLOW_PROTOCOL, fresh: true })).measured,
      formatResumedSummary(finishedCount),
    );
  });

  it('resumes after kill -9', async () => {
    const { finished: finishedCount } = await interruptRun('SIGKILL');
    assert.equal(
      (await runProject(tinyProject, { set: SLOW_PROTOCOL })).measured,
      formatResumedSummary(finishedCount),
    );
  });

  it('reports a full disk, keeps the earlier run, and resumes when space is available', async () => {
    const before = await readRun(tinyProject.out);
    const shellArguments = [
      '-c',
      'ulimit -f 8 && exec "$@"',
      'sh',
      process.execPath,
      ...LOADER,
      CLI,
      ...createRunArguments(),
      '--fresh',
    ];
    const { exitCode, stderr } = await execa('sh', shellArguments, {
      reject: false,
      env: { TSX_DISABLE_CACHE: '1' },
    });
    assert.deepEqual([exitCode, /the disk is full.*command to resume/.test(stderr)], [1, true], stderr);
    assert.deepEqual(await readRun(tinyProject.out), before);
    assert.equal((await runProject(tinyProject)).record.observations.length, 3);
  });

  it('remeasures only what a truncated sample log lost, and rebuilds truncated cache files', async () => {
    const cached = globSync('{workloads,reports}/*/**/*.{bin,html}', {
      cwd: resolveCachePath(),
      absolute: true,
    });
    for (const file of cached) truncateSync(file, 10);
    for (const file of listSampleLogs()) truncateSync(file, readFileSync(file).lastIndexOf('"measurement"'));
    const { measured, warnings } = await runProject(tinyProject, { set: SLOW_PROTOCOL });
    // An older measurement of the lost query may be used instead.
    assert.match(String(measured), /^(cached|1 query measured, 2 cached)$/);
    assert.match(warnings.join(), /ignored \d+ cut or altered lines?/);
    assert.ok(statSync(join(tinyProject.out, 'index.html')).size > 1000);
  });

  it("rejects a run's truncated samples, which the same command restores", async () => {
    await runProject(tinyProject);
    truncateSync(join(tinyProject.out, 'samples', 'ring.jsonl'), 100);
    await assert.rejects(readRun(tinyProject.out), { code: 'damaged_run' });
    assert.equal((await runProject(tinyProject)).measured, 'cached');
    assert.equal((await readRun(tinyProject.out)).queries.length, 3);
  });

  it('finishes when its output pipes are closed', async () => {
    rmSync(tinyProject.out, { recursive: true });
    const child = runHifun(createRunArguments());
    child.stdout?.destroy();
    child.stderr?.destroy();
    assert.equal((await child).exitCode, 0);
    assert.equal((await readRun(tinyProject.out)).queries.length, 3);
  });

  it('lets two runs share a cache and an output directory, and measures once', async () => {
    const sharedProject = createProject(23);
    const results = await Promise.all([runProject(sharedProject), runProject(sharedProject)]);
    assert.deepEqual(results.map(({ measured }) => measured).sort(), [
      '0 queries measured, 3 cached',
      '3 queries measured',
    ]);
    assert.equal((await readRun(sharedProject.out)).queries.length, 3);
  });

  it('fails on a wrong answer, reports the responsible engine, and derives no label from it', async () => {
    const { folder: directory } = await openDataset(join(tinyProject.directory, 'my data'));
    const [store] = globSync('duckdb*/*.duckdb', { cwd: directory, absolute: true });
    await withSession((session) => session.run('UPDATE person SET age = 65 WHERE id = 5'), { file: store });
    for (const name of ['sealed.json', '.verified.json']) rmSync(join(dirname(store), name), { force: true });
    await writeChecksums(dirname(store));
    const { exitCode, stdout, stderr } = await runHifun(createRunArguments('protocol.referenceRows=0'));
    assert.deepEqual([exitCode, stdout], [1, '']);
    assert.match(String(stderr), /ring, adults: the plan duckdb \(4 rows\) differs from reference in age/);
    assert.deepEqual(
      (await readRun(tinyProject.out)).observations.map(({ queryId }) => queryId),
      ['reach', 'mean-age'],
    );
  });
});
