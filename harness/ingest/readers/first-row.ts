import { InputError } from '../../common/errors.ts';
import { getCellKind, isDataValue } from './cell-patterns.ts';
import type { CsvLayout } from './csv-layout.ts';
import { hasHeader, type PartContext } from './part.ts';

/** Words that are column names even where the data has them as values too, as in a data dictionary. */
const COMMON_NAMES =
  /^(id|key|name|title|type|kind|label|tag|class|category|status|value|word|text|field|column|table|description|source|target|from|to|parent|child|user|subject|object)s?$/i;

/** Names that mark a line as a header where its other cells could be years or codes. */
const DIMENSION_NAME =
  /^(country|region|state|city|product|item|currency|iso\d?|iata|icao|sku|(.*[ _])?(id|name|code))$/i;

/** Throws if the options are silent on the delimiter or the header, and the first rows contradict the default. */
export function checkFirstRow({ rows }: CsvLayout, file: string, context: PartContext): void {
  const { options, names } = context;
  const [first, ...rest] = rows.map(({ cells }) => cells).filter((cells) => cells.some(Boolean));
  if (!first) return;
  const location = { file, line: rows[0].line };
  const excerpt = JSON.stringify(rows[0].text.slice(0, 80));
  if (options.delimiter === undefined && names.length !== 1 && isSpaceSeparated([first, ...rest])) {
    const header = hasHeader(context) && first[0].split(/\s+/).some(isDataValue) ? ', header: false' : '';
    throw new InputError(
      'ambiguous',
      `the line ${excerpt} may be several cells with spaces as the delimiter`,
      {
        place: location,
        suggestion: `If so, set \`options: { delimiter: whitespace${header} }\`. If it is one cell, set \`options: { delimiter: ',' }\`.`,
      },
    );
  }
  if (options.header !== undefined) return;
  const isDeclaredName = (cell: string): boolean => names.includes(cell.normalize());
  const isAmbiguous = hasHeader(context)
    ? !first.some(isDeclaredName) && resemblesData(first, rest)
    : first.every(isDeclaredName);
  if (!isAmbiguous) return;
  throw new InputError('ambiguous', `the line ${excerpt} may be a row of data or the header`, {
    place: location,
    suggestion:
      'If it is data, set `options: { header: false }`, and optionally name the columns with `columnNames`. If it is the header, set `options: { header: true }`.',
  });
}

function isSpaceSeparated(rows: readonly (readonly string[])[]): boolean {
  if (rows.some((cells) => cells.length > 1)) return false;
  const tokenRows = rows.map(([cell]) => cell.split(/[ \t]+/));
  const tokenCount = tokenRows[0].length;
  const isNumber = (token: string): boolean => getCellKind(token) === 'number';
  const isNumeric = (tokens: string[]): boolean =>
    tokenCount > 2 ? isNumber(tokens[tokenCount - 1]) : tokens.every(isNumber);
  return (
    tokenCount > 1 &&
    tokenRows.every((tokens) => tokens.length === tokenCount) &&
    tokenRows.slice(tokenRows.length > 1 ? 1 : 0).every(isNumeric)
  );
}

/** Whether the numbers or dates of a first line name the columns of a pivot table, which hold something else. */
function isPivotHeader(
  values: readonly { cell: string; below: readonly string[] }[],
  hasName: boolean,
): boolean {
  const filled = values.filter(({ below: cellsBelow }) => cellsBelow.length > 0);
  if (filled.length === 0) return false;
  const isPeriodHeader = (isPeriod: (cell: string) => boolean): boolean =>
    values.every(({ cell }) => isPeriod(cell)) &&
    filled.every(({ below: cellsBelow }) => !cellsBelow.every(isPeriod));
  if (isPeriodHeader((cell) => getCellKind(cell) === 'date')) return true;
  const steps = values.slice(1).map(({ cell }, index) => Number(cell) - Number(values[index].cell));
  if (isPeriodHeader((cell) => /^(19|20)\d\d$/.test(cell))) {
    const isMonotonic = steps.every((step) => step * steps[0] > 0);
    return hasName || (isMonotonic && (steps.length > 1 || Math.abs(steps[0]) <= 10));
  }
  const isCounter = /^[01]$/.test(values[0].cell) && steps.length > 1 && steps.every((step) => step === 1);
  return (
    isCounter && filled.every(({ below: cellsBelow }) => cellsBelow.some((cell) => !/^-?\d+$/.test(cell)))
  );
}

/** The pattern of a cell, or undefined for ordinary words, which names and values have in common. */
function getCellShape(cell: string): string | undefined {
  if (/^(yes|no)$/i.test(cell)) return 'boolean';
  if (/^(?=.*\d)[\da-f]{8,}$/i.test(cell)) return 'hexadecimal';
  if (/^\S+( \S+){3,}[.!]$/.test(cell)) return 'sentence';
  return /\d/.test(cell) ? cell.replace(/\d+(\.\d+)?/g, '0') : undefined;
}

function matchesColumn(cell: string, cellsBelow: readonly string[]): boolean {
  if (isMissingValue(cell)) return cellsBelow.some(isDataValue);
  const shape = getCellShape(cell);
  return (
    !!shape &&
    cellsBelow.filter((other) => getCellShape(other) === shape).length * 2 >= Math.max(cellsBelow.length, 1)
  );
}

function isMissingValue(cell: string): boolean {
  return getCellKind(cell) === 'null' || /^(-+|\?)$/.test(cell);
}

/** Whether `cell` and three or more cells below it are upper-case codes of one length, such as NO, SE, DK and FI. */
function isCodeColumn(cell: string, cellsBelow: readonly string[]): boolean {
  return (
    cellsBelow.length > 2 &&
    [cell, ...cellsBelow].every((each) => /^[A-Z]{2,}$/.test(each) && each.length === cell.length)
  );
}

function resemblesData(first: readonly string[], rest: readonly (readonly string[])[]): boolean {
  const columns = first.map((_, index) => rest.map((cells) => cells[index]).filter(Boolean));
  const values = first.flatMap((cell, index) => (isDataValue(cell) ? [{ cell, below: columns[index] }] : []));
  const hasKnownName = first.some((cell) => COMMON_NAMES.test(cell) || DIMENSION_NAME.test(cell));
  if (values.length > 0) return !isPivotHeader(values, hasKnownName);
  const hasNameAboveValues = first.some(
    (cell, index) =>
      getCellKind(cell) === 'text' && !isMissingValue(cell) && columns[index].some(isDataValue),
  );
  if (hasNameAboveValues) return false;
  if (first.some((cell, index) => matchesColumn(cell, columns[index]))) return true;
  if (!hasKnownName && first.some((cell, index) => isCodeColumn(cell, columns[index]))) return true;
  // A line that repeats the first one is the header of a concatenated file, and no evidence of data.
  const laterCells = new Set(
    rest.filter((cells) => cells.join() !== first.join() || cells.length === 1).flat(),
  );
  const recurringCells = first.filter((cell) => cell && !COMMON_NAMES.test(cell) && laterCells.has(cell));
  return (
    recurringCells.length * 3 >= first.length &&
    !first.some((cell) => COMMON_NAMES.test(cell) && !laterCells.has(cell))
  );
}
