import assert from 'node:assert/strict';
import { parseFragmentPage } from '../../harness/federation/sources/fragment-page.ts';
import { assertSameAnswer } from './differential.ts';
import { repeatLine } from './endpoint-cases.ts';
import { closeServers, createFederation, runQuery, startEndpoint, startFragmentsServer } from './members.ts';

const HYDRA = 'http://www.w3.org/ns/hydra/core#';
const createNames = (count: number) => repeatLine(count, (index) => `:s${index} :name "${index}" .`);
const VOCABULARY_DATA = `:api <${HYDRA}totalItems> 99 ; <${HYDRA}next> :s1 ; <${HYDRA}search> :form ; :name "API" .
  :form <${HYDRA}template> "http://example.org/api{?q}" . :set <http://rdfs.org/ns/void#triples> 7 .`;
const ALL = 'SELECT * { ?s ?p ?o }';

describe('a fragments server', () => {
  afterEach(closeServers);

  for (const dataGraph of ['', '<http://example.org/g>', '_:graph']) {
    for (const graphs of [true, false]) {
      it(`gives data in the graph "${dataGraph}", with controls in ${graphs ? 'a named' : 'the default'} graph`, async () => {
        const data = createNames(4) + VOCABULARY_DATA;
        const federation = await createFederation({
          pages: await startFragmentsServer(data, { graphs, dataGraph }),
        });
        assert.equal(await assertSameAnswer(federation, data, ALL), 10);
      });
    }
  }

  it('gives every triple, whatever its counts estimate', async () => {
    const estimators = [(count: number) => 3 * count + 5, (count: number) => Math.floor(count / 2), () => 0];
    for (const estimateCount of estimators) {
      for (const statesPageSize of [true, false]) {
        // The last page is empty, short or full.
        for (const count of [0, 2, 3, 6, 7]) {
          const federation = await createFederation({
            pages: await startFragmentsServer(createNames(count), { estimateCount, statesPageSize }),
          });
          assert.equal((await runQuery(federation, ALL)).length, count);
        }
      }
    }
  });

  it('finds a language tag that it stores with a region in upper case', async () => {
    const pages = await startFragmentsServer('');
    pages.triples = [['<http://example.org/a>', '<http://example.org/name>', '"colour"@en-GB']];
    assert.deepEqual(
      await runQuery(await createFederation({ pages }), 'SELECT * { ?s :name "colour"@en-GB }'),
      [':a'],
    );
  });

  it('is read once for keys whose lexical form an endpoint has lost', async () => {
    const prices = repeatLine(40, (index) => `:s${index} :price ${index}.50 .`);
    const costs = prices.replaceAll(':price', ':cost');
    const federation = await createFederation(
      { pages: await startFragmentsServer(prices), costs: await startEndpoint(costs) },
      { join: 'bind', maxRequests: 20 },
    );
    const query = 'SELECT * { ?s :cost ?v OPTIONAL { ?t :price ?v } }';
    assert.equal(await assertSameAnswer(federation, prices + costs, query), 40);
  });

  it('has its page recognized in N-Quads, under another percent-encoding', () => {
    const page = parseFragmentPage(
      `<urn:a> <${HYDRA}totalItems> "5" <urn:data> .
       <http://127.0.0.1/d> <${HYDRA}totalItems> "1000" <urn:metadata> .
       <http://127.0.0.1/d?o=%27a%27> <${HYDRA}totalItems> "1" <urn:metadata> .`,
      "http://127.0.0.1/d?o='a'",
      '',
    );
    assert.deepEqual([page.estimatedCount, page.data], [1, [['<urn:a>', `<${HYDRA}totalItems>`, '"5"']]]);
  });
});
