import { createScratchDirectory } from './files.ts';

const createLines = (count: number, format: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${format(index)}\n`).join('');

/** `adjacency` accepts this plan, but one author's 2,500 posts make 1,000,000 groups, which exceed its memory limit. */
export function createSkewedJoin() {
  return createScratchDirectory({
    'person.csv': `id\n${createLines(2000, String)}`,
    'knows.csv': `src,dst\n${createLines(2000, (id) => `${id},${(id + 1) % 2000}`)}`,
    'post.csv': `id,author,n\n${createLines(6000, (id) => `${id},${id < 2500 ? 1 : id % 2000},${id % 97}`)}`,
    'dataset.yaml': `name: skew
tables:
  person: { path: person.csv, primaryKey: id }
  knows: { path: knows.csv }
  post: { path: post.csv, primaryKey: id }
graphs:
  g: { vertices: { table: person, key: id }, edges: [{ table: knows, from: src, to: dst, label: K }] }
`,
    'q.yaml': `query_id: pairs
operations:
  - { op_id: t, type: TRAVERSAL, source: g, traversal: { start_vertex_filter: { column: id, value: 0 }, edge_label: K, direction: OUT, max_hops: 1 } }
  - { op_id: j1, type: JOIN, source: t, join: { right_source: post, left_key: id, right_key: author } }
  - { op_id: j2, type: JOIN, source: j1, join: { right_source: post, left_key: id, right_key: author } }
  - { op_id: m, type: MAP, source: j2, compute: { pair: id_right * 2500 + id_right_right % 400, product: n * n_right } }
  - { op_id: p, type: AGGREGATE, source: m, aggregate: { group_by: [pair], functions: [{ func: SUM, column: product, alias: total }] } }
  - { op_id: a, type: AGGREGATE, source: p, aggregate: { functions: [{ func: SUM, column: total, alias: s }] } }
`,
    'workflow.yaml': `name: skew
engines: { sql: duckdb, graph: [adjacency] }
resources: { memoryMb: 128, threads: 1 }
protocol: { referenceRows: 0, witnessRows: 0, warmUps: 1, repetitions: 2, repeatForMs: 0, remeasureShare: 0 }
datasets: [{ name: skew, source: dataset.yaml, templates: [], queries: [q.yaml] }]
strategies: [always_sql, always_graph]
studies: [baselines]
`,
  });
}
