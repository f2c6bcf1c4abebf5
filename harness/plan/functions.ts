/** The functions that every engine and mode implements. docs/query-language.md gives their signatures. */
export const CORE_FUNCTIONS = [
  'coalesce',
  'abs',
  'floor',
  'ceil',
  'round',
  'concat',
  'length',
  'lower',
  'upper',
  'substring',
  'year',
  'month',
  'day',
  'add_days',
] as const;

export type CoreFunctionName = (typeof CORE_FUNCTIONS)[number];

/** A function returns NULL for a NULL argument, except `coalesce` and those whose comment says otherwise. */
export type FunctionName =
  CoreFunctionName | GeneralFunction | NumberFunction | TextFunction | TimeFunction | ListFunction;

type GeneralFunction =
  /** Equality under which NULL equals NULL. Never NULL. */
  | 'is_not_distinct'
  /** Both ignore NULL operands. */
  | 'greatest'
  | 'least'
  /** Fails the query with the code and message in its two literal operands. It has any type, and belongs in a `case`. */
  | 'raise'
  /** Builds a struct from its fields, which may be NULL. */
  | 'struct';

type NumberFunction =
  /** Integer division, truncated toward zero. NULL for a zero divisor. */
  | 'integer_divide'
  /** IEEE 754 division of doubles: a zero divisor gives an infinity or NaN. */
  | 'ieee_divide'
  /** The integer -1, 0 or 1. */
  | 'sign'
  | 'is_nan'
  /** These take and give doubles, with IEEE 754 results (NaN or an infinity) outside their domains. */
  | 'sqrt'
  | 'exp'
  | 'ln'
  | 'log10'
  | 'power'
  | 'sin'
  | 'cos'
  | 'tan'
  | 'asin'
  | 'acos'
  | 'atan'
  | 'atan2'
  | 'trunc';

type TextFunction =
  /** (text, characters): removes any of `characters` from the ends. */
  | 'ltrim'
  | 'rtrim'
  /** (text, search, replacement). An empty `search` matches nothing. */
  | 'replace'
  /** By code point. */
  | 'reverse'
  | 'starts_with'
  | 'ends_with'
  | 'contains'
  /** (text, search): the 1-based code point position of `search`, or 0. */
  | 'position'
  /** (text, separator): a list of strings. An empty separator splits into code points. */
  | 'split'
  /** (text, literal pattern): whether the whole text matches, in the syntax common to RE2 and ECMAScript. */
  | 'regexp_full_match'
  /** The text that `formatValue` gives for an integer, decimal, boolean or date; for a double, DuckDB's text. */
  | 'to_string'
  /** Decimal text as a number, or NULL if it is not one. */
  | 'parse_integer'
  | 'parse_double';

type TimeFunction =
  /** Microseconds since 1970 of a timestamp, and the inverse. Time fields and durations are arithmetic on these. */
  | 'epoch_micros'
  | 'from_epoch_micros'
  /** (date or timestamp, months), clamped to the last day of the month. */
  | 'add_months'
  /** (year, month, day) */
  | 'make_date';

type ListFunction =
  /** Builds a list from zero or more elements, which may be NULL. */
  | 'list'
  | 'list_length'
  /** (list, index): 0-based, from the end if negative, and NULL if out of range. */
  | 'list_get'
  /** (list, start, end): 0-based with an exclusive end, from the end if negative, and clamped. */
  | 'list_slice'
  | 'list_concat'
  | 'list_reverse'
  /** (list, value): SQL's three-valued `value IN list`. False for an empty list, even if `value` is NULL. */
  | 'list_contains'
  /** (list, list): whether they share a non-NULL element. */
  | 'list_overlaps'
  /** (start, end, step): integers with an inclusive end. `step` is not 0. */
  | 'range';

/** The functions of doubles that most SQL engines have under the same name. */
export const MATH_FUNCTIONS = [
  'sqrt',
  'exp',
  'ln',
  'log10',
  'power',
  'sin',
  'cos',
  'tan',
  'asin',
  'acos',
  'atan',
  'atan2',
  'trunc',
] as const;
