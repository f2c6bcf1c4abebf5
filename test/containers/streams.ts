import assert from 'node:assert/strict';
import { buildPlan, filter, join } from '../engines/suite/build-query.ts';
import type { EngineUnderTest } from '../engines/suite/engine-under-test.ts';

/** For an engine that yields rows as its server sends them. */
export function defineStreamTests(subject: EngineUnderTest) {
  /** About 500 million rows, far more than a test could wait for. */
  async function openLongStream(signal?: AbortSignal) {
    const plan = await buildPlan(join('many', 'INNER', 'many', ['rest', 'rest']), subject.dataset);
    const batches = subject.engine.execute(plan, { inputs: new Map(), signal })[Symbol.asyncIterator]();
    assert.ok((await batches.next()).value.rowCount > 0);
    return batches;
  }
  const countRows = async () =>
    (await subject.runPlan(await buildPlan(filter('many'), subject.dataset))).rowCount;

  it('answers other calls while a stream is paused, and after it is closed', async () => {
    const batches = await openLongStream();
    assert.equal(await countRows(), 60_000);
    await batches.return?.();
    assert.equal(await countRows(), 60_000);
  });

  it('ends a paused stream with the reason of its signal', async () => {
    const controller = new AbortController();
    const batches = await openLongStream(controller.signal);
    controller.abort(new Error('stopped'));
    await assert.rejects(async () => {
      while (!(await batches.next()).done);
    }, controller.signal.reason);
  });
}
