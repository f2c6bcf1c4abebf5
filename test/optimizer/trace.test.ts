import assert from 'node:assert/strict';
import fc from 'fast-check';
import { optimize } from '../../harness/optimizer/optimize.ts';
import { traceOptimizer } from '../../harness/optimizer/trace.ts';
import { formatPlan } from '../../harness/plan/print.ts';
import {
  aggregate,
  buildPlan,
  filter,
  join,
  map,
  pick,
  type Step,
  sort,
  traverse,
  union,
} from '../engines/suite/build-query.ts';
import { openFixture } from '../engines/suite/fixture.ts';
import { createQueryArbitrary } from '../engines/suite/random-queries.ts';
import { createScratchDirectory } from '../support/files.ts';
import { runHifun } from '../support/hifun.ts';

const traceQuery = async (query: Step) =>
  traceOptimizer(await buildPlan(query, await openFixture()), await openFixture());
const formatOptimizedPlan = async (query: Step) =>
  formatPlan(optimize(await buildPlan(query, await openFixture()), await openFixture()));

describe('the optimizer trace', () => {
  it('lists the bound plan, then the plan after each rule', async () => {
    const query = pick(filter(join('station', 'LEFT', 'track', ['code', 'here']), "there = 's1'"), 'code');
    const unfilteredScans = ['Scan station [code, position]', 'Scan track [here, there]'];
    assert.deepEqual(await traceQuery(query), [
      {
        rule: null,
        lines: [
          'Project code',
          "  Filter there = 's1'",
          '    Join left ON code = here',
          ...unfilteredScans.map((line) => `      ${line}`),
        ],
      },
      {
        rule: 'predicate_pushdown',
        lines: [
          'Project code',
          '  Join inner ON code = here',
          '    Scan station [code, position]',
          "    Filter there = 's1'",
          '      Scan track [here, there]',
        ],
      },
      {
        rule: 'column_pruning',
        lines: [
          'Project code',
          '  Join inner ON code = here',
          '    Scan station [code]',
          "    Filter there = 's1'",
          '      Scan track [here, there]',
        ],
      },
      {
        rule: 'join_planning',
        lines: ['Project here AS code', "  Filter there = 's1'", '    Scan track [here, there]'],
      },
    ]);
  });

  it('omits a rule that changes nothing', async () => {
    const listRules = async (query: Step) => (await traceQuery(query)).map(({ rule }) => rule);
    assert.deepEqual(await listRules(filter('person', 'age > 1')), [null]);
    assert.deepEqual(await listRules(pick('person', 'age')), [null, 'column_pruning']);
  });

  it('ends with the optimized plan', async () => {
    const dataset = await openFixture();
    const property = fc.asyncProperty(createQueryArbitrary(dataset), async (query) => {
      const plan = await buildPlan(query, dataset);
      assert.deepEqual(traceOptimizer(plan, dataset).at(-1)?.lines, formatPlan(optimize(plan, dataset)));
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });
});

describe('the plan printer', () => {
  it('expands a shared node once', async () => {
    const counts = aggregate('post', ['city'], ['COUNT', '*', 'posts']);
    assert.deepEqual(await formatOptimizedPlan(sort(union(counts, [counts]), ['city'], 3)), [
      'Sort city, posts LIMIT 3',
      '  Union all',
      '    #1 Aggregate count(*) AS posts GROUP BY [city]',
      '      Scan post [city]',
      '    Reuse #1',
    ]);
  });

  it('shows the parameters of a traversal', async () => {
    const traversal = {
      start_vertex_filter: 'id = 1',
      edge_label: "it's odd",
      direction: 'IN',
      max_hops: 2,
      return_fields: ['name'],
    };
    assert.deepEqual(await formatOptimizedPlan(traverse('social', traversal)), [
      `Traversal social [name] IN ["it's odd"] HOPS 0..2 START WHERE id = 1`,
    ]);
  });

  it('quotes names and strings, and parenthesizes nested operators', async () => {
    const compute = { null: '(age + 1) * 2', 'a "b"': "name = 'O''Neil' OR born < DATE '2000-01-02'" };
    assert.deepEqual(await formatOptimizedPlan(map('person', { compute, fields: Object.keys(compute) })), [
      `Project (age + 1) * 2 AS "null", (name = 'O''Neil') OR (born < DATE '2000-01-02') AS "a ""b"""`,
      '  Scan person [name, age, born]',
    ]);
  });
});

describe('hifun explain --verbose', () => {
  const value = 'a\n\u001b[2J';
  const runExplain = async (...flags: string[]) => {
    const cwd = createScratchDirectory({
      'dataset.yaml': 'name: verbose\ntables: { person: { path: person.csv } }',
      'person.csv': 'id,name,age\n1,Ann,30\n',
      'query.json': JSON.stringify({
        operations: [
          {
            op_id: 'ids',
            type: 'FILTER',
            source: 'person',
            predicate: { column: 'name', operator: '=', value },
            fields: ['id'],
          },
        ],
      }),
    });
    return (await runHifun(['explain', 'query.json', '--dataset', 'dataset.yaml', ...flags], { cwd })).stdout;
  };

  it('prints the plans with control characters escaped', async () => {
    const formatLines = (columns: string) =>
      `  Project id\n    Filter name = 'a\\x0a\\x1b[2J'\n      Scan person [${columns}]\n`;
    const expected = `Bound plan\n${formatLines('id, name, age')}\nAfter column_pruning\n${formatLines('id, name')}`;
    const output = await runExplain('--verbose');
    assert.ok(output.includes(expected), output);
  });

  it('adds `plans` to JSON lines, only with the flag', async () => {
    const { plans } = JSON.parse(await runExplain('--verbose', '--format', 'jsonl'));
    assert.deepEqual(plans[1], {
      rule: 'column_pruning',
      lines: ['Project id', `  Filter name = '${value}'`, '    Scan person [id, name]'],
    });
    assert.equal(JSON.parse(await runExplain('--format', 'jsonl')).plans, undefined);
  });
});
