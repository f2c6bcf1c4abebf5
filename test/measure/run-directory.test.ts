import assert from 'node:assert/strict';
import { appendFileSync, existsSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  checkWritable,
  findAlteredFiles,
  getFileHashes,
  publishRun,
  readFileList,
} from '../../harness/bench/measure/run-directory.ts';
import { appendToLog, readLog } from '../../harness/bench/measure/sample-log.ts';
import { createScratchDirectory } from '../support/files.ts';

const readRunFile = (directory: string, path: string) => readFileSync(join(directory, path), 'utf8');

describe('a sample log', () => {
  it('drops only truncated or modified lines, and accepts later appends', async () => {
    const file = join(createScratchDirectory(), 'log');
    for (const ms of [11, 22, 33]) await appendToLog(file, { ms });
    writeFileSync(file, readFileSync(file, 'utf8').replace('"ms":11', '"ms":12'));
    truncateSync(file, statSync(file).size - 2);
    await appendToLog(file, { ms: 44 });
    assert.deepEqual(await readLog(file), { entries: [{ ms: 22 }, { ms: 44 }], damaged: 2 });
  });
});

describe('a run directory', () => {
  it('replaces and removes its own files, and leaves all others', async () => {
    const directory = createScratchDirectory({ 'notes.txt': 'mine' });
    await publishRun(directory, {
      data: createScratchDirectory({ 'run.json': '1' }),
      report: createScratchDirectory({ 'tables/a': 'a' }),
    });
    await publishRun(directory, { report: createScratchDirectory({ 'tables/b': 'b' }) });
    assert.deepEqual(Object.keys(getFileHashes(await readFileList(directory))), ['run.json', 'tables/b']);
    assert.deepEqual(
      [existsSync(join(directory, 'tables/a')), readRunFile(directory, 'notes.txt')],
      [false, 'mine'],
    );
  });

  it('refuses to overwrite a file that no run wrote', async () => {
    const directory = createScratchDirectory({ 'index.html': 'my page' });
    await assert.rejects(checkWritable(directory), { code: 'foreign_file', exitCode: 2 });
    await assert.rejects(
      publishRun(directory, { report: createScratchDirectory({ a: '', 'index.html': '' }) }),
      {
        code: 'foreign_file',
      },
    );
    assert.deepEqual(
      [readRunFile(directory, 'index.html'), existsSync(join(directory, 'a'))],
      ['my page', false],
    );
  });

  it("refuses to replace a newer release's run, or a list that it cannot read", async () => {
    const directory = createScratchDirectory({ '.lock': 'mine' });
    const info = JSON.stringify({ format: 'hifun-run', formatVersion: 99 });
    await publishRun(directory, { data: createScratchDirectory({ 'run.json': info }) });
    await assert.rejects(checkWritable(directory), { code: 'newer_format', exitCode: 2 });
    for (const list of ['{"format":', '{"format":"hifun-files","formatVersion":1}'])
      await assert.rejects(checkWritable(createScratchDirectory({ 'files.json': list })), /damaged.*--out/);
  });

  it('backs up a generated file that the user has edited', async () => {
    const directory = createScratchDirectory();
    await publishRun(directory, { report: createScratchDirectory({ 'report.tex': 'old' }) });
    appendFileSync(join(directory, 'report.tex'), ' and my words');
    const [backupPath] = await publishRun(directory, {
      report: createScratchDirectory({ 'report.tex': 'new' }),
    });
    assert.deepEqual(
      [readRunFile(directory, backupPath), readRunFile(directory, 'report.tex')],
      ['old and my words', 'new'],
    );
  });

  it('recovers from an interrupted write', async () => {
    const directory = createScratchDirectory();
    await publishRun(directory, { report: createScratchDirectory({ a: 'old' }) });
    writeFileSync(join(directory, 'c'), 'a file where a directory should go');
    await assert.rejects(
      publishRun(directory, { report: createScratchDirectory({ a: 'new', b: 'new', 'c/d': 'new' }) }),
    );
    assert.equal(readRunFile(directory, 'b'), 'new');
    assert.deepEqual(
      await publishRun(directory, { report: createScratchDirectory({ a: 'newer', b: 'newer' }) }),
      [],
    );
    assert.deepEqual(await findAlteredFiles(directory, getFileHashes(await readFileList(directory))), []);
  });

  it('contains one consistent run after two concurrent writes', async () => {
    const directory = createScratchDirectory();
    await Promise.all(
      ['1', '2'].map((text) =>
        publishRun(directory, { report: createScratchDirectory({ a: text, b: text, c: text }) }),
      ),
    );
    assert.equal(new Set(['a', 'b', 'c'].map((path) => readRunFile(directory, path))).size, 1);
    assert.deepEqual(await findAlteredFiles(directory, getFileHashes(await readFileList(directory))), []);
  });

  it('rejects a listed path outside the directory', async () => {
    const list = { format: 'hifun-files', formatVersion: 1, parts: { report: { '../mine': 'hash' } } };
    const parent = createScratchDirectory({ mine: 'kept', 'run/files.json': JSON.stringify(list) });
    await assert.rejects(publishRun(join(parent, 'run'), { report: createScratchDirectory() }), {
      code: 'unsafe_path',
    });
    assert.equal(readRunFile(parent, 'mine'), 'kept');
  });
});
