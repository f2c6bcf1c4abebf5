import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runWatch } from '../../harness/cli/watch/watch.ts';
import { jsonRowsOf } from '../../harness/common/batch.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { readQueries } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { createDatasetFeed } from '../../harness/modes/continuous/dataset-feed.ts';
import { followFeed } from '../../harness/modes/continuous/follow.ts';
import { createScratchDirectory } from '../support/files.ts';
import { parseJsonLines } from '../support/hifun.ts';

describe('a checkpoint of format version 1', () => {
  it('resumes into its own output, and into no other file', async () => {
    const directory = createScratchDirectory({ 'notes.txt': 'note\n'.repeat(500) });
    cpSync(resolvePackagePath('test', 'fixtures', 'checkpoint-v1'), directory, { recursive: true });
    writeFileSync(join(directory, 'in', '2.jsonl'), '{"op":"delete","table":"sale","key":1}\n');
    const resume = (out: string) =>
      runWatch([join(directory, 'totals.yaml')], {
        dataset: directory,
        updates: join(directory, 'in'),
        checkpoint: join(directory, 'state'),
        out: join(directory, out),
        emit: 'changes',
        once: true,
      });
    await assert.rejects(resume('notes.txt'), /are not the output that the checkpoint records/);
    await resume('out.jsonl');
    const lines = parseJsonLines(readFileSync(join(directory, 'out.jsonl'), 'utf8').trim());
    assert.deepEqual(
      lines.slice(2).map(({ batch, diff, row }) => [batch, diff, row.total]),
      [
        [1, -1, 9.5],
        [1, 1, 12],
        [2, -1, 12],
        [2, 1, 2.5],
      ],
    );
  });

  it('resumes with every kind of operation, and again after it is rewritten as version 2', async () => {
    const directory = createScratchDirectory();
    cpSync(resolvePackagePath('test', 'fixtures', 'checkpoint-v1-operations'), directory, {
      recursive: true,
    });
    const checkpoint = join(directory, 'state');
    const resume = async (file: string, update: object, queryCount = 2) => {
      writeFileSync(join(directory, 'in', file), `${JSON.stringify(update)}\n`);
      const queries = (await readQueries(join(directory, 'queries.yaml'))).slice(0, queryCount);
      const feed = await createDatasetFeed(await openDataset(directory), queries, {
        updates: join(directory, 'in'),
        once: true,
      });
      const { updates } = await followFeed(feed, { checkpoint });
      return [updates, ...feed.watcher.snapshot().map((batch) => jsonRowsOf(batch).map(String).sort())];
    };
    const insert = { op: 'insert', table: 'link', row: [2, 4] };
    await assert.rejects(resume('2.jsonl', insert, 1), /written for other queries/);
    assert.deepEqual(await resume('2.jsonl', insert), [2, ['Bo,Ann', 'Cy,Ann', 'Di,Cy'], ['1', '2', '4']]);
    assert.match(readFileSync(checkpoint, 'latin1'), /^hifun-bench checkpoint 2 /);
    const remove = { op: 'delete', table: 'person', key: 2 };
    await assert.rejects(resume('3.jsonl', remove, 1), /written for other queries/);
    assert.deepEqual(await resume('3.jsonl', remove), [3, ['Cy,Ann', 'Di,Cy'], ['1']]);
    // A change of this hash rejects users' checkpoints, and needs a migration.
    assert.equal(
      /identity..(\w{24})/s.exec(readFileSync(checkpoint, 'latin1'))?.[1],
      'aa865321942c307cfc0a58a8',
    );
  });
});
