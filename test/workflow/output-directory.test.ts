import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRun } from '../../harness/bench/measure/record.ts';
import { forecastWorkflow } from '../../harness/bench/workflow/run-workflow.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { createScratchDirectory } from '../support/files.ts';
import { createProject, MANIFEST, type Project, readTextFile, runHifun, runProject } from './project.ts';

describe("a run's output directory", () => {
  let tinyProject: Project;
  before(async () => {
    tinyProject = createProject(20, {
      'renamed.yaml': MANIFEST.replace('tiny', 'other'),
      'same-name.yaml': MANIFEST,
    });
    await runProject(tinyProject);
  });

  it("is refused if it holds another manifest's run, and replaced with force", async () => {
    const original = readTextFile(tinyProject.out, 'files.json');
    for (const file of ['renamed.yaml', 'same-name.yaml'])
      await assert.rejects(runProject({ ...tinyProject, manifest: join(tinyProject.directory, file) }), {
        code: 'foreign_file',
      });
    assert.equal(readTextFile(tinyProject.out, 'files.json'), original);
    const other = {
      ...tinyProject,
      manifest: join(tinyProject.directory, 'renamed.yaml'),
      out: join(tinyProject.directory, 'copy'),
    };
    cpSync(tinyProject.out, other.out, { recursive: true });
    await runProject(other, { force: true });
    assert.equal((await readRun(other.out)).info.manifest.name, 'other');
  });

  it('accepts its own manifest after an edit, and after the project has moved', async () => {
    const movedDirectory = createScratchDirectory();
    cpSync(tinyProject.directory, movedDirectory, { recursive: true });
    writeFileSync(join(movedDirectory, 'tiny.yaml'), `${MANIFEST}description: Edited.\n`);
    const { record } = await runProject({
      directory: movedDirectory,
      manifest: join(movedDirectory, 'tiny.yaml'),
      out: join(movedDirectory, 'out'),
    });
    assert.equal(record.info.manifest.description, 'Edited.');
  });

  it('identifies a run of format version 1 by its manifest name', async () => {
    const out = createScratchDirectory();
    cpSync(resolvePackagePath('test', 'fixtures', 'run-v1'), out, { recursive: true });
    const { name } = (await readRun(out)).info.manifest;
    await assert.rejects(forecastWorkflow(tinyProject.manifest, { out, set: ['name=other'] }), {
      code: 'foreign_file',
    });
    assert.ok((await forecastWorkflow(tinyProject.manifest, { out, set: [`name=${name}`] })).length > 0);
  });

  it('never replaces an input, even with force', async () => {
    const { directory } = createProject(20, { 'manifest.yaml': MANIFEST });
    const inPlace = { directory, manifest: join(directory, 'manifest.yaml'), out: directory };
    await assert.rejects(runProject(inPlace, { force: true }), /is the same file as the input/);
    assert.deepEqual(
      [readTextFile(inPlace.manifest), existsSync(join(directory, 'run.json'))],
      [MANIFEST, false],
    );
  });

  it("writes no file that a table's glob would match", async () => {
    const globProject = createProject(20);
    const descriptor = join(globProject.directory, 'my data', 'dataset.yaml');
    writeFileSync(descriptor, readTextFile(descriptor).replace('link.csv', '[link.csv, "parts/**/*.csv"]'));
    mkdirSync(join(globProject.directory, 'my data', 'parts'));
    writeFileSync(join(globProject.directory, 'my data', 'parts', 'more.csv'), 'from,to\n1,3\n');
    const out = join(globProject.directory, 'my data', 'parts', 'run');
    await assert.rejects(runProject({ ...globProject, out }), /matches "parts\/\*\*\/\*.csv"/);
    assert.deepEqual(readdirSync(out), []);
  });
});

describe('hifun schema --out', () => {
  it('replaces its own schema, and another file only with --force', async () => {
    const out = createScratchDirectory({ 'query.schema.json': '{"type":"object","properties":{"mine":{}}}' });
    const writeSchema = async (...flags: string[]) =>
      (await runHifun(['schema', 'query', '--out', out, ...flags])).exitCode;
    assert.deepEqual([await writeSchema(), await writeSchema('--force'), await writeSchema()], [2, 0, 0]);
  });
});
