import { formatDisplayValue } from '../../common/display-text.ts';
import { getDecimalScale, isNumeric } from '../../common/values.ts';
import type { Snapshot } from '../../modes/progressive/snapshot.ts';
import { print } from './print.ts';
import { tableWriter } from './table.ts';
import { escapeControlCharacters, formatTextTable, getDisplayWidth } from './text-table.ts';

const MAX_DISPLAYED_ROWS = 20;
/** Applies to an estimated double without a confidence interval. */
const ESTIMATE_SIGNIFICANT_DIGITS = 4;
const DEFAULT_TERMINAL_SIZE = { columns: 80, rows: 24 };

const formatPercent = new Intl.NumberFormat('en-US', { style: 'percent', maximumSignificantDigits: 2 })
  .format;

/** On a terminal, each estimate overwrites the previous one. The last snapshot is printed without truncation to fit. */
export async function writeLiveTable(snapshots: AsyncIterable<Snapshot>): Promise<void> {
  const { stdout } = process;
  let eraseSequence = '';
  let truncatedSnapshot: Snapshot | undefined;
  for await (const snapshot of snapshots) {
    const { queryId, batch, progress, elapsedMs } = snapshot;
    if (progress === 1) {
      await print(eraseSequence);
      return tableWriter.write({
        queryId,
        schema: batch.schema,
        batches: [batch],
        elapsedMs: () => elapsedMs,
      });
    }
    // Lines that scrolled off cannot be erased, and some terminals copy a fully erased screen to the scrollback.
    const maxLineCount = stdout.isTTY
      ? (stdout.rows || DEFAULT_TERMINAL_SIZE.rows) - 2
      : Number.POSITIVE_INFINITY;
    let displayedRowCount = Math.min(batch.rowCount, MAX_DISPLAYED_ROWS);
    while (
      displayedRowCount > 1 &&
      countTerminalLines(formatFrame(snapshot, displayedRowCount)) > maxLineCount
    )
      displayedRowCount--;
    const frame = formatFrame(snapshot, displayedRowCount);
    await print(eraseSequence + frame);
    if (stdout.isTTY) eraseSequence = `\r\x1b[${countTerminalLines(frame)}A\x1b[J`;
    truncatedSnapshot = displayedRowCount < batch.rowCount ? snapshot : undefined;
  }
  if (truncatedSnapshot)
    await print(eraseSequence + formatFrame(truncatedSnapshot, truncatedSnapshot.batch.rowCount));
}

function countTerminalLines(text: string): number {
  const width = process.stdout.columns || DEFAULT_TERMINAL_SIZE.columns;
  const lines = text.split('\n').slice(0, -1);
  return lines.reduce((total, line) => total + Math.max(1, Math.ceil(getDisplayWidth(line) / width)), 0);
}

function roundEstimate(value: number): number {
  return Math.abs(value) >= 10 ** ESTIMATE_SIGNIFICANT_DIGITS
    ? Math.round(value)
    : Number(value.toPrecision(ESTIMATE_SIGNIFICANT_DIGITS));
}

function formatFrame(snapshot: Snapshot, displayedRowCount: number): string {
  const { queryId, batch, progress, elapsedMs, intervals, estimated } = snapshot;
  const formatCell = (row: number, index: number): string => {
    const { name, type } = batch.schema[index];
    const cell = batch.vectors[index][row];
    if (cell === null) return 'NULL';
    if (!estimated.includes(name)) return formatDisplayValue(cell, type);
    const interval = intervals[row][index];
    if (!interval)
      return `~${formatDisplayValue(type.kind === 'double' ? roundEstimate(Number(cell)) : cell, type)}`;
    const value = Number(cell) / 10 ** getDecimalScale(type);
    const margin = Math.max(value - interval[0], interval[1] - value);
    // Round the margin to two significant digits, and the value to the same decimal places.
    const decimalPlaces =
      type.kind === 'integer' ? 0 : Math.min(20, Math.max(0, 1 - Math.floor(Math.log10(margin))));
    return `${value.toFixed(decimalPlaces)} ±${margin >= Math.abs(value) ? margin.toFixed(decimalPlaces) : formatPercent(margin / Math.abs(value))}`;
  };
  const table = formatTextTable(
    batch.schema.map(({ name, type }) => ({ title: name, alignRight: isNumeric(type) })),
    Array.from({ length: displayedRowCount }, (_, row) =>
      batch.schema.map((_, index) => formatCell(row, index)),
    ),
  );
  const rowCountNote =
    displayedRowCount < batch.rowCount ? `; ${displayedRowCount} of ${batch.rowCount} rows` : '';
  const legend = estimated.length > 0 ? '; ± 95% interval, ~ none' : '';
  return `${escapeControlCharacters(queryId)}\n${table}(not final: ${formatPercent(progress)} read in ${elapsedMs.toFixed(0)} ms${rowCountNote}${legend})\n\n`;
}
