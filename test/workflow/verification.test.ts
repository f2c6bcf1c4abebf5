import assert from 'node:assert/strict';
import { join } from 'node:path';
import { recoverFallbacks } from '../../harness/bench/measure/migrate.ts';
import { createReportSections } from '../../harness/bench/studies/sections.ts';
import { failedQueries } from '../../harness/bench/workflow/query-failures.ts';
import { createTrainingRows } from '../../harness/router/strategies/learned-cost/training-rows.ts';
import { getTableRows } from '../studies/synthetic-run.ts';
import { createSkewedJoin } from '../support/skewed-join.ts';
import { createProject, type Project, QUERIES, runProject, WINDOW_QUERY_FILES } from './project.ts';

const WITHOUT_REFERENCE = ['protocol.referenceRows=0', 'protocol.witnessRows=0'];
const WITH_BASELINES = ['engines.graph=adjacency', 'studies=[baselines]'];

/** Runs the workflow with a fault of test/support/inject-fault.ts in its measuring worker. NODE_OPTIONS is part of the cache key. */
async function runWithFault(fault: string, testProject: Project, set: string[]) {
  const original = process.env;
  const imports = ['tsx', '../support/inject-fault.ts'].map(
    (name) => `--import ${import.meta.resolve(name)}`,
  );
  const NODE_OPTIONS = [original.NODE_OPTIONS ?? '', ...imports].join(' ');
  process.env = { ...original, HIFUN_TEST_FAULT: fault, NODE_OPTIONS };
  try {
    return await runProject(testProject, { set });
  } finally {
    process.env = original;
  }
}

describe('the answer check above referenceRows', () => {
  it('fails the run if the optimizer drops filters, although both engines agree', async () => {
    const { record } = await runWithFault('drop-filters', createProject(1), ['protocol.referenceRows=0']);
    assert.deepEqual(failedQueries(record), [
      'ring, adults: the plan duckdb (5 rows) differs from the unoptimized plan on duckdb in id, age, as do 1 more',
    ]);
    assert.equal(record.queries[2].judge?.checksum.rowCount, 4);
  });

  it('fails the run if the optimizer drops a sort', async () => {
    const sorted = `{ query_id: sorted, operations: [{ op_id: s, type: SORT, source: person, sort: { by: [{ column: age, direction: DESC }] } }] }`;
    const testProject = createProject(2, { 'queries.yaml': sorted });
    const { record } = await runWithFault('drop-sorts', testProject, [
      ...WITHOUT_REFERENCE,
      'engines.graph=adjacency',
    ]);
    assert.match(failedQueries(record).join(), /differs from the unoptimized plan on duckdb in how rows are/);
  });

  it("does not share the SQL compiler's own optimizer rule", async () => {
    const filtered = QUERIES.replace(
      '    - { op_id: mean, type: AGGREGATE, source: near,',
      `    - { op_id: old, type: FILTER, source: near, predicate: { column: age, operator: ">", value: 40 } }
    - { op_id: mean, type: AGGREGATE, source: old,`,
    );
    const testProject = createProject(3, { 'queries.yaml': filtered });
    const { record } = await runWithFault('sql-compiler-rule', testProject, [
      ...WITHOUT_REFERENCE,
      'engines.graph=adjacency',
    ]);
    assert.match(
      failedQueries(record).join(),
      /^ring, mean-age: the plan duckdb\+duckdb .* the unoptimized plan/,
    );
  });

  it('leaves an unconfirmed answer out of the figures, and tries its check again in the next run', async () => {
    const [testProject, set] = [createProject(4), [...WITHOUT_REFERENCE, ...WITH_BASELINES]];
    const { record, findings } = await runWithFault('check-fails', testProject, set);
    assert.deepEqual(
      record.observations.map(({ queryId }) => queryId),
      ['reach', 'mean-age'],
    );
    assert.match(findings.join(' '), /over 2 held-out queries.*The answer to 1 query of 3 is unconfirmed/);
    assert.equal(
      getTableRows(await createReportSections(record), 'failures')[0].task,
      'the unoptimized plan on duckdb',
    );
    const next = await runWithFault('none', testProject, set);
    assert.deepEqual([next.measured, next.record.observations.length], ['1 query measured, 2 cached', 3]);
  });
});

describe('a plan that does not run on its engine', () => {
  it('is reported as failed, is not charged the timeout, and is measured again in the next run', async () => {
    const testProject = createProject(5, {
      ...WINDOW_QUERY_FILES,
      'queries.yaml': QUERIES.replace(/- query_id: mean-age.*/s, ''),
    });
    const first = await runWithFault('engine-fails', testProject, WITH_BASELINES);
    const [sql, rule] = getTableRows(await createReportSections(first.record), 'strategies');
    assert.deepEqual([sql.failures, rule.failures], [0, 1]);
    assert.ok(Math.abs(Number(rule.total_ms) - Number(sql.total_ms)) < 1);
    assert.match(first.findings.join(' '), /always_sql had the least.*no answer from trivial_rule \(1\)/);
    assert.deepEqual(
      createTrainingRows(first.record.observations[0]).map(({ engine }) => engine),
      ['duckdb'],
    );

    const second = await runWithFault('none', testProject, WITH_BASELINES);
    assert.equal(second.measured, '1 query measured, 1 cached');
    assert.equal(second.summaries.get('Study baselines'), 'done');
    assert.doesNotMatch(second.findings.join(' '), /failed/);
    assert.equal((await runWithFault('none', testProject, WITH_BASELINES)).measured, 'cached');
  });

  it('counts as a fallback if the engine declines, also in a run that did not record that', async () => {
    const directory = createSkewedJoin();
    const { record, warnings } = await runProject({
      directory,
      manifest: join(directory, 'workflow.yaml'),
      out: join(directory, 'out'),
    });
    const sections = await createReportSections(record);
    assert.deepEqual(warnings, []);
    assert.deepEqual(
      getTableRows(sections, 'strategies')
        .slice(0, 2)
        .map(({ fallbacks }) => fallbacks),
      [0, 2],
    );
    assert.equal(getTableRows(sections, 'fallbacks')[0].engine, 'adjacency');
    assert.deepEqual(
      getTableRows(sections, 'loading').map(({ queries }) => queries),
      [1, 0],
    );
    const [query] = record.queries;
    assert.equal(query.fragments[1].adjacency.status, 'unsupported');
    const adjacencyRows = createTrainingRows(record.observations[0]).filter(
      ({ engine }) => engine === 'adjacency',
    );
    assert.equal(adjacencyRows.length, 1, 'only the traversal ran on adjacency');

    const { fallback: _, ...declined } = query.plans[1];
    const unrecorded = {
      ...declined,
      assignments: [{ engines: ['adjacency', 'adjacency'], fallbacks: 0 }],
      samples: declined.samples.map((sample) => ({
        ...sample,
        parts: [{ ...sample.parts[0], fragments: [] }],
      })),
    };
    const { plans } = recoverFallbacks(
      { ...query, plans: query.plans.with(1, unrecorded) },
      record.info.manifest.engines,
    );
    assert.deepEqual([plans[1].assignments, plans[1].fallback?.engine], [declined.assignments, 'adjacency']);
  });
});
