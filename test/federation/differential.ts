import assert from 'node:assert/strict';
import fc from 'fast-check';
import { createStore } from '../../harness/bench/studies/federation/endpoint-server.ts';
import { canonicalizeRows } from '../../harness/federation/canonical.ts';
import type { Federation } from '../../harness/federation/federation.ts';
import { collectRows } from '../../harness/federation/streams.ts';
import { formatRows, getExpectedRows, PREFIX } from './members.ts';
import { createArbitraries } from './random-cases.ts';

/** No value has two lexical forms or two integer types here, so a store of terms and a store of values agree. */
export const LITERALS = [
  '"k7"',
  '"k7"^^xsd:string',
  '"k8"^^xsd:string',
  '"1"',
  '""^^xsd:string',
  String.raw`"é \"b\"\n'&+"^^xsd:string`,
  '"http://example.org/a"',
  '"k7"@en-GB',
  '"k7"@en',
  'true',
  '"0"^^xsd:boolean',
  '1',
  '0',
  '"+07"^^xsd:integer',
  '"05"^^xsd:int',
  '"9223372036854775807"^^xsd:long',
  '1.0',
  '1.50',
  '1.0e0',
  '"0.123456789"^^xsd:double',
  '"0.1234567891"^^xsd:double',
  '"0.30000000000000004"^^xsd:double',
  '3.0e-1',
  '"-INF"^^xsd:double',
  '"0.1"^^xsd:float',
  '"1.2345678"^^xsd:float',
  '"2020-01-02"^^xsd:date',
  '"2020-01-02T00:00:00"^^xsd:dateTime',
  '"2020-01-02T03:04:05.50+00:00"^^xsd:dateTime',
  '"2020-01-02T04:04:05.5+01:00"^^xsd:dateTime',
  '"2020"^^xsd:gYear',
  '"03:04:05"^^xsd:time',
  '"PT36H"^^xsd:dayTimeDuration',
  '"P14M"^^xsd:yearMonthDuration',
  '"k7"^^:code',
];

export const STRING_CONDITIONS = [
  'STR(?v) = "k7"',
  'STRSTARTS(?v, "k")',
  'CONTAINS(UCASE(?v), "É")',
  'STRENDS(STR(?v), "/a")',
  'REGEX(?v, "^K.*8$", "i")',
  'REGEX(STR(?v), "^. ")',
  'LANG(?v) = ""',
  'LANGMATCHES(LANG(?v), "en-GB")',
  'DATATYPE(?v) = xsd:string',
  '?v IN ("k7", 1, :a)',
  '!(?v = "k7")',
  '?v',
];

/** Virtuoso loads only one object of each of these lists for a subject and predicate. */
const COLLIDING_OBJECTS = [
  ['true', '1', '1.0', '1.0e0'],
  ['"0"^^xsd:boolean', '0'],
  LITERALS.filter((term) => term.startsWith('"2020-01-02"') || term.includes('T00')),
  LITERALS.filter((term) => term.includes(':04:05.5')),
];

function removeCollisions(parts: string[]) {
  const firstObjects = new Map<string, string>();
  const isLoaded = (line: string) => {
    const [subject, predicate, object] = line.split(' ');
    const listIndex = COLLIDING_OBJECTS.findIndex((objects) => objects.includes(object));
    const key = [subject, predicate, listIndex].join();
    if (!firstObjects.has(key)) firstObjects.set(key, object);
    return listIndex < 0 || firstObjects.get(key) === object;
  };
  return parts.map((part) => part.split('\n').filter(isLoaded).join('\n'));
}

/** Each case has a few of `LITERALS`, so that its joins have matches, and `queryCount` queries. */
export function sampleCases(seed: number, caseCount: number, queryCount: number) {
  const cases = fc.shuffledSubarray(LITERALS, { minLength: 5, maxLength: 5 }).chain((subset) => {
    const literals = fc.constantFrom(...subset);
    const { splits, queries, options } = createArbitraries(literals, (variable) => [
      fc
        .tuple(fc.constantFrom('=', '=', '!=', '<', '>='), literals)
        .map((parts) => [variable, ...parts].join(' ')),
      fc.constantFrom(...STRING_CONDITIONS).map((condition) => condition.replace('?v', variable)),
    ]);
    const literalJoins = fc.constantFrom(
      'SELECT * { ?x :p ?y . ?z :q ?y }',
      'SELECT ?x ?z { ?x :r ?y OPTIONAL { ?z :p ?y } }',
      'SELECT ?y (COUNT(*) AS ?n) { ?x :p ?y } GROUP BY ?y',
      'SELECT DISTINCT ?y { ?x :q ?y }',
      `SELECT * { VALUES ?y { ${subset.join(' ')} } ?x ?v ?y }`,
    );
    const runs = fc.tuple(fc.oneof({ arbitrary: queries, weight: 4 }, literalJoins), options);
    return fc.record({
      parts: splits.map(removeCollisions),
      runs: fc.array(runs, { minLength: queryCount, maxLength: queryCount }),
    });
  });
  return fc.sample(cases, { seed, numRuns: caseCount, unbiased: true });
}

/** Compares with one Oxigraph store, in its spelling of values. Returns the number of rows. */
export async function assertSameAnswer(federation: Federation, turtle: string, query: string, context = '') {
  const { rows, variables } = federation.query(PREFIX + query);
  const message = `${query}\n${context}`;
  const solutions = await collectRows(rows).catch((cause) => assert.fail(`${cause}\n${message}`));
  const canonical = await canonicalizeRows(solutions, new Map(variables.map((name) => [`?${name}`, true])));
  const actual = formatRows(canonical, variables);
  if (!/ORDER BY[^}]*$/.test(query)) actual.sort();
  assert.deepEqual(actual, getExpectedRows(createStore(PREFIX + turtle), query), message);
  return actual.length;
}
