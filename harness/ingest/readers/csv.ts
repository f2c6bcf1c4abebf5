import { basename } from 'node:path';
import { getBatchRows } from '../../common/batch.ts';
import { InputError } from '../../common/errors.ts';
import { formatCountWithNoun } from '../../common/format-count.ts';
import { quoteString } from '../../common/sql-text.ts';
import type { DelimitedFile, SourceColumn } from '../dataset-definition.ts';
import { type CsvLayout, MAX_TITLE_LINES, resolveLayout } from './csv-layout.ts';
import { checkFirstRow } from './first-row.ts';
import { normalizeFile } from './normalized-copy.ts';
import { checkColumnCount, getDialect, hasHeader, type Part, type PartContext } from './part.ts';
import { createCellSplitter, MAX_LINE_BYTES, readRecords, type TextRecord } from './records.ts';
import { formatFileLiteral, formatStringList } from './scan-sql.ts';

const SAMPLE_ROWS = 100;

/**
 * DuckDB detects the delimiter and parses the cells. Its other auto-detection can lose data (it skips rows above a
 * ragged one, and treats `#` as a comment), so the read is strict, with RFC 4180 quoting. Returns undefined for an
 * empty file. Without `scratchDirectory`, the file is generator output, and is not normalized or checked.
 */
export async function readCsvPart(
  file: string,
  initialContext: PartContext,
  scratchDirectory?: string,
): Promise<{ part: Part; source: DelimitedFile } | undefined> {
  const { path, context } = scratchDirectory
    ? await normalizeFile(file, scratchDirectory, initialContext)
    : { path: file, context: initialContext };
  const { options, names } = context;
  const sample = await readSample(path, context);
  if (sample.every(({ text }) => text.trim() === '')) return undefined;
  const detectedDelimiter = options.delimiter ?? (await detectDelimiter(path, sample, context));
  const layout = resolveLayout(sample, detectedDelimiter, file, context);
  const { delimiter, skip, rows } = layout;
  const { line } = rows[0];
  const newlineOption = context.endsInLineFeeds ? ", new_line = '\\n'" : '';
  const dialect = `delim = ${quoteString(delimiter)}, ${formatQuoting(context)}, auto_detect = false, header = false${newlineOption}`;
  checkColumnCount(rows[0].cells.length, file);
  const cells = await readFirstRow(path, `${dialect}, skip = ${skip}`, layout, context);
  if (scratchDirectory) checkFirstRow(layout, file, context);
  if (options.skip === undefined && sample.slice(0, skip).some(({ text }) => text.trim() !== ''))
    context.note(`${basename(file)}: took line ${line} as the header, and the lines above it as a title`);

  const columns =
    hasHeader(context) && !options.columnNames
      ? createHeaderColumns(context.allowsDuplicateNames ? suffixDuplicateNames(cells) : cells, file, line)
      : createNamedColumns(cells, names, file, line, context);
  const hasSpacedDelimiters =
    options.delimiter === undefined &&
    cells.length > 1 &&
    cells.slice(1).every((cell) => cell.startsWith(' '));
  // `writeRows` applies `nullValues`, but only the reader can tell a quoted marker from an unquoted one.
  const nullValues = options.keepEmptyStrings ? (options.nullValues ?? []) : [];
  const parameters = [
    dialect,
    `skip = ${skip + Number(hasHeader(context))}`,
    formatTextColumns(columns.length),
    `nullstr = ${formatStringList(['', ...nullValues])}`,
    `allow_quoted_nulls = ${!options.keepEmptyStrings}`,
    `max_line_size = ${MAX_LINE_BYTES}, buffer_size = ${4 * MAX_LINE_BYTES}, hive_partitioning = false`,
    ...(options.padShortRows ? ['null_padding = true, parallel = false'] : []),
  ];
  return {
    part: {
      reader: 'read_csv',
      parameters: parameters.join(', '),
      columns: hasSpacedDelimiters ? columns.map(trimLeadingSpaces) : columns,
      delimiter,
    },
    source: {
      file,
      path,
      dialect: { ...getDialect(context), delimiter },
      columnNames: columns.map(({ name }) => name),
      skip,
      firstLine: line,
      hasHeader: hasHeader(context),
    },
  };
}

function trimLeadingSpaces(column: SourceColumn): SourceColumn {
  return { ...column, sql: `nullif(ltrim(${column.sql}, ' '), '')` };
}

function formatQuoting(context: PartContext): string {
  const { quote, escape: escaper, comment } = getDialect(context);
  return Object.entries({ quote, escape: escaper, comment, encoding: context.options.encoding ?? 'utf-8' })
    .map(([name, value]) => `${name} = ${quoteString(value)}`)
    .join(', ');
}

function formatTextColumns(count: number): string {
  return `columns = {${Array.from({ length: count }, (_, index) => `c${index}: 'VARCHAR'`).join(', ')}}`;
}

/** The first records without comments, which DuckDB does not count among the lines that it skips. */
async function readSample(path: string, context: PartContext): Promise<TextRecord[]> {
  const { skip = 0, delimiter } = context.options;
  const sample: TextRecord[] = [];
  let [recordCount, nonEmptyCount] = [0, 0];
  for await (const records of readRecords(path, getDialect(context, delimiter))) {
    for (const record of records) {
      if (record.isComment) continue;
      sample.push(record);
      if (++recordCount > skip && record.text.trim() !== '') nonEmptyCount++;
      if (nonEmptyCount === MAX_TITLE_LINES + SAMPLE_ROWS) return sample;
    }
  }
  return sample;
}

/**
 * Returns the format's default delimiter if the sample has it. Otherwise runs `sniff_csv` strictly, then ignoring
 * malformed rows, then allowing title lines.
 */
async function detectDelimiter(
  path: string,
  sample: readonly TextRecord[],
  context: PartContext,
): Promise<string> {
  const { skip = 0 } = context.options;
  const lines = sample.slice(skip).flatMap(({ text }) => (text.trim() === '' ? [] : [text]));
  const formatDelimiter = { tsv: '\t', tbl: '|' }[context.format as string];
  if (formatDelimiter && (!hasHeader(context) || lines.some((line) => line.includes(formatDelimiter))))
    return formatDelimiter;
  // DuckDB prefers the comma, also where it is the decimal separator of every row.
  for (const delimiter of ['\t', ';']) {
    const splitCells = createCellSplitter({ ...getDialect(context), delimiter });
    const widths = new Set(lines.map((line) => splitCells(line).length));
    const hasOnlyDecimalCommas = lines.slice(1).every((line) => !/(?<!\d),|,(?!\d)/.test(line));
    if (widths.size === 1 && !widths.has(1) && hasOnlyDecimalCommas) return delimiter;
  }
  const skipOption = `skip = ${skip}`;
  // An explicit `skip` rules out a title.
  const mayHaveTitle = context.options.skip === undefined && hasHeader(context);
  const fallbackOptions = mayHaveTitle
    ? ['header = true', 'null_padding = true']
    : [`${skipOption}, null_padding = true`];
  for (const sniffOptions of [skipOption, `${skipOption}, ignore_errors = true`, ...fallbackOptions]) {
    const [sniffResult] = await context.session
      .records<{ delimiter: string; width: number }>(
        `SELECT Delimiter AS delimiter, len(Columns) AS width FROM sniff_csv(${formatFileLiteral(path)},
           ${formatQuoting(context)}, ${sniffOptions}, all_varchar = true, sample_size = 2048)`,
      )
      // The subsequent strict read reports the error and its line.
      .catch(() => []);
    const mayBeBelowTitle = mayHaveTitle && !formatDelimiter;
    if (sniffResult?.width > 1 && (mayBeBelowTitle || lines[0]?.includes(sniffResult.delimiter)))
      return sniffResult.delimiter;
  }
  return formatDelimiter ?? ',';
}

/** The cells of the table's first row. Every cell that the row has is text, and those beyond its end are NULL. */
async function readFirstRow(
  path: string,
  dialect: string,
  { rows, delimiter }: CsvLayout,
  { session }: PartContext,
): Promise<string[]> {
  const maxWidth = rows[0].text.split(delimiter).length;
  const width = Math.min(maxWidth, 2 * rows[0].cells.length);
  const batch = await session.fetch(
    `FROM read_csv(${formatFileLiteral(path)}, ${dialect}, ${formatTextColumns(width)}, nullstr = '\x1c', null_padding = true,
       strict_mode = false, parallel = false, hive_partitioning = false,
       max_line_size = ${MAX_LINE_BYTES}, buffer_size = ${MAX_LINE_BYTES}) LIMIT 1`,
  );
  return (getBatchRows(batch)[0]?.filter((cell) => cell !== null) ?? rows[0].cells) as string[];
}

function suffixDuplicateNames(cells: readonly string[]): string[] {
  return cells.map((cell, index) => (cells.indexOf(cell) < index ? `${cell}#2` : cell));
}

function createHeaderColumns(cells: readonly string[], file: string, line: number): SourceColumn[] {
  const columns = cells.map((cell, index) => {
    const name = cell.trim().normalize();
    return { name: name || `column${index + 1}`, sql: `c${index}`, unnamed: !name };
  });
  const duplicateColumn = columns.find(
    ({ name }, index) => columns.findIndex((other) => other.name === name) < index,
  );
  if (!duplicateColumn) return columns;
  throw new InputError('bad_file', `the header names two columns "${duplicateColumn.name}"`, {
    place: { file, line },
    suggestion:
      'Rename one, or list all names in `options.columnNames` and set `header` to true, or to false if the line is data.',
  });
}

function createNamedColumns(
  cells: readonly string[],
  names: readonly string[],
  file: string,
  line: number,
  { options }: PartContext,
): SourceColumn[] {
  const endsInDelimiter = cells.length === names.length + 1 && cells.at(-1) === '';
  const isPadded = options.padShortRows && cells.length < names.length;
  if (names.length > 0 && cells.length !== names.length && !endsInDelimiter && !isPadded) {
    const reason = `the row has ${formatCountWithNoun(cells.length, 'cell')}, and the table has ${formatCountWithNoun(names.length, 'column')} (${names.join(', ')})`;
    const suggestion = 'List all columns in `options.columnNames`, in order, or set `options.delimiter`.';
    throw new InputError('bad_file', reason, { place: { file, line }, suggestion });
  }
  return Array.from({ length: Math.max(cells.length, names.length) }, (_, index) => ({
    name: names[index] ?? `column${index + 1}`,
    sql: `c${index}`,
    unnamed: index >= names.length && index === cells.length - 1 && cells[index] === '',
  }));
}
