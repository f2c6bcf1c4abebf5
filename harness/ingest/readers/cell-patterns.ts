/** Conventional spellings of NULL. They apply in columns of numbers, dates and booleans, never in text. */
export const NULL_MARKERS: readonly string[] = [
  ...['NA', 'na', 'N/A', 'n/a', 'N.A.', 'n.a.', '#N/A', '#NA', '<NA>', 'NaT'],
  ...['NULL', 'Null', 'null', '(null)', 'None', 'none', 'nil', '\\N'],
];

/** A fraction whose last zero is significant in an identifier: version 1.10 is not version 1.1. */
export const TRAILING_ZERO_PATTERN = String.raw`^\d+\.\d\d?0$`;

/** Whether a column's name says that its values identify something, and are no quantities. */
export function isIdentifierName(name: string): boolean {
  const words = name.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2');
  return /(^|[^\p{L}])(id|code|version|revision|chapter|clause|icd\d*)$|^(#|section|release)$/iu.test(words);
}

// The patterns below are valid in JavaScript with the `u` flag and in DuckDB. They classify cells for
// diagnostics, and never convert a value.

/** A number in any supported locale, with an optional currency symbol. */
const NUMBER_PATTERN = String.raw`-?(\p{Sc} ?-?)?((0|[1-9]\d*|[1-9]\d{0,2}([,.'’${'\u00a0\u202f'}]\d{3})+)([.,]\d+)?|\.\d+)([eE][+-]?\d{1,3})?( ?\p{Sc})?`;

/** A date with a numeric or named month, and an optional time of day. */
const DATE_PATTERN = String.raw`(\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]\d\d(\d\d)?|\d\d?[-./ ]+\p{L}{3,9}[-./, ]+\d\d(\d\d)?|\p{L}{3,9}[-./ ]+\d\d?[-./, ]+\d{4})([T ]\d.*)?`;

export type CellKind = 'empty' | 'null' | 'number' | 'date' | 'literal' | 'text';

const CELL_KINDS: readonly (readonly [CellKind, RegExp])[] = [
  ['date', new RegExp(`^(${DATE_PATTERN})$`, 'u')],
  ['number', new RegExp(`^(${NUMBER_PATTERN}|[+-]?\\d+)$`, 'u')],
  // Booleans, times of day, IP addresses, e-mail addresses, URLs and UUIDs.
  [
    'literal',
    /^(true|false|\d+(:\d\d)+|\d+(\.\d+){3}|[^\s@]+@\S+\.\w+|<?\w+:\/\/\S+|[\da-f]{8}-[\da-f-]{27})$/i,
  ],
];

export function getCellKind(cell: string): CellKind {
  if (cell === '') return 'empty';
  if (NULL_MARKERS.includes(cell)) return 'null';
  return CELL_KINDS.find(([, pattern]) => pattern.test(cell))?.[0] ?? 'text';
}

/** Whether `cell` has the form of a data value, which a column name rarely has. */
export function isDataValue(cell: string): boolean {
  return ['number', 'date', 'literal'].includes(getCellKind(cell));
}
