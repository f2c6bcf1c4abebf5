import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { create } from 'tar';
import { makeKit } from '../../harness/bench/kit/make-kit.ts';
import { runWorkflow } from '../../harness/bench/workflow/run-workflow.ts';
import { sha256 } from '../../harness/common/hash.ts';
import { createScratchDirectory } from '../support/files.ts';
import { createOutputPath, unpackKit } from './kit-support.ts';
import { readTextFile } from './project.ts';

describe('a kit of a downloaded dataset', () => {
  it('holds the descriptor and no address, if only the manifest has the `url`', async () => {
    const file = createOutputPath('data.tar');
    create({ file, cwd: createScratchDirectory({ 'item.csv': 'id,price\n1,5\n2,7\n' }), sync: true }, [
      'item.csv',
    ]);
    const archive = readFileSync(file);
    const server = createServer((_, response) => response.end(archive)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/data.tar`;
    const descriptor = 'generator: { name: archive }\ntables: { item: { path: item.csv } }\n';
    const directory = createScratchDirectory({
      'dataset.yaml': descriptor,
      'workflow.yaml': `
datasets: [{ name: shop, source: dataset.yaml, parameters: { url: "${url}", sha256: "${sha256(archive)}" } }]
strategies: [always_sql]
studies: { continuous-memory: { updates: 1000, window: 100 } }
`,
    });
    const out = join(directory, 'run');
    await runWorkflow(join(directory, 'workflow.yaml'), { out }).finally(() => server.close());
    const kit = unpackKit((await makeKit(out, { out: createOutputPath(), data: true })).file);
    assert.equal(readTextFile(kit, 'data/shop/dataset.yaml'), descriptor);
    assert.match(readTextFile(kit, 'README.md'), /--set datasets\.0\.parameters\.url=VALUE/);
    for (const path of ['README.md', 'run/run.json', 'run/manifest.yaml'])
      assert.doesNotMatch(readTextFile(kit, path), /127\.0\.0\.1/);
  });
});
