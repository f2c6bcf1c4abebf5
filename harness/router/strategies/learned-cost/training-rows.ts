import type { Observation, PlanObservation } from '../../observation.ts';
import type { Assignment } from '../../profile.ts';
import { type FragmentGroup, groupFragments } from './groups.ts';
import { computeFragmentWork, computeGroupWork } from './work.ts';

/** One statement that was measured on one engine. */
export interface TrainingRow {
  readonly engine: string;
  readonly work: readonly number[];
  /** Excludes the exchange time. */
  readonly ms: number;
  readonly lowerBound: boolean;
  readonly handOver?: { readonly rows: number; readonly ms: number };
  /** The milliseconds that a wrong choice about this statement's plan would cost. */
  readonly regretMs: number;
}

type Measurement = Pick<TrainingRow, 'ms' | 'lowerBound' | 'handOver'>;

export function createTrainingRows({ profile, plans: allPlans, fragments }: Observation): TrainingRow[] {
  const plans = allPlans.filter(({ failed }) => !failed);
  const workByFragment = profile.map(computeFragmentWork);
  const [bestMs, secondBestMs = bestMs] = plans
    .map(({ selectionMs }) => selectionMs)
    .sort((left, right) => left - right);
  const rows = new Map<string, TrainingRow>();
  const addRow = (group: FragmentGroup, measurement: Measurement | undefined, regretMs: number): void => {
    const key = `${group.engine} ${group.members}`;
    if (!measurement || rows.has(key)) return;
    rows.set(key, {
      engine: group.engine,
      work: computeGroupWork(profile, workByFragment, group),
      ...measurement,
      regretMs,
    });
  };
  for (const plan of plans.toSorted((left, right) => left.selectionMs - right.selectionMs)) {
    const regretMs = (plan.selectionMs === bestMs ? secondBestMs : plan.selectionMs) - bestMs;
    for (const { engines, fallbacks } of plan.assignments) {
      if (fallbacks > 0) continue;
      for (const group of groupFragments(profile, engines))
        addRow(group, findGroupMeasurement(plan, engines, group), regretMs);
    }
  }
  // A plan that was cut off has no per-statement times, so also use the times of the isolated fragments.
  fragments.forEach(({ timings }, index) => {
    for (const [engine, timing] of Object.entries(timings))
      addRow({ engine, members: [index] }, timing, Math.abs(timing.ms - bestMs));
  });
  return [...rows.values()];
}

function findGroupMeasurement(
  plan: PlanObservation,
  assignment: Assignment,
  { members }: FragmentGroup,
): Measurement | undefined {
  if (plan.parts.length === 0) {
    return members.length === assignment.length
      ? { ms: plan.selectionMs, lowerBound: plan.lowerBound }
      : undefined;
  }
  const parts = plan.parts.filter(({ fragments }) => members.includes(fragments[fragments.length - 1]));
  if (parts.length === 0) return undefined;
  const sumParts = (field: 'ms' | 'handOverMs' | 'handedRows'): number =>
    parts.reduce((total, part) => total + part[field], 0);
  // Work that an engine leaves to the SQL engine, including the exchange, counts toward the cost of choosing it.
  if (parts.length > 1 || sumParts('handOverMs') === 0) return { ms: sumParts('ms'), lowerBound: false };
  return {
    ms: sumParts('ms') - sumParts('handOverMs'),
    lowerBound: false,
    handOver: { rows: sumParts('handedRows'), ms: sumParts('handOverMs') },
  };
}
