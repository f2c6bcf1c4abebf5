import { Parser } from 'n3';
import { groupBy } from '../../common/group-by.ts';
import { parseNumber, type Term, type Triple, toJson } from '../terms.ts';
import { Graph } from './memory.ts';
import { quadToTriple } from './rdf.ts';

export const HYDRA = 'http://www.w3.org/ns/hydra/core#';
const VOID = 'http://rdfs.org/ns/void#';
const COUNT_PREDICATES = [`<${HYDRA}totalItems>`, `<${VOID}triples>`];
const NEXT_PREDICATES = [`<${HYDRA}next>`, `<${HYDRA}nextPage>`];
const PAGING_PREDICATES = [...COUNT_PREDICATES, ...NEXT_PREDICATES];

export interface FragmentPage {
  /** The triples of every graph, without the metadata. */
  readonly data: readonly Triple[];
  /** The search form at the page's own address. */
  readonly searchForm?: { readonly node: Term; readonly template: string };
  readonly metadata: Graph;
  readonly nextUrl?: string;
  /** The server's estimate for all pages of the fragment. */
  readonly estimatedCount?: number;
  readonly pageSize?: number;
}

/**
 * Splits a page into data and metadata. The data may be in any graph and may itself use Hydra and VoID, so metadata
 * is identified by describing `pageUrl`, not by its vocabulary. Throws on a syntax error.
 */
export function parseFragmentPage(text: string, pageUrl: string, blankScope: string): FragmentPage {
  const quads = new Parser({ baseIRI: pageUrl, blankNodePrefix: '' }).parse(text);
  const graphs = [...groupBy(quads, ({ graph }) => graph.id)].map(([name, members]) => {
    const triples = members.map((quad) => quadToTriple(quad, blankScope));
    const pagingSubjects = triples
      .filter(([, predicate]) => PAGING_PREDICATES.includes(predicate))
      .map(([subject]) => subject);
    const [searchForm] = selectClosest(
      triples.filter(([, predicate]) => predicate === `<${HYDRA}template>`),
      ([, , template]) => rankUrl(toJson(template).value.replace(/\{.*/, ''), pageUrl),
    ).map(([node, , template]) => ({ node, template: toJson(template).value }));
    return { name, triples, pagingSubjects, searchForm };
  });
  const rankSubject = (subject: Term): number => rankUrl(toJson(subject).value, pageUrl);
  const hasOwnForm = ({ searchForm }: (typeof graphs)[number]): boolean =>
    searchForm !== undefined && rankUrl(searchForm.template.replace(/\{.*/, ''), pageUrl) > 0;
  const [pagingGraph] = selectClosest(
    graphs.filter(({ pagingSubjects }) => pagingSubjects.length > 0),
    (graph) => Math.max(...graph.pagingSubjects.map(rankSubject)) + (hasOwnForm(graph) ? 1.5 : 0),
  );
  if (!pagingGraph) return { data: [], metadata: new Graph([]) };
  const formGraph = hasOwnForm(pagingGraph) ? pagingGraph : (graphs.find(hasOwnForm) ?? pagingGraph);
  const pageSubjects = selectClosest(pagingGraph.pagingSubjects, rankSubject);

  const dataTriples: Triple[][] = [];
  const metadataTriples: Triple[][] = [];
  for (const graph of graphs) {
    const { name, triples } = graph;
    if (graph !== pagingGraph && graph !== formGraph) dataTriples.push(triples);
    else if (name !== '') metadataTriples.push(triples);
    else {
      const subjects = findMetadataSubjects(
        triples,
        [...pageSubjects, formGraph.searchForm?.node ?? ''],
        pageUrl,
      );
      metadataTriples.push(triples.filter(([subject]) => subjects.has(subject)));
      dataTriples.push(triples.filter(([subject]) => !subjects.has(subject)));
    }
  }
  const metadata = new Graph(metadataTriples.flat());
  // A server may state a property of the page on the fragment or collection that the page belongs to.
  const getPageProperty = (predicates: readonly Term[]): Term | undefined =>
    selectClosest(
      predicates.flatMap((predicate) => metadata.find(['?subject', predicate, '?value'])),
      ([subject]) => rankSubject(subject),
    )[0]?.[2];
  const count = getPageProperty(COUNT_PREDICATES);
  const next = getPageProperty(NEXT_PREDICATES);
  return {
    data: dataTriples.flat(),
    searchForm: formGraph.searchForm,
    metadata,
    nextUrl: next && toJson(next).value,
    estimatedCount: count === undefined ? undefined : parseNumber(count) || 0,
    pageSize: parseNumber(getPageProperty([`<${HYDRA}itemsPerPage>`])) || undefined,
  };
}

/** In a graph shared with data: `roots`, and the server's resources that are linked to them by Hydra or VoID. */
function findMetadataSubjects(
  triples: readonly Triple[],
  roots: readonly Term[],
  pageUrl: string,
): Set<Term> {
  const subjects = new Set(roots);
  const links = triples.filter(
    ([, predicate]) => predicate.startsWith(`<${HYDRA}`) || predicate === `<${VOID}subset>`,
  );
  for (const node of subjects) {
    for (const [subject, predicate, object] of links) {
      if (object === node) subjects.add(subject);
      // The members of a collection can be data.
      else if (subject === node && predicate === `<${HYDRA}mapping>`) subjects.add(object);
    }
  }
  for (const [subject, predicate] of triples) {
    const isControl = predicate.startsWith(`<${HYDRA}`) || predicate.startsWith(`<${VOID}`);
    if (isControl && rankUrl(toJson(subject).value, pageUrl) > 1) subjects.add(subject);
  }
  return subjects;
}

/** 4 for `pageUrl` in any percent-encoding, 3 with a subset of its parameters, 2 for its path, 1 for its origin, else 0. */
function rankUrl(candidate: string, pageUrl: string): number {
  const [url, page] = [URL.parse(candidate), new URL(pageUrl)];
  if (url?.origin !== page.origin) return 0;
  if (url.pathname !== page.pathname) return 1;
  const isSubset = [...url.searchParams].every(([name, value]) => page.searchParams.get(name) === value);
  if (!isSubset || url.hash) return 2;
  return url.searchParams.size === page.searchParams.size ? 4 : 3;
}

/** The items with the highest rank. */
function selectClosest<Item>(items: readonly Item[], getRank: (item: Item) => number): Item[] {
  const ranks = items.map(getRank);
  const maxRank = Math.max(...ranks);
  return items.filter((_, index) => ranks[index] === maxRank);
}
