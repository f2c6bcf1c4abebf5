import assert from 'node:assert/strict';
import { once } from 'node:events';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { assertSameAnswer, LITERALS, sampleCases } from '../differential.ts';
import { defineEndpointCases, repeatLine } from '../endpoint-cases.ts';
import {
  closeServers,
  createFederation,
  createFileSource,
  runQuery,
  startEndpoint,
  startServer,
} from '../members.ts';
import { startLdfServer, startVirtuoso } from './servers.ts';

const CASES = sampleCases(
  Number(process.env.HIFUN_TEST_SEED ?? 9),
  Number(process.env.HIFUN_TEST_CASES ?? 25),
  8,
);
const NAMES = repeatLine(200, (index) => `:s${index} :name "${index}" .`);
const VOCABULARY_DATA = `:api <http://www.w3.org/ns/hydra/core#totalItems> 3 ; <http://www.w3.org/ns/hydra/core#next> :s1 ;
  <http://rdfs.org/ns/void#triples> 7 ; :name "API" .`;
const KEYS = LITERALS.map((term, index) => `:k${index} :key ${term} .`).join('\n');

/** The fragments server would turn a blank node into an IRI, so Virtuoso gets those of its part. */
function splitBlankNodes([first, second, third]: string[]) {
  const lines = second.split('\n');
  const getLines = (hasBlank: boolean) =>
    lines.filter((line) => line.includes('_:n') === hasBlank).join('\n');
  return [`${first}\n${getLines(true)}`, getLines(false), third];
}

describe('real servers', () => {
  let virtuoso: Awaited<ReturnType<typeof startVirtuoso>>;
  let ldf: Awaited<ReturnType<typeof startLdfServer>>;
  const describeFragments = (url: string) => ({
    description: `fd:interface [ fd:supportedProtocol fd:TPFProtocol ; fd:exampleFragmentAddress "${url}" ]`,
  });

  before(async () => {
    virtuoso = await startVirtuoso();
    const randomParts = CASES.map(({ parts }, index) => {
      const triples = splitBlankNodes(parts)[1];
      return [`case${index}`, { text: index % 2 ? `:g { ${triples} }` : triples }];
    });
    ldf = await startLdfServer({
      trig: { text: `:s0 :name "0" . :g { ${NAMES} } :h { :s1 :name "1" . ${VOCABULARY_DATA} }` },
      turtle: { text: NAMES + VOCABULARY_DATA, graph: 'http://example.org/g' },
      plain: { text: NAMES + VOCABULARY_DATA },
      keys: { text: KEYS },
      ...Object.fromEntries(randomParts),
    });
  });
  after(() => Promise.all([virtuoso?.stop(), ldf?.stop()]));
  afterEach(closeServers);

  describe('Virtuoso', () => {
    defineEndpointCases((turtle) => virtuoso.createEndpoint(turtle), 10_000);

    it('counts a triple in two graphs once', async () => {
      const federation = await createFederation({ remote: await virtuoso.createEndpoint(NAMES, NAMES) });
      for (const query of ['SELECT ?v { ?s :name ?v }', 'SELECT (COUNT(*) AS ?n) { ?s :name ?v }'])
        await assertSameAnswer(federation, NAMES, query);
    });

    it('returns every digit of a double, and valid durations and years', async () => {
      const doubles = [
        Math.PI,
        1 / 3,
        0.1 + 0.2,
        1e-20,
        -1234567.125,
        2 ** 53 + 2,
        1e300 / 7,
        Number.MAX_VALUE,
      ];
      const data = `${doubles.map((value) => `:s :v "${value}"^^xsd:double .`).join('\n')}
        :t :v "-0044-03-15"^^xsd:date . :u :v "P1DT0.5S"^^xsd:duration . :w :v "P400D"^^xsd:duration . :x :v "-P2Y"^^xsd:duration .`;
      await assertSameAnswer(
        await createFederation({ remote: await virtuoso.createEndpoint(data) }),
        data,
        'SELECT * { ?s :v ?v }',
      );
    });
  });

  describe('@ldf/server', () => {
    for (const mediaType of [
      'application/trig',
      'application/n-quads',
      'text/turtle',
      'application/n-triples',
    ]) {
      it(`gives the triples of every graph, as ${mediaType}`, async () => {
        // The proxy selects the serialization. The server builds its links from the Host header.
        const proxy = await startServer(async (request, response) => {
          const headers = { host: request.headers.host, accept: mediaType };
          const [upstream] = await once(get(ldf.origin + request.url, { headers }), 'response');
          assert.ok(upstream.headers['content-type'].startsWith(mediaType));
          response.writeHead(upstream.statusCode).end(await text(upstream));
        });
        for (const path of ['trig', 'turtle', 'plain']) {
          const federation = await createFederation({ pages: describeFragments(new URL(path, proxy).href) });
          for (const query of [
            'SELECT * { ?s ?p ?o }',
            'SELECT * { :api ?p ?o }',
            'SELECT * { ?s :name "1" }',
          ])
            assert.ok(await assertSameAnswer(federation, NAMES + VOCABULARY_DATA, query, path));
          assert.deepEqual(await runQuery(federation, `SELECT * { ?s :name "it's" }`), []);
        }
      });
    }

    it('joins keys of every datatype, from a file and from Virtuoso', async () => {
      const stored = KEYS.replaceAll(':key', ':stored');
      for (const other of [createFileSource(stored), await virtuoso.createEndpoint(stored)]) {
        const federation = await createFederation(
          { other, pages: describeFragments(`${ldf.origin}/keys`) },
          { join: 'bind' },
        );
        await assertSameAnswer(
          federation,
          stored + KEYS,
          'SELECT * { ?s :stored ?v OPTIONAL { ?k :key ?v } }',
        );
      }
    });
  });

  it('gives the answer of one store, over random splits and queries', async function () {
    this.timeout(CASES.length * 20_000);
    let answeredCount = 0;
    for (const [index, { parts, runs }] of CASES.entries()) {
      const [first, , third] = splitBlankNodes(parts);
      const members = {
        first: await virtuoso.createEndpoint(first),
        second: describeFragments(`${ldf.origin}/case${index}`),
        third: await [virtuoso.createEndpoint, startEndpoint, createFileSource][index % 3](third),
      };
      const turtle = parts.join('\n');
      const singleEndpoint = await virtuoso.createEndpoint(turtle);
      for (const [query, options] of runs) {
        const context = `${JSON.stringify(options)}, case ${index}\n${parts.join('\n--\n')}`;
        await assertSameAnswer(
          await createFederation({ whole: singleEndpoint }, options),
          turtle,
          query,
          `one endpoint, ${context}`,
        );
        if (await assertSameAnswer(await createFederation(members, options), turtle, query, context))
          answeredCount++;
      }
    }
    assert.ok(answeredCount > CASES.length * 2, `only ${answeredCount} queries had rows`);
  });
});
