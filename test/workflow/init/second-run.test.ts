import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { insertSettings } from '../../../harness/ingest/init/extend-descriptor.ts';
import { createScratchDirectory } from '../../support/files.ts';
import { createCsv, initFiles, summarizeInit } from './support.ts';

const AIRPORTS = createCsv('id,name', 9, (id) => `${id},A${id}`);
const ROUTES = createCsv('src_id,dst_id', 9, (id) => [id, 10 - id]);

const readDescriptor = (directory: string) => readFileSync(join(directory, 'dataset.yaml'), 'utf8');

function editDescriptor(directory: string, edit: (text: string) => string) {
  const text = edit(readDescriptor(directory));
  assert.notEqual(text, readDescriptor(directory));
  writeFileSync(join(directory, 'dataset.yaml'), text);
  return text;
}

function assertKeepsLines(extended: string, original: string) {
  const lines = extended.split('\n');
  let index = -1;
  for (const line of original.split('\n')) {
    index = lines.indexOf(line, index + 1);
    assert.notEqual(index, -1, `lost the line ${line}`);
  }
}

describe('a second init', () => {
  it('proposes references only after a malformed file is corrected', async () => {
    const suppliers = 'supplierID,name,address\n1,North,Main Street\n2,South,Mill Road, 4\n';
    const directory = createScratchDirectory({
      'products.csv': 'productID,name,supplierID\n1,Tea,1\n2,Jam,1\n3,Oil,2\n4,Rye,2\n',
      'suppliers.csv': suppliers,
    });
    await assert.rejects(summarizeInit(directory), /suppliers\.csv:3/);
    assert.doesNotMatch(readDescriptor(directory), /references:|graphs:/);
    writeFileSync(join(directory, 'suppliers.csv'), suppliers.replace(', 4', ' 4'));
    const { references, graphs } = await summarizeInit(directory);
    assert.deepEqual([references, graphs], [['products.supplierID -> suppliers'], []]);
  });

  it('adds its proposals to a descriptor with the advised option', async () => {
    const directory = createScratchDirectory({
      'days.csv': 'id,day\n1,01/02/2024\n2,03/02/2024\n',
      'ties.csv': 'src,dst\n1,2\n',
    });
    await assert.rejects(summarizeInit(directory), /days\.csv.*dateFormat/);
    const edited = editDescriptor(directory, (text) =>
      text.replace('days.csv', "days.csv # ours\n    options: {  dateFormat: '%d/%m/%Y' }"),
    );
    const { graphs, extended } = await summarizeInit(directory);
    assert.deepEqual([graphs, extended], [[{ vertices: 2, TIES: 1 }], [join(directory, 'dataset.yaml')]]);
    assertKeepsLines(readDescriptor(directory), edited);
  });

  it("adds a graph to the user's own descriptor, unless that states its graphs", async () => {
    const descriptor =
      "tables:\n  airport: { path: airport.csv, primaryKey: id }\n  route:\n    path: route.csv\n    options: { nullValues: ['\\N'] }\n";
    const files = { 'airport.csv': AIRPORTS, 'route.csv': `${ROUTES}\\N,\\N\n` };
    const { graphs, directory } = await initFiles({ ...files, 'dataset.yaml': descriptor });
    assert.deepEqual(graphs, [{ vertices: 9, ROUTE: 9 }]);
    assertKeepsLines(readDescriptor(directory), descriptor);
    const complete = await initFiles({ ...files, 'dataset.yaml': `${descriptor}graphs: {}\n` });
    assert.equal(readDescriptor(complete.directory), `${descriptor}graphs: {}\n`);
  });

  it('builds the graph, and its templates, from the references that the user chose', async () => {
    const { directory, graphs } = await initFiles({
      'airport.csv': AIRPORTS,
      'heliport.csv': AIRPORTS,
      'route.csv': ROUTES,
    });
    assert.deepEqual(graphs, []);
    editDescriptor(
      directory,
      (text) => `${text}    references: { src_id: heliport.id, dst_id: heliport.id }\n`,
    );
    const { dataset, warnings } = await summarizeInit(directory);
    assert.deepEqual([[...dataset.graphs.keys()], warnings], [['heliport_graph'], []]);
    assert.match(readFileSync(join(directory, 'templates.yaml'), 'utf8'), /TRAVERSAL/);
  });

  it('changes nothing that is current or edited, and restores nothing that was deleted', async () => {
    const { directory } = await initFiles({ 'airport.csv': AIRPORTS, 'route.csv': ROUTES });
    assert.deepEqual((await summarizeInit(directory)).written, []);
    const edited = editDescriptor(directory, (text) => text.replace(/ {4}references:.*/s, ''));
    writeFileSync(join(directory, 'templates.yaml'), '# mine\n');
    assert.equal((await summarizeInit(directory)).kept.length, 3);
    assert.equal(readDescriptor(directory), edited);
    assert.equal(readFileSync(join(directory, 'templates.yaml'), 'utf8'), '# mine\n');
  });
});

describe('inserting settings into a descriptor', () => {
  const additions = { tables: { a: { primaryKey: 'id' }, b: { sql: 'FROM a' } } };
  const styles = [
    'tables:\n    a:\n        path: a.csv   # note\n\n# the end',
    'tables:\r\n  a:\r\n    path: a.csv\r\n',
    'tables:\n  a: { path: a.csv }\n',
    '{"tables": {"a": {"path": "a.csv"}}}',
  ];
  for (const text of styles) {
    it(`extends ${JSON.stringify(text)}`, () => {
      assert.deepEqual(parse(insertSettings(text, additions) ?? ''), {
        tables: { a: { path: 'a.csv', primaryKey: 'id' }, b: { sql: 'FROM a' } },
      });
    });
  }

  it('declines where an alias would change another table', () => {
    assert.equal(insertSettings('tables:\n  a: &t { path: a.csv }\n  c: *t\n', additions), undefined);
  });
});
