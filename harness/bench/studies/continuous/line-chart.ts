import type { TopLevelSpec } from 'vega-lite';

export interface LineChartOptions {
  readonly points: readonly { series?: string; x: number; y: number }[];
  readonly xTitle: string;
  readonly yTitle: string;
  /** The x values of vertical marker lines. */
  readonly breaks?: readonly number[];
}

/** The first pattern appears solid. Its gap is 0.01 because PDF output rejects a gap of 0. */
const DASH_PATTERNS = [
  [1000, 0.01],
  [5, 2],
  [1.5, 1.5],
];

/** A line chart on zero-based linear axes. Series differ in dash pattern as well as color, for grayscale print. */
export function createLineChart({ points, xTitle, yTitle, breaks = [] }: LineChartOptions): TopLevelSpec {
  const legend = { orient: 'bottom', columns: 1, title: null, symbolType: 'stroke', labelLimit: 240 };
  const series = { field: 'series', type: 'nominal', sort: null, legend };
  const x = {
    field: 'x',
    type: 'quantitative',
    title: xTitle,
    scale: { zero: true, nice: false },
    axis: { tickCount: 6 },
  };
  const y = { field: 'y', type: 'quantitative', title: yTitle, scale: { zero: true } };
  return {
    width: 230,
    height: 150,
    layer: [
      {
        data: { values: breaks.map((breakX) => ({ x: breakX })) },
        mark: { type: 'rule', color: 'gray', aria: false },
        encoding: { x },
      },
      {
        data: { values: points },
        mark: { type: 'line', strokeWidth: 1.5 },
        encoding: {
          x,
          y,
          ...(points[0]?.series && {
            color: series,
            strokeDash: { ...series, scale: { range: DASH_PATTERNS } },
          }),
        },
      },
    ],
  } as TopLevelSpec;
}
