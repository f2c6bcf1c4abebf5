import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { getDialect, type PartContext } from './part.ts';
import {
  BYTE_ORDER_MARK,
  createQuotedCellPattern,
  type Dialect,
  escapeRegExp,
  readChunks,
  readRecords,
} from './records.ts';

const LINE_ENDINGS = [/\r\n/, /\r(?!\n)/, /(?<!\r)\n/];
/** Starts the comment lines of a copy. It is a control character, so that DuckDB truncates no cell at it. */
const COPY_COMMENT = '\x1e';

/**
 * Copies `file` below `directory` if DuckDB's reader would misread or reject it, and returns the path and context
 * to read. The copy has the same lines, with these changes:
 * - Records end in LF. DuckDB assumes the first line ending for all records, and can otherwise lose rows silently.
 * - Only whole lines are comments. DuckDB also truncates a cell at the comment character.
 * - Lines of spaces are empty, the `footer` is omitted, and a `whitespace` delimiter is a tab.
 */
export async function normalizeFile(
  file: string,
  directory: string,
  context: PartContext,
): Promise<{ path: string; context: PartContext }> {
  const { options } = context;
  // Latin-1 preserves the bytes of UTF-8, so that DuckDB still reports invalid ones.
  const encoding = options.encoding === 'utf-16' ? 'utf16le' : 'latin1';
  const isAscii = /^[\t -~]+$/.test(options.delimiter ?? '');
  const dialect: Dialect = { ...getDialect(context, isAscii ? options.delimiter : undefined), encoding };
  const isWhitespace = options.delimiter === 'whitespace';
  if (!isWhitespace && !options.footer && !(await needsCopy(file, dialect))) return { path: file, context };
  // The copy's path ends with the original's, so that `withReaderErrors` can map errors to the original.
  const path = join(directory, file.replace(/^(\w):/, '$1').replace(/\.(gz|zst)$/i, '$&.txt'));
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, normalizeRecords(file, dialect, context), encoding);
  const copyOptions = {
    ...options,
    comment: options.comment && COPY_COMMENT,
    delimiter: isWhitespace ? '\t' : options.delimiter,
  };
  return { path, context: { ...context, options: copyOptions, endsInLineFeeds: true } };
}

async function needsCopy(file: string, { encoding, comment }: Dialect): Promise<boolean> {
  const lineOfSpaces = /^ +$/m;
  const commentInsideLine =
    comment && new RegExp(`^(?!${escapeRegExp(comment)}).+${escapeRegExp(comment)}`, 'm');
  const endings = new Set<RegExp>();
  for await (const text of readChunks(file, encoding)) {
    for (const ending of text.includes('\r') ? LINE_ENDINGS : LINE_ENDINGS.slice(-1))
      if (ending.test(text)) endings.add(ending);
    // DuckDB does not see a comment or an empty line behind a byte-order mark.
    if (BYTE_ORDER_MARK.test(text) && (comment || /^\s/.test(text.replace(BYTE_ORDER_MARK, '')))) return true;
    if (endings.size > 1 || (text.includes(' ') && lineOfSpaces.test(text))) return true;
    if (commentInsideLine && text.includes(comment) && commentInsideLine.test(text)) return true;
  }
  return false;
}

async function* normalizeRecords(
  file: string,
  dialect: Dialect,
  { options: { footer = 0, keepEmptyRows } }: PartContext,
): AsyncGenerator<string> {
  const quotedCellOrGap = new RegExp(`${createQuotedCellPattern(dialect).source}|[ \\t]+`, 'g');
  const normalizeText = (text: string): string => {
    if (dialect.delimiter !== 'whitespace') return !keepEmptyRows && /^ +$/.test(text) ? '' : text;
    const trimmed = text.replace(/^[ \t]+|[ \t]+$/g, '');
    return trimmed.replace(quotedCellOrGap, (match) => (match[0] === dialect.quote ? match : '\t'));
  };
  const hasContent = (text: string): boolean => text !== COPY_COMMENT && /[^\s,;|"]/.test(text);
  // Buffers the last `footer` non-empty records, and emits them only if more records follow.
  const bufferedRecords: string[] = [];
  for await (const records of readRecords(file, dialect)) {
    for (const { text, isComment } of records)
      bufferedRecords.push(isComment ? COPY_COMMENT : normalizeText(text));
    let end = bufferedRecords.length;
    for (let count = 0; count < footer && end > 0; ) if (hasContent(bufferedRecords[--end])) count++;
    if (end > 0) yield `${bufferedRecords.splice(0, end).join('\n')}\n`;
  }
}
