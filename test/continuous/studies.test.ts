import assert from 'node:assert/strict';
import { continuousDriftStudy } from '../../harness/bench/studies/continuous/drift/study.ts';
import { continuousMemoryStudy } from '../../harness/bench/studies/continuous/memory/study.ts';
import { continuousPeersStudy } from '../../harness/bench/studies/continuous/peers/study.ts';
import { DIMENSION_TABLES } from '../../harness/bench/studies/continuous/streams.ts';
import type { StudyContext } from '../../harness/bench/studies/study.ts';

const context = {
  run: { info: { manifest: { seed: 1, protocol: { tieShare: 0.1 } } } },
  onProgress: () => {},
} as unknown as StudyContext;

describe('the studies of continuous answers', () => {
  it('run every static order, and keep the phases under their names', async () => {
    const settings = { phaseUpdates: 600, window: 50, repetitions: 1 };
    const { tables } = continuousDriftStudy.present(
      await continuousDriftStudy.collect(context, settings),
      context.run,
      settings,
    );
    assert.equal(new Set(tables?.[0].rows.map(({ order }) => order)).size, 7);
    assert.deepEqual(DIMENSION_TABLES, ['a', 'b', 'c']);
  });

  it('end on the counts of db-ivm, and name the peer that was not run', async () => {
    const settings = {
      updates: 600,
      selfJoinUpdates: 400,
      window: 100,
      dbIvmBatches: [50],
      repetitions: 1,
      dbIvmRepetitions: 1,
    };
    const { tables, notes } = continuousPeersStudy.present(
      await continuousPeersStudy.collect(context, settings),
      context.run,
      settings,
    );
    assert.equal(tables?.[0].rows.length, 6);
    assert.match(String(notes), /Not run: AJOSC/);
  });

  it('call a rate within 10% of a peer a tie', () => {
    const timings = [
      { system: 'hifun watch', ms: [100] },
      { system: 'AJOSC', peer: 'ajosc', ms: [104] },
    ];
    const data = [{ stream: 'five tables', updates: 10, matches: 1, timings }];
    const { findings } = continuousPeersStudy.present(data as never, context.run, { window: 10 } as never);
    assert.match(String(findings), /1\.04× \(a tie\) the rate of/);
  });

  it('read memory up to the last update', async () => {
    assert.equal(
      (await continuousMemoryStudy.collect(context, { updates: 4, window: 10 })).at(-1)?.updates,
      4,
    );
  });
});
