import stringWidth from 'string-width';

/** A longer cell is printed in full, and the other rows are not padded to it. */
const MAX_COLUMN_WIDTH = 120;
/** Matches all but Latin, Greek and Cyrillic, in short runs, because `stringWidth` takes quadratic time. */
const MAY_BE_WIDE = /[^ -~\u00c0-\u024f\u0391-\u0482]{1,200}/gu;

export interface TextColumn {
  readonly title: string;
  readonly alignRight?: boolean;
}

/** Control characters are shown as escapes, so that data cannot move the cursor or break a line. */
export function escapeControlCharacters(text: string): string {
  return text.replace(
    /\p{Cc}/gu,
    (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

/** The width of `text` in terminal columns. `stringWidth` takes microseconds per character, so it gets few. */
export function getDisplayWidth(text: string): number {
  let width = text.length;
  for (const run of text.match(MAY_BE_WIDE) ?? []) width += stringWidth(run) - run.length;
  return width;
}

export function formatTextTable(
  columns: readonly TextColumn[],
  rows: readonly (readonly string[])[],
): string {
  const lines = [columns.map(({ title }) => title), ...rows].map((cells) =>
    cells.map(escapeControlCharacters),
  );
  const cellWidths = lines.map((cells) => cells.map(getDisplayWidth));
  const widths = columns.map((_, index) =>
    cellWidths.reduce((maxWidth, line) => Math.max(maxWidth, Math.min(MAX_COLUMN_WIDTH, line[index])), 0),
  );
  const paddedLines = lines.map((cells, line) =>
    cells.map((cell, index) => {
      const padding = ' '.repeat(Math.max(0, widths[index] - cellWidths[line][index]));
      return columns[index].alignRight ? padding + cell : cell + padding;
    }),
  );
  const separatorLine = widths.map((width) => '-'.repeat(width));
  return paddedLines
    .toSpliced(1, 0, separatorLine)
    .map((cells) => `${cells.join('  ').trimEnd()}\n`)
    .join('');
}
