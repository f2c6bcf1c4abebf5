import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { parseCypherQueries } from '../../harness/frontend/cypher/read.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { optimize } from '../../harness/optimizer/optimize.ts';
import { listRequiredCapabilities } from '../../harness/plan/capabilities.ts';
import { listNodes } from '../../harness/plan/walk.ts';
import { connect } from '../../harness/router/client.ts';
import { getFixtureDescriptorPath } from '../engines/suite/fixture.ts';

async function planQuery(text: string) {
  const dataset = await openDataset(fileURLToPath(new URL('graph/dataset.yaml', import.meta.url)));
  return optimize(parseCypherQueries(text, 'plan.cypher')[0].bind(dataset), dataset);
}

describe('plans of Cypher queries', () => {
  it('infers tables from edges, and reads a reference from its node', async () => {
    const plan = await planQuery('MATCH (a)-[:LIVES_IN]->(b) RETURN a.name, b.name');
    assert.deepEqual(
      listNodes(plan)
        .flatMap((node) => (node.kind === 'scan' ? node.table : []))
        .sort(),
      ['person', 'town'],
    );
  });

  for (const [capability, isRequired, text] of [
    ['row id', true, 'MATCH (a)-[:KNOWS]-()-[:KNOWS]-(c) RETURN count(*)'],
    ['row id', false, 'MATCH (a)-[:KNOWS]-()-[:KNOWS]-(c) WHERE a <> c RETURN count(*)'],
    ['row id', false, 'MATCH (:Admin)-[:KNOWS]->()<-[:KNOWS]-(:User) RETURN count(*)'],
    ['trail paths', true, 'MATCH (a)-[:KNOWS*]->(b) RETURN count(b)'],
    ['trail paths', false, 'MATCH (a)-[:KNOWS*]->(b) RETURN count(DISTINCT b)'],
    ['trail paths', false, 'MATCH (a:Person) WHERE (a)-[:KNOWS*]-(:Admin) RETURN a.id'],
    ['expand node', false, 'MATCH (a)-[:KNOWS*2..2]-(b) RETURN b.id'],
    ['nested types', false, 'MATCH p = shortestPath((a)-[:KNOWS*]-(b)) RETURN length(p)'],
    [
      'nested types',
      false,
      'MATCH (a:Person) WITH a.age AS age, collect(a) AS l UNWIND l AS b RETURN age, b.name, size(l)',
    ],
    [
      'nested types',
      false,
      'MATCH (a:Admin) WITH collect(a) AS l MATCH (b)-[:KNOWS]->(c) WHERE c IN l RETURN b.name',
    ],
    ['nested types', false, 'MATCH (a:Person) RETURN size([(a)-[:KNOWS]->(b) | b])'],
  ] as const) {
    it(`${isRequired ? 'needs' : 'avoids'} ${capability} for ${text}`, async () => {
      assert.equal(listRequiredCapabilities(await planQuery(text)).includes(capability), isRequired);
    });
  }

  it("queries a descriptor's graphs", async () => {
    const client = await connect(await getFixtureDescriptorPath(), { engine: 'reference' });
    const [query] = parseCypherQueries(
      "MATCH p = shortestPath((:station {code: 's0'})-[:NEXT*]->({code: 's60'})) RETURN length(p)",
      'graph.cypher',
    );
    assert.deepEqual((await client.query(query).finally(() => client.close())).rows, [[60]]);
  });
});
