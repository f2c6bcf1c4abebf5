import { hasFailure, hasOnlyFailedPlans, hasWrongAnswer, isUnconfirmed } from '../measure/observe.ts';
import type { MeasuredQuery, RunRecord } from '../measure/record.ts';
import type { Series } from '../measure/samples.ts';
import { listNamedSeries } from '../measure/task-names.ts';

/** One line for each query that fails the run: engines gave different answers, or none gave any. */
export function failedQueries({ queries }: RunRecord): string[] {
  return queries
    .filter((query) => hasWrongAnswer(query) || hasOnlyFailedPlans(query))
    .map((query) => {
      if (hasOnlyFailedPlans(query))
        return `${query.dataset}, ${query.queryId}: every plan failed: ${query.plans[0].reason}`;
      const wrongSeries = listNamedSeries(query).filter(([, { check }]) => check?.verdict === 'wrong');
      const [[task, { check }]] = wrongSeries;
      const expectedSource = describeExpectedSource(query);
      const columns = check?.differingColumns.join(', ') || 'how rows are paired or ordered';
      const others = wrongSeries.length > 1 ? `, as do ${wrongSeries.length - 1} more` : '';
      return `${query.dataset}, ${query.queryId}: ${task} (${check?.rowCount} rows) differs from ${expectedSource} in ${columns}${others}`;
    });
}

function describeExpectedSource({ judge, plans, routed, native = {} }: MeasuredQuery): string {
  if (judge?.engines.includes('reference')) return 'reference';
  const isWholeQuery = [...plans, routed, ...Object.values(native)].some(
    (series) => series?.check?.verdict === 'wrong',
  );
  return isWholeQuery && judge?.unoptimizedOn
    ? `the unoptimized plan on ${judge.unoptimizedOn}`
    : 'the first answer';
}

/** Warnings that affect the interpretation of the results but do not fail the run. */
export function caveats({ queries }: RunRecord): string[] {
  const filterBySeries = (predicate: (series: Series) => boolean): MeasuredQuery[] =>
    queries.filter((query) => listNamedSeries(query).some(([, series]) => predicate(series)));
  const kinds: [string, readonly MeasuredQuery[]][] = [
    ['had a run fail twice, and will be measured again by the next run', queries.filter(hasFailure)],
    [
      'had a plan that an engine declined at run time, which counts as a fallback',
      queries.filter(({ plans }) => plans.some(({ fallback }) => fallback)),
    ],
    [
      'had a run time out, which is kept as a lower bound',
      filterBySeries(({ status }) => status === 'timeout'),
    ],
    ['have an unconfirmed answer, and are left out of the figures', queries.filter(isUnconfirmed)],
    ['were measured while the machine was noisy', queries.filter(({ noisy }) => noisy)],
  ];
  return kinds
    .filter(([, matchingQueries]) => matchingQueries.length > 0)
    .map(
      ([description, matchingQueries]) =>
        `${matchingQueries.length} of ${queries.length} queries ${description}, such as ${matchingQueries[0].queryId}`,
    );
}
