import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { connect } from '../../harness/router/client.ts';
import { createScratchDirectory } from '../support/files.ts';
import { runHifun } from '../support/hifun.ts';
import { closeServers, PREFIX, startEndpoint, writeFederationFile } from './members.ts';

const REMOTE = `:a :id 1 ; :label "=1+1"@en ; :price 1.5 ; :day "2020-02-29Z"^^xsd:date . :b :id 9007199254740993 ; :label "b, c" .`;
const SOURCE = {
  sparql: `${PREFIX}SELECT * { ?s :id ?id ; :label ?label OPTIONAL { ?s :price ?price ; :day ?day } }`,
  columns: { id: 'integer', label: 'string', price: 'decimal(6,2)', day: 'date' },
};
const OPERATIONS = [
  {
    op_id: 'near',
    type: 'TRAVERSAL',
    source: 'net',
    traversal: {
      start_from: { source: 'remote', column: 'id' },
      edge_label: 'KNOWS',
      direction: 'OUT',
      max_hops: 1,
      return_fields: ['id', 'name'],
    },
  },
  {
    op_id: 'both',
    type: 'JOIN',
    source: 'near',
    join: { right_source: 'remote', left_key: 'id', right_key: 'id', join_type: 'LEFT' },
  },
  { op_id: 'sorted', type: 'SORT', source: 'both', sort: { by: ['id'] } },
];
const JOINED = [
  [1, 'Ann', '=1+1', 1.5, '2020-02-29'],
  [2, 'Bob', null, null, null],
  ['9007199254740993', 'Big', 'b, c', null, null],
];

describe('federated queries through the commands and the API', () => {
  let federation: string;
  let cwd: string;
  let remote: Awaited<ReturnType<typeof startEndpoint>>;
  const runCommand = (...args: string[]) => runHifun([...args, '--federation', federation], { cwd });

  before(async () => {
    remote = await startEndpoint(REMOTE);
    federation = writeFederationFile({ remote });
    cwd = createScratchDirectory({
      'q.rq': `${PREFIX}SELECT ?s ?label ?price { ?s :label ?label OPTIONAL { ?s :price ?price } } ORDER BY ?s`,
      'labels.rq': `${PREFIX}SELECT ?label { ?s :label ?label }`,
      'ask.rq': `${PREFIX}ASK { :a :id 2 }`,
      'q.json': JSON.stringify({ sources: { remote: SOURCE }, operations: OPERATIONS }),
      'person.csv': 'id,name\n1,Ann\n2,Bob\n3,Cy\n9007199254740993,Big\n',
      'link.csv': 'src,dst\n1,2\n2,3\n',
      'dataset.yaml': `name: local
tables: { person: { path: person.csv }, link: { path: link.csv } }
graphs: { net: { vertices: { table: person, key: id }, edges: [{ table: link, from: src, to: dst, label: KNOWS }] } }`,
    });
  });
  after(closeServers);

  it('prints SPARQL JSON and CSV', async () => {
    assert.deepEqual(JSON.parse((await runCommand('query', 'q.rq', '--format', 'json')).stdout), {
      head: { vars: ['s', 'label', 'price'] },
      results: {
        bindings: [
          {
            s: { type: 'uri', value: 'http://example.org/a' },
            label: { type: 'literal', value: '=1+1', 'xml:lang': 'en' },
            price: { type: 'literal', value: '1.5', datatype: 'http://www.w3.org/2001/XMLSchema#decimal' },
          },
          { s: { type: 'uri', value: 'http://example.org/b' }, label: { type: 'literal', value: 'b, c' } },
        ],
      },
    });
    assert.equal(
      (await runCommand('query', 'q.rq', '--format', 'csv')).stdout,
      `s,label,price\nhttp://example.org/a,'=1+1,1.5\nhttp://example.org/b,"b, c",`,
    );
    assert.equal(
      (await runCommand('query', 'ask.rq', '--format', 'json')).stdout,
      '{"head":{},"boolean":false}',
    );
  });

  it('prints the rows of a table while a member is still to answer', async () => {
    const waiting = new EventEmitter();
    const printed = once(waiting, 'printed');
    const late = await startEndpoint(':z :label "late" .', {
      intercept: (_, count) => count > 1 && printed.then(() => false),
    });
    const command = runHifun(['query', 'labels.rq', '--federation', writeFederationFile({ remote, late })], {
      cwd,
    });
    command.stdout.once('data', () => waiting.emit('printed'));
    assert.match((await command).stdout, /^labels\nlabel\n-+\n(".*\n){2}"late"\n\(3 rows/);
  });

  it('explains a SPARQL query', async () => {
    assert.match(
      (await runCommand('explain', 'q.rq')).stdout,
      /Logical plan.*Physical plan.*Requests.*SELECT .*OPTIONAL/s,
    );
  });

  it('joins a federated source to local data, with --federation', async () => {
    const { stdout, stderr } = await runCommand(
      'query',
      'q.json',
      '--dataset',
      'dataset.yaml',
      '--format',
      'jsonl',
    );
    assert.deepEqual(JSON.parse(stdout || '{}').rows, JOINED, stderr);
  });

  for (const choice of [
    ...['reference', 'duckdb', 'ladybug', 'adjacency'].map((engine) => ({ engine })),
    { strategy: 'trivial_rule' },
  ]) {
    it(`reads the source once a run, with ${Object.values(choice)}`, async () => {
      const client = await connect(join(cwd, 'dataset.yaml'), choice);
      const query = { sources: { remote: { ...SOURCE, federation } }, operations: OPERATIONS };
      try {
        assert.match((await client.explain(query)).sources[0].requests[0].text, /label/);
        const before = remote.queries.length;
        for (const _ of [1, 2]) assert.deepEqual((await client.query(query)).rows, JOINED);
        assert.equal(remote.queries.length, before + 2);
      } finally {
        await client.close();
      }
    });
  }

  it('counts a source in the memory budget', async () => {
    const dataset = await openDataset(join(cwd, 'dataset.yaml'));
    const client = await connect(dataset, { resources: { threads: 1, memoryBytes: 16 } });
    const query = { sources: { remote: { ...SOURCE, federation } }, operations: OPERATIONS };
    await assert.rejects(client.query(query), /the federated source "remote" needs another/);
    await client.close();
  });

  it('refuses a source that does not fit its columns', async () => {
    const client = await connect(join(cwd, 'dataset.yaml'), {
      engine: 'reference',
      federation: { file: federation },
    });
    const errorCases = [
      [{ label: 'integer' }, /source "remote".*\?label is .*no integer/],
      [{ id: 'decimal(5,0)' }, /no decimal\(5,0\)/],
      [{ lable: 'string' }, /unknown variable "lable".*"label"/],
      [{ id: 'uuid' }, /"uuid" is not a type/],
    ] as const;
    for (const [columns, message] of errorCases) {
      await assert.rejects(
        client.query({
          sources: { remote: { ...SOURCE, columns } },
          operations: [{ op_id: 'all', type: 'FILTER', source: 'remote' }],
        }),
        message,
      );
    }
    await client.close();
  });

  it('runs the study on real stores, and reports it', async () => {
    const settings = [
      'studies.federation.people=50',
      'studies.federation.delaysMs=[0]',
      'protocol.warmUps=1',
      'protocol.repetitions=2',
      'protocol.maxRepetitions=2',
    ];
    const { exitCode, stderr } = await runHifun(
      ['run', 'federation', '--out', 'run', ...settings.flatMap((setting) => ['--set', setting])],
      { cwd },
    );
    assert.equal(exitCode, 0, stderr);
    const rows = readFileSync(join(cwd, 'run', 'tables', 'federation.csv'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => line.split(','));
    assert.deepEqual(
      rows.slice(1, 6).map(([system]) => system),
      ['hifun', 'greedy', 'bind', 'symmetric', 'hash'],
    );
    assert.ok(rows.slice(1).every((row) => Number(row[5]) > 0 && Number(row[6]) > Number(row[5])));
  });
});
