import type { ReaderOptions } from '../../descriptor.ts';
import { isEndpointPair } from '../names.ts';
import {
  findDelimiter,
  findWhitespaceDelimiter,
  hasTableExtension,
  NUMERIC_CELL,
  splitCells,
  type TextSample,
} from '../text-sample.ts';

/** A sample as cells, for files that may have comments, blanks as the delimiter, and no header. */
export interface RowSample {
  readonly comments: readonly string[];
  readonly rows: readonly string[][];
  /** The cell count of the last row, since the first row may be malformed. */
  readonly columnCount: number;
  /** Whether this is a non-square Matrix Market matrix, which is a bipartite graph. */
  readonly isRectangular: boolean;
  readonly options: ReaderOptions;
  /** The column names from a header, or from a last comment such as `# FromNodeId ToNodeId Sign`. */
  readonly statedNames?: readonly string[];
}

/** Undefined if the file has no row, or if its first line may be a header such as `#,name` and no comment. */
export function parseRowSample({ path, lines }: TextSample): RowSample | undefined {
  const comment = findCommentCharacter(lines);
  const comments = lines.filter((line) => line[0] === comment);
  // Matrix Market gives the size of the matrix in its first row.
  const skip = /^%%MatrixMarket/i.test(lines[0] ?? '') ? 1 : undefined;
  const dataLines = lines.filter((line) => line[0] !== comment);
  const rowLines = dataLines.slice(skip);
  if (rowLines.length === 0) return undefined;
  const delimiter = findRowDelimiter(rowLines);
  const rows = rowLines.map((line) => splitCells(line, delimiter));
  const columnCount = rows[rows.length - 1].length;
  const header = hasHeader(rows, path);
  if (comments.length === 1 && delimiter === findDelimiter(comments[0])) {
    const cells = splitCells(comments[0], delimiter);
    if (cells.length === columnCount && (header || cells[0] === comment)) return undefined;
  }
  const words = comments.at(-1)?.match(/[^#%\s,;|]+/g) ?? [];
  const isColumnList = words.length === columnCount && words.every((word) => /^\p{L}\w*$/u.test(word));
  return {
    comments,
    rows: rows.slice(Number(header)),
    columnCount,
    isRectangular: skip === 1 && !/^\s*(\d+)\s+\1\s/.test(dataLines[0]),
    options: { header, delimiter, comment, skip },
    statedNames: header ? rows[0] : isColumnList ? words : undefined,
  };
}

/** Below the first line, a `#` starts a comment only among rows of numbers, as it may start a cell of text. */
function findCommentCharacter(lines: readonly string[]): string | undefined {
  if (/^[#%]/.test(lines[0] ?? '')) return lines[0][0];
  const textLines = lines.filter((line) => !/^\s*-?\d/.test(line));
  return textLines.every((line) => /^[#%]( |$)/.test(line)) ? textLines[0]?.[0] : undefined;
}

function findRowDelimiter(lines: readonly string[]): string {
  const delimiter = findDelimiter(lines[lines.length - 1]);
  if (delimiter && delimiter !== '\t') return delimiter;
  // Between tabs, a cell may be empty or hold spaces.
  const tabCounts = new Set(lines.map((line) => line.split('\t').length));
  const isTabular = delimiter && tabCounts.size === 1 && lines.some((line) => /\t\t|\t$|\S \S/.test(line));
  const isPadded = lines.every((line) => /\t\t|\t$/.test(line)) && !lines.some((line) => /\S \S/.test(line));
  return isTabular && !isPadded ? delimiter : findWhitespaceDelimiter(lines);
}

function hasHeader([first, ...rest]: readonly string[][], path: string): boolean {
  const endpoints = first.slice(0, 2);
  if (
    endpoints[0] === '' ||
    (endpoints.length === 2 && endpoints[0].length > 1 && isEndpointPair(endpoints[0], endpoints[1]))
  )
    return true;
  if (endpoints.some((cell) => NUMERIC_CELL.test(cell))) return false;
  if (rest.length > 0 && rest.every(([cell]) => NUMERIC_CELL.test(cell))) return true;
  // With text ids, a first row whose id occurs again is an edge.
  const ids = new Set(rest.flatMap((row) => row.slice(0, 2)));
  return hasTableExtension(path) && !endpoints.some((cell) => ids.has(cell));
}
