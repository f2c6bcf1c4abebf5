import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { DatasetRegistry } from '../../harness/explorer/datasets.ts';
import { createScratchDirectory } from '../support/files.ts';

describe("the explorer's datasets", () => {
  it('are kept while their files are unchanged, and read again after an edit', async () => {
    const directory = createScratchDirectory({
      'dataset.yaml': 'tables: { t: { path: t.csv } }',
      't.csv': 'v\n1\n',
    });
    // A file that was written within one clock tick is not trusted to be unchanged.
    await setTimeout(2100);
    const datasets = await DatasetRegistry.create([directory], {});
    const view = await datasets.getView(directory);
    assert.equal(await datasets.getView(directory), view);
    appendFileSync(join(directory, 't.csv'), '2\n');
    assert.deepEqual(
      [view.tables[0].rowCount, (await datasets.getView(directory)).tables[0].rowCount],
      [1, 2],
    );
  });
});
