import { InputError } from '../../common/errors.ts';
import type { Analysis } from '../../router/analyze.ts';
import type { Fallback, PlanObservation } from '../../router/observation.ts';
import type { Assignment, EngineChoice } from '../../router/profile.ts';
import { countRunTimeFallbacks } from '../../router/routed-run.ts';
import type { Router } from '../../router/router.ts';
import type { PlanSeries } from './samples.ts';

/** Every assignment of a query is measured: this allows 12 fragments on two engines, or 7 on three. */
const MAX_ASSIGNMENTS = 4096;
const MAX_ALTERNATIVES = 16;

export interface DistinctSchedule {
  readonly assignments: PlanObservation['assignments'];
  /** The engine that every fragment is assigned to, if one of the assignments is of that kind. */
  readonly only?: string;
}

export function listEngineNames({ sql, graph }: EngineChoice): string[] {
  return [sql, ...graph];
}

/** The plan with a run-time fallback recorded, and counted for each of its assignments. */
export function recordFallback(plan: PlanSeries, fallback: Fallback, { sql }: EngineChoice): PlanSeries {
  const assignments = plan.assignments.map(({ engines }) => ({
    engines,
    fallbacks: countRunTimeFallbacks(engines, sql),
  }));
  return { ...plan, assignments, fallback };
}

export function checkMeasurable(queryId: string, fragmentCount: number, engines: EngineChoice): void {
  const engineCount = listEngineNames(engines).length;
  if (engineCount ** fragmentCount <= MAX_ASSIGNMENTS) return;
  const reason = `its ${fragmentCount} fragments can be assigned to ${engineCount} engines in more than ${MAX_ASSIGNMENTS} ways, which is the limit`;
  throw new InputError('too_large', reason, { place: { within: `query "${queryId}"` } });
}

function listAllAssignments(names: readonly string[], { profile }: Analysis): Assignment[] {
  return profile.reduce<Assignment[]>(
    (prefixes) => prefixes.flatMap((prefix) => names.map((name) => [...prefix, name])),
    [[]],
  );
}

/**
 * The assignments that a routed query is compared with: each engine alone, and all others over `routeOver` if they are
 * few, or else `decision` and those that differ from it in one fragment.
 */
export function listAlternatives(
  engines: EngineChoice,
  routeOver: readonly string[],
  analysis: Analysis,
  decision: Assignment,
): Assignment[] {
  const alternatives =
    routeOver.length ** decision.length <= MAX_ALTERNATIVES
      ? listAllAssignments(routeOver, analysis)
      : [decision, ...decision.flatMap((_, index) => routeOver.map((name) => decision.with(index, name)))];
  const assignments = [...listEngineNames(engines).map((name) => decision.map(() => name)), ...alternatives];
  return [...new Map(assignments.map((assignment) => [assignment.join(), assignment])).values()];
}

/** Assignments, grouped by the statements that they produce. Single-engine assignments come first, led by SQL. */
export function listDistinctSchedules(
  router: Router,
  analysis: Analysis,
  allAssignments = listAllAssignments(listEngineNames(router.engines), analysis),
): DistinctSchedule[] {
  const isUniform = (engines: Assignment): boolean => new Set(engines).size === 1;
  const byKey = new Map<string, DistinctSchedule>();
  for (const engines of [
    ...allAssignments.filter(isUniform),
    ...allAssignments.filter((assignment) => !isUniform(assignment)),
  ]) {
    const { key, fallbacks } = router.schedule(analysis, engines);
    const distinctSchedule = byKey.get(key) ?? {
      assignments: [],
      ...(isUniform(engines) && { only: engines[0] }),
    };
    byKey.set(key, {
      ...distinctSchedule,
      assignments: [...distinctSchedule.assignments, { engines, fallbacks }],
    });
  }
  return [...byKey.values()];
}
