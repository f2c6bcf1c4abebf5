import { InputError } from '../../common/errors.ts';
import type { RowStream } from '../streams.ts';
import { mergeStreams } from '../streams.ts';
import { appendToGroup, isSerializable, RDF, type Row, type Term, type Triple, unique } from '../terms.ts';
import { Graph } from './memory.ts';
import { readTriples } from './rdf.ts';
import type { Source, Statistics } from './source.ts';

const OWL = 'http://www.w3.org/2002/07/owl#';
const RDFS = 'http://www.w3.org/2000/01/rdf-schema#';
const EQUIVALENCES = ['sameAs', 'equivalentClass', 'equivalentProperty'].map((name) => `<${OWL}${name}>`);
const INCLUSIONS = ['subClassOf', 'subPropertyOf'].map((name) => `<${RDFS}${name}>`);

/** Maps a member's local terms to the federation's global terms and back. Unlisted terms are unchanged. */
export interface Mapping {
  readonly toLocal: ReadonlyMap<Term, readonly Term[]>;
  readonly toGlobal: ReadonlyMap<Term, readonly Term[]>;
}

/** Each triple is `local relation global`, or `global owl:unionOf (local ...)`. */
export async function readMapping(file: string): Promise<Mapping> {
  const graph = new Graph(await readTriples(file));
  const toLocal = new Map<Term, Term[]>();
  const toGlobal = new Map<Term, Term[]>();
  const addMapping = (local: Term, global: Term, keepsLocal: boolean): void => {
    if (!isSerializable(local) || !isSerializable(global)) {
      throw new InputError(
        'bad_mapping',
        `a mapping relates two IRIs, and this one has ${local} and ${global}`,
        { place: { file } },
      );
    }
    if (!toLocal.has(global)) toLocal.set(global, [global]);
    appendToGroup(toLocal, global, local);
    appendToGroup(toGlobal, local, global);
    if (keepsLocal) appendToGroup(toGlobal, local, local);
  };
  for (const [subject, predicate, object] of graph.find(['?s', '?p', '?o'])) {
    if (EQUIVALENCES.includes(predicate) || INCLUSIONS.includes(predicate))
      addMapping(subject, object, INCLUSIONS.includes(predicate));
    if (predicate !== `<${OWL}unionOf>`) continue;
    const cells = new Set([object]);
    for (const cell of cells) {
      for (const local of graph.getObjects(cell, `<${RDF}first>`)) addMapping(local, subject, true);
      for (const rest of graph.getObjects(cell, `<${RDF}rest>`)) cells.add(rest);
    }
  }
  if (toGlobal.size > 0) return { toLocal, toGlobal };
  const suggestion =
    'Relate terms by owl:sameAs, owl:equivalentClass, owl:equivalentProperty, rdfs:subClassOf or rdfs:subPropertyOf.';
  throw new InputError('bad_mapping', 'it holds no mapping', { place: { file }, suggestion });
}

/** Wraps `source` in the global vocabulary. It accepts single patterns only, as filters use global terms. */
export function createMappedSource(source: Source, mapping: Mapping): Source {
  const { toLocal, toGlobal } = mapping;
  const getLocalPatterns = (pattern: Triple): Triple[] =>
    enumerateTranslations(pattern, toLocal) as unknown as Triple[];
  const translateRows = (rows: readonly Row[], terms: Mapping['toLocal']): Row[] =>
    rows.flatMap((row) => {
      const names = Object.keys(row);
      return enumerateTranslations(Object.values(row) as Term[], terms).map((values) =>
        Object.fromEntries(names.map((name, index) => [name, values[index]])),
      );
    });
  const snapshot = source.snapshot?.bind(source);
  return {
    name: source.name,
    kind: `${source.kind}, with a vocabulary mapping`,
    getProfile: () => source.getProfile(),
    getDialect: () => source.getDialect(),
    async probe(patterns, session): Promise<Statistics[]> {
      const variants = patterns.map(getLocalPatterns);
      const statistics = await source.probe(variants.flat(), session);
      return variants.map(({ length }) => statistics.splice(0, length).reduce(addStatistics));
    },
    async *match(pattern, keys, session): RowStream {
      const localKeys = keys && translateRows(keys, toLocal);
      for await (const rows of mergeStreams(
        getLocalPatterns(pattern).map((variant) => source.match(variant, localKeys, session)),
      )) {
        yield translateRows(rows, toGlobal);
      }
    },
    snapshot:
      snapshot && ((patterns) => createMappedSource(snapshot(patterns.flatMap(getLocalPatterns)), mapping)),
  };
}

/** Every way to replace each of `terms` by one of its counterparts. */
function enumerateTranslations(terms: readonly Term[], counterparts: Mapping['toLocal']): Term[][] {
  return terms.reduce<Term[][]>(
    (prefixes, term) =>
      prefixes.flatMap((prefix) =>
        unique(counterparts.get(term) ?? [term]).map((other) => [...prefix, other]),
      ),
    [[]],
  );
}

function addStatistics(left: Statistics, right: Statistics): Statistics {
  return {
    rows: left.rows + right.rows,
    distinct: left.distinct?.map((count, position) => count + (right.distinct?.[position] ?? 0)),
    blank: left.blank?.map((blank, position) => blank || right.blank?.[position] === true),
  };
}
