import { sumSimple } from 'simple-statistics';
import type { TopLevelSpec } from 'vega-lite';
import type { Snapshot, Stage } from '../../../modes/progressive/snapshot.ts';
import { DESCRIPTION_ENCODING } from '../../report/charts.ts';
import { formatNumber } from '../../report/format.ts';
import type { Figure, Table, TableColumn } from '../../report/section.ts';

/** `types` matches the names of DuckDB's physical operators. */
export const OPERATORS = [
  { name: 'scan', title: 'Scan', types: /SCAN/ },
  { name: 'filter', title: 'Filter, project', types: /FILTER|PROJECTION/ },
  { name: 'join', title: 'Join', types: /JOIN|CROSS_PRODUCT/ },
  { name: 'aggregate', title: 'Aggregate', types: /GROUP_BY|AGGREGATE/ },
  { name: 'sort', title: 'Sort', types: /ORDER_BY|TOP_N/ },
  { name: 'other', title: 'Store, other', types: undefined },
  { name: 'planning', title: 'Plan SQL', types: undefined },
] as const;

/** Milliseconds, summed over the threads. */
export type OperatorTimes = Record<(typeof OPERATORS)[number]['name'], number>;

const STAGE_TITLES: Record<Exclude<Stage, 'shuffle'>, string> = {
  plan: 'Planning',
  build: 'Build sides',
  partitions: 'Partitions',
  merge: 'Merging',
  intervals: 'Intervals',
};

interface TimeBreakdown {
  readonly id: string;
  readonly operatorMs: OperatorTimes;
  readonly progressive: Pick<Snapshot, 'stageMs'>;
}

export function createMsColumn(name: string, title: string, csvOnly?: boolean): TableColumn {
  return { name, title: `${title} (ms)`, format: 'ms', csvOnly };
}

export function createBreakdownTables(queries: readonly TimeBreakdown[]): Table[] {
  return [
    {
      name: 'progressive-operators',
      caption: "A progressive run's time by operator, from DuckDB's profiler and summed over its threads.",
      columns: [{ name: 'query' }, ...OPERATORS.map(({ name, title }) => createMsColumn(name, title))],
      rows: queries.map(({ id, operatorMs }) => ({ query: id, ...operatorMs })),
    },
    {
      name: 'progressive-stages',
      caption:
        "A progressive run's elapsed time by stage. Partitions are also read during merging and intervals.",
      columns: [{ name: 'query' }, ...Object.entries(STAGE_TITLES).map((stage) => createMsColumn(...stage))],
      rows: queries.map(({ id, progressive }) => ({ query: id, ...progressive.stageMs })),
    },
  ];
}

export function createOperatorFigure(queries: readonly TimeBreakdown[]): Figure {
  const values = queries.flatMap(({ id, operatorMs }) =>
    OPERATORS.map(({ name, title }, order) => ({
      query: id,
      operator: title,
      order,
      share: operatorMs[name] / sumSimple(Object.values(operatorMs)),
      description: `${id}; ${title}: ${formatNumber(operatorMs[name], 'ms')} ms`,
    })),
  );
  const spec: TopLevelSpec = {
    width: 220,
    height: { step: 13 },
    data: { values },
    mark: 'bar',
    encoding: {
      x: {
        field: 'share',
        type: 'quantitative',
        title: "Share of DuckDB's time",
        scale: { domain: [0, 1] },
        axis: { format: '%' },
      },
      y: { field: 'query', type: 'nominal', sort: null, title: null },
      color: { field: 'operator', sort: null, legend: { orient: 'bottom', columns: 3, title: null } },
      order: { field: 'order' },
      ...DESCRIPTION_ENCODING,
    },
  };
  return { name: 'progressive-operators', caption: "A progressive run's time by operator.", spec };
}
