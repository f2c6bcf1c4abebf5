import { ResultVerifier } from '../../bench/measure/answers/result-verifier.ts';
import { type BenchmarkCase, timeBenchmarkCases } from '../../bench/measure/protocol.ts';
import { DEFAULT_PROTOCOL } from '../../bench/measure/protocol-settings.ts';
import type { Series } from '../../bench/measure/samples.ts';
import { checkMeasurable, listDistinctSchedules, listEngineNames } from '../../bench/measure/schedules.ts';
import { createPlanTask, type Task, type TaskOutput } from '../../bench/measure/worker/tasks.ts';
import type { Batch } from '../../common/batch.ts';
import { getErrorMessage, UnsupportedError } from '../../common/errors.ts';
import { createSeededRandom } from '../../common/random.ts';
import type { ParsedQuery } from '../../frontend/parsed-query.ts';
import { bindQuery } from '../../frontend/query.ts';
import { isOrdered } from '../../plan/walk.ts';
import type { Route } from '../../router/route.ts';
import type { Router } from '../../router/router.ts';
import type { Strategy } from '../../router/strategies/strategy.ts';
import type { RaceEntry, RaceResult } from '../messages.ts';
import { listEmbeddedEngines } from '../routings.ts';
import { startEngines } from './answers.ts';
import type { JobChannel } from './job.ts';
import { evaluateRace } from './verdict.ts';

/** For interactive use on one query: a shorter timeout and more repetitions than a workflow's protocol. */
const PROTOCOL = {
  ...DEFAULT_PROTOCOL,
  timeoutMs: 10_000,
  loserFloorMs: 200,
  repetitions: 5,
  maxRepetitions: 25,
  repeatForMs: 1000,
};

interface CandidatePlan extends Pick<RaceEntry, 'steps' | 'role'> {
  readonly task: Task;
}

/** Times each distinct candidate plan of the router and each other embedded engine, and verifies every answer. */
export async function runRace(
  router: Router,
  query: ParsedQuery,
  strategy: Strategy,
  channel: JobChannel,
): Promise<RaceResult> {
  await router.loadCostEstimators();
  const route = router.route(query, strategy);
  checkMeasurable(query.id, route.analysis.profile.length, router.engines);
  const candidates = [...listRouterPlans(router, query, route), ...listOtherEnginePlans(router, query)];
  const seriesByCandidate = new Map<CandidatePlan, Series>();
  const recordFailure = (candidate: CandidatePlan, error: unknown): void => {
    const status = error instanceof UnsupportedError ? 'unsupported' : 'failed';
    seriesByCandidate.set(candidate, { status, samples: [], reason: getErrorMessage(error) });
  };
  for (const candidate of candidates) {
    try {
      if (candidate.role === 'outsider') router.wholeStage(query, candidate.steps[0].engine);
      await startEngines(
        router,
        candidate.steps.map(({ engine }) => engine),
        channel,
      );
    } catch (error) {
      channel.signal.throwIfAborted();
      recordFailure(candidate, error);
    }
  }
  const expectedAnswer = await computeExpectedAnswer(router, query, channel);
  await channel.emit({ status: 'Racing' });
  // An error aborts the measurement, so it restarts without the candidate that threw.
  while (seriesByCandidate.size < candidates.length) {
    const remaining = candidates.filter((candidate) => !seriesByCandidate.has(candidate));
    const verifier = new ResultVerifier(isOrdered(bindQuery(query, router.dataset)));
    if (expectedAnswer) verifier.verifyResult('the unoptimized plan', [expectedAnswer]);
    let activeCandidate = remaining[0];
    const benchmarkCases = remaining.map(
      (candidate): BenchmarkCase<TaskOutput> => ({
        group: query.id,
        pastCutOff: candidate.role === 'chosen' ? undefined : candidate.task.pastCutOff,
        before: () => {
          channel.signal.throwIfAborted();
          activeCandidate = candidate;
        },
        run: async (limits) => {
          const output = await candidate.task.run({
            ...limits,
            signal: AbortSignal.any([limits.signal, channel.signal]),
          });
          // After a fallback, the time is the SQL engine's and not this plan's.
          const fallback = candidate.task.getFallback?.();
          if (fallback)
            throw new UnsupportedError(`${fallback.engine} declined at run time: ${fallback.reason}`);
          return output;
        },
        after: ({ batches }) => void verifier.verifyResult(candidate.task.name, batches),
      }),
    );
    try {
      const timedSeries = await timeBenchmarkCases(benchmarkCases, PROTOCOL, createSeededRandom(1, query.id));
      for (const [index, candidate] of remaining.entries()) {
        seriesByCandidate.set(candidate, {
          ...timedSeries[index],
          check: verifier.getCheck(candidate.task.name),
        });
      }
    } catch (error) {
      channel.signal.throwIfAborted();
      recordFailure(activeCandidate, error);
    }
  }
  const measuredPlans = candidates.map((candidate) => ({
    ...candidate,
    series: seriesByCandidate.get(candidate) as Series,
  }));
  const result = evaluateRace(
    measuredPlans,
    route.analysis.profile.map(({ id }) => id),
    PROTOCOL,
  );
  return expectedAnswer || result.agreement === 'wrong' ? result : { ...result, agreement: 'unconfirmed' };
}

/** The answer of the unoptimized plan, which checks the optimizer too. Undefined if it fails or times out. */
async function computeExpectedAnswer(
  router: Router,
  query: ParsedQuery,
  { emit, signal }: JobChannel,
): Promise<Batch | undefined> {
  await emit({ status: 'Running the unoptimized plan' });
  try {
    return (await router.runUnoptimized(query, 'duckdb', { signal, timeoutMs: PROTOCOL.timeoutMs })).batch;
  } catch {
    signal.throwIfAborted();
    return undefined;
  }
}

function listRouterPlans(
  router: Router,
  query: ParsedQuery,
  { analysis, schedule: chosenSchedule }: Route,
): CandidatePlan[] {
  return listDistinctSchedules(router, analysis).map((plan) => {
    const { key, stages } = router.schedule(analysis, plan.assignments[0].engines);
    const steps = stages.map(({ engine, fragments }) => ({
      engine,
      fragments: stages.length > 1 ? fragments.map((index) => analysis.profile[index].id) : [],
    }));
    return {
      steps,
      role: key === chosenSchedule.key ? 'chosen' : 'alternative',
      task: createPlanTask(router, query, plan),
    };
  });
}

function listOtherEnginePlans(router: Router, query: ParsedQuery): CandidatePlan[] {
  return listEmbeddedEngines(router.registry)
    .filter(
      (name) =>
        !listEngineNames(router.engines).includes(name) &&
        router.registry.getEngine(name).role !== 'reference',
    )
    .map((engine) => ({
      steps: [{ engine, fragments: [] }],
      role: 'outsider',
      task: {
        name: engine,
        run: async (limits) => ({ batches: [(await router.runOn(query, engine, limits)).batch] }),
      },
    }));
}
