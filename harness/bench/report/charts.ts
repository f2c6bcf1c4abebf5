import { extent } from 'simple-statistics';
import type { TopLevelSpec } from 'vega-lite';
import { formatNumber } from './format.ts';
import { COLORS } from './theme.ts';

export interface HeatmapCell {
  /** Cells of one panel form one heatmap. Panels share a color scale. */
  readonly panel?: string;
  readonly row: string;
  readonly column: string;
  /** Sets the color. Null is gray. */
  readonly value: number | null;
  /** Printed in the cell. */
  readonly label: string;
  /** For the tooltip. */
  readonly detail?: string;
}

export interface HeatmapOptions {
  /** Rows, columns and panels keep the order in which they first appear. */
  readonly cells: readonly HeatmapCell[];
  readonly rowTitle: string;
  readonly columnTitle: string;
  readonly valueTitle: string;
  /** The range of the color scale. A negative minimum selects a diverging scheme. */
  readonly domain: readonly [number, number];
  readonly cellSize?: number;
  readonly panelsInRow?: number;
}

/** Makes a mark's tooltip the `description` of its row, in which "; " starts a new line. */
export const DESCRIPTION_ENCODING = {
  tooltip: { field: 'description' },
  description: { field: 'description' },
} as const;

/** One chart for each `panel` of the rows, by their `order`. */
export const PANEL_FACET = {
  field: 'panel',
  type: 'nominal',
  title: null,
  sort: { field: 'order', op: 'min' },
  header: { labelFontSize: 11, labelFontWeight: 'bold', labelPadding: 4, labelLimit: 240 },
} as const;

const TICK_STEPS = [[1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8], [1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]];
const MAX_TICKS = 7;

/** Round ticks for a logarithmic axis over `numbers`. Vega's default draws nine grid lines per decade. */
export function createLogAxis(numbers: readonly number[]): { values: number[]; format: string } {
  const [minValue, maxValue] = extent(numbers.filter((number) => number > 0));
  const firstExponent = Math.floor(Math.log10(minValue));
  const decades = Array.from(
    { length: Math.floor(Math.log10(maxValue)) - firstExponent + 1 },
    (_, index) => 10 ** (firstExponent + index),
  );
  const candidates = TICK_STEPS.map((steps) =>
    decades
      .flatMap((decade) => steps.map((step) => step * decade))
      .filter((tick) => tick >= minValue / 1.1 && tick <= maxValue * 1.1),
  );
  return { values: candidates.find(({ length }) => length <= MAX_TICKS) ?? decades, format: ',~r' };
}

const UNSORTED_NOMINAL = { sort: null, type: 'nominal' } as const;

/** An annotated heatmap, or several. */
export function createHeatmap(options: HeatmapOptions): TopLevelSpec {
  const { cells, rowTitle, columnTitle, valueTitle, domain, cellSize = 42, panelsInRow = 2 } = options;
  const [low, high] = domain;
  const isDiverging = low < 0;
  const isDark = (value: number): boolean =>
    isDiverging ? Math.abs(value) > 0.65 * high : value - low < 0.55 * (high - low);
  const panels = [...new Set(cells.map((cell) => cell.panel))];
  const rowCount = new Set(cells.map((cell) => cell.row)).size;
  const doLabelsFit = cells.every(({ column }) => column.length * 5.5 <= cellSize + 2);
  const values = cells.map(({ detail, ...cell }) => ({
    ...cell,
    description: [
      `${rowTitle}: ${cell.row}`,
      `${columnTitle}: ${cell.column}`,
      `${valueTitle}: ${cell.label}`,
      detail,
    ]
      .filter(Boolean)
      .join('; '),
    isDark: cell.value !== null && isDark(cell.value),
    order: panels.indexOf(cell.panel),
  }));
  const axis = { domain: false, ticks: false, labelPadding: 4, labelLimit: 160 };
  const panel = {
    width: { step: cellSize },
    height: { step: cellSize * 0.8 },
    encoding: {
      x: {
        field: 'column',
        ...UNSORTED_NOMINAL,
        title: columnTitle,
        axis: { ...axis, labelAngle: doLabelsFit ? 0 : cellSize < 20 ? -90 : -40 },
      },
      y: { field: 'row', ...UNSORTED_NOMINAL, title: rowTitle, axis },
      ...DESCRIPTION_ENCODING,
    },
    layer: [
      { mark: { type: 'rect', fill: '#dddddd', stroke: 'white' } },
      {
        mark: { type: 'rect', stroke: 'white' },
        transform: [{ filter: { field: 'value', valid: true } }],
        encoding: {
          color: {
            field: 'value',
            type: 'quantitative',
            title: valueTitle,
            scale: { domain: [low, high], scheme: isDiverging ? 'blueorange' : 'viridis' },
            legend: { gradientLength: Math.max(60, rowCount * cellSize * 0.8 - 18), gradientThickness: 10 },
          },
        },
      },
      {
        mark: { type: 'text', fontSize: Math.min(11, Math.round(cellSize / 3.3)) },
        encoding: {
          text: { field: 'label' },
          color: { condition: { test: 'datum.isDark', value: 'white' }, value: 'black' },
        },
      },
    ],
  };
  const data = { values };
  if (panels[0] === undefined) return { data, ...panel } as TopLevelSpec;
  const resolve = { axis: { x: 'independent' } };
  return {
    data,
    facet: PANEL_FACET,
    columns: panelsInRow,
    spacing: 14,
    spec: panel,
    resolve,
  } as TopLevelSpec;
}

export interface Bar {
  readonly name: string;
  readonly value: number;
  readonly low: number;
  readonly high: number;
  /** Printed beside the interval. */
  readonly label: string;
  /** Drawn in a second color. */
  readonly marked?: boolean;
}

export interface IntervalOptions {
  readonly bars: readonly Bar[];
  readonly title: string;
  /** A line across the chart, such as a speed-up of 1. */
  readonly reference?: number;
  readonly logarithmic?: boolean;
}

/** A point with its interval for each name, from top to bottom. */
export function createIntervalChart({ bars, title, reference, logarithmic }: IntervalOptions): TopLevelSpec {
  const values = bars.map((bar) => ({
    ...bar,
    description: `${bar.name}; ${title}: ${bar.label}; 95% interval: ${formatNumber(bar.low, 'number')} to ${formatNumber(bar.high, 'number')}`,
  }));
  const scale = logarithmic ? ({ type: 'log', nice: false, padding: 6 } as const) : { zero: true };
  const axisValues = bars.flatMap(({ value, low, high }) => [value, low, high, reference ?? value]);
  const x = {
    type: 'quantitative',
    title,
    scale,
    axis: logarithmic ? createLogAxis(axisValues) : { tickCount: 5 },
  } as const;
  const y = {
    field: 'name',
    ...UNSORTED_NOMINAL,
    title: null,
    axis: { ticks: false, labelPadding: 5 },
  } as const;
  const color = { condition: { test: 'datum.marked', value: COLORS.vermilion }, value: COLORS.blue };
  const line = {
    data: { values: [{ reference }] },
    mark: { type: 'rule', color: 'black', strokeDash: [3, 3], aria: false },
  };
  return {
    width: 180,
    height: { step: 17 },
    data: { values },
    layer: [
      ...(reference === undefined ? [] : [{ ...line, encoding: { x: { ...x, field: 'reference' } } }]),
      {
        mark: { type: 'rule', strokeWidth: 1.5, aria: false },
        encoding: { y, x: { ...x, field: 'low' }, x2: { field: 'high' }, color },
      },
      {
        mark: { type: 'point', filled: true, size: 45, opacity: 1 },
        encoding: { y, x: { ...x, field: 'value' }, color, ...DESCRIPTION_ENCODING },
      },
      {
        mark: { type: 'text', align: 'right', x: 'width', dx: 44, aria: false },
        encoding: { y, text: { field: 'label' } },
      },
    ],
  } as TopLevelSpec;
}
