import assert from 'node:assert/strict';
import { join } from 'node:path';
import { type ConnectOptions, connect } from '../../harness/index.ts';
import { buildQuery, sort, traverse } from '../engines/suite/build-query.ts';
import { openDatasetFiles } from '../ingest/support.ts';
import { createScratchDirectory } from '../support/files.ts';

const DESCRIPTOR = {
  tables: { person: { path: 'person.csv' }, link: { path: 'link.csv' } },
  graphs: {
    g: {
      vertices: { table: 'person', key: 'id' },
      edges: [{ table: 'link', from: 'a', to: 'b', label: 'L' }],
    },
  },
};
const FILES = { 'person.csv': 'id,name\n1,Ann\n2,Bob\n3,Cy\n', 'link.csv': 'a,b\n1,2\n2,3\n' };

const CONNECT_OPTIONS: Record<string, ConnectOptions> = {
  'duckdb on the files': { engine: 'duckdb', oneOff: true },
  duckdb: { engine: 'duckdb' },
  adjacency: { engine: 'adjacency' },
  ladybug: { engine: 'ladybug' },
  reference: { engine: 'reference' },
};

describe('a cache whose path has quotes, glob characters and what looks like a partition', () => {
  const originalCache = process.env.HIFUN_CACHE;
  before(() => {
    process.env.HIFUN_CACHE = join(createScratchDirectory(), `it's "é" [1]*? #%20{a,b}`, 'name=x', 'label=7');
  });
  after(() => {
    process.env.HIFUN_CACHE = originalCache;
  });

  for (const [name, options] of Object.entries(CONNECT_OPTIONS)) {
    it(`changes no answer of ${name}`, async () => {
      const traversal = traverse('g', {
        start_vertex_filter: { column: 'id', value: 1 },
        edge_label: 'L',
        direction: 'OUT',
        max_hops: 1,
        return_fields: ['name'],
      });
      const client = await connect(await openDatasetFiles(DESCRIPTOR, FILES), options);
      const { rows } = await client
        .query(buildQuery(sort(traversal, ['name'])))
        .finally(() => client.close());
      assert.deepEqual(rows, [['Ann'], ['Bob']]);
    });
  }
});
