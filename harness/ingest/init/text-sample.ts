import { posix } from 'node:path';

/** The first lines of a text file, from which its graph format is recognized. */
export interface TextSample {
  /** Relative to the project directory, with forward slashes. */
  readonly path: string;
  readonly lines: readonly string[];
}

export const NUMERIC_CELL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

const DELIMITERS = ['\t', '|', ',', ';'];
const QUOTED_TEXT = /"[^"]*"|\{[^{}]*\}/g;

/** The delimiter that occurs most often in `line` outside quotes. */
export function findDelimiter(line: string): string | undefined {
  const counts = DELIMITERS.map((delimiter) => splitCells(line, delimiter).length);
  const maxCount = Math.max(...counts);
  return maxCount > 1 ? DELIMITERS[counts.indexOf(maxCount)] : undefined;
}

/** The cells of a sampled line, without their enclosing quotes. */
export function splitCells(line: string, delimiter: string): string[] {
  if (delimiter === 'whitespace') return line.trim().split(/[ \t]+/);
  const masked = line.replace(QUOTED_TEXT, (text) => '_'.repeat(text.length));
  let offset = 0;
  return masked.split(delimiter).map(({ length }) => {
    const cell = line.slice(offset, offset + length);
    offset += length + delimiter.length;
    return cell.trim().replace(/^"(.*)"$/, '$1');
  });
}

/** `whitespace` costs a copy of the file, so a single tab or space is preferred where every line has that. */
export function findWhitespaceDelimiter(lines: readonly string[]): string {
  const isRegular = (delimiter: string): boolean =>
    lines.every(
      (line) =>
        line
          .trim()
          .split(/[ \t]+/)
          .join(delimiter) === line,
    );
  return ['\t', ' '].find(isRegular) ?? 'whitespace';
}

export function removeCompression(path: string): string {
  return path.replace(/\.(gz|zst)$/i, '');
}

/** In lower case, without the dot and without a compression's extension. */
export function getExtension(path: string): string {
  return posix.extname(removeCompression(path)).slice(1).toLowerCase();
}

export function hasTableExtension(path: string): boolean {
  return /^[ct]sv$/.test(getExtension(path));
}

/** The file name without its extensions. */
export function getStem(path: string): string {
  const name = posix.basename(path);
  return (name.replace(/^out\.(?=.{4})/, '').replace(/(\.[A-Za-z]+)+$/, '') || 'data').normalize();
}
