import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import { aggregate, buildQuery } from '../engines/suite/build-query.ts';
import { createScratchDirectory } from '../support/files.ts';
import { parseJsonLines, runHifun } from '../support/hifun.ts';
import { getSalesDescriptor } from './support.ts';

describe('hifun query --progressive', () => {
  let baseArguments: string[];
  before(async () => {
    const query = JSON.stringify(buildQuery(aggregate('sale', ['season'], ['SUM', 'amount', 'total'])));
    baseArguments = [
      'query',
      join(createScratchDirectory({ 'q.json': query }), 'q.json'),
      '--dataset',
      await getSalesDescriptor(),
    ];
  });

  it('prints a JSON line for each estimate, and last the exact answer', async () => {
    const lines = parseJsonLines((await runHifun([...baseArguments, '--progressive'])).stdout);
    assert.deepEqual([lines.length, lines[10].progress, lines[10].intervals[0]], [11, 1, [null, null]]);
    const [[, total]] = lines[5].rows;
    const [[key, [low, high]]] = lines[5].intervals;
    assert.ok(key === null && low < total && total < high);
  });

  it('stops at --until, and prints intervals in tables and in CSV', async () => {
    const table = await runHifun([...baseArguments, '--until', '10%', '--format', 'table']);
    assert.match(table.stdout.trim(), /\d ±[\d.]+%\n\(not final: [\d.]+% read in .*\)$/);
    assert.match(table.stderr, /stopped at an estimate/);
    const csv = await runHifun([...baseArguments, '--until', '10%', '--format', 'csv']);
    assert.match(csv.stdout, /^progress,season,total,season_low,season_high,total_low,total_high\n0\.00195/);
  });

  it('prints every row of the estimate at which it stops', async () => {
    const query = JSON.stringify(buildQuery(aggregate('sale', ['day'], ['SUM', 'amount', 'total'])));
    const file = join(createScratchDirectory({ 'q.json': query }), 'q.json');
    const { stdout } = await runHifun([
      'query',
      file,
      ...baseArguments.slice(2),
      '--until',
      '50%',
      '--format',
      'table',
    ]);
    assert.equal(stdout.trim().split('\n\n').at(-1)?.match(/\d ±/g)?.length, 200);
  });

  it('leaves the latest estimate on Ctrl-C', async () => {
    const child = runHifun([...baseArguments, '--partitions', '100']);
    await once(child.stdout, 'data');
    child.kill('SIGINT');
    const { stdout, stderr, exitCode } = await child;
    assert.ok(parseJsonLines(stdout).at(-1).progress < 1);
    assert.deepEqual([exitCode, /the last answer above is an estimate/.test(stderr)], [130, true]);
  });

  it('rejects an --until that is not a fraction', async () => {
    const { exitCode, stderr } = await runHifun([...baseArguments, '--until', '5']);
    assert.deepEqual([exitCode, /such as 1% or 0.01/.test(stderr)], [2, true]);
  });
});
