import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { Parser } from 'n3';
import type { Store } from 'oxigraph';
import {
  createStore,
  readSparqlQuery,
  startHttpServer,
} from '../../harness/bench/studies/federation/endpoint-server.ts';
import {
  type Federation,
  type FederationOptions,
  openFederation,
} from '../../harness/federation/federation.ts';
import { quadToTriple } from '../../harness/federation/sources/rdf.ts';
import { collectRows } from '../../harness/federation/streams.ts';
import { parseJsonBinding, type Row, toJson } from '../../harness/federation/terms.ts';
import { createScratchDirectory } from '../support/files.ts';

export const PREFIX = 'PREFIX : <http://example.org/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n';

const servers: Server[] = [];

export function closeServers() {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
}

export async function startServer(listener: RequestListener) {
  const { server, url } = await startHttpServer(listener);
  servers.push(server);
  return url;
}

interface EndpointBehavior {
  /** Returns true if it has answered. */
  intercept?(response: ServerResponse, count: number, query: string): unknown;
  /** Changes the rows of each answer. */
  rows?<Binding>(bindings: Binding[]): Binding[];
  /** Changes each query before the store gets it. */
  rewriteQuery?(query: string): string;
}

/** A real store. Like many endpoints, it labels the blank nodes of each response afresh. */
export async function startEndpoint(
  turtle: string,
  { intercept, rows = (all) => all, rewriteQuery = (query) => query }: EndpointBehavior = {},
) {
  const member = { store: createStore(PREFIX + turtle), queries: [] as string[], description: '', url: '' };
  member.url = await startServer(async (request, response) => {
    const query = (await readSparqlQuery(request)) as string;
    if (await intercept?.(response, member.queries.push(query), query)) return;
    if (!intercept) member.queries.push(query);
    try {
      const labels: string[] = [];
      const answer = JSON.parse(
        member.store.query(rewriteQuery(query), { results_format: 'json' }) as string,
        (_, term) => {
          if (term?.type !== 'bnode') return term;
          if (!labels.includes(term.value)) labels.push(term.value);
          return { type: 'bnode', value: `b${labels.indexOf(term.value)}` };
        },
      );
      response.end(JSON.stringify({ ...answer, results: { bindings: rows(answer.results.bindings) } }));
    } catch (error) {
      response.writeHead(400).end(String(error));
    }
  });
  member.description = `fd:interface [ fd:supportedProtocol fd:SPARQLProtocol ; fd:endpointAddress "${member.url}" ]`;
  return member;
}

/**
 * A Triple Pattern Fragments server with three triples a page. `nextOf` may change or drop its links, `estimateCount`
 * may change its counts, and `dataGraph` names the graph of its data.
 */
export async function startFragmentsServer(
  turtle: string,
  {
    graphs = true,
    nextOf: rewriteNextUrl = (next: string): string | undefined => next,
    estimateCount = (count: number) => count,
    statesPageSize = true,
    dataGraph = '',
  } = {},
) {
  const parse = (text: string) => new Parser().parse(PREFIX + text).map((quad) => quadToTriple(quad));
  const member = {
    triples: parse(turtle),
    load: (text: string) => Object.assign(member, { triples: parse(text) }),
    description: '',
  };
  const formatTerm = (term: string) => {
    const { type, value, datatype, 'xml:lang': language } = toJson(term);
    return type === 'literal'
      ? `"${value}"${language ? `@${language}` : ''}${datatype ? `^^${datatype}` : ''}`
      : value;
  };
  const url: string = await startServer((request: IncomingMessage, response) => {
    const page = new URL(request.url as string, url);
    const requestedTerms = ['s', 'p', 'o'].map((name) => page.searchParams.get(name));
    const matches = member.triples.filter((triple) =>
      triple.every(
        (term, position) => !requestedTerms[position] || requestedTerms[position] === formatTerm(term),
      ),
    );
    const start = Number(page.searchParams.get('start'));
    const nextUrl = new URL(page);
    nextUrl.searchParams.set('start', String(start + 3));
    const next = start + 3 < matches.length && rewriteNextUrl(nextUrl.href);
    const controls = `<${url}#data> hydra:search [ hydra:template "${url}{?s,p,o}" ; hydra:mapping
      [ hydra:variable "s" ; hydra:property rdf:subject ], [ hydra:variable "p" ; hydra:property rdf:predicate ],
      [ hydra:variable "o" ; hydra:property rdf:object ] ] .
      <${page}> hydra:totalItems ${estimateCount(matches.length)} ${statesPageSize ? '; hydra:itemsPerPage 3' : ''} ${next ? `; hydra:next <${next}>` : ''} .`;
    response.end(`PREFIX hydra: <http://www.w3.org/ns/hydra/core#> PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
      ${dataGraph} { ${matches
        .slice(start, start + 3)
        .map((triple) => `${triple.join(' ')} .`)
        .join('\n')} }
      ${graphs ? `<${url}#controls> { ${controls} }` : controls}`);
  });
  member.description = `fd:interface [ fd:supportedProtocol fd:TPFProtocol ; fd:exampleFragmentAddress "${url}" ]`;
  return member;
}

export function createFileSource(turtle: string) {
  const path = join(createScratchDirectory({ 'data.ttl': PREFIX + turtle }), 'data.ttl');
  return { description: `fd:interface [ fd:endpointAddress "${path}" ]` };
}

type MemberDescriptions = Record<string, { description: string }>;

/** A name that is no IRI is taken in the namespace of `:`. */
export function writeFederationFile(members: MemberDescriptions, files: Record<string, string> = {}) {
  const lines = Object.entries(members).map(
    ([name, { description }]) =>
      `[] fd:serviceURI "${new URL(name, 'http://example.org/')}" ; ${description} .`,
  );
  const text = `PREFIX fd: <http://w3id.org/hefquin/feddesc#>\n${lines.join('\n')}\n`;
  return join(createScratchDirectory({ 'federation.ttl': text, ...files }), 'federation.ttl');
}

export function createFederation(members: MemberDescriptions, options: FederationOptions = {}, files = {}) {
  return openFederation(writeFederationFile(members, files), { onWarning: () => {}, ...options });
}

/** One line a solution, with short terms and without the labels of blank nodes. */
export function formatRows(rows: readonly Row[], variables: readonly string[]) {
  const abbreviateTerm = (term = '-') =>
    term
      .replace(/^_:.*/, '_')
      .replace(/^<http:\/\/example.org\/(.*)>$/, ':$1')
      .replace(/^"(.*)"\^\^<.*#integer>$/, '$1');
  return rows.map((row) =>
    variables
      .toSorted()
      .map((name) => abbreviateTerm(row[`?${name}`]))
      .join(' '),
  );
}

export async function runQuery(federation: Federation, query: string) {
  const { rows, variables } = federation.query(PREFIX + query);
  const lines = formatRows(await collectRows(rows), variables);
  return /ORDER BY[^}]*$/.test(query) ? lines : lines.sort();
}

export function getExpectedRows(store: Store, query: string) {
  const { head, results } = JSON.parse(store.query(PREFIX + query, { results_format: 'json' }) as string);
  const lines = formatRows(
    results.bindings.map((binding: never) => parseJsonBinding(binding)),
    head.vars,
  );
  return /ORDER BY[^}]*$/.test(query) ? lines : lines.sort();
}
