import assert from 'node:assert/strict';
import type { Row, Section } from '../../harness/bench/report/section.ts';
import type { TransferResult } from '../../harness/bench/studies/cross-dataset/section.ts';
import { renderReportTexts } from '../../harness/bench/studies/run-report.ts';
import { createReportSections } from '../../harness/bench/studies/sections.ts';
import { BASE_FEATURES } from '../../harness/router/profile.ts';
import { createHopWorkload, createSyntheticRun, getTableRows } from './synthetic-run.ts';

const isDeep = (hops: number) => hops > 2;
const pickCells = (row: Row | undefined, ...names: string[]) => names.map((name) => row?.[name]);
const joinFindings = (sections: readonly Section[]) =>
  sections.flatMap(({ findings = [] }) => findings).join(' ');

describe('the baselines study', () => {
  const strategies = ['always_sql', 'trivial_rule', 'learned_dt'];
  const studies = { baselines: { control: 'learned_dt' } };

  it('scores each strategy and the oracle, and reports a learned strategy as the winner', async () => {
    const sections = await createReportSections(
      await createSyntheticRun({ a: createHopWorkload(isDeep) }, { strategies, studies }),
    );
    const rows = getTableRows(sections, 'strategies');
    assert.deepEqual(
      rows.map((row) => pickCells(row, 'strategy', 'f1', 'accuracy', 'queries')),
      [
        ['always_sql', 0, 0.75, 40],
        ['trivial_rule', 2 / 3, 0.75, 40],
        ['learned_dt', 1, 1, 40],
        ['oracle', 1, 1, 40],
      ],
    );
    assert.deepEqual(pickCells(rows[3], 'total_ms', 'median_ms', 'p95_ms', 'regret', 'speedup'), [
      360,
      9,
      13,
      0,
      520 / 360,
    ]);
    assert.ok(Number(rows[2].total_ms) > 360, 'decisions take time');
    assert.match(
      joinFindings(sections),
      /learned_dt had the least total time.*Learning paid: the best simple rule, always_sql/,
    );
    const [trained, shuffled] = getTableRows(sections, 'shuffled-control');
    assert.ok(trained.f1 === 1 && Number(shuffled.f1) < 0.7);
  });

  it('reports a simple rule as the winner', async () => {
    // The features of these templates are the same, and one in five is very slow in SQL.
    const workload = createHopWorkload(() => false).map((query, index) =>
      index % 5 === 0 ? createHopWorkload(() => true, 't', 100)[index] : query,
    );
    const run = await createSyntheticRun(
      { a: workload },
      { strategies: ['trivial_rule', 'learned_dt'], studies },
    );
    assert.match(
      joinFindings(await createReportSections(run)),
      /trivial_rule had the least.*A simple rule won/,
    );
  });

  it('reports no benefit from learning if an unlisted single engine is as fast', async () => {
    const workload = createHopWorkload(() => false);
    const run = await createSyntheticRun(
      { a: workload },
      { strategies: ['always_graph', 'learned_dt'], studies },
    );
    assert.match(
      joinFindings(await createReportSections(run)),
      /learned_dt had the least.*best single engine, duckdb \(a tie\).*does not show that learning pays/,
    );
  });

  it('tests the others against threshold, the primary baseline', async () => {
    const run = await createSyntheticRun(
      { a: createHopWorkload(isDeep) },
      { strategies: ['always_graph', 'threshold'], studies },
    );
    const sections = await createReportSections(run);
    assert.deepEqual(
      getTableRows(sections, 'strategies').map((row) => row.primary_baseline),
      [false, true, false],
    );
    const [test] = getTableRows(sections, 'paired-tests');
    assert.ok(Number(test.speedup_high) < 0.5 && Number(test.p_value) < 0.01);
  });

  it('scores only the fixed rules if no template can be held out', async () => {
    const workload = createHopWorkload(isDeep).map((query) => ({ ...query, shape: 'one' }));
    const allStudies = { ...studies, 'cross-dataset': {}, correctness: {}, scale: {} };
    const run = await createSyntheticRun({ a: workload }, { strategies, studies: allStudies });
    const sections = await createReportSections(run);
    assert.deepEqual(
      getTableRows(sections, 'strategies').map((row) => row.strategy),
      ['always_sql', 'trivial_rule', 'oracle'],
    );
    assert.match(String(sections[0].notes), /Left out: learned_dt/);
    assert.doesNotMatch([...(await renderReportTexts(run)).values()].join(), /NaN|undefined/);
  });
});

describe('the cross-dataset study', () => {
  const studies = { 'cross-dataset': { strategy: 'learned_dt', repeats: 2 } };

  it('measures transfer, and scores the same queries before and after fine-tuning', async () => {
    const workloads = {
      a: createHopWorkload(isDeep),
      b: createHopWorkload(isDeep, 'u'),
      c: createHopWorkload((hops) => !isDeep(hops), 'v'),
    };
    const run = await createSyntheticRun(workloads, { studies });
    const rows = getTableRows(await createReportSections(run), 'cross-dataset');
    assert.deepEqual(
      rows.map((row) => row.f1_base),
      [1, 1, 0, 1, 1, 0, 0, 0, 1],
    );
    for (const { base, fineTuned } of run.collected['cross-dataset'] as TransferResult[]) {
      assert.equal(base.length, 2 * 32);
      assert.deepEqual(
        fineTuned.map(({ queryId }) => queryId),
        base.map(({ queryId }) => queryId),
      );
    }
  });

  it("improves with fine-tuning if the source does not cover the target's features", async () => {
    const highDegreeWorkload = createHopWorkload(() => true, 'u').map((query) => ({
      ...query,
      profile: query.profile.map((fragment) => ({
        ...fragment,
        features: { ...fragment.features, max_degree: 99 * fragment.features.has_traversal },
      })),
    }));
    const run = await createSyntheticRun(
      { a: createHopWorkload(() => false), b: highDegreeWorkload },
      { studies: { 'cross-dataset': { ...studies['cross-dataset'], fineTuneShare: 0.5 } } },
    );
    const [, cell] = getTableRows(await createReportSections(run), 'cross-dataset');
    assert.deepEqual(pickCells(cell, 'train_dataset', 'test_dataset', 'f1_base', 'f1_finetuned'), [
      'a',
      'b',
      0,
      1,
    ]);
  });
});

describe('the scale study', () => {
  it('counts flips, and tests the model of the smallest scale on the others', async () => {
    const workloads = {
      'a@10': createHopWorkload((hops) => hops > 1, 't', 10),
      'a@1': createHopWorkload(isDeep),
      b: createHopWorkload(isDeep),
    };
    const run = await createSyntheticRun(workloads, {
      strategies: ['always_sql'],
      studies: { scale: { strategy: 'learned_dt' } },
    });
    const sections = await createReportSections(run);
    const names = [
      'scale',
      'winners_flipped',
      'decisions_flipped',
      'f1_trained_small',
      'f1_trained_here',
      'peak_memory_mib',
    ];
    assert.deepEqual(
      getTableRows(sections, 'scale').map((row) => pickCells(row, ...names)),
      [
        [1, undefined, undefined, 1, 1, 300],
        [10, 10, 0, 0.8, 1, 300],
      ],
    );
    const oracles = getTableRows(sections, 'scale-latency').filter((row) => row.strategy === 'oracle');
    assert.deepEqual(
      oracles.map((row) => row.total_ms),
      [360, 2800],
    );
  });
});

describe('the tables of every run', () => {
  it('starts the three fixed tables with their fixed columns', async () => {
    const studies = { baselines: { control: 'logreg' }, 'cross-dataset': { strategy: 'logreg', repeats: 1 } };
    const texts = await renderReportTexts(
      await createSyntheticRun({ a: createHopWorkload(isDeep) }, { studies }),
    );
    const headers = {
      labels: `dataset,template,query_id,fragment_id,${BASE_FEATURES.join()},sql_ms,graph_ms,label,`,
      strategies: 'strategy,median_ms,p95_ms,total_ms,accuracy,f1,regret,',
      'cross-dataset': 'train_dataset,test_dataset,f1_base,f1_finetuned,',
    };
    for (const [name, header] of Object.entries(headers)) {
      assert.equal(texts.get(`tables/${name}.csv`)?.slice(0, header.length), header);
    }
  });

  it('reports the label balance, and cold and warm times', async () => {
    const sections = await createReportSections(await createSyntheticRun({ a: createHopWorkload(isDeep) }));
    const [, totalRow, , targetMetRow] = getTableRows(sections, 'label-balance');
    const names = ['labels', 'distinct_vectors', 'graph_share', 'sql_share', 'traversal_sql_share'];
    assert.deepEqual(pickCells(totalRow, ...names), [80, 5, 0.25, 0.75, 0.5]);
    assert.deepEqual(pickCells(targetMetRow, ...names), [false, false, false, true, true]);
    assert.deepEqual(
      pickCells(getTableRows(sections, 'loading')[0], 'engine', 'cold_median_ms', 'warm_median_ms'),
      ['duckdb', 26, 13],
    );
  });

  it('names a wrong answer first, gives it no label, and shows what differs within tolerance', async () => {
    const verdicts = { 't0-1': 'wrong', 't0-2': 'tolerance' } as const;
    const run = await createSyntheticRun(
      { a: createHopWorkload(isDeep) },
      {
        strategies: ['always_sql'],
        studies: { correctness: {} },
        alter: (query) => {
          const verdict = verdicts[query.queryId as keyof typeof verdicts];
          const check = { verdict, rowCount: 7, sha256: 'other', differingColumns: ['mean'] };
          return verdict ? { ...query, plans: query.plans.map((plan) => ({ ...plan, check })) } : query;
        },
      },
    );
    const sections = await createReportSections(run);
    assert.match(joinFindings(sections), /^THIS RUN FAILED: an engine gave a wrong answer to 1 query/);
    assert.deepEqual(pickCells(getTableRows(sections, 'checksums')[0], 'query_id', 'verdict'), [
      't0-1',
      'wrong',
    ]);
    assert.ok(getTableRows(sections, 'labels').every((row) => row.query_id !== 't0-1'));
    const names = [
      'query_id',
      'strategy',
      'reference_rows',
      'routed_rows',
      'sha256_match',
      'differing_columns',
    ];
    assert.deepEqual(pickCells(getTableRows(sections, 'correctness')[0], ...names), [
      't0-2',
      'always_sql',
      7,
      7,
      false,
      'mean',
    ]);
    assert.deepEqual(
      pickCells(getTableRows(sections, 'correctness-summary')[0], 'exact', 'tolerance'),
      [38, 1],
    );
  });

  it('says when an engine failed', async () => {
    const failed = { status: 'failed', samples: [], reason: 'out of memory', check: undefined } as const;
    const run = await createSyntheticRun(
      { a: createHopWorkload(isDeep).slice(0, 1) },
      { alter: (query) => ({ ...query, plans: query.plans.with(3, { ...query.plans[3], ...failed }) }) },
    );
    const sections = await createReportSections(run);
    assert.match(joinFindings(sections), /In 1 query an engine failed/);
    assert.deepEqual(pickCells(getTableRows(sections, 'failures')[0], 'query_id', 'reason'), [
      't0-1',
      'out of memory',
    ]);
  });

  it('reports a run with no measured query', async () => {
    const studies = { baselines: {}, 'cross-dataset': {}, correctness: {}, scale: {}, speed: {} };
    const claims = [{ metric: 'regret', strategy: 'threshold', atMost: 1 }];
    const texts = await renderReportTexts(
      await createSyntheticRun({}, { strategies: ['threshold'], studies, claims }),
    );
    assert.match(String(texts.get('tables/machine.csv')), /Abacus/);
    assert.match(String(texts.get('tables/claims.csv')), /undecided/);
  });
});
