import type { Estimate } from '../../studies/statistics/bootstrap.ts';
import type { Comparison } from './compare-runs.ts';

export function formatEstimate({ value, low, high }: Estimate, digits = 2): string {
  const [middle, from, to] = [value, low, high].map((number) => number.toFixed(digits));
  if (Number.isNaN(low)) return Number.isNaN(value) ? 'no estimate' : `${middle} [no interval]`;
  return `${middle} [${from}, ${to}]`;
}

/** Lines of cells, padded into columns. */
export function alignColumns(rows: readonly (readonly string[])[]): string[] {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column].length))) ?? [];
  return rows.map((row) =>
    `  ${row.map((cell, column) => cell.padEnd(widths[column])).join('  ')}`.trimEnd(),
  );
}

/** Formats setup differences, answers, labels and time ratios as lines. `names` are the names of the two runs. */
export function formatComparison(comparison: Comparison, names: readonly [string, string]): string[] {
  const { setup, changedData, matched, unmatched, answers, labels, ratios } = comparison;
  const settings = setup.map(({ setting, before = '(absent)', after = '(absent)' }) => [
    setting,
    before,
    after,
  ]);
  const times = ratios.map(({ subject, dataset = 'all', queries, total, typical, drift, lowerBounds }) => [
    subject,
    dataset,
    String(queries),
    formatEstimate(total),
    formatEstimate(typical),
    drift?.toFixed(2) ?? '-',
    lowerBounds > 0 ? `${lowerBounds} lower bounds` : '',
  ]);
  const percentageText = labels.total > 0 ? ` (${((100 * labels.agreeing) / labels.total).toFixed(1)}%)` : '';
  return [
    ...(setup.length > 0
      ? ['Set-up:', ...alignColumns([['', ...names], ...settings])]
      : ['The set-up is the same.']),
    `Queries: ${matched} in both runs${unmatched > 0 ? `, and ${unmatched} that differ or are in one only` : ''}.`,
    `Answers: ${answers.exact} with the same hash, ${answers.tolerance} equal but for rounding, ${answers.wrong.length} different.`,
    ...changedData.map((name) => `The data of ${name} differs, so its answers are not compared.`),
    `Labels that are not ties: ${labels.agreeing} of ${labels.total} agree${percentageText}.`,
    ...(times.length === 0
      ? []
      : [
          `Time of ${names[1]} over time of ${names[0]}, with 95% intervals:`,
          ...alignColumns([
            ['', 'dataset', 'queries', 'total', 'geometric mean', 'calibration', ''],
            ...times,
          ]),
        ]),
  ];
}
