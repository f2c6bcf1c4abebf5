import type { TopLevelSpec } from 'vega-lite';
import { createLogAxis, DESCRIPTION_ENCODING, PANEL_FACET } from './charts.ts';
import { formatNumber } from './format.ts';

export interface TrendOptions {
  /** Points of one panel form one chart. Series and panels keep the order in which they first appear. */
  readonly points: readonly { panel?: string; series: string; x: number; y: number }[];
  readonly xTitle: string;
  readonly yTitle: string;
}

const SHAPES = ['circle', 'square', 'triangle-up', 'diamond', 'cross', 'triangle-down', 'triangle-right'];

/** Lines on logarithmic axes. Series differ in shape as well as color, for grayscale printing. */
export function createTrendChart({ points, xTitle, yTitle }: TrendOptions): TopLevelSpec {
  const panels = [...new Set(points.map(({ panel }) => panel))];
  const values = points.map((point) => ({
    ...point,
    order: panels.indexOf(point.panel),
    description: `${point.series}; ${xTitle}: ${point.x}; ${yTitle}: ${formatNumber(point.y, 'number')}`,
  }));
  const legend = { orient: 'bottom', columns: 3, title: null, columnPadding: 6 };
  const series = { field: 'series', type: 'nominal', sort: null, legend };
  const logScaleEncoding = { type: 'quantitative', scale: { type: 'log', nice: false, padding: 10 } };
  const ticks = [...new Set(points.map(({ x }) => x))].sort((left, right) => left - right);
  const chart = {
    width: 210,
    height: 150,
    encoding: {
      x: { field: 'x', ...logScaleEncoding, title: xTitle, axis: { values: ticks, format: '~g' } },
      y: { field: 'y', ...logScaleEncoding, title: yTitle, axis: createLogAxis(points.map(({ y }) => y)) },
      color: series,
    },
    layer: [
      { mark: { type: 'line', strokeWidth: 1.2, aria: false } },
      {
        mark: { type: 'point', filled: true, size: 40, opacity: 1 },
        encoding: { shape: { ...series, scale: { range: SHAPES } }, ...DESCRIPTION_ENCODING },
      },
    ],
  };
  if (panels[0] === undefined) return { data: { values }, ...chart } as TopLevelSpec;
  const resolve = { scale: { x: 'independent', y: 'independent' } };
  return { data: { values }, facet: PANEL_FACET, columns: 1, spec: chart, resolve } as TopLevelSpec;
}
