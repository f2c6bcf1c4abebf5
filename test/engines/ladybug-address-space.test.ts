import assert from 'node:assert/strict';
import { execa } from 'execa';
import { Database } from '../../harness/engines/ladybug/database.ts';
import { createScratchDirectory } from '../support/files.ts';
import { HIFUN_NODE_ARGS } from '../support/hifun.ts';

const FILES = {
  'dataset.yaml': '{ name: d, tables: { t: { path: t.csv } } }',
  't.csv': 'id\n1\n2\n',
  'q.yaml':
    'operations: [{ op_id: a, type: AGGREGATE, source: t, aggregate: { functions: [{ func: SUM, column: id }] } }]',
};

describe('ladybug with limited address space', () => {
  it('loads and queries a dataset under `ulimit -v`', async function () {
    if (process.platform !== 'linux') this.skip();
    const query = ['query', 'q.yaml', '--dataset', 'dataset.yaml', '--engine', 'ladybug', '--memory', '256'];
    const limited = [
      '-c',
      'ulimit -v 64000000 && exec "$@"',
      'bash',
      process.execPath,
      ...HIFUN_NODE_ARGS,
      ...query,
    ];
    const { stdout } = await execa('bash', limited, { cwd: createScratchDirectory(FILES) });
    assert.match(stdout, /^ *3$/m);
  });

  it('names the limit when its memory cannot be reserved', () =>
    assert.rejects(Database.create(':memory:', { threads: 1, memoryBytes: 2 ** 47 }), {
      code: 'engine_failed',
      message: /cannot reserve address space for 134217728 MB.*ulimit -v/,
    }));
});
