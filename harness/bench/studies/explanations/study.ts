import type { FromSchema } from 'json-schema-to-ts';
import { extractDecisionRules, type Rule } from '../../../learn/decision-tree.ts';
import { fillHeldOutHistory } from '../../../router/history.ts';
import { BUILT_IN_REGISTRY } from '../../../router/registry.ts';
import type { DecisionTreeParameters } from '../../../router/strategies/learned-dt.ts';
import type { RunRecord } from '../../measure/record.ts';
import { formatConjunctionList, formatNumber } from '../../report/format.ts';
import type { Section, Table } from '../../report/section.ts';
import {
  crossValidate,
  type QueryDecision,
  TRAINED_STRATEGY_SETTING,
  trainRunModel,
} from '../cross-validation/decisions.ts';
import { FOLDS_SETTING } from '../cross-validation/splits.ts';
import { isTiedRatio } from '../scoring/ties.ts';
import { reportProgress, type Study } from '../study.ts';
import { computeCrossoverCells, createCrossoverFigure, createCrossoverTable } from './crossover.ts';
import { createShapFigure, createShapTable, type ShapSummary, summarizeShap } from './shap-summary.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: { strategy: { ...TRAINED_STRATEGY_SETTING, default: 'learned_xgb' }, folds: FOLDS_SETTING },
} as const;

interface ExplanationsData {
  /** Null for a strategy without SHAP values. */
  readonly shap: ShapSummary | null;
  readonly rules: readonly Rule[];
  /** Cross-validated: no model was trained on the template of the query that it decides. */
  readonly decisions: readonly QueryDecision[];
}

/** Model explanations: SHAP values, the decision tree's rules, and the SQL/graph crossover map. */
export const explanationsStudy: Study<FromSchema<typeof SETTINGS>, ExplanationsData> = {
  settings: SETTINGS,

  async collect(context, { strategy, folds }): Promise<ExplanationsData> {
    const { run } = context;
    await reportProgress(context, 'computing SHAP values');
    const shap = computeShapSummary(run, strategy);
    const { tree, features } = trainRunModel(run, 'learned_dt', run.observations)
      .parameters as DecisionTreeParameters;
    await reportProgress(context, 'mapping the crossovers');
    return {
      shap,
      rules: extractDecisionRules(tree, features),
      decisions: crossValidate(run, strategy, folds, 0),
    };
  },

  present({ shap, rules, decisions }, run, { strategy }): Section {
    const cells = computeCrossoverCells(run, decisions);
    const topFeature = shap?.features.find(({ meanAbsolute }) => meanAbsolute > 0);
    const { tieShare } = run.info.manifest.protocol;
    const tiedFeatures = (shap?.features ?? [])
      .filter(({ share }) => topFeature && isTiedRatio(topFeature.share / share, tieShare))
      .map(({ name, share }) => `${name} (${formatNumber(share, 'percent')})`);
    return {
      title: 'Explanations',
      findings: topFeature && [
        tiedFeatures.length > 1
          ? `${formatConjunctionList(tiedFeatures)} tie for the largest share of SHAP weight in the decisions of ${strategy}.`
          : `The feature that moves the decisions of ${strategy} most is ${topFeature.name}, with ${formatNumber(topFeature.share, 'percent')} of all SHAP weight.`,
      ],
      notes: [
        'The SHAP values and the rules describe models that were trained on all rows. They say what a model uses, not ' +
          'what makes an engine fast: features that repeat each other share their credit by chance.',
      ],
      figures: [
        ...(shap && topFeature ? [createShapFigure(shap, strategy)] : []),
        ...(cells.length > 0 ? [createCrossoverFigure(cells, run, strategy)] : []),
      ],
      tables: [
        ...(shap ? [createShapTable(shap, strategy)] : []),
        createRulesTable(rules),
        ...(cells.length > 0 ? [createCrossoverTable(cells)] : []),
      ],
    };
  },
};

function computeShapSummary(run: RunRecord, strategy: string): ShapSummary | null {
  const model = trainRunModel(run, strategy, run.observations);
  const trainedStrategy = (run.registry ?? BUILT_IN_REGISTRY).getStrategy(strategy).create(model.parameters);
  // The model's history includes these rows' times, so use held-out history features, as training does.
  const attributedFragments = fillHeldOutHistory(run.observations).flatMap(({ profile }) => {
    const attributions = trainedStrategy.attribute?.(profile, model.engines) ?? [];
    return attributions.map((attribution, index) => ({ attribution, features: profile[index].features }));
  });
  if (attributedFragments.length === 0) return null;
  return summarizeShap(
    attributedFragments.map(({ features }) => features),
    attributedFragments.map(({ attribution }) => attribution),
  );
}

function createRulesTable(rules: readonly Rule[]): Table {
  return {
    name: 'decision-rules',
    caption:
      'The tree of learned_dt as rules, the most used first. Every fragment meets exactly one, and counts by its weight in training.',
    columns: [
      { name: 'conditions', title: 'If' },
      { name: 'decision', title: 'Then' },
      { name: 'fragments', title: 'Training fragments', format: 'integer' },
      { name: 'right', title: 'Right', format: 'percent' },
    ],
    rows: rules
      .toSorted((left, right) => right.weight - left.weight)
      .map(({ conditions, probability, weight }) => ({
        conditions: conditions.join(' and ') || 'always',
        decision: probability > 0.5 ? 'GRAPH' : 'SQL',
        fragments: weight,
        right: weight > 0 ? Math.max(probability, 1 - probability) : null,
      })),
  };
}
