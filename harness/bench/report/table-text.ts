import { formatCsvTextCell } from '../../common/spreadsheet.ts';
import { formatTableCell, sanitizeText } from './format.ts';
import type { Cell, Table } from './section.ts';

/** Significant digits: enough for nanoseconds in a second, but few enough to hide rounding differences in sums. */
const CSV_DIGITS = 10;

export function formatCsvTable({ columns, rows }: Table): string {
  const lines = [columns.map(({ name }) => name), ...rows.map((row) => columns.map(({ name }) => row[name]))];
  return lines.map((cells) => `${cells.map(formatCsvCell).join(',')}\n`).join('');
}

function formatCsvCell(cell: Cell | undefined): string {
  if (cell === null || cell === undefined || Number.isNaN(cell)) return '';
  if (typeof cell === 'string') return formatCsvTextCell(cell);
  if (typeof cell === 'boolean' || Number.isInteger(cell)) return String(cell);
  return String(Number(cell.toPrecision(CSV_DIGITS)));
}

/** The columns of the CSV file, rounded for reading. */
export function formatMarkdownTable({ caption, columns, rows }: Table): string {
  const lines = [
    columns.map(({ name }) => escapeMarkdown(name)),
    columns.map(({ format }) => (format ? '---:' : '---')),
    ...rows.map((row) =>
      columns.map(({ name, format }) => escapeMarkdown(formatTableCell(row, { name, format }))),
    ),
  ];
  return `${lines.map((cells) => `| ${cells.join(' | ')} |\n`).join('')}\n${escapeMarkdown(caption)}\n`;
}

/** An underscore between letters is plain text, and stays readable. `:` and `.` would make links. */
export function escapeMarkdown(text: string): string {
  return sanitizeText(text).replace(
    /[\\`*[\]<>|&~$]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi,
    '\\$&',
  );
}
