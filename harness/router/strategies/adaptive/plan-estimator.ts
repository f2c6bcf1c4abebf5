import type { Assignment, QueryProfile } from '../../profile.ts';
import { findCheapestAssignment } from '../learned-cost/assignment-search.ts';
import type { CostParameters } from '../learned-cost/definition.ts';
import { EngineModel } from '../learned-cost/engine-model.ts';
import { MAX_FRAGMENTS, PlanCosts } from '../learned-cost/plan-costs.ts';
import type { CostedPlan, PlanEstimator } from './plan-point.ts';

/** Until it is tried, a plan without a cost estimate is assumed to cost this multiple of the cheapest plan. */
const UNKNOWN_PLAN_FACTOR = 2;

/**
 * The candidates are the `learned_cost` plan, the plans that differ from it in one fragment, and the plans that use one
 * engine for all fragments or for all traversals.
 */
export function createPlanEstimator({ caution, engines: parametersByEngine }: CostParameters): PlanEstimator {
  const models = new Map(
    Object.entries(parametersByEngine).map(([engine, item]) => [engine, new EngineModel(item)]),
  );
  return (profile, { sql, graph }) => {
    if (!models.has(sql) || profile.length > MAX_FRAGMENTS) {
      return deduplicateAssignments(listBaselineAssignments(profile, sql, graph)).map((assignment) => ({
        assignment,
        predictedMs: 1,
      }));
    }
    const costs = new PlanCosts(
      profile,
      [sql, ...graph.filter((engine) => models.has(engine))],
      models,
      caution,
    );
    const options = costs.getEngineOptions();
    const best = findCheapestAssignment(options, (item) =>
      costs.computeTotal(costs.normalizeAssignment(item), 'cost'),
    );
    const neighbors = options.flatMap((engines, index) => engines.map((engine) => best.with(index, engine)));
    const plans = deduplicateAssignments(
      [best, ...neighbors, ...listBaselineAssignments(profile, sql, graph)].map((item) =>
        costs.normalizeAssignment(item),
      ),
    );
    const unknownMs = UNKNOWN_PLAN_FACTOR * costs.computeTotal(plans[0], 'cost');
    return plans.map((assignment): CostedPlan => {
      const ms = assignment.every((engine) => models.has(engine))
        ? costs.computeTotal(assignment, 'cost')
        : Number.NaN;
      return { assignment, predictedMs: Number.isFinite(ms) ? ms : unknownMs };
    });
  };
}

/** The SQL-only assignment is first. */
function listBaselineAssignments(profile: QueryProfile, sql: string, graph: readonly string[]): Assignment[] {
  const assignWhereSupported = (engine: string, onlyTraversals: boolean): Assignment =>
    profile.map(({ support, features }) =>
      (support[engine] ?? 'none') !== 'none' && (features.has_traversal || !onlyTraversals) ? engine : sql,
    );
  return [
    profile.map(() => sql),
    ...graph.flatMap((engine) => [assignWhereSupported(engine, true), assignWhereSupported(engine, false)]),
  ];
}

function deduplicateAssignments(assignments: readonly Assignment[]): Assignment[] {
  return assignments.filter(
    (assignment, position) =>
      assignments.findIndex((other) => other.every((engine, index) => engine === assignment[index])) ===
      position,
  );
}
