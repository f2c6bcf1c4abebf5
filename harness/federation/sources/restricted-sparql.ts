// Standard SPARQL that also gets the standard answer from Virtuoso 7. Virtuoso keeps "a" and "a"^^xsd:string apart, matches
// `true`, `1` and `1.0` with each other, replaces a variable by a constant that it equals, and prints doubles with 6 digits.
import { createHash } from 'node:crypto';
import {
  DURATION_TYPES,
  FLOATING_POINT_TYPES,
  getDatatype,
  getLanguageSpellings,
  INTEGER_TYPES,
  isSimpleString,
  isValueLiteral,
} from '../literals.ts';
import {
  createLiteral,
  INTERNAL_PREFIX,
  isLiteral,
  type Row,
  type Term,
  type Triple,
  toJson,
  XSD,
} from '../terms.ts';

const XSD_STRING = `<${XSD}string>`;
/** A placeholder that no data holds. */
export const UNUSED_IRI = '<urn:uuid:6f1c7d0e-3b5a-4c8e-9a47-2d90b1e5c3f8>';
/** Replaces an object that the endpoint cannot parse. It is the only internal variable that holds stored terms. */
export const OBJECT_VARIABLE = `${INTERNAL_PREFIX}object`;
const EXACT_PREFIX = `${INTERNAL_PREFIX}exact_`;
const TIMEZONE = String.raw`(Z|[+-]\d\d:\d\d)?`;
/** The literals that Virtuoso parses correctly in a query. Others fail the request or match nothing. */
const SENDABLE_FORMS = new Map<string, RegExp>([
  ...INTEGER_TYPES.map((datatype) => [datatype, /^[+-]?\d{1,18}$/] as const),
  ...FLOATING_POINT_TYPES.map(
    (datatype) => [datatype, /^[+-]?\d{1,20}(\.\d{1,25})?([eE][+-]?\d{1,2})?$/] as const,
  ),
  [`${XSD}decimal`, /^[+-]?\d{1,18}(\.\d{1,15})?$/],
  [`${XSD}boolean`, /^(true|false|0|1)$/],
  [`${XSD}date`, new RegExp(String.raw`^[1-9]\d{3}-\d\d-\d\d${TIMEZONE}$`)],
  [`${XSD}dateTime`, new RegExp(String.raw`^[1-9]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,6})?${TIMEZONE}$`)],
]);

export function isSendable(term: Term): boolean {
  return (
    !isValueLiteral(term) ||
    (SENDABLE_FORMS.get(getDatatype(term) as string)?.test(toJson(term).value) ?? false)
  );
}

/** Every spelling under which the endpoint may have stored `term`. */
export function getStoredSpellings(term: Term): Term[] {
  return isSimpleString(term) ? [term, `${term}^^${XSD_STRING}`] : getLanguageSpellings(term);
}

export function formatDatatypeTest(variable: Term, datatypes: readonly string[]): string {
  return `(isLiteral(${variable}) && DATATYPE(${variable}) IN (${datatypes.map((datatype) => `<${datatype}>`).join(', ')}))`;
}

/** Virtuoso stores these doubles as strings: arithmetic on one fails the request, and comparisons are wrong. */
export function formatNonFiniteTest(variable: Term): string {
  return `STR(${variable}) IN ("NaN", "INF", "-INF")`;
}

/** A group graph pattern that matches `pattern`, whose object is sendable. It may repeat a solution. */
export function formatRestrictedPattern(pattern: Triple): string {
  const [subject, predicate, object] = pattern;
  const text = `${pattern.join(' ')} .`;
  const spellings = getStoredSpellings(object);
  if (!isLiteral(object) || (spellings.length === 1 && !isValueLiteral(object))) return text;
  const storedVariable = `${INTERNAL_PREFIX}object_${createHash('sha256').update(text).digest('hex').slice(0, 12)}`;
  if (spellings.length > 1)
    return `${subject} ${predicate} ${storedVariable} . FILTER(${storedVariable} IN (${spellings.join(', ')}))`;
  // The first pattern uses the index, and the second reads the stored datatype.
  const isSameValue = FLOATING_POINT_TYPES.includes(getDatatype(object) as string)
    ? `IF(${formatNonFiniteTest(storedVariable)}, false, ${storedVariable} - ${object} = 0)`
    : `STR(${storedVariable}) = STR(${object})`;
  return `${text} ${subject} ${predicate} ${storedVariable} . FILTER(IF(isLiteral(${storedVariable}) && DATATYPE(${storedVariable}) = DATATYPE(${object}), ${isSameValue}, false))`;
}

/** Projections from which `restoreLiterals` recovers doubles: STR has 16 of the 17 digits, and the remainder the last. */
export function formatExactColumns(variables: readonly Term[]): string[] {
  return variables
    .filter((name) => name === OBJECT_VARIABLE || !name.startsWith(INTERNAL_PREFIX))
    .map((name) => {
      const remainder = `STR(${name} - <${XSD}double>(STR(${name})))`;
      const digits = `CONCAT(STR(${name}), " ", IF(${formatNonFiniteTest(name)}, "0", ${remainder}))`;
      return `(IF(${formatDatatypeTest(name, FLOATING_POINT_TYPES)}, ${digits}, ${INTERNAL_PREFIX}unbound) AS ${EXACT_PREFIX}${name.slice(1)})`;
    });
}

/** The row without the columns of `formatExactColumns`, and with a valid and exact lexical form for each literal. */
export function restoreLiterals(row: Row): Row {
  const restoredRow: Record<Term, Term> = {};
  for (const [name, term] of Object.entries(row)) {
    if (term && !name.startsWith(EXACT_PREFIX))
      restoredRow[name] = isValueLiteral(term)
        ? restoreLiteral(term, row[EXACT_PREFIX + name.slice(1)])
        : term;
  }
  return restoredRow;
}

function restoreLiteral(term: Term, exactDigits: Term | undefined): Term {
  const { value, datatype = '' } = toJson(term);
  if (exactDigits && Number.isFinite(Number(value))) {
    const [rounded, remainder] = toJson(exactDigits).value.split(' ').map(Number);
    // Rounded to 16 digits, the largest double overflows.
    const exact = Number.isFinite(rounded)
      ? rounded + (remainder || 0)
      : Math.sign(rounded) * Number.MAX_VALUE;
    return Number.isNaN(exact)
      ? term
      : createLiteral(Object.is(Number(value), -0) ? '-0' : String(exact), datatype);
  }
  // A duration is printed as an integer of months, or as a double of seconds.
  const [, sign, amount] = /^(-?)(\d[\d.e+-]*)$/.exec(value) ?? [];
  if (amount && DURATION_TYPES.includes(datatype))
    return createLiteral(
      /^\d+$/.test(amount) ? `${sign}P${amount}M` : `${sign}PT${Number(amount)}S`,
      datatype,
    );
  // A negative year is printed with 3 digits.
  return datatype.startsWith(`${XSD}date`)
    ? createLiteral(value.replace(/^-(\d{3}-)/, '-0$1'), datatype)
    : term;
}
