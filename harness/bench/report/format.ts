import type { Cell, NumberFormat, Row, TableColumn } from './section.ts';

/** Placeholder for an undefined metric, such as F1 when no row is labeled or predicted GRAPH. */
const UNDEFINED_TEXT = 'n/a';

function createFormatter(options: Intl.NumberFormatOptions): (value: number) => string {
  return new Intl.NumberFormat('en-US', { signDisplay: 'negative', ...options }).format;
}

const formatInteger = createFormatter({ maximumFractionDigits: 0 });
const formatThreeSignificantDigits = createFormatter({
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});
const formatThreeDecimals = createFormatter({ minimumFractionDigits: 3, maximumFractionDigits: 3 });
const formatOneDecimal = createFormatter({ minimumFractionDigits: 1, maximumFractionDigits: 1 });

function formatMeasurement(value: number): string {
  return Math.abs(value) >= 100 ? formatInteger(value) : formatThreeSignificantDigits(value);
}

const FORMATS: Record<NumberFormat, (value: number) => string> = {
  exact: String,
  integer: formatInteger,
  number: (value) => (Number.isInteger(value) ? formatInteger(value) : formatMeasurement(value)),
  ms: formatMeasurement,
  score: formatThreeDecimals,
  percent: (value) => `${Math.abs(value) >= 1 ? formatInteger(value * 100) : formatOneDecimal(value * 100)}%`,
  ratio: (value) => `${formatMeasurement(value)}×`,
  probability: (value) => (value < 0.001 ? '<0.001' : formatThreeDecimals(value)),
};

/** The output does not depend on the locale. */
export function formatNumber(value: number | null | undefined, format: NumberFormat): string {
  return value === null || value === undefined || Number.isNaN(value)
    ? UNDEFINED_TEXT
    : FORMATS[format](value);
}

/** Such as "a, b and c". */
export function formatConjunctionList(names: readonly string[]): string {
  return new Intl.ListFormat('en-GB').format(names);
}

function formatCellValue(cell: Cell | undefined, format?: NumberFormat): string {
  if (cell === null || cell === undefined || Number.isNaN(cell)) return '';
  if (typeof cell === 'boolean') return cell ? 'yes' : 'no';
  return typeof cell === 'number' ? formatNumber(cell, format ?? 'number') : cell;
}

/** A cell as it is printed, followed by its interval if it has one. */
export function formatTableCell(row: Row, column: TableColumn): string {
  const { name, format, interval, atLeast, mark, printedLength } = column;
  const text = formatCellValue(row[name], typeof format === 'function' ? format(row) : format).slice(
    0,
    printedLength,
  );
  if (text === '') return text;
  const intervalBounds = (interval ?? [])
    .map((boundColumn) => formatTableCell(row, { name: boundColumn, format }))
    .filter(Boolean);
  const annotatedText = `${atLeast && row[atLeast] ? '≥' : ''}${text}${mark && row[mark] ? '*' : ''}`;
  return `${annotatedText}${intervalBounds.length > 0 ? ` [${intervalBounds.join(', ')}]` : ''}`;
}

/** The columns that the page and LaTeX show. Interval bounds are shown in the cell of their value. */
export function getDisplayedColumns(columns: readonly TableColumn[]): TableColumn[] {
  const intervalBounds = new Set(columns.flatMap((column) => column.interval ?? []));
  return columns.filter((column) => !column.csvOnly && !intervalBounds.has(column.name));
}

/** Control characters are illegal in XML, and would end a row in Markdown. */
export function sanitizeText(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]/gu, '\ufffd');
}
