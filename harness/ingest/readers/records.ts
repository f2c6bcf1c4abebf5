import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { InputError } from '../../common/errors.ts';
import { decompressZstd } from '../decompress-zstd.ts';

export const MAX_LINE_BYTES = 8_000_000;
const CHUNK_BYTES = 2 ** 18;
export const BYTE_ORDER_MARK = /^(\ufeff|\xef\xbb\xbf)/;

/** What determines the record boundaries of delimited text. An empty string disables a character. */
export interface Dialect {
  readonly encoding: BufferEncoding;
  readonly quote: string;
  readonly escape: string;
  readonly comment: string;
  /** Undefined until it has been detected. */
  readonly delimiter?: string;
}

/** One line, or several if a quoted cell contains line breaks. */
export interface TextRecord {
  /** Without the final line ending. */
  readonly text: string;
  /** The number of its first line, from 1. */
  readonly line: number;
  readonly isComment: boolean;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|-]/g, '\\$&');
}

/** Yields the decompressed text of `file` in chunks of whole lines. */
export async function* readChunks(file: string, encoding: BufferEncoding): AsyncGenerator<string> {
  const fileStream = createReadStream(file, { highWaterMark: CHUNK_BYTES });
  let bytes: Readable = fileStream;
  // An error reaches the loop through the last stream.
  if (/\.gz$/i.test(file)) bytes = pipeline(fileStream, createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
  if (/\.zst$/i.test(file)) bytes = Readable.from(decompressZstd(fileStream), { objectMode: false });
  let remainder = '';
  for await (const chunk of bytes.setEncoding(encoding)) {
    const text: string = remainder + chunk;
    // A final CR may be the first half of a CRLF.
    const end = text.lastIndexOf('\n') + 1 || text.slice(0, -1).lastIndexOf('\r') + 1;
    remainder = text.slice(end);
    if (end > 0) yield text.slice(0, end);
    if (remainder.length > MAX_LINE_BYTES) {
      const reason = `a line is longer than ${MAX_LINE_BYTES} bytes, which is the limit`;
      throw new InputError('too_large', reason, { place: { file } });
    }
  }
  if (remainder) yield remainder;
}

/** Matches each quoted cell. Group 1 is its content, and group 2 its closing quote, or '' if it has none. */
export function createQuotedCellPattern(dialect: Dialect): RegExp {
  if (dialect.quote === '') return /(?!)/g;
  const [quote, escaper] = [dialect.quote, dialect.escape].map(escapeRegExp);
  const separator = dialect.delimiter === 'whitespace' ? '[ \\t]' : escapeRegExp(dialect.delimiter ?? '');
  const plain = `[^${quote}${escaper}]*`;
  const escaped = quote === escaper || escaper === '' ? quote + quote : `${escaper}[^]?`;
  const cellStart = `(?<=(?:^|${separator || '[,;|\\t]'}) ?${quote})`;
  return new RegExp(`${quote}${cellStart}(${plain}(?:${escaped}${plain})*)(${quote}|$)`, 'g');
}

/** Yields the records of `file` in batches. They serve normalization and diagnostics; DuckDB parses the cells. */
export async function* readRecords(file: string, dialect: Dialect): AsyncGenerator<TextRecord[]> {
  const { quote, comment } = dialect;
  const quotedCell = createQuotedCellPattern(dialect);
  const endsInsideQuotes = (text: string): boolean => [...text.matchAll(quotedCell)].at(-1)?.[2] === '';
  let pending = '';
  let [line, firstLine] = [0, 0];
  for await (const chunk of readChunks(file, dialect.encoding)) {
    const records: TextRecord[] = [];
    const pieces = (line === 0 ? chunk.replace(BYTE_ORDER_MARK, '') : chunk).split(/(\r\n?|\n)/);
    if (pieces.at(-1) === '') pieces.pop();
    for (let index = 0; index < pieces.length; index += 2) {
      const text = pieces[index];
      const isContinued = pending !== '';
      line++;
      if (!isContinued) firstLine = line;
      const isComment = !isContinued && comment !== '' && text.replace(/^ +/, '').startsWith(comment);
      const hasQuote = !isComment && quote !== '' && text.includes(quote);
      const isOpen = hasQuote ? endsInsideQuotes(isContinued ? quote + text : text) : isContinued;
      if (isOpen && pending.length <= MAX_LINE_BYTES) pending += text + (pieces[index + 1] ?? '');
      else {
        records.push({ text: pending + text, line: firstLine, isComment });
        pending = '';
      }
    }
    yield records;
  }
  if (pending !== '') yield [{ text: pending, line: firstLine, isComment: false }];
}

/** Returns a function that splits a record into trimmed, unquoted cells. */
export function createCellSplitter(dialect: Dialect & { delimiter: string }): (text: string) => string[] {
  const quotedCell = createQuotedCellPattern(dialect);
  const { delimiter } = dialect;
  return (text) =>
    text
      .replace(quotedCell, (_, content: string) => content.replaceAll(delimiter, '\0'))
      .split(delimiter)
      .map((cell) => cell.replaceAll('\0', delimiter).trim());
}
