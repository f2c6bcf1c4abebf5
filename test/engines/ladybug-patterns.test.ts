import assert from 'node:assert/strict';
import { join } from 'node:path';
import { getBatchRows } from '../../harness/common/batch.ts';
import { MemoryBudget } from '../../harness/common/memory-budget.ts';
import { DATE } from '../../harness/common/values.ts';
import { ladybug } from '../../harness/engines/ladybug/definition.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { optimize } from '../../harness/optimizer/optimize.ts';
import { createScratchDirectory } from '../support/files.ts';
import { bindCypher, defineGraphPatternTests, queryNatively } from './graph-patterns.ts';
import { buildPlan, distinct, join as joinOn, map, traverse } from './suite/build-query.ts';
import { EngineUnderTest } from './suite/engine-under-test.ts';

defineGraphPatternTests('ladybug');

const VERTEX_COUNT = 700;
const formatRows = (rowCount: number, formatRow: (row: number) => unknown[]) =>
  Array.from({ length: rowCount }, (_, row) => formatRow(row).join()).join('\n');
const FILES = {
  'dataset.yaml': `
name: labels
tables:
  v: { path: v.csv, primaryKey: id }
  e: { path: e.csv }
graphs:
  g: { vertices: { table: v, key: id }, edges: [{ table: e, from: source, to: target, labelColumn: kind }] }`,
  'v.csv': `id\n${formatRows(VERTEX_COUNT, (id) => [id])}`,
  // L0 is frequent, and 39 labels are rare.
  'e.csv': `source,target,kind\n${formatRows(1500, (row) => [row % 20, (row + 1 + (row % 17)) % 20, `L${row < 1000 ? 0 : row % 40}`])}`,
};

describe('ladybug', () => {
  let dataset: ReturnType<typeof openDataset>;
  const open = () => (dataset ??= openDataset(join(createScratchDirectory(FILES), 'dataset.yaml')));
  const options = { resources: { threads: 2, memoryBytes: 2 ** 27 } };
  const subject = new EngineUnderTest('ladybug', open, options);
  const reference = new EngineUnderTest('reference', open);
  const planCypher = (text: string) =>
    optimize(bindCypher(text, subject.dataset, { id: 1 }), subject.dataset);

  it('writes joins along edges as one pattern, with a bound parameter', async () => {
    const plan = planCypher(
      'MATCH (a:v {id: $id})-[:L0]-(b)-[:L1]->(c) WHERE NOT (c)-[:L2]->(a) RETURN count(*)',
    );
    const [statement, ...others] = await ladybug.getStatements(plan, subject.dataset, options);
    assert.match(statement, /\)-\[e\d+:`e`\]-\(/);
    assert.match(statement, /NOT \(EXISTS \{ MATCH \(n\d+\)-\[e\d+:`e`\]->\(n\d+\)/);
    assert.match(statement, /`id` = CAST\(\$p0 AS INT64\)/);
    assert.deepEqual(others, []);
  });

  it('joins on a computed key through a variable, which it can hash', async () => {
    const query = joinOn(map('v', { compute: { next: 'id + 1' } }).fields('next'), 'INNER', 'v', [
      'next',
      'id',
    ]);
    const [statement] = await ladybug.getStatements(
      await buildPlan(query, subject.dataset),
      subject.dataset,
      options,
    );
    assert.match(statement, /`id` \+ 1 AS (c\d+)\nMATCH .*\nWHERE n\d+\.`id` = \1\n/);
  });

  it('joins two computed results through LOAD FROM', async () => {
    const query = joinOn(
      distinct(map('v', { compute: { a: 'id + 1' } }).fields('a')),
      'INNER',
      distinct(map('v', { compute: { b: 'id * 2' } }).fields('b')),
      ['a', 'b'],
    );
    const plan = await buildPlan(query, subject.dataset);
    assert.ok(await subject.checkAnswer(plan, await reference.runPlan(plan)));
  });

  for (const search of ['chain', 'shortest', 'hub', 'hop_by_hop']) {
    const searcher = new EngineUnderTest('ladybug', open, { settings: { search } });
    it(`searches rare labels, which share a table, in the form ${search}`, async () => {
      for (const labels of [['L7'], ['L0', 'L9'], ['L1', 'L2', 'L3']]) {
        const keys = {
          edge_label: labels,
          direction: 'OUT',
          max_hops: 2,
          start_vertex_filter: 'id < 8',
          distance_as: 'hops',
        };
        const plan = await buildPlan(traverse('g', keys), subject.dataset);
        assert.ok(await searcher.checkAnswer(plan, await reference.runPlan(plan)));
      }
    });
  }

  for (const [form, items] of [
    ['an export', 'a.id, b.id'],
    ['the binding', '[a.id, b.id]'],
  ]) {
    it(`streams a large result through ${form}, and runs other queries while the reader pauses`, async () => {
      const plan = planCypher(
        `MATCH (a:v), (b:v) WHERE b.id < ${form === 'an export' ? VERTEX_COUNT : 50} RETURN ${items}`,
      );
      const rowCounts = [];
      for await (const { rowCount } of subject.engine.execute(plan, { inputs: new Map() })) {
        if (rowCounts.push(rowCount) > 1) continue;
        assert.deepEqual(getBatchRows(await subject.runPlan(planCypher('MATCH (a:v) RETURN count(*)'))), [
          [VERTEX_COUNT],
        ]);
      }
      assert.ok(rowCounts.length > 1);
      assert.equal(
        rowCounts.reduce((sum, count) => sum + count),
        VERTEX_COUNT * (form === 'an export' ? VERTEX_COUNT : 50),
      );

      const controller = new AbortController();
      await assert.rejects(
        async () => {
          for await (const _ of subject.engine.execute(plan, {
            inputs: new Map(),
            signal: controller.signal,
          }))
            controller.abort();
        },
        { name: 'AbortError' },
      );
    });
  }

  it('names the operator that exceeds the memory budget', async () => {
    const plan = planCypher('MATCH (a:v {id: $id})-[:L0*]-(b) RETURN count(*)');
    await assert.rejects(
      subject.runPlan(plan, { inputs: new Map(), memoryBudget: new MemoryBudget(2 ** 20) }),
      {
        code: 'unsupported',
        message: /of expand needs another .* of the query's 1 MB/,
      },
    );
  });

  it('runs a native text after its set-up', async () => {
    const script = `// Two statements; one script
      CREATE NODE TABLE V (id INT64 PRIMARY KEY); COPY V FROM '${subject.dataset.tables.get('v')?.file}';`;
    const database = await ladybug.openNative?.(
      subject.dataset,
      { loadDataset: false, session: [], scripts: [script] },
      options,
    );
    assert.ok(database);
    try {
      const parameters = new Map([['day', { value: 1, type: DATE }]]);
      assert.deepEqual(
        await queryNatively(
          database,
          'MATCH (v:V) WHERE v.id < 2 RETURN collect(v.id), max($day)',
          parameters,
        ),
        [[[0, 1], '1970-01-02T00:00:00.000Z']],
      );
    } finally {
      await database.close();
    }
  });
});
