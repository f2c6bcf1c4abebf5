import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaNode, execaSync } from 'execa';
import { runWorkflow, type WorkflowOptions } from '../../harness/bench/workflow/run-workflow.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { createScratchDirectory } from '../support/files.ts';

const formatTraversal = (hops: number) => `
    - op_id: near
      type: TRAVERSAL
      source: ring
      traversal: { start_vertex_filter: { column: id, value: 1 }, edge_label: NEXT, direction: OUT, max_hops: ${hops}, return_fields: [id, age] }`;

export const QUERIES = `
- query_id: reach
  operations:${formatTraversal(2)}
- query_id: mean-age
  operations:${formatTraversal(3)}
    - { op_id: mean, type: AGGREGATE, source: near, aggregate: { group_by: [], functions: [{ func: AVG, column: age }] } }
- query_id: adults
  operations:
    - { op_id: adults, type: FILTER, source: person, predicate: { column: age, operator: ">", value: 30 } }
`;

export const MANIFEST = `name: tiny
resources: { threads: 1, memoryMb: 512 }
datasets:
  - { name: ring, source: my data/dataset.yaml, queries: [queries.yaml] }
protocol: { repeatForMs: 0, remeasureShare: 0 }
strategies: [always_sql, trivial_rule]
studies: []
`;

/** Creates a project whose dataset is a ring of five people. Each `age` gives a distinct dataset fingerprint. */
export function createProject(age = 20, files: Record<string, string | Uint8Array> = {}) {
  const directory = createScratchDirectory({
    'tiny.yaml': MANIFEST,
    'queries.yaml': QUERIES,
    'my data/person.csv': `id,age\n1,${age}\n2,31\n3,42\n4,53\n5,64\n`,
    'my data/link.csv': 'from,to\n1,2\n2,3\n3,4\n4,5\n5,1\n',
    'my data/dataset.yaml': `name: ring
tables: { person: { path: person.csv, primaryKey: id }, link: { path: link.csv } }
graphs: { ring: { vertices: { table: person, key: id }, edges: [{ table: link, from: from, to: to, label: NEXT }] } }
`,
    ...files,
  });
  return { directory, manifest: join(directory, 'tiny.yaml'), out: join(directory, 'out') };
}

export type Project = ReturnType<typeof createProject>;

/** Runs the project's workflow in this process. `measured` is the summary of the measure step. */
export async function runProject(
  { manifest, out }: Project,
  options: WorkflowOptions = {},
  onProgress = (_: string) => {},
) {
  const summaries = new Map<string, string>();
  const warnings: string[] = [];
  const result = await runWorkflow(manifest, {
    out,
    onWarning: (message) => warnings.push(message),
    display: async (steps) => {
      for (const step of steps) summaries.set(step.title, await step.run(onProgress));
    },
    ...options,
  });
  return { ...result, summaries, warnings, measured: summaries.get('Measure ring') };
}

export const CLI = resolvePackagePath('harness', 'cli', 'main.ts');
export const LOADER = ['--import', import.meta.resolve('tsx')];

export function runHifun(args: string[], options: { cwd?: string; detached?: boolean } = {}) {
  return execaNode(CLI, args, { nodeOptions: LOADER, reject: false, ...options });
}

/** The process id of the worker that `parent` started, if one is running. */
export function findWorkerPid(parentPid = process.pid) {
  const lines = execaSync('ps', ['-A', '-ww', '-o', 'ppid=,pid=,args=']).stdout.split('\n');
  const line = lines.find(
    (candidate) => Number.parseInt(candidate, 10) === parentPid && candidate.includes('worker/main'),
  );
  return line ? Number(line.trim().split(/\s+/)[1]) : undefined;
}

export function readTextFile(...segments: string[]) {
  return readFileSync(join(...segments), 'utf8');
}

/** Files for `createProject` that append a query which no graph engine supports. */
export const WINDOW_QUERY_FILES = {
  'tiny.yaml': MANIFEST.replace('[queries.yaml]', '[queries.yaml, ranks.sql]'),
  'ranks.sql': 'SELECT id, rank() OVER (ORDER BY age) AS age_rank FROM person',
};
