import assert from 'node:assert/strict';
import { DEFAULT_PROTOCOL } from '../../harness/bench/measure/protocol-settings.ts';
import type { AnswerCheck, Series } from '../../harness/bench/measure/samples.ts';
import { evaluateRace, type MeasuredPlan } from '../../harness/explorer/worker/verdict.ts';
import { createMeasuredPlan, createNoisyPlans } from './fixture.ts';

function createSeries(ms: number, verdict: AnswerCheck['verdict'] = 'exact'): Series {
  const check = { verdict, rowCount: 1, sha256: '', differingColumns: [] };
  return { status: 'ok', samples: [{ phase: 'measured', ms }], check };
}

const timedOutSeries: Series = { status: 'timeout', samples: [{ phase: 'cold', ms: 100, stopped: true }] };
const unsupportedSeries: Series = { status: 'unsupported', samples: [], reason: 'no' };

function evaluateSeries(chosen: Series, alternative: Series, otherEngineSeries = unsupportedSeries) {
  const createPlan = (engine: string, role: MeasuredPlan['role'], series: Series) => ({
    steps: [{ engine, fragments: [] }],
    role,
    series,
  });
  const lanes = [
    createPlan('a', 'chosen', chosen),
    createPlan('b', 'alternative', alternative),
    createPlan('c', 'outsider', otherEngineSeries),
  ];
  const { verdict, ratio, ratioIsBound, agreement } = evaluateRace(lanes, ['f0'], DEFAULT_PROTOCOL);
  return [verdict, ratio, ratioIsBound, agreement];
}

describe("a race's verdict", () => {
  it('compares the chosen plan with the best other plan that the router had', () => {
    assert.deepEqual(evaluateSeries(createSeries(10), createSeries(40), createSeries(1)), [
      'right',
      0.25,
      false,
      'exact',
    ]);
    assert.deepEqual(evaluateSeries(createSeries(40), createSeries(10, 'tolerance')), [
      'wrong',
      4,
      false,
      'tolerance',
    ]);
    assert.deepEqual(evaluateSeries(createSeries(21), createSeries(20)), ['tie', 1.05, false, 'exact']);
    assert.deepEqual(evaluateSeries(createSeries(10), unsupportedSeries, createSeries(1)), [
      'unopposed',
      undefined,
      false,
      'exact',
    ]);
  });

  it('treats a timed-out run as a lower bound that does not confirm the answer', () => {
    assert.deepEqual(evaluateSeries(createSeries(10), timedOutSeries), ['right', 0.1, true, 'unconfirmed']);
    assert.deepEqual(evaluateSeries(timedOutSeries, createSeries(10)), ['wrong', 10, true, 'unconfirmed']);
    assert.equal(evaluateSeries(timedOutSeries, timedOutSeries)[0], 'undecided');
  });

  it('is noisy, not a tie, if the medians differ and the spreads overlap', () => {
    const { verdict, lanes, comparedLaneIndex } = evaluateRace(createNoisyPlans(), ['f0'], DEFAULT_PROTOCOL);
    assert.deepEqual([verdict, comparedLaneIndex], ['noisy', 0]);
    assert.deepEqual(lanes[1].spread, { min: 8, lowerQuartile: 11, upperQuartile: 19, max: 25 });
  });

  it('needs stable times for a tie, and a clear gap to every alternative for a win', () => {
    const getVerdict = (...times: number[][]) => {
      const measuredPlans = times.map((timesMs, index) =>
        createMeasuredPlan(index ? 'alternative' : 'chosen', timesMs),
      );
      return evaluateRace(measuredPlans, ['f0'], DEFAULT_PROTOCOL).verdict;
    };
    const stable = [9.8, 9.9, 10, 10.1, 10.2];
    assert.equal(getVerdict(stable, [10, 10.3, 10.5, 10.6, 11]), 'tie');
    assert.equal(getVerdict(stable, [4, 6, 10.5, 19, 30]), 'noisy');
    assert.equal(getVerdict(stable, [14, 15, 16]), 'right');
    assert.equal(getVerdict(stable, [14, 15, 16], [8, 9, 20, 25, 30]), 'noisy');
    assert.equal(getVerdict([300], [360]), 'noisy');
    assert.equal(evaluateSeries(createSeries(95), timedOutSeries)[0], 'undecided');
  });

  it('names no winner when an answer differs', () => {
    assert.deepEqual(evaluateSeries(createSeries(10), createSeries(40), createSeries(50, 'wrong')), [
      'undecided',
      undefined,
      false,
      'wrong',
    ]);
  });
});
