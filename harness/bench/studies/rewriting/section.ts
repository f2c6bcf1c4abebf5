import { geometricMean, median } from 'simple-statistics';
import { RULES, type Rule } from '../../../modes/rewriting/rules.ts';
import { getMeasuredTimes, type TimedSeries } from '../../measure/protocol.ts';
import type { RunRecord } from '../../measure/record.ts';
import { formatNumber } from '../../report/format.ts';
import type { Figure, Section, TableColumn } from '../../report/section.ts';
import { createTrendChart } from '../../report/trend-chart.ts';
import { formatTimeRatio } from '../scoring/ties.ts';

/** Timings of one rule's five queries: without rewriting, with the rule forced, and with cost-based rule selection. */
export interface RewritingCase {
  readonly rule: Rule;
  readonly rows: number;
  readonly keys: number;
  readonly off: TimedSeries;
  readonly on: TimedSeries;
  readonly byCost: TimedSeries;
  /** The rules that cost-based selection applied. */
  readonly chosen: readonly Rule[];
}

type RewriteMode = 'off' | 'on' | 'by_cost';

type RewritingRow = Pick<RewritingCase, 'rule' | 'rows' | 'keys'> &
  Record<`${RewriteMode}_ms` | 'speedup_on' | 'speedup_by_cost', number> &
  Record<`${RewriteMode}_stopped`, boolean> & { readonly chosen: string };

const COLUMNS: readonly TableColumn[] = [
  { name: 'rule', title: 'Queries for' },
  { name: 'rows', title: 'Rows', format: 'integer' },
  { name: 'keys', title: 'Keys', format: 'integer' },
  { name: 'off_ms', title: 'Off (ms)', format: 'ms', atLeast: 'off_stopped' },
  { name: 'on_ms', title: 'On (ms)', format: 'ms', atLeast: 'on_stopped' },
  { name: 'by_cost_ms', title: 'By cost (ms)', format: 'ms', atLeast: 'by_cost_stopped' },
  { name: 'speedup_on', title: 'Speed-up, on', format: 'ratio' },
  { name: 'speedup_by_cost', title: 'Speed-up, by cost', format: 'ratio' },
  { name: 'chosen', title: 'Chosen by cost' },
  ...['off', 'on', 'by_cost'].map((mode) => ({ name: `${mode}_stopped`, csvOnly: true })),
];

export function createRewritingSection(cases: readonly RewritingCase[], run: RunRecord): Section {
  const results = cases.map(createRewritingRow);
  const finishedResults = results.filter(
    (result) => !(result.off_stopped || result.on_stopped || result.by_cost_stopped),
  );
  const maxRowCount = Math.max(...results.map(({ rows }) => rows));
  const keyCounts = [...new Set(results.map(({ keys }) => keys))].sort((left, right) => left - right);
  const medianKeyCount = keyCounts[Math.floor((keyCounts.length - 1) / 2)];
  const rewrittenResults = finishedResults.filter(({ chosen }) => chosen !== 'none');
  const speedups = rewrittenResults.map((result) => result.speedup_by_cost);
  const largestTableSpeedups = RULES.flatMap((rule) => {
    const ruleResults = finishedResults.filter(
      (result) => result.rule === rule && result.rows === maxRowCount,
    );
    return ruleResults.length > 0
      ? {
          name: `rewriting.${rule.toLowerCase()}`,
          rule,
          value: geometricMean(ruleResults.map((result) => result.speedup_by_cost)),
        }
      : [];
  });
  const formatRatio = (value: number): string => formatTimeRatio(value, run.info.manifest.protocol.tieShare);
  const speedupText = largestTableSpeedups
    .map(({ rule, value }) => `${formatRatio(value)} for ${rule}`)
    .join(', ');
  return {
    title: 'Rewriting sets of queries',
    findings: [
      ...(speedupText
        ? [
            `On ${formatNumber(maxRowCount, 'integer')} rows, rewriting by cost gives five queries a speed-up of ${speedupText} (geometric means over the key counts).`,
          ]
        : []),
      `The estimates chose to rewrite in ${rewrittenResults.length} of ${finishedResults.length} finished cases` +
        (speedups.length > 0
          ? `, with speed-ups from ${formatRatio(Math.min(...speedups))} to ${formatRatio(Math.max(...speedups))}.`
          : '.'),
    ],
    notes: [
      `Each rule has five queries that share what it needs, over a synthetic table of sales in random order, on ${run.info.manifest.engines.sql}. ` +
        'Keys are the values of the common grouping for CGMRR and CGRR, of the five keys paired for CMORR, and of the inner grouping for BRR; a small table holds only some of them.',
      'Off runs the five one after another. On forces that rule alone. By cost allows all four rules, as the query command does. ' +
        'A time is the median for all five answers, warm: a set keeps its rewriting, as a query alone keeps its plan. Where the estimates choose no rule, the time by cost is that of the queries alone. Every answer of every run was compared with that of the query alone, unoptimized.',
    ],
    figures: [
      createSpeedupFigures(
        'rows',
        finishedResults.filter(({ keys }) => keys === medianKeyCount),
        `${formatNumber(medianKeyCount, 'integer')} keys`,
      ),
      createSpeedupFigures(
        'keys',
        finishedResults.filter(({ rows }) => rows === maxRowCount),
        `${formatNumber(maxRowCount, 'integer')} rows`,
      ),
    ].flat(),
    tables: [
      {
        name: 'rewriting',
        caption: 'Five queries with each rule off, on and chosen by cost.',
        columns: COLUMNS,
        rows: results,
      },
    ],
    headlines: [
      ...largestTableSpeedups.map(({ name, value }) => ({ name, value })),
      ...(speedups.length > 0 ? [{ name: 'rewriting.worst', value: Math.min(...speedups) }] : []),
    ].map((headline) => ({ ...headline, format: 'ratio' })),
  };
}

function createRewritingRow({ rule, rows, keys, off, on, byCost, chosen }: RewritingCase): RewritingRow {
  const [offMs, onMs, byCostMs] = [off, on, byCost].map((timing) =>
    timing.status === 'ok' ? median(getMeasuredTimes(timing)) : timing.samples[timing.samples.length - 1].ms,
  );
  const computeSpeedup = (timing: TimedSeries, ms: number): number =>
    timing.status === 'ok' && off.status === 'ok' ? offMs / ms : Number.NaN;
  return {
    rule,
    rows,
    keys,
    off_ms: offMs,
    on_ms: onMs,
    by_cost_ms: byCostMs,
    speedup_on: computeSpeedup(on, onMs),
    speedup_by_cost: computeSpeedup(byCost, byCostMs),
    chosen: chosen.join(' + ') || 'none',
    off_stopped: off.status !== 'ok',
    on_stopped: on.status !== 'ok',
    by_cost_stopped: byCost.status !== 'ok',
  };
}

function createSpeedupFigures(
  axis: 'rows' | 'keys',
  results: readonly RewritingRow[],
  fixedParameterText: string,
): Figure[] {
  if (results.length === 0) return [];
  const points = [
    ...results.map((result) => ({
      panel: 'The rule forced',
      series: result.rule,
      x: result[axis],
      y: result.speedup_on,
    })),
    ...results.map((result) => ({
      panel: 'Chosen by cost',
      series: result.rule,
      x: result[axis],
      y: result.speedup_by_cost,
    })),
  ];
  const spec = createTrendChart({
    points,
    xTitle: axis === 'rows' ? 'Rows' : 'Distinct keys',
    yTitle: 'Speed-up',
  });
  return [
    {
      name: `rewriting-${axis}`,
      caption: `Speed-up of five queries as the ${axis} grow, with ${fixedParameterText}. Below 1 is a loss.`,
      spec,
    },
  ];
}
