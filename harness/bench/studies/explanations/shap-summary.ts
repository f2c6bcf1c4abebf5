import { max, mean, min, sum } from 'simple-statistics';
import type { TopLevelSpec } from 'vega-lite';
import { formatCountWithNoun } from '../../../common/format-count.ts';
import { groupBy } from '../../../common/group-by.ts';
import type { Attribution } from '../../../router/strategies/strategy.ts';
import { DESCRIPTION_ENCODING } from '../../report/charts.ts';
import { formatNumber } from '../../report/format.ts';
import type { Figure, Table } from '../../report/section.ts';

const BIN_COUNT = 40;
const MAX_PLOTTED_FEATURES = 12;

/** Fragments on which one feature has about the same SHAP value. */
interface ShapBin {
  readonly shap: number;
  readonly count: number;
  /** The mean normalized rank (0 to 1) of the feature's value. Null if the input is not a fragment feature. */
  readonly level: number | null;
}

export interface ShapSummary {
  readonly unit: string;
  readonly fragments: number;
  /** The most important first. */
  readonly features: readonly {
    readonly name: string;
    readonly meanAbsolute: number;
    readonly share: number;
    readonly clusters: readonly ShapBin[];
  }[];
}

/** `features` and `attributions` have one entry per fragment, and must not be empty. */
export function summarizeShap(
  features: readonly Readonly<Record<string, number>>[],
  attributions: readonly Attribution[],
): ShapSummary {
  const names = [...new Set(attributions.flatMap(({ contributions }) => Object.keys(contributions)))];
  const columns = names.map((name) => attributions.map(({ contributions }) => contributions[name] ?? 0));
  const allValues = [0, ...columns.flat()];
  const binWidth = (max(allValues) - min(allValues)) / BIN_COUNT || 1;
  const weights = columns.map((column) => mean(column.map(Math.abs)));
  const summaries = names.map((name, index) => {
    const ranks =
      name in features[0]
        ? computeNormalizedRanks(features.map((featureValues) => featureValues[name]))
        : undefined;
    const bins = groupBy([...features.keys()], (row) => String(Math.round(columns[index][row] / binWidth)));
    const clusters = [...bins.values()].map((rows) => ({
      shap: mean(rows.map((row) => columns[index][row])),
      count: rows.length,
      level: ranks ? mean(rows.map((row) => ranks[row])) : null,
    }));
    return { name, meanAbsolute: weights[index], share: weights[index] / (sum(weights) || 1), clusters };
  });
  return {
    unit: attributions[0].unit,
    fragments: attributions.length,
    features: summaries.sort((left, right) => right.meanAbsolute - left.meanAbsolute),
  };
}

/** Each value's dense rank, scaled to the range 0 to 1. */
function computeNormalizedRanks(values: readonly number[]): number[] {
  const distinct = [...new Set(values)].sort((left, right) => left - right);
  const ranks = new Map(distinct.map((value, rank) => [value, rank / Math.max(distinct.length - 1, 1)]));
  return values.map((value) => ranks.get(value) as number);
}

export function createShapTable({ unit, fragments, features }: ShapSummary, strategy: string): Table {
  return {
    name: 'shap',
    caption: `The mean absolute SHAP value of each feature in ${strategy}, over all ${formatCountWithNoun(fragments, 'fragment')}, in ${unit}.`,
    columns: [
      { name: 'feature', title: 'Feature' },
      { name: 'mean_absolute_shap', title: 'Mean absolute SHAP', format: 'score' },
      { name: 'share', title: 'Share', format: 'percent' },
    ],
    rows: features.map(({ name, meanAbsolute, share }) => ({
      feature: name,
      mean_absolute_shap: meanAbsolute,
      share,
    })),
  };
}

export function createShapFigure({ unit, fragments, features }: ShapSummary, strategy: string): Figure {
  const plottedFeatures = features
    .slice(0, MAX_PLOTTED_FEATURES)
    .filter(({ meanAbsolute }) => meanAbsolute > 0);
  const values = plottedFeatures.flatMap(({ name, clusters }) =>
    clusters
      .toSorted((left, right) => right.count - left.count)
      .map(({ shap, count, level }) => ({
        name,
        shap,
        count,
        level: level ?? 0.5,
        description: `${name}; SHAP value: ${formatNumber(shap, 'score')}; ${formatCountWithNoun(count, 'fragment')}`,
      })),
  );
  const legend = { orient: 'bottom', gradientLength: 120, gradientThickness: 8, values: [0, 1] };
  const spec = {
    width: 190,
    height: { step: 17 },
    data: { values },
    mark: { type: 'circle', opacity: 0.9 },
    encoding: {
      y: {
        field: 'name',
        type: 'nominal',
        sort: null,
        title: null,
        axis: { ticks: false, grid: true, labelLimit: 160 },
      },
      x: { field: 'shap', type: 'quantitative', title: `SHAP value (${unit})`, axis: { tickCount: 5 } },
      size: { field: 'count', type: 'quantitative', scale: { type: 'sqrt', range: [4, 170] }, legend: null },
      color: {
        field: 'level',
        type: 'quantitative',
        title: "Rank of the feature's value",
        scale: { domain: [0, 1] },
        legend: { ...legend, labelExpr: "datum.value ? 'highest' : 'lowest'" },
      },
      ...DESCRIPTION_ENCODING,
    },
  };
  return {
    name: 'shap',
    caption:
      `Exact SHAP values of ${strategy} on all ${formatCountWithNoun(fragments, 'fragment')}, for its most important features. ` +
      'A dot stands for fragments with about the same SHAP value, and is larger for more of them.',
    spec: spec as TopLevelSpec,
  };
}
