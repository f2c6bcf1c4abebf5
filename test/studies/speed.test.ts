import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readRun } from '../../harness/bench/measure/record.ts';
import { createReportSections } from '../../harness/bench/studies/sections.ts';
import type { SpeedData } from '../../harness/bench/studies/speed/data.ts';
import { speedStudy } from '../../harness/bench/studies/speed/study.ts';
import { createProject, readTextFile, runHifun, runProject } from '../workflow/project.ts';
import { createHopWorkload, createSyntheticRun, getTableRows } from './synthetic-run.ts';

describe('the speed study', () => {
  it('compares with the fastest engine per query and per workload, excluding feature time', async () => {
    // Alone, DuckDB takes 13 ms and LadybugDB 14 or 42; routed by the rule, a query takes 5 or 33.
    const workload = createHopWorkload((hops) => hops > 1).map((query, index) => ({
      ...query,
      plans: query.plans.map((plan, planIndex) =>
        index % 4 === 3 && planIndex === 3 ? { ...plan, ms: 7, parts: [] } : plan,
      ),
    }));
    const record = await createSyntheticRun({ a: workload });
    const routed = record.observations.map(({ dataset, queryId }) => ({
      dataset,
      queryId,
      assignment: ['ladybug', 'duckdb'],
      decisionMs: 1,
    }));
    const overheads = routed.map((decision) => ({ ...decision, fragments: 2, featuresMs: 1 }));
    const builds = [{ scale: 1, edges: 1e6, directions: 2, bytes: 9e6, samplesMs: [400, 100, 250] }];
    const data: SpeedData = {
      scopes: [{ scope: 'templates', routed, baseline: routed, overheads }],
      training: null,
      builds,
    };
    const section = speedStudy.present(data, record, {
      strategy: 'learned_cost',
      folds: 5,
      buildDataset: '',
      buildScales: [],
    });
    const goalResults = new Map(
      getTableRows([section], 'speed').map((row) => [
        row.headline,
        [Number(Number(row.value).toFixed(6)), row.met],
      ]),
    );
    const expected = {
      'templates.total_per_query': [(12 + 12 + 12 + 6) / (34 + 6 + 6 + 6), false],
      'templates.total_per_workload': [48 / 52, false],
      'templates.geometric_per_query': [((12 / 34) * 2 * 2 * 1) ** 0.25, false],
      'templates.decision_us': [1000, false],
      build_bytes: [4.5, true],
      build_rate: [4e6, false],
    };
    for (const [name, [value, met]] of Object.entries(expected)) {
      assert.deepEqual(goalResults.get(`speed.${name}`), [Number(Number(value).toFixed(6)), met], name);
    }
    assert.deepEqual(
      new Set(getTableRows([section], 'speed-losses').map((row) => row.routed_ms)),
      new Set([34]),
    );
  });

  it('runs on real engines, and `hifun report` rebuilds its tables to the same bytes', async () => {
    const tinyProject = createProject(77, {
      'tiny.yaml': `resources: { threads: 1, memoryMb: 512 }
engines: { graph: [adjacency] }
datasets:
  - { name: ring, source: my data/dataset.yaml, queries: [queries.yaml] }
  - { name: twin, source: my data/dataset.yaml, queries: [queries.yaml] }
protocol: { repeatForMs: 0, remeasureShare: 0 }
strategies: [learned_cost]
studies: { speed: { buildScales: [0.01, 0.02] } }
`,
    });
    await runProject(tinyProject);
    const sections = await createReportSections(await readRun(tinyProject.out));
    const relational = getTableRows(sections, 'speed-queries').filter((row) => !row.has_traversal);
    assert.deepEqual(
      relational.map((row) => [row.query_id, Number(row.rival_ms) > 0]),
      Array(4).fill(['adults', true]),
    );
    const [small, large] = getTableRows(sections, 'adjacency-build');
    assert.ok(Number(large.edges) > Number(small.edges) && Number(small.bytes_per_edge) >= 4);

    const files = ['tables/speed.csv', 'tables/speed.tex', 'figures/speed.vl.json', 'macros.tex'];
    const before = files.map((file) => readTextFile(tinyProject.out, file));
    for (const directory of ['tables', 'figures'])
      rmSync(join(tinyProject.out, directory), { recursive: true });
    const { exitCode, stdout, stderr } = await runHifun(['report', tinyProject.out]);
    assert.equal(exitCode, 0, stderr);
    assert.match(stdout, /On a dataset that it never saw/);
    assert.deepEqual(
      files.map((file) => readTextFile(tinyProject.out, file)),
      before,
    );
    assert.ok(existsSync(join(tinyProject.out, 'figures/speed.pdf')));
  });
});
