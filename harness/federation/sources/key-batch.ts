import { groupBy } from '../../common/group-by.ts';
import { canonicalizeRows } from '../canonical.ts';
import { getDatatype, isSimpleString } from '../literals.ts';
import {
  formatValues,
  getRowKey,
  INTERNAL_PREFIX,
  isLiteral,
  parseNumber,
  type Row,
  type Term,
  XSD,
} from '../terms.ts';
import type { Dialect } from './dialect.ts';
import { getStoredSpellings, UNUSED_IRI } from './restricted-sparql.ts';

/** Virtuoso parses at most 4,095 rows of VALUES, in more than linear time. */
const MAX_RESTRICTED_TUPLES = 1024;
/** Twice the machine epsilon of each floating-point type. */
const EPSILONS = new Map([
  [`${XSD}double`, 2 ** -51],
  [`${XSD}float`, 2 ** -22],
]);
const KEY_INDEX = `${INTERNAL_PREFIX}key`;

/** The keys of one request of a bind join. */
export interface KeyBatch {
  readonly valuesText: string;
  /** To be selected, for `selectMatches`. */
  readonly extraVariables: readonly Term[];
  /** The endpoint would reject the request. */
  readonly isOversized: boolean;
  /** The solutions in a response, without those that the endpoint repeats for another key. */
  selectMatches(rows: readonly Row[]): Promise<readonly Row[]>;
}

/**
 * The groups of `keys` that may share a request. Virtuoso misses keys if a VALUES column mixes types, or holds
 * floating-point numbers that are equal within the type's epsilon.
 */
export function groupCompatibleKeys(keys: readonly Row[], dialect: Dialect): (readonly Row[])[] {
  if (!dialect.isRestricted) return [keys];
  const names = Object.keys(keys[0]);
  const ranks = rankNearlyEqualNumbers(keys.flatMap((key) => names.map((name) => key[name] as Term)));
  const getGroup = (term: Term): string => {
    const type =
      getDatatype(term) ?? (isSimpleString(term) ? 'string' : isLiteral(term) ? 'langString' : 'iri');
    return `${type} ${ranks.get(term) ?? 0}`;
  };
  return [...groupBy(keys, (key) => names.map((name) => getGroup(key[name] as Term)).join(' ')).values()];
}

/** Each floating-point term's position in its run of nearly equal values. */
function rankNearlyEqualNumbers(terms: readonly Term[]): Map<Term, number> {
  const ranks = new Map<Term, number>();
  for (const [datatype, epsilon] of EPSILONS) {
    const numbers = [...new Set(terms)]
      .filter((term) => getDatatype(term) === datatype)
      .map((term) => ({ term, value: parseNumber(term) }))
      .sort((left, right) => left.value - right.value);
    let rank = 0;
    for (const [index, { term, value }] of numbers.entries()) {
      const isNear = index > 0 && value - numbers[index - 1].value <= epsilon * Math.max(1, Math.abs(value));
      rank = isNear ? rank + 1 : 0;
      ranks.set(term, rank);
    }
  }
  return ranks;
}

export function createKeyBatch(keys: readonly Row[], dialect: Dialect): KeyBatch {
  const names = Object.keys(keys[0]);
  const tuples = keys.map((key) => names.map((name) => key[name] as Term));
  const unfiltered = {
    extraVariables: [],
    isOversized: false,
    selectMatches: async (rows: readonly Row[]) => rows,
  };
  if (dialect.isRestricted) {
    const spellings = tuples.flatMap((tuple) =>
      tuple.reduce<Term[][]>(
        (prefixes, term) =>
          prefixes.flatMap((prefix) => getStoredSpellings(term).map((spelling) => [...prefix, spelling])),
        [[]],
      ),
    );
    return {
      ...unfiltered,
      // Given a single row, Virtuoso returns the key in place of the stored term.
      valuesText: formatValues(names, [...spellings, names.map(() => UNUSED_IRI)]),
      isOversized: spellings.length > MAX_RESTRICTED_TUPLES && keys.length > 1,
    };
  }
  if (!tuples.flat().some(getDatatype)) return { ...unfiltered, valuesText: formatValues(names, tuples) };
  // An endpoint may match 1 and 1.0 with one stored term, and answer it twice. So typed keys are numbered.
  return {
    valuesText: formatValues(
      [...names, KEY_INDEX],
      tuples.map((tuple, index) => [...tuple, String(index)]),
    ),
    extraVariables: [KEY_INDEX],
    isOversized: false,
    async selectMatches(rows): Promise<Row[]> {
      const valueVariables = new Map(names.map((name) => [name, dialect.mergesIntegerTypes]));
      const canonicalKeys = await canonicalizeRows(keys, valueVariables);
      return (await canonicalizeRows(rows, valueVariables)).flatMap(({ [KEY_INDEX]: indexTerm, ...row }) => {
        const index = parseNumber(indexTerm);
        return getRowKey(row, names) === getRowKey(canonicalKeys[index], names)
          ? [{ ...row, ...keys[index] }]
          : [];
      });
    },
  };
}
