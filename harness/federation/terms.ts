/**
 * An RDF term as N-Triples spells it, or a variable as `?name`. Each term has one spelling, so `===` is term
 * identity, and the spelling is also its SPARQL syntax.
 */
export type Term = string;

export type Triple = readonly [subject: Term, predicate: Term, object: Term];

/** A solution, by variable with its `?`. An unbound variable is absent or undefined. */
export type Row = Readonly<Record<Term, Term | undefined>>;

/** A term in the SPARQL JSON results format. */
export interface JsonTerm {
  readonly type: string;
  readonly value: string;
  readonly datatype?: string;
  readonly 'xml:lang'?: string;
}

/** A term of the RDF/JS data model. */
export interface RdfJsTerm {
  readonly termType: string;
  readonly value: string;
  readonly language?: string;
  readonly datatype?: { readonly value: string };
}

export const XSD = 'http://www.w3.org/2001/XMLSchema#';
export const RDF = 'http://www.w3.org/1999/02/22-rdf-syntax-ns#';
/** Prefix of generated variables. User queries may not use it. */
export const INTERNAL_PREFIX = '?hifun_';
const XSD_STRING = `${XSD}string`;
const SERIALIZABLE_TERM =
  /^(?:<[^\p{Cc} <>"{}|^`\\]*>|"(?:[^"\\]|\\.)*"(?:@[a-z]+(?:-[a-z\d]+)*|\^\^<[^\p{Cc} <>"{}|^`\\]*>)?)$/u;

export const isVariable = (term: Term): boolean => term[0] === '?';
export const isBlank = (term: Term | undefined): boolean => term?.[0] === '_';
export const isLiteral = (term: Term): boolean => term[0] === '"';

/** Whether a query can hold the term. A blank node or a malformed IRI would change the query's meaning. */
export const isSerializable = (term: Term): boolean => SERIALIZABLE_TERM.test(term);

export function createLiteral(text: string, datatype = XSD_STRING, language = ''): Term {
  const quoted = JSON.stringify(text);
  if (language) return `${quoted}@${language.toLowerCase()}`;
  return datatype === XSD_STRING ? quoted : `${quoted}^^<${datatype}>`;
}

/** `scope` prefixes blank node labels, so that those of different documents do not collide. */
export function fromRdfJs({ termType, value, datatype, language }: RdfJsTerm, scope = ''): Term {
  if (termType === 'NamedNode') return `<${value}>`;
  if (termType === 'Literal') return createLiteral(value, datatype?.value, language);
  if (termType === 'Variable') return `?${value}`;
  if (termType === 'BlankNode') return `_:${scope}${value}`;
  throw new Error('it holds a triple term, and RDF 1.2 is not supported');
}

export function fromJson(term: JsonTerm, scope = ''): Term {
  const { type, value } = term;
  if (typeof value !== 'string') throw new Error(`it holds a term of the unsupported type "${type}"`);
  if (type === 'uri') return `<${value}>`;
  return type === 'bnode' ? `_:${scope}${value}` : createLiteral(value, term.datatype, term['xml:lang']);
}

export function toJson(term: Term): JsonTerm {
  if (isBlank(term)) return { type: 'bnode', value: term.slice(2) };
  if (!isLiteral(term)) return { type: 'uri', value: term.slice(1, -1) };
  let end = 1;
  while (term[end] !== '"') end += term[end] === '\\' ? 2 : 1;
  const value: string = JSON.parse(term.slice(0, end + 1));
  if (term[end + 1] === '@') return { type: 'literal', value, 'xml:lang': term.slice(end + 2) };
  return end + 1 < term.length
    ? { type: 'literal', value, datatype: term.slice(end + 4, -1) }
    : { type: 'literal', value };
}

export function parseNumber(term: Term | undefined): number {
  return term ? Number(toJson(term).value) : Number.NaN;
}

export function parseJsonBinding(binding: Readonly<Record<string, JsonTerm>>, scope = ''): Row {
  const row: Record<Term, Term> = {};
  for (const name in binding) row[`?${name}`] = fromJson(binding[name], scope);
  return row;
}

/** Equal for two rows exactly if they agree on `variables`. */
export function getRowKey(row: Row, variables: readonly Term[]): string {
  return variables.length === 1 ? (row[variables[0]] ?? '') : variables.map((name) => row[name]).join('\n');
}

export function projectRow(row: Row, variables: readonly Term[]): Row {
  const projection: Record<Term, Term | undefined> = {};
  for (const name of variables) if (row[name] !== undefined) projection[name] = row[name];
  return projection;
}

export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

export function appendToGroup<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** SELECT needs at least one variable. */
export function formatSelectList(variables: readonly Term[]): string {
  return variables.join(' ') || `${INTERNAL_PREFIX}none`;
}

export function formatValues(
  variables: readonly Term[],
  rows: readonly (readonly (Term | undefined)[])[],
): string {
  const tuples = rows.map((row) => `(${row.map((term) => term ?? 'UNDEF').join(' ')})`);
  return `VALUES (${variables.join(' ')}) { ${tuples.join(' ')} }`;
}
