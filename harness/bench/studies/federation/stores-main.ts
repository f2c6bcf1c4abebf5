import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage } from '../../../common/errors.ts';
import { serveParent } from '../../../common/serve-parent.ts';
import type { Traffic } from './data.ts';
import { createStore, readSparqlQuery, startHttpServer } from './endpoint-server.ts';
import { generateStores } from './workload.ts';

/**
 * The first request starts the stores, and the reply is their URLs. Each later one sets `delayMs`, and the reply is the
 * traffic since the previous request.
 */
export type StoreRequest = { readonly seed: number; readonly people: number } | { readonly delayMs: number };

let delayMs = 0;
let requests = 0;
let answers: string[] = [];

async function startStore(turtle: string): Promise<string> {
  const store = createStore(turtle);
  const { url } = await startHttpServer(async (request, response) => {
    requests++;
    try {
      const query = await readSparqlQuery(request);
      if (!query) throw new Error('the request has no query');
      if (delayMs > 0) await sleep(delayMs);
      const answer = store.query(query, { results_format: 'json' }) as string;
      answers.push(answer);
      response.writeHead(200, { 'content-type': 'application/sparql-results+json' }).end(answer);
    } catch (error) {
      response.writeHead(400).end(getErrorMessage(error));
    }
  });
  return url;
}

serveParent(async (request: StoreRequest): Promise<string[] | Traffic> => {
  if ('seed' in request) return Promise.all(generateStores(request.seed, request.people).map(startStore));
  const rows = answers.reduce(
    (total, answer) => total + (JSON.parse(answer).results?.bindings.length ?? 1),
    0,
  );
  const traffic = { requests, rows };
  [delayMs, requests, answers] = [request.delayMs, 0, []];
  return traffic;
});
