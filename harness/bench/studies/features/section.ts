import { formatCountWithNoun } from '../../../common/format-count.ts';
import type { Inflation } from '../../../learn/collinearity.ts';
import { FEATURES, type FeatureName } from '../../../router/profile.ts';
import type { RunRecord } from '../../measure/record.ts';
import { createHeatmap, createIntervalChart } from '../../report/charts.ts';
import { formatConjunctionList, formatNumber } from '../../report/format.ts';
import type { Figure, Section, Table } from '../../report/section.ts';
import { computeMetrics, computePairedEstimate, METRICS, type ScoreTotals } from '../scoring/outcomes.ts';
import type { Estimate } from '../statistics/bootstrap.ts';
import {
  addIntervalColumns,
  createEstimateCells,
  createHeadline,
  formatEstimate,
} from '../statistics/estimate-format.ts';

/** Cross-validated totals of a strategy trained without the `removed` features. */
export interface Ablation {
  readonly kind: 'none' | 'suggested' | 'group' | 'feature';
  readonly name: string;
  readonly removed: readonly FeatureName[];
  readonly templates: readonly ScoreTotals[];
}

export interface FeatureAnalysis {
  readonly fragments: number;
  /** In the order of FEATURES, as is `inflation`. Null where a feature is constant. */
  readonly correlation: readonly (readonly (number | null)[])[];
  readonly inflation: readonly Inflation[];
  readonly removals: readonly FeatureName[];
  /** The first removes nothing. Empty if there are too few templates to cross-validate. */
  readonly ablations: readonly Ablation[];
}

interface AblationEffect extends Ablation {
  readonly f1Change: Estimate;
  readonly regretChange: Estimate;
}

export function createFeaturesSection(
  analysis: FeatureAnalysis,
  run: RunRecord,
  { strategy, maxInflation }: { readonly strategy: string; readonly maxInflation: number },
): Section {
  const { fragments, ablations, removals } = analysis;
  const title = 'Features';
  if (fragments === 0) return { title, notes: ['No fragment was measured.'] };
  const effects = ablations.map((ablation): AblationEffect => {
    const estimateChange = (metric: (totals: ScoreTotals) => number): Estimate =>
      computePairedEstimate(
        [ablation.templates, ablations[0].templates],
        (ablatedTotals, fullTotals) => metric(ablatedTotals) - metric(fullTotals),
        run.info.manifest.seed,
      );
    return {
      ...ablation,
      f1Change: estimateChange(METRICS.f1),
      regretChange: estimateChange(METRICS.regret),
    };
  });
  const suggestedEffect = effects.find(({ kind }) => kind === 'suggested');
  const reductionText = `Removing ${removals.length} of the ${FEATURES.length} features leaves no variance inflation factor above ${maxInflation}`;
  const effectText =
    suggestedEffect &&
    `, and changes the regret of ${strategy} by ${formatEstimate(suggestedEffect.regretChange, 'percent')} of the oracle's time and its F1 by ${formatEstimate(suggestedEffect.f1Change, 'score')}`;
  return {
    title,
    findings: [`${reductionText}${effectText ?? ''}.`],
    notes: [
      `Correlations and inflation factors are over ${formatCountWithNoun(fragments, 'fragment')}. A factor is 1 / (1 - R²) of the ` +
        "feature's regression on the others and an intercept. Removals are suggested one at a time, the worst first, " +
        'without looking at any label.',
      suggestedEffect
        ? `Each ablation trains ${strategy} again on the same folds, grouped by template. Features that repeat each other hide ` +
          "each other's loss, so the groups say more than single features do. The intervals are not corrected for their number."
        : 'There are too few templates to cross-validate, so nothing was ablated.',
    ],
    figures: [createCorrelationFigure(analysis), ...(suggestedEffect ? [createAblationFigure(effects)] : [])],
    tables: [
      createInflationTable(analysis),
      ...(suggestedEffect ? [createAblationTable(effects, strategy)] : []),
    ],
    headlines: [
      { name: 'features.removed', value: removals.length, format: 'integer' },
      ...(suggestedEffect
        ? [createHeadline('features.regret_change', suggestedEffect.regretChange, 'percent')]
        : []),
    ],
  };
}

function formatInflationFlag(inflation: Inflation): string {
  if (inflation.kind === 'constant') return 'constant';
  if (inflation.kind === 'collinear') {
    return `exactly collinear with ${formatConjunctionList(inflation.partners.map((partner) => FEATURES[partner]))}`;
  }
  if (inflation.factor > 10) return 'above 10';
  return inflation.factor > 5 ? 'above 5' : '';
}

function createInflationTable({ inflation, removals }: FeatureAnalysis): Table {
  return {
    name: 'feature-inflation',
    caption: 'Variance inflation factors (VIF), and the order in which features are suggested for removal.',
    columns: [
      { name: 'feature', title: 'Feature' },
      { name: 'vif', title: 'VIF', format: 'number' },
      { name: 'flag', title: 'Flag' },
      { name: 'removal', title: 'Removal', format: 'integer' },
    ],
    rows: inflation.map((featureInflation, index) => ({
      feature: FEATURES[index],
      vif: featureInflation.kind === 'finite' ? featureInflation.factor : null,
      flag: formatInflationFlag(featureInflation),
      removal: removals.indexOf(FEATURES[index]) + 1 || null,
    })),
  };
}

function createAblationTable(effects: readonly AblationEffect[], strategy: string): Table {
  const columns = [
    { name: 'removed', title: 'Without' },
    { name: 'kind', title: 'Kind' },
    { name: 'f1', title: 'F1', format: 'score' },
    { name: 'f1_change', title: 'Change in F1', format: 'score' },
    { name: 'regret', title: 'Regret', format: 'percent', atLeast: 'lower_bounds' },
    { name: 'regret_change', title: 'Change in regret', format: 'percent' },
    { name: 'lower_bounds', format: 'number', csvOnly: true },
    { name: 'features', csvOnly: true },
  ] as const;
  return {
    name: 'feature-ablation',
    caption: `${strategy} on held-out templates without some features, with 95% intervals of the change.`,
    columns: addIntervalColumns(columns, ['f1_change', 'regret_change']),
    rows: effects.map(({ name, kind, removed, templates, f1Change, regretChange }) => {
      const { f1, regret, lowerBounds } = computeMetrics(templates);
      const changes =
        kind === 'none'
          ? {}
          : {
              ...createEstimateCells('f1_change', f1Change),
              ...createEstimateCells('regret_change', regretChange),
            };
      return {
        removed: name,
        kind,
        f1,
        regret,
        lower_bounds: lowerBounds,
        features: removed.join(' '),
        ...changes,
      };
    }),
  };
}

function createCorrelationFigure({ correlation }: FeatureAnalysis): Figure {
  const cells = correlation.flatMap((values, row) =>
    values.map((value, column) => ({
      row: FEATURES[row],
      column: FEATURES[column],
      value,
      label: '',
      detail: `r = ${formatNumber(value, 'score')}`,
    })),
  );
  return {
    name: 'feature-correlation',
    caption: "Pearson's correlation between the features. A constant feature is grey.",
    wide: true,
    spec: createHeatmap({
      cells,
      rowTitle: 'Feature',
      columnTitle: 'Feature',
      valueTitle: 'Correlation',
      domain: [-1, 1],
      cellSize: 14,
    }),
  };
}

function createAblationFigure(effects: readonly AblationEffect[]): Figure {
  const bars = effects
    .filter(({ kind }) => kind === 'group' || kind === 'suggested')
    .map(({ name, kind, regretChange: { value, low, high } }) => ({
      name,
      value: 100 * value,
      low: 100 * low,
      high: 100 * high,
      label: formatNumber(value, 'percent'),
      marked: kind === 'suggested',
    }));
  return {
    name: 'feature-ablation',
    caption:
      'How regret changes without each group of features, with 95% intervals. Above 0, the group helps.',
    spec: createIntervalChart({ bars, title: 'Change in regret (percentage points)', reference: 0 }),
  };
}
