import { median } from 'simple-statistics';
import type { Batch } from '../../../common/batch.ts';
import { HifunError } from '../../../common/errors.ts';
import { groupBy } from '../../../common/group-by.ts';
import { createSeededRandom } from '../../../common/random.ts';
import type { DuckDBSession } from '../../../duckdb/session.ts';
import type { ParsedQuery } from '../../../frontend/parsed-query.ts';
import { queriesOf } from '../../../frontend/query.ts';
import { isOrdered } from '../../../plan/walk.ts';
import type { Observation } from '../../../router/observation.ts';
import type { Route } from '../../../router/route.ts';
import type { Router } from '../../../router/router.ts';
import type { Strategy } from '../../../router/strategies/strategy.ts';
import { ResultVerifier } from '../../measure/answers/result-verifier.ts';
import type { Manifest } from '../../measure/manifest.ts';
import { type BenchmarkCase, timeBenchmarkCases } from '../../measure/protocol.ts';
import { findMeasuredPlan, findSingleEnginePlan } from '../scoring/outcomes.ts';
import { reportProgress, type StudyContext } from '../study.ts';
import { hasTraversal, type RoutingOverhead } from './data.ts';

/** For each query, a strategy that was not trained on it. */
export type StrategyByQuery = ReadonlyMap<Observation, Strategy>;

const ROUTING_PASSES = { warmUp: 20, timed: 9 };
/** Detecting a 5% difference needs more samples than labeling does. */
const HIGH_PRECISION_PROTOCOL = { repetitions: 7, maxRepetitions: 41, repeatForMs: 150 };

interface RoutingCase {
  readonly observation: Observation;
  readonly query: ParsedQuery;
  readonly strategy: Strategy;
}

/** Times routing for every query, and times those without a traversal against direct execution in DuckDB. */
export async function measureOverheads(
  context: StudyContext,
  strategyByQuery: StrategyByQuery,
): Promise<RoutingOverhead[]> {
  const [{ Router }, { openStore }] = await Promise.all([
    import('../../../router/router.ts'),
    import('../../../engines/duckdb/store.ts'),
  ]);
  const { run, resources } = context;
  const { manifest } = run.info;
  const { engines } = manifest;
  const overheads: RoutingOverhead[] = [];
  for (const [name, observations] of groupBy(run.observations, ({ dataset }) => dataset)) {
    await reportProgress(context, `timing the router on ${name}`);
    const contents = new Map(context.getWorkload(name).map(({ id, content }) => [id, content]));
    const cases: RoutingCase[] = [];
    for (const observation of observations) {
      const [query] = await queriesOf(contents.get(observation.queryId));
      cases.push({ observation, query, strategy: strategyByQuery.get(observation) as Strategy });
    }
    const dataset = await context.openDataset(name);
    const directSession =
      engines.sql === 'duckdb' ? (await openStore(dataset, resources)).session : undefined;
    const router = new Router(dataset, {
      engines,
      registry: context.run.registry,
      resources,
      settings: engines.settings,
    });
    try {
      await router.loadCostEstimators();
      for (const [index, overhead] of timeRouting(router, cases).entries()) {
        context.signal?.throwIfAborted();
        const isRelational =
          directSession && !hasTraversal(cases[index].observation) && !hasFailedPlan(cases[index], engines);
        const relational = isRelational
          ? await timeAgainstDirect(router, directSession, cases[index], manifest)
          : undefined;
        overheads.push({ ...overhead, relational });
      }
    } finally {
      await router.close();
      directSession?.close();
    }
  }
  return overheads;
}

/** Whether the chosen plan or DuckDB's failed when the query was measured. */
function hasFailedPlan({ observation, strategy }: RoutingCase, engines: Manifest['engines']): boolean {
  const chosenPlan = findMeasuredPlan(observation, strategy.decide(observation.profile, engines).assignment);
  return [chosenPlan, findSingleEnginePlan(observation, engines.sql)].some(({ plan }) => plan.failed);
}

/** Each pass routes all the queries, so that no query is timed twice in a row with warm CPU caches. */
function timeRouting(router: Router, cases: readonly RoutingCase[]): RoutingOverhead[] {
  const runPass = (): Pick<Route, 'featuresMs' | 'decisionMs'>[] =>
    cases.map(({ query, strategy }) => {
      // Copy the query so that the router cannot reuse the previous pass's cached plan and estimates.
      const { featuresMs, decisionMs } = router.route({ ...query }, strategy);
      return { featuresMs, decisionMs };
    });
  const passes = Array.from({ length: ROUTING_PASSES.warmUp + ROUTING_PASSES.timed }, runPass).slice(
    ROUTING_PASSES.warmUp,
  );
  return cases.map(({ observation: { dataset, queryId, profile } }, index) => ({
    dataset,
    queryId,
    fragments: profile.length,
    featuresMs: median(passes.map((routes) => routes[index].featuresMs)),
    decisionMs: median(passes.map((routes) => routes[index].decisionMs)),
  }));
}

/** The direct call has its statement compiled and prepared beforehand, and only executes and fetches. */
async function timeAgainstDirect(
  router: Router,
  session: DuckDBSession,
  { query, strategy }: RoutingCase,
  { protocol, seed }: Manifest,
): Promise<RoutingOverhead['relational']> {
  const { plan } = router.wholeStage(query, 'duckdb');
  const [sql] = await router.pool.statements('duckdb', plan);
  const statement = await session.prepare(sql);
  const verifier = new ResultVerifier(isOrdered(plan));
  const createBenchmarkCase = (name: string, run: BenchmarkCase<Batch>['run']): BenchmarkCase<Batch> => ({
    group: 'query',
    run,
    after: (batch) => void verifier.verifyResult(name, [{ ...batch, schema: plan.schema }]),
  });
  // Without `observe`, so that a strategy which learns online keeps the decision that is scored.
  const frozenStrategy: Strategy = { decide: (profile, engines) => strategy.decide(profile, engines) };
  const benchmarkCases = [
    createBenchmarkCase('direct', ({ signal }) =>
      session.runInterruptibly(signal, () => session.fetch(statement)),
    ),
    createBenchmarkCase('routed', async (limits) => (await router.run(query, frozenStrategy, limits)).batch),
  ];
  const random = createSeededRandom(seed, 'direct', query.id);
  const [direct, routed] = await timeBenchmarkCases(
    benchmarkCases,
    { ...protocol, ...HIGH_PRECISION_PROTOCOL },
    random,
  ).finally(() => session.release(statement));
  if (['direct', 'routed'].some((name) => verifier.getCheck(name)?.verdict === 'wrong')) {
    throw new HifunError(
      'wrong_answer',
      `the routed answer to "${query.id}" is not that of its statement in DuckDB`,
    );
  }
  return { direct, routed };
}
