import { mean } from 'simple-statistics';
import { formatCountWithNoun } from '../../../common/format-count.ts';
import { trivialRule } from '../../../router/strategies/fixed-rules.ts';
import type { RunRecord } from '../../measure/record.ts';
import { createHeatmap } from '../../report/charts.ts';
import { formatNumber } from '../../report/format.ts';
import type { Figure, Headline, Section, Table } from '../../report/section.ts';
import type { QueryDecision } from '../cross-validation/decisions.ts';
import {
  computeMetrics,
  computeOutcome,
  computeOutcomes,
  computeTemplateTotals,
  estimateMetric,
} from '../scoring/outcomes.ts';
import type { Estimate } from '../statistics/bootstrap.ts';
import { addIntervalColumns, createEstimateCells, formatEstimate } from '../statistics/estimate-format.ts';

/** One cell of the heatmaps: decisions on the same queries, over all repeats. */
export interface TransferResult {
  readonly train: string;
  readonly test: string;
  readonly base: readonly QueryDecision[];
  readonly fineTuned: readonly QueryDecision[];
}

const MAX_SINGLE_COLUMN_DATASETS = 5;

interface Settings {
  readonly strategy: string;
  readonly fineTuneShare: number;
  readonly repeats: number;
}

interface ModelScore {
  readonly f1: Estimate;
  readonly regret: number;
  readonly lowerBounds: number;
}

interface TransferCell extends Pick<TransferResult, 'train' | 'test'> {
  readonly base: ModelScore;
  readonly fineTuned: ModelScore;
  readonly ruleF1: number;
  readonly labels: number;
}

export function createCrossDatasetSection(
  transfers: readonly TransferResult[],
  run: RunRecord,
  settings: Settings,
): Section {
  const title = 'Across datasets';
  if (transfers.length === 0) return { title, notes: ['No query has a confirmed answer.'] };
  const cells = transfers.map((transfer) => computeTransferCell(transfer, run, settings.repeats));
  const fineTunePercentage = `${formatNumber(settings.fineTuneShare * 100, 'number')}%`;
  const computeMeanF1 = (onDiagonal: boolean, getF1: (cell: TransferCell) => number): number => {
    const values = cells.filter(({ train, test }) => (train === test) === onDiagonal).map(getF1);
    const finiteValues = values.filter(Number.isFinite);
    return finiteValues.length > 0 ? mean(finiteValues) : Number.NaN;
  };
  const means = {
    same: computeMeanF1(true, ({ base }) => base.f1.value),
    other: computeMeanF1(false, ({ base }) => base.f1.value),
    fine_tuned: computeMeanF1(false, ({ fineTuned }) => fineTuned.f1.value),
    trivial_rule: computeMeanF1(false, ({ ruleF1 }) => ruleF1),
  };
  const [sameDatasetF1, otherDatasetF1, fineTuned, rule] = Object.values(means).map((f1) =>
    formatNumber(f1, 'score'),
  );
  const finding =
    `Trained on one dataset and tested on another, ${settings.strategy} has a mean F1 of ${otherDatasetF1}, and of ${fineTuned} once ${fineTunePercentage} ` +
    `of the target's templates are added. On its own dataset's held-out templates it has ${sameDatasetF1}. ` +
    `The rule "a traversal goes to the graph engine" has ${rule}.`;
  return {
    title,
    findings: Number.isNaN(means.other) ? [] : [finding],
    notes: [
      `For each target dataset, ${fineTunePercentage} of the templates are set aside and the rest are scored, in ${formatCountWithNoun(settings.repeats, 'seeded split')}. ` +
        'The base model is trained on the source dataset, and the fine-tuned one on that and the templates set aside. ' +
        'Both are scored on the same rows, and neither has seen a template of the same shape as the one that it is scored on, ' +
        'on the diagonal or off it. A cell is empty if that leaves nothing to train on, or if no fragment is or is called GRAPH.',
    ],
    figures: [createTransferFigure(cells, settings.strategy, fineTunePercentage)],
    tables: [createTransferTable(cells, settings.strategy)],
    headlines: Object.entries(means).map(
      ([name, value]): Headline => ({ name: `transfer.f1.${name}`, value, format: 'score' }),
    ),
  };
}

function computeTransferCell(
  { train, test, base, fineTuned }: TransferResult,
  run: RunRecord,
  repeats: number,
): TransferCell {
  const { engines, seed } = run.info.manifest;
  const [baseOutcomes, fineTunedOutcomes] = [base, fineTuned].map((decisions) =>
    computeOutcomes(run, decisions),
  );
  const [baseScore, fineTunedScore] = [baseOutcomes, fineTunedOutcomes].map((outcomes): ModelScore => {
    const { regret, lowerBounds } = computeMetrics(outcomes);
    return {
      f1: estimateMetric(computeTemplateTotals(outcomes), 'f1', seed),
      regret,
      lowerBounds: lowerBounds / repeats,
    };
  });
  const strategy = trivialRule.create(null);
  const rule = computeMetrics(
    baseOutcomes.map(({ observation }) =>
      computeOutcome(
        observation,
        { ...strategy.decide(observation.profile, engines), decisionMs: 0 },
        engines,
      ),
    ),
  );
  const labels =
    (rule.truePositives + rule.falsePositives + rule.falseNegatives + rule.trueNegatives) / repeats;
  return { train, test, base: baseScore, fineTuned: fineTunedScore, ruleF1: rule.f1, labels };
}

function createTransferFigure(
  cells: readonly TransferCell[],
  strategy: string,
  fineTunePercentage: string,
): Figure {
  const panels = { base: 'Base model', fineTuned: `With ${fineTunePercentage} of the target` } as const;
  const heatmapCells = (['base', 'fineTuned'] as const).flatMap((model) =>
    cells.map(({ train, test, [model]: { f1 } }) => {
      const value = Number.isNaN(f1.value) ? null : f1.value;
      const label = value?.toFixed(2) ?? formatNumber(value, 'score');
      return {
        panel: panels[model],
        row: train,
        column: test,
        value,
        label,
        detail: formatEstimate(f1, 'score'),
      };
    }),
  );
  return {
    name: 'cross-dataset',
    wide: cells.length > MAX_SINGLE_COLUMN_DATASETS ** 2,
    caption: `F1 of ${strategy} on held-out templates, with GRAPH positive and ties left out, before and after fine-tuning.`,
    spec: createHeatmap({
      cells: heatmapCells,
      rowTitle: 'Trained on',
      columnTitle: 'Tested on',
      valueTitle: 'F1',
      domain: [0, 1],
      cellSize: 50,
      panelsInRow: 1,
    }),
  };
}

function createTransferTable(cells: readonly TransferCell[], strategy: string): Table {
  return {
    name: 'cross-dataset',
    caption: `${strategy} across datasets, with 95% intervals. Labels are the scored fragments that are not ties, as a mean over the splits.`,
    columns: addIntervalColumns(
      [
        { name: 'train_dataset', title: 'Trained on' },
        { name: 'test_dataset', title: 'Tested on' },
        { name: 'f1_base', title: 'F1, base', format: 'score' },
        { name: 'f1_finetuned', title: 'F1, fine-tuned', format: 'score' },
        { name: 'f1_trivial_rule', title: 'F1, trivial rule', format: 'score' },
        { name: 'regret_base', title: 'Regret, base', format: 'percent', atLeast: 'lower_bounds_base' },
        {
          name: 'regret_finetuned',
          title: 'Regret, fine-tuned',
          format: 'percent',
          atLeast: 'lower_bounds_finetuned',
        },
        { name: 'labels', title: 'Labels', format: 'integer' },
        { name: 'lower_bounds_base', format: 'number', csvOnly: true },
        { name: 'lower_bounds_finetuned', format: 'number', csvOnly: true },
      ],
      ['f1_base', 'f1_finetuned'],
    ),
    rows: cells.map(({ train, test, base, fineTuned, ruleF1, labels }) => ({
      train_dataset: train,
      test_dataset: test,
      ...createEstimateCells('f1_base', base.f1),
      ...createEstimateCells('f1_finetuned', fineTuned.f1),
      f1_trivial_rule: ruleF1,
      regret_base: base.regret,
      regret_finetuned: fineTuned.regret,
      labels,
      lower_bounds_base: base.lowerBounds,
      lower_bounds_finetuned: fineTuned.lowerBounds,
    })),
  };
}
