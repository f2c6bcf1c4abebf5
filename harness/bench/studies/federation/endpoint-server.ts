import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Store } from 'oxigraph';

export function createStore(turtle: string): Store {
  const store = new Store();
  store.load(turtle, { format: 'text/turtle', base_iri: 'http://example.org/' });
  return store;
}

/** Listens on a free port of the loopback interface. */
export async function startHttpServer(listener: RequestListener): Promise<{ server: Server; url: string }> {
  const server = createServer({ keepAliveTimeout: 60_000, maxHeaderSize: 1 << 20 }, listener).listen(
    0,
    '127.0.0.1',
  );
  await once(server, 'listening');
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/sparql` };
}

/** The query of a request, in any of the SPARQL protocol's three forms. */
export async function readSparqlQuery(request: IncomingMessage): Promise<string | null> {
  if (request.method === 'GET')
    return new URL(request.url as string, 'http://127.0.0.1').searchParams.get('query');
  const body = await text(request);
  return request.headers['content-type']?.startsWith('application/sparql-query')
    ? body
    : new URLSearchParams(body).get('query');
}

export function formatFederationDescription(addresses: Readonly<Record<string, string>>): string {
  const members = Object.entries(addresses).map(
    ([name, address]) =>
      `[] fd:serviceURI "${name}" ; fd:interface [ fd:supportedProtocol fd:SPARQLProtocol ; fd:endpointAddress "${address}" ] .\n`,
  );
  return `PREFIX fd: <http://w3id.org/hefquin/feddesc#>\n${members.join('')}`;
}
