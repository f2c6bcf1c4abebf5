import { createHeatmap, createIntervalChart } from '../../report/charts.ts';
import { formatNumber } from '../../report/format.ts';
import type { Figure } from '../../report/section.ts';
import { ORACLE } from '../scoring/outcomes.ts';
import { PRIMARY_BASELINE, type RankedStrategy } from './tables.ts';

export function createBaselineFigures(ranking: readonly RankedStrategy[]): Figure[] {
  const strategies = ranking.filter(({ strategy }) => strategy !== ORACLE);
  return [
    createSpeedupFigure(ranking),
    ...(strategies.length > 0 ? [createConfusionFigure(strategies)] : []),
  ];
}

function createSpeedupFigure(ranking: readonly RankedStrategy[]): Figure {
  const bars = ranking.map(({ strategy, total, estimates: { speedup } }) => ({
    name: strategy === PRIMARY_BASELINE ? `${strategy}*` : strategy,
    ...speedup,
    label: `${total.lowerBounds > 0 ? '≤' : ''}${formatNumber(speedup.value, 'ratio')}`,
    marked: strategy === PRIMARY_BASELINE,
  }));
  return {
    name: 'strategies',
    caption:
      'Speed-up in total time over the best single engine, on held-out templates, with 95% intervals, on a ' +
      'logarithmic axis. * marks the primary baseline, and ≤ a strategy that chose a plan which was stopped or failed.',
    spec: createIntervalChart({
      bars: bars.toSorted((left, right) => right.value - left.value),
      title: 'Speed-up over the best single engine (×)',
      reference: 1,
      logarithmic: true,
    }),
  };
}

function createConfusionFigure(ranking: readonly RankedStrategy[]): Figure {
  const cells = ranking.flatMap(({ strategy, total }) => {
    const counts = {
      SQL: { SQL: total.trueNegatives, GRAPH: total.falsePositives },
      GRAPH: { SQL: total.falseNegatives, GRAPH: total.truePositives },
    };
    return Object.entries(counts).flatMap(([row, countsByChoice]) =>
      Object.entries(countsByChoice).map(([column, count]) => {
        const fraction = count / (countsByChoice.SQL + countsByChoice.GRAPH);
        const value = Number.isNaN(fraction) ? null : fraction;
        const detail = `${formatNumber(count, 'number')} fragments`;
        return {
          panel: strategy,
          row,
          column,
          value,
          label: value?.toFixed(2) ?? formatNumber(value, 'score'),
          detail,
        };
      }),
    );
  });
  return {
    name: 'confusion',
    caption: 'Of the fragments that each side won, the share that each strategy sent to either side.',
    spec: createHeatmap({
      cells,
      rowTitle: 'Winner',
      columnTitle: 'Chosen',
      valueTitle: 'Share',
      domain: [0, 1],
      cellSize: 34,
      panelsInRow: 3,
    }),
  };
}
