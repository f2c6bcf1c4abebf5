import assert from 'node:assert/strict';
import { createRunRecord } from '../../harness/bench/measure/record.ts';
import { evaluateClaims } from '../../harness/bench/studies/claims/evaluate.ts';
import { renderReportTexts } from '../../harness/bench/studies/run-report.ts';
import { formatTimeRatio } from '../../harness/bench/studies/scoring/ties.ts';
import { createReportSections } from '../../harness/bench/studies/sections.ts';
import { computeRatios } from '../../harness/bench/workflow/compare/ratios.ts';
import { createSyntheticObservation } from '../router/observations.ts';
import { createHopWorkload, createSyntheticRun, getTableRows } from './synthetic-run.ts';

const studies = { baselines: { control: 'learned_dt', repeats: 1 } };
const strategies = ['always_sql', 'always_graph'];
const claims = [{ metric: 'total_ms', strategy: 'always_graph', below: 'always_sql' }];

/** One template for each of `graphTimes`. SQL takes 100 ms on all. */
const createWorkload = (graphTimes: number[]) =>
  graphTimes.map((graphMs, index) =>
    createSyntheticObservation(`t${index}`, [{ features: {}, sqlMs: 100, graphMs }], `q${index}`),
  );

async function evaluateRun(graphTimes: number[], alter?) {
  const run = await createSyntheticRun(
    { a: createWorkload(graphTimes) },
    { strategies, studies, claims, alter },
  );
  const sections = await createReportSections(run);
  const [claim] = await evaluateClaims(run);
  return { sections, claim, findings: sections.flatMap(({ findings = [] }) => findings).join(' ') };
}

const alterGraphPlan = (queryId: string, change: object) => (query) =>
  query.queryId === queryId
    ? { ...query, plans: query.plans.with(1, { ...query.plans[1], ...change }) }
    : query;

describe('ties', () => {
  it('names a winner only beyond 10% and beyond noise', async () => {
    const { findings, claim } = await evaluateRun([80, 80, 80, 80]);
    assert.match(findings, /^On this machine, always_graph had the least total time/);
    assert.equal(claim.verdict, 'holds');
  });

  it('treats a consistent 5% difference as a tie, in the findings and in a claim', async () => {
    const { findings, claim } = await evaluateRun([95, 95, 95, 95]);
    assert.match(findings, /^On this machine, always_graph and always_sql tie for the least total time/);
    assert.deepEqual([claim.verdict, claim.reason], ['undecided', 'The total times are a tie.']);
  });

  it('treats a 25% difference as a tie if its interval contains 1', async () => {
    assert.match((await evaluateRun([10, 10, 150, 150])).findings, /always_graph and always_sql tie/);
  });

  it('treats a difference on one template as a tie if the selection samples disagree', async () => {
    assert.match((await evaluateRun([50])).findings, /always_graph had the least/);
    const samples = [50, 140, 50].map((ms) => ({ phase: 'measured', ms }));
    assert.match((await evaluateRun([50], alterGraphPlan('q0', { samples }))).findings, /always_sql tie/);
  });

  it('marks a tied ratio', () => {
    const ratios = [0.92, 1.2, { value: 1.5, low: 0.9, high: 2 }];
    assert.deepEqual(
      ratios.map((ratio) => formatTimeRatio(ratio, 0.1)),
      ['0.920× (a tie)', '1.20×', '1.50× (95% interval 0.900× to 2.00×, a tie)'],
    );
  });

  it('says that adaptive ties with the model that it starts from, and that its learning is off', async () => {
    const workload = createHopWorkload((hops) => hops > 2);
    const run = await createSyntheticRun(
      { a: workload },
      { strategies: ['learned_cost', 'adaptive'], studies },
    );
    const [{ findings = [] }] = await createReportSections(run);
    assert.match(
      findings[0],
      /tie for the least total time.*adaptive is scored with its online learning off/,
    );
    assert.match(String((await renderReportTexts(run)).get('tables/strategies.md')), /online learning off/);
  });
});

describe('scoring without an answer', () => {
  const failed = { status: 'failed', samples: [], reason: 'crashed', check: undefined };

  it('gives no win and no claim to a strategy that chose a failed plan, however fast its others are', async () => {
    const { findings, claim, sections } = await evaluateRun([1, 1, 1, 1], alterGraphPlan('q0', failed));
    assert.match(findings, /always_sql had the least total time among the strategies with the fewest failed/);
    assert.equal(claim.verdict, 'undecided');
    const [, graph, oracle] = getTableRows(sections, 'strategies');
    assert.deepEqual([Math.round(Number(graph.total_ms)), graph.failures, oracle.failures], [103, 1, 0]);
  });

  it('compares two runs without the failed plan, and counts it as a new failure', async () => {
    const workloads = { a: createWorkload([1, 1, 1]) };
    const before = await createSyntheticRun(workloads);
    const after = await createSyntheticRun(workloads, { alter: alterGraphPlan('q0', failed) });
    const pairs = before.observations.map((observation, index) => [observation, after.observations[index]]);
    const [, { subject, queries, total, newFailures }] = computeRatios(pairs, before, after);
    assert.deepEqual([subject, queries, total.value, newFailures], ['ladybug alone', 2, 1, 1]);
    assert.equal(computeRatios(pairs.slice(0, 1), before, after)[1].newFailures, 1);
  });

  it('excludes an unconfirmed query that a stored study scored', async () => {
    const run = await createSyntheticRun({ a: createWorkload([1, 100, 100]) }, { strategies, studies });
    const markUnconfirmed = (plan) => ({ ...plan, check: { ...plan.check, verdict: 'unconfirmed' } });
    const [first, ...rest] = run.queries;
    const sections = await createReportSections(
      createRunRecord(run, [[{ ...first, plans: first.plans.map(markUnconfirmed) }, ...rest]]),
    );
    assert.deepEqual(
      getTableRows(sections, 'strategies').map(({ queries, total_ms }) => [
        queries,
        Math.round(Number(total_ms)),
      ]),
      [
        [2, 200],
        [2, 200],
        [2, 200],
      ],
    );
  });
});
