import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createScratchDirectory } from '../support/files.ts';
import { runHifun } from '../support/hifun.ts';

const MANIFEST = `
protocol: { warmUps: 1, repetitions: 2, maxRepetitions: 2 }
studies: { rewriting: { rows: [500], keys: [32] } }
`;

describe('the rewriting study', () => {
  it('times each rule off, on and by cost, and reports that nothing is rolled up on a small table', async () => {
    const directory = createScratchDirectory({ 'small.yaml': MANIFEST });
    const { exitCode, stderr } = await runHifun(['run', 'small.yaml', '--out', 'run'], { cwd: directory });
    assert.equal(exitCode, 0, stderr);
    const [, ...lines] = readFileSync(join(directory, 'run', 'tables', 'rewriting.csv'), 'utf8')
      .trim()
      .split(/\r?\n/);
    const rows = lines.map((line) => line.split(','));
    assert.deepEqual(
      rows.map((cells) => `${cells[0]} ${cells[8]}`),
      ['CGMRR CGMRR', 'CGRR CGRR', 'CMORR none', 'BRR none'],
    );
    assert.ok(rows.every((cells) => cells.slice(3, 8).every((cell) => Number(cell) > 0)));
  });
});
