import { InputError } from '../../common/errors.ts';
import { getCellKind, isDataValue } from './cell-patterns.ts';
import { getDialect, hasHeader, type PartContext } from './part.ts';
import { createCellSplitter, type TextRecord } from './records.ts';

export const MAX_TITLE_LINES = 20;

/** A record from the start of a file, split into cells. */
export interface SampleRow extends TextRecord {
  readonly cells: readonly string[];
}

export interface CsvLayout {
  readonly delimiter: string;
  /** The number of records above the table, without comments. */
  readonly skip: number;
  /** The sample from the table's first row on. */
  readonly rows: readonly SampleRow[];
}

/** A row below the first one that may be the header. */
interface HeaderCandidate {
  readonly index: number;
  readonly followsEmptyRow: boolean;
  /** It has a name above a column of numbers or dates. */
  readonly isAboveValues: boolean;
}

/**
 * Finds where the table starts in `sample`. Lines are omitted only on positive evidence that they are a title;
 * if the evidence is inconclusive, it throws an error that names the option for each interpretation.
 */
export function resolveLayout(
  sample: readonly TextRecord[],
  delimiter: string,
  file: string,
  context: PartContext,
): CsvLayout {
  const { options } = context;
  const splitCells = createCellSplitter({ ...getDialect(context), delimiter });
  const allRows = sample.map((record) => ({ ...record, cells: splitCells(record.text) }));
  const isTableRow = (row: SampleRow): boolean =>
    hasHeader(context) ? countNonEmptyCells(row) > 0 : row.text.trim() !== '';
  const start = allRows.findIndex((row, index) => index >= (options.skip ?? 0) && isTableRow(row));
  if (start < 0) {
    const reason = `the file has no cell with a value after \`skip: ${options.skip ?? 0}\``;
    throw new InputError('bad_file', reason, { place: { file } });
  }
  const rows = allRows.slice(start);
  const layout = { delimiter, skip: start, rows };
  if (options.skip !== undefined) return layout;

  if (rows[0].text.startsWith('```') && sample.findLast(({ text }) => text.trim() !== '')?.text === '```') {
    throw new InputError('bad_file', 'the table is inside a Markdown code fence', {
      place: { file, line: rows[0].line },
      suggestion: `Delete both lines of the fence, or set \`options: { skip: ${start + 1}, footer: 1 }\`.`,
    });
  }
  const defaultDelimiter = context.format === 'tsv' ? '\t' : ',';
  const isExpectedDelimiter = options.delimiter !== undefined || [defaultDelimiter, '\t'].includes(delimiter);
  const candidate = hasHeader(context) ? findHeaderCandidate(rows) : undefined;
  if (candidate && isTitle(rows.slice(0, candidate.index), candidate, isExpectedDelimiter))
    return { delimiter, skip: start + candidate.index, rows: rows.slice(candidate.index) };
  checkCommentLines(rows, file, context);
  if (!hasHeader(context)) return layout;

  const [first, ...rest] = rows;
  const createError = (index: number, alternative: string): InputError =>
    new InputError('ambiguous', `the table may start on line ${first.line} or on line ${rows[index].line}`, {
      place: { file, line: first.line },
      suggestion: `If the lines above line ${rows[index].line} are a title, set \`options: { skip: ${start + index} }\`. ${alternative}`,
    });
  const firstLineSuggestion = `If line ${first.line} is the header, set \`options: { skip: ${start} }\`.`;
  const isLikelyHeader = candidate && (candidate.isAboveValues || candidate.followsEmptyRow);
  if (first.cells.length > 1) {
    const hasUnnamedColumn = rest[0]?.cells.some(
      (cell, index) => index > 0 && cell && first.cells[index] === '',
    );
    if (isLikelyHeader || (candidate?.index === 1 && hasUnnamedColumn))
      throw createError(candidate.index, firstLineSuggestion);
    return layout;
  }

  const wideRows = rest.filter(({ cells }) => cells.length > 1);
  if (wideRows.length === 0) {
    const emptyCount = rest.findIndex((row) => countNonEmptyCells(row) > 0);
    const body = rest.slice(emptyCount, rest.findLastIndex((row) => countNonEmptyCells(row) > 0) + 1);
    const isSeparated = emptyCount > 0 && body.length > 1 && body.every((row) => countNonEmptyCells(row) > 0);
    if (isSeparated && !isDataValue(body[0].cells[0])) throw createError(emptyCount + 1, firstLineSuggestion);
    return layout;
  }
  const isMostlyWide = wideRows.length * 2 > rest.length;
  if (isLikelyHeader || (isMostlyWide && (isExpectedDelimiter || /\s/.test(first.cells[0])))) {
    const unusedDelimiter = ['\t', '|', ';', '^'].find((other) =>
      sample.every(({ text }) => !text.includes(other)),
    );
    throw createError(
      candidate?.index ?? rows.indexOf(wideRows[0]),
      `If the file has one column, set \`options: { delimiter: ${JSON.stringify(unusedDelimiter ?? '\t')} }\`.`,
    );
  }
  // The detected delimiter is then part of the values of a single column.
  return isExpectedDelimiter ? layout : resolveLayout(sample, defaultDelimiter, file, context);
}

function countNonEmptyCells({ cells }: SampleRow): number {
  return cells.filter(Boolean).length;
}

function findHeaderCandidate(rows: readonly SampleRow[]): HeaderCandidate | undefined {
  for (let index = 1; index < Math.min(rows.length, MAX_TITLE_LINES + 1); index++) {
    const { cells } = rows[index];
    const nonEmptyCount = countNonEmptyCells(rows[index]);
    if (nonEmptyCount < 2 || cells.some(isDataValue) || rows[index].text === rows[0].text) continue;
    const rowsBelow = rows.slice(index + 1).filter((row) => countNonEmptyCells(row) > 0);
    if (rowsBelow.length > 0 && rowsBelow[0].cells.length !== cells.length) continue;
    const isAboveValues = cells.some((cell, column) => {
      const values = rowsBelow.map((row) => row.cells[column] ?? '');
      const textCount = values.filter((value) => getCellKind(value) === 'text').length;
      return getCellKind(cell) === 'text' && values.filter(isDataValue).length > 2 * textCount;
    });
    const followsEmptyRow = countNonEmptyCells(rows[index - 1]) === 0;
    const isWidest = rows.slice(0, index).every((row) => countNonEmptyCells(row) < nonEmptyCount);
    if (isWidest || (followsEmptyRow && isAboveValues)) return { index, followsEmptyRow, isAboveValues };
  }
  return undefined;
}

/** A title fills only the first cell of its lines. So do the rows of a single column, so more evidence is needed. */
function isTitle(
  rowsAbove: readonly SampleRow[],
  { followsEmptyRow, isAboveValues }: HeaderCandidate,
  isExpectedDelimiter: boolean,
): boolean {
  const lines = rowsAbove.filter((row) => countNonEmptyCells(row) > 0);
  if (lines.some(({ cells }) => cells.slice(1).some(Boolean) || isDataValue(cells[0]))) return false;
  const isPadded = lines[0].cells.length > 1;
  if (followsEmptyRow) return isAboveValues || isPadded || isExpectedDelimiter;
  if (lines.length === 1 && /^sep=.$/.test(lines[0].text)) return true;
  return isAboveValues && (lines.length === 1 || lines.every(({ cells }) => /\s/.test(cells[0])));
}

function checkCommentLines(rows: readonly SampleRow[], file: string, { options }: PartContext): void {
  const [first, second] = rows;
  const marker = /^[#%]/.exec(first.text)?.[0];
  if (!marker || options.comment !== undefined) return;
  const dataRow = rows.find((row) => countNonEmptyCells(row) > 0 && !row.text.startsWith(marker));
  if (!dataRow) return;
  const isProse = /^.\s/.test(first.text) && (first.cells.length === 1 || second.text.startsWith(marker));
  if (!isProse && first.cells.length === dataRow.cells.length) return;
  throw new InputError('ambiguous', `the line starts with "${marker}", and may be a comment`, {
    place: { file, line: first.line },
    suggestion: `If it is one, set \`options: { comment: '${marker}' }\`. If it is not, set \`options: { comment: '' }\`.`,
  });
}
