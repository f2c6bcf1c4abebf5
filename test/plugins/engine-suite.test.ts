import assert from 'node:assert/strict';
import { execa } from 'execa';
import { resolvePackagePath } from '../../harness/common/paths.ts';

describe('the exported engine suite', () => {
  it('passes for the PGlite example, in a process of its own', async function () {
    this.timeout(600_000);
    const options = { cwd: resolvePackagePath(), preferLocal: true, env: { HIFUN_TEST_DATA: '' } };
    const { stdout } = await execa('mocha', ['test/plugins/pglite.suite.ts'], options);
    assert.match(stdout, /\b\d{3} passing/);
  });
});
