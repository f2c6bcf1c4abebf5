import { median, sumSimple } from 'simple-statistics';
import { formatCountWithNoun } from '../../../../common/format-count.ts';
import type { RunRecord } from '../../../measure/record.ts';
import { formatNumber } from '../../../report/format.ts';
import type { Headline, Row, Section, Table, TableColumn } from '../../../report/section.ts';
import { formatTimeRatio } from '../../scoring/ties.ts';
import { type AccuracyPoint, findMilestones } from '../accuracy.ts';
import { createErrorFigures } from '../error-figures.ts';
import { MEGABYTE } from '../runs.ts';
import { SAMPLE_PERCENT } from '../sampling.ts';
import { createBreakdownTables, createMsColumn, createOperatorFigure } from '../time-breakdown.ts';
import type { QuerySpeed, SpeedData } from './data.ts';

const RATIO_COLUMN_NAMES = [
  'first_sooner',
  'good_sooner',
  'matched_sooner',
  'until_sooner',
  'exact_later',
  'memory_ratio',
  'first_sooner_on_copies',
  'good_sooner_on_copies',
  'exact_later_on_copies',
];

export function createSpeedSection({ dataset, queries }: SpeedData, run: RunRecord): Section {
  const rows = queries.map(createSpeedRow);
  const headlines = RATIO_COLUMN_NAMES.flatMap((name): Headline[] => {
    const values = rows.flatMap((row) => (typeof row[name] === 'number' ? [row[name]] : []));
    return values.length > 0 ? [{ name: `progressive.${name}`, value: median(values), format: 'ratio' }] : [];
  });
  const formatRatio = (name: string): string =>
    formatNumber(headlines.find((headline) => headline.name === `progressive.${name}`)?.value, 'ratio');
  const formatHeadlineRatio = (name: string): string => {
    const value = headlines.find((headline) => headline.name === `progressive.${name}`)?.value;
    return value === undefined
      ? formatRatio(name)
      : formatTimeRatio(value, run.info.manifest.protocol.tieShare);
  };
  const earlyStopCount = rows.filter((row) => Number(row.until_progress) < 1).length;
  const formatTotalSeconds = (column: string): string =>
    `${formatNumber(sumSimple(rows.map((row) => Number(row[column]))) / 1000, 'ms')} s`;
  const estimatedCount = rows.filter((row) => row.good_ms !== null).length;
  return {
    title: 'Progressive answers beside exact ones',
    findings: [
      `On ${dataset}, as medians over ${formatCountWithNoun(queries.length, 'query', 'queries')}, exact DuckDB took ${formatHeadlineRatio('first_sooner')} as long as the first snapshot with a row. Of the ${estimatedCount} with estimates, it took ${formatHeadlineRatio('good_sooner')} as long as the error took to stay under 1%, and ${formatHeadlineRatio('matched_sooner')} as long as the error of the rows shown took to get there first. The last snapshot took ${formatHeadlineRatio('exact_later')} DuckDB's time, in ${formatRatio('memory_ratio')} its peak memory.`,
      `Both errors are known only from the exact answer. --until 1%, which must bound the whole answer without it, stopped early on ${earlyStopCount} of those ${estimatedCount}, and exact DuckDB took ${formatHeadlineRatio('until_sooner')} as long as it did.`,
      `Part of each gain comes from the layout of the shuffled copies. A run on the same copies that skips its estimates took ${formatHeadlineRatio('first_sooner_on_copies')} as long as the first snapshot and ${formatHeadlineRatio('good_sooner_on_copies')} as long as 1% error, and the last snapshot took ${formatHeadlineRatio('exact_later_on_copies')} its time.`,
      `Those figures leave out making the shuffled copies, which took ${formatTotalSeconds('shuffle_ms')}, once, and up to ${formatNumber(Math.max(...rows.map((row) => Number(row.with_shuffle_mb))), 'integer')} MB. All queries to their end took ${formatTotalSeconds('last_ms')} without that and ${formatTotalSeconds('last_with_shuffle_ms')} with it; DuckDB took ${formatTotalSeconds('duckdb_ms')}.`,
    ],
    notes: [
      "Each run has a process of its own, whose peak resident memory is given, and the methods take turns. Times run from the parsed query and an open database, and every last snapshot was checked against DuckDB's answer to the unoptimized plan. DuckDB reads the dataset's Parquet files. The progressive run reads its shuffled copies of them, which are DuckDB files laid out for these queries: ordered by the columns that they filter most, of which some are joined in from a parent table. They are made afresh, in one more run of the first query that needs them. Operators are timed in one more run.",
      `The error is the mean relative error of the exact answer's estimated cells, with 100% for one that a snapshot lacks. The error of the rows shown is Wake's measure, which leaves such cells out. All runs take the same sample. Sampling is DuckDB's ${SAMPLE_PERCENT}% system sample of the largest table, with sums and counts scaled up.`,
    ],
    figures: [
      ...createErrorFigures(
        'progressive-error',
        'Mean error, and mean half-width of the 95% intervals, over time. The exact answer is not drawn.',
        'Milliseconds',
        queries.flatMap(({ id, progressive: { points } }) =>
          points.slice(0, -1).flatMap(({ ms: x, error, halfWidth }) => [
            { panel: id, series: 'Error', x, y: error },
            { panel: id, series: 'Half-width', x, y: halfWidth },
          ]),
        ),
      ),
      createOperatorFigure(queries),
    ],
    tables: [...createTimeTables(rows), createSamplingTable(queries), ...createBreakdownTables(queries)],
    headlines,
  };
}

function createSpeedRow({ id, exact, copies, progressive, cold }: QuerySpeed): Row {
  const { points } = progressive;
  const { first, good, matchedMs, stop } = findMilestones(points);
  const getColdRunMs = (point: AccuracyPoint): number => cold.snapshotMs[points.indexOf(point)];
  return {
    query: id,
    duckdb_ms: exact.ms,
    copies_ms: copies.ms,
    first_ms: first.ms,
    good_ms: good?.ms ?? null,
    good_progress: good?.progress,
    matched_ms: matchedMs,
    until_ms: stop?.ms ?? null,
    until_progress: stop?.progress,
    last_ms: progressive.ms,
    shuffle_ms: cold.shuffleMs,
    first_with_shuffle_ms: getColdRunMs(first),
    good_with_shuffle_ms: good && getColdRunMs(good),
    last_with_shuffle_ms: getColdRunMs(points.at(-1) as AccuracyPoint),
    duckdb_mb: exact.peakBytes / MEGABYTE,
    progressive_mb: progressive.peakBytes / MEGABYTE,
    with_shuffle_mb: cold.peakBytes / MEGABYTE,
    first_sooner: exact.ms / first.ms,
    good_sooner: good && exact.ms / good.ms,
    matched_sooner: matchedMs && exact.ms / matchedMs,
    until_sooner: stop && exact.ms / stop.ms,
    exact_later: progressive.ms / exact.ms,
    memory_ratio: progressive.peakBytes / exact.peakBytes,
    first_sooner_on_copies: copies.ms / first.ms,
    good_sooner_on_copies: good && copies.ms / good.ms,
    exact_later_on_copies: progressive.ms / copies.ms,
  };
}

function createTimeTables(rows: readonly Row[]): Table[] {
  return [
    {
      name: 'progressive-times',
      caption: 'Time to the first row, to an error under 1% and to the exact answer, beside exact DuckDB.',
      columns: [
        { name: 'query' },
        createMsColumn('duckdb_ms', 'DuckDB'),
        createMsColumn('copies_ms', 'Copies without estimates'),
        createMsColumn('first_ms', 'First'),
        createMsColumn('good_ms', 'Under 1%'),
        createMsColumn('last_ms', 'Exact'),
        createMsColumn('shuffle_ms', 'Making copies'),
        createMsColumn('first_with_shuffle_ms', 'First with making'),
        createMsColumn('last_with_shuffle_ms', 'Exact with making', true),
        { name: 'duckdb_mb', title: 'DuckDB (MB)', format: 'integer' },
        { name: 'progressive_mb', title: 'Progressive (MB)', format: 'integer' },
        { name: 'with_shuffle_mb', title: 'With making (MB)', format: 'integer' },
        ...RATIO_COLUMN_NAMES.map((name): TableColumn => ({ name, format: 'ratio', csvOnly: true })),
      ],
      rows,
    },
    {
      name: 'progressive-one-percent',
      caption: 'Time to 1% error by three measures, for the queries with estimates.',
      columns: [
        { name: 'query' },
        createMsColumn('duckdb_ms', 'DuckDB'),
        createMsColumn('matched_ms', 'Rows shown are under 1%'),
        createMsColumn('good_ms', 'Error stays under 1%'),
        { name: 'good_progress', title: 'Read by then', format: 'percent' },
        createMsColumn('good_with_shuffle_ms', 'With making copies'),
        createMsColumn('until_ms', '--until 1% stops'),
        { name: 'until_progress', title: 'Read at the stop', format: 'percent' },
      ],
      rows: rows.filter((row) => row.good_ms !== null),
    },
  ];
}

function createSamplingTable(queries: SpeedData['queries']): Table {
  return {
    name: 'progressive-sampling',
    caption: "DuckDB's own sampling, with the progressive error at the same time.",
    columns: [
      { name: 'query' },
      createMsColumn('sampling_ms', 'Sampling'),
      { name: 'sampling_mb', title: 'Sampling (MB)', format: 'integer' },
      { name: 'sampling_error', title: 'Its error', format: 'percent' },
      { name: 'progressive_error', title: 'Progressive error by then', format: 'percent' },
    ],
    rows: queries.map(({ id, sampling, progressive }) => ({
      query: id,
      sampling_ms: sampling.ms,
      sampling_mb: sampling.peakBytes / MEGABYTE,
      sampling_error: sampling.error,
      progressive_error: progressive.points.findLast((point) => point.ms <= sampling.ms)?.error,
    })),
  };
}
