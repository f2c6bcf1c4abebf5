import { normalizeTerms } from './evaluate.ts';
import { getDatatype, INTEGER_TYPES, isValueLiteral } from './literals.ts';
import { createLiteral, isSerializable, type Row, type Term, toJson, unique, XSD } from './terms.ts';

/** The variables that hold values of an endpoint that stores by value, each with whether integer subtypes are merged. */
export type ValueVariables = ReadonlyMap<Term, boolean>;

/** Common literals that are canonical already, and need no call to Oxigraph. */
const CANONICAL_LITERAL =
  /^"(?:(?:0|-?[1-9]\d*)"\^\^<.*#integer|(?:true|false)"\^\^<.*#boolean|\d{4}-\d\d-\d\d"\^\^<.*#date)>$/;

/** Maps each literal of `terms` that has several lexical forms to the one form of its value. Other terms may be absent. */
async function getCanonicalTerms(
  terms: readonly (Term | undefined)[],
  mergesIntegerTypes: boolean,
): Promise<Map<Term | undefined, Term>> {
  const literals = unique(terms).filter(
    (term): term is Term =>
      term !== undefined && isValueLiteral(term) && !CANONICAL_LITERAL.test(term) && isSerializable(term),
  );
  const normalized = literals.length > 0 ? await normalizeTerms(literals) : [];
  return new Map(
    literals.map((term, index) => {
      const datatype = getDatatype(term) as string;
      const isMerged =
        mergesIntegerTypes && (INTEGER_TYPES.includes(datatype) || datatype === `${XSD}dateTimeStamp`);
      return [term, isMerged ? normalized[index] : createLiteral(toJson(normalized[index]).value, datatype)];
    }),
  );
}

/** Rewrites the literals of `valueVariables` to their canonical form, after which equal values are equal terms. */
export async function canonicalizeRows(
  rows: readonly Row[],
  valueVariables: ValueVariables,
): Promise<readonly Row[]> {
  let result = rows;
  for (const [name, mergesIntegerTypes] of valueVariables) {
    const canonicalTerms = await getCanonicalTerms(
      rows.map((row) => row[name]),
      mergesIntegerTypes,
    );
    if (canonicalTerms.size > 0)
      result = result.map((row) =>
        canonicalTerms.has(row[name]) ? { ...row, [name]: canonicalTerms.get(row[name]) } : row,
      );
  }
  return result;
}
