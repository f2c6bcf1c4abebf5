import assert from 'node:assert/strict';
import { type CrossoverCell, computeBoundary } from '../../harness/bench/studies/explanations/crossover.ts';
import { FEATURE_GROUPS } from '../../harness/bench/studies/features/study.ts';
import { renderReportTexts } from '../../harness/bench/studies/run-report.ts';
import { createReportSections } from '../../harness/bench/studies/sections.ts';
import { FEATURES } from '../../harness/router/profile.ts';
import { createHopWorkload, createSyntheticRun, getTableRows } from './synthetic-run.ts';

const isDeep = (hops: number) => hops > 2;

describe('the features study', () => {
  it('puts each feature in one group', () => {
    assert.deepEqual(Object.values(FEATURE_GROUPS).flat().sort(), FEATURES.toSorted());
  });

  it('names constant and collinear features, and finds the one that routing needs', async () => {
    const studies = { features: { strategy: 'learned_dt' } };
    const sections = await createReportSections(
      await createSyntheticRun({ a: createHopWorkload(isDeep) }, { studies }),
    );
    const inflation = Object.fromEntries(
      getTableRows(sections, 'feature-inflation').map((row) => [row.feature, row]),
    );
    assert.equal(inflation.max_degree.flag, 'constant');
    assert.match(String(inflation.has_traversal.flag), /^exactly collinear with .*op_count_traversal/);
    assert.equal(inflation.max_hops.removal, null);
    // Its variance is 2.1875, of which has_traversal leaves 0.625 unexplained.
    assert.ok(Math.abs(Number(inflation.max_hops.vif) - 3.5) < 1e-6);

    const regrets = Object.fromEntries(
      getTableRows(sections, 'feature-ablation').map((row) => [row.removed, row.regret]),
    );
    assert.deepEqual([regrets.nothing, regrets['suggested removals'], regrets.degree], [0, 0, 0]);
    assert.ok(Number(regrets.max_hops) > 0.4 && Number(regrets.structure) > 0.4);
  });
});

describe('the explanations study', () => {
  it('ranks the predictive feature first, and reports the rule and the crossover', async () => {
    const sections = await createReportSections(
      await createSyntheticRun({ a: createHopWorkload(isDeep) }, { studies: { explanations: {} } }),
    );
    assert.equal(getTableRows(sections, 'shap')[0].feature, 'max_hops');
    assert.deepEqual(getTableRows(sections, 'decision-rules'), [
      { conditions: 'max_hops < 2.5', decision: 'SQL', fragments: 60, right: 1 },
      { conditions: 'max_hops >= 2.5', decision: 'GRAPH', fragments: 20, right: 1 },
    ]);
    assert.deepEqual(
      getTableRows(sections, 'crossover').map((row) => [
        row.hops,
        row.graph_wins,
        Number(row.speedup).toFixed(2),
        row.routed_to_graph,
      ]),
      [
        ['≤1', 0, '0.33', 0],
        ['2', 0, '0.33', 0],
        ['3', 10, '5.00', 1],
        ['4', 10, '5.00', 1],
      ],
    );
  });

  it('draws no boundary between two cells on the same side', () => {
    const cells = [0, 1, 1].map(
      (routedToGraph, hops) => ({ dataset: 'a', hops, starts: 0, routedToGraph }) as CrossoverCell,
    );
    const verticalEdges = computeBoundary(cells).filter(({ x, x2 }) => x === x2);
    assert.deepEqual(
      verticalEdges.map(({ x }) => x),
      [0.5, 2.5],
    );
  });
});

describe('the online study', () => {
  const workloads = { a: createHopWorkload(isDeep), b: createHopWorkload(() => false, 'u') };

  it('shows adaptive recovering from a shift that the frozen model does not', async () => {
    const sections = await createReportSections(
      await createSyntheticRun(workloads, { studies: { online: { shiftTo: ['b'], repeats: 2 } } }),
    );
    const [row, ...others] = getTableRows(sections, 'online');
    assert.deepEqual([row.shift, others], ['b', []]);
    assert.ok(Number(row.regret_frozen) > 0.5 && Number(row.regret_settled) < 0.05, JSON.stringify(row));
    assert.ok(Number(row.recovered_after) <= 200);
    assert.match(
      sections.flatMap(({ findings }) => findings).join(),
      /replay of measured times.*after 1 of 1 shift/,
    );
  });

  it('does not train the initial model on other scales of the target dataset', async () => {
    const studies = { online: { shiftTo: ['a@2'], queries: 20, repeats: 1 } };
    const getOnlineRow = async (inputWorkloads: Parameters<typeof createSyntheticRun>[0]) => {
      const [{ routing_share: _timed, ...row }] = getTableRows(
        await createReportSections(await createSyntheticRun(inputWorkloads, { studies })),
        'online',
      );
      return row;
    };
    const { a, b } = workloads;
    for (const others of [{}, { b }] as Record<string, typeof b>[]) {
      assert.deepEqual(
        await getOnlineRow({ 'a@1': a, 'a@2': a, ...others }),
        await getOnlineRow({ 'a@2': a, ...others }),
      );
    }
  });

  it('rejects an unknown dataset in shiftTo', () =>
    assert.rejects(
      createSyntheticRun(workloads, { studies: { online: { shiftTo: ['c'] } } }),
      /unknown dataset "c"/,
    ));
});

describe('the features, explanations and online studies', () => {
  const studies = {
    features: { strategy: 'logreg', folds: 2 },
    explanations: { strategy: 'learned_cost' },
    online: { queries: 20, repeats: 1 },
  };
  for (const [name, count] of [
    ['one query', 1],
    ['two templates', 8],
  ] as const) {
    it(`report on ${name}, and rebuild to the same bytes`, async () => {
      const run = await createSyntheticRun({ a: createHopWorkload(isDeep).slice(0, count) }, { studies });
      const texts = await renderReportTexts(run);
      assert.ok(texts.has('tables/feature-inflation.csv') && texts.has('tables/decision-rules.csv'));
      assert.equal(texts.has('tables/online.csv'), count > 1);
      for (const [file, text] of texts) assert.doesNotMatch(text, /NaN|undefined|Infinity/, file);
      assert.deepEqual(await renderReportTexts(run), texts);
    });
  }
});
