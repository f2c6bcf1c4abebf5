import { max, median, min, sumSimple } from 'simple-statistics';
import { groupBy } from '../../../../common/group-by.ts';
import { createHeatmap } from '../../../report/charts.ts';
import { formatConjunctionList, formatNumber } from '../../../report/format.ts';
import type { Headline, Section, TableColumn } from '../../../report/section.ts';
import { createErrorFigures } from '../error-figures.ts';
import type { CoverageTotals } from './data.ts';

const COLUMNS: readonly TableColumn[] = [
  { name: 'intervals', format: 'integer' },
  { name: 'with_interval', title: 'Cells with one', format: 'percent' },
  { name: 'absent', title: 'In rows not in the answer', format: 'integer' },
  { name: 'coverage', format: 'percent' },
  { name: 'width_ratio', title: 'Half-width over 95th percentile of error', format: 'ratio' },
];

type CoverageSummary = Record<
  'intervals' | 'with_interval' | 'absent' | 'coverage' | 'width_ratio',
  number | null
>;

function summarizeCoverage(coverageTotals: readonly CoverageTotals[]): CoverageSummary {
  const sumField = (field: 'cells' | 'intervals' | 'covered' | 'absent'): number =>
    sumSimple(coverageTotals.map((totals) => totals[field]));
  const intervals = sumField('intervals');
  return {
    intervals,
    with_interval: intervals && intervals / sumField('cells'),
    absent: sumField('absent'),
    coverage: intervals > 0 ? sumField('covered') / intervals : null,
    width_ratio: computeMedian(coverageTotals.flatMap(({ widthRatios }) => widthRatios)),
  };
}

function computeMedian(values: readonly (number | null)[]): number | null {
  const nonNullValues = values.filter((value) => value !== null);
  return nonNullValues.length > 0 ? median(nonNullValues) : null;
}

export function createCoverageSection(coverageTotals: readonly CoverageTotals[], trials: number): Section {
  const byQuery = [
    ...groupBy(coverageTotals, ({ layout, query }) => JSON.stringify([layout, query])).values(),
  ].map((group) => ({
    layout: group[0].layout,
    query: group[0].query,
    ...summarizeCoverage(group),
  }));
  const layouts = [...groupBy(coverageTotals, ({ layout }) => layout)].map(([layout, group]) => ({
    layout,
    ...summarizeCoverage(group),
    median_coverage: computeMedian(
      byQuery.filter((row) => row.layout === layout).map(({ coverage }) => coverage),
    ),
  }));
  const createWorstLayoutHeadlines = (field: 'coverage' | 'median_coverage' | 'width_ratio'): Headline[] => {
    const values = layouts.flatMap((row) => row[field] ?? []);
    if (values.length === 0) return [];
    const name = `progressive.${field}`;
    return [
      field === 'width_ratio'
        ? { name, value: max(values), format: 'ratio' }
        : { name, value: min(values), format: 'percent' },
    ];
  };
  const formatPerLayout = (field: 'coverage' | 'width_ratio', format: 'percent' | 'ratio'): string =>
    formatConjunctionList(layouts.map((row) => `${formatNumber(row[field], format)} (${row.layout})`));
  const cells = byQuery.map(({ layout, query, coverage, intervals }) => ({
    row: query,
    column: layout,
    value: coverage && Math.max(coverage, 0.8),
    label: coverage === null ? 'none' : formatNumber(coverage, 'percent'),
    detail: `${intervals} intervals`,
  }));
  if (cells.length === 0)
    return { title: 'Coverage of the intervals', findings: ['No query has an estimate to give.'] };
  return {
    title: 'Coverage of the intervals',
    findings: [
      `Over ${trials} seeded trials a layout, the 95% intervals held the truth ${formatPerLayout('coverage', 'percent')} of the time. Their half-width was ${formatPerLayout('width_ratio', 'ratio')} the 95th percentile of the real error.`,
    ],
    notes: [
      "Each trial makes its own shuffled copies, and every interval of every snapshot counts. The snapshots of one run share their rows, so a query with few cells has little more evidence than the number of trials. A row that a limit keeps is judged against the answer without the limit, and an interval in any other row that the exact answer lacks is a miss. The width is the median over a layout's queries, columns and snapshots. The headline figures are those of the worst layout.",
    ],
    figures: [
      {
        name: 'progressive-coverage',
        caption: 'The share of 95% intervals that held the truth. "none" is a query that gave no interval.',
        spec: createHeatmap({
          cells,
          rowTitle: 'Query',
          columnTitle: 'Layout',
          valueTitle: 'Coverage',
          domain: [0.8, 1],
          cellSize: 34,
        }),
      },
      ...createErrorFigures(
        'progressive-layouts',
        'Mean error over the trials, on each layout of the data.',
        '% read',
        coverageTotals.map(({ layout, query, progress, error }) => ({
          panel: query,
          series: layout,
          x: progress * 100,
          y: error,
        })),
      ),
    ],
    tables: [
      {
        name: 'progressive-coverage',
        caption: 'Intervals by layout.',
        columns: [
          { name: 'layout' },
          ...COLUMNS,
          { name: 'median_coverage', title: "Median query's coverage", format: 'percent' },
        ],
        rows: layouts,
      },
      {
        name: 'progressive-coverage-by-query',
        caption: 'Intervals by layout and query.',
        columns: [{ name: 'layout' }, { name: 'query' }, ...COLUMNS],
        rows: byQuery,
      },
    ],
    headlines: (['coverage', 'median_coverage', 'width_ratio'] as const).flatMap(createWorstLayoutHeadlines),
  };
}
