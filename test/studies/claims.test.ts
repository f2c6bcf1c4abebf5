import assert from 'node:assert/strict';
import { type Claim, evaluateClaims, findInvalidClaim } from '../../harness/bench/studies/claims/evaluate.ts';
import type { Observation } from '../../harness/router/observation.ts';
import { createHopWorkload, createSyntheticRun } from './synthetic-run.ts';

const strategies = ['always_sql', 'always_graph', 'trivial_rule'];

async function computeVerdicts(workload: readonly Observation[], claims: Claim[]) {
  const studies = { baselines: { control: 'learned_dt', repeats: 1 } };
  const results = await evaluateClaims(
    await createSyntheticRun({ a: workload }, { strategies, studies, claims }),
  );
  return results.map(({ verdict }) => verdict);
}

describe('claims', () => {
  it('hold or fail when the whole interval is on one side of the bound', async () => {
    const claims: Claim[] = [
      { metric: 'regret', strategy: 'trivial_rule', below: 'always_sql' },
      { metric: 'regret', strategy: 'trivial_rule', above: 'always_sql' },
      { metric: 'speedup', strategy: 'trivial_rule', atLeast: 2 },
      { metric: 'speedup', strategy: 'trivial_rule', atLeast: 3 },
      { metric: 'total_ms', strategy: 'trivial_rule', below: 'always_sql', times: 0.25 },
      { metric: 'f1', strategy: 'oracle', atLeast: 1 },
      { headline: 'count.wrong', atMost: 0 },
      { headline: 'count.rong', atMost: 0 },
    ];
    assert.deepEqual(
      await computeVerdicts(
        createHopWorkload(() => true, 't', 100),
        claims,
      ),
      ['holds', 'fails', 'holds', 'fails', 'fails', 'holds', 'holds', 'undecided'],
    );
  });

  it('are undecided when the templates disagree, or there is only one', async () => {
    const mixedWorkload = [
      ...createHopWorkload(() => true).slice(0, 28),
      ...createHopWorkload(() => false).slice(28),
    ];
    const claims: Claim[] = [{ metric: 'total_ms', strategy: 'trivial_rule', below: 'always_sql' }];
    assert.deepEqual(await computeVerdicts(mixedWorkload, claims), ['undecided']);
    assert.deepEqual(await computeVerdicts(mixedWorkload.slice(0, 4), claims), ['undecided']);
  });

  it('are undecided if the true time of a stopped plan could change the verdict', async () => {
    const stoppedWorkload = createHopWorkload(() => false).map((query) => ({
      ...query,
      plans: query.plans.map((plan, index) => ({ ...plan, lowerBound: index === 3 })),
    }));
    const claimSubject = { metric: 'total_ms', strategy: 'always_graph' } as const;
    const claims: Claim[] = [
      { ...claimSubject, atMost: 1e6 },
      { ...claimSubject, atLeast: 1e6 },
      { ...claimSubject, atMost: 1 },
      { ...claimSubject, above: 'always_sql' },
      { metric: 'speedup', strategy: 'always_graph', atLeast: 0.01 },
      { headline: 'speedup.always_graph', atLeast: 0.01 },
      { metric: 'speedup', strategy: 'always_sql', above: 'always_graph' },
    ];
    assert.deepEqual(await computeVerdicts(stoppedWorkload, claims), [
      'undecided',
      'undecided',
      'fails',
      'holds',
      'undecided',
      'undecided',
      'holds',
    ]);
  });

  it('are rejected by validation if they cannot be evaluated', () => {
    const validClaim: Claim = { metric: 'regret', strategy: 'oracle', atMost: 0 };
    const invalidClaims: [Claim, RegExp][] = [
      [{ metric: 'regret', strategy: 'always_sql' }, /exactly one of/],
      [{ ...validClaim, atLeast: 0 }, /exactly one of/],
      [{ atLeast: 1 }, /needs a metric and a strategy/],
      [{ ...validClaim, times: 2 }, /requires below or above/],
      [{ ...validClaim, headline: 'count.wrong' }, /takes only/],
      [{ metric: 'f1', strategy: 'always_sql', below: 'trivial' }, /Did you mean "trivial_rule"/],
    ];
    for (const [claim, reason] of invalidClaims) {
      const error = findInvalidClaim([validClaim, claim], { strategies, studies: ['baselines'] });
      assert.equal(error?.index, 1);
      assert.match(String(error?.reason), reason);
    }
    assert.match(
      String(findInvalidClaim([validClaim], { strategies, studies: [] })?.reason),
      /needs the study "baselines"/,
    );
  });
});
