import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { STUDIES } from '../../harness/bench/studies/registry.ts';
import { describeServers } from '../../harness/bench/workflow/steps/servers.ts';
import { computeCacheKey } from '../../harness/common/hash.ts';
import { BUILT_IN_REGISTRY } from '../../harness/router/registry.ts';
import { createScratchDirectory } from '../support/files.ts';

/** Asserts that `describe` gives a different cache key for each value of `variable`, and a repeatable one. */
async function assertKeyedBy(variable: string, values: string[], describe: () => Promise<unknown>) {
  const original = process.env[variable];
  const keys = [];
  try {
    for (const value of [...values, values[0]]) {
      process.env[variable] = value;
      keys.push(computeCacheKey([await describe()]));
    }
  } finally {
    if (original === undefined) delete process.env[variable];
    else process.env[variable] = original;
  }
  assert.deepEqual([new Set(keys).size, keys.at(-1)], [values.length, keys[0]]);
}

describe('the cache key of a measurement or a study', () => {
  const describePostgres = () =>
    describeServers({
      manifest: { engines: { sql: 'postgres', graph: [], settings: {} } },
      images: new Map(),
      registry: BUILT_IN_REGISTRY,
    });

  it("changes with a server's address", () =>
    assertKeyedBy(
      'HIFUN_POSTGRES_ADDRESS',
      ['postgres://127.0.0.1:5001/a', 'postgres://127.0.0.1:5002/a', 'postgres://127.0.0.1:5001/b'],
      describePostgres,
    ));

  it('changes with the Comunica installation', async () => {
    const { describePeers } = await STUDIES.federation();
    const directories = ['1.0.0', '2.0.0'].map((version) =>
      createScratchDirectory({
        'node_modules/@comunica/query-sparql/package.json': JSON.stringify({ version }),
      }),
    );
    await assertKeyedBy('HIFUN_COMUNICA', ['', ...directories], () => describePeers({}, '.'));
  });

  it('changes with the version of Polars', async function () {
    if (spawnSync('python3', ['--version']).error) this.skip();
    const { describePeers } = await STUDIES['progressive-peers']();
    const directories = ['raise ImportError', '__version__ = "1"', '__version__ = "2"'].map((source) =>
      createScratchDirectory({ 'polars.py': source }),
    );
    await assertKeyedBy('PYTHONPATH', directories, () => describePeers({ peers: ['polars'] }, '.'));
  });
});
