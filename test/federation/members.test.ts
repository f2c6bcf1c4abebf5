import assert from 'node:assert/strict';
import { join } from 'node:path';
import { openFederation } from '../../harness/federation/federation.ts';
import { collectRows } from '../../harness/federation/streams.ts';
import { createScratchDirectory } from '../support/files.ts';
import {
  closeServers,
  createFederation,
  createFileSource,
  PREFIX,
  runQuery,
  startEndpoint,
  startFragmentsServer,
  startServer,
} from './members.ts';

const repeatLine = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join('\n');
const NAMES = repeatLine(10, (index) => `:s${index} :name "${index}" .`);
const BLANK_NAMES = repeatLine(10, (index) => `[] :name "${index}" .`);
const ALL = 'SELECT * { ?s :name ?name }';

describe('members that fail or truncate responses', () => {
  afterEach(closeServers);

  it('completes an answer that an endpoint cuts off, also one that ignores the order', async () => {
    const expected = await runQuery(await createFederation({ names: createFileSource(NAMES) }), ALL);
    const behaviors: (<Binding>(all: Binding[]) => Binding[])[] = [
      (all) => all.slice(0, 5),
      (all) => all.toReversed().slice(0, 5),
      (all) => all.toReversed(),
    ];
    for (const rows of behaviors)
      assert.deepEqual(
        await runQuery(await createFederation({ names: await startEndpoint(NAMES, { rows }) }), ALL),
        expected,
      );
  });

  it('fails if partitions cannot complete the answer', async () => {
    const tooLarge = repeatLine(2000, (index) => `:s${index} :name "${index}" .`);
    for (const data of [BLANK_NAMES, tooLarge]) {
      const cut = await startEndpoint(data, { rows: (all) => all.slice(0, 5) });
      await assert.rejects(runQuery(await createFederation({ cut }), ALL), {
        code: 'truncated',
        message: /example.org\/cut.*after 5 rows/,
      });
    }
    const shrinking = await startEndpoint(NAMES, {
      rows: (all) => all.slice(0, 5),
      intercept(_response, _count, query) {
        if (query.includes('MD5')) shrinking.store.update(`${PREFIX} DELETE WHERE { :s1 :name ?name }`);
      },
    });
    await assert.rejects(runQuery(await createFederation({ shrinking }), ALL), {
      code: 'truncated',
      message: /9 rows in partitions, but counts 10/,
    });
  });

  it('halves a batch whose answer is cut off', async () => {
    const names = await startEndpoint(NAMES, { rows: (all) => all.slice(0, 4) });
    const federation = await createFederation({ names }, { join: 'bind' });
    assert.equal(
      (
        await runQuery(
          federation,
          `SELECT * { VALUES ?s { ${repeatLine(10, (index) => `:s${index}`)} } ?s :name ?name }`,
        )
      ).length,
      10,
    );
  });

  it('fails if splitting a batch would give one blank node two labels', async () => {
    const data = repeatLine(10, (index) => `:s${index} :owner _:shared .`);
    const owners = await startEndpoint(data, { rows: (all) => all.slice(0, 6) });
    const keys = repeatLine(10, (index) => `:s${index}`);
    const query = `SELECT (COUNT(DISTINCT ?o) AS ?n) { VALUES ?s { ${keys} } ?s :owner ?o }`;
    await assert.rejects(runQuery(await createFederation({ owners }, { join: 'bind' }), query), {
      code: 'truncated',
    });
  });

  it('sends batched requests separately if their response is truncated', async () => {
    const names = await startEndpoint(NAMES, { rows: (all) => all.slice(0, 11) });
    const answer = await runQuery(
      await createFederation({ names }),
      'SELECT * { ?s :name ?a . ?t :name ?b }',
    );
    assert.deepEqual([new Set(answer).size, answer.length, names.queries.length], [100, 100, 4]);
  });

  it('waits as Retry-After asks, and gives up after its retries', async () => {
    const times: number[] = [];
    const busy = await startEndpoint(NAMES, {
      intercept: (response, count) =>
        times.push(performance.now()) && count === 1 && response.writeHead(429, { 'retry-after': '1' }).end(),
    });
    assert.equal((await runQuery(await createFederation({ busy }), ALL)).length, 10);
    assert.ok(times[1] - times[0] >= 990);
    const down = await startEndpoint('', {
      intercept: (response) => response.writeHead(503, { 'retry-after': '0' }).end(),
    });
    await assert.rejects(runQuery(await createFederation({ busy, down }, { retries: 3 }), ALL), {
      code: 'source_failed',
      message: /down.*503.*4 attempts/,
    });
    assert.equal(down.queries.length, 4);
    const away = await startEndpoint('', {
      intercept: (response) => response.writeHead(503, { 'retry-after': '3600' }).end(),
    });
    await assert.rejects(runQuery(await createFederation({ away }), ALL), /asks to wait 3600 s/);
  });

  it('fails on a body that hangs, breaks off or is no result', async () => {
    const hangs = await startEndpoint('', { intercept: (response) => response.write('{"head":') || true });
    await assert.rejects(
      runQuery(await createFederation({ hangs }, { timeoutMs: 50, retries: 0 }), ALL),
      /within 50 ms/,
    );
    for (const body of ['{"results":{"bindings":[', '<html></html>', '{}']) {
      const broken = await startEndpoint(NAMES, {
        intercept: (response, count) => count > 1 && response.end(body),
      });
      await assert.rejects(runQuery(await createFederation({ broken }), ALL), /no complete SPARQL JSON/);
    }
  });

  it('enforces maxRequests and parallelRequests', async () => {
    await assert.rejects(
      runQuery(await createFederation({ pages: await startFragmentsServer(NAMES) }, { maxRequests: 4 }), ALL),
      { code: 'too_many_requests' },
    );
    let [activeCount, maxActiveCount] = [0, 0];
    const slow = await startEndpoint(NAMES, {
      async intercept() {
        maxActiveCount = Math.max(maxActiveCount, ++activeCount);
        await new Promise((resolve) => setTimeout(resolve, 20));
        activeCount--;
      },
    });
    await runQuery(
      await createFederation({ slow }, { parallelRequests: 2 }),
      `SELECT * { ${repeatLine(5, (index) => `SERVICE SILENT :slow { :s${index} :name ?n${index} }`)} }`,
    );
    assert.deepEqual([slow.queries.length, maxActiveCount <= 2], [6, true]);
  });

  it('fails on fragments whose pages end early or form a cycle', async () => {
    await assert.rejects(
      runQuery(
        await createFederation({ a: await startFragmentsServer(NAMES, { nextOf: () => undefined }) }),
        ALL,
      ),
      { code: 'truncated' },
    );
    const round = await startFragmentsServer(NAMES, {
      nextOf: (next) => next.replace(/start=\d+/, 'start=3'),
    });
    await assert.rejects(runQuery(await createFederation({ round }), ALL), /links back/);
  });

  it('sends requests only to member URLs', async () => {
    let requestCount = 0;
    const nonMemberUrl = await startServer((_, response) => response.end(String(requestCount++)));
    const names = await startEndpoint(NAMES);
    const federation = await createFederation({ names });
    await assert.rejects(
      runQuery(federation, `SELECT * { ?s :name ?n SERVICE <${nonMemberUrl}> { ?s ?p ?o } }`),
      { code: 'not_a_member' },
    );
    assert.deepEqual(names.queries, []);
    await assert.rejects(
      runQuery(federation, `SELECT * { VALUES ?at { <${nonMemberUrl}> } SERVICE ?at { ?s ?p ?o } }`),
      { code: 'not_a_member' },
    );
    assert.deepEqual(
      await runQuery(
        federation,
        `SELECT * { SERVICE :names { :s1 :name ?n SERVICE SILENT <${nonMemberUrl}> { ?s ?p ?o } } }`,
      ),
      ['"1" - - -'],
    );
    assert.ok(!names.queries.join().includes('SERVICE'));
    const startRedirectingEndpoint = (location: string) =>
      startEndpoint('', { intercept: (response) => response.writeHead(307, { location }).end() });
    for (const moved of [
      await startRedirectingEndpoint(nonMemberUrl),
      await startRedirectingEndpoint('/sparql-other'),
      await startFragmentsServer(NAMES, { nextOf: () => nonMemberUrl }),
    ]) {
      await assert.rejects(runQuery(await createFederation({ moved }), ALL), { code: 'not_a_member' });
    }
    assert.equal(requestCount, 0);
    assert.equal(
      (
        await runQuery(
          await createFederation({ names, moved: await startRedirectingEndpoint(names.url) }),
          `SELECT * { SERVICE :moved { ?s ?p ?o } }`,
        )
      ).length,
      10,
    );
  });

  it('discards all rows of a failed SERVICE SILENT, with a warning', async () => {
    const warnings: string[] = [];
    const cut = await startEndpoint(BLANK_NAMES, { rows: (all) => all.slice(0, 5) });
    const federation = await createFederation({ cut }, { onWarning: (message) => warnings.push(message) });
    assert.deepEqual(
      await runQuery(federation, 'SELECT * { VALUES ?s { :s1 } SERVICE SILENT :cut { ?s :name ?name } }'),
      ['- :s1'],
    );
    assert.match(warnings.join(), /SILENT.*cut its answer off/);
  });

  it('isolates an error under SILENT from other requests', async () => {
    const picky = await startEndpoint(`${NAMES} :s1 :secret 1 .`, {
      intercept: (response, count, query) =>
        count > 1 && query.includes('secret') && response.writeHead(403).end(),
    });
    const query = 'SELECT * { SERVICE :picky { :s1 :name ?n } SERVICE SILENT :picky { ?s :secret ?x } }';
    assert.deepEqual(await runQuery(await createFederation({ picky }), query), ['"1" - -']);
  });

  it('lets no malformed term of one member change a request to another', async () => {
    const odd = await startEndpoint(':a :to :b .', {
      rows: (all) => JSON.parse(JSON.stringify(all).replace('org/b"', 'org/s1>) (<http://example.org/s2"')),
    });
    const names = await startEndpoint(NAMES);
    assert.deepEqual(
      await runQuery(
        await createFederation({ odd, names }, { join: 'bind' }),
        'SELECT * { :a :to ?s OPTIONAL { ?s :name ?name } FILTER(BOUND(?name)) }',
      ),
      [],
    );
    assert.ok(!names.queries.join().includes('s2'));
  });

  it('notices blank nodes that appeared after the probe', async () => {
    const [a, b] = [await startEndpoint(':x :p :y . :y :q 1 .'), await startEndpoint(':u :p :v . :v :q 2 .')];
    const federation = await createFederation({ a, b }, { join: 'hash' });
    const query = 'SELECT ?n { ?s :p ?o . ?o :q ?n }';
    assert.deepEqual(await runQuery(federation, query), ['1', '2']);
    a.store.update(`${PREFIX} INSERT DATA { :x :p [ :q 3 ] }`);
    assert.deepEqual(await runQuery(federation, query), ['1', '2', '3']);
  });

  it('streams rows before a slow member has answered, and stops when told to', async () => {
    const slow = await startEndpoint(':x :name "x" .', { intercept: (_, count) => count > 1 });
    const controller = new AbortController();
    const { rows } = (await createFederation({ slow, quick: await startEndpoint(NAMES) })).query(
      PREFIX + ALL,
      controller.signal,
    );
    assert.equal((await rows[Symbol.asyncIterator]().next()).value.length, 10);
    controller.abort();
    await assert.rejects(collectRows(rows), { name: 'AbortError' });
  });
});

describe('a federation file', () => {
  afterEach(closeServers);

  it('accepts a member with an unsupported protocol, until a query needs it', async () => {
    const warnings: string[] = [];
    const bolt = {
      description:
        'fd:interface [ fd:supportedProtocol fd:BoltProtocol ; fd:endpointAddress "bolt://127.0.0.1:1" ]',
    };
    const federation = await createFederation(
      { bolt, names: createFileSource(NAMES) },
      { onWarning: (message) => warnings.push(message) },
    );
    assert.equal((await runQuery(federation, 'SELECT * { SERVICE :names { ?s ?p ?o } }')).length, 10);
    assert.equal(warnings.length, 0);
    assert.equal((await runQuery(federation, ALL)).length, 10);
    assert.match(warnings.join(), /bolt.*left out/);
    await assert.rejects(runQuery(federation, 'ASK { SERVICE :bolt { ?s ?p ?o } }'), {
      code: 'unsupported',
      message: /fd:BoltProtocol/,
    });
  });

  it('translates terms both ways, for each kind of member', async () => {
    const data = ':ann1 a :Painter ; :bornIn :oslo . :bob a :Poet ; :bornIn [ :label "?" ] .';
    const mapping = `${PREFIX} PREFIX owl: <http://www.w3.org/2002/07/owl#>
      :ann1 owl:sameAs :ann . :bornIn owl:equivalentProperty :birthPlace . :Artist owl:unionOf (:Poet) .
      :Painter <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Artist .`;
    for (const { description } of [
      await startEndpoint(data),
      createFileSource(data),
      await startFragmentsServer(data, { graphs: false }),
    ]) {
      const members = {
        art: { description: `${description} ; fd:vocabularyMappingsFile "map.ttl"` },
        ages: createFileSource(':ann :age 30 .'),
      };
      const federation = await createFederation(members, { join: 'bind' }, { 'map.ttl': mapping });
      assert.deepEqual(
        await runQuery(federation, 'SELECT * { ?who :age 30 ; a :Artist ; :birthPlace ?place }'),
        [':oslo :ann'],
      );
      assert.deepEqual(await runQuery(federation, 'SELECT * { :ann ?p ?o FILTER(?p = :birthPlace) }'), [
        ':oslo :birthPlace',
      ]);
      assert.deepEqual(
        await runQuery(federation, 'SELECT * { ?who a :Artist ; :birthPlace [ :label ?label ] }'),
        ['"?" :bob'],
      );
      assert.deepEqual(await runQuery(federation, 'SELECT * { :ann a ?class }'), [':Artist', ':Painter']);
    }
  });

  it('is refused if a mapping file maps nothing', async () => {
    const members = {
      a: { description: `${createFileSource('').description} ; fd:vocabularyMappingsFile "map.ttl"` },
    };
    await assert.rejects(
      createFederation(members, {}, { 'map.ttl': `${PREFIX} :a :sameAs :b .` }),
      /map.ttl: it holds no mapping/,
    );
  });

  it('is rejected with the location and cause of the error', async () => {
    const errorCases = {
      '': /describes no member/,
      '\n[] fd:serviceURI "a" fd:interface': /federation.ttl:2: cannot read it/,
      '[] fd:serviceURI "a" .': /has no fd:interface/,
      '[] fd:serviceURI "a" ; fd:interface [ fd:supportedProtocol fd:SPARQLProtocol ] .':
        /has no fd:endpointAddress/,
      '[] fd:serviceURI "a" ; fd:interface [ fd:endpointAddress "ftp://127.0.0.1/x" ] .': /no HTTP address/,
    };
    for (const [text, message] of Object.entries(errorCases)) {
      const directory = createScratchDirectory({
        'federation.ttl': `PREFIX fd: <http://w3id.org/hefquin/feddesc#> ${text}`,
      });
      await assert.rejects(openFederation(join(directory, 'federation.ttl')), { exitCode: 2, message });
    }
  });
});
