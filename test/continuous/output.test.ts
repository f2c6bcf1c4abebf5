import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { runWatch } from '../../harness/cli/watch/watch.ts';
import { readQueries } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createDatasetFeed } from '../../harness/modes/continuous/dataset-feed.ts';
import { followFeed } from '../../harness/modes/continuous/follow.ts';
import { createScratchDirectory } from '../support/files.ts';
import { HIFUN_NODE_ARGS, parseJsonLines } from '../support/hifun.ts';

const formatInsert = (value: number) => `{"op":"insert","table":"t","row":{"v":${value}}}\n`;

function createProject(files: Record<string, string> = {}) {
  const directory = createScratchDirectory({
    'dataset.yaml': 'tables: { t: { path: "data/*.jsonl" }, other: { path: other.jsonl } }',
    'data/1.jsonl': '{"v":1}\n',
    'other.jsonl': '{"w":1}\n',
    'sum.hifun': 'total = ((), v, sum) from t',
    'updates.jsonl': formatInsert(10),
    'in/_keep': '',
    ...files,
  });
  const getPath = (name: string) => join(directory, name);
  return {
    directory,
    getPath,
    read: (name: string) => fs.readFileSync(getPath(name), 'utf8'),
    write: (name: string, text: string) => fs.writeFileSync(getPath(name), text),
    watch({ updates = 'updates.jsonl', out = 'out.jsonl', checkpoint = undefined, ...flags } = {}) {
      return runWatch([getPath('sum.hifun')], {
        dataset: getPath('dataset.yaml'),
        updates: getPath(updates),
        out: getPath(out),
        checkpoint: checkpoint && getPath(checkpoint),
        emit: 'changes',
        once: true,
        ...flags,
      });
    },
  };
}

const getLastSum = (output: string) => Object.values(parseJsonLines(output.trim()).at(-1).row)[0];

describe('the output of a watch', () => {
  it('is never one of its inputs, by any path, link or glob, even with --force', async () => {
    const { getPath, watch, read } = createProject();
    fs.symlinkSync(getPath('other.jsonl'), getPath('symbolic.jsonl'));
    fs.linkSync(getPath('data/1.jsonl'), getPath('hard.jsonl'));
    fs.symlinkSync(getPath('data'), getPath('alias'));
    fs.symlinkSync(getPath('data/3.jsonl'), getPath('dangling.jsonl'));
    const paths = ['other.jsonl', 'data/1.jsonl', 'symbolic.jsonl', 'hard.jsonl', 'alias/1.jsonl'];
    paths.push(
      'data/2.jsonl',
      'alias/2.jsonl',
      'dangling.jsonl',
      'dataset.yaml',
      'sum.hifun',
      'updates.jsonl',
    );
    for (const path of paths) {
      await assert.rejects(watch({ out: path, force: true }), /the output path/, path);
      await assert.rejects(watch({ checkpoint: path }), /the output path/, path);
    }
    await assert.rejects(watch({ updates: 'in', out: 'in/out.jsonl' }), /is inside the input/);
    await assert.rejects(watch({ checkpoint: 'out.jsonl' }), /is the same file/);
    assert.deepEqual([read('other.jsonl'), fs.readdirSync(getPath('data'))], ['{"w":1}\n', ['1.jsonl']]);
    await watch({ out: 'data/changes.log' });
    assert.equal(getLastSum(read('data/changes.log')), 11);
  });

  for (const path of ['data (1)', 'data (1)/*.jsonl']) {
    it(`never joins the files of the table path "${path}"`, async () => {
      const descriptor = `tables: { t: { path: "${path}" } }`;
      const { watch } = createProject({ 'dataset.yaml': descriptor, 'data (1)/1.jsonl': '{"v":1}\n' });
      await assert.rejects(watch({ out: 'data (1)/2.jsonl' }), /from which the dataset reads a table/);
      await watch({ out: 'data 1/2.jsonl' });
    });
  }

  it('is never the target of a link in the directory of updates', async () => {
    const { getPath, watch, read } = createProject();
    fs.symlinkSync(getPath('updates.jsonl'), getPath('in/1.jsonl'));
    await assert.rejects(watch({ updates: 'in', out: 'updates.jsonl', force: true }), /is the same file/);
    assert.equal(read('updates.jsonl'), formatInsert(10));
  });

  it('is not flushed once the lock on the checkpoint is lost', async () => {
    const { directory, getPath } = createProject();
    const [dataset, queries] = [await openDataset(directory), await readQueries(getPath('sum.hifun'))];
    const feed = await createDatasetFeed(dataset, queries, { updates: getPath('updates.jsonl') });
    const [pendingBatches, flushedBatches] = [[], []];
    const listener = {
      createChangeSink: (_, getBatch) => () => {
        pendingBatches.push(getBatch());
        if (getBatch() === 0) return;
        // A successor removes the staging directory.
        for (const name of fs.readdirSync(directory).filter((entry) => entry.startsWith('.state.writer-')))
          fs.rmSync(getPath(name), { recursive: true });
      },
      snapshot() {},
      flush: async () => void flushedBatches.push(...pendingBatches.splice(0)),
    };
    await assert.rejects(followFeed(feed, { listener, checkpoint: getPath('state') }), { code: 'lock_lost' });
    assert.deepEqual([flushedBatches, pendingBatches], [[0], [1, 1]]);
  });

  it('replaces its own earlier output, and any other file only with --force', async () => {
    const { watch, read, write, directory } = createProject();
    await watch({ emit: 'snapshots' });
    await watch();
    const expected = read('out.jsonl');
    assert.equal(parseJsonLines(expected.trim()).length, 3);
    const foreignTexts = [
      'notes',
      '{"a":1}',
      '1\n2\n',
      `${expected}my note\n`,
      expected.replaceAll('total', 'x'),
    ];
    for (const text of foreignTexts) {
      write('out.jsonl', text);
      await assert.rejects(watch(), { code: 'foreign_file' });
      assert.equal(read('out.jsonl'), text);
    }
    await watch({ force: true });
    assert.equal(read('out.jsonl'), expected);
    assert.deepEqual(
      fs.readdirSync(directory).filter((name) => name.startsWith('.')),
      [],
    );
  });

  it('resumes only into the file that the checkpoint was written with', async () => {
    const { watch, read, write } = createProject();
    await watch({ checkpoint: 'state' });
    for (const text of ['note\n'.repeat(1000), read('out.jsonl').replace('11', '12'), '']) {
      write('another.jsonl', text);
      const resumed = watch({ checkpoint: 'state', out: 'another.jsonl', force: true });
      await assert.rejects(resumed, { code: 'bad_checkpoint' });
      assert.equal(read('another.jsonl'), text);
    }
  });

  it('has each change once after a suspended watch was taken over', async () => {
    const { directory, watch, read, write, getPath } = createProject();
    const updates = Array.from({ length: 3000 }, (_, index) => formatInsert(index + 1));
    write('updates.jsonl', updates.join(''));
    await watch({ out: 'expected.jsonl' });
    const flags = ['--dataset', '.', '--updates', '-', '--checkpoint', 'state', '--out', 'out.jsonl'];
    const suspended = execa(process.execPath, [...HIFUN_NODE_ARGS, 'watch', 'sum.hifun', ...flags], {
      cwd: directory,
      reject: false,
    });
    suspended.stdin.write(updates.slice(0, 1000).join(''));
    while (!fs.existsSync(getPath('state')) || read('out.jsonl').length < 10_000) await setTimeout(20);
    suspended.kill('SIGSTOP');
    await watch({ checkpoint: 'state' }).finally(() => suspended.kill('SIGCONT'));
    const checkpoint = read('state');
    suspended.stdin.end(updates.slice(1000, 2000).join(''));
    const { exitCode, stderr } = await suspended;
    assert.deepEqual([exitCode, /another process took over/.test(stderr)], [1, true]);
    assert.equal(read('out.jsonl'), read('expected.jsonl'));
    assert.equal(read('state'), checkpoint);
  });
});

describe('a batch file with the name of an earlier one', () => {
  async function applyFirstBatch(text = formatInsert(10)) {
    const project = createProject({ 'in/batch.jsonl': text });
    const resume = async () => {
      await project.watch({ updates: 'in', checkpoint: 'state' });
      return getLastSum(project.read('out.jsonl'));
    };
    const replaceBatch = (content: string) => {
      project.write('in/_next', content);
      fs.renameSync(project.getPath('in/_next'), project.getPath('in/batch.jsonl'));
    };
    await resume().catch((error) => assert.equal(error.code, 'bad_update'));
    return { ...project, resume, replaceBatch };
  }

  for (const [text, expected] of [
    [formatInsert(10), 21],
    [formatInsert(7), 18],
    [formatInsert(10) + formatInsert(5), 26],
  ] as const) {
    it(`is new after the first was removed, and gives ${expected}`, async () => {
      const { resume, write, getPath } = await applyFirstBatch();
      fs.rmSync(getPath('in/batch.jsonl'));
      assert.equal(await resume(), 11);
      write('in/batch.jsonl', text);
      assert.deepEqual([await resume(), await resume()], [expected, expected]);
    });
  }

  it('is new if it replaced the first between two runs', async () => {
    const { resume, replaceBatch } = await applyFirstBatch();
    replaceBatch(formatInsert(10));
    assert.equal(await resume(), 21);
    replaceBatch(formatInsert(7));
    assert.equal(await resume(), 28);
  });

  it('is refused if it could also be the first with appended lines', async () => {
    const { resume, replaceBatch } = await applyFirstBatch();
    replaceBatch(formatInsert(10) + formatInsert(5));
    await assert.rejects(resume(), { code: 'ambiguous' });
  });

  it('is refused if it was written again in place with the same lines, and is new once renamed', async () => {
    const { resume, write, getPath } = await applyFirstBatch();
    write('in/batch.jsonl', formatInsert(10));
    fs.utimesSync(getPath('in/batch.jsonl'), 1, 1);
    await assert.rejects(resume(), { code: 'ambiguous' });
    fs.renameSync(getPath('in/batch.jsonl'), getPath('in/second.jsonl'));
    assert.equal(await resume(), 21);
  });

  it('is the same batch if the file was appended to, or moved away and back', async () => {
    const { resume, getPath } = await applyFirstBatch();
    fs.appendFileSync(getPath('in/batch.jsonl'), formatInsert(5));
    assert.equal(await resume(), 16);
    fs.renameSync(getPath('in/batch.jsonl'), getPath('away'));
    await resume();
    fs.renameSync(getPath('away'), getPath('in/batch.jsonl'));
    assert.equal(await resume(), 16);
  });

  it('is the only new batch after a rotation, which renames the earlier files', async () => {
    const { resume, write, getPath } = await applyFirstBatch();
    const rename = (from: string, to: string) => fs.renameSync(getPath(`in/${from}`), getPath(`in/${to}`));
    rename('batch.jsonl', 'old-1.jsonl');
    write('in/batch.jsonl', formatInsert(10));
    assert.equal(await resume(), 21);
    fs.appendFileSync(getPath('in/batch.jsonl'), formatInsert(5));
    rename('old-1.jsonl', 'old-2.jsonl');
    rename('batch.jsonl', 'old-1.jsonl');
    assert.deepEqual([await resume(), await resume()], [26, 26]);
  });

  it('is new if the same inode was rewritten under another name, or has a second link', async () => {
    const { resume, write, getPath } = await applyFirstBatch();
    fs.renameSync(getPath('in/batch.jsonl'), getPath('in/next.jsonl'));
    write('in/next.jsonl', formatInsert(7));
    assert.equal(await resume(), 18);
    fs.linkSync(getPath('in/next.jsonl'), getPath('in/second.jsonl'));
    assert.equal(await resume(), 25);
  });

  it('continues after a bad line that an editor corrected', async () => {
    const { resume, replaceBatch } = await applyFirstBatch(`${formatInsert(10)}{"op"\n`);
    replaceBatch(formatInsert(10) + formatInsert(5));
    assert.equal(await resume(), 16);
  });

  it('is not applied twice in a copy of the directory', async () => {
    const { resume, getPath } = await applyFirstBatch();
    fs.renameSync(getPath('in'), getPath('original'));
    await execa('cp', ['-Rp', getPath('original'), getPath('in')]);
    assert.equal(await resume(), 11);
    fs.renameSync(getPath('in'), getPath('copy'));
    fs.cpSync(getPath('copy'), getPath('in'), { recursive: true });
    await assert.rejects(resume(), { code: 'ambiguous' });
  });
});
