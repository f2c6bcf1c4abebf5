import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { format } from 'node:util';
import { parse } from 'yaml';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { connect, initProject, parseQueries, queryAll, readQueries } from '../../harness/index.ts';
import { createScratchDirectory } from '../support/files.ts';

function readBlocks(page: string) {
  const text = readFileSync(resolvePackagePath('test', 'fixtures', 'examples-v1', page), 'utf8');
  return [...text.matchAll(/^```(\w*)(?: file=(\S+))?\n(.*?)^```/gms)].map(([, language, file, code]) => ({
    language,
    file,
    code,
  }));
}

/** Runs the module `file` of the working directory in this process, and returns what it logs. */
async function runModule(file: string) {
  const { log } = console;
  let output = '';
  console.log = (...values) => {
    output += `${format(...values)}\n`;
  };
  try {
    await import(pathToFileURL(file).href);
  } finally {
    console.log = log;
  }
  return output;
}

// examples.test.ts runs the tutorial's commands, which are those of 0.1.0.
describe("the examples in 0.1.0's docs", function () {
  this.timeout(300_000);
  const originalDirectory = process.cwd();
  afterEach(() => process.chdir(originalDirectory));

  it("answer the tutorial's query, and print what the API page shows", async () => {
    process.chdir(createScratchDirectory());
    const [generator, ...inputs] = readBlocks('tutorial.md').filter(({ file }) => file);
    writeFileSync(generator.file, generator.code);
    await runModule(generator.file);
    await initProject('flights');
    for (const { file, code } of inputs) writeFileSync(file, code);

    const client = await connect('flights/dataset.yaml');
    const { rows } = await client.query((await readQueries('lost.yaml'))[0]).finally(() => client.close());
    assert.equal(rows.join(' '), 'BR,4910 IN,3470 NO,3810');

    const source = JSON.stringify(pathToFileURL(resolvePackagePath('harness', 'index.ts')));
    const blocks = readBlocks('api.md');
    assert.equal(blocks.length, 6);
    for (let index = 0; index < blocks.length; index += 2) {
      writeFileSync(`example-${index}.mts`, blocks[index].code.replace("'hifun-bench'", source));
      const output = await runModule(`example-${index}.mts`);
      assert.ok(output.endsWith(blocks[index + 1].code), output);
    }
  });

  it('answer the query and the operations of the query language page', async () => {
    const directory = createScratchDirectory({
      'person.csv': 'id,name\n123,Ann\n124,Bo\n',
      'link.csv': 'src,dst\n124,123\n',
      'post.csv': 'id,author\n1,124\n2,124\n',
      'lineitem.csv':
        'l_orderkey,l_partkey,l_suppkey,l_quantity,l_extendedprice,l_discount,l_returnflag,l_shipdate\n7,1,2,9,100,0.5,R,1995-03-04\n',
      'partsupp.csv': 'ps_partkey,ps_suppkey,ps_availqty\n1,2,3\n',
      'dataset.yaml': `tables:
  person: { path: person.csv, primaryKey: id }
  link: { path: link.csv }
  post: { path: post.csv }
  lineitem: { path: lineitem.csv }
  partsupp: { path: partsupp.csv }
graphs:
  social: { vertices: { table: person, key: id }, edges: [{ table: link, from: src, to: dst, label: KNOWS }] }`,
    });
    const [query, map, joinKeys, aggregateKeys] = readBlocks('query-language.md')
      .filter(({ language }) => language === 'yaml')
      .map(({ code }) => parse(code));
    const overLineitem = (keys: object) => ({ operations: [{ op_id: 'a', source: 'lineitem', ...keys }] });
    const client = await connect(join(directory, 'dataset.yaml'));
    try {
      for (const [spec, expected] of [
        [query, '123,Ann, 124,Bo,2'],
        [{ operations: map }, '7,1995,50'],
        [overLineitem({ type: 'JOIN', fields: ['l_orderkey', 'ps_availqty'], ...joinKeys }), '7,3'],
        [overLineitem({ type: 'AGGREGATE', ...aggregateKeys }), 'R,1,50'],
      ])
        assert.equal((await client.query(spec)).rows.map(String).sort().join(' '), expected);
    } finally {
      await client.close();
    }
  });

  it("answer the HIFUN page's queries", async () => {
    const queries = await parseQueries(readBlocks('hifun.md')[0].code, 'sales.hifun');
    const client = await connect('commerce', { parameters: { scale: 0.01 } });
    const results = await queryAll(client, queries, { rules: ['CGRR', 'BRR'] }).finally(() => client.close());
    assert.deepEqual(
      results.map((result) => [result.queryId, 'rows' in result && result.rows.length > 0]),
      ['by_department', 'large', 'mean_order'].map((queryId) => [queryId, true]),
    );
  });
});
