import { getErrorMessage, InputError, type Place } from '../../common/errors.ts';
import type { DelimitedFile } from '../dataset-definition.ts';
import { isDataValue } from './cell-patterns.ts';
import { createCellSplitter, escapeRegExp, readRecords, type TextRecord } from './records.ts';

/** Locates the first data row of `sources` whose cell in `column` is `value`, apart from quotes and outer spaces. */
export async function locateCell(
  sources: readonly DelimitedFile[],
  column: string,
  value: string,
): Promise<Place | undefined> {
  for (const { file, path, dialect, columnNames, firstLine, hasHeader } of sources) {
    const splitCells = createCellSplitter(dialect);
    const removeQuotes = (text = ''): string => text.replaceAll(dialect.quote, '').trim();
    const [columnIndex, expected] = [columnNames.indexOf(column), removeQuotes(value)];
    for await (const records of readRecords(path, dialect)) {
      const record = records.find(
        ({ text, line, isComment }) =>
          !isComment &&
          line >= firstLine + Number(hasHeader) &&
          removeQuotes(text).includes(expected) &&
          removeQuotes(splitCells(text)[columnIndex]) === expected,
      );
      if (record) return { file, line: record.line };
    }
  }
  return undefined;
}

/** Locates the first line of JSON `files` that has `value` under `key`. */
export async function locateJsonValue(files: readonly string[], key: string, value: string): Promise<Place> {
  const member = new RegExp(
    `${escapeRegExp(JSON.stringify(key))}\\s*:\\s*"?\\s*${escapeRegExp(value)}\\s*["},]`,
  );
  for (const file of files) {
    for await (const records of readRecords(file, { encoding: 'utf8', quote: '', escape: '', comment: '' })) {
      const record = records.find(({ text }) => member.test(`${text},`));
      if (record) return { file, line: record.line };
    }
  }
  return { file: files[0] };
}

export async function locateLastRow(sources: readonly DelimitedFile[]): Promise<Place> {
  const { file, path, dialect } = sources[sources.length - 1];
  let line: number | undefined;
  for await (const records of readRecords(path, dialect))
    line = records.findLast(({ text, isComment }) => !isComment && /\d/.test(text))?.line ?? line;
  return { file, line };
}

/**
 * Converts DuckDB's error about a malformed record into one with the physical line, and with only those options
 * that keep every row of data. Returns other errors unchanged.
 */
export async function explainRowError(error: unknown, sources: readonly DelimitedFile[]): Promise<unknown> {
  const message = getErrorMessage(error);
  const recordNumber = Number(/CSV Error on Line: (\d+)/.exec(message)?.[1]);
  const source = sources.find(({ path }) => message.includes(`file = ${path}\n`));
  const isQuoteError = /^Value with unterminated quote/m.test(message);
  if (!recordNumber || !source || !(isQuoteError || /^Expected Number of Columns/m.test(message)))
    return error;
  const match = await findRecord(source, recordNumber);
  if (!match) return error;
  const { text, line } = match.record;
  const { file, dialect, columnNames } = source;
  const createError = (reason: string, suggestion: string): InputError =>
    new InputError('bad_file', `${reason}: ${JSON.stringify(text.slice(0, 120))}`, {
      place: { file, line },
      suggestion,
      cause: error,
    });
  const disableQuotes = "set `options: { quote: '' }` if quotes are ordinary characters";
  if (isQuoteError) {
    const option = text.includes(`\\${dialect.quote}`) ? "set `options: { escape: '\\' }`" : disableQuotes;
    return createError(
      'the row has an unterminated quote, or text after a closing quote',
      `Correct it, or ${option}.`,
    );
  }
  const cells = createCellSplitter(dialect)(text);
  const isShort = cells.length < columnNames.length;
  const reason = `the row has too ${isShort ? 'few' : 'many'} cells (${cells.length}, and line ${source.firstLine} has ${columnNames.length})`;
  const marker = dialect.comment === '' && /^[#%]/.exec(text)?.[0];
  const isProse = isShort && !cells.some((cell) => cell.split(/[\s,;|]+/).every(isDataValue));
  let correction = `put quotes around each cell that contains the delimiter ${JSON.stringify(dialect.delimiter)}`;
  if (/[\r\n]/.test(text) || text.split(dialect.delimiter).length === columnNames.length)
    correction = disableQuotes;
  else if (!isShort && cells.some((cell) => cell.startsWith("'")))
    correction = 'set `options: { quote: "\'" }` if that is the quote';
  else if (columnNames.length === 1 && dialect.delimiter === ',' && !marker)
    correction = 'set `options: { delimiter: "\\t" }` if the file has one column';
  else if (marker) correction = `set \`options: { comment: '${marker}' }\` if such lines are comments`;
  else if (isProse && match.linesToEnd !== undefined && sources.length === 1)
    correction = `set \`options: { footer: ${match.linesToEnd} }\` if the table ends above it, or \`padShortRows: true\` if it is data`;
  else if (dialect.delimiter === ' ') correction = 'set `options: { delimiter: whitespace }`';
  else if (isShort)
    correction = 'set `options: { padShortRows: true }` if the missing cells are the last ones and NULL';
  return createError(reason, `Correct the row, or ${correction}.`);
}

/**
 * DuckDB numbers records, not lines. `linesToEnd` counts the non-empty records from this one on, and is undefined
 * if a complete row follows.
 */
async function findRecord(
  { path, dialect, columnNames }: DelimitedFile,
  recordNumber: number,
): Promise<{ record: TextRecord; linesToEnd?: number } | undefined> {
  const splitCells = createCellSplitter(dialect);
  let record: TextRecord | undefined;
  let [recordCount, linesToEnd] = [0, 1];
  for await (const records of readRecords(path, dialect)) {
    for (const current of records) {
      if (++recordCount === recordNumber) record = current;
      else if (record && !current.isComment) {
        const cells = splitCells(current.text);
        if (!cells.some(Boolean)) continue;
        if (cells.length >= columnNames.length || cells.some(isDataValue)) return { record };
        linesToEnd++;
      }
    }
  }
  return record && { record, linesToEnd };
}
