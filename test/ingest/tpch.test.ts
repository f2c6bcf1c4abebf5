import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { withEnvironment } from '../containers/support.ts';
import { createScratchDirectory } from '../support/files.ts';

describe('the official generators, when no data can be generated', () => {
  const openGenerated = (name: string, parameters: object) => openDataset(name, { parameters });

  it('reject unsupported parameters', async () => {
    await assert.rejects(openGenerated('tpch', { scale: 0.001 }), /must be from 0.01 to 10000/);
    await assert.rejects(openGenerated('tpch', { scale: 0.015 }), /repeats keys of partsupp/);
    await assert.rejects(openGenerated('tpch', { skew: 9 }), /must be from 0 to 4/);
    await assert.rejects(openGenerated('ldbc', { scale: 2 }), /LDBC has only 0.003, 0.1/);
    await assert.rejects(openGenerated('ldbc', { seed: 2 }), /the generator ldbc takes no seed/);
    await assert.rejects(openGenerated('social', { skew: 1 }), /the generator social takes no skew/);
  });

  it('suggest installing tpchgen-cli if neither it nor Docker is available', () => {
    const directory = createScratchDirectory();
    return withEnvironment({ PATH: directory, DOCKER_HOST: `unix://${join(directory, 'absent.sock')}` }, () =>
      assert.rejects(openGenerated('tpch', { scale: 0.03 }), /pip install tpchgen-cli/),
    );
  });

  it('fail if the program exits with 0 and writes no data', () => {
    const directory = createScratchDirectory({ 'tpchgen-cli': '#!/bin/sh\n' });
    chmodSync(join(directory, 'tpchgen-cli'), 0o755);
    return withEnvironment({ PATH: directory }, () =>
      assert.rejects(openGenerated('tpch', { scale: 0.03 }), { code: 'generator_failed' }),
    );
  });
});
