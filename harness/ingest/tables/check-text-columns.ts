import { InputError, type Place } from '../../common/errors.ts';
import { quoteIdentifier, quoteString } from '../../common/sql-text.ts';
import { isNumeric } from '../../common/values.ts';
import type { NoteCallback } from '../dataset-definition.ts';
import {
  getCellKind,
  isIdentifierName,
  NULL_MARKERS,
  TRAILING_ZERO_PATTERN,
} from '../readers/cell-patterns.ts';
import { formatNumberedScan, formatStringList } from '../readers/scan-sql.ts';
import { countCastFailures } from './cast-failures.ts';
import { TOTALS_LABEL } from './check-totals.ts';
import type { Conversion } from './text-column.ts';
import type { TypeCandidate } from './type-candidates.ts';
import type { ValueLocator, WrittenTable } from './written-table.ts';

const SAMPLE_ROWS = 500;

/** Values that only text holds exactly: leading zeros, telephone numbers, versions, lists and long numbers. */
const EXACT_AS_TEXT = String.raw`^[+-]?0\d+$|^\+\d{4}|^\d+([.,]\d+){2,}$|[\d.]{17}`;
/** Identifiers such as `C5363`, `12a` and `555-12`, which occur among integers that are identifiers too. */
const IDENTIFIER = String.raw`^[^=]*(\pL[-_]?\d|\d[-/:;|_]\d)|^\d+\pL$`;
const UNIT = /^([([].*[)\]]|[%°\p{Sc}].?|EUR|USD|GBP|CHF|JPY|[kcmµ]?[gmsl]|h|min|pcs|units?|years?|days?)$/u;
const PLACEHOLDER = /^([-–—?.*]+|#[A-Z]\S*[!?]|n\/?a|nan|none|missing|unknown|undefined|tbd)$/i;
const NANOSECONDS = String.raw`:\d\d\.\d{7}`;
const NUMBER_WITH_UNIT =
  /^([A-Z]{3} ?-?\d[\d.,]*|\+\d+\.\d+|-?\d{1,3}( \d{3})+([.,]\d+)?|[(+-]?\p{Sc}?\d[\d.,]*( ?[%°]\p{L}?| \p{L}{1,4}|\p{Ll}{2,3}|\)))$/u;

interface CastFailure {
  readonly value: string | null;
  readonly rowIndex: number;
  readonly legitimateValue: string | null;
}

/**
 * Throws if a few values make text of a column of numbers or dates, which would then compare and sort wrongly.
 * `conversions` correspond to `table.columns`.
 */
export async function checkTextColumns(
  table: WrittenTable,
  conversions: readonly Conversion[],
  addNote: NoteCallback,
  locateValue: ValueLocator,
): Promise<void> {
  const { session, file, rowCount } = table;
  const columns = table.columns.flatMap(({ name, storedName }, index) => {
    const { text } = conversions[index];
    return text?.staysText ? [{ name, sql: `trim(${quoteIdentifier(storedName)})`, text }] : [];
  });
  if (columns.length === 0) return;
  const stride = Math.ceil(rowCount / SAMPLE_ROWS);
  const { vectors } = await session.fetch(
    `SELECT ${columns.map(({ sql }) => `left(${sql}, 80)`)} FROM ${formatNumberedScan(file)} WHERE hash(_row) % ${stride} = 0`,
  );
  for (const [index, { name, sql, text }] of columns.entries()) {
    const sampledValues = (vectors[index] as (string | null)[]).filter(
      (cell): cell is string => !!cell && !NULL_MARKERS.includes(cell),
    );
    // The sample can miss all values of a sparse column.
    const values = sampledValues.length > 0 ? sampledValues : text.examples;
    const noteText = (value: string, reason: string): void =>
      addNote(`read column "${name}" as text, as it has ${JSON.stringify(value.slice(0, 80))} ${reason}`);
    const kind = getDominantKind(values);
    const candidates = text.allCandidates.filter(({ type }) =>
      kind === 'number' ? isNumeric(type) : !isNumeric(type),
    );
    if (!kind || candidates.length === 0) {
      const valuesWithUnits = values.filter((value) => NUMBER_WITH_UNIT.test(value));
      const numberCount = values.filter((value) => getCellKind(value) === 'number').length;
      if (valuesWithUnits.length > 0 && (valuesWithUnits.length + numberCount) * 2 > values.length)
        noteText(
          valuesWithUnits[0],
          'with other characters than a number, so it sorts as text; a table with `sql` can extract the numbers',
        );
      continue;
    }
    const [failures] = await countCastFailures(session, [{ texts: values, candidates }]);
    const minFailureCount = Math.min(...failures.map(({ count }) => count));
    if (minFailureCount === values.length) {
      if (kind === 'date') noteText(values[0], 'in an unknown date format; state it as `options.dateFormat`');
      continue;
    }
    const typeCandidate = candidates[failures.findIndex(({ count }) => count === minFailureCount)];
    const hasFractions = values.some((value) => /^-?\d+[.,]\d+$/.test(value));
    const numberPatterns = [
      EXACT_AS_TEXT,
      ...(hasFractions ? [] : [IDENTIFIER]),
      ...(isIdentifierName(name) ? [TRAILING_ZERO_PATTERN] : []),
    ];
    const exemptPattern = kind === 'date' ? NANOSECONDS : numberPatterns.join('|');
    const { value, rowIndex, legitimateValue } = await findCastFailure(
      table,
      sql,
      typeCandidate,
      exemptPattern,
    );
    if (legitimateValue === null && value !== null)
      throw createError(table, name, { value, rowIndex }, kind, await locateValue(name, value));
    if (legitimateValue !== null && !/^0\d+$/.test(legitimateValue))
      noteText(legitimateValue, `among ${kind}s`);
  }
}

/** The kind of most values, or of all but one repeated placeholder. */
function getDominantKind(values: readonly string[]): 'number' | 'date' | undefined {
  const kinds = values.map(getCellKind);
  return (['number', 'date'] as const).find((kind) => {
    const others = values.filter((_, index) => kinds[index] !== kind);
    const hasOnlyPlaceholders =
      others.length < values.length && others.every((value) => PLACEHOLDER.test(value));
    return (
      hasOnlyPlaceholders ||
      others.length * 2 < values.length ||
      (new Set(others).size === 1 && new Set(values).size > 2)
    );
  });
}

/** The first value of the whole column that `reading` does not fit, and the first such that matches `legitimate`. */
async function findCastFailure(
  { session, file }: WrittenTable,
  cell: string,
  typeCandidate: TypeCandidate,
  exemptPattern: string,
): Promise<CastFailure> {
  const [failure] = await session.records<CastFailure>(
    `SELECT arg_min(text, _row) AS value, min(_row) AS "rowIndex",
            arg_min(text, _row) FILTER (regexp_matches(text, ${quoteString(exemptPattern)})) AS "legitimateValue"
     FROM (SELECT ${cell} AS text, _row FROM ${formatNumberedScan(file)})
     WHERE ${typeCandidate.convert('text')} IS NULL AND NOT list_contains(${formatStringList(['', ...NULL_MARKERS])}, text)`,
  );
  return failure;
}

/** Suggests `nullValues` only for a value without digits, since it would otherwise discard a number or a date. */
function createError(
  { options, sources, rowCount }: WrittenTable,
  name: string,
  { value, rowIndex }: { value: string; rowIndex: number },
  kind: 'number' | 'date',
  location: Place,
): InputError {
  const source = sources.find(({ file }) => file === location.file);
  const formatDeclaration = (type: string): string => `\`columns: { ${JSON.stringify(name)}: ${type} }\``;
  let correction = 'Correct it.';
  if (sources.length === 1 && rowIndex === rowCount - 1 && TOTALS_LABEL.test(value)) {
    correction = `If the row holds totals, set \`options: { footer: ${(options.footer ?? 0) + 1} }\`.`;
  } else if (/^[+-]?\d+\.?\d*(e\d+)?$/i.test(value) && Number.isFinite(Number(value)) && kind === 'number') {
    correction = `To read it as a number, set ${formatDeclaration('double')}.`;
  } else if (!/[1-9１-９]/.test(value) && value.length <= 80) {
    const nullValues = JSON.stringify([...(options.nullValues ?? []), value]);
    correction = `Correct it, or if it stands for a missing value, set \`options: { nullValues: ${nullValues} }\`.`;
    if (source?.hasHeader && location.line === source.firstLine + 1) {
      const names = JSON.stringify(source.columnNames);
      const omitLine = `If the line is a second header row, such as units, set \`options: { skip: ${source.skip + 1}, header: true, columnNames: ${names} }\`.`;
      // `skip` would drop a row of data, so it is suggested only for what resembles a unit.
      if (UNIT.test(value)) correction = `${omitLine} ${correction}`;
    }
  }
  const reason = `column "${name}" has the value ${JSON.stringify(value.slice(0, 80))} among ${kind}s`;
  return new InputError('ambiguous', reason, {
    place: location,
    suggestion: `${correction} To read the column as text, set ${formatDeclaration('string')}.`,
  });
}
