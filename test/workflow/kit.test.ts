import assert from 'node:assert/strict';
import { appendFileSync, cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { create, extract } from 'tar';
import { makeKit } from '../../harness/bench/kit/make-kit.ts';
import { verifyKit } from '../../harness/bench/kit/verify.ts';
import type { RunRecord } from '../../harness/bench/measure/record.ts';
import { listFilesRecursively, publishRun } from '../../harness/bench/measure/run-directory.ts';
import { renderReportTexts } from '../../harness/bench/studies/run-report.ts';
import { compareRecords } from '../../harness/bench/workflow/compare/compare-runs.ts';
import { findRegressions } from '../../harness/bench/workflow/compare/ratios.ts';
import { sha256 } from '../../harness/common/hash.ts';
import { createScratchDirectory } from '../support/files.ts';
import { createProject, type Project, readTextFile, runHifun, runProject } from './project.ts';

const CLAIMS = ['studies=[baselines]', 'claims=[{metric: total_ms, strategy: always_sql, atLeast: 0}]'];

describe('kits and comparisons', () => {
  let tinyProject: Project;
  let record: RunRecord;
  let kit: string;

  const extractKit = async () => {
    const parent = createScratchDirectory();
    await extract({ file: kit, cwd: parent });
    return { parent, directory: join(parent, 'tiny-kit') };
  };
  const repackKit = async (parent: string, paths = ['tiny-kit']) => {
    const file = join(createScratchDirectory(), 'other.tar.gz');
    await create({ file, cwd: parent, gzip: true, preservePaths: true }, paths);
    return file;
  };

  before(async () => {
    tinyProject = createProject(24);
    ({ record } = await runProject(tinyProject, { set: CLAIMS }));
    ({ file: kit } = await makeKit(tinyProject.out, {
      out: join(tinyProject.directory, 'kit.tar.gz'),
      data: true,
    }));
  });

  it('holds the run, the harness with its lockfile, the data and a README, and no path of this machine', async () => {
    const { directory } = await extractKit();
    const paths = await listFilesRecursively(directory);
    for (const path of [
      'package-lock.json',
      'harness/cli/main.ts',
      'run/samples/ring.jsonl',
      'run/index.html',
      'data/ring/person.csv',
    ]) {
      assert.ok(paths.includes(path), path);
    }
    assert.match(
      readTextFile(directory, 'README.md'),
      /npm ci && npm run -s hifun -- verify \. --rerun\n.*Expected time/s,
    );
    for (const path of paths)
      assert.ok(!readTextFile(directory, path).includes(process.env.HIFUN_TEST_SCRATCH as string), path);
  });

  it('reproduces from an empty cache, and re-evaluates each claim', async () => {
    const cache = process.env.HIFUN_CACHE;
    process.env.HIFUN_CACHE = createScratchDirectory();
    const { failures, rerun } = await verifyKit(kit, {
      rerun: true,
      out: join(createScratchDirectory(), 'again'),
    }).finally(() => {
      process.env.HIFUN_CACHE = cache;
    });
    assert.deepEqual([failures, rerun?.comparison.setup], [[], []]);
    assert.deepEqual(rerun?.comparison.answers, { exact: 3, tolerance: 0, wrong: [] });
    assert.deepEqual(
      rerun?.claims.map(({ verdict }) => verdict),
      ['holds'],
    );
  });

  it('asks for data that it lacks, and is not reproduced on other data', async () => {
    const out = join(createScratchDirectory(), 'again');
    await assert.rejects(verifyKit(tinyProject.out, { rerun: true, out }), /--dataset ring=PATH/);
    const { failures } = await verifyKit(tinyProject.out, {
      rerun: true,
      out,
      dataset: [`ring=${join(createProject(25).directory, 'my data')}`],
    });
    assert.deepEqual(failures, ["the data of ring is not the authors'"]);
  });

  it('refuses an archive that is truncated or has a flipped bit', async () => {
    const bytes = readFileSync(kit);
    const middle = bytes.length >> 1;
    for (const damaged of [
      bytes.subarray(0, 0),
      bytes.subarray(0, middle),
      bytes.subarray(0, -3),
      bytes.with(middle, bytes[middle] ^ 1),
    ]) {
      await assert.rejects(verifyKit(join(createScratchDirectory({ kit: damaged }), 'kit')), {
        code: 'damaged_kit',
      });
    }
  });

  it('names a file that was changed or added', async () => {
    const { parent, directory } = await extractKit();
    appendFileSync(join(directory, 'run/samples/ring.jsonl'), '\n');
    writeFileSync(join(directory, 'extra.js'), '');
    await assert.rejects(verifyKit(await repackKit(parent)), {
      code: 'altered',
      message: /run\/samples\/ring\.jsonl, extra\.js/,
    });
  });

  it('refuses paths that escape the archive root, and links', async () => {
    const parent = createScratchDirectory({ outside: '', 'inner/kit/file': '' });
    symlinkSync('../../outside', join(parent, 'inner/kit/link'));
    for (const path of ['kit/../../outside', join(parent, 'outside'), 'kit/link']) {
      await assert.rejects(
        verifyKit(await repackKit(join(parent, 'inner'), [path])),
        { code: 'unsafe_path' },
        path,
      );
    }
  });

  it('finds a table that differs when rebuilt from the samples, although its hash is listed', async () => {
    const directory = createScratchDirectory();
    cpSync(tinyProject.out, directory, { recursive: true });
    const texts = Object.fromEntries(await renderReportTexts(record));
    await publishRun(directory, {
      report: createScratchDirectory({ ...texts, 'tables/strategies.csv': 'strategy,regret\nmine,0\n' }),
    });
    await assert.rejects(verifyKit(directory), { code: 'not_rebuilt', message: /tables\/strategies\.csv/ });
  });

  it('overwrites an earlier kit with the same bytes, and no other file', async () => {
    const before = sha256(readFileSync(kit));
    assert.equal((await makeKit(tinyProject.out, { out: kit, data: true })).sha256, before);
    await assert.rejects(makeKit(tinyProject.out, { out: tinyProject.manifest }), { code: 'foreign_file' });
  });

  it('compares a run with its kit on the command line', async () => {
    const { exitCode, stdout } = await runHifun(['compare', tinyProject.out, kit]);
    assert.equal(exitCode, 0);
    assert.match(
      String(stdout),
      /set-up is the same.*3 with the same hash.*duckdb alone +all +3 +1\.00 \[1\.00, 1\.00\].*No regression/s,
    );
  });

  it('reports what differs in set-up, and a regression only in the slower direction', async () => {
    const slowerRecord: RunRecord = {
      ...record,
      info: { ...record.info, versions: { ...record.info.versions, duckdb: 'next' } },
      observations: record.observations.map((observation) => ({
        ...observation,
        plans: observation.plans.with(0, { ...observation.plans[0], ms: 2 * observation.plans[0].ms }),
      })),
    };
    const { setup, ratios } = await compareRecords(record, slowerRecord);
    assert.deepEqual(
      setup.map(({ setting, after }) => [setting, after]),
      [['versions.duckdb', 'next']],
    );
    const regressions = findRegressions(ratios, 0.1);
    assert.deepEqual(
      [regressions[0].subject, regressions[0].estimate],
      ['duckdb alone', { value: 2, low: 2, high: 2 }],
    );
    assert.ok(!regressions.some(({ subject }) => subject === 'ladybug alone'));
    assert.deepEqual(findRegressions((await compareRecords(slowerRecord, record)).ratios, 0.1), []);
  });

  it('reports no regression if machine drift explains the slowdown', async () => {
    const createSlowedRecord = (calibrationFactor: number): RunRecord => ({
      ...record,
      queries: record.queries.map((query) => ({
        ...query,
        calibrationMs: [
          calibrationFactor * query.calibrationMs[0],
          calibrationFactor * query.calibrationMs[1],
        ],
      })),
      observations: record.observations.map((observation) => ({
        ...observation,
        plans: observation.plans.map((plan) => ({ ...plan, ms: 2 * plan.ms })),
      })),
    });
    assert.deepEqual(findRegressions((await compareRecords(record, createSlowedRecord(2))).ratios, 0.1), []);
    assert.notDeepEqual(
      findRegressions((await compareRecords(record, createSlowedRecord(1.2))).ratios, 0.1),
      [],
    );
  });

  it('refuses to pack a descriptor with an absolute path, also one that is a pattern', async () => {
    const descriptor = readTextFile(tinyProject.directory, 'my data/dataset.yaml')
      .replace('person.csv', JSON.stringify(join(tinyProject.directory, '*/person.csv')))
      .replace('link.csv', JSON.stringify(join(tinyProject.directory, '*/link.csv')));
    const dataset = [createScratchDirectory({ 'dataset.yaml': descriptor })];
    await assert.rejects(
      makeKit(tinyProject.out, { out: join(createScratchDirectory(), 'kit.tar.gz'), data: true, dataset }),
      {
        code: 'absolute_path',
        message: /dataset\.yaml:2:/,
      },
    );
  });

  it('rejects a kit.json whose `files` is not an object', async () => {
    const index = JSON.stringify({ format: 'hifun-kit', formatVersion: 1, data: {}, files: null });
    await assert.rejects(verifyKit(createScratchDirectory({ 'kit.json': index })), {
      exitCode: 2,
      message: /kit\.json: files must be object/,
    });
  });

  it('rejects a run or kit with a newer format version, and names the format', async () => {
    const { directory } = await extractKit();
    for (const [file, format, path] of [
      ['run/run.json', 'hifun-run', 'run'],
      ['kit.json', 'hifun-kit', '.'],
    ]) {
      writeFileSync(
        join(directory, file),
        readTextFile(directory, file).replace('"formatVersion": 1', '"formatVersion": 99'),
      );
      await assert.rejects(verifyKit(join(directory, path)), {
        exitCode: 2,
        message: new RegExp(`${format} version 99 is newer`),
      });
    }
  });
});
