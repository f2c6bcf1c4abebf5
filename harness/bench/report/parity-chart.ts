import { extent } from 'simple-statistics';
import type { TopLevelSpec } from 'vega-lite';
import { createLogAxis, DESCRIPTION_ENCODING } from './charts.ts';
import { formatNumber } from './format.ts';

export interface ParityOptions {
  readonly points: readonly { name: string; series: string; x: number; y: number }[];
  readonly xTitle: string;
  readonly yTitle: string;
}

/** A scatter plot of paired measurements on equal logarithmic axes, with the line y = x. */
export function createParityChart({ points, xTitle, yTitle }: ParityOptions): TopLevelSpec {
  const values = points.map(({ name, ...point }) => ({
    ...point,
    description: `${name}; ${xTitle}: ${formatNumber(point.x, 'ms')}; ${yTitle}: ${formatNumber(point.y, 'ms')}`,
  }));
  const [minValue, maxValue] = extent(points.flatMap(({ x, y }) => [x, y]));
  const domain = [minValue / 1.3, maxValue * 1.3];
  const position = {
    type: 'quantitative',
    scale: { type: 'log', domain, nice: false },
    axis: createLogAxis(domain),
  };
  const series = { field: 'series', type: 'nominal', legend: { orient: 'bottom', title: null } };
  return {
    width: 210,
    height: 210,
    encoding: {
      x: { field: 'x', ...position, title: xTitle },
      y: { field: 'y', ...position, title: yTitle },
    },
    layer: [
      {
        data: { values: domain.map((bound) => ({ x: bound, y: bound })) },
        mark: { type: 'line', color: 'black', strokeWidth: 1, strokeDash: [3, 3], aria: false },
      },
      {
        data: { values },
        mark: { type: 'point', filled: true, size: 18, opacity: 0.7 },
        encoding: { color: series, shape: series, ...DESCRIPTION_ENCODING },
      },
    ],
  } as TopLevelSpec;
}
