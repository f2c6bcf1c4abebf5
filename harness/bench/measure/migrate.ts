import type { EngineChoice } from '../../router/profile.ts';
import type { PlanSeries, QueryMeasurement, Series } from './samples.ts';
import { recordFallback } from './schedules.ts';

const UNRECORDED_REASON = 'declined at run time; the run did not record why';

/**
 * Early runs of format version 1 have no `fallback` field, and store the SQL engine's time under the engine that
 * declined. Such a sample is recognized by a statement that names no fragment.
 */
export function recoverFallbacks(query: QueryMeasurement, engines: EngineChoice): QueryMeasurement {
  const hasFallenBack = ({ samples }: Series): boolean =>
    samples.some(({ parts = [] }) => parts.some(({ fragments }) => fragments.length === 0));
  if (!query.plans.some(hasFallenBack)) return query;
  const recoverPlan = (plan: PlanSeries): PlanSeries => {
    const engine = plan.assignments[0].engines.find((name) => name !== engines.sql);
    return engine && hasFallenBack(plan)
      ? recordFallback(plan, { engine, reason: UNRECORDED_REASON }, engines)
      : plan;
  };
  const unsupportedSeries: Series = { status: 'unsupported', samples: [], reason: UNRECORDED_REASON };
  const fragments = query.fragments.map((byEngine) =>
    Object.fromEntries(
      Object.entries(byEngine).map(([engine, series]) => [
        engine,
        hasFallenBack(series) ? unsupportedSeries : series,
      ]),
    ),
  );
  return { ...query, plans: query.plans.map(recoverPlan), fragments };
}
