import assert from 'node:assert/strict';
import { type JsonTerm, XSD } from '../../harness/federation/terms.ts';
import { assertSameAnswer, sampleCases } from './differential.ts';
import { defineEndpointCases } from './endpoint-cases.ts';
import {
  closeServers,
  createFederation,
  createFileSource,
  PREFIX,
  startEndpoint,
  startFragmentsServer,
} from './members.ts';

const ROW_LIMIT = 100;
const TYPED_STRING = 'urn:typed-string';

const markTypedStrings = (text: string) =>
  text.replace(/\^\^(xsd:string|<[^>]*#string>)/g, `^^<${TYPED_STRING}>`);

function respellTerm(term: JsonTerm) {
  const { datatype, value } = term;
  if (datatype === TYPED_STRING) return { ...term, datatype: `${XSD}string` };
  if (datatype === `${XSD}boolean`) return { ...term, value: value === 'true' ? '1' : '0' };
  const isRounded =
    [`${XSD}double`, `${XSD}float`].includes(datatype ?? '') && Number.isFinite(Number(value));
  return isRounded ? { ...term, value: Number(value).toPrecision(6) } : term;
}

/** Oxigraph with Virtuoso's two kinds of string, its spelling of booleans and doubles, and a row limit. servers/run tests Virtuoso itself. */
async function createEndpoint(turtle: string) {
  const member = await startEndpoint(markTypedStrings(turtle), {
    rewriteQuery: (query) =>
      markTypedStrings(query).replace(
        /DATATYPE\((\?\w+)\)/g,
        `IF(DATATYPE($1) = <${TYPED_STRING}>, <${XSD}string>, DATATYPE($1))`,
      ),
    rows: (all) =>
      JSON.parse(JSON.stringify(all.slice(0, ROW_LIMIT)), (_, value) =>
        value?.datatype ? respellTerm(value) : value,
      ),
  });
  return {
    ...member,
    insert: (triples: string) =>
      member.store.update(`${PREFIX} INSERT DATA { ${markTypedStrings(triples)} }`),
  };
}

describe('an endpoint that respells literals', () => {
  afterEach(closeServers);

  defineEndpointCases(createEndpoint, ROW_LIMIT);

  it('still gets joins on IRIs, filters, counts and limits in one request', async () => {
    const data = ':a :age 30 ; :city :oslo . :b :age 17 ; :city :oslo . :c :age 45.5 ; :city :lima .';
    const remote = await createEndpoint(data);
    const federation = await createFederation({ remote });
    for (const [query, expected] of [
      [
        'SELECT ?c (COUNT(*) AS ?n) { ?p :age ?a ; :city ?c FILTER(?a > 18) } GROUP BY ?c',
        /age.*city.*FILTER.*GROUP BY/,
      ],
      ['SELECT ?p { ?p :age ?a } ORDER BY DESC(?a) LIMIT 2', /ORDER BY DESC.*LIMIT 2/],
    ] as const) {
      assert.equal(await assertSameAnswer(federation, data, query), 2);
      assert.match(remote.queries.at(-1) as string, expected);
    }
  });

  it('gives the answer of one store, over random splits and queries', async () => {
    let rowCount = 0;
    for (const { parts, runs } of sampleCases(9, 8, 5)) {
      const members = {
        a: await createEndpoint(parts[0]),
        b: await startFragmentsServer(parts[1]),
        c: createFileSource(parts[2]),
      };
      for (const [query, options] of runs)
        rowCount += await assertSameAnswer(
          await createFederation(members, options),
          parts.join('\n'),
          query,
          parts.join('\n--\n'),
        );
    }
    assert.ok(rowCount > 100, `only ${rowCount} rows were compared`);
  });
});

describe('an endpoint that stores values', () => {
  afterEach(closeServers);

  defineEndpointCases(async (turtle) => {
    const member = await startEndpoint(turtle, { rows: (all) => all.slice(0, ROW_LIMIT) });
    return { ...member, insert: (triples) => member.store.update(`${PREFIX} INSERT DATA { ${triples} }`) };
  }, ROW_LIMIT);
});
