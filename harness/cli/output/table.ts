import { getBatchRows } from '../../common/batch.ts';
import { formatDisplayValue } from '../../common/display-text.ts';
import { isNumeric } from '../../common/values.ts';
import { formatParameterValue } from '../../frontend/parameters/values.ts';
import type { AnswerWriter } from './answer-writer.ts';
import { print } from './print.ts';
import { splitBatches } from './split-batches.ts';
import { escapeControlCharacters, formatTextTable } from './text-table.ts';

const MAX_DISPLAYED_ROWS = 1000;
/** Rows are buffered for this long before printing, because later rows may need wider columns. */
const FLUSH_INTERVAL_MS = 250;

export const tableWriter: AnswerWriter = {
  async write({ queryId, parameters, schema, batches, elapsedMs, sharing }): Promise<void> {
    const columns = schema.map(({ name, type }) => ({ title: name, alignRight: isNumeric(type) }));
    const title = escapeControlCharacters(
      parameters ? `${queryId} ${formatParameterValue(parameters)}` : queryId,
    );
    const rows: string[][] = [];
    let rowCount = 0;
    let printedLineCount = 0;
    let printedRowCount = 0;
    const takeUnprintedLines = (): string => {
      if (printedLineCount > 0 && printedRowCount === rows.length) return '';
      printedRowCount = rows.length;
      const lines = `${title}\n${formatTextTable(columns, rows)}`.split(/(?<=\n)/);
      const text = lines.slice(printedLineCount).join('');
      printedLineCount = lines.length;
      return text;
    };
    // Errors are ignored here: the final `print` detects a closed standard output.
    const timer = setInterval(
      () => rows.length > 0 && print(takeUnprintedLines()).catch(() => {}),
      FLUSH_INTERVAL_MS,
    );
    try {
      for await (const batch of splitBatches(batches)) {
        const displayedRows =
          rowCount < MAX_DISPLAYED_ROWS ? getBatchRows(batch).slice(0, MAX_DISPLAYED_ROWS - rowCount) : [];
        for (const row of displayedRows)
          rows.push(
            row.map((value, index) =>
              value === null ? 'NULL' : formatDisplayValue(value, schema[index].type),
            ),
          );
        rowCount += batch.rowCount;
      }
    } finally {
      clearInterval(timer);
    }
    const sharingNote = sharing
      ? `, its share of ${sharing.elapsedMs.toFixed(2)} ms for ${sharing.queryIds.length} queries by ${sharing.rules.join(' and ')}`
      : '';
    const truncationNote =
      rowCount > rows.length ? `; the first ${rows.length} are shown, and --format csv prints all` : '';
    await print(
      `${takeUnprintedLines()}(${rowCount} ${rowCount === 1 ? 'row' : 'rows'} in ${elapsedMs().toFixed(2)} ms${sharingNote}${truncationNote})\n\n`,
    );
  },
};
