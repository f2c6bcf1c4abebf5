import assert from 'node:assert/strict';
import { join } from 'node:path';
import { expandWorkload } from '../../harness/bench/workload/workload.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { bindQuery, parseQueries, queriesOf, readQueries } from '../../harness/frontend/query.ts';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import { type Client, connect } from '../../harness/router/client.ts';
import { openFixture } from '../engines/suite/fixture.ts';
import { createScratchDirectory } from '../support/files.ts';

const BY_CITY = 'Lima 0.5; null 3; oslo 2.5; Oslo 9.5';

/** Scripts that must give one answer, its columns, and its rows as worked out from the fixture. */
const CASES: [scripts: string[], columns: string, rows: string][] = [
  [
    [
      '(city, score, sum)',
      'from post\r\nlet q := (\r\n city, # why\r\n score, SUM\r\n);',
      'q = (post.city, score, sum)',
      'q = (city, score, sum) on post',
    ],
    'city sum_score',
    'Oslo 4; Lima 0.5; Rome -1; null 12',
  ],
  [
    ['°', '∘', '*', '○']
      .map((operator) => `(city ${operator} author, score, sum)`)
      .concat(
        '(author.city, score, sum)',
        '(city ° person, score, sum)',
        'writer = author\n(city ° writer, score, sum)',
      ),
    'city sum_score',
    BY_CITY,
  ],
  [
    ['id * id', '1 * id * id'].map((square) => `from person; (ε / id in (2, 3), ${square}, sum as total)`),
    'total',
    '13',
  ],
  [['(name ° boss ° author, *, count)'], 'name count', "Ann 1; O'Neil 1; 😀 1; null 4"],
  [
    [
      'from person; (boss ° boss/id < 6, *, count)',
      'from person; (boss * boss / {id ≤ 5} / {id > 0}, *, count)',
    ],
    'boss count',
    '1 1; null 4',
  ],
  [
    ["(city ^ city ° author / city ° author = 'Oslo', score, count)"],
    'city author.city count_score',
    'Oslo Oslo 1; Lima Oslo 0; null Oslo 1',
  ],
  [
    [
      'proj2 ° (author ^ city)',
      'proj(city) ° (author ∧ city)',
      'proj_city(author ^ city)',
      'proj(author ⊗ city, 2)',
      'π[2] * (author ^ city)',
    ].map((key) => `(${key}, score, max)`),
    'city max_score',
    'Oslo 2.5; Lima 0.5; Rome -1; null 8',
  ],
  [
    [
      '/ sum > 3',
      '/ans > 3',
      '/ > 3',
      '/ {sum > 0} /* both */ / sum > 3',
      '/ sum(score) > 3',
      '/ q > 3',
      '/ [sum_score > 3]',
      '\n  / sum IN\n(4, 12)',
      '\nr = q / sum > 3',
    ].map((having) => `q = (city, score, sum) ${having}`),
    'city sum_score',
    'Oslo 4; null 12',
  ],
  [
    ['(ε, score, {sum, min})', '((), {score, sum}, {score, min})', '(ε, {{score, sum}, {score, min}})'],
    'sum_score min_score',
    '15.5 -1',
  ],
  [['(ε, {score, avg as mean}, {"order", {max, count}})'], 'mean max_order count_order', `${15.5 / 6} 3 6`],
  [
    [
      'twice = score * 2\n(ε, twice, sum as total)',
      '(ε, score / 0.5, sum as total)',
      'two = 2\n(ε, two * score, sum as total)',
    ],
    'total',
    '31',
  ],
  [['(ε, score * "order", sum as total)'], 'total', '13'],
  [['(ε, score / score > 2, sum)'], 'sum_score', '14.5'],
  [
    [
      '(city, (author, score, sum), sum as total)',
      'q = (author, score, {sum, min})\n(city ° author, sum_score ° q, sum as total)',
    ],
    'city total',
    BY_CITY,
  ],
  [['half = id % 2\nq = (half ^ city, score, sum)\n(half, q, max as top)'], 'half top', '0 4; 1 12'],
  [['(year ° born / age = 30, age, count)'], 'year count_age', '1990 1; 2024 1'],
];

const ERROR_CASES: [script: string, message: RegExp][] = [
  ['q = (city, score sum)', /^q\.hifun:1:21: expected .*",".*found "\)"/],
  ['\nq = (city, score, sum', /^q\.hifun:2:22: expected .*"\)".* the file ends/],
  ['q = (city, scor, sum)', /:1:12: unknown column "scor". Did you mean "score"/],
  ['q = (nme ° author, score, sum)', /:1:6: unknown column "nme". Did you mean "name"/],
  ['q = (city, score, summ)', /:1:19: unknown operation "summ". Did you mean "sum"/],
  ['from pots\nq = (city, score, sum)', /:1:6: unknown table "pots". Did you mean "post"/],
  ['q = (city, id, count)', /fits several tables: "person", "post"/],
  ['q = (city/score > , score, sum)', /:1:11: .*not an SQL expression/],
  ['from post; q = (city, city, sum)', /:1:29: SUM/],
  ['q = (proj3 ° (city ^ author), score, sum)', /from 1 to 2/],
  ['q = (city, score, sum)\nq = (city, score, min)', /:2:1: "q" is already defined, on line 1/],
  ['from post; f = g; g = f; (g, score, sum)', /"g" is used before its definition/],
  ['from post; f = id / score > 1; (f, score, sum)', /could restrict or divide/],
  ['from post; net = score - 1; (city, net * score, sum)', /could compose or multiply/],
  ['from post; (city, score * id, sum)', /could compose or multiply/],
  ['(city, {score/id > 1, sum}, {price, sum})', /among several cannot have a restriction/],
  ['p = (city, score, sum)\nq = (city score sum)', /:2:6: .*not an SQL expression/],
  ['(city, score, sum) sum', /:1:20: expected/],
  ['q = (city / city = ‘Oslo’, score, sum)', /:1:20: .*straight quotes/],
  ["q = (city / city = 'Oslo, score, sum)", /:1:20: .*closed/],
  ['# nothing', /holds no query/],
  [`(${'('.repeat(5000)}city${')'.repeat(5000)}, score, sum)`, /more than the limit/],
  [
    `from post; f0 = id\n${Array.from({ length: 60 }, (_, n) => `f${n + 1} = f${n} + f${n}\n`).join('')}(f60, id, sum)`,
    /more than the limit/,
  ],
];

describe('the HIFUN front end', () => {
  let client: Client;
  before(async () => {
    client = await connect(await openFixture(), { engine: 'duckdb' });
  });
  after(() => client.close());
  const runScript = async (script: string) =>
    client.query((await parseQueries(script, 'q.hifun')).reverse()[0]);

  for (const [scripts, columns, rows] of CASES) {
    it(`answers ${JSON.stringify(scripts[0])}`, async () => {
      for (const script of scripts) {
        const result = await runScript(script);
        assert.equal(result.columns.join(' '), columns, script);
        assert.deepEqual(
          result.rows.map((row) => row.map(String).join(' ')).sort(),
          rows.split('; ').sort(),
          script,
        );
      }
    });
  }

  for (const [script, message] of ERROR_CASES) {
    it(`refuses ${JSON.stringify(script.slice(0, 50))}`, () =>
      assert.rejects(runScript(script), { name: 'InputError', message }));
  }

  it('gives a workload its queries, in a form that can be stored', async () => {
    const file = join(
      createScratchDirectory({ 'w.hifun': 'a = (author, score, sum)\nb = (city, a, max)' }),
      'w.hifun',
    );
    const { queries } = await expandWorkload([file], client.dataset, { seed: 1 });
    assert.deepEqual(
      queries.map(({ id }) => id),
      ['a', 'b'],
    );
    const [stored] = await queriesOf(JSON.parse(JSON.stringify(queries[1].content)));
    assert.deepEqual((await client.query(stored)).columns, ['city', 'max_sum_score']);
  });

  it('ships a sample that fits its dataset', async () => {
    const dataset = await openDataset('commerce', { parameters: { scale: 0.01 } });
    const queries = await readQueries(resolvePackagePath('datasets', 'commerce', 'sales.hifun'));
    assert.equal(queries.map((query) => bindQuery(query, dataset)).length, 9);
  });
});
