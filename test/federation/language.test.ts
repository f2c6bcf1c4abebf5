import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { createStore } from '../../harness/bench/studies/federation/endpoint-server.ts';
import { parseSparql } from '../../harness/federation/parse.ts';
import {
  closeServers,
  createFederation,
  createFileSource,
  getExpectedRows,
  PREFIX,
  runQuery,
  startEndpoint,
} from './members.ts';

const PEOPLE =
  ':ann :age 30 ; :city :oslo . :bob :age 17 ; :city :oslo . :cy :age 45.5 ; :city :lima . :di :city :rome . :ed :age "old" ; :city :bonn .';
const NAMES =
  ':ann :name "Ann"@en . :bob :name "Bob" . :cy :name "C\\\\u0022y\\n" . :di :name "Di", "Ann"@no .';

describe('federated SPARQL', () => {
  afterEach(closeServers);

  it('answers as one store does, whether the work is done here or at an endpoint', async () => {
    const store = createStore(PREFIX + PEOPLE + NAMES);
    const federations = [
      await createFederation({ all: createFileSource(PEOPLE + NAMES) }),
      await createFederation({ all: await startEndpoint(PEOPLE + NAMES) }),
      await createFederation({ people: await startEndpoint(PEOPLE), names: await startEndpoint(NAMES) }),
    ];
    for (const query of [
      'SELECT ?c (SUM(?a) AS ?sum) (AVG(?a) AS ?avg) (COUNT(?a) AS ?n) { ?p :city ?c OPTIONAL { ?p :age ?a } } GROUP BY ?c',
      'SELECT (MIN(?a) AS ?min) (MAX(?a) AS ?max) (COUNT(DISTINCT *) AS ?n) { ?p :age ?a FILTER(isNumeric(?a)) }',
      'SELECT (COUNT(*) AS ?n) (SUM(?a) AS ?sum) (MAX(?a) AS ?max) { ?p :none ?a }',
      'SELECT ?c (COUNT(*) * 2 AS ?n) { ?p :city ?c ; :name ?m } GROUP BY ?c HAVING (COUNT(*) > 1) ORDER BY DESC(COUNT(*)) DESC(?c)',
      'SELECT ?k (GROUP_CONCAT(DISTINCT STR(?c); SEPARATOR="|") AS ?all) (SAMPLE(?c) AS ?one) { ?p :city ?c } GROUP BY (STRLEN(STR(?c)) + STRLEN(STR(?p)) * 0 AS ?k) ?c',
      'SELECT ?p (UCASE(?m) AS ?u) (LANG(?m) AS ?l) (DATATYPE(?m) AS ?d) { ?p :name ?m ; :city ?c FILTER(REGEX(?m, "^[a-c]", "i")) }',
      'SELECT ?p (IF(?a > 18, "adult", -?a) AS ?x) (xsd:integer(?a) AS ?i) (?a / 0 AS ?e) { ?p :age ?a }',
      'SELECT ?p { ?p :age ?a FILTER(!(?a < 18) || ?a IN ("old") || ?a IN ()) }',
      'SELECT ?p ?a { ?p :city ?c OPTIONAL { ?p :age ?a FILTER(isNumeric(?a)) } } ORDER BY ?a DESC(?p) LIMIT 3 OFFSET 1',
      'SELECT * { ?p :name ?m { SELECT ?p { ?p :age ?m FILTER(isNumeric(?m)) } ORDER BY DESC(?m) LIMIT 2 } }',
      'SELECT * { ?p :city ?c { ?p :name ?m FILTER(BOUND(?c)) } }',
      'SELECT * { ?p :city [] ; :name ?m VALUES ?m { "Bob" "Ann"@EN UNDEF } }',
      'SELECT ?__proto__ ?constructor { ?__proto__ :city ?constructor } VALUES ?constructor { :lima UNDEF }',
      'SELECT ?p { ?p :city ?c } LIMIT 0',
      'SELECT (MIN(?a) AS ?min) (MAX(?a) AS ?max) { ?p :name ?m OPTIONAL { ?p :age ?a } }',
      'BASE <http://example.org/a/> SELECT * { VALUES ?t { "../bob" :cy "x"@en 1 } BIND(IRI(?t) AS ?p) ?p :name ?m }',
      'SELECT * { BIND(1 + 1 AS ?two) FILTER(YEAR(NOW()) > 2000 && RAND() < 1) }',
    ]) {
      for (const federation of federations)
        assert.deepEqual(await runQuery(federation, query), getExpectedRows(store, query), query);
    }
  });

  it('keeps each term as it is written', async () => {
    const federation = await createFederation({
      a: createFileSource(':a :n "01"^^xsd:int . :b :n 1 . :c :n "1" .'),
    });
    const int = '"01"^^<http://www.w3.org/2001/XMLSchema#int>';
    assert.deepEqual(await runQuery(federation, 'SELECT ?s { ?s :n 1 }'), [':b']);
    assert.deepEqual(await runQuery(federation, 'SELECT ?s { ?s :n ?n FILTER(?n = 1) }'), [':a', ':b']);
    assert.deepEqual(await runQuery(federation, 'SELECT DISTINCT ?n { ?s :n ?n }'), [int, '"1"', '1']);
    assert.deepEqual(
      await runQuery(
        federation,
        'SELECT (MAX(COALESCE(?n)) AS ?m) { ?s :n ?n FILTER(STR(?n) = "01" && DATATYPE(?n) = xsd:int && !sameTerm(?n, 1)) }',
      ),
      [int],
    );
  });

  it('matches each spelling of a key once at an endpoint that stores values', async () => {
    for (const join of ['bind', 'hash'] as const) {
      const federation = await createFederation({ people: await startEndpoint(PEOPLE) }, { join });
      const query = 'SELECT ?p { VALUES ?a { 45.5 45.50 030 17 } ?p :age ?a }';
      assert.deepEqual(await runQuery(federation, query), [':ann', ':bob', ':cy', ':cy']);
      assert.deepEqual(
        await runQuery(federation, query),
        getExpectedRows(createStore(PREFIX + PEOPLE), query),
      );
    }
  });

  // Oxigraph, asked directly, groups the operators from the right and lets the inner filter see ?a.
  it('follows the standard where an endpoint would not', async () => {
    for (const all of [createFileSource(PEOPLE), await startEndpoint(PEOPLE)]) {
      const scoped = 'SELECT * { :ann :age ?a OPTIONAL { { :ann :city ?c FILTER(?a = 30) } } }';
      assert.deepEqual(await runQuery(await createFederation({ all }), scoped), ['30 -']);
      const query = 'SELECT (10 - ?a - 1 -2 AS ?x) (xsd:integer(?a / 2 * 4) AS ?y) { :ann :age ?a }';
      assert.deepEqual(await runQuery(await createFederation({ all }), query), ['-23 60']);
    }
  });

  it('ends a comment at a carriage return', () => {
    assert.deepEqual(parseSparql('# all\rSELECT ?s { ?s ?p ?o }').variables, ['s']);
  });

  it('rejects unsupported features by name', () => {
    const unsupportedQueries = {
      'CONSTRUCT { ?s ?p ?o } { ?s ?p ?o }': 'CONSTRUCT',
      'DESCRIBE :a': 'DESCRIBE',
      'INSERT DATA { :a :b :c }': 'SPARQL Update',
      'SELECT * FROM :g { ?s ?p ?o }': 'FROM',
      'ASK { GRAPH ?g { ?s ?p ?o } }': 'GRAPH',
      'ASK { ?s ?p ?o MINUS { ?s :p ?o } }': 'MINUS',
      'ASK { SERVICE SILENT :a { ?s :p+ ?o } }': 'a property path',
      'ASK { ?s ?p ?o FILTER NOT EXISTS { ?s :p 1 } }': 'NOT EXISTS',
      'ASK { ?hifun_end ?p ?o }': 'a variable that starts with ?hifun_',
      'ASK { FILTER(:f(1)) }': 'the function <http://example.org/f>',
    };
    for (const [query, name] of Object.entries(unsupportedQueries)) {
      assert.throws(() => parseSparql(PREFIX + query), {
        code: 'unsupported',
        message: `${name} is not supported in a federated query`,
      });
    }
    for (const query of [
      '',
      'SELECT * {\n ?s ?p }',
      'ASK { ?s x:p ?o }',
      'SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }',
    ])
      assert.throws(() => parseSparql(query), { code: 'bad_sparql' });
  });
});

describe('the federated planner', () => {
  afterEach(() => {
    closeServers();
    mock.restoreAll();
  });
  const repeatLine = (line: (index: number) => string) =>
    Array.from({ length: 1500 }, (_, index) => line(index)).join('\n');

  it('probes each member once, merges its patterns, and pushes filters and projections', async () => {
    const [people, names, idle] = [
      await startEndpoint(PEOPLE),
      await startEndpoint(NAMES),
      await startEndpoint(':a :b :c .'),
    ];
    const federation = await createFederation({ people, names, idle });
    const getRequestCounts = () => [people, names, idle].map(({ queries }) => queries.length);
    assert.deepEqual(
      await runQuery(federation, 'SELECT ?m { ?p :age ?a ; :name ?m ; :city ?c FILTER(?a < 18) }'),
      ['"Bob"'],
    );
    assert.deepEqual(getRequestCounts(), [2, 2, 1]);
    assert.match(people.queries[1], /^SELECT \?p \?hifun_end .*age.*city.*FILTER/);
    await runQuery(federation, 'SELECT * { ?who :city ?where }');
    // The members that had no match are asked whether they have one now.
    assert.deepEqual(getRequestCounts(), [3, 3, 2]);
  });

  it('needs no second request to tell that a result is complete', async () => {
    const people = await startEndpoint(PEOPLE);
    const federation = await createFederation({ people }, { join: 'bind' });
    for (const name of ['ann', 'bob', 'cy', 'ed'])
      await runQuery(federation, `SELECT * { VALUES ?p { :${name} } ?p :age ?a ; :city ?c }`);
    assert.equal(people.queries.length, 5);
  });

  it('sends the requests that are ready for an endpoint as one', async () => {
    const [a, b] = [await startEndpoint(`${PEOPLE} :ann :name "A" .`), await startEndpoint(NAMES)];
    const query = 'SELECT * { ?p :name ?m ; :age ?a . ?q :name ?n ; :city :lima }';
    assert.deepEqual(
      await runQuery(await createFederation({ a, b }, { join: 'hash' }), query),
      getExpectedRows(createStore(`${PREFIX}${PEOPLE} :ann :name "A" . ${NAMES}`), query),
    );
    assert.deepEqual([a.queries.length, b.queries.length], [2, 2]);
  });

  it('binds a small side, hashes two large ones, and grows its batches', async () => {
    // Join costs and batch sizes depend on response times, which a constant clock makes 0 under any load.
    mock.method(performance, 'now', () => 1);
    const left = await startEndpoint(repeatLine((index) => `:s${index} :p ${index} .`));
    const right = await startEndpoint(repeatLine((index) => `:s${index} :q ${index} .`));
    const explainQuery = async (query: string) =>
      (await (await createFederation({ left, right })).explain(PREFIX + query)).physicalPlan.join('\n');
    assert.match(
      await explainQuery('SELECT * { ?s :q ?b VALUES ?s { :s1 } }'),
      /bind join on \?s.*\n\s+values/,
    );
    assert.match(await explainQuery('SELECT * { ?s :p ?a ; :q ?b }'), /hash join on \?s/);
    const bindFederation = await createFederation({ left, right }, { join: 'bind' });
    const countRequests = async () => {
      const answer = bindFederation.query(`${PREFIX}SELECT * { ?s :p ?a ; :q ?b }`);
      let count = 0;
      for await (const rows of answer.rows) count += rows.length;
      assert.equal(count, 1500);
      return Math.max(...answer.requests.values());
    };
    const firstRequestCount = await countRequests();
    assert.ok(firstRequestCount > (await countRequests()));
  });

  it('orders a join of many patterns greedily', async () => {
    const formatChain = (name: (index: number) => string, from: number, step: number) =>
      Array.from({ length: 30 / step }, (_, position) => from + position * step)
        .map((index) => `${name(index)} :p${index} ${name(index + 1)} .`)
        .join(' ');
    const [even, odd] = [0, 1].map((from) => createFileSource(formatChain((index) => `:n${index}`, from, 2)));
    assert.deepEqual(
      await runQuery(
        await createFederation({ even, odd }),
        `SELECT ?v30 { ${formatChain((index) => `?v${index}`, 0, 1)} }`,
      ),
      [':n30'],
    );
  });
});
