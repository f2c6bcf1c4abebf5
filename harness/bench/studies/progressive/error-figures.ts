import type { TopLevelSpec } from 'vega-lite';
import { createLogAxis, DESCRIPTION_ENCODING, PANEL_FACET } from '../../report/charts.ts';
import { formatNumber } from '../../report/format.ts';
import type { Figure } from '../../report/section.ts';

export interface CurvePoint {
  readonly panel: string;
  readonly series: string;
  readonly x: number;
  /** A fraction. Null and 0 cannot be plotted on a logarithmic axis, and are omitted. */
  readonly y: number | null;
}

const MAX_PANELS_PER_ROW = 4;

/** Relative errors on logarithmic axes, a small chart for each panel; no figure if there are none. */
export function createErrorFigures(
  name: string,
  caption: string,
  xTitle: string,
  points: readonly CurvePoint[],
): Figure[] {
  const panels = [...new Set(points.map(({ panel }) => panel))];
  const values = points.flatMap(({ y, ...point }) => {
    const description = `${point.series}; ${xTitle}: ${formatNumber(point.x, 'number')}; ${formatNumber(y, 'percent')}`;
    return y ? [{ ...point, y: y * 100, order: panels.indexOf(point.panel), description }] : [];
  });
  if (values.length === 0) return [];
  const series = {
    field: 'series',
    type: 'nominal',
    sort: null,
    legend: { orient: 'bottom', title: null, labelLimit: 200 },
  };
  const createAxisEncoding = (field: 'x' | 'y', title: string): object => ({
    field,
    title,
    type: 'quantitative',
    scale: { type: 'log', nice: false, padding: 6 },
    axis: { ...createLogAxis(values.map((value) => value[field])), labelOverlap: true },
  });
  const chart = {
    width: panels.length > 2 ? 125 : 220,
    height: panels.length > 2 ? 90 : 150,
    encoding: {
      x: createAxisEncoding('x', xTitle),
      y: createAxisEncoding('y', '% of the truth'),
      color: series,
    },
    layer: [
      { mark: { type: 'line', strokeWidth: 1.2, aria: false } },
      {
        mark: { type: 'point', filled: true, size: 18, opacity: 1 },
        encoding: { shape: series, ...DESCRIPTION_ENCODING },
      },
    ],
  };
  const spec = {
    data: { values },
    facet: PANEL_FACET,
    columns: MAX_PANELS_PER_ROW,
    spacing: 10,
    spec: chart,
  } as TopLevelSpec;
  return [{ name, caption, spec, wide: true }];
}
