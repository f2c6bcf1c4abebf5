import assert from 'node:assert/strict';
import { join } from 'node:path';
import type { Dataset } from '../../harness/catalog/dataset.ts';
import { parseQueries } from '../../harness/frontend/query.ts';
import { initProject } from '../../harness/ingest/init/init-project.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { getVisibleSchema } from '../../harness/plan/dataset-schema.ts';
import { connect } from '../../harness/router/client.ts';
import { createScratchDirectory, describeExternal, resolveExternalDataPath } from '../support/files.ts';
import { readTextFile } from '../workflow/project.ts';

async function queryRows(dataset: Dataset, text: string, file = 'query.cypher') {
  const client = await connect(dataset, { engine: 'reference' });
  const [query] = await parseQueries(text, file);
  return (await client.query(query).finally(() => client.close())).rows;
}

const FILES = {
  'person.csv': 'id,name,role,emails,city\n1,Ada,Admin,a@x;a@y,OSL\n2,Bob,,b@x,BGO\n3,Cy,Guest,,XXX\n',
  'city.csv': 'id,code\n10,OSL\n20,BGO\n',
  'call.csv': 'caller,callee,kind,minutes\n1,2,VOICE,5\n1,2,VOICE,5\n2,3,VIDEO,7\n2,9,VOICE,1\n',
};
const TABLES = `tables:
  person: { path: person.csv, primaryKey: id, references: { city: city.code } }
  city: { path: city.csv, primaryKey: id }
  call: { path: call.csv, references: { caller: person.id, callee: person.id } }
`;
const openGraph = (text: string) =>
  openDataset(createScratchDirectory({ ...FILES, 'dataset.yaml': TABLES + text }));

describe('the property graph', () => {
  it('has tables as labels, references as types and the edges of `graphs` by default', async () => {
    const dataset = await openGraph(`graphs:
  calls:
    vertices: { table: person, key: id }
    edges: [{ table: call, from: caller, to: callee, label: CALLS, dangling: drop }]`);
    assert.deepEqual(await queryRows(dataset, 'MATCH (n) RETURN count(*)'), [[5]]);
    assert.deepEqual(
      await queryRows(dataset, 'MATCH (p:person)-[:city]->(c:city) RETURN p.name, c.id ORDER BY c.id'),
      [
        ['Ada', 10],
        ['Bob', 20],
      ],
    );
    assert.deepEqual(
      await queryRows(dataset, 'MATCH (a)-[c:CALLS]->() RETURN a.id, c.minutes ORDER BY a.id'),
      [
        [1, 5],
        [1, 5],
        [2, 7],
      ],
    );
    assert.deepEqual(
      dataset.tables.get('call')?.references.map(({ isValidated }) => isValidated),
      [true, false],
    );
  });

  it('takes labels and types from columns, and renames and splits properties', async () => {
    const dataset = await openGraph(`propertyGraph:
  vertices:
    person: { label: [Person, Named], labelColumn: role, properties: { name: name, mail: emails }, lists: { emails: ; } }
    city: { label: Named, properties: { name: code } }
  edges:
    - { typeColumn: kind, table: call, from: caller, to: callee }
    - { type: HOUSES, table: person, from: city }`);
    const answers = {
      'MATCH (p:Admin) RETURN p.mail': [[['a@x', 'a@y']]],
      'MATCH (p:Person) WHERE NOT p:Admin RETURN p.name ORDER BY p.name': [['Bob'], ['Cy']],
      'MATCH (n:Named) RETURN count(n.name)': [[5]],
      'MATCH ()-[a:VOICE]->()<-[b:VOICE]-() RETURN count(*)': [[2]],
      'MATCH (c)-[:HOUSES]->(:Admin) RETURN c.name': [['OSL']],
    };
    for (const [text, rows] of Object.entries(answers))
      assert.deepEqual(await queryRows(dataset, text), rows, text);
    assert.match(
      dataset.origin.notes.join(),
      /left out 1 edge of "call" whose "callee" is not in "person.id"/,
    );
  });

  for (const [text, code, reason] of [
    ['vertices: { persn: {} }', 'unknown_table', /"persn"/],
    ['vertices: { person: { key: role } }', 'null_key', /vertex key "role"/],
    ['vertices: { person: { properties: [nme] } }', 'unknown_column', /"nme"/],
    ['vertices: { person: { lists: { id: ; } } }', 'type_mismatch', /list column "id"/],
    [
      'vertices: { person: { labelColumn: role, labelValues: { Admin: 1 } } }',
      'type_mismatch',
      /label "Admin"/,
    ],
    ['edges: [{ table: call, from: caller, to: callee }]', 'invalid', /either `type` or `typeColumn`/],
    [
      'edges: [{ type: T, table: call, from: caller, to: minutes }]',
      'invalid',
      /"minutes" .* has no reference/,
    ],
  ] as const) {
    it(`locates the error in ${text}`, () =>
      assert.rejects(openGraph(`propertyGraph:\n  ${text}`), (error) => {
        assert.deepEqual([error.code, error.place.line], [code, 6]);
        return reason.test(error.reason);
      }));
  }

  it('is proposed by init for related tables, with a starter query', async () => {
    const directory = createScratchDirectory({
      'customers.csv': 'id,name\n1,Ada\n2,Bob\n3,Cy\n',
      'products.csv': 'id,title\n11,Pen\n12,Ink\n13,Pad\n',
      'orders.csv': 'id,customer_id\n101,1\n102,1\n103,2\n',
      'order_items.csv': 'order_id,product_id,quantity\n101,11,2\n101,12,1\n102,11,4\n103,11,1\n103,13,1\n',
    });
    const { dataset } = await initProject(directory);
    const text =
      'MATCH (c:Customer)<-[:HAS_CUSTOMER]-(:Order)-[i:ORDER_ITEMS]->(:Product) RETURN c.name, sum(i.quantity) ORDER BY c.name';
    assert.deepEqual(await queryRows(dataset, text), [
      ['Ada', 7],
      ['Bob', 2],
    ]);
    assert.equal((await queryRows(dataset, readTextFile(directory, 'starter.cypher')))[0][1], 3);
  });

  it("is proposed by init for Neo4j's import files that share an ID space", async () => {
    const { dataset } = await initProject(
      createScratchDirectory({
        'movies.csv': 'movieId:ID,title,:LABEL\nm1,First,Movie\nm2,Second,Movie;Sequel\n',
        'actors.csv': 'personId:ID,name\np1,Ada\n',
        'roles.csv': ':START_ID,roles:string[],:END_ID,:TYPE\np1,A;B,m2,ACTED_IN\np1,C,m1,DIRECTED\n',
      }),
    );
    const text = 'MATCH (a:Actor)-[r:ACTED_IN]->(m:Movie:Sequel) RETURN a.name, r.roles, m.title';
    assert.deepEqual(await queryRows(dataset, text), [['Ada', ['A', 'B'], 'Second']]);
    assert.deepEqual(await queryRows(dataset, 'MATCH (n) RETURN count(*)'), [[3]]);
  });
});

describe("a descriptor's views", () => {
  it('are read by SQL queries, also once the dataset is cached', async () => {
    const files = {
      ...FILES,
      'dataset.yaml': `${TABLES}views: v.sql`,
      'v.sql': 'CREATE VIEW admin AS FROM person WHERE id = 1;',
    };
    const directory = createScratchDirectory(files);
    await openDataset(directory);
    assert.deepEqual(await queryRows(await openDataset(directory), 'SELECT name FROM admin', 'query.sql'), [
      ['Ada'],
    ]);
  });
});

describeExternal("an LDBC directory's property graph", () => {
  const directory = resolveExternalDataPath('data', 'snb', 'sf0.1');

  it('leaves the fingerprint and the columns of version 0.1.0', async () => {
    const { fingerprint, tables } = await openDataset(directory);
    assert.equal(fingerprint, 'ab1ce7031bb89c02de20a6c4');
    assert.equal(getVisibleSchema(tables.get('message')).at(-1)?.name, 'parentId');
  });

  it('is extended by a descriptor', async () => {
    const descriptor = `extends: ${JSON.stringify(directory)}
tables: { capital: { sql: SELECT min(id) AS placeId FROM place WHERE type = 'city', references: { placeId: place.id } } }
propertyGraph: { vertices: { capital: { label: Capital } }, edges: [{ type: IS, table: capital, to: placeId }] }`;
    const dataset = await openDataset(
      join(createScratchDirectory({ 'dataset.yaml': descriptor }), 'dataset.yaml'),
    );
    assert.deepEqual(
      await queryRows(dataset, 'MATCH (:Capital)-[:IS]->(:City)-[:IS_PART_OF]->(:Country) RETURN count(*)'),
      [[1]],
    );
  });
});
