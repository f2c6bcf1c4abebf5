import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expandWorkload } from '../../../harness/bench/workload/workload.ts';
import { withSession } from '../../../harness/duckdb/session.ts';
import { createScratchDirectory } from '../../support/files.ts';
import { initFiles, summarizeInit } from './support.ts';

describe('init on an edge list', () => {
  const SNAP_HEADER = '# Nodes: 4 Edges: 3\n# FromNodeId\tToNodeId\n';
  const cases: [string, string | Uint8Array, object][] = [
    [
      'web.txt',
      `# Directed graph (each unordered pair is saved once)\n${SNAP_HEADER}0\t1\n1\t2\n1\t3\n`,
      { WEB: 3 },
    ],
    [
      'dblp.txt.gz',
      gzipSync(`# Undirected graph: dblp\r\n${SNAP_HEADER}0\t1\r\n1\t2\r\n1\t3\r\n`),
      { DBLP: 6 },
    ],
    ['combined.txt', '0 1\n1 2\n1 3\n', { COMBINED: 3 }],
    ['aligned.txt', `${SNAP_HEADER} 0   1 \n10\t 1\n# the last edge\n1  100\n`, { ALIGNED: 3 }],
    ['trust.csv', '6,2,4,1289241911.7\n6,5,-2,1289241941.5\n2,7,1,1289243140.3\n', { TRUST: 3 }],
    ['names.edges', 'ann bob\nann cy\ndi cy\n', { NAMES: 3 }],
    ['wide.edges', '116374117927631468606 1\n1 2\n2 101765416973555767821\n', { WIDE: 3 }],
    ['floats.edges', '0.0 1.0\n1.0 2.0\n1.0 3.0\n', { FLOATS: 3 }],
    ['out.karate', '% sym unweighted\n% 3 4 4\n1 2 \n1 3 \n3 4 \n', { KARATE: 6 }],
    ['mesh.mtx', '%%MatrixMarket matrix coordinate pattern symmetric\n9 9 3\n2 1\n3 1\n4 3\n', { MESH: 6 }],
    ['edges.csv', 'ann,bob\nbob,cy\nbob,di\n', { EDGES: 3 }],
    ['calls.csv', 'Source,Target,Weight\n0,1,5\n1,2,5\n1,3,5\n', { CALLS: 3 }],
    ['pairs.txt', 'src dst\n0 1\n1 2\n1 3\n', { PAIRS: 3 }],
    ['twitch.csv', 'numeric_id_1,numeric_id_2\n0,1\n1,2\n1,3\n', { TWITCH: 3 }],
    [
      'numpy.txt',
      '0.000000000000000000e+00 1.000000000000000000e+00\n1.0e+00 2.0e+00\n1.0e+00 3.0e+00\n',
      { NUMPY: 3 },
    ],
    ['flow_edges.csv', 'source,target\nsource,a\na,b\nb,sink\n', { FLOW_EDGES: 3 }],
    ['indexed_edges.csv', ',src,dst\n0,5,6\n1,6,7\n2,6,8\n', { INDEXED_EDGES: 3 }],
    ['noted.csv', '# An undirected graph\nid,from,to\n1,5,6\n2,6,7\n3,6,8\n', { NOTED: 6 }],
  ];
  for (const [file, content, edgeCounts] of cases) {
    it(`derives the vertices of ${file}`, async () => {
      assert.deepEqual((await initFiles({ [file]: content })).graphs, [{ vertices: 4, ...edgeCounts }]);
    });
  }

  it('names further columns as the comments do', async () => {
    const { getColumns } = await initFiles({ 'signs.txt': '# FromNodeId\tToNodeId\tSign\n0\t1\t-1\n' });
    assert.deepEqual(getColumns('signs'), ['src:integer', 'dst:integer', 'Sign:integer']);
  });

  it('takes a file of labels for the vertices, and reports what it leaves out or assumes', async () => {
    const { graphs, warnings, rowCounts } = await initFiles({
      'email.txt': '0 1\n1 2\n2 0\n',
      'email-labels.txt': '0 1\n1 1\n2 2\n3 0\n',
      'email.cmty.txt': '0 1 2\n2 3\n',
      'README.txt': 'About the data.\n',
    });
    assert.deepEqual(graphs, [{ vertices: 4, EMAIL: 3 }]);
    assert.deepEqual(rowCounts, { email: 3, email_labels: 4 });
    assert.match(warnings.join('\n'), /email\.txt does not state a direction.*left out email\.cmty\.txt/s);
  });

  it('finds no graph in other pairs of numbers', async () => {
    const { graphs, rowCounts } = await initFiles({
      'sales.txt': '2020 15\n2021 17\n2022 15\n',
      'sizes.txt': '# width height\n1 2\n2 1\n2 2\n',
      'out.likes': '% bip unweighted\n1 1\n1 2\n2 1\n',
    });
    assert.deepEqual([graphs, rowCounts], [[], { likes: 3, sales: 3, sizes: 3 }]);
  });

  it('finds no graph in headerless files whose columns number different things', async () => {
    const createRows = (...moduli: number[]) =>
      Array.from(
        { length: 200 },
        (_, index) => `${moduli.map((modulus) => index % modulus).join(' ')}\n`,
      ).join('');
    const { graphs, warnings } = await initFiles({
      'purchases.txt': createRows(13, 47),
      'user_movie_edges.txt': createRows(43, 47),
      'points.txt': createRows(43, 47),
      'survey.txt': createRows(43, 47, 5, 7, 3),
      'mail.txt': createRows(43, 47),
    });
    assert.deepEqual(graphs, [{ vertices: 47, MAIL: 200 }]);
    assert.match(warnings.join('\n'), /purchases\.txt appears to be bipartite/);
  });

  it('takes a first column that counts the rows for the id of an edge', async () => {
    const edges = Array.from(
      { length: 30 },
      (_, index) => `${index} ${100 + (index % 7)} ${200 + index} 0.5\n`,
    );
    assert.deepEqual((await initFiles({ 'road-edges.txt': edges.join('') })).graphs, [
      { vertices: 37, ROAD_EDGES: 30 },
    ]);
  });

  it('takes no header or row that starts with # for a comment', async () => {
    const { rowCounts, graphs } = await initFiles({
      'colors.csv': 'code,name\n#fff,white\nnone,clear\n',
      'links.csv': '#,size,rank\n1,2,3\n2,1,1\n',
      'stock.csv': '# of items,name\nfew,Tea\nmany,Jam\n',
    });
    assert.deepEqual([rowCounts, graphs], [{ colors: 2, links: 2, stock: 2 }, []]);
  });

  it('reports the line of a damaged row', async () => {
    await assert.rejects(initFiles({ 'edges.txt': '# Directed graph\n0\t1\n2\n1\t3\n' }), /edges\.txt:3/);
  });
});

describe('init on Neo4j import files', () => {
  const USERS = 'u1,Ada,User\nu2,Ben,User\nu3,Cy,User\nu4,Di,User\n';
  const RELATIONSHIPS = 'u1,u2,FOLLOWS\nu2,u3,FOLLOWS\nu1,u4,BLOCKS\n';
  const [NODE_HEADER, RELATIONSHIP_HEADER] = ['uid:ID,name,:LABEL\n', ':START_ID,:END_ID,:TYPE\n'];
  const layouts: Record<string, Record<string, string | Uint8Array>> = {
    'inline headers': { 'users.csv': NODE_HEADER + USERS, 'rels.csv': RELATIONSHIP_HEADER + RELATIONSHIPS },
    'header files': {
      'users-header.csv': NODE_HEADER,
      'users.csv': USERS,
      'rels_header.csv': RELATIONSHIP_HEADER,
      'rels.csv': RELATIONSHIPS,
    },
    'header files and parts': {
      'users-header.csv': NODE_HEADER,
      'users-part1.csv': USERS.slice(0, 12),
      'users-part2.csv.gz': gzipSync(USERS.slice(12)),
      'headers/rels.csv': RELATIONSHIP_HEADER,
      'rels/part-00000.csv': RELATIONSHIPS.slice(0, 14),
      'rels/part-00001.csv': RELATIONSHIPS.slice(14),
    },
  };
  for (const [title, files] of Object.entries(layouts)) {
    it(`reads ${title}`, async () => {
      const { graphs, rowCounts } = await initFiles(files);
      assert.deepEqual(rowCounts, { rels: 3, users: 4 });
      assert.deepEqual(graphs, [{ vertices: 4, BLOCKS: 1, FOLLOWS: 2 }]);
    });
  }

  it('writes templates that run and hold no cell of the data', async () => {
    const { directory, dataset } = await initFiles(layouts['inline headers']);
    const templates = join(directory, 'templates.yaml');
    assert.doesNotMatch(readFileSync(templates, 'utf8'), /FOLLOWS|BLOCKS|u[1-4]|Ada|User/);
    assert.deepEqual((await expandWorkload([templates], dataset, { seed: 1 })).skipped, []);
  });

  it('follows ID spaces, and joins relationships between two as tables', async () => {
    const { graphs, references, warnings } = await initFiles({
      'Tag.csv': 'id:ID(Tag)|name\n1|a\n2|b\n',
      'TagClass.csv': 'id:ID(TagClass)|name\n1|x\n2|y\n3|z\n',
      'TagClass_isSubclassOf_TagClass.csv': ':START_ID(TagClass)|:END_ID(TagClass)\n2|1\n',
      'typed.csv': ':END_ID(TagClass)|:START_ID(Tag)\n1|2\n',
    });
    assert.deepEqual(graphs, [{ vertices: 3, ISSUBCLASSOF: 1 }]);
    assert.deepEqual(references, [
      'TagClass_isSubclassOf_TagClass.end_id -> TagClass',
      'TagClass_isSubclassOf_TagClass.start_id -> TagClass',
      'typed.end_id -> TagClass',
      'typed.start_id -> Tag',
    ]);
    assert.match(warnings.join(), /one ID space.*"typed"/);
  });

  it('unites the node files of one ID space, and applies types and :IGNORE', async () => {
    const { graphs, getColumns } = await initFiles({
      'movies.csv': 'movieId:ID,code:string,year:int,note:IGNORE,tags:int[],:LABEL\nm1,12,1999,x,1,Movie\n',
      'actors-part1.csv': ':ID,name,score:float\n7,"Roe, Ada",3\n',
      'actors-part2.csv': '8,Ben,4\n',
      'roles.csv': ':START_ID,role,:END_ID,:TYPE\n7,A,m1,ACTED_IN\n8,B,m1,ACTED_IN\n',
    });
    assert.deepEqual(graphs, [{ vertices: 3, ACTED_IN: 2 }]);
    assert.deepEqual(getColumns('movies'), [
      'movieId:string',
      'code:string',
      'year:integer',
      'tags:string',
      'label:string',
    ]);
  });

  it('refuses a relationship to a missing node', async () => {
    const files = { 'users.csv': NODE_HEADER + USERS, 'rels.csv': `${RELATIONSHIP_HEADER}u1,u9,FOLLOWS\n` };
    await assert.rejects(initFiles(files), /dataset\.yaml:\d+.*u1 -> u9.*dangling: drop/);
  });
});

describe('init on Graphalytics files', () => {
  const files = { 'road-7.v': '1\n2\n3\n4\n', 'road-7.e': '1 2 0.5\n2 3 0.25\n' };

  it('takes the direction and the property names from the .properties file', async () => {
    const { graphs, getColumns, warnings } = await initFiles({
      ...files,
      'road-7.properties':
        '# A graph\ngraph.road-7.directed = false\ngraph.road-7.edge-properties.names = km\n',
      'road-7-BFS': '1 0\n2 1\n',
    });
    assert.deepEqual([graphs, warnings], [[{ vertices: 4, EDGE: 4 }], []]);
    assert.deepEqual(getColumns('road_7_edges'), ['src:integer', 'dst:integer', 'km:double']);
  });

  it('keeps the graphs of a directory apart, and says when no direction is stated', async () => {
    const { graphs, warnings } = await initFiles({
      ...files,
      'example-undirected.v': '1\n2\n',
      'example-undirected.e': '1 2\n',
    });
    assert.deepEqual(graphs, [
      { vertices: 2, EDGE: 2 },
      { vertices: 4, EDGE: 2 },
    ]);
    assert.match(warnings.join(), /^road-7\.e does not state a direction/);
  });
});

describe('init on OpenFlights files', () => {
  it('names their columns, reads \\N as NULL and leaves out routes to missing airports', async () => {
    const formatAirport = (id: number) =>
      `${id},"Field ""${id}""","Town, North","Norway",\\N,"ENA${id}",60.5,5.25,10,\\N,"E","Europe/Oslo","airport","User"\n`;
    const { graphs, rowCounts, references, getColumns } = await initFiles({
      'airports.dat': [1, 2, 3].map(formatAirport).join(''),
      'airlines.dat':
        '-1,"Unknown",\\N,"-","N/A",\\N,\\N,"Y"\n5,"Fjord Air",\\N,"FJ","FJA","","Norway","Y"\n',
      'routes.dat':
        'FJ,5,AAA,1,BBB,2,,0,320\r\nFJ,\\N,BBB,2,CCC,3,Y,0,320\r\nFJ,5,CCC,3,DDD,\\N,,0,320\r\nFJ,5,AAA,1,EEE,9,,0,320\r\n',
    });
    assert.deepEqual(rowCounts, { airlines: 2, airports: 3, routes: 4 });
    assert.deepEqual(graphs, [{ vertices: 3, ROUTE: 2 }]);
    assert.deepEqual(references, [
      'routes.airline_id -> airlines',
      'routes.destination_id -> airports',
      'routes.source_id -> airports',
    ]);
    assert.equal(getColumns('routes')?.at(-1), 'equipment:string');
  });
});

describe('init on other sources', () => {
  it('reads the current version of a Delta table, and the tables of a database', async () => {
    const formatAction = (action: string, path: string) => `${JSON.stringify({ [action]: { path } })}\n`;
    const directory = createScratchDirectory({
      'sales/_delta_log/00000000000000000000.json': formatAction('add', 'part-0.parquet'),
      'sales/_delta_log/00000000000000000001.json':
        formatAction('remove', 'part-0.parquet') + formatAction('add', 'part-1.parquet'),
    });
    await withSession((session) =>
      session.run(
        `COPY (SELECT 1 AS shop_id) TO '${directory}/sales/part-0.parquet';
         COPY (SELECT unnest([1, 2]) AS shop_id) TO '${directory}/sales/part-1.parquet';
         ATTACH '${directory}/store.db' AS store; CREATE TABLE store.shops AS FROM range(3) AS ids(id); DETACH store`,
      ),
    );
    const { rowCounts, references } = await summarizeInit(directory);
    assert.deepEqual([rowCounts, references], [{ shops: 3, sales: 2 }, ['sales.shop_id -> shops']]);
  });

  it('names the formats of a directory without a table', async () => {
    await assert.rejects(initFiles({ 'graph.zip': 'PK' }), /only \.zip files\. Unpack an archive/);
  });

  it("takes no table from a run's output", async () => {
    const files = { 'shops.csv': 'id\n1\n', 'out/run.json': '{}', 'out/tables/times.csv': 'ms\n1\n' };
    assert.deepEqual((await initFiles(files)).rowCounts, { shops: 1 });
  });
});

describe("init on a generator's output", () => {
  it('uses the built-in tables of LDBC SNB and TPC-H', async () => {
    const person =
      '2010-01-01T00:00:00.000+00:00|7|Ada|Roe|female|1990-01-01|10.0.0.1|Firefox|3|en|a@example.org\n';
    assert.deepEqual((await initFiles({ 'dynamic/Person/part-0.csv': person })).rowCounts, { person: 1 });
    const { getColumns, warnings } = await initFiles({
      'region.tbl': '0|AFRICA|note|\n',
      'mine.csv': 'id\n1\n',
    });
    assert.equal(getColumns('region')?.[0], 'r_regionkey:integer');
    assert.match(warnings.join(), /left out mine\.csv/);
  });

  it("takes no one's own table for LDBC's", async () => {
    assert.deepEqual((await initFiles({ 'person/part-0.csv': 'id,name\n1,Ada\n' })).getColumns('person'), [
      'id:integer',
      'name:string',
    ]);
  });
});
