import assert from 'node:assert/strict';
import { assertSameAnswer, LITERALS, STRING_CONDITIONS } from './differential.ts';
import { createFederation, createFileSource, runQuery } from './members.ts';

type CreateEndpoint = (turtle: string) => Promise<{ description: string; insert(turtle: string): unknown }>;

const JOINS = [undefined, 'bind', 'hash'] as const;
export const repeatLine = (count: number, formatLine: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => formatLine(index)).join('\n');

/** Tests for an endpoint that respells literals and cuts responses off at `rowLimit` rows. */
export function defineEndpointCases(createEndpoint: CreateEndpoint, rowLimit: number) {
  const stored = LITERALS.map((term, index) => `:s${index} :stored ${term} .`).join('\n');
  const keys = LITERALS.map((term, index) => `:k${index} :key ${term} .`).join('\n');

  it('joins local keys of every datatype to exactly their stored terms', async () => {
    // With the same terms in another graph, Virtuoso takes the lookup plan that loses keys of mixed types.
    await createEndpoint(stored);
    const remote = await createEndpoint(stored);
    for (const join of JOINS) {
      const federation = await createFederation({ remote, local: createFileSource(keys) }, { join });
      for (const query of [
        'SELECT * { ?k :key ?v . ?s :stored ?v }',
        'SELECT * { ?k :key ?v OPTIONAL { ?s :stored ?v } }',
        'SELECT * { ?s :stored ?v OPTIONAL { ?k :key ?v } }',
        'SELECT * { ?k :key ?v OPTIONAL { ?s ?p ?v } }',
        'SELECT ?s ?k { ?s :stored ?v BIND(?v AS ?w) ?k :key ?w }',
      ])
        assert.ok((await assertSameAnswer(federation, stored + keys, query, join)) >= LITERALS.length);
    }
  });

  it('matches a single key, and a constant in a pattern, of every datatype', async () => {
    const federation = await createFederation({ remote: await createEndpoint(stored) }, { join: 'bind' });
    for (const term of LITERALS) {
      for (const body of [`?s :stored ${term}`, `?s ?p ${term}`, `VALUES ?v { ${term} } ?s :stored ?v`])
        assert.ok(await assertSameAnswer(federation, stored, `SELECT * { ${body} }`));
    }
  });

  it('matches all digits of a double constant that is compared locally', async () => {
    const data = ':a :stored 1.23456789e100 . :b :stored 1.23457e100 .';
    const federation = await createFederation({ remote: await createEndpoint(data) });
    assert.deepEqual(await runQuery(federation, 'SELECT * { ?s :stored 1.23456789e100 }'), [':a']);
    assert.deepEqual(await runQuery(federation, 'SELECT * { ?s :stored 1.23457e100 }'), [':b']);
  });

  it('filters on the STR of a literal as it is returned', async () => {
    const federation = await createFederation({ remote: await createEndpoint(stored) });
    for (const condition of [
      'STR(?v) = "true"',
      'STR(?v) = "1"',
      'STR(?v) != "0"',
      'STRENDS(STR(?v), "04")',
      'STRSTARTS(LCASE(STR(?v)), "p") || ?v = "k7"',
    ])
      assert.ok(
        await assertSameAnswer(federation, stored, `SELECT * { ?s :stored ?v FILTER(${condition}) }`),
      );
  });

  it('searches for empty strings and wildcard characters literally', async () => {
    const texts = ['', '*', '?', '%', '_', '[a]', '\\\\', '^', 'a*', '.', 'a', 'é'];
    const data = texts.map((text) => `:s :stored "${text}", "a${text}", "${text}b" .`).join('\n');
    const federation = await createFederation({ remote: await createEndpoint(data) });
    const conditions = [
      ...['STRSTARTS', 'STRENDS', 'CONTAINS'].flatMap((name) =>
        texts.map((text) => `${name}(?v, "${text}")`),
      ),
      ...[
        '',
        '^',
        '$',
        '^$',
        '.*',
        'b|',
        '^|b',
        'a|b',
        '^a|b$',
        'a.*b',
        '^a$',
        '_',
        'a_',
        '^_b',
        'b$',
        'a\\\\.',
        '^a.*',
      ].map((pattern) => `REGEX(?v, "${pattern}")`),
      'REGEX(?v, "A|B", "i")',
      'REGEX(?v, "A_", "i")',
    ];
    for (const condition of conditions)
      assert.ok(await assertSameAnswer(federation, data, `SELECT * { ?s :stored ?v FILTER(${condition}) }`));
  });

  it('filters as one store does', async () => {
    const data = `${stored} :iri :stored :a . :blank :stored [] . :nan :stored "NaN"^^xsd:double .`;
    const federation = await createFederation({ remote: await createEndpoint(data) });
    const conditions = [
      ...LITERALS.map((term) => `?v = ${term}`),
      ...['"k7"', '1', '0.1', '0.3e0', 'true', ':a'].flatMap((term) => [
        `?v > ${term}`,
        `${term} >= ?v`,
        `?v != ${term}`,
      ]),
      ...STRING_CONDITIONS,
    ];
    for (const condition of conditions)
      await assertSameAnswer(federation, data, `SELECT * { ?s :stored ?v FILTER(${condition}) }`);
  });

  it('joins, groups and deduplicates the terms of one endpoint as one store does', async () => {
    const data = `${stored} ${keys} :both :stored "k7", "k7"^^xsd:string .`;
    const federation = await createFederation({ remote: await createEndpoint(data) });
    for (const query of [
      'SELECT * { ?k :key ?v . ?s :stored ?v }',
      'SELECT * { ?s :stored "k7" . ?k :key true }',
      'SELECT * { { ?s :stored ?v } UNION { ?k :key ?v } }',
      'SELECT * { ?s :stored ?v OPTIONAL { ?k :key ?v } }',
      'SELECT DISTINCT ?v { ?s ?p ?v }',
      'SELECT ?v (COUNT(*) AS ?n) { ?s ?p ?v } GROUP BY ?v',
      'SELECT (COUNT(DISTINCT ?v) AS ?n) (COUNT(?v) AS ?m) { ?s :stored ?v }',
      'SELECT (SUM(?v) AS ?sum) (MAX(?v) AS ?max) { ?s :stored ?v FILTER(?v > 0.12 && ?v < 0.2) }',
      'SELECT ?s (?v = 1 AS ?isOne) { ?s :stored ?v FILTER(isNumeric(?v)) }',
      'SELECT ?s ?v { ?s :stored ?v FILTER(?v >= "k") } ORDER BY ?v DESC(?s) LIMIT 3',
      'SELECT ?s ?v { ?s :stored ?v FILTER(?v < 0.9) } ORDER BY ?v ?s LIMIT 5',
    ])
      assert.ok(await assertSameAnswer(federation, data, query), query);
  });

  it('applies LIMIT and OFFSET once, also over DISTINCT and GROUP BY', async () => {
    const data = repeatLine(
      12,
      (index) => `:s${index} :n ${index % 5} ; :name "n${index}", "n${index}"^^xsd:string .`,
    );
    const federation = await createFederation({ remote: await createEndpoint(data) });
    for (const [query, expectedCount] of [
      ['SELECT * { ?s :name ?v } LIMIT 5', 5],
      ['SELECT ?v { ?s :name ?v } LIMIT 5 OFFSET 9', 3],
      ['SELECT * { ?s :name ?v } OFFSET 10', 2],
      ['SELECT DISTINCT ?v { ?s :n ?v } LIMIT 3', 3],
      ['SELECT ?v (COUNT(*) AS ?n) { ?s :n ?v } GROUP BY ?v LIMIT 4', 4],
      ['SELECT * { { SELECT ?s { ?s :n ?v } LIMIT 2 } ?s :name ?name }', 2],
      ['ASK { ?s :name "n3" }', 1],
    ] as const) {
      const rows = await runQuery(federation, query);
      assert.deepEqual([rows.length, new Set(rows).size], [expectedCount, expectedCount], query);
    }
    for (const query of [
      'SELECT ?v (COUNT(*) AS ?n) { ?s :n ?v } GROUP BY ?v ORDER BY DESC(?n) DESC(?v) LIMIT 3',
      'SELECT ?v (COUNT(*) AS ?n) { ?s :name ?v } GROUP BY ?v ORDER BY DESC(?v) LIMIT 3',
      'SELECT DISTINCT ?v { ?s :n ?v } ORDER BY DESC(?v) LIMIT 3 OFFSET 1',
      'SELECT ?s { ?s :n ?v ; :name ?name } ORDER BY ?v DESC(?name) LIMIT 4',
      'SELECT (COUNT(*) AS ?n) { :s1 :name "n1" }',
      'SELECT (COUNT(*) AS ?n) { ?s :n ?v FILTER(?v > 9) }',
    ])
      assert.ok(await assertSameAnswer(federation, data, query), query);
  });

  it('counts a triple once that a file holds too, in another spelling', async () => {
    const federation = await createFederation({
      remote: await createEndpoint(stored),
      copy: createFileSource(stored),
    });
    await assertSameAnswer(federation, stored, 'SELECT * { ?s :stored ?v }');
  });

  it('gives every row of a pattern above the row limit, with and without keys', async () => {
    const [rowCount, keyCount] = [1.2 * rowLimit, 0.9 * rowLimit];
    const data = repeatLine(
      rowCount,
      (index) => `:s${index} :iso "k${index}"^^xsd:string ; :kind :country .`,
    );
    const localKeys = repeatLine(keyCount, (index) => `:k${index} :key "k${index}" .`);
    const members = { remote: await createEndpoint(data), local: createFileSource(localKeys) };
    // OPTIONAL makes the local side the one that sends keys.
    for (const [join, query] of [
      [undefined, 'SELECT * { ?k :key ?v . ?s :iso ?v }'],
      ['bind', 'SELECT * { ?k :key ?v OPTIONAL { ?s :iso ?v } }'],
    ] as const)
      assert.equal(
        await assertSameAnswer(await createFederation(members, { join }), data + localKeys, query),
        keyCount,
      );
    const federation = await createFederation(members, { join: 'bind' });
    for (const query of [
      'SELECT ?kind { ?s :kind ?kind }',
      'SELECT * { VALUES ?kind { :country } ?s :kind ?kind }',
    ])
      assert.equal(await assertSameAnswer(federation, data, query), rowCount);
  });

  it('joins keys to a pattern above the row limit that has blank nodes', async () => {
    const data = repeatLine(1.2 * rowLimit, (index) => `[] :iso ${index} .`);
    const localKeys = repeatLine(0.9 * rowLimit, (index) => `:k${index} :key ${index} .`);
    const federation = await createFederation({
      remote: await createEndpoint(data),
      local: createFileSource(localKeys),
    });
    assert.equal(
      await assertSameAnswer(federation, data + localKeys, 'SELECT * { ?k :key ?v . ?s :iso ?v }'),
      0.9 * rowLimit,
    );
  });

  it('sees the first match of a pattern while the client is open', async () => {
    const remote = await createEndpoint(':a :other 1 .');
    const federation = await createFederation({ remote, local: createFileSource(':b :iso "k7" .') });
    const query = 'SELECT ?s { ?s :iso "k7" }';
    for (const _ of [1, 2]) assert.deepEqual(await runQuery(federation, query), [':b']);
    await remote.insert(':a :iso "k7"^^xsd:string .');
    assert.deepEqual(await runQuery(federation, query), [':a', ':b']);
  });
}
