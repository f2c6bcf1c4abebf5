import type { Config, TopLevelSpec } from 'vega-lite';
import { sanitizeText } from './format.ts';

/** Okabe and Ito's palette, which people with any common color blindness can tell apart. */
export const COLORS = {
  blue: '#0072b2',
  orange: '#e69f00',
  green: '#009e73',
  vermilion: '#d55e00',
  purple: '#cc79a7',
  sky: '#56b4e9',
  black: '#000000',
  yellow: '#f0e442',
  grey: '#999999',
} as const;

/** Arimo has the widths of Arial and Helvetica, so an SVG file is laid out right where it is not installed. */
export const FONT_FAMILY = 'Arimo, Arial, Liberation Sans, Helvetica, sans-serif';

const TEXT_STYLE = {
  labelFontSize: 10,
  titleFontSize: 11,
  titleFontWeight: 'normal',
  labelLimit: 130,
} as const;

const CONFIG: Config = {
  font: FONT_FAMILY,
  background: 'white',
  view: { stroke: null, continuousWidth: 230, continuousHeight: 160 },
  axis: { ...TEXT_STYLE, gridColor: '#e6e6e6' },
  legend: TEXT_STYLE,
  header: TEXT_STYLE,
  title: { fontSize: 11 },
  text: { fontSize: 10 },
  mark: { color: COLORS.blue },
  range: {
    category: Object.values(COLORS),
    heatmap: { scheme: 'viridis' },
    ramp: { scheme: 'viridis' },
    diverging: { scheme: 'blueorange' },
  },
};

/** Serializes a self-contained spec: any Vega-Lite viewer draws the same figure from it. */
export function serializeSpec(spec: TopLevelSpec): string {
  const themedSpec = {
    $schema: 'https://vega.github.io/schema/vega-lite/v6.json',
    ...spec,
    config: { ...CONFIG, ...spec.config },
  };
  const normalizeValue = (_: string, value: unknown): unknown => {
    if (typeof value === 'string') return sanitizeText(value);
    return typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(6)) : value;
  };
  return `${JSON.stringify(themedSpec, normalizeValue, 1)}\n`;
}
