import { InputError, type Place } from '../../common/errors.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { isNumeric } from '../../common/values.ts';
import { isIdentifierName } from '../readers/cell-patterns.ts';
import { locateCell, locateLastRow } from '../readers/row-errors.ts';
import { formatNumberedScan } from '../readers/scan-sql.ts';
import type { WrittenColumn, WrittenTable } from './written-table.ts';

const TOTAL_WORD =
  '(sub-?)?totals?|sum|(zwischen|gesamt)?summe|(ins)?gesamt(ergebnis)?|totale|totaal|totalt|totaux|somme|summa|suma|razem|итого|всего|合计|总计|合計|합계';
const EXACT_LABEL = new RegExp(`^\\W*(grand |overall )?(${TOTAL_WORD})\\W*$`, 'iu');
export const TOTALS_LABEL = new RegExp(`(?<!\\p{L})(${TOTAL_WORD})(?!\\p{L})`, 'iu');
/** Words that label totals, but also ordinary rows. */
const WEAK_LABEL = /^\W*(all|overall|combined|world|alle|tous|todos)(?!\p{L})/iu;
const MEAN_LABEL = /^\W*(average|avg|mean)\W*$/i;
/** The relative difference that rounding may cause between a row labelled as totals and the sum. */
const ROUNDING_TOLERANCE = 0.002;
/** Labels are sought in this many rows at each end of the table, and in this many columns of each kind. */
const [BOUNDARY_ROWS, MAX_COLUMNS] = [1000, 16];

interface Row {
  readonly index: number;
  readonly lacksFirstCell: boolean;
  /** The text that may mark totals and its index in `texts`, or '' and -1. */
  readonly label: string;
  readonly labelIndex: number;
  readonly texts: readonly (string | null)[];
  readonly numbers: readonly (number | null)[];
}

/** Throws if a row holds the totals of other rows, since it would double every sum. */
export async function checkTotals(table: WrittenTable): Promise<void> {
  const { session, file, rowCount, columns, options, sources } = table;
  if (sources.length === 0 || options.keepTotals || rowCount < 2) return;
  const textColumns = columns.filter(({ type }) => type.kind === 'string').slice(0, MAX_COLUMNS);
  const isMeasure = ({ name, type }: WrittenColumn): boolean => isNumeric(type) && !isIdentifierName(name);
  const numberColumns = columns.filter(isMeasure).slice(0, MAX_COLUMNS);
  if (numberColumns.length === 0) return;
  const toSql = ({ storedName }: WrittenColumn): string => quoteIdentifier(storedName);
  const texts = textColumns.map((column) => `left(${toSql(column)}, 80)`);
  const numbers = numberColumns.map((column) => `${toSql(column)}::DOUBLE`);
  const otherColumns = columns.filter((column) => column.type.kind !== 'string' && !isMeasure(column));
  // Identifiers, dates and booleans matter only by being empty.
  texts.push(...otherColumns.slice(0, MAX_COLUMNS).map((column) => `${toSql(column)}::VARCHAR`));
  const { vectors } = await session.fetch(
    `SELECT _row::DOUBLE, ${toSql(columns[0])} IS NULL, ${[...texts, ...numbers]} FROM ${formatNumberedScan(file)}
     WHERE _row < ${BOUNDARY_ROWS} OR _row >= ${rowCount - BOUNDARY_ROWS} ORDER BY _row`,
  );
  const rows = Array.from(vectors[0] as ArrayLike<number>, (index, position): Row => {
    const cells = vectors.slice(2).map((vector) => vector[position]);
    const textCells = cells.slice(0, texts.length) as (string | null)[];
    const labelIndex = findLabelIndex(textCells);
    return {
      index,
      lacksFirstCell: Boolean(vectors[1][position]),
      label: textCells[labelIndex] ?? '',
      labelIndex,
      texts: textCells,
      numbers: cells.slice(texts.length) as (number | null)[],
    };
  });
  const lastRow = rows.findLast(({ numbers }) => numbers.some((value) => value !== null));
  const { vectors: sumVectors } = await session.fetch(
    `SELECT ${numbers.map((cell) => `coalesce(sum(${cell}), 0)`)} FROM ${formatNumberedScan(file)}`,
  );
  const sums = sumVectors.map((vector) => vector[0] as number);

  const subtotalRows = findSubtotalRows(rows);

  const isTotalsRow = (row: Row): boolean => {
    const { label } = row;
    const isLast = row === lastRow;
    const compareWithRest = (matches: (value: number, restSum: number) => boolean): boolean[] =>
      row.numbers.map((value, column) => !!value && matches(value, sums[column] - value));
    const isSum = compareWithRest(isClose);
    if (subtotalRows.includes(row)) return true;
    if (EXACT_LABEL.test(label)) {
      const isRoundedSum = compareWithRest(
        (value, sum) => Math.abs(sum / value - 1) <= (rowCount > 2 ? ROUNDING_TOLERANCE : 0),
      );
      return isRoundedSum.includes(true) || (isLast && lacksUsualCell(row, rows));
    }
    if (!sources[0].hasHeader) return false;
    if (MEAN_LABEL.test(label)) {
      const isMean = compareWithRest(
        (value, sum) => isDistinctive(value) && isClose(value, sum / (rowCount - 1)),
      );
      return isLast && rowCount > 3 && isMean.includes(true);
    }
    const hasHint = label !== '' || (isLast && row.lacksFirstCell);
    return isSum.includes(true) && isStrongMatch(row, rows, isSum, { hasHint, isLast });
  };

  for (const row of rows) {
    const { labelIndex } = row;
    const isLast = row === lastRow;
    if (!isTotalsRow(row)) continue;
    // A row without a label of totals is identified by its first text, unless it is the last.
    const cellIndex = labelIndex < 0 && !isLast ? 0 : labelIndex;
    const cell = cellIndex < textColumns.length ? (row.texts[cellIndex] ?? '') : '';
    if (!cell && !isLast) continue;
    const location = cell
      ? await locateCell(sources, textColumns[cellIndex].name, cell)
      : await locateLastRow(sources);
    throw createTotalsError(table, location, cell, isLast ? rowCount - row.index : undefined);
  }
}

function findLabelIndex(texts: Row['texts']): number {
  const indexes = [TOTALS_LABEL, WEAK_LABEL, MEAN_LABEL].map((pattern) =>
    texts.findIndex((text) => text !== null && pattern.test(text)),
  );
  return indexes.find((index) => index >= 0) ?? -1;
}

/** Whether `row` is NULL in a column that all of two or more rows above it fill. */
function lacksUsualCell(row: Row, rows: readonly Row[]): boolean {
  const getCells = ({ texts, numbers }: Row): unknown[] => [...texts, ...numbers];
  const rowsAbove = rows.filter(({ index }) => index < row.index).map(getCells);
  return (
    rowsAbove.length > 1 &&
    getCells(row).some((cell, column) => cell === null && rowsAbove.every((cells) => cells[column] !== null))
  );
}

/** Allows for the rounding of displayed fractions. */
function isClose(total: number, sum: number): boolean {
  const tolerance =
    Number.isInteger(total) && Number.isInteger(sum) ? 0 : Math.min(0.05, Math.abs(total) * 1e-3);
  return Math.abs(total - sum) <= tolerance + Math.abs(total) * 1e-12;
}

/** Whether `value` has enough digits that it is unlikely to equal a sum by chance. */
function isDistinctive(value: number): boolean {
  return (
    String(value)
      .replace(/\D/g, '')
      .replace(/^0+|0+$/g, '').length >= 3
  );
}

/** Whether `value` can be a mean or a ratio of `values`, or the key that they share, such as a year. */
function isRepresentative(value: number, values: readonly (number | null)[]): boolean {
  const numbers = values.filter((each) => each !== null);
  if (numbers.every((each) => each === value)) return true;
  return !numbers.every(Number.isInteger) && value >= Math.min(...numbers) && value <= Math.max(...numbers);
}

/** Labelled rows that hold the sums of the two or more rows since the previous row with a label of that kind. */
function findSubtotalRows(rows: readonly Row[]): Row[] {
  return [TOTALS_LABEL, WEAK_LABEL].flatMap((pattern) => {
    const positions = rows.flatMap(({ label }, position) => (pattern.test(label) ? [position] : []));
    const matches = positions.flatMap((position, index) => {
      const row = rows[position];
      const sums = findGroupSums(row, rows.slice(index === 0 ? 0 : positions[index - 1] + 1, position));
      return sums.length > 0 ? [{ row, sums }] : [];
    });
    // Where the label is an ordinary value, such as a brand, a few of its rows are sums by chance.
    if (matches.length * 3 < positions.length) return [];
    return matches
      .filter(
        ({ row, sums }) => matches.length > 1 || EXACT_LABEL.test(row.label) || sums.some(isDistinctive),
      )
      .map(({ row }) => row);
  });
}

/** The non-zero numbers of `row` that are sums of `group`. Empty unless all of its numbers are aggregates. */
function findGroupSums({ numbers: totals }: Row, group: readonly Row[]): number[] {
  const isSum = totals.map(
    (total, column) =>
      total !== null &&
      isClose(
        total,
        group.reduce((sum, { numbers }) => sum + (numbers[column] ?? 0), 0),
      ),
  );
  if (group.length < 2 || !hasOnlyAggregates(totals, isSum, group)) return [];
  return totals.filter((total, column): total is number => !!total && isSum[column]);
}

function hasOnlyAggregates(
  totals: Row['numbers'],
  isSum: readonly boolean[],
  group: readonly Row[],
): boolean {
  return totals.every(
    (total, column) =>
      total === null ||
      isSum[column] ||
      isRepresentative(
        total,
        group.map(({ numbers }) => numbers[column]),
      ),
  );
}

/** Without an exact label, a sum must be unlikely to be a coincidence, as the 3 of 1, 2, 3 is. */
function isStrongMatch(
  row: Row,
  rows: readonly Row[],
  isSum: readonly boolean[],
  { hasHint, isLast }: { hasHint: boolean; isLast: boolean },
): boolean {
  const others = rows.filter((other) => other !== row);
  const sums = row.numbers.filter(
    (value, column): value is number =>
      isSum[column] && others.every(({ numbers }) => numbers[column] !== value),
  );
  const isAggregateRow = sums.length > 0 && hasOnlyAggregates(row.numbers, isSum, others);
  if (hasHint) return isAggregateRow || (sums.length > 0 && rows.length > 3);
  if (!isAggregateRow || row.texts.length === 0 || rows.length <= 3) return false;
  const evidence = [sums.some(isDistinctive), sums.filter((sum) => Math.abs(sum) >= 10).length > 1];
  return isLast ? evidence.includes(true) : !evidence.includes(false);
}

function createTotalsError(
  { options, sources }: WrittenTable,
  location: Place | undefined,
  label: string,
  rowsToEnd: number | undefined,
): InputError {
  // `footer` applies to every file, so it could drop data from a part without totals.
  const correction =
    rowsToEnd !== undefined && sources.length === 1
      ? `To omit it, set \`options: { footer: ${(options.footer ?? 0) + rowsToEnd} }\`.`
      : 'Delete such rows, or keep them and filter them out in a table with `sql`.';
  const subject = label ? `the row "${label}"` : 'the last row';
  return new InputError('ambiguous', `${subject} appears to hold the totals of other rows`, {
    place: location ?? { file: sources[0].file },
    suggestion: `${correction} To read it as data, set \`options: { keepTotals: true }\`.`,
  });
}
