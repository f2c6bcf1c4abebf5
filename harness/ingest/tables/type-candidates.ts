import { getDuckdbTypeName, quoteString } from '../../common/sql-text.ts';
import {
  BOOLEAN,
  createDecimalType,
  DATE,
  DOUBLE,
  INTEGER,
  isNumeric,
  TIMESTAMP,
  type ValueType,
} from '../../common/values.ts';
import type { ReaderOptions } from '../descriptor.ts';
import { TRAILING_ZERO_PATTERN } from '../readers/cell-patterns.ts';
import { formatStringList } from '../readers/scan-sql.ts';

/** One way to take text as a type. DuckDB's casts do the parsing; a reading only keeps them from losing anything. */
export interface TypeCandidate {
  readonly type: ValueType;
  /** SQL for the value of `text`, which is NULL unless the text spells one exactly. */
  convert(text: string): string;
  /** How the text is spelled, if that is not the standard way. */
  readonly spelling?: string;
  /** Set if the text has two meanings: what they are, and what chooses one. */
  readonly ambiguity?: {
    readonly interpretations: string;
    getSuggestion(examples: readonly string[]): string;
  };
}

const WIDE_DECIMALS = [2, 4, 9, 18, 28].map((scale) => createDecimalType(38, scale));
const TIME_FORMATS = ['', ' %H:%M', ' %H:%M:%S', ' %H:%M:%S.%f', ' %I:%M %p', ' %I:%M:%S %p'];
const DAY_FIRST = ['%d/%m/%Y', '%d-%m-%Y', '%d.%m.%Y'];
const MONTH_FIRST = ['%m/%d/%Y', '%m-%d-%Y', '%m.%d.%Y'];
const UNAMBIGUOUS_DATE_FORMATS = ['%Y/%m/%d', '%Y.%m.%d'].concat(
  ['%b', '%B'].flatMap((month) => [`%d ${month} %Y`, `%d-${month}-%Y`, `${month} %d, %Y`, `${month} %d %Y`]),
);
const SHORT_YEAR_FORMATS = [...DAY_FIRST, ...MONTH_FIRST, '%d-%b-%Y', '%d %b %Y', '%d/%b/%Y'].map((format) =>
  format.replace('%Y', '%y'),
);
/** With dots, all fields have two digits, so that a version such as 1.2.10 is no date. */
const SHORT_YEAR_PATTERN = String.raw`(\d\d?[-/]\d\d?[-/]|\d\d\.\d\d\.|\d\d?[-/ ]\pL{3}[-/ ])\d\d( .*)?`;
const ISO_DATE = String.raw`\d{4}-\d\d?-\d\d?`;
const ISO_SECONDS = String.raw`:\d\d(\.\d{1,6}0*)?`;

/** The readings to try for a column, best first. With a `declared` type, all that give that type. */
export function listTypeCandidates(
  declaredType: ValueType | undefined,
  options: ReaderOptions,
  delimiter?: string,
): TypeCandidate[] {
  const listNumeric = (types: readonly ValueType[]): TypeCandidate[] =>
    listNumberCandidates(types, declaredType !== undefined, options, delimiter);
  if (!declaredType) {
    const types = [INTEGER, createDecimalType(38, 0), DOUBLE, ...WIDE_DECIMALS];
    return [
      ...listNumeric(types),
      createCastCandidate(BOOLEAN, '(?i)true|false'),
      ...listTemporalCandidates([DATE, TIMESTAMP], options),
    ];
  }
  if (declaredType.kind === 'boolean') return [createCastCandidate(BOOLEAN, '.*')];
  return declaredType.kind === 'date' || declaredType.kind === 'timestamp'
    ? listTemporalCandidates([declaredType], options)
    : listNumeric([declaredType]);
}

/** Makes the numeric readings accept `symbol` before or after a number. */
export function addCurrencySymbol(candidates: readonly TypeCandidate[], symbol: string): TypeCandidate[] {
  const pattern = quoteString(`^(-?)[${symbol}] ?|[ \u00a0\u202f]?[${symbol}]$`);
  return candidates.map((candidate) =>
    isNumeric(candidate.type)
      ? {
          ...candidate,
          convert: (text) => candidate.convert(`regexp_replace(${text}, ${pattern}, '\\1')`),
          spelling: `${candidate.spelling ?? 'numbers'}, without the symbol ${symbol}`,
        }
      : candidate,
  );
}

/** Makes `readings` reject a value such as 1.10, so that a column of identifiers that has one stays text. */
export function rejectTrailingZeros(candidates: readonly TypeCandidate[]): TypeCandidate[] {
  const pattern = quoteString(TRAILING_ZERO_PATTERN);
  return candidates.map((candidate) => ({
    ...candidate,
    convert: (text) =>
      `CASE WHEN NOT regexp_matches(${text}, ${pattern}) THEN ${candidate.convert(text)} END`,
  }));
}

function formatIfMatches(text: string, pattern: string, value: string): string {
  return `CASE WHEN regexp_full_match(${text}, ${quoteString(pattern)}) THEN ${value} END`;
}

function createCastCandidate(type: ValueType, pattern: string): TypeCandidate {
  return {
    type,
    convert: (text) => formatIfMatches(text, pattern, `TRY_CAST(${text} AS ${getDuckdbTypeName(type)})`),
  };
}

/** A declared type takes `007`, `+7` and `7.0` for the number 7. Otherwise the first two stay text. */
function createPlainNumberCandidate(type: ValueType, isDeclared: boolean): TypeCandidate {
  const integerPattern = isDeclared ? String.raw`[+-]?\d*` : String.raw`-?(0|[1-9]\d*)?`;
  if (type.kind !== 'double') {
    const scale = type.kind === 'decimal' ? type.scale : 0;
    const positional = createCastCandidate(
      type,
      scale === 0 && !isDeclared
        ? String.raw`0|-?[1-9]\d*`
        : String.raw`${integerPattern}(\.\d{0,${scale}}0*)?`,
    );
    if (!isDeclared) return positional;
    // R writes 100000 as 1e+05. The cast rounds, so the result is compared with the double.
    const scientific = createCastCandidate(type, String.raw`[+-]?\d(\.\d{1,15}0*)?[eE]\+?\d\d?`);
    const formatExactCast = (text: string): string =>
      `CASE WHEN ${scientific.convert(text)}::DOUBLE = TRY_CAST(${text} AS DOUBLE) THEN ${scientific.convert(text)} END`;
    return { type, convert: (text) => `coalesce(${positional.convert(text)}, ${formatExactCast(text)})` };
  }
  if (isDeclared) return createCastCandidate(type, '[^_]*');
  // Without a point or a signed exponent, 12E45 is more likely a code than a number.
  const pattern = String.raw`${integerPattern}(\.\d+([eE][+-]?\d{1,3})?|[eE][+-]\d{1,3})?|-?\d[eE]\d\d?|NaN|nan|-?(inf|Inf|Infinity)`;
  const formatSignificantDigits = (text: string): string =>
    String.raw`trim(regexp_replace(${text}, '[eE].*|\D', '', 'g'), '0')`;
  return {
    type,
    convert: (text) => {
      const value = `TRY_CAST(${text} AS DOUBLE)`;
      const roundTripDigits = [`${value}::VARCHAR`, `printf('%.17g', ${value})`].map(formatSignificantDigits);
      const isInRange = `isfinite(${value}) AND (${value} <> 0 OR ${formatSignificantDigits(text)} = '')`;
      const isLossless = `CASE WHEN contains(${text}, 'e') OR contains(${text}, 'E') THEN ${isInRange}
        WHEN strlen(${text}) <= 15 OR ${value}::VARCHAR = ${text} THEN true
        ELSE contains(${text}, '.') AND ${formatSignificantDigits(text)} IN (${roundTripDigits.join(', ')}) OR abs(${value}) < 9e15 AND NOT contains(${text}, '.') END`;
      return formatIfMatches(text, pattern, `CASE WHEN ${isLossless} THEN ${value} END`);
    },
  };
}

function listNumberCandidates(
  types: readonly ValueType[],
  isDeclared: boolean,
  { decimalSeparator }: ReaderOptions,
  delimiter?: string,
): TypeCandidate[] {
  const plainCandidates = types.map((type) => createPlainNumberCandidate(type, isDeclared));
  const createLocaleCandidates = (
    decimalMark: string,
    groupSeparators: string,
    spelling: string,
  ): TypeCandidate[] =>
    plainCandidates.map(({ type, convert }) => ({
      type,
      spelling,
      convert: (text) => {
        const pattern = String.raw`[+-]?(\d*|[1-9]\d{0,2}([${groupSeparators}]\d{3})+)([${decimalMark}]\d+)?([eE][+-]?\d+)?`;
        return formatIfMatches(
          text,
          pattern,
          convert(`translate(${text}, ${quoteString(decimalMark + groupSeparators)}, '.')`),
        );
      },
    }));
  const decimalCommaCandidates = createLocaleCandidates(',', '.\u00a0\u202f', 'numbers with a decimal comma');
  const groupedCandidates = createLocaleCandidates(
    '.',
    ",'\u2019\u00a0\u202f",
    'numbers with thousands separators',
  );
  if (decimalSeparator === ',') return decimalCommaCandidates;
  if (decimalSeparator === '.') return [...plainCandidates, ...groupedCandidates];
  if (delimiter === undefined) return plainCandidates;
  const createAmbiguousCandidate = (pattern: string, interpretations: string): TypeCandidate => ({
    type: DOUBLE,
    convert: (text) => formatIfMatches(text, pattern, '0'),
    ambiguity: { interpretations, getSuggestion: () => "set `options: { decimalSeparator: ',' }` or `'.'`" },
  });
  const createThousandsAmbiguity = (separator: string): TypeCandidate =>
    createAmbiguousCandidate(String.raw`-?(0|[1-9]\d{0,2}([${separator}]\d{3})?)`, 'a fraction or thousands');
  // Whole numbers come first, so that a doubt arises only where some value has the mark.
  const integerCandidates = isDeclared
    ? [createCastCandidate(types[0], String.raw`[+-]?\d+`)]
    : plainCandidates.slice(0, 1);
  return [
    ...integerCandidates,
    ...(delimiter === ';' ? [createThousandsAmbiguity('.')] : []),
    ...plainCandidates,
    createThousandsAmbiguity(','),
    ...groupedCandidates,
    ...(delimiter === ',' && !isDeclared
      ? [createAmbiguousCandidate(String.raw`-?(0|[1-9]\d{0,37})(,\d+)?`, 'a fraction or a list')]
      : []),
    ...decimalCommaCandidates,
  ];
}

function listTemporalCandidates(
  types: readonly ValueType[],
  { dateFormat, timestampFormat }: ReaderOptions,
): TypeCandidate[] {
  return types.flatMap((type): TypeCandidate[] => {
    const isDate = type.kind === 'date';
    const createFormatCandidate = (
      dateFormats: readonly string[],
      spelling?: string,
      pattern = String.raw`.*\d{4}.*`,
    ): TypeCandidate => {
      const formats = dateFormats.flatMap((datePart) =>
        isDate ? [datePart] : TIME_FORMATS.map((timeFormat) => datePart + timeFormat),
      );
      return {
        type,
        spelling,
        convert: (text) => formatIfMatches(text, pattern, formatStrptime(text, formats, type)),
      };
    };
    const isoCandidates = isDate
      ? [createCastCandidate(DATE, ISO_DATE)]
      : [
          createCastCandidate(TIMESTAMP, String.raw`${ISO_DATE}([T ]\d\d?:\d\d(${ISO_SECONDS})?)?`),
          ZONED_TIMESTAMP,
        ];
    const configuredCandidates: TypeCandidate[] = [];
    // DuckDB's %Y would take 24 for the year 24.
    const getPattern = (format: string): string => (format.includes('%Y') ? String.raw`.*\d{4}.*` : '.*');
    if (dateFormat)
      configuredCandidates.push(createFormatCandidate([dateFormat], undefined, getPattern(dateFormat)));
    if (timestampFormat && !isDate) {
      const pattern = getPattern(timestampFormat);
      configuredCandidates.push({
        type,
        convert: (text) => formatIfMatches(text, pattern, formatStrptime(text, [timestampFormat], type)),
      });
    }
    const [dayFirst, monthFirst] = [
      createFormatCandidate(DAY_FIRST, 'day/month/year'),
      createFormatCandidate(MONTH_FIRST, 'month/day/year'),
    ];
    const ambiguousOrder: TypeCandidate = {
      type,
      convert: (text) =>
        `CASE WHEN ${dayFirst.convert(text)} IS NOT NULL THEN ${monthFirst.convert(text)} END`,
      ambiguity: { interpretations: 'day first or month first', getSuggestion: suggestDateFormats },
    };
    const shortYear: TypeCandidate = {
      ...createFormatCandidate(SHORT_YEAR_FORMATS, undefined, SHORT_YEAR_PATTERN),
      ambiguity: {
        interpretations: 'a date in more than one order and century',
        getSuggestion: suggestDateFormats,
      },
    };
    // A stated order of day and month also holds for the table's columns with another separator.
    const configuredOrder = /^%-?([dm])\W%-?[dm]/.exec(dateFormat ?? timestampFormat ?? '')?.[1];
    const orderedCandidates = { d: [dayFirst, monthFirst], m: [monthFirst, dayFirst] }[
      configuredOrder as string
    ];
    return [
      ...configuredCandidates,
      ...isoCandidates,
      createFormatCandidate(UNAMBIGUOUS_DATE_FORMATS, 'dates'),
      ...(orderedCandidates ?? [ambiguousOrder, dayFirst, monthFirst]),
      shortYear,
    ];
  });
}

/** Names the formats that fit `examples`, with their own separator. */
function suggestDateFormats(examples: readonly string[]): string {
  const fields = examples.map((example) => example.split(/[-./ ]/));
  const year = fields[0][2].length === 4 ? '%Y' : '%y';
  const mayBeMonth = (position: number): boolean => fields.every((field) => Number(field[position]) <= 12);
  const orders = /\d/.test(fields[0][1])
    ? [...(mayBeMonth(1) || !mayBeMonth(0) ? [['%d', '%m']] : []), ...(mayBeMonth(0) ? [['%m', '%d']] : [])]
    : [['%d', '%b']];
  const separator = /[-./ ]/.exec(examples[0])?.[0];
  const options = orders.map((order) => `\`options: { dateFormat: '${[...order, year].join(separator)}' }\``);
  return `set ${options.join(' or ')}`;
}

/** NULL if the type would drop part of the value, such as the time of day. */
function formatStrptime(text: string, formats: readonly string[], type: ValueType): string {
  const value = `try_strptime(${text}, ${formatStringList(formats)})`;
  const converted = `${value}::${getDuckdbTypeName(type)}`;
  const mayTruncate = type.kind === 'date' ? /%-?[HIMSTXcfgnp]/ : /%n/;
  return mayTruncate.test(formats[0]) ? `CASE WHEN ${converted} = ${value} THEN ${converted} END` : converted;
}

/** DuckDB ignores an offset that follows the minutes, so seconds are put in first. */
const ZONED_TIMESTAMP: TypeCandidate = {
  type: TIMESTAMP,
  convert: (text) => {
    const pattern = String.raw`${ISO_DATE}([T ]\d\d?:\d\d(${ISO_SECONDS})?(Z| UTC| ?[+-]\d\d(:?\d\d)?)?)?`;
    const textWithSeconds = String.raw`regexp_replace(regexp_replace(${text}, ' ([+-])', '\1'), '([T ]\d\d?:\d\d)([^:]|$)', '\1:00\2')`;
    return formatIfMatches(
      text,
      pattern,
      `make_timestamp(epoch_us(TRY_CAST(${textWithSeconds} AS TIMESTAMPTZ)))`,
    );
  },
};
