import { InputError } from '../../common/errors.ts';
import { quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import { getCellKind } from '../readers/cell-patterns.ts';
import { createCellSplitter, readRecords, type TextRecord } from '../readers/records.ts';
import { locateCell } from '../readers/row-errors.ts';
import { formatParquetScan } from '../readers/scan-sql.ts';
import type { WrittenTable } from './written-table.ts';

const MAX_CANDIDATE_CELLS = 10_000;
const MAX_FOOTER_LINES = 50;

/**
 * Throws if a quoted cell spans lines that are each a complete row. Two stray quotes are valid CSV, so the reader
 * merges the rows between them without an error.
 */
export async function checkMergedRows({
  session,
  file,
  columns,
  options,
  sources,
}: WrittenTable): Promise<void> {
  const [source] = sources;
  const textColumns = columns.filter(({ type }) => type.kind === 'string');
  if (!source?.dialect.quote || options.quote !== undefined || textColumns.length === 0) return;
  const { columnNames, dialect } = source;
  if (columnNames.length < 2) return;
  const cells = textColumns.map(({ storedName }) => quoteIdentifier(storedName));
  const hasLineBreak = cells.map((cell) => `contains(${cell}, chr(10)) OR contains(${cell}, chr(13))`);
  const candidates = await session.records<{ name: string; cell: string }>(
    `FROM (SELECT unnest([${textColumns.map(({ name }) => quoteString(name))}]) AS name, unnest([${cells}]) AS cell
           FROM ${formatParquetScan([file])} WHERE list_bool_or([${hasLineBreak}]))
     WHERE len(string_split(cell, ${quoteString(dialect.delimiter)})) - 1
       = (len(string_split_regex(cell, '[\\r\\n]+')) - 1) * ${columnNames.length - 1} AND regexp_matches(cell, '[\\r\\n]')
     LIMIT ${MAX_CANDIDATE_CELLS}`,
  );
  const isTyped = columnNames.map((name) =>
    columns.some((column) => column.name === name && column.type.kind !== 'string'),
  );
  for (const { name, cell } of candidates) {
    const columnIndex = columnNames.indexOf(name);
    const padded =
      dialect.delimiter.repeat(columnIndex) +
      cell +
      dialect.delimiter.repeat(columnNames.length - 1 - columnIndex);
    const rows = padded.split(/[\r\n]+/).map((line) => line.split(dialect.delimiter));
    if (rows.some((row) => row.length !== columnNames.length)) continue;
    // Prose can have the same number of commas by chance, but not numbers in the columns of numbers.
    const resemblesRows = isTyped.includes(true)
      ? rows.every((row) =>
          row.every((value, index) => !isTyped[index] || getCellKind(value.trim()) !== 'text'),
        )
      : !cell.includes(`${dialect.delimiter} `);
    if (!resemblesRows) continue;
    const reason = `a quote in column "${name}" opens a cell that spans ${rows.length} lines, each of which is a complete row`;
    throw new InputError('ambiguous', reason, {
      place: (await locateCell(sources, name, cell)) ?? { file: source.file },
      suggestion: `If quotes are ordinary characters, set \`options: { quote: '' }\`. If it is one cell, set \`options: { quote: '"' }\`.`,
    });
  }
}

/** Throws if a row repeats the header, as in concatenated files. Such a row makes every column text. */
export async function checkRepeatedHeader(table: WrittenTable): Promise<void> {
  const { session, file, columns, options, sources } = table;
  const [source] = sources;
  const namedColumns = columns.filter(({ name }) => source?.columnNames.includes(name));
  if (!source?.hasHeader || options.header !== undefined || namedColumns.length < 2) return;
  if (namedColumns.some(({ type }) => type.kind !== 'string')) return;
  const conditions = namedColumns
    .slice(0, 20)
    .map(
      ({ name, storedName }) => `ltrim(${quoteIdentifier(storedName)}, chr(65279)) = ${quoteString(name)}`,
    );
  const repeatedRows = await session.records(
    `SELECT 1 FROM ${formatParquetScan([file])} WHERE ${conditions.toReversed().join(' AND ')} LIMIT 1`,
  );
  if (repeatedRows.length === 0) return;
  const { name } = namedColumns[1];
  throw new InputError('ambiguous', 'the row repeats the header', {
    place: (await locateCell(sources, name, name)) ?? { file: source.file },
    suggestion:
      'Delete the line, or list the original files under `path`. If it is data, set `options: { header: true }`.',
  });
}

/** Throws if a spreadsheet's notes follow the table: sentences in the first column, below an empty row. */
export async function checkFootnotes({ options, sources }: WrittenTable): Promise<void> {
  if (options.footer !== undefined || sources.length !== 1 || sources[0].columnNames.length < 2) return;
  const [{ file, path, dialect }] = sources;
  let tail: TextRecord[] = [];
  for await (const records of readRecords(path, dialect))
    tail = [...tail, ...records].slice(-MAX_FOOTER_LINES);
  const splitCells = createCellSplitter(dialect);
  const rows = tail
    .filter(({ isComment }) => !isComment)
    .map(({ text, line }) => ({ line, cells: splitCells(text) }));
  const trailingRows = rows.slice(rows.findLastIndex(({ cells }) => cells.slice(1).some(Boolean)) + 1);
  const notes = trailingRows.filter(({ cells }) => cells[0] !== '');
  if (notes.length === 0 || notes[0] === trailingRows[0] || !/\s/.test(notes[0].cells[0])) return;
  throw new InputError(
    'ambiguous',
    `${JSON.stringify(notes[0].cells[0].slice(0, 80))} may be a note below the table`,
    {
      place: { file, line: notes[0].line },
      suggestion: `To omit it, set \`options: { footer: ${notes.length} }\`. If it is data, set \`options: { footer: 0 }\`.`,
    },
  );
}
