import type { QueryMeasurement, Series } from './samples.ts';

export function formatPlanName(engines: readonly string[]): string {
  return `the plan ${engines.join('+')}`;
}

export const ROUTED_TASK = 'the routed query';

export function formatNativeName(engine: string): string {
  return `the native text on ${engine}`;
}

export function formatFragmentName(index: number, engine: string): string {
  return `fragment f${index} on ${engine}`;
}

/** Each timed task of a query once, with its name. */
export function listNamedSeries({
  plans,
  fragments,
  routed,
  native = {},
}: QueryMeasurement): [string, Series][] {
  const fragmentSeries = fragments.flatMap((byEngine, index) =>
    Object.entries(byEngine).map(([engine, series]): [string, Series] => [
      formatFragmentName(index, engine),
      series,
    ]),
  );
  const planSeries = plans.map((plan): [string, Series] => [
    formatPlanName(plan.assignments[0].engines),
    plan,
  ]);
  return [
    ...(routed ? [[ROUTED_TASK, routed] as [string, Series]] : []),
    ...planSeries,
    ...(fragments.length > 1 ? fragmentSeries : []),
    ...Object.entries(native).map(([engine, series]): [string, Series] => [formatNativeName(engine), series]),
  ];
}
