import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  type AccuracyPoint,
  computeMeanRelativeError,
  findMilestones,
} from '../../harness/bench/studies/progressive/accuracy.ts';
import type { SpeedData } from '../../harness/bench/studies/progressive/speed/data.ts';
import { aggregate, buildQuery, join as joinTables } from '../engines/suite/build-query.ts';
import { createScratchDirectory } from '../support/files.ts';
import { runHifun } from '../support/hifun.ts';
import { getSalesDescriptor } from './support.ts';

describe('the progressive studies', () => {
  it('count a missing row as wholly wrong, or leave it out as Wake does', () => {
    const snapshot = { columns: ['key', 'total'], estimated: ['total'], rows: [['a', 6]] };
    const exact = [
      ['a', 4],
      ['b', 4],
    ];
    assert.deepEqual(
      [computeMeanRelativeError(snapshot, exact), computeMeanRelativeError(snapshot, exact, 'matched')],
      [0.75, 0.5],
    );
  });

  it('tell an error that stays under 1% from one that dips there', () => {
    const points = [0.2, 0.005, 0.03, 0.004, 0].map(
      (error, ms) =>
        ({ ms, rowCount: 1, error, matchedError: error, relativeError: 3 * error }) as AccuracyPoint,
    );
    const { first, matchedMs, good, stop } = findMilestones(points);
    assert.deepEqual([first.ms, matchedMs, good?.ms, stop?.ms], [0, 1, 3, 4]);
  });

  it("run on a user's data, and time each operator", async () => {
    const sales = joinTables('sale', 'INNER', 'customer', ['customer', 'id']);
    const query = { ...buildQuery(aggregate(sales, ['segment'], ['SUM', 'amount'])), query_id: 'q' };
    const manifest = {
      name: 'own',
      datasets: [{ name: 'sales', source: await getSalesDescriptor(), templates: [], queries: ['q.json'] }],
      studies: {
        'progressive-speed': { repetitions: 1 },
        'progressive-peers': { peers: [] },
        'progressive-coverage': { trials: 1, partitions: 3, layouts: [{ name: 'sorted', sortBy: 'amount' }] },
        'progressive-scaling': { queries: ['q'], trials: 1 },
        'progressive-partitions': { queries: ['q'], counts: [2], repetitions: 1 },
      },
    };
    const directory = createScratchDirectory({
      'q.json': JSON.stringify(query),
      'own.yaml': JSON.stringify(manifest),
    });
    const { exitCode, stderr } = await runHifun([
      'run',
      join(directory, 'own.yaml'),
      '--out',
      join(directory, 'run'),
    ]);
    assert.equal(exitCode, 0, stderr);
    const readRunFile = (path: string) => readFileSync(join(directory, 'run', path), 'utf8');
    const [{ operatorMs }] = (JSON.parse(readRunFile('samples/studies/progressive-speed.json')) as SpeedData)
      .queries;
    assert.ok((['scan', 'join', 'aggregate', 'planning'] as const).every((name) => operatorMs[name] > 0));
    assert.match(readRunFile('tables/progressive-coverage.csv'), /\nsorted,[48],/);
  });
});
