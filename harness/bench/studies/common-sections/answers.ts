import { formatCountWithNoun } from '../../../common/format-count.ts';
import { groupBy } from '../../../common/group-by.ts';
import { hasFailure, hasWrongAnswer, isUnconfirmed, listSeries } from '../../measure/observe.ts';
import type { MeasuredQuery, RunRecord } from '../../measure/record.ts';
import type { AnswerCheck } from '../../measure/samples.ts';
import { listNamedSeries } from '../../measure/task-names.ts';
import type { Row, Section, Table, TableColumn } from '../../report/section.ts';

export const QUERY_COLUMNS: readonly TableColumn[] = [
  { name: 'dataset', title: 'Dataset' },
  { name: 'template', csvOnly: true },
  { name: 'query_id', title: 'Query' },
];

function getAnswerChecks(query: MeasuredQuery): AnswerCheck[] {
  return listSeries(query).flatMap(({ check }) => check ?? []);
}

/** An unconfirmed fragment has no label or time, and does not affect the query's verdict. */
function getQueryVerdict(query: MeasuredQuery): AnswerCheck['verdict'] | 'unfinished' {
  if (hasWrongAnswer(query)) return 'wrong';
  if (isUnconfirmed(query)) return 'unconfirmed';
  if (query.plans.every(({ check }) => !check)) return 'unfinished';
  return getAnswerChecks(query).some(({ verdict }) => verdict === 'tolerance') ? 'tolerance' : 'exact';
}

/** The answer verification results. Included in every report that has a measured query. */
export function createAnswersSection({ queries }: RunRecord): Section {
  const verdicts = queries.map(getQueryVerdict);
  const [wrongCount, unconfirmedCount, unfinishedCount, toleranceCount] = [
    'wrong',
    'unconfirmed',
    'unfinished',
    'tolerance',
  ].map((verdict) => verdicts.filter((other) => other === verdict).length);
  const failedCount = queries.filter(hasFailure).length;
  const declinedCount = queries.filter(({ plans }) => plans.some(({ fallback }) => fallback)).length;
  const formatQueryCount = (queryCount: number): string =>
    formatCountWithNoun(queryCount, 'query', 'queries');
  const sentences = [
    wrongCount > 0 &&
      `THIS RUN FAILED: an engine gave a wrong answer to ${formatQueryCount(wrongCount)}, which no figure includes.`,
    wrongCount + unconfirmedCount === 0 &&
      unfinishedCount < queries.length &&
      `Every finished run of ${formatQueryCount(queries.length - unfinishedCount)} gave the right answer.`,
    unconfirmedCount > 0 &&
      `The answer to ${formatQueryCount(unconfirmedCount)} of ${queries.length} is unconfirmed, so no figure or claim includes ${unconfirmedCount === 1 ? 'it' : 'them'}.`,
    unfinishedCount > 0 && `For ${formatQueryCount(unfinishedCount)}, no plan finished.`,
    ...describeVerifiers(
      queries.filter((query) => !['unconfirmed', 'unfinished'].includes(getQueryVerdict(query))),
    ),
    toleranceCount > 0 &&
      `In ${formatQueryCount(toleranceCount)}, floating-point columns agree within tolerance and not to the last bit.`,
    declinedCount > 0 &&
      `In ${formatQueryCount(declinedCount)} an engine declined a plan at run time, and the SQL engine ran it as a fallback.`,
    failedCount > 0 &&
      `In ${formatQueryCount(failedCount)} an engine failed with an error. The next run tries again.`,
  ];
  return {
    title: 'Answers',
    findings: [sentences.filter(Boolean).join(' ')],
    tables: [
      {
        name: 'checksums',
        caption:
          "The SHA-256 of each query's answer in a typed canonical form, and the worst verdict among all its plans and " +
          'fragments. "tolerance" means that the named floating-point columns have another hash, and agree by value.',
        columns: [
          ...QUERY_COLUMNS,
          { name: 'judge', title: 'Judge' },
          { name: 'unoptimized_on', csvOnly: true },
          { name: 'rows', title: 'Rows', format: 'integer' },
          { name: 'sha256', title: 'SHA-256', printedLength: 12 },
          { name: 'exact_sha256', csvOnly: true },
          { name: 'plans_checked', title: 'Plans checked', format: 'integer' },
          { name: 'plans_unfinished', title: 'Unfinished', format: 'integer' },
          { name: 'verdict', title: 'Verdict' },
          { name: 'differing_columns', title: 'Differing columns' },
        ],
        rows: queries.map(createChecksumRow),
      },
      ...[createFailureTable(queries), createFallbackTable(queries)].filter(({ rows }) => rows.length > 0),
    ],
    headlines: Object.entries({
      queries: queries.length,
      wrong: wrongCount,
      unconfirmed: unconfirmedCount,
      failed: failedCount,
      declined: declinedCount,
    }).map(([name, value]) => ({
      name: `count.${name}`,
      value,
      format: 'integer',
    })),
  };
}

function createChecksumRow(query: MeasuredQuery): Row {
  const { dataset, template, queryId, judge, plans } = query;
  const differingColumnNames = new Set(
    getAnswerChecks(query).flatMap(({ differingColumns }) => differingColumns),
  );
  return {
    dataset,
    template,
    query_id: queryId,
    judge: judge?.engines.join(' + '),
    unoptimized_on: judge?.unoptimizedOn,
    rows: judge?.checksum.rowCount,
    sha256: judge?.checksum.sha256,
    exact_sha256: judge?.checksum.exactSha256,
    plans_checked: plans.filter(({ check }) => check).length,
    plans_unfinished: plans.filter(({ check }) => !check).length,
    verdict: getQueryVerdict(query),
    differing_columns: [...differingColumnNames].join('; ') || null,
  };
}

function createFailureTable(queries: readonly MeasuredQuery[]): Table {
  return {
    name: 'failures',
    caption: 'Errors and crashes that happened twice. They have no time, and are not cached.',
    columns: [
      ...QUERY_COLUMNS,
      { name: 'task', title: 'What failed' },
      { name: 'reason', title: 'Reason', printedLength: 120 },
    ],
    rows: queries.flatMap((query) => {
      const { dataset, template, queryId, unfinishedRuns = [] } = query;
      const timedRuns = listNamedSeries(query).map(([task, series]) => ({ task, ...series }));
      return [...timedRuns, ...unfinishedRuns]
        .filter(({ status }) => status === 'failed')
        .map(({ task, reason }) => ({ dataset, template, query_id: queryId, task, reason }));
    }),
  };
}

function createFallbackTable(queries: readonly MeasuredQuery[]): Table {
  return {
    name: 'fallbacks',
    caption:
      "Plans that an engine declined at run time. Such a plan's time is that of the attempt plus that of the SQL engine.",
    columns: [
      ...QUERY_COLUMNS,
      { name: 'plan', title: 'Plan' },
      { name: 'engine', title: 'Declined by' },
      { name: 'reason', title: 'Reason', printedLength: 120 },
    ],
    rows: queries.flatMap(({ dataset, template, queryId, plans }) =>
      plans.flatMap(({ assignments, fallback }) =>
        fallback
          ? { dataset, template, query_id: queryId, plan: assignments[0].engines.join('+'), ...fallback }
          : [],
      ),
    ),
  };
}

/** One sentence for each verification method. */
function describeVerifiers(queries: readonly MeasuredQuery[]): string[] {
  const getVerifierName = ({ judge }: MeasuredQuery): string => {
    const { engines = [], unoptimizedOn, nativeOn } = judge ?? {};
    if (engines.includes('reference')) return 'The reference interpreter';
    if (nativeOn) return `The native text on ${nativeOn}`;
    if (!unoptimizedOn) return 'Agreement between engines, which does not check the optimizer,';
    return `The unoptimized plan on ${unoptimizedOn}${engines.length > 1 ? '' : ', without agreement between two engines,'}`;
  };
  return [...groupBy(queries, getVerifierName)].map(
    ([name, { length }]) => `${name} judged ${formatCountWithNoun(length, 'query', 'queries')}.`,
  );
}
