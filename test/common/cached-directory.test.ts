import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ensureCachedDirectory } from '../../harness/common/cached-directory.ts';
import { createScratchDirectory } from '../support/files.ts';

describe('a cached directory', () => {
  it('removes the temporary directory of a killed build, but not of a running one', async () => {
    const [orphanedDirectory, activeDirectory] = [spawnSync(process.execPath, ['-v']).pid, process.ppid].map(
      (pid) => `entry.draft-${pid}`,
    );
    const parent = createScratchDirectory({
      [`${orphanedDirectory}/rows`]: '',
      [`${activeDirectory}/rows`]: '',
    });
    await ensureCachedDirectory(join(parent, 'entry'), async () => {});
    assert.deepEqual(readdirSync(parent).sort(), ['entry', activeDirectory]);
  });

  it('fails without waiting if the lock cannot be created', () =>
    assert.rejects(
      ensureCachedDirectory(join(createScratchDirectory(), 'x'.repeat(255)), async () => {}),
      /ENAMETOOLONG/,
    ));
});
