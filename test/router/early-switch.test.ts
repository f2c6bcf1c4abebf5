import assert from 'node:assert/strict';
import { jsonRowsOf } from '../../harness/common/batch.ts';
import { Client } from '../../harness/router/client.ts';
import { PlanTimings } from '../../harness/router/plan-timings.ts';
import { openFixture } from '../engines/suite/fixture.ts';

/** DuckDB enumerates the 10^12 rows of this product, and adjacency multiplies their counts. */
function createProductQuery(rowCount: number) {
  const tableCount = Math.ceil(12 / Math.log10(rowCount));
  const tables = Array.from({ length: tableCount }, (_, index) => `person p${index}`);
  return { query: { sql: `SELECT count(*) AS n FROM ${tables.join(', ')}` }, count: rowCount ** tableCount };
}

describe('the early switch', () => {
  let client: Client;
  let product: ReturnType<typeof createProductQuery>;

  const connectWithWrongModel = async (alternativeMs: number) => {
    const strategy = {
      decide: () => ({
        assignment: ['duckdb'],
        predictedMs: 1,
        alternative: { assignment: ['adjacency'], predictedMs: alternativeMs },
      }),
    };
    const dataset = await openFixture();
    const engines = { sql: 'duckdb', graph: ['adjacency'] };
    client = new Client(dataset, { strategy, strategyName: 'wrong', engines }, {});
    product = createProductQuery(dataset.tables.get('person').rowCount);
    await client.router.engine('adjacency');
  };
  afterEach(() => client.close());

  it('abandons a late engine, counts the lost time, and pays it once', async () => {
    await connectWithWrongModel(2);
    const { rows, engines, switches, elapsedMs } = await client.query(product.query);
    assert.deepEqual([rows, engines], [[[product.count]], ['adjacency']]);
    assert.deepEqual([switches[0].engines, switches[0].reason], [['duckdb'], 'late']);
    assert.ok(elapsedMs > switches[0].elapsedMs);
    const repeat = await client.query(product.query);
    assert.deepEqual([repeat.rows, repeat.engines, repeat.switches], [rows, engines, undefined]);
  });

  it('switches a stream before its first batch', async () => {
    await connectWithWrongModel(2);
    const stream = await client.stream(product.query);
    const rows = [];
    for await (const batch of stream.batches) rows.push(...jsonRowsOf(batch));
    const { engines, switches } = stream.getExecution();
    assert.deepEqual([rows, engines, switches[0].reason], [[[product.count]], ['adjacency'], 'late']);
  });

  it("stops with the reason of the caller's signal", async () => {
    await connectWithWrongModel(60_000);
    await assert.rejects(client.query(product.query, { signal: AbortSignal.timeout(100) }), {
      name: 'TimeoutError',
    });
  });
});

describe('the timings of a plan', () => {
  /** Replays the policy against given true times, and returns each run's final engine and total time. */
  function replayRuns(predictedMs: number[], trueMs: Record<string, number>, runCount: number) {
    const [decision, alternative] = Object.keys(trueMs).map((engine, index) => ({
      assignment: [engine],
      predictedMs: predictedMs[index],
    }));
    const timings = new PlanTimings(decision, alternative);
    return Array.from({ length: runCount }, () => {
      let attempt = timings.createFirstAttempt(() => true);
      let lostMs = 0;
      while (trueMs[attempt.candidate.assignment[0]] > attempt.budgetMs) {
        lostMs += attempt.budgetMs;
        attempt = timings.createNextAttempt(attempt, attempt.budgetMs);
      }
      const [engine] = attempt.candidate.assignment;
      timings.recordTime(attempt.candidate, trueMs[engine]);
      return { engine, ms: lostMs + trueMs[engine] };
    });
  }

  it('bound the loss when both predictions are wrong, whichever engine is faster', () => {
    for (const fastMs of [300, 1000, 7000, 50_000])
      for (const trueMs of [
        { a: fastMs, b: 1e9 },
        { a: 1e9, b: fastMs },
      ]) {
        const [first, second] = replayRuns([1, 2], trueMs, 2);
        assert.ok(first.ms < 8 * fastMs, `${first.ms} ms for ${fastMs} ms`);
        assert.equal(second.ms, fastMs);
      }
  });

  it('bound the loss when the alternative is predicted to take minutes, rightly or not', () => {
    const [rescued] = replayRuns([5, 200_000], { a: 20_000, b: 100 }, 1);
    assert.ok(rescued.engine === 'b' && rescued.ms < 1500, `${rescued.ms} ms`);
    const [resumed] = replayRuns([5, 200_000], { a: 4000, b: 200_000 }, 1);
    assert.ok(resumed.engine === 'a' && resumed.ms < 6000, `${resumed.ms} ms`);
  });

  it('settle on the faster engine even if the slower is never late', () => {
    const runs = replayRuns([10, 20], { a: 12, b: 6 }, 40);
    assert.deepEqual(new Set(runs.slice(2, 8).map(({ engine }) => engine)), new Set(['b']));
    assert.ok(runs.filter(({ engine }) => engine === 'a').length <= 3);
  });

  it('check any prediction for a slow plan', () => {
    assert.equal(replayRuns([100, 5000], { a: 100, b: 5 }, 30).at(-1).engine, 'b');
  });

  it('keep the faster engine after one late run', () => {
    const timings = new PlanTimings(
      { assignment: ['a'], predictedMs: 1 },
      { assignment: ['b'], predictedMs: 30 },
    );
    const createAttempt = () => timings.createFirstAttempt(() => false);
    for (const ms of [1, 1, 1]) timings.recordTime(createAttempt().candidate, ms);
    timings.recordTime(timings.createNextAttempt(createAttempt(), 50).candidate, 30);
    assert.deepEqual(createAttempt().candidate.assignment, ['a']);
  });

  it('spend under 3% on trials of a slower engine, and try none that is predicted far slower', () => {
    const totalMs = replayRuns([10, 20], { a: 10, b: 500 }, 200).reduce((total, { ms }) => total + ms, 0);
    assert.ok(totalMs < 1.03 * 2000, `${totalMs} ms`);
    assert.ok(replayRuns([10, 200], { a: 10, b: 200 }, 50).every(({ ms }) => ms === 10));
  });
});
