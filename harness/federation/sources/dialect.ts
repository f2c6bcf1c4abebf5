import { createLiteral, INTERNAL_PREFIX, parseNumber, type Row, toJson, XSD } from '../terms.ts';

/** How a member departs from storing and comparing RDF 1.1 terms as they are written. */
export interface Dialect {
  /** It stores numbers, booleans and dates by value, so their lexical form is lost. */
  readonly storesValues: boolean;
  /** It stores xsd:int and the other subtypes as xsd:integer. */
  readonly mergesIntegerTypes: boolean;
  /** It keeps two spellings of one term apart, or rounds doubles, and so gets only the SPARQL of `restricted-sparql.ts`. */
  readonly isRestricted: boolean;
}

export const STANDARD_DIALECT: Dialect = {
  storesValues: false,
  mergesIntegerTypes: false,
  isRestricted: false,
};

const TEST_DOUBLE = 0.123456789;
const TEST_EXPRESSIONS = {
  decimal: createLiteral('1.50', `${XSD}decimal`),
  int: createLiteral('5', `${XSD}int`),
  double: createLiteral(String(TEST_DOUBLE), `${XSD}double`),
  identity: `IF(sameTerm("a", "a"^^<${XSD}string>) && sameTerm("a"@en-gb, "a"@en-GB), "same", "different")`,
};

/** Part of every probe of an endpoint. */
export const DIALECT_TEST = Object.entries(TEST_EXPRESSIONS)
  .map(([name, expression]) => `BIND(${expression} AS ${INTERNAL_PREFIX}${name})`)
  .join(' ');

/** `row` answers `DIALECT_TEST`, and `serverHeader` is the response's Server header. */
export function detectDialect(row: Row, serverHeader: string | null): Dialect {
  const [decimal, int, double, identity] = Object.keys(TEST_EXPRESSIONS).map(
    (name) => row[`${INTERNAL_PREFIX}${name}`],
  );
  if (!decimal || !int || !double) return STANDARD_DIALECT;
  return {
    storesValues: decimal !== TEST_EXPRESSIONS.decimal,
    mergesIntegerTypes: toJson(int).datatype === `${XSD}integer`,
    isRestricted:
      identity === '"different"' ||
      parseNumber(double) !== TEST_DOUBLE ||
      /virtuoso/i.test(serverHeader ?? ''),
  };
}
