import { isLiteral, type Term, toJson, XSD } from './terms.ts';

const toDatatypes = (names: string): string[] => names.split(' ').map((name) => XSD + name);

export const INTEGER_TYPES = toDatatypes(
  'integer int long short byte nonNegativeInteger positiveInteger nonPositiveInteger negativeInteger unsignedLong unsignedInt unsignedShort unsignedByte',
);
export const FLOATING_POINT_TYPES = toDatatypes('double float');
export const DURATION_TYPES = toDatatypes('duration dayTimeDuration yearMonthDuration');
export const VALUE_TYPES = new Set([
  ...INTEGER_TYPES,
  ...FLOATING_POINT_TYPES,
  ...DURATION_TYPES,
  ...toDatatypes('boolean decimal date dateTime dateTimeStamp time gYear gYearMonth gMonth gMonthDay gDay'),
]);

/** Undefined for a string, with or without a language tag, and for a term that is no literal. */
export function getDatatype(term: Term): string | undefined {
  return isLiteral(term) && term.endsWith('>') ? term.slice(term.lastIndexOf('"^^<') + 4, -1) : undefined;
}

/** Whether the term's datatype has several lexical forms for one value, as 1.5 and 1.50 are. */
export function isValueLiteral(term: Term): boolean {
  return VALUE_TYPES.has(getDatatype(term) ?? '');
}

export function isSimpleString(term: Term): boolean {
  return isLiteral(term) && term.endsWith('"');
}

/** The term, whose language tag is in lower case, and its spelling in the case that BCP 47 recommends, if that differs. */
export function getLanguageSpellings(term: Term): Term[] {
  const language = isLiteral(term) && toJson(term)['xml:lang'];
  if (!language) return [term];
  const recommended = language
    .replace(/-[a-z]{2}(?=-|$)/g, (region) => region.toUpperCase())
    .replace(/-[a-z](?=[a-z]{3}(-|$))/g, (scriptInitial) => scriptInitial.toUpperCase());
  return recommended === language ? [term] : [term, term.slice(0, -language.length) + recommended];
}
