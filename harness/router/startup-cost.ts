import type { ParsedQuery } from '../frontend/parsed-query.ts';
import { inlineParameters } from '../plan/parameters.ts';
import type { Analysis } from './analyze.ts';
import type { Router } from './router.ts';
import type { Alternative, Strategy } from './strategies/strategy.ts';

/** No other engine starts in less time than this, so a query that the SQL engine answers sooner cannot gain. */
const MIN_GAIN_MS = 20;

/**
 * For a one-off query, chooses between the decision of `strategy` and the SQL engine after adding startup and index
 * builds to each. The other is the alternative. A strategy that predicts no times is returned unchanged.
 */
export async function applyStartupCost(
  router: Router,
  query: ParsedQuery,
  strategy: Strategy,
): Promise<Strategy> {
  const sqlOnly: Strategy = { decide: (profile, { sql }) => strategy.decide(profile, { sql, graph: [] }) };
  const { assignment, predictedMs } = router.route(query, sqlOnly).decision;
  if (predictedMs === undefined) {
    await router.loadCostEstimators();
    return strategy;
  }
  if (predictedMs >= MIN_GAIN_MS) await router.loadCostEstimators();
  const { analysis, decision } = router.route(query, strategy);
  const isSqlOnly = decision.assignment.every((engine) => engine === router.engines.sql);
  const other = isSqlOnly ? decision.alternative : (decision as Alternative);
  if (!other) return sqlOnly;
  const [first, second] = (
    await Promise.all(
      [{ assignment, predictedMs }, other].map((plan) => addStartupMs(router, analysis, plan)),
    )
  ).sort((left, right) => left.predictedMs - right.predictedMs);
  const alternative = Number.isFinite(second.predictedMs) ? second : undefined;
  return { decide: () => ({ ...first, alternative }) };
}

async function addStartupMs(
  router: Router,
  analysis: Analysis,
  { assignment, predictedMs }: Alternative,
): Promise<Alternative> {
  const startupTimes = await Promise.all(
    router
      .schedule(analysis, assignment)
      .stages.map(
        ({ engine, plan }) =>
          router.registry
            .getEngine(engine)
            .estimateStartupMs?.(inlineParameters(plan, analysis.parameters), router.dataset) ??
          Number.POSITIVE_INFINITY,
      ),
  );
  return { assignment, predictedMs: startupTimes.reduce((total, ms) => total + ms, predictedMs) };
}
