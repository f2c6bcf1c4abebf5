import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { selectQueriesToRemeasure } from '../../harness/bench/measure/noise.ts';
import { createObservation } from '../../harness/bench/measure/observe.ts';
import { type BenchmarkCase, timeBenchmarkCases } from '../../harness/bench/measure/protocol.ts';
import { DEFAULT_PROTOCOL, type Protocol } from '../../harness/bench/measure/protocol-settings.ts';
import type { QueryMeasurement, Series } from '../../harness/bench/measure/samples.ts';
import { createSeededRandom } from '../../harness/common/random.ts';

const fastCase: BenchmarkCase<void> = { group: 'g', run: async () => {} };
const hangingCase: BenchmarkCase<void> = {
  group: 'g',
  run: ({ signal }) => setTimeout(600_000, undefined, { signal }),
};
const slowCase: BenchmarkCase<void> = { group: 'g', run: () => setTimeout(150) };

const timeCases = (cases: BenchmarkCase<void>[], settings: Partial<Protocol>, seed = 1) =>
  timeBenchmarkCases(cases, { ...DEFAULT_PROTOCOL, repeatForMs: 0, ...settings }, createSeededRandom(seed));

const formatPhases = ({ samples }: Pick<Series, 'samples'>) => samples.map(({ phase }) => phase).join(' ');

describe('the timing protocol', () => {
  it('warms up twice and measures three times, and repeats cheap work more', async () => {
    assert.equal(
      formatPhases((await timeCases([fastCase], {}))[0]),
      'cold warm-up measured measured measured',
    );
    assert.equal((await timeCases([fastCase], { repeatForMs: 1e6, maxRepetitions: 7 }))[0].samples.length, 9);
  });

  it('interleaves in an order that the seed decides', async () => {
    const recordRunOrder = async (seed: number) => {
      const order: string[] = [];
      const namedCases = [...'abcd'].map((name) => ({ group: name, run: async () => void order.push(name) }));
      await timeCases(namedCases, {}, seed);
      return order.join('');
    };
    const order = await recordRunOrder(1);
    assert.deepEqual(
      order.match(/..../g)?.map((round) => [...round].sort().join('')),
      Array(5).fill('abcd'),
    );
    assert.equal(await recordRunOrder(1), order);
    assert.notEqual(await recordRunOrder(2), order);
  });

  it('takes one warm sample of a much slower case, and compares only within a group', async () => {
    const [, loser, otherGroupResult] = await timeCases(
      [fastCase, slowCase, { ...slowCase, group: 'other' }],
      { repetitions: 2 },
    );
    assert.deepEqual([loser.status, formatPhases(loser)], ['ok', 'cold measured']);
    assert.equal(otherGroupResult.samples.length, 4);
  });

  it('keeps a cut-off and a timeout as lower bounds', async () => {
    const settings = { cutOffFloorMs: 20, cutOffFactor: 2, timeoutMs: 400 };
    const [, cutOffResult, timedOut] = await timeCases(
      [fastCase, { ...hangingCase, pastCutOff: 'stop' }, hangingCase],
      settings,
    );
    assert.deepEqual(
      [cutOffResult.status, cutOffResult.samples.length, cutOffResult.samples[0].stopped],
      ['cut-off', 1, true],
    );
    assert.deepEqual(timedOut, { status: 'timeout', samples: [{ phase: 'cold', ms: 400, stopped: true }] });
  });

  it('gives a cold run that builds indexes four times the timeout', async () => {
    const [timedOut] = await timeCases([{ ...hangingCase, buildsIndexes: true }], { timeoutMs: 20 });
    assert.deepEqual(timedOut, { status: 'timeout', samples: [{ phase: 'cold', ms: 80, stopped: true }] });
  });
});

describe('observations', () => {
  const createSeries = (...times: number[]): Series => ({
    status: 'ok',
    samples: [{ phase: 'cold', ms: 999 }, ...times.map((ms) => ({ phase: 'measured' as const, ms }))],
  });
  const observeSeries = (duckdb: Series, ladybug: Series) => {
    const plans = [duckdb, ladybug].map((series) => ({ ...series, assignments: [] }));
    const query = { plans, fragments: [{ duckdb, ladybug }] } as unknown as QueryMeasurement;
    const engines = { sql: 'duckdb', graph: ['ladybug'], settings: {} };
    return createObservation('data', query, { engines, protocol: DEFAULT_PROTOCOL });
  };
  const computeLabel = (sql: Series, graph: Series) => observeSeries(sql, graph).fragments[0].label;
  const timedOut: Series = { status: 'timeout', samples: [{ phase: 'cold', ms: 30_000, stopped: true }] };

  it('labels a difference within 10% or within noise as TIE', () => {
    assert.equal(computeLabel(createSeries(10, 10, 10), createSeries(12, 12, 12)), 'SQL');
    assert.equal(computeLabel(createSeries(12, 12, 12), createSeries(10, 10, 10)), 'GRAPH');
    assert.equal(computeLabel(createSeries(10, 10, 10), createSeries(10.9, 10.9, 10.9)), 'TIE');
    assert.equal(computeLabel(createSeries(9, 10, 14), createSeries(11, 13, 15)), 'TIE');
  });

  it('gives no label if an engine did not run or neither finished', () => {
    const unsupported: Series = { status: 'unsupported', samples: [] };
    assert.deepEqual(observeSeries(createSeries(1), unsupported).fragments[0], {
      timings: { duckdb: { ms: 1, lowerBound: false } },
    });
    assert.equal(computeLabel(createSeries(1), { status: 'failed', samples: [] }), undefined);
    assert.equal(computeLabel(timedOut, timedOut), undefined);
  });

  it('separates selection and scoring samples, and gives timeouts and failures a lower bound', () => {
    const [finishedPlan, timedOutPlan] = observeSeries(createSeries(1, 10, 3, 30), timedOut).plans;
    assert.deepEqual([finishedPlan.ms, finishedPlan.selectionMs], [2, 20]);
    assert.deepEqual([timedOutPlan.ms, timedOutPlan.lowerBound], [30_000, true]);
    const { plans, fragments } = observeSeries(createSeries(1), { status: 'failed', samples: [] });
    assert.deepEqual(plans[1], { ...timedOutPlan, ms: 1, selectionMs: 1, failed: true });
    assert.deepEqual(Object.keys(fragments[0].timings), ['duckdb']);
  });

  it('remeasures the noisiest queries once, up to remeasureShare', () => {
    const createMeasurement = (ms: number) => ({ calibrationMs: [1, ms] }) as unknown as QueryMeasurement;
    const queries = [
      [createMeasurement(1)],
      [createMeasurement(3)],
      [createMeasurement(1.2)],
      [createMeasurement(9)],
      [createMeasurement(5), createMeasurement(1)],
    ];
    assert.deepEqual(selectQueriesToRemeasure(queries, { ...DEFAULT_PROTOCOL, remeasureShare: 1 }), [3, 1]);
    assert.deepEqual(selectQueriesToRemeasure(queries, { ...DEFAULT_PROTOCOL, remeasureShare: 0.4 }), [3]);
  });
});
