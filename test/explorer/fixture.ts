import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { startExplorer } from '../../harness/explorer/server.ts';
import type { MeasuredPlan } from '../../harness/explorer/worker/verdict.ts';
import { createScratchDirectory } from '../support/files.ts';

export const MARKUP = '<img src=x onerror="document.title=1">';
export const SECRET = 'a secret beside the data';
export const SALE_COUNT = 120_000;

const DESCRIPTOR = `
name: shop
tables:
  person: { path: person.csv, primaryKey: id }
  knows: { path: knows.csv }
  sale:
    sql: SELECT i AS id, i % 4 + 1 AS buyer, i % 3 AS region, i % 100 AS amount, 1 AS shop FROM range(${SALE_COUNT}) t(i)
graphs:
  friends:
    vertices: { table: person, key: id }
    edges: [{ table: knows, from: src, to: dst, label: KNOWS }]
`;

export const SPENDING_QUERY = `query_id: spending
operations:
  - op_id: near
    type: TRAVERSAL
    source: friends
    traversal: { start_vertex_filter: id = 1, edge_label: KNOWS, direction: OUT, max_hops: 1, return_fields: [id, name] }
  - op_id: bought
    type: JOIN
    source: near
    join: { right_source: sale, left_key: id, right_key: buyer }
  - op_id: spent
    type: AGGREGATE
    source: bought
    aggregate: { group_by: [name], functions: [{ func: COUNT, column: "*", alias: sales }] }
`;

export const BY_REGION_QUERY = 'from sale\nby_region = (region, amount, sum)\n';

/** A quadratic self-join of `sale` that takes minutes and returns no rows. */
export const LONG_RUNNING_QUERY = `operations:
  - { op_id: other, type: MAP, source: sale, compute: { far: id + 1, site: shop }, fields: [far, site] }
  - op_id: pairs
    type: JOIN
    source: sale
    join:
      right_source: other
      join_type: SEMI
      left_key: shop
      right_key: site
      condition: (id * far) % 1000003 + (id + far) % 7 < 0
`;

/** For adjacency, which rejects that join: processes a long string per sale without yielding to the event loop. */
export const LONG_RUNNING_TRAVERSAL_QUERY = `operations:
  - op_id: near
    type: TRAVERSAL
    source: friends
    traversal: { start_vertex_filter: id = 1, edge_label: KNOWS, direction: OUT, max_hops: 3 }
  - { op_id: buyers, type: MAP, source: near, compute: { person: id }, fields: [person] }
  - { op_id: bought, type: JOIN, source: buyers, join: { right_source: sale, left_key: person, right_key: buyer } }
  - op_id: none
    type: FILTER
    source: bought
    predicate: length(${'upper(lower('.repeat(8)}'${'É'.repeat(90_000)}' || id || person${'))'.repeat(8)}) < 0
`;

export function createScanQuery(table: string) {
  return `operations: [{ op_id: all, type: FILTER, source: ${table} }]`;
}

export function createMeasuredPlan(role: MeasuredPlan['role'], timesMs: number[]): MeasuredPlan {
  const samples = timesMs.map((ms) => ({ phase: 'measured' as const, ms }));
  const steps = [{ engine: role === 'chosen' ? 'duckdb' : 'adjacency', fragments: [] }];
  return { role, steps, series: { status: 'ok', samples } };
}

/** Medians of 16.3 and 10.4 ms, with interquartile ranges that overlap. */
export function createNoisyPlans() {
  return [
    createMeasuredPlan('chosen', [8, 11, 16.3, 19, 25]),
    createMeasuredPlan('alternative', [7, 9, 10.4, 14, 21]),
  ];
}

export function getAuthorization(url: string) {
  return { authorization: `Bearer ${new URL(url).hash.replace('#token=', '')}` };
}

const TEMPLATES = `
templates:
  - id: circle
    description: Friends of a person
    sweep: { hops: [1, 2, 3] }
    operations:
      - op_id: near
        type: TRAVERSAL
        source: friends
        traversal: { start_vertex_filter: id = 1, edge_label: KNOWS, direction: OUT, max_hops: $hops }
`;

const RUN_INFO = {
  format: 'hifun-run',
  formatVersion: 1,
  measuredAt: '2026-01-02T03:04:05Z',
  manifest: { name: MARKUP },
};

/** A server on a small dataset, with one past run whose report holds a script. */
export async function startFixture() {
  const directory = createScratchDirectory({
    'secret.txt': SECRET,
    'shop/dataset.yaml': DESCRIPTOR,
    'shop/person.csv': `id,name\n1,Ann\n2,"${MARKUP.replaceAll('"', '""')}"\n3,Cy\n4,Di\n9007199254740993,\n`,
    'shop/knows.csv': 'src,dst\n1,2\n2,3\n3,4\n',
    'shop/templates.yaml': TEMPLATES,
    'shop/regions.hifun': `${BY_REGION_QUERY}by_buyer = (buyer, amount, max)\n`,
    'shop/queries/spending.yaml': SPENDING_QUERY,
    'shop/queries/broken.yaml': createScanQuery('nowhere'),
    'runs/first/run.json': JSON.stringify(RUN_INFO),
    'runs/first/index.html':
      '<title>report</title><script>document.title = "ran"</script><a href="tables/a.csv">csv</a>',
    'runs/first/tables/a.csv': 'a\n1\n',
    'runs/first/inputs/private.csv': SECRET,
    'runs/damaged/run.json': '{',
  });
  symlinkSync(join(directory, 'secret.txt'), join(directory, 'runs/first/tables/link.csv'));
  symlinkSync(directory, join(directory, 'runs/first/figures'));
  const dataset = join(directory, 'shop');
  const explorer = await startExplorer({ datasets: [dataset], runs: [join(directory, 'runs')] });
  return { ...explorer, directory, dataset };
}

export type Fixture = Awaited<ReturnType<typeof startFixture>>;
